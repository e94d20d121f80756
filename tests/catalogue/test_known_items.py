"""The catalogue's `cluster` and `question`."""

import pytest

import evalstats_core as es
from evalstats_core.table.align import panels
from written_logs import sample, write_inspect_log


@pytest.fixture
def catalogue(tmp_path):
    def write(*entries):
        path = tmp_path / "ours.toml"
        path.write_text("".join(f"[[evaluation]]\n{entry}\n" for entry in entries))
        return str(path)

    return write


def passages():
    return [sample(n, f"Question {n}", n % 2, book=f"b{n // 6}", page=n // 3 % 2) for n in range(24)]


def test_the_first_key_that_the_items_have_is_used(tmp_path, catalogue):
    log = write_inspect_log(tmp_path / "logs", "a", passages())
    ours = catalogue('tasks = "quiz"\ncluster = ["chapter", "book,page", "book"]')
    table = es.load(log, catalogue=ours)
    assert table.clusters == {"quiz": "book+page"}
    assert table.frame["cluster"].nunique() == 8
    assert es.load(log, catalogue=ours, cluster="book").frame["cluster"].nunique() == 4
    assert es.load(log, catalogue=ours, cluster="none").clusters == {}


def test_a_converted_table_and_a_log_share_a_key_of_two_fields(tmp_path, catalogue):
    ours = catalogue('tasks = "quiz"\ncluster = "book,page"')
    es.load(write_inspect_log(tmp_path / "a", "a", passages()[:18]), catalogue=ours).save(tmp_path / "a.csv")
    table = es.load(tmp_path / "a.csv", write_inspect_log(tmp_path / "b", "b", passages()[6:]), catalogue=ours)
    assert table.frame["cluster"].notna().all()
    assert table.frame["cluster"].nunique() == 8


def test_the_fields_of_the_question_alone_identify_an_item(tmp_path, catalogue):
    for model in "ab":
        samples = [sample(f"{model}{n}", f"{model} words it so: {n}", 1, stem=f"Why {n}?") for n in range(10)]
        write_inspect_log(tmp_path / "logs", model, samples)
    assert es.load(tmp_path / "logs").frame["item"].nunique() == 20
    ours = catalogue('tasks = "quiz"\nquestion = "stem"')
    assert es.load(tmp_path / "logs", catalogue=ours).frame["item"].nunique() == 10


def test_an_item_without_those_fields_keeps_its_own_content(tmp_path, catalogue):
    log = write_inspect_log(tmp_path / "logs", "a", passages())
    table = es.load(log, catalogue=catalogue('tasks = "quiz"\nquestion = ["book", "stem"]'))
    assert table.frame["fingerprint"].tolist() == es.load(log).frame["fingerprint"].tolist()


@pytest.mark.parametrize(("cluster", "n_units"), [(None, 8), ("sums_de=book", 8), ("book", 4)])
def test_only_the_tasks_of_one_entry_share_clusters(tmp_path, catalogue, cluster, n_units):
    for task in ("sums_de", "sums_fr", "logic_de"):
        write_inspect_log(tmp_path / "logs", "a", passages(), task)
    ours = catalogue('tasks = "sums_*"\ncluster = "book"', 'tasks = "logic_*"\ncluster = "book"')
    table = es.load(tmp_path / "logs", catalogue=ours, cluster=cluster)
    table.save(tmp_path / "table.csv")
    for loaded in (table, es.load(tmp_path / "table.csv")):
        assert len({unit for panel in panels(loaded) for unit in panel.clusters.units}) == n_units
