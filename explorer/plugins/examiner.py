"""Having a user's code tried out in a process of its own, which may crash or never finish."""

import atexit
import threading
from dataclasses import dataclass

from explorer.plugins.definition import Definition, Value
from explorer.plugins.findings import LayerFindings, TaskFindings
from explorer.processes.worker_process import WorkerProcess, wait_for

PATIENCE = 4.0  # seconds for one call of a small layer
STARTING, IMPORTING = 300.0, 20.0
_TICK = 0.05  # waits are counted, not timed, so that a sleeping laptop is no endless loop


@dataclass(frozen=True)
class Request:
    definition: Definition
    settings: dict[str, Value]
    width: int = 0
    length: int = 0

    def failure(self, fault: str) -> LayerFindings | TaskFindings:
        if self.definition.family == "task":
            return TaskFindings(fault=fault)
        return LayerFindings(width=self.width, length=self.length, fault=fault)


def lost_at(place: str, *, hung: bool) -> str:
    if hung:
        return f"{place}: it was still running after several seconds. Is this an endless loop?"
    return f"{place}: it crashed Python here, or ran out of memory."


class Examiner:
    """One request at a time. Before each move, it says how many seconds that may take."""

    def __init__(self) -> None:
        self._process: WorkerProcess | None = None
        self._lock = threading.RLock()
        atexit.register(self.close)

    def warm_up(self) -> None:
        """Loading torch takes seconds, which a save should not have to wait for."""
        if not self._process and self._lock.acquire(blocking=False):
            self._process = self._process or WorkerProcess(entry="explorer.training.examining")
            self._lock.release()

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.stop()

    def examine(self, request: Request) -> LayerFindings | TaskFindings:
        """It blocks, so the window calls it beside its own thread."""
        with self._lock:
            if self._process and self._process.process.poll() is not None:
                self.close()
            self.warm_up()
            assert self._process
            process, left = self._process, STARTING
            try:
                process.send(request)
                while process.alive and left > 0:
                    left -= 0 if wait_for([process], _TICK) else _TICK
                    for message in process.receive(_TICK):
                        if not isinstance(message, float):
                            found: LayerFindings | TaskFindings = message
                            return found
                        left = message
            except BaseException:  # such as Ctrl+C: its answer must not be taken for the next one's
                self.close()
                raise
            fault = lost_at(process.in_plugin or request.definition.label, hung=process.alive)
            self.close()
            self.warm_up()
            return request.failure(fault)


EXAMINER = Examiner()
