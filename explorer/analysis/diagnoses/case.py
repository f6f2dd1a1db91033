"""What a diagnosis is made from, and what it says."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from explorer.analysis import curves
from explorer.analysis.diagnoses.demands import Demands, demands_of
from explorer.analysis.history import Floats, History
from explorer.spec.model import Model
from explorer.spec.task import TaskSpec
from explorer.spec.training import Training
from explorer.tasks.registry import task_of
from explorer.tasks.task import Task


@dataclass(frozen=True)
class Remedy:
    """An edit, and the words on its button."""

    text: str
    model: dict[str, Any] = field(default_factory=dict)  # the settings that change
    task: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Diagnosis:
    title: str
    evidence: str
    remedy: Remedy | None = None
    lesson: str = ""  # the name of the shipped one that teaches it
    is_fault: bool = True  # false where it only says that nothing was found


@dataclass(frozen=True)
class Case:
    """One model's seeds at a step."""

    histories: Sequence[History]
    model: Model
    step: int
    by_distance: Floats | None

    @property
    def task(self) -> Task[TaskSpec]:
        return task_of(self.histories[0].spec.task)

    @property
    def training(self) -> Training:
        return self.histories[0].spec.training

    @property
    def demands(self) -> Demands:
        return demands_of(self.histories[0].spec.task)

    @cached_property
    def now(self) -> dict[str, float]:
        """Each measure's mean over the seeds."""
        return {
            name: float(np.mean(values))
            for name in self.histories[0].measurements.get(self.step, {})
            if (values := curves.values_at(self.histories, name, self.step))
        }

    def between(self, name: str, start: float, end: float) -> curves.Reals:
        """A measure at the stops between two shares of the steps so far."""
        stops = curves.shared_steps(self.histories, self.step)
        chosen = [stop for stop in stops if start * self.step <= stop <= end * self.step]
        return curves.curve(self.histories, name, chosen).mean
