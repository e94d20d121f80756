"""Turns declared options into a command's flags."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import Field, fields
from functools import wraps
from typing import Annotated, Any, get_type_hints

import typer

from evalstats_core.options import OptionSet, flag

Paths = Annotated[
    list[str],
    typer.Argument(metavar="PATH", help="Logs, tables, folders or URLs. NAME=PATH names the model."),
]
Command = Callable[..., None]


def with_options(skip: Collection[str] = (), **groups: type[OptionSet]) -> Callable[[Command], Command]:
    """Give a command a flag for each field of some option sets.

    Each keyword names a parameter of the command, which gets a dict of the flags that differ from their defaults.
    """

    def decorate(command: Command) -> Command:
        declared = {group: [one for one in fields(kind) if one.name not in skip] for group, kind in groups.items()}

        @wraps(command)
        def run(**given: Any) -> None:
            for group, own in declared.items():
                values = {one: given.pop(one.name) for one in own}
                given[group] = {one.name: value for one, value in values.items() if value not in (None, one.default)}
            command(**given)

        signature = inspect.signature(command, eval_str=True)
        parameters = [parameter for name, parameter in signature.parameters.items() if name not in groups]
        for group, kind in groups.items():
            hints = get_type_hints(kind)
            parameters += [_parameter(one, hints[one.name]) for one in declared[group]]
        run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _parameter(declared: Field[Any], hint: Any) -> inspect.Parameter:
    name, about, default = flag(declared.name), declared.metadata, declared.default
    names = [f"{name}/--no-{name[2:]}" if default is True else name, *about["aliases"]]
    if isinstance(default, tuple):
        hint, default = list[str] | None, None
    option = typer.Option(
        *names,
        help=about["help"],
        metavar="|".join(about["choices"]) or about["metavar"],
        show_default=bool(default),
    )
    return inspect.Parameter(
        declared.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[hint, option]
    )
