"""Tells the engine how a long piece of work is getting on, from a thread beside it."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from explorer.engine.messages import Doing, Probe, StillWorking
from explorer.training.progress import Progress

_SECONDS = 0.4  # between reports, and before the first


@dataclass
class Activity:
    """One piece of work, which may be done in several turns."""

    work: str | Probe  # a run's key, or a probe
    doing: Doing
    step: int
    seconds: float = 0.0  # of its turns that are over
    progress: Progress = field(default_factory=Progress)


class Reporter:
    def __init__(self, send: Callable[[StillWorking], None]) -> None:
        self._send = send
        self._present: tuple[Activity, float] | None = None  # with the time when its turn began
        self._lock = threading.Lock()  # so that no report follows the result of its work
        threading.Thread(target=self._report, daemon=True).start()

    @contextmanager
    def at(self, activity: Activity) -> Iterator[None]:
        """One turn, during which the worker reads no messages."""
        began = time.perf_counter()
        activity.progress.rounds += 1
        self._present = activity, began
        try:
            with activity.progress.counting():
                yield
        finally:
            with self._lock:
                self._present = None
                activity.seconds += time.perf_counter() - began

    def _report(self) -> None:
        while True:
            time.sleep(_SECONDS)
            with self._lock:
                if self._present and (report := _report_of(*self._present)).seconds > _SECONDS:
                    self._send(report)


def _report_of(activity: Activity, began: float) -> StillWorking:
    turn_seconds = time.perf_counter() - began
    return StillWorking(
        activity.work,
        activity.doing,
        activity.step,
        activity.seconds + turn_seconds,
        activity.progress.count,
        activity.progress.rounds,
        turn_seconds,
    )
