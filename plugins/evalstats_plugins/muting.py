"""Drops what one thread prints or logs, and passes on all that the host's other threads do.

`redirect_stdout` and `logging.disable` would silence the whole process, even after it has stopped waiting for us.
"""

import io
import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TextIO

_LOGGERS_WITH_HANDLERS = (None, "inspect_ai")  # the root, and Inspect's, which may not pass its records up


class _ThreadState(threading.local):
    is_muted = False


class _StandIn:
    """A scratch buffer to a muted thread, and the real stream to all others."""

    def __init__(self, real: TextIO | None) -> None:
        self.real = real

    def __getattr__(self, name: str) -> Any:
        if self.real is None or _this_thread.is_muted:  # a program with no console has no streams
            return getattr(io.StringIO(), name)
        return getattr(self.real, name)


_this_thread = _ThreadState()

# By the id of the real stream. They are never freed, as another thread's `print` may be using one without a reference.
_stand_ins: dict[int, _StandIn] = {}


@contextmanager
def this_thread_muted() -> Iterator[None]:
    with ExitStack() as undo:
        undo.callback(setattr, _this_thread, "is_muted", _this_thread.is_muted)
        _this_thread.is_muted = True
        for name in ("stdout", "stderr"):
            real = getattr(sys, name)
            stand_in = _stand_ins.setdefault(id(real), _StandIn(real))
            setattr(sys, name, stand_in)
            undo.callback(_put_back, name, stand_in)
        for logger in map(logging.getLogger, _LOGGERS_WITH_HANDLERS):
            for handler in logger.handlers:
                handler.addFilter(_is_heard)
                undo.callback(handler.removeFilter, _is_heard)
        yield


def _is_heard(record: logging.LogRecord) -> bool:
    return record.levelno > logging.ERROR or not _this_thread.is_muted


def _put_back(name: str, stand_in: _StandIn) -> None:
    """A stream that the host has set in the meantime stays."""
    if getattr(sys, name) is stand_in:
        setattr(sys, name, stand_in.real)
