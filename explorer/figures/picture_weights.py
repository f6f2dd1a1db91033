"""A model's filters, positions and habits as small pictures. None depends on the example."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from explorer.analysis.history import Floats
from explorer.analysis.picture_questions import FilterPictures, grid_of_positions
from explorer.analysis.questions import HeadHabits, Vectors
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.patch_picture import PatchPicture, Shading
from explorer.drawing.picture_wall import draw_wall
from explorer.figures.maps import head_label
from explorer.figures.on_pictures import bias_on_picture
from explorer.figures.vectors import POSITION_TITLES
from explorer.session.shown_example import ShownExample
from explorer.spec.explanation import number
from explorer.spec.model import HeadName, Model
from explorer.spec.patches import BRIGHTEST, PatchGrid

OFFSETS_TITLE = "From a patch's own place"
OFFSETS_KEY = "The same, with every patch moved to the marked middle."
_MOST_ACROSS = 16  # small maps; of a finer grid, only every so many places get one


def filters_title(model: Model, found: FilterPictures) -> str:
    owner = "the patch embedding" if found.part == "embedding" else model.label(found.part)
    if found.are_components:
        count = len(found.pictures)
        return f"The first {count} principal components of the {found.units} filters of {owner}"
    return f"The {found.units} filters of {owner}"


def filters_key(found: FilterPictures) -> str:
    _, height, width, channels = found.pictures.shape
    size = f"{width} × {height} pixels"
    if found.are_components:
        return f"{size}. The filters are mostly mixtures of these patterns."
    if channels > 1:
        return f"{size}. Each is the pattern of colours that raises its unit. Grey does nothing."
    return f"{size}. Where one is light, a bright pixel raises its unit; where dark, lowers it."


def draw_filters(found: FilterPictures, drawing: Drawing, box: Rect) -> None:
    """Zero is the middle grey, and each has a scale of its own."""
    values = np.nan_to_num(found.pictures, posinf=0, neginf=0)
    largest = np.maximum(abs(values).max(axis=(1, 2, 3), keepdims=True), 1e-30)
    pixels = np.rint((values / largest + 1) * BRIGHTEST / 2).astype(np.uint8)
    noun = "Component" if found.are_components else "Filter"
    tips = [f"{noun} {index + 1}" for index in range(len(pixels))]
    draw_wall([PatchPicture(each) for each in pixels], drawing, box, tips=tips)


def _on_black(shading: Shading, marked: int | None = None) -> PatchPicture:
    """With a pixel for each place."""
    pixels = np.zeros((shading.grid.height, shading.grid.width, 1), dtype=np.uint8)
    return PatchPicture(pixels, shading.grid, shading, marked, lines=False)


def draw_likeness(cosines: Floats, grid: PatchGrid, drawing: Drawing, box: Rect) -> None:
    """How alike each position's vector is to all (Dosovitskiy et al., 2021, figure 7)."""
    scale = Shading(grid, cosines[0], "cosine", 1, signed=True, share=False, glows=True)
    _draw_map_of_maps(cosines, scale, drawing, box)


def likeness_of_one(cosines: Floats, grid: PatchGrid, position: int) -> PatchPicture:
    """One of those maps by itself, with its position marked."""
    shading = Shading(grid, cosines[position], "cosine", 1, signed=True, share=False, glows=True)
    return replace(_on_black(shading, position), lines=True)


def positions_title(model: Model) -> str:
    return POSITION_TITLES.get(model.position, "The bias that its first attention adds")


def positions_wall(
    shown: ShownExample, model: Model, found: Vectors | dict[str, Floats]
) -> tuple[Callable[[Drawing, Rect], None], str]:
    """The layout for any scheme of positions, and what to say under it."""
    grid, noun = grid_of_positions(model, shown.task.shape), "position"
    if isinstance(found, Vectors):
        cosines = found.similarity
    elif "vectors" in found:
        rows, columns, size = found["vectors"].shape
        grid, noun = PatchGrid(rows, columns, 1, 1), "offset"
        cosines = cosines_of(found["vectors"].reshape(-1, size))
    else:
        pictures = bias_on_picture(shown, grid, found["bias"])
        draw = partial(draw_wall, pictures, scale=pictures[0].shading)
        return draw, "It depends only on how a key lies from the marked query."
    near, far = map(number, likeness_by_distance(cosines, grid))
    return partial(draw_likeness, cosines, grid), (
        f"Each small map stands at one {noun}, and shows how alike its vector is to all others. "
        f"Neighbours have a mean cosine of {near}, and other pairs {far}."
    )


def habits_title(model: Model, head: HeadName) -> str:
    return f"{head_label(model, head)}: where it usually looks"


def habits_key(found: HeadHabits) -> str:
    return (
        "Each small map stands at one patch, and shows where that looks. "
        f"Means over {found.examples} held-out pictures."
    )


def draw_habits(weights: Floats, grid: PatchGrid, drawing: Drawing, box: Rect) -> None:
    scale = Shading(
        grid, weights[0], "mean weight", float(np.nan_to_num(weights).max()), glows=True
    )
    _draw_map_of_maps(weights, scale, drawing, box)


def _draw_map_of_maps(table: Floats, scale: Shading, drawing: Drawing, box: Rect) -> None:
    """Each place's row of a table from place to place, as a small map that stands at that place."""
    grid, quantity = scale.grid, scale.quantity
    table = table[grid.first :, grid.first :]
    places = PatchGrid(grid.rows, grid.columns, 1, 1)
    every = math.ceil(max(grid.rows, grid.columns) / _MOST_ACROSS)
    drawn = places.as_map(np.arange(places.length))[::every, ::every]
    tips = [f"Place {places.name(i)}: its {quantity}, at each place" for i in drawn.ravel()]
    pictures = [_on_black(replace(scale, grid=places, values=table[i])) for i in drawn.ravel()]
    draw_wall(pictures, drawing, box, per_row=drawn.shape[1], tips=tips, scale=scale)


def cosines_of(table: Floats) -> Floats:
    unit = table / np.maximum(np.linalg.norm(table, axis=1, keepdims=True), 1e-30)
    cosines: Floats = unit @ unit.T
    return cosines


def likeness_by_distance(cosines: Floats, grid: PatchGrid) -> tuple[float, float]:
    """The mean cosine of two positions that share an edge, and that of all other pairs."""
    places, cosines = grid.places(), cosines[grid.first :, grid.first :]
    steps = abs(places[:, None] - places).sum(axis=2)
    near, far = (cosines[pairs] for pairs in (steps == 1, steps > 1))
    return float(near.sum()) / max(1, len(near)), float(far.sum()) / max(1, len(far))


def by_offset(table: Floats, grid: PatchGrid) -> PatchPicture:
    """The mean of a table of attention weights, with every query moved to the marked middle."""
    around = PatchGrid(2 * grid.rows - 1, 2 * grid.columns - 1, 1, 1)
    places = grid.places()
    down, right = (places - places[:, None] + (grid.rows - 1, grid.columns - 1)).transpose(2, 0, 1)
    offsets = (down * around.columns + right).ravel()
    sums = np.bincount(offsets, table[grid.first :, grid.first :].ravel())
    shading = Shading(around, sums / np.bincount(offsets), "mean weight", glows=True)
    return _on_black(shading, marked=around.length // 2)
