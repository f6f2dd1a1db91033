"""An experiment expanded into self-contained runs, which are all that the engine knows."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from explorer.spec.experiment import Experiment, task_with, training_with
from explorer.spec.model import Model
from explorer.spec.task import TaskSpec
from explorer.spec.training import Intervention, Training


@dataclass(frozen=True, eq=False)
class RunSpec:
    """All that determines a run's numbers. Compare runs by `key`."""

    task: TaskSpec
    model: Model
    training: Training  # with every override applied
    seed: int
    tests: tuple[tuple[str, TaskSpec], ...] = ()

    @cached_property
    def key(self) -> str:
        """Equal for runs with the same numbers. Names, colours and total steps are not in it."""

        def of_task(task: TaskSpec) -> dict[str, Any]:
            return task.model_dump(exclude={"file"}, exclude_defaults=True) | {"kind": task.kind}

        parts = [
            of_task(self.task),
            self.model.model_dump(exclude={"name", "colour", "visible", "training"}),
            self.training.model_dump(exclude={"steps", "seed", "seeds"}),
            self.seed,
            [(name, of_task(task)) for name, task in self.tests],
        ]
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]

    def setting_at(self, step: int, name: str) -> float:
        """The learning rate or output temperature of the update that leads to `step`."""
        value: float = getattr(self.training, name)
        for change in sorted(self.model.changes, key=lambda change: change.step):
            if change.step < step and getattr(change, name) is not None:
                value = getattr(change, name)
        return value

    def intervention_at(self, step: int) -> Intervention:
        made = sorted((c for c in self.model.changes if c.step < step), key=lambda c: c.step)
        return Intervention(
            silenced=tuple((c.layer, c.silence) for c in made if c.silence is not None),
            temperatures=tuple((c.layer, c.temperature) for c in made if c.temperature),
        )


@dataclass(frozen=True)
class Entrant:
    """One model in one race: a run for each seed."""

    model: Model
    variant: str  # empty in the main race
    runs: tuple[RunSpec, ...]

    @property
    def task(self) -> TaskSpec:
        return self.runs[0].task

    @property
    def training(self) -> Training:
        return self.runs[0].training

    @property
    def steps(self) -> int:
        return self.training.steps

    def last_by(self, step: int | None) -> int:
        """Its step when the race stands at this one, or at its end."""
        return self.steps if step is None else min(step, self.steps)


def entrants(experiment: Experiment) -> list[Entrant]:
    """Every model in the main race, then in each variant. A model's own training settings win."""
    races: list[tuple[str, TaskSpec, Training]] = [("", experiment.task, experiment.training)]
    races += [
        (v.name, task_with(experiment.task, v.task), training_with(experiment.training, v.training))
        for v in experiment.variants
    ]
    found = []
    for variant, task, shared in races:
        # Test sets change the main task's settings, which mean nothing to another kind of task.
        test_sets = experiment.tests if task.kind == experiment.task.kind else ()
        tests = tuple((test.name, tested_task(task, test.task)) for test in test_sets)
        for model in experiment.models:
            training = training_with(shared, model.training)
            seeds = range(training.seed, training.seed + training.seeds)
            runs = tuple(RunSpec(task, model, training, seed, tests) for seed in seeds)
            found.append(Entrant(model, variant, runs))
    return found


def tested_task(task: TaskSpec, changes: dict[str, Any]) -> TaskSpec:
    """The task of a test set: at one size, unless the test set itself asks for a range."""
    return task_with(task, ({"min_length": 0} if task.size_field else {}) | changes)
