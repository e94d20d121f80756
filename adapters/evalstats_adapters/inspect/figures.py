"""The figures in an Inspect log's results."""

from evalstats_adapters.inspect.header import Record, cluster_keys
from evalstats_core import Reported

_SPREADS = ("stderr", "std", "var", "bootstrap_stderr", "bootstrap_std", "lower", "upper")
_OURS = ("ci_low", "ci_high", "clustered_se", "cluster_count", "design_effect")


def reported(entry: Record, why: str | None) -> Reported | None:
    """The entry's mean, or else its first figure that is no measure of spread."""
    metrics = [m for m in (entry.get("metrics") or {}).values() if isinstance(m.get("value"), int | float)]
    means = [m for m in metrics if str(m.get("name")).rpartition("/")[2] in ("accuracy", "mean", "all")]
    others = [m for m in metrics if str(m.get("name")).rpartition("/")[2] not in _SPREADS + _OURS]
    if not means and not others:
        return None
    errors = sorted((m for m in metrics if m.get("name") == "stderr"), key=lambda m: not list(cluster_keys(m)))
    if not means:
        return Reported(others[0]["value"], why=f"its figure, {others[0].get('name')}, is not the mean of the scores")
    return Reported(
        means[0]["value"], errors[0]["value"] if errors else None, why, str(means[0].get("name")).rpartition("/")[2]
    )
