"""Which worker trains which run, and how far."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass

from explorer.analysis.history import Floats, History
from explorer.engine import messages
from explorer.engine.estimates import Estimate, estimate, large_start
from explorer.engine.messages import Goal
from explorer.engine.pool import Pool, Worker

_MOVING_SECONDS = 0.05
_PLACED_AT_ONCE = 64


@dataclass
class Placement:
    worker: Worker
    ticket: int
    step: int
    times: Estimate
    unsent: messages.Assign | None


class Schedule:
    def __init__(
        self, pool: Pool, history: Callable[[str], History], wasted: Callable[[Worker], float]
    ) -> None:
        """`wasted` tells how long a worker has been at work that is no longer wanted."""
        self._pool, self._history, self._wasted_seconds = pool, history, wasted
        self.goals: dict[str, list[Goal]] = {}  # each run's, earliest first
        self.slow: set[str] = set()  # those of these runs that keep a worker from listening
        self.large_starts: dict[str, str] = {}  # of those that have one, by the run's key
        self.due: dict[str, Goal] = {}  # of the runs that have work left, as `direct` found them
        self.placements: dict[str, Placement] = {}
        self._tickets = itertools.count()
        self._keeps_one_free = self._snapshots = False

    def replace(self, goals: dict[str, list[Goal]]) -> None:
        """`direct` must follow, before any worker hears of it."""
        self.goals, self.due = goals, {}
        for own in goals.values():
            own.sort(key=lambda goal: (goal.step, not goal.last))
        self.placements = {key: p for key, p in self.placements.items() if key in goals}
        starts = {key: large_start(self._history(key).spec) for key in goals}
        self.large_starts = {key: start for key, start in starts.items() if start}
        self.slow = {key for key in goals if not starts[key] and self._estimate(key).is_slow}

    def assign(self, *, keep_one_free: bool, snapshots: bool) -> None:
        """Place each run that has work left, and tell the workers of any new goals."""
        self._keeps_one_free, self._snapshots = keep_one_free, snapshots
        pool, unmet = self._pool, ((key, self.next_unmet_goal(key)) for key in self.goals)
        self.due = due = {
            key: goal for key, goal in unmet if goal and not self.waits_for_parent(key)
        }
        pool.reserve(set(self.large_starts.values()))
        pool.fit(extra=keep_one_free and len(self.slow) >= max(1, pool.size - pool.reserved))
        self.placements = {
            key: placement
            for key, placement in self.placements.items()
            if placement.worker in pool.for_start(self.large_starts.get(key, ""))
        }
        for key in due:
            if (placement := self.placements.get(key)) and not self._can_go_on(key, placement):
                del self.placements[key]
        alike: dict[tuple[bool, str], list[str]] = {}  # runs that the same workers may take
        for key in due:
            alike.setdefault((key in self.slow, self.large_starts.get(key, "")), []).append(key)
        for group in sorted(alike, reverse=True):  # the slow ones first
            self._share_out(alike[group])
        for worker in pool.workers:
            self._send_goals(worker)

    def next_unmet_goal(self, key: str) -> Goal | None:
        """The earliest goal that the run has not met."""
        history = self._history(key)
        for goal in self.goals[key]:
            if not history.has(goal.step):
                return goal
        return None

    def waits_for_parent(self, key: str) -> bool:
        """Whether the run cannot reach its next goal until its parent has finished."""
        if not (self._history(key).spec.parent and self.next_unmet_goal(key)):
            return False
        return self._inherited(key) is None

    def _inherited(self, key: str) -> Floats | None:
        spec = self._history(key).spec
        if not spec.parent:
            return None
        return self._history(spec.parent.key).snapshots.get(spec.parent_step)

    def runs_of(self, worker: Worker) -> dict[str, Placement]:
        return {key: p for key, p in self.placements.items() if p.worker is worker}

    def eligible_workers(self, key: str) -> list[Worker]:
        """The workers that may train this run, or answer its probes."""
        if start := large_start(self._history(key).spec):
            return self._pool.for_start(start)
        if not self._keeps_one_free:
            return self._pool.for_quick_work(set())
        placed = (self.placements.get(each) for each in self.slow if each in self.due)
        engaged = {placement.worker for placement in placed if placement}
        for worker in self._pool.workers:
            # Until it has answered all, it may be deep in slow work that nobody wants any more.
            worker.had_slow &= bool(worker.unconfirmed or worker.probes or worker in engaged)
            if worker.had_slow or self._wasted_seconds(worker):
                engaged.add(worker)
        if key in self.slow:
            return self._pool.for_slow_work(engaged)
        return self._pool.for_quick_work(engaged)

    def _share_out(self, due: list[str]) -> None:
        """Of thousands of runs only some are placed at a time, so that no call takes long."""
        loads = {worker: self._workload(worker) for worker in self.eligible_workers(due[0])}
        if not loads:
            return
        homeless = [
            key
            for key in due
            if key not in self.placements or self.placements[key].worker not in loads
        ]
        for key in sorted(homeless[:_PLACED_AT_ONCE], key=lambda key: -self._estimate(key).step):
            self._place(key, worker := min(loads, key=loads.__getitem__))
            (left, share), placement = loads[worker], self.placements[key]
            loads[worker] = left + self._seconds_left(key, placement), share + placement.times.step
        self._balance(loads, slow=due[0] in self.slow)

    def _send_goals(self, worker: Worker) -> None:
        """A worker that is not listening is told nothing more, and gets the latest goals later."""
        runs = self.runs_of(worker)
        goals = {placement.ticket: self.due.get(key) for key, placement in runs.items()}
        if goals == worker.goals or not worker.listens:
            return
        for placement in runs.values():
            if placement.unsent:
                worker.process.send(placement.unsent)
                placement.unsent = None
        worker.process.send(messages.Goals(goals))
        worker.goals, worker.unconfirmed = goals, worker.unconfirmed + 1
        worker.had_slow |= any(key in self.slow for key in runs if key in self.due)

    def _estimate(self, key: str) -> Estimate:
        return estimate(self._history(key).spec)

    def _checkpoint_step(self, key: str) -> int:
        checkpoint = self._history(key).checkpoint_before(self.due[key].step)
        return checkpoint.step if checkpoint else 0

    def _can_go_on(self, key: str, placement: Placement) -> bool:
        """False if the run is past its goal, or a checkpoint lies nearer to it."""
        return self._checkpoint_step(key) <= placement.step <= self.due[key].step

    def _place(self, key: str, worker: Worker) -> None:
        history, ticket = self._history(key), next(self._tickets)
        checkpoint = history.checkpoint_before(self.due[key].step)
        inherited = self._inherited(key)
        self.placements[key] = Placement(
            worker,
            ticket,
            self._checkpoint_step(key),
            estimate(history.spec),
            messages.Assign(ticket, history.spec, checkpoint, self._snapshots, inherited),
        )

    def _seconds_left(self, key: str, placement: Placement) -> float:
        goal = self.due.get(key)
        return placement.times.step * (goal.step - placement.step) if goal else 0.0

    def _workload(self, worker: Worker) -> tuple[float, float]:
        runs = self.runs_of(worker)
        return sum(self._seconds_left(*run) for run in runs.items()), sum(
            p.times.step for p in runs.values()
        )

    def _balance(self, loads: dict[Worker, tuple[float, float]], *, slow: bool) -> None:
        """Move one run to the idlest worker, where that gains more than replaying it costs."""
        idlest, busiest = min(loads, key=loads.__getitem__), max(loads, key=loads.__getitem__)
        if idlest is busiest:
            return
        (least, few), (most, many) = loads[idlest], loads[busiest]
        for key, placement in self.runs_of(busiest).items():
            if not (left := self._seconds_left(key, placement)):
                continue
            replay = placement.times.step * (placement.step - self._checkpoint_step(key))
            # The estimates are rough, so a worker that has work of its own needs a wider gap.
            sooner = min(left, most - 1.5 * least - left) > replay + _MOVING_SECONDS
            # Under a pace goals are always near, so what counts is each worker's share of runs.
            fairer = not least and many - few > 2.5 * placement.times.step
            if (key in self.slow) == slow and (sooner or (fairer and replay < 2 * _MOVING_SECONDS)):
                self._place(key, idlest)
                return
