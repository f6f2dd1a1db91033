"""A few of a task's pictures in a row, each with its right answer."""

from typing import Any

import numpy as np

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.figures.example_picture import ExamplePicture, draw_example_picture, draw_pixels
from explorer.tasks.pictures.task import PictureTask
from explorer.tasks.task import Batch
from widgets.kit import theme
from widgets.kit.painting import Painted

_GAP = 4


class PictureExamples(Painted):
    def __init__(self) -> None:
        super().__init__()
        self._task: PictureTask[Any] | None = None
        self._examples: Batch | None = None
        self.setAccessibleName("Examples of the task")

    def show_examples(self, task: PictureTask[Any], held_out: Batch) -> None:
        """They are of different classes, as far as there are some."""
        self.setFixedHeight(theme.px(88 if task.cells else 56))
        if task is self._task:
            return
        firsts = np.unique(held_out.targets[:, 0], return_index=True)[1]
        self._task, self._examples = task, held_out[:3] if task.cells else held_out[firsts[:6]]
        names = (task.classes[target] for target in self._examples.targets[:, 0])
        self.setAccessibleDescription("" if task.cells else f"Pictures of {', '.join(names)}")
        self.update()

    def draw(self, drawing: Drawing) -> None:
        task, examples, size = self._task, self._examples, theme.px(11)
        if not task or not examples:
            return
        across, top = (self.width() + _GAP) / len(examples) - _GAP, self.height() - 1.6 * size
        scale = min(across / task.grid.width, top / task.grid.height)
        width, height, y = scale * task.grid.width, scale * task.grid.height, top + 0.8 * size
        for index, tokens in enumerate(examples.tokens):
            place = Rect(
                index * (across + _GAP) + (across - width) / 2, top - height, width, height
            )
            if task.cells:
                draw_example_picture(ExamplePicture.of(task, tokens), drawing, place)
            else:
                draw_pixels(task.pixels_of(tokens), drawing, place)
                name = task.classes[examples.targets[index, 0]]
                drawing.text(
                    (place.centre_x, y), name, size, "good", "centre", most=across, least=9
                )
        if task.cells:
            drawing.text(
                (0, y), ExamplePicture.of(task, examples.tokens[0]).right_answer, size, "muted"
            )
