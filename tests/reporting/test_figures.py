"""What a report's figures show."""

import pytest

import evalstats_core as es
from report_inputs import simulated


@pytest.mark.parametrize(
    ("options", "margins"),
    [
        ({"alternative": "non-inferior"}, (-0.1,)),
        ({"alternative": "non-inferior", "lower_is_better": "all"}, (0.1,)),
        ({"alternative": "better"}, (0.1,)),
        ({"alternative": "worse"}, (-0.1,)),
        ({"alternative": "equivalent"}, (-0.1, 0.1)),
    ],
)
def test_the_margin_is_on_the_side_that_is_tested(options, margins):
    result = es.compare(simulated("ab", "t"), baseline="a", margin=0.1, **options)
    assert result.figures()["differences"].facets[0].margins == margins


@pytest.mark.parametrize("options", [{}, {"lower_is_better": "all"}])
def test_a_ranking_is_drawn_as_it_was_tested(options):
    result = es.report(simulated("abcdefgh", "t", n_items=100), **options)
    figures, rows = result.figures(), result.comparisons.set_index(["model", "baseline"])
    matrix, leader = figures["matrix"], result.models[0]
    for (model, baseline), verdict in rows["verdict"].items():
        i, j = matrix.names.index(model), matrix.names.index(baseline)
        expected = ("good", "bad") if verdict == "better" else ("unsure", "unsure")
        assert (matrix.outcomes[i][j], matrix.outcomes[j][i]) == expected
    points = figures["differences"].facets[0].points
    assert [(p.label, p.low, p.tone == "bad") for p in points] == [
        (name, -row.ci_high, row.verdict == "better") for name, row in rows.loc[leader].iterrows()
    ]
