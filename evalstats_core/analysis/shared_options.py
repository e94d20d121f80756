"""Lets an option set take single options from a wider one, so that each is still declared once."""

from dataclasses import field, fields
from typing import Any

from evalstats_core.options import CompareOptions


def as_in_report(name: str, **changes: Any) -> Any:
    """The report's option of this name. `changes` replace its help or choices."""
    declared = next(one for one in fields(CompareOptions) if one.name == name)
    return field(default=declared.default, metadata={**declared.metadata, **changes})
