"""Lets an option set take single options from a wider one, so that each is still declared once."""

from dataclasses import dataclass, field, fields
from typing import Any

from evalstats_core.options import CompareOptions, ReadOptions, ScoreOptions, alpha_of


def as_in_report(name: str, **changes: Any) -> Any:
    """The report's option of this name. `changes` replace its help or choices."""
    declared = next(one for one in fields(CompareOptions) if one.name == name)
    return field(default=declared.default, metadata={**declared.metadata, **changes})


@dataclass(frozen=True, kw_only=True)
class StudyOptions(ReadOptions):
    confidence: float = as_in_report("confidence")
    missing: str = as_in_report("missing")

    def check(self) -> None:
        super().check()
        ScoreOptions.within(self)

    @property
    def alpha(self) -> float:
        return alpha_of(self.confidence)
