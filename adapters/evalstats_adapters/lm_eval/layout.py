"""Which files are lm-eval's, and which samples belong to which results. The layout changed between versions."""

import re
from collections.abc import Iterable, Iterator
from json import JSONDecodeError
from typing import Any

from evalstats_core.errors import UnusableLog
from evalstats_core.files.json_stream import JsonStream
from evalstats_core.files.limits import check_size
from evalstats_core.files.records import decoder, first_byte, json_lines, parse_json, shape
from evalstats_core.files.sources import File

Record = dict[str, Any]

_STAMP = r"\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d(?:\.\d+)?"
_TOO_OLD = (
    "it is from lm-eval 0.3, whose items cannot be matched between runs. "
    "Rerun with lm-eval 0.4 or later and --log_samples"
)


def is_samples_file(file: File) -> bool:
    start = re.match(rb'\W*"doc_id"\s*:\s*\d+\s*,\s*"(doc|prompt_0)"', file.head)
    if start and start[1] == b"prompt_0":
        raise UnusableLog(_TOO_OLD)
    return bool(start) or (file.name.startswith("samples_") and b'"doc_id"' in file.head and b'resps"' in file.head)


def load_results(file: File) -> Record | None:
    if first_byte(file.head) != b"{" or not re.search(rb'"(results|configs)"\s*:\s*\{', file.head):
        return None
    check_size(file.size, "this JSON file")
    try:
        content: Record = parse_json(file.read())
    except (JSONDecodeError, UnicodeDecodeError):
        if re.match(rb'\W*"results"\s*:\s*\{', file.head):
            raise UnusableLog("its JSON is damaged or cut short. Copy it again, or rerun the evaluation") from None
        return None
    if not isinstance(content.get("results"), dict) or not {"configs", "versions"} & content.keys():
        return None
    if "configs" not in content:
        raise UnusableLog(_TOO_OLD)
    return content


def _stamp(file: File) -> str | None:
    stamps = re.findall(_STAMP, file.name)
    return stamps[-1] if stamps else None


class SamplesFinder:
    def __init__(self, file: File, results: Record) -> None:
        self.file, self.stamp = file, _stamp(file)
        self.model_args = (results.get("config") or {}).get("model_args") or ""
        self.neighbours: list[File] | None = None

    def find(self, task: str) -> File | None:
        for name in (f"samples_{task}_{self.stamp}.jsonl", f"samples_{task}_{self.stamp}.json"):
            if self.stamp and (file := self.file.beside(name)).exists():
                return file
        self.neighbours = self.neighbours or self.file.neighbours()
        renamed = re.compile(rf"samples_{re.escape(task)}{'' if self.stamp else f'(_{_STAMP})?'}\.jsonl?")
        found = [f for f in self.neighbours if renamed.fullmatch(f.name) or self._is_named_by_model(f, task)]
        return found[0] if len(found) == 1 else None

    def _is_named_by_model(self, file: File, task: str) -> bool:
        """As up to 0.4.2, where the model's arguments begin the name."""
        model, task_part, suffix = file.name.rpartition(f"_{task}.")
        return bool(task_part) and suffix == "jsonl" and not self.stamp and _letters(model) == _letters(self.model_args)


def _letters(text: object) -> str:
    return re.sub(r"[\W_]+", "", str(text))


def results_beside(samples: File) -> Iterator[File]:
    """The files that may be the results of a samples file, the likeliest first."""
    stamp = _stamp(samples)
    if (usual := samples.beside(f"results_{stamp}.json")).exists():
        yield usual
    for file in samples.neighbours():
        if (
            file.name.endswith(".json")
            and not file.name.startswith("samples_")
            and (not stamp or _stamp(file) in (stamp, None))
        ):
            yield file


def sample_rows(file: File, metrics: Iterable[str], damaged: list[int]) -> Iterator[Record]:
    """`damaged` gets the numbers of bad lines, or 0 for the single array that versions up to 0.4.2 wrote."""
    with file.open() as stream:
        if first_byte(file.head) != b"[":
            yield from json_lines(stream, decoder(shape("doc_id", "doc", "doc_hash", "filter", *metrics)), damaged)
            return
        document = JsonStream(stream)
        try:
            yield from (document.value() for _ in document.entries())
        except (JSONDecodeError, UnicodeDecodeError):
            damaged.append(0)
