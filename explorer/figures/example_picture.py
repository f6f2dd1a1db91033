"""The example of a task of pictures, with its right answer and whatever covers it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing, Photo
from explorer.drawing.patch_picture import PatchPicture, bitmap_of, patch_box
from explorer.drawing.theme import Colour
from explorer.spec.patches import PatchGrid, Pixels
from explorer.tasks.pictures.covering import Box, cells_of
from explorer.tasks.pictures.task import PictureTask
from explorer.tasks.task import Ints

# These lie on the picture, and so are the same in both themes.
_GREEN = Colour(74, 222, 128)
_BORDER = Colour(58, 67, 84)
_COVER = Colour(150, 160, 180, 0.9)
_LINES = Colour(140, 150, 170, 0.35)


@dataclass(frozen=True, eq=False)
class ExamplePicture:
    task: PictureTask[Any]
    pixels: Pixels  # as they are drawn, before the task shuffles any
    covers: tuple[Box, ...] = ()

    @staticmethod
    def of(task: PictureTask[Any], tokens: Ints) -> "ExamplePicture":
        return ExamplePicture(task, task.as_drawn(task.pixels_of(tokens)))

    @cached_property
    def labels(self) -> list[int]:
        return [int(x) for x in np.ravel(self.task.labels_of(self.task.as_given(self.pixels)))]

    @property
    def framed(self) -> list[int]:
        """Where each cell has an answer: the cells whose right answer is the last class."""
        last = len(self.task.classes) - 1 if self.task.cells else None
        return [cell for cell, label in enumerate(self.labels) if label == last]

    @property
    def right_answer(self) -> str:
        """In a few words."""
        if self.task.has_open_end:  # no picture ever has one
            return "The picture that it is given"
        if max(self.labels) < 0:
            return "No right answer is known"
        if self.task.cells:
            return f"Green frame: {self.task.classes[-1]}"
        return f"Right answer: {self.task.classes[self.labels[0]]}"


def box_in(place: Rect, pixels: Pixels, box: Box) -> Rect:
    """Where a part of the picture is drawn."""
    top, left, bottom, right = (edge * place.width / pixels.shape[1] for edge in box)
    return Rect.between(left, top, right, bottom).translated(place.left, place.top)


def draw_pixels(pixels: Pixels, drawing: Drawing, place: Rect) -> None:
    drawing.marks.append(Photo(place, bitmap_of(PatchPicture(pixels))))


def draw_grid_lines(grid: PatchGrid, drawing: Drawing, place: Rect) -> None:
    side = grid.side * place.width / grid.width
    if side < 7:  # lines would hide the picture
        return
    for y in (place.top + row * side for row in range(1, grid.rows)):
        drawing.line([(place.left, y), (place.right, y)], _LINES, 1, flat_ends=True)
    for x in (place.left + column * side for column in range(1, grid.columns)):
        drawing.line([(x, place.top), (x, place.bottom)], _LINES, 1, flat_ends=True)


def draw_border(drawing: Drawing, place: Rect, width: float) -> None:
    """Around the place, or what is drawn at its edge would melt into a white page."""
    drawing.rectangle(place.adjusted(-width, -width, width, width), _BORDER, None, 1.5 * width)


def draw_example_picture(example: ExamplePicture, drawing: Drawing, place: Rect) -> None:
    """It fills the `place`, which must have its shape."""
    draw_pixels(example.pixels, drawing, place)
    width = max(1.0, place.width / 130)
    if cells := cells_of(example.task):
        draw_grid_lines(cells, drawing, place)
        for box in filter(None, (patch_box(cells, cell, place) for cell in example.framed)):
            drawing.rectangle(
                box.adjusted(width, width, -width, -width), None, _GREEN, width, width
            )
    for cover in example.covers:  # a black patch on black would not show
        box = box_in(place, example.pixels, cover).adjusted(1, 1, -1, -1)
        drawing.rectangle(box, None, _COVER, 0, 1)
        drawing.line([(box.left, box.bottom), (box.right, box.top)], _COVER, 1)
