"""A release plan: the family of hypotheses, how it is tested, and the rule for release."""

from __future__ import annotations

import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, Unpack

from pydantic import Field, PrivateAttr, model_validator

from evalstats_core.errors import InputError, listing, suggestion
from evalstats_core.files.writing import PathLike
from evalstats_core.loading.verbs import shows_options
from evalstats_core.release import digests
from evalstats_core.release.changes import changes
from evalstats_core.release.options import DraftOptions, SimulateOptions
from evalstats_core.release.plan_file import parse_toml, validated
from evalstats_core.release.plan_tables import (
    Claim,
    Count,
    Name,
    Names,
    Number,
    Part,
    Policy,
    Reading,
    Signoff,
    Test,
    Text,
    Word,
)

if TYPE_CHECKING:
    from evalstats_core import DraftKeywords, SimulateKeywords
    from evalstats_core.release.freeze import PlanSummary
    from evalstats_core.release.results.simulation import Simulation

FORMAT = 2
MOST_LOOKS = 10


class Plan(Part):
    """`Plan.init` drafts a plan's file, and `Plan.read` opens one. docs/release.md lists the keys."""

    format: Count
    name: Text = ""
    baseline: Name
    candidate: Name
    alpha: Annotated[Number, Field(gt=0, lt=0.5)] = 0.05
    sides: Annotated[Count, Field(ge=1, le=2)] = 2
    correction: Annotated[Literal["holm", "bh", "primary", "fixed-order", "none"], Word] = "holm"
    primary: Name | None = None
    order: Names = ()
    release: Annotated[Names, Field(min_length=1)] = ("all",)
    test: Test = "auto"
    resamples: Annotated[Count, Field(ge=99, le=1_000_000)] = 9999
    seed: Annotated[Count, Field(ge=0)] = 0
    missing: Annotated[Literal["exclude", "worst", "block"], Word] = "exclude"
    max_missing: Annotated[Number, Field(ge=0, lt=1)] = 0.1
    unmatched: Annotated[Literal["missing", "ignore"], Word] = "missing"
    edited: Annotated[Literal["block", "allow"], Word] = "block"
    looks: tuple[Number, ...] = (1.0,)
    spending: Annotated[Literal["obrien-fleming", "pocock"], Word] | None = None
    grader_field: Name | None = None
    reading: Reading = Reading()
    policy: Policy = Policy()
    signoff: Signoff = Signoff()
    hypothesis: tuple[Claim, ...]

    _path: Path | None = PrivateAttr(None)
    _claims: tuple[Claim, ...] = PrivateAttr(())

    @classmethod
    def read(cls, path: PathLike) -> Self:
        file = Path(os.path.expanduser(path))
        plan = cls.of(parse_toml(file), str(path))
        plan._path = file.absolute()
        return plan

    @classmethod
    def of(cls, content: Any, source: str = "the plan") -> Self:
        """From the keys of a plan's file."""
        version = content.get("format") if isinstance(content, dict) else None
        if isinstance(version, int) and not 1 <= version <= FORMAT:
            raise InputError(f"{source} has format = {version}, and we read 1 to {FORMAT}. Upgrade eval-stats.")
        return validated(cls, content, source)

    @classmethod
    @shows_options(DraftOptions)
    def init(cls, path: PathLike, *sources: Any, **options: Unpack[DraftKeywords]) -> Plan:
        """Draft a plan at `path` from the structure of some logs."""
        from evalstats_core.release.draft import draft

        return draft(*sources, path=path, **options).plan

    def freeze(self, reason: str | None = None) -> PlanSummary:
        """Record the plan's meaning in the ledger. A change to a frozen plan needs a `reason`."""
        from evalstats_core.release.freeze import freeze

        return freeze(opened(self), reason)

    @shows_options(SimulateOptions)
    def simulate(self, *sources: Any, **options: Unpack[SimulateKeywords]) -> Simulation:
        """How often the plan gives false wins, on simulated scores or on sign flips of some logs."""
        from evalstats_core.release.simulate import simulate

        return simulate(*sources, plan=self, **options)

    @property
    def path(self) -> Path:
        if self._path is None:
            raise InputError("This plan has no file, so it has no ledger. Open its file with Plan.read(PATH).")
        return self._path

    @property
    def claims(self) -> tuple[Claim, ...]:
        """The hypotheses, whole, in an order that the file's does not change: the family's first, as it is tested."""
        return self._claims

    @property
    def family(self) -> tuple[Claim, ...]:
        return tuple(claim for claim in self.claims if claim.confirmatory)

    def content(self) -> dict[str, Any]:
        """The plan's keys, in one spelling. Defaults are left out, so that a key of a later release changes nothing."""
        own = self.model_copy(update={"hypothesis": self.claims, "release": tuple(sorted(self.release))})
        return own.model_dump(mode="json", exclude_defaults=True, exclude={"test"})  # each hypothesis has its own

    def meaning(self) -> dict[str, Any]:
        """What is frozen: everything but names, labels and the sign-off."""
        content = {k: v for k, v in self.content().items() if k not in ("name", "signoff", *_INHERITED)}
        claims = {claim.pop("id"): claim for claim in content["hypothesis"]}
        return content | {"hypothesis": {name: _without(claim, "label") for name, claim in claims.items()}}

    @property
    def sha256(self) -> str:
        return digests.of_value(self.meaning())

    def facts(self) -> dict[str, Any]:
        """What every result of this plan says of it in JSON."""
        family = {"size": len(self.family), "adjust": self.correction, "alpha": self.alpha, "sides": self.sides}
        return {"family": family, "plan_sha256": self.sha256}

    def _whole(self, claim: Claim) -> Claim:
        own = {name: getattr(self, name) for name in _INHERITED if name not in claim.model_fields_set}
        if claim.is_guard and own.get("test") == "sign-flip":
            own["test"] = "auto"
        return claim.model_copy(update=own | {"task": tuple(sorted(set(claim.task)))})

    @model_validator(mode="after")
    def _check(self) -> Self:
        place = {name: index for index, name in enumerate((self.primary,) if self.primary else self.order)}
        whole = map(self._whole, self.hypothesis)
        self._claims = tuple(sorted(whole, key=lambda c: (not c.confirmatory, place.get(c.id, len(place)), c.id)))
        _check_claims(self.claims)
        _check_order(self)
        _check_release(self)
        _check_looks(self)
        return self


_INHERITED = ("baseline", "candidate", "test")


def opened(plan: Plan | PathLike) -> Plan:
    """The plan as its file stands. An object that was read before an edit must not decide in the file's name."""
    if not isinstance(plan, Plan):
        return Plan.read(plan)
    current = Plan.read(plan._path) if plan._path else plan
    if differing := list(changes(plan.meaning(), current.meaning())):
        raise InputError(
            f"{plan.path.name} has changed since this Plan was read: {listing(differing, 3)}. "
            "Read it again with Plan.read(PATH)."
        )
    return current


def _without(table: dict[str, Any], key: str) -> dict[str, Any]:
    return {name: value for name, value in table.items() if name != key}


def _check_claims(claims: tuple[Claim, ...]) -> None:
    if not any(claim.confirmatory for claim in claims):
        raise ValueError('no hypothesis is confirmatory, so none could approve a release. Set role = "confirmatory"')
    if twice := [name for name, uses in Counter(claim.id for claim in claims).items() if uses > 1]:
        raise ValueError(f"more than one hypothesis has id = {twice[0]!r}. Give each its own")
    clusters: dict[str, tuple[str, ...]] = {}
    definitions: dict[str, str] = {}
    for claim in claims:
        if claim.baseline == claim.candidate:
            raise ValueError(f"baseline and candidate are both {claim.baseline!r}. Name two models")
        if (first := definitions.setdefault(claim.model_dump_json(exclude={"id", "label"}), claim.id)) != claim.id:
            raise ValueError(f"hypotheses {first!r} and {claim.id!r} are the same. Remove one")
        for task in claim.task if claim.cluster else ():
            if clusters.setdefault(task, claim.cluster_fields) != claim.cluster_fields:
                raise ValueError(f"hypotheses on {task} differ in cluster. Give them the same one")


def _check_ids(key: str, names: tuple[str, ...], plan: Plan) -> None:
    known = [claim.id for claim in plan.family]
    for name in (name for name in names if name not in known):
        raise ValueError(f"{key} names {name!r}, which is no confirmatory hypothesis. {suggestion(name, known)}")


def _check_order(plan: Plan) -> None:
    for key, correction, example in (("primary", "primary", '"ID"'), ("order", "fixed-order", '["ID", "ID"]')):
        if plan.correction == correction and not getattr(plan, key):
            raise ValueError(f'correction = "{correction}" needs the key {key}. Add {key} = {example}')
        if plan.correction != correction and getattr(plan, key):
            raise ValueError(f'{key} has no effect unless correction = "{correction}". Set that, or remove {key}')
    _check_ids("primary", (plan.primary,) if plan.primary else (), plan)
    _check_ids("order", plan.order, plan)
    if plan.order and sorted(plan.order) != (ids := sorted(claim.id for claim in plan.family)):
        raise ValueError(f"order must name each confirmatory hypothesis once: {listing(ids, 12)}")


def _check_release(plan: Plan) -> None:
    if plan.release not in (("all",), ("any",)):
        if len(plan.release) == 1 and plan.release[0] not in (claim.id for claim in plan.claims):
            raise ValueError(f'release cannot be {plan.release[0]!r}. Use "all", "any", or a list of ids')
        _check_ids("release", plan.release, plan)
    if plan.release != ("any",):
        return
    guards = [claim.is_guard for claim in plan.family]
    if all(guards):
        raise ValueError('release = "any" needs a confirmatory hypothesis of superiority. Add one, or use "all"')
    # Margins that hold with ease loosen BH's thresholds for the rest.
    if plan.correction == "none" or (plan.correction == "bh" and any(guards)):
        raise ValueError(
            f'with release = "any", correction = "{plan.correction}" would pass this family falsely more often than '
            'alpha. Use correction = "holm"'
        )


def _check_looks(plan: Plan) -> None:
    looks = plan.looks
    if not 0 < len(looks) <= MOST_LOOKS or looks[0] < 0.05 or looks[-1] != 1 or list(looks) != sorted(set(looks)):
        raise ValueError(
            f"looks takes up to {MOST_LOOKS} rising shares of the planned items, from 0.05 up and ending in 1, "
            "as looks = [0.5, 1]"
        )
    if len(looks) > 1 and not plan.spending:
        raise ValueError('interim looks need a rule for spending alpha. Add spending = "obrien-fleming" or "pocock"')
    if len(looks) == 1 and plan.spending:
        raise ValueError("spending has no effect without interim looks. Add looks = [0.5, 1], or remove spending")
