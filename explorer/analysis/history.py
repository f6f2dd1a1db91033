"""One run's measurements, snapshots and checkpoints."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.cadence import is_stop, keeping_priority, stop_stride_of_run
from explorer.spec.run import RunSpec

Floats = NDArray[np.float32]
Measurement = dict[str, float]  # by the names in `explorer.analysis.measures`

_RECENT = 5  # snapshots that are never thinned, since runs may be that many stops apart


@dataclass(frozen=True)
class Checkpoint:
    """All that is needed to go on training with the same numbers."""

    step: int
    weights: Floats  # laid out as a snapshot is
    optimiser: Floats  # (averages, parameters that train)
    sums: dict[str, float]  # of the training measures since the last stop, and the time so far
    # How many steps have given a parameter no gradient, by its index among those that train.
    skipped: dict[int, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Ending:
    """Why a run cannot go past `step`."""

    status: Literal["diverged", "failed"]
    step: int
    reason: str
    no_device: bool = False  # the fault is this machine's, not the run's


@dataclass
class History:
    spec: RunSpec
    measurements: dict[int, Measurement] = field(default_factory=dict)
    snapshots: dict[int, Floats] = field(default_factory=dict)  # weights only, oldest first
    checkpoints: dict[int, Checkpoint] = field(default_factory=dict)
    ending: Ending | None = None
    pinned: set[int] = field(default_factory=set)  # steps whose snapshots are never thinned
    # Those that Prepare has stored, by step and question. The engine takes them in with the run.
    prepared_answers: dict[tuple[int, Any], Any] = field(default_factory=dict)
    version: int = 0  # grows whenever anything is added

    def record(self, step: int, measurement: Measurement, weights: Floats | None) -> None:
        """A replay, perhaps on another machine, never overwrites what was recorded."""
        self.measurements.setdefault(step, measurement)
        if weights is not None:
            self.snapshots[step] = self.snapshots.pop(step, weights)
        self.version += 1

    def keep(self, checkpoint: Checkpoint) -> None:
        """Keep the furthest checkpoint, to go on from, and the newest, to replay from."""
        furthest = self.checkpoint_before(2**62)
        self.checkpoints = {checkpoint.step: checkpoint}
        if furthest and furthest.step >= checkpoint.step:
            self.checkpoints[furthest.step] = furthest

    def end(self, ending: Ending) -> None:
        """The earliest ending holds, since no replay could get past it."""
        if not self.ending or ending.step < self.ending.step:
            self.ending = ending
        self.version += 1

    def retry(self) -> None:
        """Forget a failure. It was one machine's, whereas a run that diverged always will."""
        if self.ending and self.ending.status == "failed":
            self.ending = None
            self.version += 1

    def copy(self) -> "History":
        """A history that can grow by itself. The arrays are shared, since none is ever changed."""
        return replace(
            self,
            measurements=dict(self.measurements),
            snapshots=dict(self.snapshots),
            checkpoints=dict(self.checkpoints),
            pinned=set(self.pinned),
        )

    def absorb(self, other: "History") -> None:
        """Take in whatever another history of the same run has and this one lacks."""
        for step, measurement in other.measurements.items():
            self.record(step, measurement, other.snapshots.get(step))
        for checkpoint in other.checkpoints.values():
            self.keep(checkpoint)
        self.pinned |= other.pinned
        endings = [ending for ending in (self.ending, other.ending) if ending]
        reached = max(self.measurements, default=-1)
        standing = [e for e in endings if e.status == "diverged" or e.step > reached]
        self.ending = min(standing, key=lambda ending: ending.step, default=None)

    def stops_at(self, step: int) -> bool:
        """Whether the run is measured there whoever is watching."""
        return is_stop(step, stop_stride_of_run(self.spec))

    def reported(self, last: int) -> dict[int, Measurement]:
        """The measurements at the stops up to `last`, and at `last`, in order.

        Any other step was measured only because somebody looked, or another model ended there.
        """
        steps = sorted(s for s in self.measurements if s == last or (s < last and self.stops_at(s)))
        return {step: self.measurements[step] for step in steps}

    def checkpoint_before(self, step: int) -> Checkpoint | None:
        steps = [known for known in self.checkpoints if known <= step]
        return self.checkpoints[max(steps)] if steps else None

    def ended_by(self, step: int) -> Ending | None:
        return self.ending if self.ending and self.ending.step <= step else None

    def has(self, step: int) -> bool:
        """Whether there is nothing more to compute for this step."""
        return step in self.snapshots or self.ended_by(step) is not None

    @property
    def bytes(self) -> int:
        weights = next(iter(self.snapshots.values()), np.empty(0))
        states = sum(c.weights.nbytes + c.optimiser.nbytes for c in self.checkpoints.values())
        return len(self.snapshots) * weights.nbytes + states + 1000 * len(self.measurements)

    def thin(self, budget: int, needed: Collection[int]) -> None:
        """Drop snapshots until they fit in `budget` bytes, but not those at the `needed` steps."""
        if len(self.snapshots) <= _RECENT:
            return
        excess = len(self.snapshots) - budget // next(iter(self.snapshots.values())).nbytes
        if excess > 0:
            kept = {0, *needed, *self.pinned}
            older = [step for step in list(self.snapshots)[:-_RECENT] if step not in kept]
            for step in sorted(older, key=lambda s: (keeping_priority(s), -s))[:excess]:
                del self.snapshots[step]
