"""Brings runs to their goals and answers probes, on a pool of workers. It never blocks.

Callers say what they want now (`want`, `ask`) and call `poll` often. Each call replaces the last,
so nothing queues up and nothing stale is worked on for long.
"""

import itertools
import logging
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from explorer.analysis.history import Ending, History
from explorer.engine import messages
from explorer.engine.estimates import Estimate, estimate
from explorer.engine.host import Host
from explorer.engine.messages import Goal, Probe, StillAt, Unanswered
from explorer.engine.pool import Pool, Worker
from explorer.engine.store import Store
from explorer.plugins.examiner import lost_at
from explorer.processes.worker_process import WorkerProcess, wait_for, worker_count
from explorer.spec.run import RunSpec
from explorer.tasks.kinds.pretrained import absence_of

PATIENCE = 20.0  # seconds of silence from a busy worker, beyond what its work should take
_LOADING_PATIENCE = 300.0
_PLUGIN_PATIENCE = 5.0
_STRIKES = 2  # deaths that one piece of work may be blamed for
_PROBES_IN_FLIGHT = 4
_GOALS_IN_FLIGHT = 8
_MOVING_SECONDS = 0.05
_READ_SECONDS = 0.005
_PLACED_AT_ONCE = 64
_RESTART_SECONDS = 2.0  # unwanted work may go on for about as long as a new worker needs to load


@dataclass
class _Placement:
    worker: Worker
    ticket: int
    step: int
    times: Estimate
    unsent: messages.Assign | None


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
        self._goals: dict[str, list[Goal]] = {}  # each run's, earliest first
        self._slow: set[str] = set()  # those of these runs that keep a worker from listening
        self._due: dict[str, Goal] = {}  # of the runs that have work left, as `_direct` found them
        self._placements: dict[str, _Placement] = {}
        self._probes: list[Probe] = []
        self._strikes: Counter[str | Probe] = Counter()
        self._tickets = itertools.count()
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
        return starting or asking or any(map(self._unmet, self._goals))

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
        endings = (self.store.histories[key].ending for key in self._goals)
        return next((ending.reason for ending in endings if ending and ending.no_device), "")

    def history(self, spec: RunSpec) -> History:
        if self.store.give_code(spec):
            self._placements.pop(spec.key, None)
            self.pool.send_afresh(spec.key)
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
        specs = (self.store.histories[key].spec for key in self._goals)
        self._host([spec for spec in specs if spec.model.pretrained])
        self._slow = {key for key in self._goals.keys() - self.hosts if self._times(key).is_slow}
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
            self._placements.pop(history.spec.key, None)

    def abandon(self) -> None:
        """Drop all work at once. A worker in the middle of a step is replaced, not waited for."""
        self._goals, self._placements, self._probes = {}, {}, []
        self._slow, self._due = set(), {}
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
            self.store.trim({key: [goal.step for goal in own] for key, own in self._goals.items()})
            self._direct()
            self._direct_probes()
        return changed

    def longest_work(self) -> tuple[RunSpec, StillAt | None] | None:
        """The run that is being waited for, if one is slow, with its worker's latest word."""
        lates = [w.late for w in self.pool.workers if w.late and not self._wasted_seconds(w)]
        if late := max(lates, key=lambda late: late.seconds, default=None):
            history = self.store.histories.get(messages.key_of(late.work))
            return (history.spec, late) if history else None
        due = [key for key in self._slow if self._unmet(key) and key in self._placements]
        slowest = min(due, key=lambda key: (self._placements[key].step, key), default=None)
        return (self.store.histories[slowest].spec, None) if slowest else None

    def _wasted_seconds(self, worker: Worker) -> float:
        """How long it has been at a long piece of work, if that is no longer wanted of it."""
        if not (late := worker.late):
            return 0.0
        if isinstance(late.work, Probe):
            return late.seconds * (late.work not in self._probes)
        placement = self._placements.get(late.work)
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

    def _unmet(self, key: str) -> Goal | None:
        """The earliest goal that the run has not met."""
        history = self.store.histories[key]
        for goal in self._goals[key]:
            if not history.has(goal.step):
                return goal
        return None

    def _runs_of(self, worker: Worker) -> dict[str, _Placement]:
        return {key: p for key, p in self._placements.items() if p.worker is worker}

    def _patience(self, worker: Worker) -> float:
        if not worker.ready:
            return _LOADING_PATIENCE
        if worker.silence <= PATIENCE:
            return PATIENCE
        runs = (placement.times.silence for placement in self._runs_of(worker).values())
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
        reason = lost_at(place, hung=hung) if place else reason
        if isinstance(culprit, Probe) and self._strikes[culprit] >= _STRIKES:
            self.store.answers[culprit] = Unanswered(reason)
        elif isinstance(culprit, str) and self._strikes[culprit] >= _STRIKES:
            self._fail(culprit, reason)

    def _fail(self, key: str, reason: str) -> None:
        if history := self.store.histories.get(key):
            history.end(Ending("failed", max(history.measurements, default=-1) + 1, reason))

    def _direct(self) -> None:
        """Place each run that has work left, and tell the workers of any new goals."""
        pool, unmet = self.pool, ((key, self._unmet(key)) for key in self._goals)
        self._due = due = {key: goal for key, goal in unmet if goal}
        pool.fit(extra=self.keep_one_free and len(self._slow) >= pool.size)
        self._placements = {k: p for k, p in self._placements.items() if p.worker in pool.workers}
        if not pool.workers:
            for key in due:
                self._fail(key, pool.broken)
            return
        for key in due:
            if (placement := self._placements.get(key)) and not self._can_go_on(key, placement):
                del self._placements[key]
        for slow in (True, False):
            self._share_out([key for key in due if (key in self._slow) == slow], slow=slow)
        for worker in pool.workers:
            self._tell(worker)

    def _takers(self, *, slow: bool) -> list[Worker]:
        """The workers that may be given such work."""
        if not self.keep_one_free:
            return self.pool.for_quick_work(set())
        placed = (self._placements.get(key) for key in self._slow if key in self._due)
        engaged = {placement.worker for placement in placed if placement}
        for worker in self.pool.workers:
            # Until it has answered all, it may be deep in slow work that nobody wants any more.
            worker.had_slow &= bool(worker.unheard or worker.probes or worker in engaged)
            if worker.had_slow or self._wasted_seconds(worker):
                engaged.add(worker)
        return (self.pool.for_slow_work if slow else self.pool.for_quick_work)(engaged)

    def _share_out(self, due: list[str], *, slow: bool) -> None:
        """Of thousands of runs only some are placed at a time, so that no call takes long."""
        if not due:
            return
        loads = {worker: self._load(worker) for worker in self._takers(slow=slow)}
        homeless = [
            key
            for key in due
            if key not in self._placements or self._placements[key].worker not in loads
        ]
        for key in sorted(homeless[:_PLACED_AT_ONCE], key=lambda key: -self._times(key).step):
            self._place(key, worker := min(loads, key=loads.__getitem__))
            (left, share), placement = loads[worker], self._placements[key]
            loads[worker] = left + self._left(key, placement), share + placement.times.step
        self._balance(loads, slow=slow)

    def _tell(self, worker: Worker) -> None:
        """A worker that is not listening is told nothing more, and gets the latest goals later."""
        runs = self._runs_of(worker)
        goals = {placement.ticket: self._due.get(key) for key, placement in runs.items()}
        if goals == worker.goals or worker.unheard >= _GOALS_IN_FLIGHT:
            return
        for placement in runs.values():
            if placement.unsent:
                worker.process.send(placement.unsent)
                placement.unsent = None
        worker.process.send(messages.Goals(goals))
        worker.goals, worker.unheard = goals, worker.unheard + 1
        worker.had_slow |= any(key in self._slow for key in runs if key in self._due)

    def _times(self, key: str) -> Estimate:
        return estimate(self.store.histories[key].spec)

    def _start(self, key: str) -> int:
        checkpoint = self.store.histories[key].checkpoint_before(self._due[key].step)
        return checkpoint.step if checkpoint else 0

    def _can_go_on(self, key: str, placement: _Placement) -> bool:
        """False if the run is past its goal, or a checkpoint lies nearer to it."""
        return self._start(key) <= placement.step <= self._due[key].step

    def _place(self, key: str, worker: Worker) -> None:
        history, ticket = self.store.histories[key], next(self._tickets)
        checkpoint = history.checkpoint_before(self._due[key].step)
        self._placements[key] = _Placement(
            worker,
            ticket,
            self._start(key),
            estimate(history.spec),
            messages.Assign(ticket, history.spec, checkpoint, self.snapshots),
        )

    def _left(self, key: str, placement: _Placement) -> float:
        goal = self._due.get(key)
        return placement.times.step * (goal.step - placement.step) if goal else 0.0

    def _load(self, worker: Worker) -> tuple[float, float]:
        runs = self._runs_of(worker)
        return sum(self._left(*run) for run in runs.items()), sum(
            p.times.step for p in runs.values()
        )

    def _balance(self, loads: dict[Worker, tuple[float, float]], *, slow: bool) -> None:
        """Move one run to the idlest worker, where that gains more than replaying it costs."""
        idlest, busiest = min(loads, key=loads.__getitem__), max(loads, key=loads.__getitem__)
        if idlest is busiest:
            return
        (least, few), (most, many) = loads[idlest], loads[busiest]
        for key, placement in self._runs_of(busiest).items():
            if not (left := self._left(key, placement)):
                continue
            replay = placement.times.step * (placement.step - self._start(key))
            # The estimates are rough, so a worker that has work of its own needs a wider gap.
            sooner = min(left, most - 1.5 * least - left) > replay + _MOVING_SECONDS
            # Under a pace goals are always near, so what counts is each worker's share of runs.
            fairer = not least and many - few > 2.5 * placement.times.step
            if (key in self._slow) == slow and (
                sooner or (fairer and replay < 2 * _MOVING_SECONDS)
            ):
                self._place(key, idlest)
                return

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
            slow = probe.key in self._slow
            ready = (worker for worker in self._takers(slow=slow) if worker.ready)
            worker = min(ready, key=lambda w: (bool(w.late), len(w.probes)), default=None)
            if not worker or len(worker.probes) >= (1 if slow else _PROBES_IN_FLIGHT):
                if self._slow:  # a later probe may go to another worker
                    continue
                return
            worker.probes[probe] = estimate(history.spec).silence
            worker.had_slow |= slow
            weights = None
            if worker.holds.get(probe.key) != probe.step:
                worker.holds[probe.key] = probe.step
                weights = messages.Weights(history.spec, history.snapshots[probe.step])
            worker.process.send(messages.Ask(probe, weights))
