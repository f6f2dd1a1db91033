"""The atlas: every family of architecture against every task."""

from explorer.files.experiments import load_experiment
from explorer.files.presets import FOLDER
from explorer.spec.experiment import Experiment
from explorer.spec.task import TASKS, FromFile
from explorer.sweeps.axis import Axis
from explorer.tasks.registry import task_of

NAME = "atlas"


def atlas() -> tuple[Experiment, list[Axis]]:
    """Each task has its default settings. Left out are those that read files or need a decoder."""
    made = {kind: spec.model_validate({}) for kind, spec in TASKS.items()}
    built_in = {kind: spec for kind, spec in made.items() if not isinstance(spec, FromFile)}
    kinds = tuple(kind for kind, spec in built_in.items() if not task_of(spec).sequence)
    return load_experiment(FOLDER / "sweeps" / f"{NAME}.toml"), [Axis("task.kind", kinds)]
