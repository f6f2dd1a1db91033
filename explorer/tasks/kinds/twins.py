"""Saying of each thing in a picture whether there is another of its kind."""

from typing import Literal

import numpy as np

from explorer.spec.fields import did_you_mean
from explorer.spec.patches import PatchGrid, Pixels
from explorer.spec.problems import BadInputError
from explorer.spec.task import OnPictures
from explorer.tasks.pictures.drawings import SIDE, THINGS, drawings, recognised_either_way
from explorer.tasks.pictures.task import AS_TEXT, PictureTask
from explorer.tasks.task import CUE, SOURCE, UNSCORED, Batch, Ints, Random, distinct_numbers

_ACROSS = 3
_CELLS = PatchGrid(_ACROSS * SIDE, _ACROSS * SIDE, 1, SIDE)
_THINGS_SHOWN = 5  # so that 1 − (5/6)⁴ of them have a twin, which is about half
_EMPTY, _UNKNOWN = -1, -2  # what a cell may hold, besides one of the things


class TwinsSpec(OnPictures):
    """Five things stand in nine cells. Say of each whether there is another of its kind."""

    title = "Twins"
    rank = 31
    kind: Literal["twins"] = "twins"


class Twins(PictureTask[TwinsSpec]):
    """In "cup . key / . fish . / tree . cup", the two cups are twins and the rest are alone."""

    pooled = False
    cells = _ACROSS
    size = (_CELLS.height, _CELLS.width, 1)
    usual_patch = SIDE
    classes = ("alone", "twin")
    order_matters = False

    def pictures(self, random: Random, rows: int, held_out: bool) -> tuple[Pixels, Ints]:
        bank = drawings(held_out)
        things = random.integers(len(bank), size=(rows, _ACROSS**2))
        drawn = bank[things, random.integers(bank.shape[1], size=things.shape)]
        is_empty = distinct_numbers(random, rows, _ACROSS**2, _ACROSS**2) >= _THINGS_SHOWN
        things[is_empty], drawn[is_empty] = _EMPTY, 0
        by_line = drawn.reshape(rows, _ACROSS, _ACROSS, SIDE, SIDE).swapaxes(2, 3)
        return by_line.reshape(rows, *self.size), _labels(things)

    def labels_of(self, pixels: Pixels) -> Ints:
        return _labels(_things_in(pixels))

    def needs(self, tokens: Ints) -> Ints:
        """A thing needs itself and its twins. To be sure that it has none, it needs all things."""
        pixels = self.pixels_of(tokens)
        things = _things_in(pixels)
        cell_of_pixel = np.arange(_CELLS.length).reshape(_ACROSS, _ACROSS)
        cell_of_pixel = cell_of_pixel.repeat(SIDE, axis=0).repeat(SIDE, axis=1)[:, :, None]
        ink = (cell_of_pixel == np.arange(_CELLS.length)[:, None, None, None]) & (pixels > 0)
        patches = self.grid.cut(ink).sum(axis=2) > 0  # (cells, length): those that hold each thing

        needs = np.zeros(patches.shape, dtype=np.int64)
        for cell in np.flatnonzero(_labels(things) != UNSCORED):
            twins = things == things[cell]
            twins[cell] = False
            needs[cell, patches[cell] if twins.any() else patches.any(axis=0)] = CUE
            needs[cell, patches[twins].any(axis=0)] = SOURCE
        return needs

    def default_answer_index(self, solved: Batch) -> int:
        """A thing that has a twin, if any has."""
        return int(solved.targets[0].argmax())

    def parse(self, text: str) -> Ints:
        """Also reads the nine cells by name, row by row, with a dot for an empty one."""
        if text.strip().startswith(AS_TEXT):
            return super().parse(text)
        names = text.lower().replace("/", " ").split()
        if len(names) != _CELLS.length:
            raise BadInputError('Name all nine cells, as in "cup . key / . fish . / tree . cup".')
        drawn = np.zeros((_CELLS.length, SIDE, SIDE), np.uint8)
        for cell, name in enumerate(names):
            if name in THINGS:  # twins are different drawings of one thing
                drawn[cell] = drawings(True)[THINGS.index(name), names[:cell].count(name)]
            elif name != ".":
                raise BadInputError(
                    f'This task has no drawing of "{name[:30]}". {did_you_mean(name, THINGS)}'
                )
        return self.tokens_of(_CELLS.join(drawn.reshape(_CELLS.length, -1)))


def _things_in(pixels: Pixels) -> Ints:
    """What each cell holds."""
    things = np.full(_CELLS.length, _EMPTY)
    for index, cell in enumerate(_CELLS.cut(pixels).reshape(-1, SIDE, SIDE)):
        if cell.any():
            thing = recognised_either_way(cell)
            things[index] = _UNKNOWN if thing is None else thing
    return things


def _labels(things: Ints) -> Ints:
    """(…, cells). Beside a drawing that is not known, no thing is sure to be alone."""
    has_twin = (things[..., :, None] == things[..., None, :]).sum(axis=-1) > 1
    is_sure = has_twin | ~(things == _UNKNOWN).any(axis=-1, keepdims=True)
    return np.where((things >= 0) & is_sure, has_twin.astype(np.int64), UNSCORED)
