"""Brings runs to their goals and answers probes, on a pool of workers. It never blocks.

Callers say what they want now (`want`, `ask`) and call `poll` often. Each call replaces the last,
so nothing queues up and nothing stale is worked on for long.
"""

import itertools
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from cachetools import LRUCache

from explorer.analysis.history import Ending, History
from explorer.engine import messages
from explorer.engine.estimates import longest_silence, step_seconds
from explorer.engine.messages import Goal, Probe, Unanswered
from explorer.engine.process import WorkerProcess, wait_for, worker_count
from explorer.engine.store import Store
from explorer.spec.run import RunSpec

PATIENCE = 20.0  # seconds of silence from a busy worker, beyond what its work should take
_LOADING_PATIENCE = 300.0
_STRIKES = 2  # deaths that one piece of work may be blamed for
_FAILED_STARTS = 6  # in a row, after which no more workers are started
_PROBES_IN_FLIGHT = 4
_GOALS_IN_FLIGHT = 8
_MOVING_SECONDS = 0.05
_READ_SECONDS = 0.005


@dataclass(eq=False)
class _Worker:
    process: WorkerProcess
    ready: bool = False
    goals: dict[int, Goal | None] = field(default_factory=dict)  # as last sent
    unheard: int = 0  # how many of those messages it has not confirmed
    probes: dict[Probe, float] = field(default_factory=dict)  # with the time allowed for each
    # The step of the weights that it holds, by run. It uses a cache of this size in the same order.
    holds: LRUCache[str, int] = field(default_factory=lambda: LRUCache(messages.HELD_RUNS))
    working_on: str | Probe | None = None
    silence: float = 0.0


@dataclass
class _Placement:
    worker: _Worker
    ticket: int
    step: int
    cost: float  # the estimated seconds for a step
    allowance: float  # the longest that it may keep its worker silent
    unsent: messages.Assign | None


class Engine:
    def __init__(
        self, workers: int | Sequence[WorkerProcess] | None = None, *, snapshots: bool = True
    ) -> None:
        """Without `snapshots`, weights are kept only at goals."""
        if not isinstance(workers, Sequence):
            workers = [WorkerProcess() for _ in range(workers or worker_count())]
        self.store = Store()
        self.snapshots = snapshots
        self.replaced = 0  # how many workers have died or hung
        self._workers = [_Worker(process) for process in workers]
        self._goals: dict[str, list[Goal]] = {}  # each run's, earliest first
        self._placements: dict[str, _Placement] = {}
        self._probes: list[Probe] = []
        self._strikes: Counter[str | Probe | None] = Counter()
        self._tickets = itertools.count()
        self._broken = ""
        self._polled = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def add_workers(self, count: int) -> None:
        self._workers += [_Worker(WorkerProcess()) for _ in range(count)]

    def close(self) -> None:
        for worker in self._workers:
            worker.process.stop()
        self._workers = []

    @property
    def loading(self) -> bool:
        return not self._broken and not any(worker.ready for worker in self._workers)

    @property
    def busy(self) -> bool:
        asking = any(worker.probes or worker.unheard for worker in self._workers)
        starting = not all(worker.ready for worker in self._workers)
        return starting or asking or any(map(self._is_due, self._goals))

    @property
    def pids(self) -> list[int]:
        return [worker.process.process.pid for worker in self._workers]

    @property
    def absent_device(self) -> str:
        """One complaint for all the wanted runs that ask for a device that is not there."""
        endings = (self.store.histories[key].ending for key in self._goals)
        return next((ending.reason for ending in endings if ending and ending.no_device), "")

    def history(self, spec: RunSpec) -> History:
        return self.store.history(spec)

    def progress(self, spec: RunSpec) -> int:
        """The step that the run's worker has got to."""
        placement = self._placements.get(spec.key)
        return placement.step if placement else 0

    def want(self, goals: Iterable[tuple[RunSpec, Goal]]) -> None:
        """Train these runs to these steps, and no others.

        A run may have several goals, as when two models differ only in how long they train.
        """
        self._goals = {}
        for spec, goal in goals:
            self._goals.setdefault(self.history(spec).spec.key, []).append(goal)
        for own in self._goals.values():
            own.sort(key=lambda goal: (goal.step, not goal.last))
        self._placements = {k: p for k, p in self._placements.items() if k in self._goals}
        self._direct()

    def adopt(self, histories: Iterable[History]) -> None:
        """Take in recorded runs. Training goes on from their checkpoints, not from a worker's."""
        for history in histories:
            self.store.adopt(history)
            self._placements.pop(history.spec.key, None)

    def abandon(self) -> None:
        """Drop all work at once. A worker in the middle of a step is replaced, not waited for."""
        self._goals, self._placements, self._probes = {}, {}, []
        for worker in list(filter(self._has_work, self._workers)):
            worker.process.stop()
            self._workers.remove(worker)
            self.add_workers(1)

    def ask(self, probes: Iterable[Probe]) -> None:
        """Answer these, in order, and no others. Each needs a snapshot at its step."""
        self._probes = list(probes)
        self._direct_probes()

    def answer(self, probe: Probe) -> Any:
        """None while it is not known; `Unanswered` if it failed."""
        return self.store.answers.get(probe)

    def wait(self, seconds: float) -> None:
        """Sleep until a worker has news. For callers without an event loop."""
        if self._workers:
            wait_for([worker.process for worker in self._workers], seconds)

    def poll(self) -> bool:
        """Take in the workers' news and give out work. True if anything changed."""
        now = time.monotonic()
        # Time in which this process did not run (the machine slept) is not the workers' silence.
        elapsed, self._polled = min(now - self._polled, 0.5), now
        changed = False
        for worker in list(self._workers):
            received = worker.process.receive(_READ_SECONDS)
            for message in received:
                self._take(worker, message)
            quiet = not received and (not worker.ready or self._has_work(worker))
            worker.silence = worker.silence + elapsed if quiet else 0.0
            if not worker.process.alive or worker.silence > self._patience(worker):
                self._replace(worker)
                changed = True
            changed |= bool(received)
        if changed:
            self.store.trim({key: [goal.step for goal in own] for key, own in self._goals.items()})
            self._direct()
            self._direct_probes()
        return changed

    def _take(self, worker: _Worker, message: object) -> None:
        match message:
            case messages.Ready(error=error):
                worker.ready = not error
                self._broken = "" if any(other.ready for other in self._workers) else error
                if worker.ready:
                    self._strikes[None] = 0
            case messages.Heard():
                worker.unheard -= 1
            case messages.Starting(work=work):
                worker.working_on = work
            case messages.Answered(probe=probe, answer=answer):
                worker.probes.pop(probe, None)
                worker.working_on = None
                self.store.answers[probe] = answer
            case messages.Report():
                worker.working_on = None
                placement = self._placements.get(message.key)
                # A late report could leave a gap in a history that has been forgotten since.
                if not placement or placement.ticket != message.ticket:
                    return
                history, placement.step = self.store.histories[message.key], message.step
                if message.ending:  # an earlier step of it must be replayed afresh
                    del self._placements[message.key]
                if message.measurement:
                    if message.step not in history.measurements:
                        self._strikes.pop(message.key, None)
                    history.record(message.step, message.measurement, message.weights)
                if message.checkpoint:
                    history.keep(message.checkpoint)
                if message.ending:
                    history.end(message.ending)

    def _goal(self, key: str) -> Goal:
        """The earliest that the run has not met; its last, once it has met them all."""
        history, goals = self.store.histories[key], self._goals[key]
        return next((goal for goal in goals if not history.has(goal.step)), goals[-1])

    def _is_due(self, key: str) -> bool:
        return not self.store.histories[key].has(self._goal(key).step)

    def _runs_of(self, worker: _Worker) -> dict[str, _Placement]:
        return {key: p for key, p in self._placements.items() if p.worker is worker}

    def _has_work(self, worker: _Worker) -> bool:
        return bool(worker.probes or worker.unheard) or any(worker.goals.values())

    def _patience(self, worker: _Worker) -> float:
        if not worker.ready:
            return _LOADING_PATIENCE
        runs = (placement.allowance for placement in self._runs_of(worker).values())
        return PATIENCE + max([0, *runs, *worker.probes.values()])

    def _replace(self, worker: _Worker) -> None:
        worker.process.stop()
        self._workers.remove(worker)
        self._placements = {k: p for k, p in self._placements.items() if p.worker is not worker}
        self.replaced += 1
        culprit = worker.working_on
        if culprit or not worker.ready:
            self._strikes[culprit] += 1
        reason = "It stopped its worker every time, probably for lack of memory. Make it smaller."
        if isinstance(culprit, Probe) and self._strikes[culprit] >= _STRIKES:
            self.store.answers[culprit] = Unanswered(reason)
        elif isinstance(culprit, str) and self._strikes[culprit] >= _STRIKES:
            self._fail(culprit, reason)
        if not self._broken and self._strikes[None] <= _FAILED_STARTS:
            self._workers.append(_Worker(WorkerProcess(careful=True)))
        elif not self._workers:
            self._broken = self._broken or "The workers stop as soon as they start."

    def _fail(self, key: str, reason: str) -> None:
        if history := self.store.histories.get(key):
            history.end(Ending("failed", max(history.measurements, default=-1) + 1, reason))

    def _direct(self) -> None:
        """Place each run that has work left, and tell the workers of any new goals."""
        due = [key for key in self._goals if self._is_due(key)]
        if not self._workers:
            for key in due:
                self._fail(key, self._broken)
            return
        for key in due:
            if (placement := self._placements.get(key)) and not self._can_go_on(key, placement):
                del self._placements[key]
        homeless = [key for key in due if key not in self._placements]
        # Workers that are still loading get work only if none is ready.
        workers = [worker for worker in self._workers if worker.ready] or self._workers
        for key in sorted(homeless, key=self._step_seconds, reverse=True):
            self._place(key, min(workers, key=self._load))
        self._balance(workers)
        for worker in self._workers:
            self._tell(worker)

    def _tell(self, worker: _Worker) -> None:
        """A worker that is not listening is told nothing more, and gets the latest goals later."""
        runs = self._runs_of(worker)
        goals = {
            p.ticket: self._goal(key) if self._is_due(key) else None for key, p in runs.items()
        }
        if goals == worker.goals or worker.unheard >= _GOALS_IN_FLIGHT:
            return
        for placement in runs.values():
            if placement.unsent:
                worker.process.send(placement.unsent)
                placement.unsent = None
        worker.process.send(messages.Goals(goals))
        worker.goals, worker.unheard = goals, worker.unheard + 1

    def _step_seconds(self, key: str) -> float:
        return step_seconds(self.store.histories[key].spec)

    def _start(self, key: str) -> int:
        checkpoint = self.store.histories[key].checkpoint_before(self._goal(key).step)
        return checkpoint.step if checkpoint else 0

    def _can_go_on(self, key: str, placement: _Placement) -> bool:
        """False if the run is past its goal, or a checkpoint lies nearer to it."""
        return self._start(key) <= placement.step <= self._goal(key).step

    def _place(self, key: str, worker: _Worker) -> None:
        history, ticket = self.store.histories[key], next(self._tickets)
        checkpoint = history.checkpoint_before(self._goal(key).step)
        self._placements[key] = _Placement(
            worker,
            ticket,
            self._start(key),
            step_seconds(history.spec),
            longest_silence(history.spec),
            messages.Assign(ticket, history.spec, checkpoint, self.snapshots),
        )

    def _left(self, key: str, placement: _Placement) -> float:
        return placement.cost * (self._goal(key).step - placement.step) * self._is_due(key)

    def _load(self, worker: _Worker) -> tuple[float, float]:
        runs = self._runs_of(worker)
        return sum(self._left(*run) for run in runs.items()), sum(p.cost for p in runs.values())

    def _balance(self, workers: list[_Worker]) -> None:
        """Move one run to the idlest worker, where that gains more than replaying it costs."""
        loads = {worker: self._load(worker) for worker in workers}
        idlest, busiest = min(workers, key=loads.__getitem__), max(workers, key=loads.__getitem__)
        if idlest is busiest:
            return
        (least, few), (most, many) = loads[idlest], loads[busiest]
        for key, placement in self._runs_of(busiest).items():
            left = self._left(key, placement)
            replay = placement.cost * (placement.step - self._start(key))
            # The estimates are rough, so a worker that has work of its own needs a wider gap.
            sooner = min(left, most - 1.5 * least - left) > replay + _MOVING_SECONDS
            # Under a pace goals are always near, so what counts is each worker's share of runs.
            fairer = not least and left and many - few > 2.5 * placement.cost
            if sooner or (fairer and replay < 2 * _MOVING_SECONDS):
                self._place(key, idlest)
                return

    def _direct_probes(self) -> None:
        ready = [worker for worker in self._workers if worker.ready]
        for probe in self._probes:
            if probe in self.store.answers or any(probe in worker.probes for worker in ready):
                continue
            history = self.store.histories.get(probe.key)
            if not history or probe.step not in history.snapshots:
                continue
            if not self._workers:
                self.store.answers[probe] = Unanswered(self._broken)
                continue
            worker = min(ready, key=lambda worker: len(worker.probes), default=None)
            if not worker or len(worker.probes) >= _PROBES_IN_FLIGHT:
                return
            worker.probes[probe] = longest_silence(history.spec)
            weights = None
            if worker.holds.get(probe.key) != probe.step:
                worker.holds[probe.key] = probe.step
                weights = messages.Weights(history.spec, history.snapshots[probe.step])
            worker.process.send(messages.Ask(probe, weights))
