"""The atlas: every family of architecture against every task."""

from explorer.files.experiments import load_experiment
from explorer.files.presets import FOLDER
from explorer.spec.experiment import Experiment
from explorer.spec.task import TASKS
from explorer.sweeps.axis import Axis

NAME = "atlas"


def atlas() -> tuple[Experiment, list[Axis]]:
    """Each task has its default settings. A table is left out: it has no examples of its own."""
    kinds = tuple(
        kind for kind, spec in TASKS.items() if "file" not in spec.model_fields and kind != "dates"
    )
    return load_experiment(FOLDER / "sweeps" / f"{NAME}.toml"), [Axis("task.kind", kinds)]
