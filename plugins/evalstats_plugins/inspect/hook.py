"""Reports once on each call of `eval()`, `eval_retry()` or `eval_set()`, which the commands also go through."""

from __future__ import annotations

import inspect
import sys
from types import FrameType
from typing import TYPE_CHECKING

from inspect_ai.hooks import EvalSetEnd, EvalSetStart, Hooks, RunEnd, RunStart, hooks

from evalstats_plugins.after_run.outcome import Outcome, is_off

if TYPE_CHECKING:
    from evalstats_plugins.after_run.run_report import Ended


@hooks(name="eval-stats", description="reports after the run, unless EVAL_STATS=off")
class ReportHook(Hooks):
    def __init__(self) -> None:
        self.open_sets: set[str] = set()
        self.locations: list[str] = []
        self.caller: FrameType | None = None

    def enabled(self) -> bool:
        return not is_off()

    async def on_eval_set_start(self, data: EvalSetStart) -> None:
        self.open_sets.add(data.eval_set_id)

    async def on_eval_set_end(self, data: EvalSetEnd) -> None:
        self.open_sets.discard(data.eval_set_id)
        _finish(data)

    async def on_run_start(self, data: RunStart) -> None:
        self._stop_watching()  # `eval_retry()` makes a run for each log

    async def on_run_end(self, data: RunEnd) -> None:
        if data.eval_set_id not in self.open_sets:
            self.locations += [log.location for log in data.logs if log.location]
        if self.locations and not self._watch_for_return():
            self._report()

    def _watch_for_return(self) -> bool:
        """The full-screen display prints its panels after the last hook, so the report waits for the call's end.

        Python tells a profile function of that. Ours is set only while Inspect closes down, and displaces no other.
        """
        self.caller = _calling_frame() if sys.getprofile() in (None, self._on_event) else None
        if self.caller:
            sys.setprofile(self._on_event)
        return self.caller is not None

    def _stop_watching(self) -> None:
        if sys.getprofile() == self._on_event:
            sys.setprofile(None)
        self.caller = None

    def _on_event(self, frame: FrameType, event: str, _: object) -> None:
        if frame is self.caller and event == "return":
            self._stop_watching()
            self._report()

    def _report(self) -> None:
        locations, self.locations = self.locations, []
        _finish(locations)


def _calling_frame() -> FrameType | None:
    """None under `eval_async()`, which has no full-screen display."""
    from inspect_ai import eval, eval_retry

    entries = [inspect.unwrap(entry).__code__ for entry in (eval, eval_retry)]
    frame = inspect.currentframe()
    while frame and frame.f_code not in entries:
        frame = frame.f_back
    return frame


def _finish(what: EvalSetEnd | list[str]) -> None:
    def describe() -> Ended:
        from evalstats_plugins.inspect.logs import ended_run, ended_set

        return ended_run(what) if isinstance(what, list) else ended_set(what.log_dir, what.eval_set_id)

    def start() -> None:
        from inspect_ai.util import display_type

        from evalstats_plugins.after_run.finish import finish

        finish(describe, quiet=display_type() == "none")

    outcome = Outcome()
    outcome.attempt(start, "no report")  # even a broken installation is only a warning
    outcome.show(quiet=True)
