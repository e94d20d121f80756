"""The counts behind BLEU, chrF and TER, segment by segment. This is the only use of sacrebleu's private API."""

from collections.abc import Sequence

import numpy as np

from evalstats_core.stats.arrays import Floats


def segment_counts(name: str, outputs: Sequence[str], references: Sequence[Sequence[str]]) -> Floats:
    """A row for each output and its references. `name` is bleu, chrf, chrf++ or ter."""
    from sacrebleu.metrics import BLEU, CHRF, TER

    metric = CHRF(word_order=2) if name == "chrf++" else {"bleu": BLEU, "chrf": CHRF, "ter": TER}[name]()
    reference_sets = list(zip(*references, strict=False))
    # The public `sentence_score` keeps no counts for chrF.
    return np.array(metric._extract_corpus_statistics(outputs, reference_sets), dtype=float)
