"""Which way a metric is better, where the log does not say. Only its name can tell."""

import re
from collections.abc import Iterator, Sequence

from evalstats_core.errors import listing
from evalstats_core.notes import Note
from evalstats_core.options import ReadOptions
from evalstats_core.patterns import choose, is_metric
from evalstats_core.table.run import Run

_LOWER = re.compile(
    r"((val|eval|test|train|mean|avg|total|log)_)?"
    r"(loss|wer|cer|perplexity|ppl|nll|mae|r?mse|brier(_score)?|error_rate|latency|cost)(_(ms|s|sec|seconds|usd))?"
)
# A scorer of such a name may as well give 1 for the good outcome.
_DOUBTFUL = re.compile(
    r"toxic|hallucinat|violation|harmful|jailbr|attack_success|(^|_)(asr|errors?|loss|cost|latency)($|_)"
)


def settle_directions(runs: Sequence[Run], options: ReadOptions, notes: list[Note]) -> dict[str, bool]:
    """Whether higher is better, for the metrics where the user or the name says so."""
    names = {name for run in runs for name in run.scores}
    given = dict.fromkeys(choose("metric", options.higher_is_better, names, is_metric), True)
    given |= dict.fromkeys(choose("metric", options.lower_is_better, names, is_metric), False)
    undeclared = {name for run in runs if not run.stored and run.info.harness != "lm-eval" for name in run.scores}
    words = {
        name: re.sub(r"\W+", "_", name.rpartition(".")[2].partition("/")[0].lower())
        for name in sorted(undeclared - set(given))
    }
    lower = [name for name, word in words.items() if _LOWER.fullmatch(word)]
    doubtful = [name for name, word in words.items() if name not in lower and _DOUBTFUL.search(word)]
    notes += _notes(lower, doubtful)
    return dict.fromkeys(lower, False) | given


def _notes(lower: list[str], doubtful: list[str]) -> Iterator[Note]:
    if lower:
        yield Note("direction", f"Lower is taken as better for {listing(lower)}. --higher-is-better NAME changes that.")
    if doubtful:
        yield Note(
            "doubtful-direction",
            f"Higher is taken as better for {listing(doubtful)}. If not, use --lower-is-better NAME.",
        )
