"""An experiment expanded into self-contained runs, which are all that the engine knows."""

import hashlib
import json
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached

from explorer.spec.experiment import Experiment, task_with, training_with
from explorer.spec.lent import Lent, LentNames
from explorer.spec.lineage import models_in, parent_of, with_layers_of_start
from explorer.spec.model import Model
from explorer.spec.patches import PatchGrid
from explorer.spec.prepared import Source
from explorer.spec.pretrained import PretrainedModel, PretrainedVit
from explorer.spec.problems import BadInputError
from explorer.spec.rewards import RewardSpec
from explorer.spec.task import FromFile, TaskSpec
from explorer.spec.training import Intervention, Training
from explorer.spec.weights import is_wholly_frozen

COSINE_FLOOR = 0.1  # of the learning rate, at the last step
# A start is in a run's key by what it holds, and not by what it is called.
_NOT_IN_KEY = {"name", "colour", "visible", "only_in", "training", "start", "found_start"}
_NO_TRAINING = Training.model_construct(steps=0, seeds=1)


def _digest(data: Any) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:24]


@lru_cache(maxsize=512)  # a table's spec holds megabytes
def _settings_key(task: TaskSpec, tested: TaskSpec | None = None) -> str:
    """Of a task or of its test set."""
    task = tested or task
    settings = task.model_dump(exclude={"recorded_data", *task.data_origin}, exclude_defaults=True)
    return _digest([task.kind, task.version, settings])


@lru_cache(maxsize=512)
def _data_key(task: TaskSpec, tested: TaskSpec | None = None) -> str:
    """Data from a file is known by what was prepared from it, since a recording keeps only that."""
    prepared = task.data_as_prepared(tested)
    digest = prepared and prepared.digest  # a test set that no model can run on has none
    if isinstance(task, FromFile) and (tested or task).kind == task.kind:
        return _digest([digest, task.examples, task.label_noise])
    return _digest([digest, _settings_key(task, tested)])


@dataclass(frozen=True, eq=False)
class RunSpec:
    """All that determines a run's numbers. Compare runs by `key`."""

    task: TaskSpec
    model: Model
    training: Training  # with every override applied
    seed: int
    tests: tuple[tuple[str, TaskSpec], ...] = ()
    parent: "RunSpec | None" = None  # the run that this one starts from
    own_reward: RewardSpec | None = None  # the plug-in's that `training.reward` names
    _keys: dict[str, str] = field(default_factory=dict, init=False, repr=False)  # of all its seeds

    @cached_property
    def key(self) -> str:
        """Equal for runs with the same numbers. Names and colours are not in it.

        Nor are the total steps, unless a schedule depends on them.
        """
        return f"{self.unseeded_key}-{self.seed}"

    @cached_property
    def unseeded_key(self) -> str:
        """Equal for runs that differ only in their seed. It has the task's data prepared."""
        return self._key_with(_data_key)

    @property
    def settings_key(self) -> str:
        """A name that needs no data to be prepared, and is the same for a recorded split."""
        return f"{self._key_with(_settings_key)}-{self.seed}"

    def _key_with(self, task_key: Callable[..., str]) -> str:
        if task_key.__name__ not in self._keys:
            model = self.model.model_dump(exclude=_NOT_IN_KEY)
            training = self.training.model_dump(
                exclude={"steps", "seed", "seeds", *self.training.unused}
            )
            training["steps"] = self.training.steps if self.training.schedule == "cosine" else None
            tests = [(name, task_key(self.task, tested)) for name, tested in self.tests]
            parts: list[Any] = [
                task_key(self.task),
                model,
                training,
                tests,
                self.model.plugin_versions,
            ]
            if self.own_reward:
                parts.append(self.own_reward.version)
            if self.parent:
                parts += [self.parent._key_with(task_key), self.parent_step]
            if self.model.found_start:
                parts.append(self.model.found_start.digest)
            if self.model.start and self.model.start.constructed and not self.model.start.random:
                parts.append("constructed")  # the layers and the task decide its weights
            self._keys[task_key.__name__] = _digest(parts)
        return self._keys[task_key.__name__]

    @property
    def lacks_plugin_code(self) -> bool:
        """Whether a layer or the reward only stands in for one whose plug-in is missing."""
        parts = (*self.model.layers, *self.model.decoder, self.own_reward)
        return not all(part.is_offered for part in parts if part)

    @property
    def parent_step(self) -> int:
        """The step of its parent whose weights it starts with. A shorter parent gives its last."""
        assert self.parent is not None
        start, last = self.model.start, self.parent.training.steps
        return min(start.step, last) if start and start.step is not None else last

    @property
    def ancestors(self) -> list[tuple["RunSpec", int]]:
        """The runs that this one waits for, each with its step, in the order that they train."""
        return [*self.parent.ancestors, (self.parent, self.parent_step)] if self.parent else []

    @property
    def building_seed(self) -> int:
        """That of the network which the start came from, since a plug-in may draw constants."""
        if self.parent:
            return self.parent.building_seed
        return self.model.found_start.seed_for(self.seed) if self.model.found_start else self.seed

    @property
    def start_names(self) -> LentNames | None:
        """The tokens and answers of its start, where that is a small model and they are known."""
        lent = _lent_to(self.model, self.parent)
        return lent.names if lent else None

    @cached_property
    def new_tokens(self) -> list[str]:
        """The tokens and answers that are added to its start's."""
        start = self.start_names
        return self.task.tokens_to_lend().names.new_to(start) if start else []

    def with_seed(self, seed: int) -> "RunSpec":
        other = replace(self, seed=seed, parent=self.parent and self.parent.with_seed(seed))
        vars(other)["_keys"] = self._keys  # worked out once for all seeds
        return other

    def setting_at(self, step: int, name: str) -> float:
        """The learning rate or output temperature of the update that leads to `step`."""
        value: float = getattr(self.training, name)
        for change in sorted(self.model.changes, key=lambda change: change.step):
            if change.step < step and getattr(change, name) is not None:
                value = getattr(change, name)
        return value

    def rate_at(self, step: int) -> float:
        """The learning rate of the update that leads to `step`, after warm-up and schedule."""
        warmup, steps = self.training.warmup, self.training.steps
        rate = self.setting_at(step, "learning_rate") * min(1, step / max(1, warmup))
        if self.training.schedule == "constant":
            return rate
        gone = min(1, max(0, step - warmup) / max(1, steps - warmup))
        return rate * (COSINE_FLOOR + (1 - COSINE_FLOOR) * (1 + math.cos(math.pi * gone)) / 2)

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

    def step_when_race_is_at(self, step: int | None) -> int:
        """Its step when the race stands at this one, or at its end."""
        return self.steps if step is None else min(step, self.steps)


@dataclass(frozen=True)
class Race:
    """The main race or a variant, with its overrides applied."""

    variant: str  # empty for the main race
    task: TaskSpec
    training: Training
    tests: dict[str, TaskSpec]

    def source(self, test: str) -> Source:
        """Of a test set's data, or without a name of the task's own."""
        return self.task.data_recipe(), self.tests[test].data_recipe() if test else None


def races(experiment: Experiment) -> list[Race]:
    main = experiment.task
    settings: list[tuple[str, TaskSpec, Training]] = [("", main, experiment.training)]
    settings += [
        (x.name, task_with(main, x.task), training_with(experiment.training, x.training))
        for x in experiment.variants
    ]
    found = []
    for variant, task, training in settings:
        # Test sets change the main task's settings, which mean nothing to another kind of task.
        test_sets = experiment.tests if task.kind == main.kind and not task.own_model else ()
        tests = {test.name: tested_task(task, test.task) for test in test_sets}
        found.append(Race(variant, task, training, tests))
    return found


def entrants(experiment: Experiment) -> list[Entrant]:
    """Every model in the main race, then each variant's. A model's own training settings win.

    Raises `BadInputError` for a start that is missing or depends on itself.
    """
    return list(_with_entrants(experiment)[1])


def racing_entrants(experiment: Experiment) -> list[Entrant]:
    """All but those whose task is only to look at them. Raises `BadInputError` if none is left."""
    every = entrants(experiment)
    if racing := [entrant for entrant in every if not entrant.task.own_model]:
        return racing
    model = every[0].model
    remedy = (
        "let it write. To score it on a text, give a model of that race start = { pretrained = … }"
    )
    if isinstance(model, PretrainedVit):
        remedy = "use explorer.pretrained in Python"
    raise BadInputError(
        f"{model.name} is pretrained, so there is nothing to train. Open it in the window, or "
        f"{remedy}."
    )


@cached(LRUCache(4), key=id, lock=Lock())
def _with_entrants(experiment: Experiment) -> tuple[Experiment, list[Entrant]]:
    """Experiments have no hash. The entry holds this one, so that its id cannot pass to another."""
    by_variant = {race.variant: race for race in races(experiment)}
    first_runs: dict[tuple[str, str], RunSpec] = {}

    def first_run(model: Model, variant: str) -> RunSpec:
        if (model.name, variant) not in first_runs:
            built = with_layers_of_start(experiment, model, variant)
            parent = parent_of(experiment, model, variant)
            run = _first_run(by_variant[variant], built, parent and first_run(*parent))
            if run.training.objective == "reward":
                own = {reward.kind: reward for reward in experiment.own_rewards}
                run = replace(run, own_reward=own.get(run.training.reward))
            first_runs[model.name, variant] = run
        return first_runs[model.name, variant]

    every = []
    for variant, race in by_variant.items():
        if own := race.task.own_model:
            run = RunSpec(race.task, _wholly_frozen(own), _NO_TRAINING, 0)
            every.append(Entrant(run.model, variant, (run,)))
            continue
        for model in models_in(experiment, variant):
            first = first_run(model, variant)
            seeds = range(first.seed, first.seed + first.training.seeds)
            every.append(Entrant(first.model, variant, tuple(map(first.with_seed, seeds))))
    return experiment, every


def _first_run(race: Race, model: Model, parent: RunSpec | None) -> RunSpec:
    """The run of the first seed, of a model that has the layers of its start."""
    training, found = training_with(race.training, model.training), model.found_start
    task = race.task.with_patch(model.patch)
    if isinstance(model, PretrainedModel):
        task = task.with_tokens_of(model)
    elif lent := _lent_to(model, parent):
        model = _with_patch_of(lent.names.grid, model, task)
        task = task.with_tokens_of(lent).with_patch(model.patch)
        model = _with_rows_for(model, task.tokens_to_lend().names, lent.names, parent)
    takes_votes = training.objective == "preferences" and model.votes is not None
    if takes_votes and not (model.votes and training.steps):
        # It waits as its start, and is the same run however many votes have been cast so far.
        model, training = model.model_copy(update={"votes": ()}), training.but(steps=0)
    if model.reads_own_files and not training.steps:  # or each snapshot would hold all of it
        model = _wholly_frozen(model)
    if is_wholly_frozen(model):
        seeds_agree = not parent and found is not None and len(found.weights) <= 1
        if model.start and model.start.constructed:
            seeds_agree = not model.start.random
        training = training.but(steps=0, seeds=1 if seeds_agree else training.seeds)
    parent = parent and parent.with_seed(training.seed)
    return RunSpec(task, model, training, training.seed, tuple(race.tests.items()), parent)


def _lent_to(model: Model, parent: RunSpec | None) -> Lent | None:
    if model.reads_own_files:
        return None
    if parent:
        return parent.task.tokens_to_lend()
    return model.found_start.tokens if model.found_start else None


def _with_patch_of(start: PatchGrid | None, model: Model, task: TaskSpec) -> Model:
    """Its start's weights are for the patch that was usual there, which may be another here."""
    if model.patch or not (start and (grid := task.tokens_to_lend().names.grid)):
        return model
    differs = start.side != grid.side and start.side in grid.fitting_sides
    return model.model_copy(update={"patch": start.side}) if differs else model


def _with_rows_for(model: Model, own: LentNames, start: LentNames, parent: RunSpec | None) -> Model:
    """A model that knows what its task adds to its start's tables, and what it keeps of them."""
    positions = (parent.model if parent else model).position_count(start.length)
    # A decoder's answers may be fewer even where the inputs are longer.
    has_spare = positions != own.length if model.decoder else positions > own.length
    if own.grid:  # a picture's positions fit only a picture of the same size
        has_spare = False
    update = {
        "new_tokens": len(own.new_to(start)),
        "start_positions": positions if has_spare else 0,
    }
    return model.model_copy(update=update)


def _wholly_frozen(model: Model) -> Model:
    return model.model_copy(update={"frozen": ("",)})


def tested_task(task: TaskSpec, changes: dict[str, Any]) -> TaskSpec:
    """The task of a test set: at one size, unless the test set itself asks for a range."""
    return task_with(task, ({"min_length": 0} if task.size_field else {}) | changes)
