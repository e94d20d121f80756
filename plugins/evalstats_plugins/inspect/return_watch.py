"""Calls back when a running function returns. This is the only use of `sys.setprofile`.

Inspect's full-screen display prints its panels after the last hook, and no hook marks the end of `eval()`. Python
tells a profile function of each return. Ours is set on one thread, only while Inspect closes down, and displaces
no other.
"""

import inspect
import sys
from collections.abc import Callable, Iterable
from types import FrameType


class ReturnWatch:
    def __init__(self, on_return: Callable[[], None]) -> None:
        self.on_return = on_return
        self.frame: FrameType | None = None

    def start(self, functions: Iterable[Callable[..., object]]) -> bool:
        """Watch the innermost running call of any of `functions`. False if there is none, or a profiler is at work."""
        if sys.getprofile() not in (None, self._on_event):
            self.frame = None
            return False
        self.frame = _running_call(functions)
        if self.frame is None:
            return False
        sys.setprofile(self._on_event)
        return True

    def stop(self) -> None:
        if sys.getprofile() == self._on_event:
            sys.setprofile(None)
        self.frame = None

    def _on_event(self, frame: FrameType, event: str, _: object) -> None:
        if frame is self.frame and event == "return":
            self.stop()
            self.on_return()


def _running_call(functions: Iterable[Callable[..., object]]) -> FrameType | None:
    codes = [inspect.unwrap(function).__code__ for function in functions]
    frame = inspect.currentframe()
    while frame and frame.f_code not in codes:
        frame = frame.f_back
    return frame
