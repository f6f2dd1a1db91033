"""One drawn thing in a small picture."""

from typing import Literal

import numpy as np

from explorer.spec.fields import setting
from explorer.spec.patches import Pixels
from explorer.spec.task import OnPictures
from explorer.tasks.pictures.drawings import SIDE, THINGS, drawings
from explorer.tasks.pictures.task import PictureTask
from explorer.tasks.task import UNSCORED, Ints, Random

_PICTURE = 16
_CORNERS = {"anywhere": (0, 8), "top_left": (0, 1), "bottom_right": (7, 8)}


class ShapesSpec(OnPictures):
    """A picture shows one of six things. Name it."""

    title = "Shapes"
    rank = 30
    kind: Literal["shapes"] = "shapes"
    place: Literal["anywhere", "top_left", "bottom_right"] = setting(
        "anywhere", "Where in the picture the thing stands."
    )


class Shapes(PictureTask[ShapesSpec]):
    size = (_PICTURE, _PICTURE, 1)
    usual_patch = 4
    classes = THINGS

    def pictures(self, random: Random, rows: int, held_out: bool) -> tuple[Pixels, Ints]:
        bank = drawings(held_out)
        labels = random.integers(len(bank), size=rows)
        drawn = bank[labels, random.integers(bank.shape[1], size=rows)]
        least, most = _CORNERS[self.spec.place]
        top, left = random.integers(least, most + 1, size=(2, rows, 1, 1))
        pixels, lines = np.zeros((rows, *self.size), np.uint8), np.arange(SIDE)
        pixels[np.arange(rows)[:, None, None], top + lines[:, None], left + lines, 0] = drawn
        return pixels, labels

    def labels_of(self, pixels: Pixels) -> Ints:
        return np.array([UNSCORED])
