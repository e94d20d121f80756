"""Which items of two runs, or of two tasks, are the same."""

import random

import pytest

import evalstats_core as es
from evalstats_core.table.align import panels
from written_logs import sample, write_inspect_log

PROMPT = "Fix the failing test."
UNLOGGED = "<base64-data-removed>"


@pytest.fixture
def paired(tmp_path):
    """The pairs of scores that two runs have for one item. Give each item its number as its score."""

    def pairs_of(table):
        scores = table.frame.pivot(index="item", columns="model", values="score").dropna()
        return sorted(zip(scores["a"], scores["b"], strict=True))

    def pair(first, second):
        write_inspect_log(tmp_path / "logs", "a", first)
        write_inspect_log(tmp_path / "logs", "b", second)
        table = es.load(tmp_path / "logs")
        table.save(tmp_path / "table.csv")
        assert pairs_of(es.load(tmp_path / "table.csv")) == pairs_of(table)
        return pairs_of(table)

    return pair


def themselves(numbers):
    return [(n, n) for n in sorted(numbers)]


def shuffled(seed, size=20):
    """Pairs of an automatic id and an item's number."""
    return list(enumerate(random.Random(seed).sample(range(size), size), 1))


@pytest.mark.parametrize("metadata", [lambda n: {"repo": f"r{n}"}, lambda n: {"files": [n]}, lambda n: {}])
def test_samples_that_only_share_a_prompt_are_not_paired(paired, metadata):
    easy = [sample(f"easy-{n}", PROMPT, n, **metadata(n)) for n in range(20)]
    hard = [sample(f"hard-{n}", PROMPT, n, **metadata(n)) for n in range(20, 40)]
    assert paired(easy, hard) == []


def test_those_with_one_id_are(paired):
    runs = [[sample(f"bug-{n}", PROMPT, n, repo=f"r{n}") for n in numbers] for numbers in (range(12), range(8, 20))]
    assert paired(*runs) == themselves(range(8, 12))


def test_a_prompt_that_each_run_has_once_is_two_items_if_ids_and_metadata_differ(paired):
    runs = [[sample(f"{side}-{n}", f"Task {n}", n, repo=side) for n in range(10)] for side in ("easy", "hard")]
    assert paired(*runs) == []


def test_renamed_items_with_the_same_metadata_are_paired(paired):
    runs = [[sample(f"{name}-{n}", f"Task {min(n, 8)}", n, topic=n % 3) for n in range(10)] for name in ("q", "item")]
    assert paired(*runs) == themselves(range(10))


@pytest.mark.parametrize("metadata", [lambda n: {"repo": f"r{n}"}, lambda n: {"repo": f"r{n // 4}", "bug": n % 4}])
def test_metadata_pairs_shuffled_samples_that_share_a_prompt(paired, metadata):
    runs = [
        [sample(id, PROMPT, n, passed=(n + seed) % 3 == 0, **metadata(n)) for id, n in shuffled(seed)]
        for seed in (1, 2)
    ]
    assert paired(*runs) == themselves(range(20))


def test_what_a_solver_wrote_does_not_part_samples_that_share_a_prompt(paired):
    runs = [
        [sample(n, PROMPT, n, box=f"{side}{n}", passed=n % step == 0, answer=n if n % step else -n) for n in range(20)]
        for side, step in (("x", 5), ("y", 7))
    ]
    assert paired(*runs) == themselves(range(20))


@pytest.mark.parametrize("n_questions", [10, 17])
def test_shuffled_duplicates_pair_whatever_a_solver_wrote(paired, n_questions):
    runs = [
        [sample(id, f"Q{n % n_questions}", n % n_questions, tokens=100 * seed + id) for id, n in shuffled(seed)]
        for seed in (1, 2)
    ]
    assert paired(*runs) == themselves(n % n_questions for n in range(20))


def test_shuffled_duplicates_go_by_their_metadata(paired):
    runs = [[sample(id, f"Q{min(n, 12)}", n, source=n, tokens=id) for id, n in shuffled(seed)] for seed in (1, 2)]
    assert paired(*runs) == themselves(range(20))


def test_equal_ids_with_other_questions_are_two_items(paired):
    assert paired(*([sample(n, f"{kind} {n}", n) for n in range(10)] for kind in ("Add", "Prove"))) == []


def picture(text, image):
    return [{"role": "user", "content": [{"type": "text", "text": text}, {"type": "image", "image": image}]}]


@pytest.mark.parametrize("logged", [(True, False), (False, True), (False, False), (True, True)])
@pytest.mark.parametrize("text", ["What is in picture {}?", "What is this?"])
def test_unlogged_images_are_not_content(paired, logged, text):
    runs = [
        [sample(id, picture(text.format(n), f"attachment://{n}" if kept else UNLOGGED), n, file=n) for id, n in order]
        for kept, order in zip(logged, (shuffled(1), shuffled(2)), strict=True)
    ]
    assert paired(*runs) == themselves(range(20))


def test_logged_images_are_content(paired):
    runs = [[sample(n, picture("What is this?", f"attachment://{side}{n}"), n) for n in range(9)] for side in "xy"]
    assert paired(*runs) == []


@pytest.mark.parametrize(
    ("ids", "n_units"),
    [((range(10), range(10)), 20), (("abcdefghij", "klmnopqrst"), 20), (("abcdefghij", "fghijklmno"), 15)],
)
def test_tasks_that_share_a_prompt_share_only_items_of_one_name(tmp_path, ids, n_units):
    for task, names in zip(("first", "second"), ids, strict=True):
        write_inspect_log(tmp_path, "a", [sample(name, PROMPT, 1) for name in names], task)
    units = {unit for panel in panels(es.load(tmp_path)) for unit in panel.clusters.units}
    assert len(units) == n_units
