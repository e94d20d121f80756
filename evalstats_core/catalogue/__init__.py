"""What is known of well-known evaluations. It is data: TOML files from readers, plugins and the user."""

from evalstats_core.catalogue.evaluation import Evaluation
from evalstats_core.catalogue.lookup import known_evaluation

__all__ = ["Evaluation", "known_evaluation"]
