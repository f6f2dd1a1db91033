"""Between a picture as it is drawn and as the models get it, where a task shuffles its pixels."""

from typing import Any

from explorer.spec.patches import Pixels
from explorer.tasks.kinds.shapes import Shapes
from explorer.tasks.pictures.task import PictureTask


def is_shuffled(task: PictureTask[Any]) -> bool:
    return isinstance(task, Shapes) and task.spec.shuffled


def as_drawn(task: PictureTask[Any], given: Pixels) -> Pixels:
    return task.unshuffled(given) if isinstance(task, Shapes) else given


def as_given(task: PictureTask[Any], drawn: Pixels) -> Pixels:
    return task.shuffled(drawn) if isinstance(task, Shapes) else drawn
