"""The workers: starting and retiring them, and which of them may take which work."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from cachetools import LRUCache

from explorer.engine import messages
from explorer.engine.messages import Goal, Probe
from explorer.processes.worker_process import WorkerProcess

_FAILED_STARTS = 6  # in a row, after which no more workers are started
_MESSAGES_IN_FLIGHT = 8


@dataclass(eq=False)
class Worker:
    process: WorkerProcess
    start: str = ""  # the large start that it is reserved for, if any
    ready: bool = False
    goals: dict[int, Goal | None] = field(default_factory=dict)  # as last sent
    probes: dict[Probe, float] = field(default_factory=dict)  # with the time allowed for each
    unconfirmed: int = 0  # how many `Goals` and `Probes` it has not confirmed
    # The step of the weights that it holds, by run. It uses a cache of this size in the same order.
    holds: LRUCache[str, int] = field(default_factory=lambda: LRUCache(messages.HELD_RUNS))
    working_on: str | Probe | None = None  # as announced by a worker that replaces a lost one
    late: messages.StillWorking | None = None  # its latest word on a long piece of work
    had_slow: bool = False  # it was given slow work, and may still be at it
    silence: float = 0.0

    @property
    def has_work(self) -> bool:
        return bool(self.probes or self.unconfirmed) or any(self.goals.values())

    @property
    def listens(self) -> bool:
        """False once so many messages are waiting for it that more would only pile up."""
        return self.unconfirmed < _MESSAGES_IN_FLIGHT


class Pool:
    def __init__(self, processes: Iterable[WorkerProcess]) -> None:
        self.workers = [Worker(process) for process in processes]
        self.size = len(self.workers)  # without the one that is added for slow work
        self.broken = ""  # why no worker can be started
        self._failed_starts = 0
        self._dying: list[WorkerProcess] = []

    @property
    def general(self) -> list[Worker]:
        """The workers that are not reserved for a large start."""
        return [worker for worker in self.workers if not worker.start]

    @property
    def reserved(self) -> int:
        """How many workers are reserved for a large start."""
        return len(self.workers) - len(self.general)

    def grow(self, count: int) -> None:
        self.size += count
        self.workers += [Worker(WorkerProcess()) for _ in range(count)]

    def loaded(self, worker: Worker, error: str) -> None:
        worker.ready = not error
        self.broken = "" if any(other.ready for other in self.workers) else error
        if worker.ready:
            self._failed_starts = 0

    def retire(self, worker: Worker) -> None:
        """End a worker without waiting for it, since freeing gigabytes takes a while."""
        worker.process.kill()
        self._dying.append(worker.process)
        self.workers.remove(worker)

    def reserve(self, starts: Collection[str]) -> None:
        """Keep one worker for each of these large starts, and for no other."""
        for worker in list(self.workers):
            if worker.start and worker.start not in starts:
                self.retire(worker)  # only ending a process surely gives its memory back
        for start in starts:
            if self.for_start(start):
                continue
            idle = [worker for worker in self.general if not worker.has_work]
            if idle and len(self.general) > 1:  # so that torch need not be loaded once more
                max(idle, key=lambda worker: worker.ready).start = start
            elif self._can_start:
                self.workers.append(Worker(WorkerProcess(), start))

    def lose(self, worker: Worker) -> None:
        """Replace one that has died or hung, unless they all do so as they start."""
        self.retire(worker)
        if not worker.ready:
            self._failed_starts += 1
        if self._can_start:
            self.workers.append(Worker(WorkerProcess(announces_work=True), worker.start))
        elif not self.for_start(worker.start):
            self.broken = self.broken or "The workers stop as soon as they start."

    @property
    def _can_start(self) -> bool:
        return not self.broken and self._failed_starts <= _FAILED_STARTS

    def fit(self, *, extra: bool) -> None:
        """Start or retire workers until there are as many as usual, or one more."""
        wanted = max(min(1, self.size), self.size - self.reserved) + (1 if extra else 0)
        while self._can_start and len(self.general) < wanted:
            self.workers.append(Worker(WorkerProcess()))
        if len(self.general) <= wanted or any(worker.had_slow for worker in self.general):
            return  # one that is still at slow work may be the one to go
        if idle := [worker for worker in self.general if not (worker.has_work and worker.ready)]:
            self.retire(min(reversed(idle), key=lambda worker: worker.ready))

    def forget_sent_weights(self, key: str) -> None:
        """The next probe of this run brings its spec and weights along."""
        for worker in self.workers:
            if key in worker.holds:
                worker.holds[key] = -1

    def reap(self) -> None:
        for dead in [each for each in self._dying if each.process.poll() is not None]:
            dead.stop()
            self._dying.remove(dead)

    def close(self) -> None:
        for process in [*(worker.process for worker in self.workers), *self._dying]:
            process.stop()
        self.workers, self._dying, self.size = [], [], 0

    def for_quick_work(self, engaged: set[Worker]) -> list[Worker]:
        """The workers for quick runs. One that is `engaged` or still loading is the last resort."""
        free = [worker for worker in self.general if worker not in engaged]
        ready = [worker for worker in free if worker.ready]
        return ready or free or self.general

    def for_slow_work(self, engaged: set[Worker]) -> list[Worker]:
        """The workers for slow runs: all but one, which stays free for the user's next edit."""
        kept = self.for_quick_work(engaged)[:1]
        return [worker for worker in self.general if worker not in kept] or self.general

    def for_start(self, start: str) -> list[Worker]:
        return [worker for worker in self.workers if worker.start == start]
