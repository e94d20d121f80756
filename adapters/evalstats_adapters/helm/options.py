"""The options that only the HELM reader takes."""

from dataclasses import dataclass

from evalstats_core.option_set import OptionSet, option


@dataclass(frozen=True, kw_only=True)
class HelmOptions(OptionSet):
    split: str = option("main", "HELM: the split to read, which is the scenario's main one, another, or 'all'.", "NAME")
