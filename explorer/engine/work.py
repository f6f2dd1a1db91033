"""What a worker does: train its runs in short slices, and answer probes between them."""

import time
from dataclasses import dataclass

import torch

from explorer.analysis.cadence import is_stop
from explorer.analysis.history import Ending
from explorer.engine import messages
from explorer.engine.answering import Answering
from explorer.engine.estimates import run_threads
from explorer.engine.failures import reason_for
from explorer.engine.free_memory import require_free_memory
from explorer.engine.messages import Link
from explorer.engine.reporter import Activity, Reporter
from explorer.training import private_torch
from explorer.training.loaded_model import AbsentDeviceError, to_numpy
from explorer.training.run import Run

_SLICE_SECONDS = 0.02
# A run's own training between checkpoints: the most that a move or a dead worker costs it.
_CHECKPOINT_SECONDS = 0.1
_CHECKPOINT_SECONDS_PER_WEIGHT = 1e-6  # large checkpoints are rarer


@dataclass
class _Held:
    assignment: messages.Assign
    run: Run | None = None  # built when its turn first comes
    goal: messages.Goal | None = None
    measured: int = -1  # the step of the last measurement
    saved: float = 0.0  # the run's seconds at its last checkpoint
    arrived: bool = False  # whether it has reported at its present goal
    ended: bool = False

    @property
    def step(self) -> int:
        if self.run:
            return self.run.step
        return self.assignment.checkpoint.step if self.assignment.checkpoint else 0

    @property
    def has_work(self) -> bool:
        return bool(self.goal and self.step <= self.goal.step and not (self.arrived or self.ended))


class Work:
    def __init__(self, link: Link, *, announces_work: bool) -> None:
        self.link, self.announces_work = link, announces_work
        self.held: dict[int, _Held] = {}
        self.reporter = Reporter(link.send)
        self.answering = Answering(link, self.reporter)
        self._remarked = False

    def serve(self) -> None:
        """Messages come before probes, and probes before training."""
        while True:
            pending = self.answering.most_urgent
            waiting = [held for held in self.held.values() if held.has_work]
            if message := self.link.receive(wait=not (pending or waiting)):
                self._handle(message)
            elif pending:
                self._begin(pending.probe, pending.weights.threads)
                self.answering.go_on(pending)
            else:
                self._train(min(waiting, key=lambda held: held.step))

    def _handle(self, message: object) -> None:
        match message:
            case messages.Assign():
                self.held[message.ticket] = _Held(message)
            case messages.Goals(goals=goals):
                self.held = {ticket: self.held[ticket] for ticket in goals}
                for ticket, goal in goals.items():
                    if (held := self.held[ticket]).goal != goal:
                        held.goal, held.arrived = goal, False
                self.link.send(messages.Acknowledged())
            case messages.Probes():
                self.answering.take(message)
                self.link.send(messages.Acknowledged())

    def _begin(self, work: str | messages.Probe, threads: int) -> None:
        if self.announces_work:
            self.link.send(messages.Starting(work), wait=True)
        if torch.get_num_threads() != threads:
            torch.set_num_threads(threads)

    def _train(self, held: _Held) -> None:
        spec, ticket = held.assignment.spec, held.assignment.ticket
        self._begin(spec.key, run_threads(spec))
        try:
            report = self._slice(held)
        except Exception as error:
            at_stop = held.run.is_at_stop if held.run else is_stop(held.step)
            step = held.step + (held.measured == held.step or not at_stop)
            step = min(step, held.goal.step) if held.goal else step
            no_device = isinstance(error, AbsentDeviceError)
            ending = Ending("failed", step, reason_for(error), no_device)
            report = messages.Report(ticket, spec.key, held.step, ending=ending)
        held.ended = report.ending is not None
        if private_torch.given_up and not self._remarked:
            self._remarked = True
            self.link.send(messages.Remark(private_torch.remark()))
        self.link.send(report)

    def _slice(self, held: _Held) -> messages.Report:
        """Train until the next stop, the goal, or the end of the slice."""
        assignment, goal = held.assignment, held.goal
        assert goal is not None
        key = assignment.spec.key

        def due() -> bool:
            return run.step == goal.step or (run.is_at_stop and run.step != held.measured)

        with self.reporter.at(Activity(key, "training", held.step)):
            if not held.run:
                held.run = Run(assignment.spec, assignment.checkpoint, assignment.inherited)
                require_free_memory(assignment.spec)
            run = held.run
            deadline = time.perf_counter() + _SLICE_SECONDS
            while not (due() or run.ending) and time.perf_counter() < deadline:
                run.advance()
        measurement = weights = checkpoint = None
        arrived = held.arrived = run.step == goal.step
        if due() and not run.ending:
            with self.reporter.at(Activity(key, "measuring", run.step)):
                measurement = run.measure()
        if measurement:
            held.measured = run.step
            weights = to_numpy(run.weights) if assignment.snapshots or arrived else None
        interval = max(_CHECKPOINT_SECONDS, _CHECKPOINT_SECONDS_PER_WEIGHT * len(run.weights))
        overdue = run.sums["seconds"] - held.saved > interval
        if not run.ending and (overdue or (arrived and goal.last)):
            checkpoint, held.saved = run.checkpoint(), run.sums["seconds"]
        return messages.Report(
            assignment.ticket, key, run.step, measurement, weights, checkpoint, run.ending
        )
