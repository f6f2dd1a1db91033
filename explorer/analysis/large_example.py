"""An input with very many numbers, as a part of a question."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

LARGE_FROM = 4096  # numbers


class LargeExample(tuple[tuple[int, ...], ...]):
    """Equal to the plain tuples, but quick to hash, to turn into an array and to send.

    A photo has 150,000 numbers, and every frame does those things many times.
    """

    tokens: NDArray[np.integer]  # in the smallest type that holds them

    def __new__(cls, tokens: NDArray[np.integer]) -> "LargeExample":
        example = super().__new__(cls, map(tuple, tokens.tolist()))
        smallest = np.result_type(*map(np.min_scalar_type, (tokens.min(), tokens.max())))
        example.tokens = tokens.astype(smallest)
        return example

    @cached_property
    def _hash(self) -> int:
        return tuple.__hash__(self)

    def __hash__(self) -> int:
        return self._hash

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return self.tokens.astype(dtype or np.int64)

    def __reduce__(self) -> tuple[Any, ...]:
        return LargeExample, (self.tokens,)
