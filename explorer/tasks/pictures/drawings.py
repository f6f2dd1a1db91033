"""Small drawings of things and letters, each a little different from every other.

Only arithmetic that IEEE 754 fixes to the last bit is used, and the raw output of one random
generator. So the drawings are the same on every machine, and with every version of NumPy.
"""

from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from explorer.spec.patches import Pixels

Floats = NDArray[np.float64]
Stroke = list[tuple[float, float]]  # the corners of a line, as (x, y) in pixels

SIDE = 8
THINGS = ("cup", "glass", "house", "fish", "tree", "key")
LETTERS = ("b", "d", "e", "h", "k", "s")  # b and d are each other's mirror images

_TRAINING, _HELD_OUT = 400, 100  # drawings of each
_MOVE, _STRETCH, _LEAN, _WOBBLE = 0.15, 0.06, 0.05, 0.2  # the most that a drawing is changed
_WIDTH, _WIDTH_CHANGE = 1.0, 0.15  # of a stroke, in pixels
_FADING = 0.1  # so that the amount of ink says little about what is drawn
_SOFT_EDGE = 0.7  # the distance over which a stroke fades to black

# fmt: off
_STROKES: dict[str, list[Stroke]] = {
    "cup": [
        [(0, 1), (5, 1), (5, 5), (4, 6), (1, 6), (0, 5), (0, 1)],
        [(5, 2), (6.6, 2), (7, 3), (6.6, 4), (5, 4)],
    ],
    "glass": [
        [(1, 0), (5, 0), (5, 2), (3, 4), (1, 2), (1, 0)],
        [(3, 4), (3, 7)],
        [(1, 7), (5, 7)],
    ],
    "house": [
        [(0, 4), (1, 3), (3.5, 0.5), (6, 3), (7, 4)],
        [(1, 3), (1, 7), (6, 7), (6, 3)],
        [(4, 7), (4, 5)],
    ],
    "fish": [
        [(0, 1), (3, 4), (4, 5), (5, 5), (7, 3), (5, 1), (4, 1), (3, 2), (0, 5), (0, 1)],
    ],
    "tree": [
        [(3, 0), (3, 7)],
        [(1.4, 2), (3, 0), (4.6, 2), (1.4, 2)],
        [(0.4, 5), (3, 2.6), (5.6, 5), (0.4, 5)],
    ],
    "key": [
        [(2, 3), (2, 2), (1, 1.3), (0, 2), (0, 4), (1, 4.7), (2, 4), (2, 3), (7, 3), (7, 5)],
        [(5, 3), (5, 5)],
    ],
    "b": [[(1, 0), (1, 7), (4, 7), (5, 6), (5, 4), (4, 3), (1, 3)]],
    "d": [[(6, 0), (6, 7), (3, 7), (2, 6), (2, 4), (3, 3), (6, 3)]],
    "e": [[(1, 4), (6, 4), (6, 3), (5, 2), (2, 2), (1, 3), (1, 6), (2, 7), (5, 7)]],
    "h": [[(1, 0), (1, 7)], [(1, 3), (4, 3), (5, 4), (5, 7)]],
    "k": [[(1, 0), (1, 7)], [(5, 2), (2, 5), (1, 5)], [(3, 4), (3, 5), (5, 7)]],
    "s": [[(5, 1), (2, 1), (1, 2), (1, 3), (2, 4), (4, 4), (5, 5), (5, 6), (4, 7), (1, 7)]],
}
# fmt: on


def drawings(held_out: bool, names: tuple[str, ...] = THINGS) -> Pixels:
    """(names, count, 8, 8), bright on black. Neither side of the split has one of the other's."""
    bank = _bank(names)
    return bank[:, _TRAINING:] if held_out else bank[:, :_TRAINING]


def recognised(pixels: Pixels, names: tuple[str, ...] = THINGS) -> int | None:
    """Which of the names a grey picture shows, if it holds one drawing and nothing else."""
    shown = _without_margins(pixels)
    for name, index in np.argwhere(_inks(names) == pixels.sum()):
        if np.array_equal(shown, _without_margins(_bank(names)[name, index])):
            return int(name)
    return None


def recognised_either_way(pixels: Pixels) -> int | None:
    """Which of the things it shows, facing left or right."""
    thing = recognised(pixels)
    return recognised(pixels[:, ::-1]) if thing is None else thing


def _without_margins(pixels: Pixels) -> Pixels:
    rows, columns = np.nonzero(pixels)
    if not len(rows):
        return pixels
    return pixels[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]


@cache
def _inks(names: tuple[str, ...]) -> NDArray[np.int64]:
    inks: NDArray[np.int64] = _bank(names).sum(axis=(2, 3), dtype=np.int64)
    return inks


@cache
def _bank(names: tuple[str, ...]) -> Pixels:
    bank = np.stack([_draw(name) for name in names])
    bank.flags.writeable = False
    return bank


def _draw(name: str) -> Pixels:
    """Each pixel is as bright as it is near to the nearest stroke."""
    count = _TRAINING + _HELD_OUT
    generator = np.random.PCG64(int.from_bytes(name.encode(), "big"))

    def jitter(most: float) -> Floats:
        """(count, 1, 1), evenly spread from -most to most."""
        numbers = generator.random_raw(count) % 2001
        numbers[_TRAINING] = 1000  # the first held-out drawing, which slides show, is the neat one
        return (numbers.reshape(count, 1, 1) / 1000 - 1) * most

    middle = (SIDE - 1) / 2
    move_x, move_y, lean = jitter(_MOVE), jitter(_MOVE), jitter(_LEAN)
    stretch_x, stretch_y = jitter(_STRETCH), jitter(_STRETCH)
    corners = {}  # strokes that meet at a corner still meet when it has moved
    for x, y in sorted({corner for stroke in _STROKES[name] for corner in stroke}):
        corners[x, y] = (
            x + move_x + stretch_x * (x - middle) + lean * (y - middle) + jitter(_WOBBLE),
            y + move_y + stretch_y * (y - middle) + jitter(_WOBBLE),
        )

    distance = np.full((count, SIDE, SIDE), np.inf)
    for stroke in _STROKES[name]:
        for start, end in pairwise(stroke):
            distance = np.minimum(distance, _distance_to_segment(*corners[start], *corners[end]))

    half_width = (_WIDTH + jitter(_WIDTH_CHANGE)) / 2
    brightness = np.clip(0.5 + (half_width - distance) / _SOFT_EDGE, 0, 1)
    faded = 255 * brightness * (1 - _FADING + jitter(_FADING))
    pixels: Pixels = np.rint(faded).astype(np.uint8)
    return pixels


def _distance_to_segment(x0: Floats, y0: Floats, x1: Floats, y1: Floats) -> Floats:
    """Of each pixel's centre, in each drawing: (count, 8, 8)."""
    centres = np.arange(SIDE)
    x, y = centres[None, :] - x0, centres[:, None] - y0
    dx, dy = x1 - x0, y1 - y0
    along = np.clip((x * dx + y * dy) / (dx * dx + dy * dy), 0, 1)
    off_x, off_y = x - along * dx, y - along * dy
    distance: Floats = np.sqrt(off_x * off_x + off_y * off_y)
    return distance
