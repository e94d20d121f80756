"""What is known of well-known evaluations. It is data: TOML files from readers, plugins and the user."""

from evalstats_core.catalogue.evaluation import Evaluation
from evalstats_core.catalogue.lookup import known_evaluation
from evalstats_core.catalogue.names import direction_by_name

__all__ = ["Evaluation", "direction_by_name", "known_evaluation"]
