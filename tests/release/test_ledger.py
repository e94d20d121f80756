import json
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from threading import Barrier

import numpy as np
import pytest

import evalstats_core as es
from evalstats_core.release.ledger import NAME, Ledger
from evalstats_core.stats.spending import look_alphas
from release.helpers import column, frozen, gain, no_worse, said, scores, written


def reason(decision):
    return column(decision, "reason")["a"]


def test_every_run_is_recorded_and_nothing_is_rewritten(tmp_path):
    plan = frozen(tmp_path)
    es.gate(plan, scores(n=100))
    before = (tmp_path / NAME).read_bytes()
    with pytest.raises(es.InputError):
        es.gate(plan, tmp_path / "absent.csv")
    es.gate(plan, scores())
    assert (tmp_path / NAME).read_bytes().startswith(before)
    runs = [(run.outcome, run.counted) for run in Ledger(plan).runs]
    assert runs == [("inconclusive", False), ("error", False), ("pass", True)]


def test_a_look_is_taken_once(tmp_path):
    plan = frozen(tmp_path)
    assert reason(es.gate(plan, scores(losses=16))) == reason(es.gate(plan, scores(losses=16))) == "unclear"
    assert reason(es.gate(plan, scores())) == reason(es.gate(plan, scores())) == "unplanned-look"
    assert reason(es.gate(plan, scores(n=800), rerun="more items")) == "unplanned-look"
    assert es.gate(plan, scores(), rerun="the server timed out")
    again = es.gate(plan, scores())
    assert again
    assert "Reason for the rerun: the server timed out" in said(again)
    assert reason(es.gate(plan, scores(wins=1))) == "unplanned-look"


def test_a_reason_given_too_early_does_not_spare_the_look(tmp_path):
    plan = frozen(tmp_path)
    es.gate(plan, scores(losses=16), rerun="just in case")
    assert reason(es.gate(plan, scores())) == "unplanned-look"


def test_other_candidates_on_the_same_items_are_shown(tmp_path):
    es.gate(frozen(tmp_path, file="first.toml", candidate="try-1"), scores(losses=60).replace("new", "try-1"))
    decision = es.gate(frozen(tmp_path), scores(n=500))
    assert (decision.outcome, decision.findings.seen_before) == ("pass", False)
    assert "1 earlier look at these tasks: try-1 on" in said(decision)
    assert "(fail, the same items)" in said(decision)


def test_an_exploratory_finding_needs_fresh_items(tmp_path):
    def data(prefix):
        data = scores(wins=30)
        return data.assign(item=prefix + data["item"])

    es.gate(frozen(tmp_path, no_worse("safe", task="a"), gain(role="exploratory")), data("x"))
    promoted = frozen(tmp_path, gain(), reason="it looked good")
    assert reason(es.gate(promoted, data("x"))) == "promoted"
    assert es.gate(promoted, data("y"))


def test_planned_looks_share_alpha(tmp_path):
    plan = frozen(tmp_path, gain(), looks=[0.5, 1], spending="obrien-fleming")
    assert reason(es.gate(plan, scores(wins=30, n=199))) == "too-few-items"
    first = es.gate(plan, scores(wins=6, n=200))
    assert column(first, "p")["a"] < 0.05
    assert (first.outcome, first.findings.look) == ("inconclusive", 1)
    assert "Go on to look 2" in said(first)
    assert reason(es.gate(plan, scores(wins=30, n=300))) == "unplanned-look"
    last = es.gate(plan, scores(wins=6))
    assert (last.outcome, first.findings.alpha + last.findings.alpha) == ("pass", pytest.approx(0.05))


@pytest.mark.parametrize(("unmatched", "first"), [("missing", "missing-scores"), ("ignore", "shown")])
def test_a_baseline_that_is_ahead_at_an_interim_look_leaves_gaps(tmp_path, unmatched, first):
    data = scores(wins=30)
    plan = frozen(tmp_path, gain(), looks=[0.5, 1], spending="pocock", unmatched=unmatched)
    assert reason(es.gate(plan, data[(data["model"] == "old") | (data["item"] < "q0200")])) == first
    assert es.gate(plan, data)


@pytest.mark.parametrize(("spending", "first"), [("obrien-fleming", 0.001525), ("pocock", 0.015503)])
def test_the_spending_functions_at_half_way(spending, first):
    assert look_alphas([0.5, 1], 0.025, spending) == pytest.approx([first, 0.025 - first], abs=1e-6)


@pytest.mark.parametrize(("offset", "predate"), [(-60, True), (60, False), (None, None)])
def test_the_decision_says_whether_runs_predate_the_freeze(tmp_path, offset, predate):
    plan, table = frozen(tmp_path), es.load(scores())
    for run in table.runs:
        run.created = offset and datetime.fromisoformat(Ledger(plan).revisions[0].at).timestamp() + offset
    assert es.gate(plan, table).to_dict()["runs_predate_freeze"] is predate


def test_concurrent_runs_are_all_recorded_and_only_one_takes_the_look(tmp_path):
    plan, start = frozen(tmp_path), Barrier(6)

    def run(wins):
        table = es.load(scores(wins=wins))
        start.wait(60)
        return es.gate(plan, table).outcome

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(run, range(6))) == ["inconclusive"] * 5 + ["pass"]
    entries = [json.loads(line) for line in (tmp_path / NAME).read_text().splitlines()]
    assert [entry["previous"] for entry in entries[1:]] == [entry["sha256"] for entry in entries[:6]]


def test_a_kill_at_any_point_of_a_write_loses_no_earlier_entry(tmp_path):
    plan, ledger = frozen(tmp_path), tmp_path / NAME
    start = ledger.stat().st_size
    es.gate(plan, scores())
    whole = ledger.read_bytes()
    scores().to_csv(tmp_path / "scores.csv", index=False)
    for size in [*np.linspace(start, len(whole) - 2, 5, dtype=int), len(whole) - 1]:
        ledger.write_bytes(whole[:size])
        assert es.gate(plan, tmp_path)  # the ledger is in the folder that is read
        assert len(Ledger(plan).runs) == 1 + (size == len(whole) - 1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda lines: [lines[0], lines[2]], "line 2 follows a line that was removed"),
        (lambda lines: [lines[0], lines[1].replace('"fail"', '"pass"'), lines[2]], "line 2 was changed"),
        (lambda lines: [lines[0], lines[1][:40], lines[2]], "line 2 was changed"),
        (lambda lines: [*lines, '{"format": 2}'], "later release"),
    ],
)
def test_a_changed_ledger_is_an_error(tmp_path, change, message):
    plan, ledger = frozen(tmp_path), tmp_path / NAME
    es.gate(plan, scores(losses=60))
    es.gate(plan, scores())
    ledger.write_text("\n".join(change(ledger.read_text().splitlines())) + "\n")
    with pytest.raises(es.InputError, match=message):
        es.gate(plan, scores())


def test_the_ledgers_of_two_branches_merge(tmp_path):
    plan, ledger = frozen(tmp_path), tmp_path / NAME
    common, added = ledger.read_bytes(), b""
    for file in ("one.toml", "two.toml"):
        ledger.write_bytes(common)
        es.Plan.read(written(tmp_path, gain(), file=file)).freeze()
        added += ledger.read_bytes().removeprefix(common)
    ledger.write_bytes((common + added).replace(b"\n", b"\r\n"))
    assert es.gate(plan, scores())
    assert len(Ledger(plan).revisions) == 3


def test_looks_do_not_go_backwards(tmp_path):
    plan, data = frozen(tmp_path, looks=[0.5, 1], spending="pocock"), scores(losses=100)
    assert es.gate(plan, data).outcome == "fail"
    assert reason(es.gate(plan, data[data["item"] >= "q0200"], rerun="the better half")) == "unplanned-look"


@pytest.mark.parametrize(
    ("candidate", "second", "found"),
    [
        ("rc-1", "rc-1", "unplanned-look"),
        ("rc-1", "other/rc-1", "unplanned-look"),
        ("rc-*", "rc-1", "unplanned-look"),
        ("rc-*", "rc-2", "shown"),
    ],
)
def test_another_spelling_is_no_other_candidate(tmp_path, candidate, second, found):
    plan = frozen(tmp_path, candidate=candidate)
    assert es.gate(plan, scores(losses=60).replace("new", "lab/rc-1")).outcome == "fail"
    assert reason(es.gate(plan, scores().replace("new", second))) == found


def test_a_blocked_run_takes_its_look(tmp_path):
    plan = frozen(tmp_path)
    damaged = tmp_path / "x.eval"
    damaged.write_bytes(b"PK\3\4")
    assert reason(es.gate(plan, scores(losses=60), damaged)) == "damaged-log"
    second = es.gate(plan, scores())
    assert reason(second) == "unplanned-look"
    assert "(outcome: blocked)" in said(second)
    assert es.gate(plan, scores(losses=60)).outcome == "fail"


def test_a_whole_row_is_seen_even_while_another_is_absent(tmp_path):
    plan = frozen(tmp_path, no_worse(), no_worse("b"))
    assert es.gate(plan, scores(losses=60)).findings.look == 0
    assert reason(es.gate(plan, scores(), scores("b"))) == "unplanned-look"
    assert es.gate(plan, scores(), scores("b"), rerun="the wrong checkpoint")


def test_an_explored_gain_cannot_be_confirmed_as_a_margin(tmp_path):
    data = scores(wins=30), scores("b")
    es.gate(frozen(tmp_path, no_worse("b"), gain(role="exploratory")), *data)
    assert reason(es.gate(frozen(tmp_path, no_worse(margin=0.0001), reason="it looked good"), *data)) == "promoted"
