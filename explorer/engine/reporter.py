"""Tells the engine how a long piece of work is getting on, from a thread beside it."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal

from explorer.engine.messages import Probe, StillAt
from explorer.training.progress import count_so_far

_SECONDS = 0.4  # between reports, and before the first


class Reporter:
    def __init__(self, send: Callable[[StillAt], None]) -> None:
        self._send = send
        self._present: tuple[StillAt, float] | None = None
        self._lock = threading.Lock()  # so that no report follows the result of its work
        threading.Thread(target=self._report, daemon=True).start()

    @contextmanager
    def at(
        self, work: str | Probe, doing: Literal["training", "measuring", "answering"], step: int
    ) -> Iterator[None]:
        self._present = StillAt(work, doing, step), time.perf_counter()
        try:
            yield
        finally:
            with self._lock:
                self._present = None

    def _report(self) -> None:
        while True:
            time.sleep(_SECONDS)
            with self._lock:
                if self._present and (seconds := time.perf_counter() - self._present[1]) > _SECONDS:
                    self._send(replace(self._present[0], seconds=seconds, count=count_so_far()))
