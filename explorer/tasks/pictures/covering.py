"""Covering a part of a picture. Influence, second pictures and the canvas all do it in this way."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import product

import numpy as np

from explorer.spec.patches import PatchGrid, Pixels
from explorer.spec.task import TaskSpec
from explorer.tasks.pictures.task import PictureTask
from explorer.tasks.registry import task_of
from explorer.tasks.task import Task

Box = tuple[int, int, int, int]  # top, left, bottom and right, in pixels

GREY = 128
_PICTURES = 32  # in which the background is looked for
_BACKGROUND_SHARE = 1 / 4  # of their pixels, at least
# A published vision transformer calls a photo of a cup the same whichever sixteenth is covered.
_COVER_SHARE = 3 / 7  # of a photo's side
_COVERS_ACROSS = 5


def as_pictures(task: Task[TaskSpec]) -> PictureTask[TaskSpec]:
    """For code that only pictures reach."""
    assert isinstance(task, PictureTask)
    return task


def squares_of(task: PictureTask[TaskSpec]) -> PatchGrid:
    """The task's usual patches. They are the same for all models, however those cut the picture."""
    return replace(task.grid, side=task.usual_patch)


def cells_of(task: PictureTask[TaskSpec]) -> PatchGrid | None:
    """The squares that each have an answer, where the task has those."""
    return replace(task.grid, side=task.grid.width // task.cells) if task.cells else None


@lru_cache(maxsize=16)
def background_of(spec: TaskSpec) -> tuple[int, ...] | None:
    """The plain colour that a task's things are drawn on. None if its pictures are photos."""
    task = as_pictures(task_of(spec))
    if task.has_open_end:  # it has no pictures of its own, and is shown anything
        return None
    pixels = task.pixels_of(task.fixed_held_out.tokens[:_PICTURES]).reshape(-1, task.grid.channels)
    colours, counts = np.unique(pixels, axis=0, return_counts=True)
    is_plain = counts.max() >= _BACKGROUND_SHARE * len(pixels)
    return tuple(colours[counts.argmax()].tolist()) if is_plain else None


def covered(task: PictureTask[TaskSpec], pixels: Pixels, box: Box) -> Pixels:
    """A copy with the box hidden: by the background on drawn things, and by grey on photos."""
    (top, left, bottom, right), copy = box, pixels.copy()
    copy[top:bottom, left:right] = background_of(task.spec) or GREY
    return copy


def covers_for(task: PictureTask[TaskSpec]) -> list[Box]:
    """Each square alone. On photos, larger covers that overlap, and first those far apart."""
    squares = squares_of(task)
    if background_of(task.spec):
        return [box for position in range(squares.length) if (box := squares.box(position))]
    downs, acrosses = (_spans(count, squares.side) for count in (squares.rows, squares.columns))
    pairs = sorted(
        product(enumerate(downs), enumerate(acrosses)), key=lambda x: x[0][0] % 2 + x[1][0] % 2 > 0
    )
    return [(top, left, bottom, right) for (_, (top, bottom)), (_, (left, right)) in pairs]


def _spans(count: int, side: int) -> Sequence[tuple[int, int]]:
    """Where covers begin and end along one side of a photo, which has `count` squares."""
    wide = max(1, round(_COVER_SHARE * count))
    starts = np.unique(np.linspace(0, count - wide, _COVERS_ACROSS).round().astype(np.int64))
    return [(side * start, side * (start + wide)) for start in starts.tolist()]
