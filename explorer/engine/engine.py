"""Brings runs to their goals and answers probes, on a pool of workers. It never blocks.

Callers say what they want now (`want`, `ask`) and call `poll` often. Each call replaces the last,
so nothing queues up and nothing stale is worked on for long.
"""

import logging
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Self

from explorer.analysis.history import Ending, History
from explorer.engine import messages
from explorer.engine.estimates import estimate
from explorer.engine.host import Host
from explorer.engine.messages import Goal, Probe, StillAt, Unanswered
from explorer.engine.pool import Pool, Worker
from explorer.engine.schedule import Schedule
from explorer.engine.store import Store
from explorer.plugins.examiner import hang_or_crash_message
from explorer.processes.worker_process import WorkerProcess, wait_for, worker_count
from explorer.spec.run import RunSpec
from explorer.tasks.kinds.pretrained import absence_of

PATIENCE = 20.0  # seconds of silence from a busy worker, beyond what its work should take
_LOADING_PATIENCE = 300.0
_PLUGIN_PATIENCE = 5.0
_STRIKES = 2  # deaths that one piece of work may be blamed for
_PROBES_IN_FLIGHT = 4
_READ_SECONDS = 0.005
_RESTART_SECONDS = 2.0  # unwanted work may go on for about as long as a new worker needs to load


class Engine:
    def __init__(
        self, workers: int | Sequence[WorkerProcess] | None = None, *, snapshots: bool = True
    ) -> None:
        """Without `snapshots`, weights are kept only at goals."""
        if not isinstance(workers, Sequence):
            workers = [WorkerProcess() for _ in range(workers or worker_count())]
        self.store, self.pool = Store(), Pool(workers)
        self.snapshots = snapshots
        self.keep_one_free = False  # of slow work, for a user who may want something else at once
        self.replaced = 0  # how many workers have died or hung
        self.remark = ""  # what the workers have to tell the user
        self.hosts: dict[str, Host] = {}  # of the pretrained models that are wanted, by key
        self.schedule = Schedule(
            self.pool, lambda key: self.store.histories[key], self._wasted_seconds
        )
        self._probes: list[Probe] = []
        self._strikes: Counter[str | Probe] = Counter()
        self._polled = time.perf_counter()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._host([])
        self.pool.close()

    @property
    def loading(self) -> bool:
        starting = not self.pool.broken and not any(worker.ready for worker in self.pool.workers)
        return starting or any(host.loading for host in self.hosts.values())

    @property
    def busy(self) -> bool:
        asking = any(worker.probes or worker.unheard for worker in self.pool.workers)
        starting = not all(worker.ready for worker in self.pool.workers)
        asking |= any(host.busy for host in self.hosts.values())
        return starting or asking or any(map(self.schedule.unmet, self.schedule.goals))

    @property
    def pids(self) -> list[int]:
        return [each.process.pid for each in self._processes]

    @property
    def _processes(self) -> list[WorkerProcess]:
        hosting = (host.process for host in self.hosts.values() if host.process)
        return [*(worker.process for worker in self.pool.workers), *hosting]

    @property
    def absent_device(self) -> str:
        """One complaint for all the wanted runs that ask for a device that is not there."""
        endings = (self.store.histories[key].ending for key in self.schedule.goals)
        return next((ending.reason for ending in endings if ending and ending.no_device), "")

    def history(self, spec: RunSpec) -> History:
        if self.store.give_code(spec):
            self.schedule.placements.pop(spec.key, None)
            self.pool.send_afresh(spec.key)
        return self.store.history(spec)

    def progress(self, spec: RunSpec) -> int:
        """The step that the run's worker has got to."""
        placement = self.schedule.placements.get(spec.key)
        return placement.step if placement else 0

    def want(self, goals: Iterable[tuple[RunSpec, Goal]]) -> None:
        """Train these runs to these steps, and no others.

        A run may have several goals, as when two models differ only in how long they train.
        """
        by_key: dict[str, list[Goal]] = {}
        for spec, goal in goals:
            by_key.setdefault(self.history(spec).spec.key, []).append(goal)
        self.schedule.replace(by_key)
        specs = (self.store.histories[key].spec for key in by_key)
        self._host([spec for spec in specs if spec.model.pretrained])
        self._direct()

    def _host(self, specs: list[RunSpec]) -> None:
        for key in self.hosts.keys() - {spec.key for spec in specs}:
            self.hosts.pop(key).close()
        for spec in (spec for spec in specs if spec.key not in self.hosts):
            self.hosts[spec.key] = Host(spec, self.pool, absence_of(spec.task))

    def retry_hosts(self) -> None:
        """Those that have failed start again with the next `want`."""
        self.hosts = {key: host for key, host in self.hosts.items() if not host.failure}

    def adopt(self, histories: Iterable[History]) -> None:
        """Take in recorded runs. Training goes on from their checkpoints, not from a worker's."""
        for history in histories:
            self.store.adopt(history)
            self.schedule.placements.pop(history.spec.key, None)

    def abandon(self) -> None:
        """Drop all work at once. A worker in the middle of a step is replaced, not waited for."""
        self._probes = []
        self.schedule.replace({})
        self._host([])
        for worker in [worker for worker in self.pool.workers if worker.has_work]:
            self.pool.retire(worker)
        self.pool.fit(extra=False)

    def ask(self, probes: Iterable[Probe]) -> None:
        """Answer these, in order, and no others. Each needs a snapshot at its step."""
        every = list(probes)
        self._probes = [probe for probe in every if probe.key not in self.hosts]
        for key, host in self.hosts.items():
            host.ask([probe for probe in every if probe.key == key])
        self._direct_probes()

    def answer(self, probe: Probe) -> Any:
        """None while it is not known; `Unanswered` if it failed."""
        host = self.hosts.get(probe.key)
        return host.answer(probe) if host else self.store.answers.get(probe)

    def so_far(self, probe: Probe) -> Any:
        """A part of an answer that is still being worked out, or None."""
        return self.hosts[probe.key].so_far.get(probe) if probe.key in self.hosts else None

    def wait(self, seconds: float) -> None:
        """Sleep until a worker has news. For callers without an event loop."""
        if processes := self._processes:
            wait_for(processes, seconds)

    def poll(self) -> bool:
        """Take in the workers' news and give out work. True if anything changed."""
        now = time.perf_counter()
        # Time in which this process did not run (the machine slept) is not the workers' silence.
        elapsed, self._polled = min(now - self._polled, 0.5), now
        changed = any([host.poll() for host in self.hosts.values()])  # noqa: C419
        for worker in list(self.pool.workers):
            received = worker.process.receive(_READ_SECONDS)
            alive = sum(self._take(worker, message) for message in received)
            quiet = not alive and (not worker.ready or worker.has_work)
            worker.silence = worker.silence + elapsed if quiet else 0.0
            hung = worker.silence > self._patience(worker) or self._loops(worker)
            if hung or not worker.process.alive:
                self._replace(worker)
                changed = True
            elif self._wasted_seconds(worker) > _RESTART_SECONDS:
                self.pool.retire(worker)
                changed = True
            changed |= not all(isinstance(message, StillAt) for message in received)
        self.pool.reap()
        if changed:
            self.store.trim(
                {key: [goal.step for goal in own] for key, own in self.schedule.goals.items()}
            )
            self._direct()
            self._direct_probes()
        return changed

    def longest_work(self) -> tuple[RunSpec, StillAt | None] | None:
        """The run that is being waited for, if one is slow, with its worker's latest word."""
        lates = [w.late for w in self.pool.workers if w.late and not self._wasted_seconds(w)]
        if late := max(lates, key=lambda late: late.seconds, default=None):
            history = self.store.histories.get(messages.key_of(late.work))
            return (history.spec, late) if history else None
        due = [
            key
            for key in self.schedule.slow
            if self.schedule.unmet(key) and key in self.schedule.placements
        ]
        slowest = min(due, key=lambda key: (self.schedule.placements[key].step, key), default=None)
        return (self.store.histories[slowest].spec, None) if slowest else None

    def _wasted_seconds(self, worker: Worker) -> float:
        """How long it has been at a long piece of work, if that is no longer wanted of it."""
        if not (late := worker.late):
            return 0.0
        if isinstance(late.work, Probe):
            return late.seconds * (late.work not in self._probes)
        placement = self.schedule.placements.get(late.work)
        return late.seconds * (not placement or placement.worker is not worker)

    def _take(self, worker: Worker, message: object) -> bool:
        """False if the message is no proof that the worker is getting anywhere."""
        before, worker.late = worker.late, message if isinstance(message, StillAt) else None
        match message:
            case StillAt(count=count):
                return count != (before and before.count)
            case messages.Ready(error=error):
                self.pool.loaded(worker, error)
            case messages.Remark(text=text) if text != self.remark:
                self.remark = text
                logging.getLogger("explorer").warning(text)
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
                self._enter(message)
        return True

    def _enter(self, message: messages.Report) -> None:
        placement = self.schedule.placements.get(message.key)
        # A late report could leave a gap in a history that has been forgotten since.
        if not placement or placement.ticket != message.ticket:
            return
        history, placement.step = self.store.histories[message.key], message.step
        if message.ending:  # an earlier step of it must be replayed afresh
            del self.schedule.placements[message.key]
        if message.measurement:
            if message.step not in history.measurements:
                self._strikes.pop(message.key, None)
            history.record(message.step, message.measurement, message.weights)
        if message.checkpoint:
            history.keep(message.checkpoint)
        if message.ending:
            history.end(message.ending)

    def _patience(self, worker: Worker) -> float:
        if not worker.ready:
            return _LOADING_PATIENCE
        if worker.silence <= PATIENCE:
            return PATIENCE
        runs = (placement.times.silence for placement in self.schedule.runs_of(worker).values())
        return PATIENCE + max([0, *runs, *worker.probes.values()])

    def _loops(self, worker: Worker) -> bool:
        """Whether a user's code has taken far longer than it did when it was examined."""
        if not (late := worker.late) or worker.silence < _PLUGIN_PATIENCE:
            return False
        history = self.store.histories.get(messages.key_of(late.work))
        allowed = _PLUGIN_PATIENCE + (estimate(history.spec).silence if history else 0)
        return worker.silence > allowed and bool(worker.process.in_plugin)

    def _replace(self, worker: Worker) -> None:
        place, hung = worker.process.in_plugin, worker.process.alive
        self.pool.lose(worker)
        self.replaced += 1
        if not (culprit := worker.working_on or (place and worker.late and worker.late.work)):
            return
        self._strikes[culprit] += _STRIKES if place else 1
        reason = "It stopped its worker every time, probably for lack of memory. Make it smaller."
        reason = hang_or_crash_message(place, hung=hung) if place else reason
        if isinstance(culprit, Probe) and self._strikes[culprit] >= _STRIKES:
            self.store.answers[culprit] = Unanswered(reason)
        elif isinstance(culprit, str) and self._strikes[culprit] >= _STRIKES:
            self._fail(culprit, reason)

    def _fail(self, key: str, reason: str) -> None:
        if history := self.store.histories.get(key):
            history.end(Ending("failed", max(history.measurements, default=-1) + 1, reason))

    def _direct(self) -> None:
        self.schedule.direct(keep_one_free=self.keep_one_free, snapshots=self.snapshots)
        for key in self.schedule.due if not self.pool.workers else ():
            self._fail(key, self.pool.broken)

    def _direct_probes(self) -> None:
        for probe in self._probes:
            if probe in self.store.answers or any(probe in w.probes for w in self.pool.workers):
                continue
            history = self.store.histories.get(probe.key)
            if not history or probe.step not in history.snapshots or history.spec.model.pretrained:
                continue
            if not self.pool.workers:
                self.store.answers[probe] = Unanswered(self.pool.broken)
                continue
            slow = probe.key in self.schedule.slow
            ready = (worker for worker in self.schedule.takers(slow=slow) if worker.ready)
            worker = min(ready, key=lambda w: (bool(w.late), len(w.probes)), default=None)
            if not worker or len(worker.probes) >= (1 if slow else _PROBES_IN_FLIGHT):
                if self.schedule.slow:  # a later probe may go to another worker
                    continue
                return
            worker.probes[probe] = estimate(history.spec).silence
            worker.had_slow |= slow
            weights = None
            if worker.holds.get(probe.key) != probe.step:
                worker.holds[probe.key] = probe.step
                weights = messages.Weights(history.spec, history.snapshots[probe.step])
            worker.process.send(messages.Ask(probe, weights))
