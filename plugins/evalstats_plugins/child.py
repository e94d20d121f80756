"""Runs a harness as if the user had: with the same streams, the same signals and the same exit status."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

_PASSED_ON = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGUSR1") if hasattr(signal, name)]
_DIED_OF_SIGNAL = 128  # a shell reports this plus the signal's number


def run_child(command: Sequence[str]) -> int:
    """Its exit code, or minus the signal that ended it."""
    child = subprocess.Popen(command, close_fds=False)

    def pass_on(number: int, _: object) -> None:
        if number != signal.SIGINT or not _terminal_reaches_child():
            child.send_signal(number)

    before = {number: signal.signal(number, pass_on) for number in _PASSED_ON}
    try:
        return child.wait()
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def exit_as(status: int) -> NoReturn:
    """A shell stops a loop on Ctrl-C only if the command died of that signal."""
    if status < 0:
        with suppress(OSError):  # SIGKILL has no handler to reset
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    sys.exit(status if status >= 0 else _DIED_OF_SIGNAL - status)


def _terminal_reaches_child() -> bool:
    """Ctrl-C goes to every process in the foreground, and a second one would cut the harness's clean-up short."""
    if sys.platform == "win32":
        return True
    try:
        with open(os.ctermid(), "rb") as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
