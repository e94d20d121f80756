"""The main metric and split of a run, which HELM keeps in its schemas and not in the run."""

import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from evalstats_core.catalogue import known_evaluation


def main_metrics(scenario: str, groups: Sequence[str]) -> list[str]:
    """The likeliest first. A run lists its groups from the widest to the narrowest."""
    names = (scenario, *reversed(groups))
    return [metric for name in names for metric in _main_metrics_of(name)]


@cache
def _main_metrics_of(name: str) -> tuple[str, ...]:
    return known_evaluation("HELM", name, {}).headline


def main_split(scenario: str, groups: Sequence[str]) -> str:
    return "test" if _scored_on_valid().isdisjoint([scenario, *groups]) else "valid"


@cache
def _scored_on_valid() -> frozenset[str]:
    return frozenset(tomllib.loads(Path(__file__).with_name("splits.toml").read_text(encoding="utf-8"))["valid"])
