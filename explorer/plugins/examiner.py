"""Having a user's code tried out in a process of its own, which may crash or never finish."""

import atexit
import os
import threading
from contextlib import suppress
from dataclasses import dataclass, replace

from explorer.plugins.definition import Definition, Value
from explorer.plugins.dependencies import FileRead
from explorer.plugins.findings import (
    Findings,
    LayerFindings,
    RewardFindings,
    TaskFindings,
    contents_digest,
)
from explorer.processes.worker_process import WorkerProcess, wait_for

CALL_TIMEOUT_SECONDS = 4.0  # seconds for one call of a small layer
START_TIMEOUT_SECONDS, IMPORT_TIMEOUT_SECONDS = 300.0, 20.0
_POLL_SECONDS = 0.05  # waits are counted, not timed, so that a sleeping laptop is no endless loop


@dataclass(frozen=True)
class Request:
    """Asks the examiner to try out a reward or a layer at one size, or to make a task's rows."""

    definition: Definition
    settings: dict[str, Value]
    width: int = 0
    length: int = 0
    trace_lines: bool = False  # whether a task's lines are followed through all its examples
    folder: str = ""  # the app's working folder, in which its workers will read the same files

    def failure(self, fault: str, *, may_be_transient: bool = False) -> Findings:
        """Findings which say that the examination failed, and why."""
        if self.definition.family == "task":
            return TaskFindings(fault=fault, may_be_transient=may_be_transient)
        if self.definition.family == "reward":
            return RewardFindings(fault=fault, may_be_transient=may_be_transient)
        return LayerFindings(
            width=self.width, length=self.length, fault=fault, may_be_transient=may_be_transient
        )


def hang_or_crash_message(place: str, *, hung: bool) -> str:
    """The message for code that never finished, or that took its process down."""
    if hung:
        return f"{place}: it was still running after several seconds. Is this an endless loop?"
    return f"{place}: it crashed Python here, or ran out of memory."


class Examiner:
    """Runs the examiner process, one request at a time, and replaces it if it hangs or crashes.

    Before each call into a plug-in, that process says how many seconds the call may take.
    """

    def __init__(self) -> None:
        self._process: WorkerProcess | None = None
        self._lock = threading.RLock()
        atexit.register(self.close)

    def warm_up(self) -> None:
        """Start the process early, since loading torch takes seconds."""
        if not self._process and self._lock.acquire(blocking=False):
            self._process = self._process or WorkerProcess(entry="explorer.training.examining")
            self._lock.release()

    def close(self) -> None:
        """End the process. The next request starts another."""
        process, self._process = self._process, None
        if process:
            process.stop()

    def examine(self, request: Request) -> Findings:
        """Try out a plug-in and wait for the findings. The window calls this on another thread."""
        files: dict[str, str | None] = {}
        with suppress(OSError):  # the folder has been deleted
            request = replace(request, folder=os.getcwd())
        with self._lock:
            findings = self._ask(request, files)
        reads = {path: digest for path, digest in files.items() if digest is not None}
        findings = findings.model_copy(update={"reads": reads})
        # What Python has imported has read its files before the examiner could see that.
        if not isinstance(findings, TaskFindings) and isinstance(request.definition.code, str):
            findings = findings.model_copy(update={"contents": contents_digest(reads)})
        return findings

    def _ask(self, request: Request, files: dict[str, str | None]) -> Findings:
        """Send the request and wait. `files` collects what the code opens, even if it hangs."""
        if self._process and self._process.process.poll() is not None:
            self.close()
        self.warm_up()
        assert self._process
        process, left = self._process, START_TIMEOUT_SECONDS
        try:
            process.send(request)
            while process.alive and left > 0:
                left -= 0 if wait_for([process], _POLL_SECONDS) else _POLL_SECONDS
                for message in process.receive(_POLL_SECONDS):
                    if isinstance(message, Findings):
                        return message
                    if isinstance(message, FileRead):
                        files[message.path] = message.digest
                    else:
                        left = message
        except BaseException:  # such as Ctrl+C: its answer must not be taken for the next one's
            self.close()
            raise
        place, hung = process.in_plugin, process.alive
        self.close()
        self.warm_up()
        if not place and request.definition.family == "task" and not request.trace_lines:
            return self._ask(replace(request, trace_lines=True), files)  # to find the line
        return request.failure(
            hang_or_crash_message(place or request.definition.label, hung=hung),
            may_be_transient=True,
        )


EXAMINER = Examiner()
