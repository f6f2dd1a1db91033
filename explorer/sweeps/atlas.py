"""The atlas: every family of architecture against every task."""

from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field

from explorer.files.opening import load_experiment
from explorer.files.presets import PRESETS_FOLDER
from explorer.spec import limits
from explorer.spec.experiment import Experiment
from explorer.spec.model import Model
from explorer.spec.task import TASKS, FromFile, OnPictures
from explorer.sweeps.axis import Axis
from explorer.tasks.kinds.pretrained import PretrainedSpec
from explorer.tasks.registry import task_of

ATLAS_NAME = "atlas"
_FILES = ("atlas.toml", "atlas-recent.toml")  # the first also has the title and the training


class Atlas(Experiment):
    """It has more models than a race has colours, so it is only swept, and never opened whole."""

    most_models: ClassVar[int] = len(_FILES) * limits.MODELS
    models: tuple[Model, ...] = Field(min_length=1, max_length=most_models)


def atlas() -> tuple[Experiment, list[Axis]]:
    """The tasks of sequences that need no file and no decoder, with their default settings."""
    generated = (
        x
        for x in TASKS.built_in.items()
        if not issubclass(x[1], FromFile | OnPictures | PretrainedSpec)
    )
    built_in = {kind: spec.model_validate({}) for kind, spec in generated}
    kinds = tuple(kind for kind, spec in built_in.items() if not task_of(spec).sequence)
    parts = [load_experiment(PRESETS_FOLDER / "sweeps" / name) for name in _FILES]
    models = [model for part in parts for model in part.models]
    return Atlas.model_validate(dict(parts[0]) | {"models": models}), [Axis("task.kind", kinds)]


def with_atlas_axis(given: Sequence[Axis]) -> list[Axis]:
    """The atlas's own axis of tasks comes first, unless one of the given axes replaces it."""
    own = [axis for axis in atlas()[1] if all(axis.path != other.path for other in given)]
    return [*own, *given]


def race_with_model(cell: Experiment, index: int) -> Experiment:
    """As many of a cell's models as one race can have: the first or the last, with this one."""
    models = (
        cell.models[: limits.MODELS] if index < limits.MODELS else cell.models[-limits.MODELS :]
    )
    return Experiment.model_validate(dict(cell) | {"models": models})
