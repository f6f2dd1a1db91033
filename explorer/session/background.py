"""Pure work that may take long, such as reading a large table, on a thread beside the window."""

import gc
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from dataclasses import dataclass, field
from typing import Any, TypeVar

from explorer.session.long_wait import LongWait

Result = TypeVar("Result")
PATIENCE = 0.06  # seconds that the caller waits, so that quick work is done when `run` returns
_UNNOTICED = 0.5
_TURN = 0.0002  # Qt takes the interpreter's lock for every callback, and would wait 5 ms each time


@dataclass(eq=False)
class _BackgroundTask:
    doing: str
    work: Callable[[], Any]
    then: Callable[[Future[Any]], object]
    outcome: Future[Any] = field(default_factory=Future)
    asked: float = field(default_factory=time.perf_counter)
    share: float | None = None
    wanted: bool = True

    def do(self) -> None:
        _here.chore = self
        try:
            self.outcome.set_result(self.work())
        except Exception as error:
            self.outcome.set_exception(error)


_here = threading.local()


def progress(done: int, total: int) -> None:
    """The work calls this now and then. It raises if the work is no longer wanted."""
    if not _here.chore.wanted:
        raise CancelledError
    _here.chore.share = done / total


class Background:
    """Each purpose has one piece of work at a time, and only the latest one's result is used."""

    def __init__(self) -> None:
        self._running: dict[str, _BackgroundTask] = {}
        self._next: dict[str, _BackgroundTask] = {}
        self._usual: tuple[bool, float] | None = None  # the interpreter's settings, while changed

    @property
    def busy(self) -> bool:
        return bool(self._running)

    def wants(self, purpose: str) -> bool:
        chore = self._next.get(purpose) or self._running.get(purpose)
        return bool(chore and chore.wanted)

    def share_done(self, purpose: str) -> float | None:
        """As its work last told `progress`."""
        chore = self._next.get(purpose) or self._running.get(purpose)
        return chore.share if chore else None

    @property
    def wait(self) -> LongWait | None:
        for chore in (self._running | self._next).values():
            if chore.wanted and chore.doing and time.perf_counter() > chore.asked + _UNNOTICED:
                return LongWait(chore.doing, chore.share, "")
        return None

    def run(
        self,
        purpose: str,
        doing: str,
        work: Callable[[], Result],
        then: Callable[[Future[Result]], object] = Future.result,
        *,
        waiting: bool = True,
    ) -> None:
        """`then` is called on the caller's thread: at once if the work is quick, else by `poll`.

        The work must not touch Qt, or anything that changes meanwhile. Work that nobody has asked
        for yet is started without `waiting`.
        """
        self.drop(purpose)
        chore = _BackgroundTask(doing, work, then)
        if purpose in self._running:
            self._next[purpose] = chore
            return
        self._start(purpose, chore)
        if waiting and wait([chore.outcome], PATIENCE).done:
            self._finish(purpose)

    def drop(self, purpose: str) -> None:
        self._next.pop(purpose, None)
        if purpose in self._running:
            self._running[purpose].wanted = False

    def poll(self) -> bool:
        """Hands over one result at most, and says whether it did."""
        for purpose, chore in self._running.items():
            if chore.outcome.done():
                self._finish(purpose)
                return True
        return False

    def close(self) -> None:
        for purpose in self._running:
            self.drop(purpose)
        self._running.clear()
        self._restore()

    def _start(self, purpose: str, chore: _BackgroundTask) -> None:
        self._usual = self._usual or (gc.isenabled(), sys.getswitchinterval())
        gc.disable()  # a collection on another thread would delete Qt's objects there
        sys.setswitchinterval(_TURN)
        self._running[purpose] = chore
        threading.Thread(target=chore.do, name=purpose, daemon=True).start()

    def _finish(self, purpose: str) -> None:
        chore = self._running.pop(purpose)
        if purpose in self._next:
            self._start(purpose, self._next.pop(purpose))
        elif not self._running:
            self._restore()
        if chore.wanted:
            chore.then(chore.outcome)

    def _restore(self) -> None:
        if self._usual:
            (collecting, turn), self._usual = self._usual, None
            sys.setswitchinterval(turn)
            if collecting:
                gc.enable()
