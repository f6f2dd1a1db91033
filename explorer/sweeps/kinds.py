"""The kinds of task and of layer that are worth offering as a sweep's values."""

from explorer.spec import edits
from explorer.spec.experiment import Experiment
from explorer.spec.kinds import KindSpec
from explorer.spec.layers import LAYERS
from explorer.spec.problems import Where
from explorer.spec.task import TASKS, OnPictures

_NEED_A_FILE = ("table", "pictures", "pretrained")
_LIKELY_TASKS = ("lookup", "reverse", "sort", "shapes", "twins")
_LIKELY_LAYERS = ("attention", "gru", "conv")


def offered_kinds(experiment: Experiment, where: Where) -> dict[str, type[KindSpec]]:
    """The present one, and all that could stand in its place with their defaults."""
    now = edits.value_at(experiment, where)
    if where[-2] == "task":
        return {kind: x for kind, x in TASKS.items() if kind == now or kind not in _NEED_A_FILE}
    return {kind: x for kind, x in LAYERS.items() if "decoder" in where or not x.reads_encoder}


def suggested_kinds(experiment: Experiment, where: Where) -> list[str]:
    """The present one and up to two more."""
    likely: list[str] = list(_LIKELY_LAYERS)
    if where[-2] == "task":
        on_pictures = isinstance(experiment.task, OnPictures)
        likely = [x for x in _LIKELY_TASKS if issubclass(TASKS[x], OnPictures) == on_pictures]
    return list(dict.fromkeys([edits.value_at(experiment, where), *likely]))[:3]
