"""What one head usually does, over held-out examples."""

from functools import partial

import numpy as np

from explorer.analysis.questions import MeasureHabits
from explorer.api.answers.array import Numbers
from explorer.api.answers.viewed import Viewed
from explorer.api.figure import Figure
from explorer.drawing.arranging import headed, in_a_row
from explorer.drawing.heat_map import draw_map
from explorer.drawing.patch_picture import draw_patch_picture
from explorer.figures import picture_weights, vectors
from explorer.spec.model import HeadName


class Habits(Numbers):
    """As an array, it is `looks_for`: the mean weight by `queries` and `keys`, NaN if never met.

    `copies` is what reading each key adds to each logit; None for an encoder, and on pictures.
    """

    _axes = "(queries, keys)"

    def __init__(self, viewed: Viewed, head: HeadName) -> None:
        self._head, self._found = head, (found := viewed.ask(MeasureHabits(*head)))
        super().__init__(found.looks_for, viewed)
        self.queries, self.keys = found.queries, found.keys
        self.looks_for, self.copies = found.looks_for, found.copies

    def figure(self) -> Figure:
        model, task, found = self._subject.model, self._subject.shown.task, self._found
        if grid := model.grid_before(self._head[0], task.shape):
            wall = partial(picture_weights.draw_habits, self.looks_for, grid)
            offsets = partial(draw_patch_picture, picture_weights.by_offset(self.looks_for, grid))
            draw = in_a_row([wall, headed(picture_weights.OFFSETS_TITLE, offsets)])
            title = picture_weights.habits_title(model, self._head)
            note = f"{picture_weights.habits_key(found)} Right: {picture_weights.OFFSETS_KEY}"
        else:
            pictures = vectors.habit_pictures(found, task.classes)
            maps = [partial(draw_map, picture) for picture in pictures]
            draw = in_a_row(maps, vectors.habit_shares(pictures))
            title = vectors.habits_title(model, self._head)
            note = vectors.about_tokens(task, found)
            if np.isnan(self.looks_for).any():
                note += " Hatched: never met."
        return self._subject.figure(draw, title, 900, 430, note)
