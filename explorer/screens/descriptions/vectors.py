"""The vectors of tokens and positions in words: which are alike."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from explorer.drawing.picture import Picture
from explorer.screens.descriptions.phrases import sentences
from explorer.spec.explanation import number
from explorer.tasks.notes import counted

_RING = 0.2  # points lie on one if their distances from the centre vary by less than this share


def _extreme_pairs(table: NDArray[np.floating], names: Sequence[str]) -> list[tuple[str, float]]:
    """The two different tokens with the smallest number between them, and with the largest."""
    rows, columns = np.triu_indices(len(table), 1)
    numbers = np.nan_to_num(table[rows, columns])
    return [
        (f"“{names[rows[index]]}” and “{names[columns[index]]}”", float(numbers[index]))
        for index in (numbers.argmin(), numbers.argmax())
    ]


def describe_similarity(picture: Picture) -> str:
    size = f"A map of the cosines between the vectors of {counted(len(picture.values), 'token')}"
    if len(picture.values) < 2:
        return sentences(size)
    (unlike, lowest), (alike, highest) = _extreme_pairs(picture.values, picture.rows)
    return sentences(
        size, f"Most alike are {alike} ({number(highest)}), and least {unlike} ({number(lowest)})"
    )


def describe_positions(picture: Picture) -> str:
    table = np.nan_to_num(picture.values)
    size = f"A map of {counted(len(table), 'position')}, with {table.shape[1]} numbers for each"
    if len(table) < 2:
        return sentences(size)
    unit = table / np.maximum(np.linalg.norm(table, axis=1, keepdims=True), 1e-12)
    near, far = (unit[1:] * unit[:-1]).sum(axis=1).mean(), unit[0] @ unit[-1]
    return sentences(
        size,
        f"The cosine between neighbours is {number(near)} on average, "
        f"and between the first and the last it is {number(far)}",
    )


def describe_points(points: NDArray[np.floating], names: Sequence[str]) -> str:
    size = f"{counted(len(points), 'token')} as points in a plane"
    if len(points) < 3:
        return sentences(size)
    places = np.nan_to_num(points, posinf=0, neginf=0) @ np.array([1, 1j])
    radii = abs(places - places.mean())
    (near, _), (far, _) = _extreme_pairs(abs(places[:, None] - places), names)
    is_ring = len(points) > 5 and radii.std() < _RING * radii.mean()
    shape = "They lie on a ring" if is_ring else "They form no ring"
    return sentences(size, shape, f"Closest are {near}, and furthest apart {far}")
