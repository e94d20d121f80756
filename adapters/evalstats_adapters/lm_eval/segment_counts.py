"""The counts behind BLEU, chrF and TER for each segment. This is the only use of sacrebleu's private API."""

from collections.abc import Sequence

import numpy as np

from evalstats_core.stats.arrays import Floats


def segment_counts(name: str, outputs: Sequence[str], references: Sequence[Sequence[str]]) -> Floats:
    """A row for each output, which has its own references. `name` is "bleu", "chrf", "chrf++" or "ter"."""
    from sacrebleu.metrics import BLEU, CHRF, TER

    metric = CHRF(word_order=2) if name == "chrf++" else {"bleu": BLEU, "chrf": CHRF, "ter": TER}[name]()
    streams = list(zip(*references, strict=False))
    # sacrebleu's public methods give only scores, and a corpus's score is no mean of its segments' scores.
    return np.array(metric._extract_corpus_statistics(outputs, streams), dtype=float)
