"""The options that only the SWE-bench reader takes."""

from dataclasses import dataclass

from evalstats_core.option_set import OptionSet, option


@dataclass(frozen=True, kw_only=True)
class SweBenchOptions(OptionSet):
    instances: str | None = option(
        None, "SWE-bench: score on this list of ids, or on 'all', and not only on those submitted.", "FILE"
    )
