"""Plans, receipts and tables outlast what the catalogue learns later."""

import pytest

import evalstats_core as es
from evalstats_core.catalogue import Evaluation
from release.helpers import codes
from written_logs import sample, write_inspect_log

QUESTION = Evaluation(question=("stem",))
CLUSTERS = Evaluation(cluster_keys=(("book",),), cluster_family="quiz")


def write_logs(folder, first=0):
    for model, step in (("old", 2), ("new", 9)):
        numbers = range(first, first + 60)
        samples = [sample(n, f"{n}? A or B", int(n % step > 0), stem=f"{n}?", book=n // 2) for n in numbers]
        write_inspect_log(folder, model, samples)
    return folder


@pytest.fixture
def plan(tmp_path):
    logs = write_logs(tmp_path / "logs")
    es.Plan.init(tmp_path / "plan.toml", logs, baseline="old", candidate="new", margin=0.2).freeze()
    assert "\nitem_set = " in (tmp_path / "plan.toml").read_text()
    return tmp_path / "plan.toml"


@pytest.fixture
def learn(monkeypatch):
    return lambda known: monkeypatch.setattr("evalstats_core.table.run.known_evaluation", lambda *_: known)


@pytest.mark.parametrize("known", [QUESTION, CLUSTERS])
def test_a_receipt_still_verifies(tmp_path, plan, learn, known):
    es.gate(plan, tmp_path / "logs", output=tmp_path / "receipt")
    learn(known)
    assert es.verify(tmp_path / "receipt", tmp_path / "logs", plan=plan)
    assert not es.verify(tmp_path / "receipt", write_logs(tmp_path / "others", first=1))


def test_an_item_set_still_holds(tmp_path, plan, learn):
    learn(QUESTION)
    assert codes(es.gate(plan, write_logs(tmp_path / "others", first=1))) == ("inconclusive", ["other-items"])
    assert es.gate(plan, tmp_path / "logs").outcome == "pass"


def test_an_old_table_pairs_with_fresh_logs(tmp_path, learn):
    logs = write_logs(tmp_path / "logs")
    es.load(logs, model="old").save(tmp_path / "old.csv")
    learn(QUESTION)
    assert es.compare(tmp_path / "old.csv", logs / "quiz-new.json").comparisons["n_items"].tolist() == [60]


def test_the_gate_does_not_pass_on_samples_that_only_share_a_prompt(tmp_path):
    plan = tmp_path / "agents.toml"
    for folder, names in (("pilot", ("easy", "easy")), ("agents", ("hard", "easy"))):
        for model, name, step in zip(("old", "new"), names, (2, 9), strict=True):
            samples = [sample(f"{name}-{n}", "Fix it.", int(n % step > 0), repo=f"{name}{n}") for n in range(60)]
            write_inspect_log(tmp_path / folder, model, samples)
    es.Plan.init(plan, tmp_path / "pilot", baseline="old", candidate="new", margin=0.2).freeze()
    assert es.gate(plan, tmp_path / "agents").outcome == "inconclusive"


def test_a_receipt_on_tasks_that_prove_to_share_questions_still_verifies(tmp_path, learn):
    for task in ("main", "diamond"):
        for model, step in (("old", 2), ("new", 9)):
            samples = [sample(n, f"{n}? in {task}", int(n % step > 0), stem=f"{n}?") for n in range(60)]
            write_inspect_log(tmp_path / "logs", model, samples, task)
    claim = 'id = "both"\ntask = ["main", "diamond"]\nkind = "superiority"\nitems = 120'
    plan = tmp_path / "plan.toml"
    plan.write_text(f'format = 2\nbaseline = "old"\ncandidate = "new"\n[[hypothesis]]\n{claim}\n')
    es.Plan.read(plan).freeze()
    es.gate(plan, tmp_path / "logs", output=tmp_path / "receipt")
    learn(QUESTION)
    result = es.verify(tmp_path / "receipt", tmp_path / "logs")
    assert result
    assert "now knows to be related" in result.notes[-1].message
