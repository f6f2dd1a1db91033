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
from explorer.analysis.questions import Load
from explorer.analysis.starts import ending_without_start
from explorer.engine import messages
from explorer.engine.estimates import estimate, read_only_start
from explorer.engine.messages import Goal, Probe, StillWorking, Unanswered
from explorer.engine.pool import Pool, Worker
from explorer.engine.probe_schedule import assign_probes
from explorer.engine.schedule import Schedule
from explorer.engine.store import Store
from explorer.plugins.examiner import hang_or_crash_message
from explorer.processes.worker_process import WorkerProcess, wait_for, worker_count
from explorer.spec.run import RunSpec

PATIENCE = 20.0  # seconds of silence from a busy worker, beyond what its work should take
_LOADING_PATIENCE = 300.0
_PLUGIN_PATIENCE = 5.0
_STRIKES = 2  # deaths that one piece of work may be blamed for
_READ_SECONDS = 0.005
_RESTART_SECONDS = 2.0  # unwanted work may go on for about as long as a new worker needs to load
_OUT_OF_MEMORY = "It stopped its worker every time, probably for lack of memory. Make it smaller."
_START_OUT_OF_MEMORY = (
    "It stopped its worker every time, probably for lack of memory. "
    "Close other programs, or choose a smaller model."
)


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
        self.schedule = Schedule(
            self.pool, lambda key: self.store.histories[key], self._wasted_seconds
        )
        self._probes: list[Probe] = []
        # One for each read-only start that is wanted, so that it is loaded ahead of any question.
        self._loads: dict[str, Probe] = {}
        self._parts: dict[Probe, Any] = {}  # of the answers that are being worked out
        self._strikes: Counter[str | Probe] = Counter()
        self._polled = time.perf_counter()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self.pool.close()

    @property
    def starting(self) -> bool:
        """Whether no worker has loaded torch yet."""
        return not self.pool.broken and not any(worker.ready for worker in self.pool.workers)

    @property
    def loading(self) -> bool:
        """Whether the workers are starting, or a wanted run's read-only start is being read."""
        return self.starting or any(
            load not in self.store.answers and not self.store.histories[load.key].ended_by(0)
            for load in self._loads.values()
        )

    @property
    def busy(self) -> bool:
        asking = any(worker.probes or worker.unconfirmed for worker in self.pool.workers)
        starting = not all(worker.ready for worker in self.pool.workers)
        return starting or asking or any(map(self.schedule.next_unmet_goal, self.schedule.goals))

    @property
    def pids(self) -> list[int]:
        return [worker.process.process.pid for worker in self.pool.workers]

    @property
    def absent_device(self) -> str:
        """One complaint for all the wanted runs that ask for a device that is not there."""
        endings = (self.store.histories[key].ending for key in self.schedule.goals)
        return next((ending.reason for ending in endings if ending and ending.no_device), "")

    def history(self, spec: RunSpec) -> History:
        if self.store.attach_plugin_code(spec):
            self.schedule.placements.pop(spec.key, None)
            self.pool.forget_sent_weights(spec.key)
        return self.store.history(spec)

    def progress(self, spec: RunSpec) -> int:
        """The step that the run's worker has got to."""
        placement = self.schedule.placements.get(spec.key)
        return placement.step if placement else 0

    def want(self, goals: Iterable[tuple[RunSpec, Goal]]) -> None:
        """Train these runs to these steps, and no others.

        A run may have several goals, as when two models differ only in how long they train.
        The runs that it starts from are trained as far as it needs.
        """
        by_key: dict[str, list[Goal]] = {}
        for spec, goal in goals:
            for ancestor, step in spec.ancestors:
                needed = Goal(step, last=step == ancestor.training.steps)
                by_key.setdefault(self.history(ancestor).spec.key, []).append(needed)
            by_key.setdefault(self.history(spec).spec.key, []).append(goal)
        self.schedule.replace(by_key)
        self._follow_starts()
        self._assign_training()
        self._assign_probes()

    def load_failure(self, spec: RunSpec) -> str:
        """Why a wanted run's read-only start could not be loaded; empty unless that is so."""
        if not (load := self._loads.get(read_only_start(spec))):
            return ""
        if isinstance(answer := self.store.answers.get(load), Unanswered):
            return answer.reason
        ending = self.store.histories[load.key].ended_by(0)
        is_start_to_blame = ending and ending.status == "failed" and not ending.no_device
        return ending.reason if ending and is_start_to_blame else ""

    def retry_loading(self) -> None:
        """Have another try at the starts that could not be loaded."""
        for start, load in self._loads.items():
            if self.load_failure(self.store.histories[load.key].spec):
                self._forget_failures(start)
        self._assign_training()
        self._assign_probes()

    def adopt(self, histories: Iterable[History]) -> None:
        """Take in recorded runs. Training goes on from their checkpoints, not from a worker's."""
        for history in histories:
            self.store.adopt(history)
            self.schedule.placements.pop(history.spec.key, None)

    def abandon(self) -> None:
        """Drop all work at once. A worker in the middle of a step is replaced, not waited for."""
        self._probes = []
        self.schedule.replace({})
        self._follow_starts()
        self.pool.reserve(())
        for worker in [worker for worker in self.pool.workers if worker.has_work]:
            self.pool.retire(worker)
        self.pool.fit(extra=False)

    def ask(self, probes: Iterable[Probe]) -> None:
        """Answer these, in order, and no others. Each needs a snapshot at its step."""
        self._probes = list(probes)
        self._parts = {probe: part for probe, part in self._parts.items() if probe in self._probes}
        self._assign_probes()

    def answer(self, probe: Probe) -> Any:
        """None while it is not known; `Unanswered` if it failed."""
        answer = self.store.answer(probe)
        if answer is None and self._loads and (history := self.store.histories.get(probe.key)):
            failure = self.load_failure(history.spec)
            return Unanswered(failure) if failure else None
        return answer

    def so_far(self, probe: Probe) -> Any:
        """A part of an answer that is still being worked out, or None."""
        return self._parts.get(probe)

    def wait(self, seconds: float) -> None:
        """Sleep until a worker has news. For callers without an event loop."""
        if self.pool.workers:
            wait_for([worker.process for worker in self.pool.workers], seconds)

    def poll(self) -> bool:
        """Take in the workers' news and give out work. True if anything changed."""
        now = time.perf_counter()
        # Time in which this process did not run (the machine slept) is not the workers' silence.
        elapsed, self._polled = min(now - self._polled, 0.5), now
        changed = False
        for worker in list(self.pool.workers):
            received = worker.process.receive(_READ_SECONDS)
            signs_of_progress = [self._handle_message(worker, message) for message in received]
            quiet = not any(signs_of_progress) and (not worker.ready or worker.has_work)
            worker.silence = worker.silence + elapsed if quiet else 0.0
            hung = worker.silence > self._allowed_silence(worker) or self._plugin_seems_stuck(
                worker
            )
            if hung or not worker.process.alive:
                self._replace(worker)
                changed = True
            elif self._wasted_seconds(worker) > _RESTART_SECONDS:
                self.pool.retire(worker)
                self._load_again(worker)
                changed = True
            changed |= not all(isinstance(message, StillWorking) for message in received)
        self.pool.reap()
        if changed:
            self.store.trim(
                {key: [goal.step for goal in own] for key, own in self.schedule.goals.items()}
            )
            self.store.answers.trim(self._wanted_probes)
            self._assign_training()
            self._assign_probes()
        return changed

    def awaited_parent(self) -> tuple[RunSpec, int] | None:
        """A run in training that another starts from, and the step that it is waiting for."""
        waiting = next(filter(self.schedule.waits_for_parent, self.schedule.goals), None)
        return self.store.histories[waiting].spec.ancestors[-1] if waiting else None

    def longest_work(self) -> tuple[RunSpec, StillWorking | None] | None:
        """The run that is being waited for, if one is slow, with its worker's latest word."""
        lates = [
            late
            for worker in self.pool.workers
            if (late := worker.late)
            and not self._wasted_seconds(worker)
            and not (worker.start and late.doing == "answering")  # it holds up nothing else
        ]
        if late := max(lates, key=lambda late: late.seconds, default=None):
            history = self.store.histories.get(messages.key_of(late.work))
            return (history.spec, late) if history else None
        due = [
            key
            for key in (*self.schedule.slow, *self.schedule.large_starts)
            if self.schedule.next_unmet_goal(key) and key in self.schedule.placements
        ]
        slowest = min(due, key=lambda key: (self.schedule.placements[key].step, key), default=None)
        return (self.store.histories[slowest].spec, None) if slowest else None

    def probes_ahead_of(self, spec: RunSpec) -> list[Probe]:
        """Those that this run's worker will answer before it trains on."""
        placement = self.schedule.placements.get(spec.key)
        return list(placement.worker.probes) if placement else []

    def _wasted_seconds(self, worker: Worker) -> float:
        """How long it has been deaf with work that is no longer wanted of it.

        Less the time that its start takes to load, which a new worker would need again.
        """
        if not (late := worker.late):
            return 0.0
        if isinstance(late.work, Probe):
            is_wanted = late.work in self._wanted_probes
        else:
            placement = self.schedule.placements.get(late.work)
            is_wanted = bool(placement and placement.worker is worker)
        if is_wanted:
            return 0.0
        history = self.store.histories.get(messages.key_of(late.work))
        return max(0.0, late.turn_seconds - (estimate(history.spec).loading if history else 0))

    @property
    def _wanted_probes(self) -> list[Probe]:
        return [*self._loads.values(), *self._probes]

    def _follow_starts(self) -> None:
        """A start that is wanted anew is loaded anew, even if it had failed."""
        before, self._loads = self._loads, {}
        for key in self.schedule.goals:
            if start := read_only_start(self.store.histories[key].spec):
                self._loads.setdefault(start, Probe(key, 0, Load()))
        for start, load in before.items():
            if self._loads.get(start) != load:
                self._forget_failures(start)
                self.store.answers.pop(load, None)

    def _forget_failures(self, start: str) -> None:
        """Of every run that has this read-only start, and of their probes."""
        histories = self.store.histories
        keys = {key for key in histories if read_only_start(histories[key].spec) == start}
        for key in keys:
            histories[key].retry()
            del self._strikes[key]
        for probe in self.store.answers:
            if probe.key in keys and isinstance(self.store.answers[probe], Unanswered):
                del self.store.answers[probe]
                del self._strikes[probe]

    def _load_again(self, gone: Worker) -> None:
        """The worker's successor begins with its start, and so can be blamed for dying of it."""
        load = self._loads.get(gone.start)
        if load and not isinstance(self.store.answers.get(load), Unanswered):
            self.store.answers.pop(load, None)

    def _handle_message(self, worker: Worker, message: object) -> bool:
        """False if the message is no proof that the worker is getting anywhere."""
        before, worker.late = worker.late, message if isinstance(message, StillWorking) else None
        match message:
            case StillWorking(rounds=rounds):
                return not before or rounds != before.rounds
            case messages.Ready(error=error):
                self.pool.loaded(worker, error)
            case messages.Remark(text=text) if text != self.remark:
                self.remark = text
                logging.getLogger("explorer").warning(text)
            case messages.Acknowledged():
                worker.unconfirmed -= 1
            case messages.Starting(work=work):
                worker.working_on = work
            case messages.PartialAnswer(probe=probe, answer=answer) if probe in self._probes:
                self._parts[probe] = answer
            case messages.Answered(probe=probe, answer=answer):
                self._parts.pop(probe, None)
                worker.probes.pop(probe, None)
                worker.working_on = None
                self.store.answers[probe] = answer
            case messages.Report():
                worker.working_on = None
                self._record_report(message)
        return True

    def _record_report(self, message: messages.Report) -> None:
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

    def _allowed_silence(self, worker: Worker) -> float:
        if not worker.ready:
            return _LOADING_PATIENCE
        if worker.silence <= PATIENCE:
            return PATIENCE
        runs = (placement.times.silence for placement in self.schedule.runs_of(worker).values())
        return PATIENCE + max([0, *runs, *worker.probes.values()])

    def _plugin_seems_stuck(self, worker: Worker) -> bool:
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
        self._load_again(worker)
        if not (culprit := worker.working_on or (place and worker.late and worker.late.work)):
            return
        self._strikes[culprit] += _STRIKES if place else 1
        reason = _OUT_OF_MEMORY
        if place:
            reason = hang_or_crash_message(place, hung=hung)
        elif worker.start:
            reason = _START_OUT_OF_MEMORY
        if isinstance(culprit, Probe) and self._strikes[culprit] >= _STRIKES:
            self.store.answers[culprit] = Unanswered(reason)
        elif isinstance(culprit, str) and self._strikes[culprit] >= _STRIKES:
            self._fail(culprit, reason)

    def _fail(self, key: str, reason: str) -> None:
        if history := self.store.histories.get(key):
            history.end(Ending("failed", max(history.measurements, default=-1) + 1, reason))

    def _assign_training(self) -> None:
        self.schedule.assign(keep_one_free=self.keep_one_free, snapshots=self.snapshots)
        if self.pool.broken:
            for key in self.schedule.due:
                if not self.schedule.eligible_workers(key):
                    self._fail(key, self.pool.broken)
        self._end_runs_without_start()

    def _end_runs_without_start(self) -> None:
        """Those whose parent will never finish. The goals list a parent before its children."""
        for key in filter(self.schedule.waits_for_parent, self.schedule.goals):
            history = self.store.histories[key]
            parent, step = history.spec.ancestors[-1]
            if ending := self.store.histories[parent.key].ended_by(step):
                history.end(ending_without_start(parent, ending))

    def _assign_probes(self) -> None:
        due = []
        for probe in self._wanted_probes:
            history = self.store.histories.get(probe.key)
            if not history or probe.step not in history.snapshots or self.answer(probe) is not None:
                continue
            if self.pool.broken and not self.schedule.eligible_workers(probe.key):
                self.store.answers[probe] = Unanswered(self.pool.broken)
            else:
                due.append((probe, history))
        assign_probes(due, self.pool, self.schedule)
