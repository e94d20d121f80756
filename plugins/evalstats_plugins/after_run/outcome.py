"""Keeps our work from failing or holding up an evaluation. Importing this costs nothing."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Thread

from evalstats_core.errors import InputError

SWITCH = "EVAL_STATS"
NO = ("0", "off", "false", "no")
LONGEST_EXPLANATION = 300  # characters


def is_off() -> bool:
    return os.environ.get(SWITCH, "").strip().lower() in NO


@dataclass
class Outcome:
    """What there is to print. It is filled in step by step, so that a late fault loses nothing."""

    texts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    abandoned: bool = False  # nobody waits any more, so the work must not start to write

    def attempt(self, step: Callable[[], object], failure: str) -> None:
        try:
            step()
        except BaseException as error:
            self.warnings.append(f"{failure}: {explain(error)}")

    def wait_for(self, work: Callable[[], object], seconds: float) -> None:
        """Attempt `work` in a thread that cannot keep the process alive."""
        thread = Thread(target=self.attempt, args=(work, "no report"), name="eval-stats", daemon=True)
        try:
            thread.start()
            thread.join(seconds)
            cause = f"gave up after {seconds:g} s (EVAL_STATS_TIMEOUT)" if thread.is_alive() else None
        except KeyboardInterrupt:
            cause = "interrupted"
        if cause:
            self.abandoned = True
            self.warnings.append(f"{cause}. `eval-stats report` on the logs gives the report.")

    def show(self, *, quiet: bool) -> None:
        if self.texts and not quiet:
            with suppress(OSError, ValueError):  # the reader has gone
                encoding = sys.stdout.encoding or "utf-8"
                text = "\n" + "\n".join(self.texts)
                print(text.encode(encoding, "backslashreplace").decode(encoding), end="", flush=True)
        for warning in self.warnings:
            warn(warning)


def explain(error: BaseException) -> str:
    from evalstats_core.files.secrets import scrub

    if isinstance(error, InputError):
        return str(error)
    return scrub(f"{type(error).__name__}: {error}")[:LONGEST_EXPLANATION]


def warn(message: str) -> None:
    line = "".join(letter if letter.isprintable() else "?" for letter in " ".join(message.split()))
    with suppress(OSError, ValueError):
        print(f"eval-stats: {line}", file=sys.stderr, flush=True)
