"""Well-known tasks whose items were sampled in groups, and the fields that name the groups."""

import re
from collections.abc import Mapping

from evalstats_core.table.run import look_up

POSITION = "doc_id"  # translations of one item have the same position in each language

# By task name: the keys to try, in order. A subject is a stratum, so none is here.
KNOWN_CLUSTERS: dict[str, list[tuple[str, ...]]] = {
    r"hellaswag(_.*)?": [("source_id",)],
    r"leaderboard_musr_object_placements": [("narrative",)],
    r"(leaderboard_)?drop|record": [("passage",)],
    r"squadv2|squad_completion": [("context",)],
    r"multirc": [("paragraph",), ("idx.paragraph",)],
    r"belebele(_.*)?": [("link",), ("flores_passage",)],
    r"(mgsm|xnli|xcopa)_.*": [(POSITION,)],
    r"xquad_.*": [("context",)],
    r"bbq(_.*)?": [("category", "question_index")],
}


def known_cluster(task: str, doc: Mapping[str, object]) -> tuple[str, ...]:
    keys = (key for pattern, own in KNOWN_CLUSTERS.items() if re.fullmatch(pattern, task) for key in own)
    return next((key for key in keys if all(n == POSITION or look_up(doc, n) is not None for n in key)), ())
