"""Ctrl-C and its kin. They stop a run by an exception, so that unfinished results are cleared away.

That exception is raised wherever the program happens to be. Python drops it in a finaliser or a callback, such as ends
every import, and libraries drop it or turn it into an error of their own. So the signal is also remembered, and loops
`check` for it, as does the last step before a result is published.
"""

import signal
import sys
from collections.abc import Iterable, Iterator
from types import FrameType
from typing import TypeVar

Item = TypeVar("Item")

_received: int | None = None


def stop_on(*names: str) -> None:
    """For a process of plca's own. A signal that is ignored, as under nohup, stays so."""
    for number in (getattr(signal, name) for name in names if hasattr(signal, name)):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)
    sys.unraisablehook = _unless_stopping


def stop(number: int, frame: FrameType | None = None) -> None:
    global _received
    _received = number
    check()


def check() -> None:
    """Raise again what may have been dropped."""
    if _received == signal.SIGINT:
        raise KeyboardInterrupt
    if _received:
        raise SystemExit(128 + _received)


def checking(items: Iterable[Item]) -> Iterator[Item]:
    for item in items:
        check()
        yield item


def _unless_stopping(dropped: "sys.UnraisableHookArgs") -> None:
    if not _received:
        sys.__unraisablehook__(dropped)
