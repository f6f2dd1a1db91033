"""Shifting and mirroring training pictures at random. Each takes and gives pixels and labels."""

import numpy as np
from numpy.typing import NDArray

from explorer.spec.patches import Pixels
from explorer.tasks.task import Ints, Random

_USUAL_SHIFT = 8  # a picture without blank margins moves by up to one in so many of its pixels


def mirrored(pixels: Pixels, labels: Ints, cells: int, random: Random) -> tuple[Pixels, Ints]:
    """Half of them have left and right swapped. A cell's label goes with its cell."""
    swaps = random.random(len(pixels)) < 0.5
    pixels = np.where(swaps[:, None, None, None], pixels[:, :, ::-1], pixels)
    if cells:
        swapped = labels.reshape(-1, cells, cells)[:, :, ::-1].reshape(labels.shape)
        labels = np.where(swaps[:, None], swapped, labels)
    return pixels, labels


def shifted(pixels: Pixels, labels: Ints, cells: int, random: Random) -> tuple[Pixels, Ints]:
    if cells:
        return cells_shifted(pixels, labels, cells, random)
    return pictures_shifted(pixels, random), labels


def cells_shifted(pixels: Pixels, labels: Ints, cells: int, random: Random) -> tuple[Pixels, Ints]:
    """Each picture moves by whole cells, and wraps round."""
    count, height, width, _ = pixels.shape
    each, cell = np.arange(count)[:, None, None], np.arange(cells)
    down, right = random.integers(cells, size=(2, count, 1, 1))
    by_cell = labels.reshape(count, cells, cells)
    labels = by_cell[each, (cell[:, None] - down) % cells, (cell - right) % cells]
    rows = (np.arange(height)[:, None] - down * (height // cells)) % height
    columns = (np.arange(width) - right * (width // cells)) % width
    return pixels[each, rows, columns], labels.reshape(count, -1)


def pictures_shifted(pixels: Pixels, random: Random) -> Pixels:
    """A thing on black moves anywhere within its picture, and a full picture moves a little.

    What comes into view is black.
    """
    each, lit = np.arange(len(pixels))[:, None, None], pixels.max(axis=3) > 0
    rows, columns = _lines_read(lit.max(axis=2), random), _lines_read(lit.max(axis=1), random)
    with_black = np.pad(pixels, ((0, 0), (0, 1), (0, 1), (0, 0)))
    return with_black[each, rows[:, :, None], columns[:, None]]


def _lines_read(lit: NDArray[np.bool_], random: Random) -> Ints:
    """For each row or column of the shifted pictures, the one that it shows; −1 for black."""
    size = lit.shape[1]
    before, after = lit.argmax(axis=1), lit[:, ::-1].argmax(axis=1)
    usual = max(1, size // _USUAL_SHIFT)
    has_room = before + after >= 2 * usual
    least, most = np.where(has_room, -before, -usual), np.where(has_room, after, usual)
    lines = np.arange(size) - random.integers(least, most + 1)[:, None]
    return np.where((lines >= 0) & (lines < size), lines, -1)
