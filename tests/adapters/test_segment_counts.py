"""The counts come from a private method of sacrebleu. These fail if it goes, or if its columns change."""

import pytest
import sacrebleu

from evalstats_adapters.lm_eval.aggregations import candidates

REFERENCES = ["the cat sat on the mat all day", "it is raining in the north again", "we leave at noon"]
OUTPUTS = ["the cat sat on a mat all day", "it is raining in the south", "we go at noon today"]


@pytest.mark.parametrize(
    ("name", "metric"),
    [
        ("bleu", sacrebleu.BLEU()),
        ("chrf", sacrebleu.CHRF()),
        ("chrf++", sacrebleu.CHRF(word_order=2)),
        ("ter", sacrebleu.TER()),
    ],
)
def test_the_counts_give_sacrebleus_public_score(name, metric):
    [rows] = candidates(name, name, list(zip(REFERENCES, OUTPUTS, strict=True)))
    assert rows.figure == pytest.approx(metric.corpus_score(OUTPUTS, [REFERENCES]).score)
