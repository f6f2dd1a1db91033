"""One model's runs, as seen at one step."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from explorer.analysis import cadence, curves, trust
from explorer.analysis.curves import Curve
from explorer.analysis.history import Ending, History
from explorer.analysis.measures import TEST, format_value
from explorer.analysis.questions import Question
from explorer.engine.messages import Probe
from explorer.spec import size
from explorer.spec.model import Model
from explorer.spec.run import Entrant
from explorer.spec.task import TaskSpec
from explorer.tasks.registry import task_of
from explorer.tasks.task import Task


@dataclass
class Track:
    """An entrant with the history of each seed. Steps and curves are cached until those grow."""

    entrant: Entrant
    histories: tuple[History, ...]
    _version: tuple[int, ...] = ()
    _work: dict[int, int] = field(default_factory=dict)
    _steps: list[int] = field(default_factory=list)
    _curves: dict[str, Curve] = field(default_factory=dict)

    def steps(self, last: int, also: int) -> list[int]:
        """The steps up to `last` that every living seed has been measured at."""
        last = self.entrant.step_when_race_is_at(last)
        also = -1 if cadence.is_stop(also) else also
        version = (last, also, *(history.version for history in self.histories))
        if version != self._version:
            self._version = version
            steps = curves.shared_steps(self.histories, last, also)
            if steps != self._steps:
                self._steps, self._curves = steps, {}
        return self._steps

    def curve(self, name: str, steps: list[int]) -> Curve:
        if steps is not self._steps:
            return curves.curve(self.histories, name, steps)
        if name not in self._curves:
            self._curves[name] = curves.curve(self.histories, name, steps)
        return self._curves[name]

    def work(self, length: int) -> int:
        """The `Cost.work` of one forward pass at this length."""
        if length not in self._work:
            shape = size.shape_at_length(task_of(self.entrant.task).shape, length)
            self._work[length] = size.total(self.entrant.model, shape).work
        return self._work[length]

    def history(self, seed_index: int) -> History:
        return self.histories[min(seed_index, len(self.histories) - 1)]

    def faded(self) -> "Track":
        """A copy with the measurements alone, whose curves are drawn faintly after an edit."""
        kept = (History(h.spec, dict(h.measurements), ending=h.ending) for h in self.histories)
        return Track(self.entrant, tuple(kept))


@dataclass(frozen=True, eq=False)
class ModelRuns:
    """What one model's card, curves and maps show in a frame."""

    track: Track
    steps: list[int]  # all that can be drawn, which after a rewind goes past `step`
    target: int  # the step that it should show
    history: History  # of the selected seed
    ghost: Track | None

    @property
    def entrant(self) -> Entrant:
        return self.track.entrant

    @property
    def model(self) -> Model:
        return self.entrant.model

    @property
    def task(self) -> Task[TaskSpec]:
        """The race's, in this model's own tokens."""
        return task_of(self.entrant.task)

    @cached_property
    def step(self) -> int | None:
        """The step that it does show: the target, or an earlier one while it catches up."""
        history = self.history
        return next(
            (s for s in reversed(self.steps) if s <= self.target and history.has(s)),
            None,
        )

    @cached_property
    def snapshot_step(self) -> int | None:
        """The step whose weights are shown: for a seed that has diverged, the last before that."""
        shown = self.step
        return max(
            (s for s in self.history.snapshots if shown is not None and s <= shown), default=None
        )

    @cached_property
    def endings(self) -> list[tuple[int, Ending]]:
        """The seeds that have stopped by now, and why."""
        ended = ((h.spec.seed, h.ended_by(self.target)) for h in self.track.histories)
        return [(seed, ending) for seed, ending in ended if ending]

    @property
    def stopped(self) -> bool:
        return len(self.endings) == len(self.track.histories)

    @property
    def catching_up(self) -> bool:
        return self.step != self.target and not self.stopped

    def probe(self, question: Question[Any]) -> Probe | None:
        step = self.snapshot_step
        return None if step is None else Probe(self.history.spec.key, step, question)

    def curve(self, name: str) -> Curve:
        return self.track.curve(name, self.steps)

    def ghost_curve(self, name: str) -> Curve | None:
        if not self.ghost:
            return None
        return self.ghost.curve(name, self.ghost.steps(self.ghost.entrant.steps, 0))

    def values(self, name: str) -> list[float]:
        """A measure for each living seed."""
        if self.step is None or self.stopped:
            return []
        return curves.values_at(self.track.histories, name, self.step)

    def value(self, name: str) -> float | None:
        return float(np.mean(values)) if (values := self.values(name)) else None

    def unsure(self, name: str) -> str:
        """How uncertain a held-out share is, in words to follow it; empty if it is sure enough."""
        value, spec = self.value(name), self.entrant.runs[0]
        if value is not None and name.startswith(TEST):
            tested = dict(spec.tests)[name.removeprefix(TEST)]
            return trust.uncertainty_text(value, trust.uncertainty(value, spec.task, tested))
        if value is not None and name in trust.SCORES:
            return trust.held_out_uncertainty_text(value, spec.task, name)
        return ""

    def score(self, name: str) -> str:
        """A share in words, with its uncertainty where that is large: "52% ±9"."""
        value = self.value(name)
        return "–" if value is None else format_value(value, share=True) + self.unsure(name)
