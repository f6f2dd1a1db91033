"""Naming one drawn thing in a small picture."""

import re
from functools import cached_property
from typing import Any, Literal

import numpy as np

from explorer.spec.fields import did_you_mean, setting
from explorer.spec.patches import Pixels
from explorer.spec.problems import BadInputError
from explorer.spec.task import OnPictures
from explorer.tasks.pictures import drawings
from explorer.tasks.pictures.task import AS_TEXT, PictureTask
from explorer.tasks.task import SOURCE, UNSCORED, Batch, Ints, Random

_PICTURE = 16
_ROOM = _PICTURE - drawings.SIDE
# The least and the most pixels that lie above a drawing, and to its left.
_MARGINS = {"anywhere": (0, _ROOM), "top_left": (0, 2), "bottom_right": (_ROOM - 2, _ROOM)}
_SHORT_NAME = re.compile(r"(mirrored\s+)?(\w+)(?:\s+at\s+(\d{1,3})\s*,\s*(\d{1,3}))?")


class ShapesSpec(OnPictures):
    """A picture shows one of six things. Name it."""

    title = "Shapes"
    rank = 30
    kind: Literal["shapes"] = "shapes"
    place: Literal["anywhere", "top_left", "bottom_right"] = setting(
        "anywhere", "Where in the picture the thing stands."
    )
    things: Literal["objects", "letters"] = setting(
        "objects", "A cup, glass, house, fish, tree or key; or the letters b, d, e, h, k and s."
    )
    mirrored: bool = setting(False, "Every thing faces the other way.")
    shuffled: bool = setting(False, "Rearrange the pixels of every picture, in one fixed order.")

    def likely_tests(self) -> list[tuple[str, dict[str, Any]]]:
        tests: list[tuple[str, dict[str, Any]]] = []
        if self.place != "anywhere":
            other = "top_left" if self.place == "bottom_right" else "bottom_right"
            tests.append(("Other corner", {"place": other}))
        return [*tests, ("Mirrored", {"mirrored": not self.mirrored})]


class Shapes(PictureTask[ShapesSpec]):
    """The picture "cup at 1, 1" has a cup in its top left corner, and the one answer cup."""

    size = (_PICTURE, _PICTURE, 1)
    usual_patch = 4

    def __init__(self, spec: ShapesSpec) -> None:
        super().__init__(spec)
        self.classes = drawings.LETTERS if spec.things == "letters" else drawings.THINGS

    @cached_property
    def pixel_order(self) -> Ints | None:
        """For each pixel of a shuffled picture, the one of the drawn picture that it shows."""
        if not self.spec.shuffled:
            return None
        return np.argsort(np.random.PCG64(0).random_raw(_PICTURE**2))

    def pictures(self, random: Random, rows: int, held_out: bool) -> tuple[Pixels, Ints]:
        bank = drawings.drawings(held_out, self.classes)
        labels = random.permutation(len(bank))[random.permutation(rows) % len(bank)]  # balanced
        drawn = bank[labels, random.integers(bank.shape[1], size=rows)]
        if self.spec.mirrored:
            drawn = drawn[:, :, ::-1]
        least, most = _MARGINS[self.spec.place]
        tops, lefts = random.integers(least, most + 1, size=(2, rows))
        return self.as_given(_placed(drawn, tops, lefts)), labels

    def labels_of(self, pixels: Pixels) -> Ints:
        grey = self.as_drawn(pixels)[:, :, 0]
        if self.spec.things == "objects":
            label = drawings.recognised_either_way(grey)
        else:  # a letter that faces the wrong way is another letter, or none
            label = drawings.recognised(grey[:, ::-1] if self.spec.mirrored else grey, self.classes)
        return np.array([UNSCORED if label is None else label])

    def needs(self, tokens: Ints) -> Ints:
        if self.solve(tokens[None]).item() == UNSCORED:
            return super().needs(tokens)
        return np.where(tokens.any(axis=1), SOURCE, 0)[None]

    def trivial_guesses(self, tokens: Ints) -> dict[str, Ints]:
        usual_ink = drawings.drawings(False, self.classes).sum(axis=(2, 3)).mean(axis=1)
        nearest = np.abs(tokens.sum(axis=(1, 2))[:, None] - usual_ink).argmin(axis=1)
        return {"by the amount of ink": nearest[:, None]}

    def augmented(self, batch: Batch, augmentations: tuple[str, ...], random: Random) -> Batch:
        """It is the thing that moves, and not its shuffled pixels."""
        if not self.spec.shuffled:
            return super().augmented(batch, augmentations, random)
        drawn = self.labelled(self.as_drawn(self.pixels_of(batch.tokens)), batch.targets)
        moved = super().augmented(drawn, augmentations, random)
        return self.labelled(self.as_given(self.pixels_of(moved.tokens)), moved.targets)

    def parse(self, text: str) -> Ints:
        """Also reads "cup", "mirrored cup" and "cup at 1, 9": its top row and its left column."""
        if text.strip().startswith(AS_TEXT):
            return super().parse(text)
        if not (named := _SHORT_NAME.fullmatch(text.strip().lower())):
            raise BadInputError(f'Name a thing and its place, as in "{self.classes[0]} at 1, 1".')
        mirrored, name, row, column = named.groups()
        if name not in self.classes:
            raise BadInputError(
                f'This task has no drawing of "{name[:30]}". {did_you_mean(name, self.classes)}'
            )
        if row is None:
            top = left = sum(_MARGINS[self.spec.place]) // 2
        else:
            top, left = int(row) - 1, int(column) - 1
        if not (0 <= top <= _ROOM and 0 <= left <= _ROOM):
            raise BadInputError(f"A thing's row and column must lie between 1 and {_ROOM + 1}.")
        drawn = drawings.drawings(True, self.classes)[self.classes.index(name), :1]
        if bool(mirrored) != self.spec.mirrored:
            drawn = drawn[:, :, ::-1]
        picture = _placed(drawn, np.array([top]), np.array([left]))[0]
        return self.tokens_of(self.as_given(picture))

    @property
    def is_shuffled(self) -> bool:
        return self.spec.shuffled

    def as_given(self, pixels: Pixels) -> Pixels:
        return pixels if self.pixel_order is None else _reordered(pixels, self.pixel_order)

    def as_drawn(self, pixels: Pixels) -> Pixels:
        if self.pixel_order is None:
            return pixels
        return _reordered(pixels, np.argsort(self.pixel_order))


def _placed(drawn: Pixels, tops: Ints, lefts: Ints) -> Pixels:
    """Each drawing on a black picture of its own."""
    pixels = np.zeros((len(drawn), _PICTURE, _PICTURE, 1), np.uint8)
    each, lines = np.arange(len(drawn))[:, None, None], np.arange(drawings.SIDE)
    pixels[each, tops[:, None, None] + lines[:, None], lefts[:, None, None] + lines, 0] = drawn
    return pixels


def _reordered(pixels: Pixels, order: Ints) -> Pixels:
    return pixels.reshape(-1, len(order))[:, order].reshape(pixels.shape)
