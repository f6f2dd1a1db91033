"""An experiment: the one frozen value from which everything else follows."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import product
from typing import Any, ClassVar, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from explorer.spec import limits
from explorer.spec.fields import (
    Frozen,
    Overrides,
    canonical_word,
    key_error,
    with_canonical_keys,
    with_canonical_kind,
)
from explorer.spec.lent import Lent
from explorer.spec.lesson import Lesson
from explorer.spec.model import COLOURS, Model
from explorer.spec.pretrained import PretrainedModel
from explorer.spec.problems import BadInputError, problems_in
from explorer.spec.rewards import REWARDS, RewardSpec
from explorer.spec.study import Study
from explorer.spec.task import TASKS, TaskField, TaskSpec
from explorer.spec.training import Training

FORMAT = 2
UNTITLED = "Untitled experiment"
WORDS = ("title", "description", "lesson")  # the fields that no run depends on


class TestSet(Frozen):
    """Held-out examples from the task with some settings changed."""

    __test__ = False  # not one of pytest's
    name: str = Field(min_length=1, max_length=60)
    task: Overrides = Field(default_factory=dict)


class Variant(Frozen):
    """The same race again, with some task or training settings changed."""

    name: str = Field(min_length=1, max_length=60)
    task: Overrides = Field(default_factory=dict)
    training: Overrides = Field(default_factory=dict)


class Experiment(Frozen):
    """A task, the models that race on it, and how they are trained."""

    most_models: ClassVar[int] = limits.MODELS
    format: int = Field(FORMAT, ge=1)
    title: str = Field(UNTITLED, max_length=200)
    description: str = Field("", max_length=2000)
    race_name: str = Field("Main", min_length=1, max_length=60)  # beside the variants' names
    task: TaskField
    training: Training = Field(default_factory=Training)
    tests: tuple[TestSet, ...] = Field((), max_length=limits.TEST_SETS)
    variants: tuple[Variant, ...] = Field((), max_length=limits.VARIANTS)
    models: tuple[Model, ...] = Field((), max_length=limits.MODELS)
    lesson: Lesson | None = None
    study: Study | None = None
    # The plug-ins' rewards that its settings name, with the code that they had when it was read.
    _own_rewards: tuple[RewardSpec, ...] = ()

    @field_validator("models", mode="before")
    @classmethod
    def _name_and_colour(cls, models: Any) -> Any:
        """Fix names and colours now, so that they stay when another model is removed."""
        if not isinstance(models, list | tuple):
            return models
        given = [_given_settings(model) for model in models[: cls.most_models + 1]]
        taken = [canonical_word(str(model.get("colour"))) for model in given]
        free = (colour for colour in COLOURS * 2 if colour not in taken)
        filled = []
        for number, (model, known) in enumerate(zip(models, given, strict=False), 1):
            if isinstance(model, Mapping):
                model = dict(model)
                if "name" not in known:
                    model["name"] = f"Model {number}"
                if "colour" not in known:
                    model["colour"] = next(free)
            filled.append(model)
        return filled

    @field_validator("models")
    @classmethod
    def _without_sizes_of_a_start(cls, models: tuple[Model, ...]) -> tuple[Model, ...]:
        """Those are in no run's key, so they may only follow from the start and the task."""
        for model, name in product(models, ("new_tokens", "start_positions")):
            if getattr(model, name):
                raise key_error(name, f"{name} follows from a model's start. Remove it.")
        return models

    @model_validator(mode="after")
    def _has_models(self) -> Self:
        if not (self.models or self.task.own_model):
            raise key_error("models", '"models" is missing or empty. Add at least one [[models]].')
        return self

    @model_validator(mode="after")
    def _settle_tasks(self) -> Self:
        """Fix what a start decides about a race's task, since all models of the race share that.

        A task that has changed may settle that of a race whose models start from it.
        """
        while any(model.start for model in self.models) and (changes := self._first_unsettled()):
            vars(self).update(changes)
        return self

    def _first_unsettled(self) -> dict[str, Any]:
        """The task or the variants, with one task settled; nothing if all are."""
        tasks = {self.race_name: self.task}
        for variant in self.variants:
            with suppress(BadInputError):  # which `plan.problems` reports in its place
                tasks.setdefault(variant.name, task_with(self.task, variant.task))
        for (race, task), model in product(tasks.items(), self.models):
            origin = _origin_of_start(model, race, tasks) if model.runs_in(race) else None
            if not (origin and (settings := task.settings_for_start(origin))):
                continue
            if race == self.race_name:
                return {"task": task.but(**settings)}
            variants = (
                x.but(task=x.task | settings) if x.name == race else x for x in self.variants
            )
            return {"variants": tuple(variants)}
        return {}

    @model_validator(mode="after")
    def _with_present_rewards(self) -> Self:
        self._own_rewards = self._rewards_named(())
        return self

    def _rewards_named(self, known: Iterable[RewardSpec]) -> tuple[RewardSpec, ...]:
        """Each is one of those `known`, or else as its plug-in defines it now."""
        overrides = [each.training.get("reward") for each in self.variants]
        overrides += [each.training.get("reward") for each in self.models]
        names = {self.training.reward, *(canonical_word(str(x)) for x in overrides if x)}
        kept = {reward.kind: reward for reward in known}
        return tuple(filter(None, (kept.get(x) or REWARDS.own_named(x) for x in sorted(names))))

    @property
    def own_rewards(self) -> tuple[RewardSpec, ...]:
        return self._own_rewards

    def with_own_rewards(self, rewards: Iterable[RewardSpec]) -> Self:
        other = self.model_copy()
        other._own_rewards = self._rewards_named(rewards)
        return other

    def but(self, **changes: Any) -> Self:
        """Its rewards keep their code, as its layers do."""
        changed = super().but(**changes)
        return changed.with_own_rewards(self._own_rewards) if self._own_rewards else changed

    def index_of(self, model_name: str) -> int | None:
        return next((i for i, m in enumerate(self.models) if m.name == model_name), None)


def _origin_of_start(
    model: Model, race: str, tasks: Mapping[str, TaskSpec]
) -> TaskSpec | Lent | PretrainedModel | None:
    """The task that its start was trained on, that task's tokens, or the published model."""
    if model.start and model.start.is_in_experiment:
        return tasks.get(model.start.race or race)
    found = model.found_start
    if not (model.start and found):
        return None
    if isinstance(found.model, PretrainedModel):
        return found.model
    origin = _origin_of_start(found.model, race, {}) if found.model else None
    return origin or found.tokens


def _given_settings(value: Any) -> dict[str, Any]:
    if isinstance(value, Model):
        return {"colour": value.colour}
    return with_canonical_keys(value) if isinstance(value, Mapping) else {}


def refuse_newer_format(top: Mapping[str, Any]) -> None:
    if isinstance(version := top.get("format"), int) and version > FORMAT:
        raise BadInputError(
            f"format: this is format {version}, and this Attention Explorer reads up to "
            f"{FORMAT}. Install a newer one."
        )


def read_experiment(data: Mapping[str, Any], kind: type[Experiment] = Experiment) -> Experiment:
    """Check each field of plain data. Whether the fields fit together is `plan.problems`'s job."""
    top = _given_settings(data)
    refuse_newer_format(top)
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        models = top.get("models")
        tables = map(_given_settings, models) if isinstance(models, list | tuple) else ()
        names = [str(m.get("name", f"Model {i}"))[:60] for i, m in enumerate(tables, 1)]
        raise BadInputError.of(problems_in(error), names) from None


class _OneTask(Frozen):
    task: TaskField


def task_with(task: TaskSpec, changes: Mapping[str, Any]) -> TaskSpec:
    """The task with some settings changed. Another `kind` starts from that kind's defaults."""
    changes = _given_settings(with_canonical_kind(changes))
    kept = task.model_dump() if changes.get("kind", task.kind) == task.kind else {}
    data = {"task": kept | changes}
    try:
        with TASKS.preferring({task.kind: type(task)}):  # a plug-in may have changed since
            return _OneTask.model_validate(data).task
    except ValidationError as error:
        raise BadInputError.of(problems_in(error)) from None


def training_with(training: Training, changes: Mapping[str, Any]) -> Training:
    if not changes:
        return training
    try:
        return training.but(**_given_settings(changes))
    except ValidationError as error:
        found = [problem.under("training") for problem in problems_in(error)]
        raise BadInputError.of(found) from None
