"""Finds plugins by their entry points. A broken plugin is named and skipped."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.metadata import entry_points
from typing import Any

import pluggy

from evalstats_core import hookspecs

BUILT_IN = ("evalstats_core.", "evalstats_adapters.", "evalstats_plugins.")


@dataclass(frozen=True)
class Implementation:
    plugin: str
    built_in: bool
    call: Callable[[], Any]


@dataclass
class Registry:
    manager: pluggy.PluginManager
    broken: dict[str, str] = field(default_factory=dict)

    def implementations(self, hook: str, **arguments: Any) -> Iterator[Implementation]:
        """In pluggy's order, one at a time, so that one plugin's fault need not stop the others."""
        for found in reversed(getattr(self.manager.hook, hook).get_hookimpls()):
            call = partial(found.function, *(arguments[name] for name in found.argnames))
            yield Implementation(found.plugin_name, found.function.__module__.startswith(BUILT_IN), call)


def describe_fault(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".splitlines()[0][:200]


@cache
def registry() -> Registry:
    found = Registry(pluggy.PluginManager(hookspecs.NAME))
    found.manager.add_hookspecs(hookspecs)
    # pluggy asks the last registered first, and other people's readers should get the first look.
    for point in sorted(entry_points(group=hookspecs.NAME), key=lambda p: (not p.value.startswith(BUILT_IN), p.name)):
        try:
            found.manager.register(point.load(), point.name)
        except Exception as error:
            found.broken[point.name] = describe_fault(error)
    return found
