"""Second pictures for patching: as like the first as can be, but with another answer."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from explorer.spec.patches import Pixels
from explorer.spec.task import TaskSpec
from explorer.tasks.pictures.covering import covered, covers_for
from explorer.tasks.pictures.task import PictureTask
from explorer.tasks.task import Ints

_MOST = 12


def second_pictures(task: PictureTask[TaskSpec], tokens: Ints, answer: int) -> list[Ints]:
    """The most telling first."""
    pixels = task.pixels_of(tokens)
    if task.has_open_end:
        found = _with_a_part_covered(task, pixels)
    else:
        label = int(np.ravel(task.labels_of(pixels))[answer])
        found = _with_a_cell_replaced(task, pixels, answer, label)
        found += _nearest_with_another_label(task, pixels, answer, label)
    return [task.tokens_of(each) for each in found if (each != pixels).any()][:_MOST]


def _with_a_part_covered(task: PictureTask[TaskSpec], pixels: Pixels) -> list[Pixels]:
    """Where no answer is known. The middle comes first, where most photos have their thing."""
    height, width, _ = task.size
    middle = height // 7, width // 7, height - height // 7, width - width // 7
    return [covered(task, pixels, box) for box in (middle, *covers_for(task)[: _MOST - 1])]


def _nearest_with_another_label(
    task: PictureTask[TaskSpec], pixels: Pixels, answer: int, label: int
) -> list[Pixels]:
    """Of the held-out pictures. A drawn thing's nearest is one that stands in the same place."""
    examples = task.fixed_held_out
    differs = examples.scored[:, answer] & (examples.targets[:, answer] != label)
    others = task.pixels_of(examples.tokens[differs])
    distances = abs(others.astype(np.int16) - pixels).sum(axis=(1, 2, 3))
    return list(others[np.argsort(distances, kind="stable")[:_MOST]])


def _with_a_cell_replaced(
    task: PictureTask[TaskSpec], pixels: Pixels, answer: int, label: int
) -> list[Pixels]:
    """Where cells have answers: another cell changes, so that the difference has to travel."""
    if not task.cells:
        return []
    height, width = (side // task.cells for side in task.size[:2])
    corners = product(range(0, task.size[0], height), range(0, task.size[1], width))
    cells = [np.s_[top : top + height, left : left + width] for top, left in corners]
    strangers = task.pixels_of(task.fixed_held_out.tokens[-1])
    things = [pixels[cells[answer]], *(strangers[cell] for cell in cells)]

    def changed(index: int) -> Iterator[Pixels]:
        for thing in things:
            second = pixels.copy()
            second[cells[index]] = thing
            if 0 <= np.ravel(task.labels_of(second))[answer] != label:
                yield second

    firsts = (next(changed(index), None) for index in range(len(cells)) if index != answer)
    return [second for second in firsts if second is not None]
