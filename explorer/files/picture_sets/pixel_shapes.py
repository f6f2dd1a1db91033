"""The pictures that a row of numbers could be, and how well each shape fits the numbers."""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from explorer.spec.problems import BadInputError

Numbers = NDArray[np.float32]
_LEAST_SIDE, _MOST_ASPECT = 4, 4
_CLEAR = 0.95  # one difference is clearly less than another below this share of it


class PixelShape(NamedTuple):
    """How a row's numbers lie in its picture. They run along each row of pixels in turn."""

    height: int
    width: int
    channels: int = 1
    by_colour: bool = False  # all the red comes first, and not each pixel's three colours

    @classmethod
    def parse(cls, text: str) -> "PixelShape":
        """As NumPy would give it: "28x28", "32x32x3" or "3x32x32"."""
        is_sound = re.fullmatch(r"[\s(\[]*\d{1,5}(\s*[xX×*,]\s*\d{1,5}){1,2}[\s)\]]*", text)
        match [int(number) for number in re.findall(r"\d+", text)] if is_sound else []:
            case [height, width] | [height, width, 1] | [1, height, width]:
                return cls(height, width)
            case [height, width, 3]:
                return cls(height, width, 3)
            case [3, height, width]:
                return cls(height, width, 3, by_colour=True)
        raise BadInputError(
            f'"{text[:30]}" is no shape. Give the height and the width, such as 28x28. For colour, '
            "give 32x32x3, or 3x32x32 if all the red comes first."
        )

    @property
    def numbers(self) -> int:
        return self.height * self.width * self.channels

    @property
    def is_square(self) -> bool:
        return self.height == self.width

    @property
    def text(self) -> str:
        """As the setting `shape` has it."""
        grey = f"{self.height}x{self.width}"
        return grey if self.channels == 1 else f"3x{grey}" if self.by_colour else f"{grey}x3"

    @property
    def in_words(self) -> str:
        size = f"{self.width} wide, {self.height} high"
        if self.channels == 1:
            return size
        return f"{size}, {'colour by colour' if self.by_colour else 'in colour'}"

    def pictures(self, rows: NDArray[Any]) -> NDArray[Any]:
        """(rows, numbers) → (rows, height, width, channels)"""
        if self.by_colour:
            return rows.reshape(-1, 3, self.height, self.width).transpose(0, 2, 3, 1)
        return rows.reshape(-1, self.height, self.width, self.channels)


def shapes_for(count: int) -> list[PixelShape]:
    """All that so many numbers fill, and that are not far longer than they are wide."""
    shapes = []
    for channels, by_colour in ((1, False), (3, False), (3, True)):
        for height in range(_LEAST_SIDE, int((_MOST_ASPECT * count / channels) ** 0.5) + 1):
            width = count // (height * channels)
            shape = PixelShape(height, width, channels, by_colour)
            if shape.numbers == count and _LEAST_SIDE <= width <= _MOST_ASPECT * height:
                shapes.append(shape)
    return shapes


def roughness(shape: PixelShape, rows: Numbers) -> float:
    """How much a pixel differs from the ones below it and beside it. The right shape has least."""
    pictures = shape.pictures(rows)
    return _mean_difference(pictures[:, 1:], pictures[:, :-1]) + _mean_difference(
        pictures[:, :, 1:], pictures[:, :, :-1]
    )


def looks_like_pictures(shape: PixelShape, rows: Numbers) -> bool:
    """Whether the rows of pixels line up, which those of a sequence or of a wrong width do not.

    A pixel is then more like the one below it than like that one's neighbours, or a row of pixels
    breaks off at its end.
    """
    pictures = shape.pictures(rows)
    above, below = pictures[:, :-1], pictures[:, 1:]
    straight = _mean_difference(above[:, :, 1:-1], below[:, :, 1:-1])
    slanting = min(
        _mean_difference(above[:, :, 1:-1], beside)
        for beside in (below[:, :, :-2], below[:, :, 2:])
    )
    along = _mean_difference(pictures[:, :, 1:], pictures[:, :, :-1])
    at_the_end = _mean_difference(above[:, :, -1], below[:, :, 0])
    return straight < _CLEAR * slanting or 1.3 * along < at_the_end


def _mean_difference(first: Numbers, second: Numbers) -> float:
    return float(abs(first - second).mean())
