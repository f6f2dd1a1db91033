"""Where tokens lie on a picture, and how a picture is cut into them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]  # (…, height, width, channels)
BRIGHTEST = 255


@dataclass(frozen=True)
class PatchGrid:
    """Square patches that cover a picture. Their tokens follow one another row by row."""

    height: int  # of the picture, in pixels
    width: int
    channels: int  # 1 for grey, and 3 for colour
    side: int  # of a patch. After a stride, the last row and column may reach past the picture.
    class_token: bool = False  # whether a token that is no patch stands in front

    @property
    def rows(self) -> int:
        return -(-self.height // self.side)

    @property
    def columns(self) -> int:
        return -(-self.width // self.side)

    @property
    def first(self) -> int:
        """The position of the top left patch."""
        return int(self.class_token)

    @property
    def length(self) -> int:
        return self.first + self.rows * self.columns

    @property
    def numbers(self) -> int:
        """How many stand for one patch's pixels."""
        return self.side**2 * self.channels

    @property
    def fitting_sides(self) -> list[int]:
        """Those of all patches into which the picture can be cut with nothing left over."""
        sides = range(1, min(self.height, self.width) + 1)
        return [side for side in sides if self.height % side == self.width % side == 0]

    def coarser(self, step: int) -> "PatchGrid":
        """The grid in which one token stands for `step` by `step` of these."""
        return replace(self, side=self.side * step)

    def places(self) -> NDArray[np.int64]:
        """(patches, 2): the row and the column of each."""
        return np.stack(np.divmod(np.arange(self.rows * self.columns), self.columns), axis=1)

    def box(self, position: int) -> tuple[int, int, int, int] | None:
        """A patch's top, left, bottom and right, as slices count them. None for the class token."""
        if position < self.first:
            return None
        top, left = (self.side * index for index in divmod(position - self.first, self.columns))
        return top, left, min(top + self.side, self.height), min(left + self.side, self.width)

    def position_at(self, y: float, x: float) -> int:
        """The token that holds a point, or the nearest if that lies outside the picture."""
        row = min(max(0, int(y // self.side)), self.rows - 1)
        column = min(max(0, int(x // self.side)), self.columns - 1)
        return self.first + row * self.columns + column

    def position_of(self, position: int, other: "PatchGrid") -> int:
        """The token here that holds the middle of a token of another grid, at any resolution."""
        if (box := other.box(position)) is None:
            return 0
        top, left, bottom, right = box
        y = (top + bottom) * self.height / (2 * other.height)
        return self.position_at(y, (left + right) * self.width / (2 * other.width))

    def cell_positions(self, cells: int) -> list[int]:
        """The token in the middle of each cell, where the picture has so many along each side."""
        middles = [(index + 0.5) / cells for index in range(cells)]
        return [self.position_at(y * self.height, x * self.width) for y in middles for x in middles]

    def name(self, position: int) -> str:
        """A token's row and column for people, such as "2,3". Both count from 1."""
        if position < self.first:
            return "class"
        row, column = divmod(position - self.first, self.columns)
        return f"{row + 1},{column + 1}"

    def as_map(self, values: NDArray[Any]) -> NDArray[Any]:
        """(…, length) → (…, rows, columns), without the class token."""
        return values[..., self.first :].reshape(*values.shape[:-1], self.rows, self.columns)

    def cut(self, pixels: NDArray[Any]) -> NDArray[Any]:
        """(…, height, width, channels) → (…, length, numbers). The class token has zeros."""
        many, line = pixels.shape[:-3], self.side * self.channels
        squares = pixels.reshape(*many, self.rows, self.side, self.columns, line).swapaxes(-3, -2)
        patches = squares.reshape(*many, self.rows * self.columns, self.numbers)
        if not self.class_token:
            return patches
        return np.concatenate([np.zeros_like(patches[..., :1, :]), patches], axis=-2)

    def join(self, tokens: NDArray[Any]) -> NDArray[Any]:
        """The inverse of `cut`."""
        many = tokens.shape[:-2]
        squares = tokens[..., self.first :, :].reshape(
            *many, self.rows, self.columns, self.side, self.side * self.channels
        )
        return squares.swapaxes(-3, -2).reshape(*many, self.height, self.width, self.channels)


def same_place(token: int | None, old: PatchGrid | None, new: PatchGrid | None) -> int | None:
    """A token in another model's patches. None unless both read pictures."""
    return new.position_of(token, old) if old and new and token is not None else None
