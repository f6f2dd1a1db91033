"""What lies over a picture, in words."""

from collections.abc import Sequence

import numpy as np

from explorer.analysis.history import Floats
from explorer.drawing.patch_picture import PatchPicture, Shading, token_name
from explorer.figures.picture_weights import likeness_by_distance
from explorer.screens.descriptions.phrases import listing, sentences
from explorer.spec.explanation import number
from explorer.spec.patches import PatchGrid

_MOST_NAMED = 3


def strongest(shading: Shading) -> list[int]:
    """The few positions that are furthest from zero, the furthest first."""
    sizes = np.nan_to_num(abs(shading.values), posinf=0)
    order = np.argsort(-sizes, kind="stable")[:_MOST_NAMED].tolist()
    return [position for position in order if sizes[position] > 0]


def _describe_one(picture: PatchPicture) -> str:
    shading, grid, marked, found = picture.shading, picture.grid, "", ""
    if grid and picture.marked is not None:
        marked = f"The mark is on {token_name(grid, picture.marked)}"
    if shading and shading.yes_or_no:
        count = np.count_nonzero(shading.values)
        found = f"{count} of its {shading.grid.length} tokens {shading.quantity}"
    elif shading:
        places = (
            f"{token_name(shading.grid, x)} ({shading.written(float(shading.values[x]))})"
            for x in strongest(shading)
        )
        found = f"The {shading.quantity} is largest at {listing(places)}"
    return sentences(picture.title, marked, found, picture.caption.replace("\n", ", "))


def describe_pictures(pictures: Sequence[PatchPicture]) -> str:
    height, width, _ = pictures[0].pixels.shape
    opening = f"Colour lies over a picture of {width} × {height} pixels, by row and column"
    return sentences(opening, *map(_describe_one, pictures))


def describe_likeness(cosines: Floats, grid: PatchGrid) -> str:
    near, far = likeness_by_distance(cosines, grid)
    return (
        f"For each of {grid.rows} × {grid.columns} positions, a small map of its likeness to all. "
        f"Neighbours have a mean cosine of {number(near)}, and other pairs {number(far)}."
    )
