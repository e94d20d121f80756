"""The simulator's p-values are the gate's: each simulated draw is written out as scores, and given to the gate."""

import numpy as np
import pytest

import evalstats_core as es
from evalstats_core.release.assessment import Assessment
from evalstats_core.release.nulls import Flipper, pass_fail_looks
from evalstats_core.release.rules import Rules
from release.helpers import content, paired, scores

GAIN = {"id": "a", "task": "a", "kind": "superiority"}
NON_INFERIORITY = {"id": "a", "task": "a", "kind": "non-inferiority", "margin": 0.05}
DRAWS = 4


class Scripted:
    """A generator that draws these wins, losses and ties."""

    def __init__(self, counts):
        self.counts = counts

    def multinomial(self, n, chances, draws):
        return np.array(self.counts)


def assessed(plan, data):
    return Assessment(plan, es.load(data))


@pytest.mark.parametrize("sides", [1, 2])
@pytest.mark.parametrize(
    ("claim", "test"),
    [(GAIN, "auto"), (GAIN, "t"), (GAIN, "sign-flip"), (NON_INFERIORITY, "auto"), (NON_INFERIORITY, "t")],
)
def test_simulated_items_get_the_gates_p(claim, test, sides):
    counts = [(9, 2, 49), (3, 4, 53), (1, 0, 59), (0, 0, 60)]
    plan = es.Plan.of(content(claim | {"items": 60}, test=test, sides=sides))
    (look,) = pass_fail_looks(plan.family[0], Rules(plan), len(counts), Scripted(counts))
    by_gate = [assessed(plan, scores(wins=wins, losses=losses, n=60)).planned.p[0] for wins, losses, _ in counts]
    assert look.p == pytest.approx(by_gate, nan_ok=True)


@pytest.mark.parametrize("sides", [1, 2])
@pytest.mark.parametrize("test", ["auto", "t", "sign-flip"])
@pytest.mark.parametrize("kind", ["pass/fail", "uneven clusters"])
def test_flipped_scores_get_the_gates_p(kind, test, sides):
    rng = np.random.default_rng(0)
    old, new = rng.random((2, 78))
    columns = {"cluster": np.repeat(list("abcdefghijkl"), np.arange(1, 13))}
    if kind == "pass/fail":
        old, new, columns = old.round(), new.round(), {}
    plan = es.Plan.of(content(GAIN | {"items": 78}, test=test, sides=sides))
    evidence = assessed(plan, paired("a", old, new, **columns)).evidence["a"]
    flipper = Flipper(plan, evidence.study.n_units, DRAWS, seed=0)
    (look,) = flipper.looks(evidence)

    (panel,) = evidence.endpoint.panels
    units = panel.units[np.argsort(panel.items)]
    by_gate = []
    for kept in np.unpackbits(flipper.signs.bits[units], axis=1, count=DRAWS).T:
        flipped = paired("a", np.where(kept, old, new), np.where(kept, new, old), **columns)
        by_gate.append(assessed(plan, flipped).planned.p[0])
    assert len(set(by_gate)) > 1
    assert look.p == pytest.approx(by_gate)
