"""Cuts, corrupts and retypes real logs. Each must give a result or a clear error.

python tests/simulations/fuzz.py [ROUNDS] [FOLDER ...]
"""

import io
import json
import random
import shutil
import sys
import tempfile
import traceback
import warnings
from pathlib import Path

import evalstats_core as es

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

LOGS = Path(__file__).parent.parent / "logs"
SEEDS = [
    *(LOGS / "inspect" / name for name in ("epochs_reducers", "value_dict", "cluster_thinned", "degenerate", "shards")),
    *(LOGS / "lm_eval" / name for name in ("api_dump", "group_nested/org__weak", "v0.4.2_overwritten")),
    *(LOGS / "openai_evals" / name for name in ("fuzzy_a.jsonl", "modelgraded_invalid.jsonl")),
]
WRONG = [None, True, -1, 0, 1e308, float("nan"), 10**400, "", "x", "\ud800", [], [[]], [1, "a"], {}, {"a": {"b": None}}]
UNREAD = ("events", "messages", "output", "stats", "arguments", "resps", "filtered_resps")


def places(value):
    entries = value.items() if isinstance(value, dict) else enumerate(value[:3]) if isinstance(value, list) else ()
    for key, inner in entries:
        if key not in UNREAD:
            yield value, key
            yield from places(inner)


def retyped(text, rng):
    """One value of a JSON document, or of one line of JSON Lines, is replaced or removed."""
    try:
        documents = [json.loads(text)]
    except ValueError:
        documents = [json.loads(line) for line in text.split(b"\n") if line]
    if spots := list(places(rng.choice([documents[0], rng.choice(documents)]))):
        holder, key = rng.choice(spots)
        holder[key] = rng.choice(WRONG)
        if rng.random() < 0.15:
            del holder[key]
    return "\n".join(map(json.dumps, documents)).encode()


def retyped_archive(content, rng):
    source, copy = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
    victim = rng.choice(
        ["header.json", "header.json", "summaries.json", "reductions.json", rng.choice(source.namelist())]
    )
    with zipfile.ZipFile(copy, "w") as archive:
        for name in source.NameToInfo:
            archive.writestr(name, retyped(source.read(name), rng) if name == victim else source.read(name))
    return copy.getvalue()


def damage(path, how, rng):
    content = path.read_bytes()
    spot = rng.randrange(len(content))
    if how == "cut":
        content = content[:spot]
    elif how == "corrupt" or path.suffix in (".csv", ".txt"):
        content = content[:spot] + b"\0" * 40 + content[spot + 40 :]
    else:
        content = (retyped_archive if content.startswith(b"PK") else retyped)(content, rng)
    path.write_bytes(content)


def estimates(result):
    rows = result.scores.query("level == 'task'")
    return dict(zip(zip(rows["task"], rows["metric"], strict=True), rows["estimate"], strict=True))


def try_one(source, seed, folder):
    rng, copy = random.Random(seed), Path(folder) / str(seed)
    if source.is_dir():
        shutil.copytree(source, copy, copy_function=shutil.copyfile)
    else:
        copy.mkdir()
        shutil.copyfile(source, copy / source.name)
    how = rng.choice(["cut", "corrupt", "retype", "retype", "retype", "retype"])
    damage(rng.choice(sorted(path for path in copy.rglob("*.*") if path.is_file() and path.name[0] != ".")), how, rng)
    try:
        result = es.report(copy)
    except es.InputError:
        return
    json.loads(result.render("json")), result.render().encode(), result.table.save(copy / "table.csv")
    if how != "retype":  # a retyped score is still a score, but lost bytes must never move a number in silence
        whole = es.report(source)
        moved = [key for key, value in estimates(result).items() if estimates(whole).get(key) != value]
        assert not moved or result.notes != whole.notes, moved


if __name__ == "__main__":
    warnings.simplefilter("error", RuntimeWarning)
    rounds, faults = int(sys.argv[1]) if sys.argv[1:] else 300, 0
    sources = [Path(path) for path in sys.argv[2:]] or SEEDS
    for source in sources:
        with tempfile.TemporaryDirectory() as folder:
            for seed in range(rounds):
                try:
                    try_one(source, seed, folder)
                except Exception:
                    faults += 1
                    print(source.name, seed, traceback.format_exc(limit=-1))
    print(f"{faults} faults in {rounds * len(sources):,} damaged logs")
    sys.exit(faults > 0)
