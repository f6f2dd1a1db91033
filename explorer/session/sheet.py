"""A picture that is being edited, and the edits. Each returns a new value."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.spec.patches import BRIGHTEST, PatchGrid, Pixels
from explorer.tasks.pictures.covering import Box

Place = tuple[float, float]  # (y, x) in pixels, so the top left pixel's middle is (0.5, 0.5)
Mask = NDArray[np.bool_]  # (height, width)

_PLAIN_SHARE = 0.4  # of a drawing's pixels are its ground. A picture with fewer is a photo.
_STROKES_ACROSS = 40  # the pen is this much narrower than the picture, but never under one pixel
_SOFT_EDGE = 0.7  # in pixels, as the app's own drawings have


@dataclass(frozen=True, eq=False)
class Thing:
    """Pixels that have been lifted off a picture. They stay whole wherever they are put."""

    pixels: Pixels  # the picture that they were lifted from
    mask: Mask
    down: int = 0
    across: int = 0

    @cached_property
    def mask_in_place(self) -> Mask:
        return _shifted(self.mask, self.down, self.across)

    @cached_property
    def box(self) -> Box:
        """Around it, where it now stands. That may reach past the picture."""
        places = np.add(np.argwhere(self.mask), (self.down, self.across))
        (top, left), (bottom, right) = places.min(axis=0).tolist(), places.max(axis=0).tolist()
        return top, left, bottom + 1, right + 1


@dataclass(frozen=True, eq=False)
class Sheet:
    """From back to front: a flat picture, the things that were moved, and the covers."""

    flat: Pixels
    ground: Pixels  # the colour that shows where nothing is drawn
    is_photo: bool  # and so has no things to tell apart
    things: tuple[Thing, ...] = ()
    covers: tuple[Box, ...] = ()
    cover_colour: tuple[int, ...] = (0,)

    @staticmethod
    def of(pixels: Pixels) -> "Sheet":
        """Its ground is its commonest colour, or for a photo the usual one along its edges."""
        channels = pixels.shape[2]
        packed = pixels.reshape(-1, channels) @ (256 ** np.arange(channels))
        _, firsts, counts = np.unique(packed, return_index=True, return_counts=True)
        if counts.max() >= _PLAIN_SHARE * len(packed):
            return Sheet(pixels, pixels.reshape(-1, channels)[firsts[counts.argmax()]], False)
        edges = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
        return Sheet(pixels, np.median(edges, axis=0).astype(np.uint8), True)

    @cached_property
    def uncovered(self) -> Pixels:
        pixels = self.flat
        for thing in self.things:
            moved = _shifted(thing.pixels, thing.down, thing.across)
            pixels = np.where(thing.mask_in_place[..., None], moved, pixels)
        return pixels

    @cached_property
    def pixels(self) -> Pixels:
        pixels = self.uncovered.copy()
        for top, left, bottom, right in self.covers:
            pixels[top:bottom, left:right] = self.cover_colour
        return pixels

    def with_flat(self, pixels: Pixels) -> "Sheet":
        """With these pixels under its covers, in the place of all that was there."""
        return replace(self, flat=pixels, things=())


def _shifted(values: NDArray[Any], down: int, across: int) -> NDArray[Any]:
    """Zeros come in, and what passes an edge is left out."""
    height, width = values.shape[:2]
    moved = np.zeros_like(values)
    if abs(down) < height and abs(across) < width:
        rows = slice(max(0, -down), height - max(0, down))
        columns = slice(max(0, -across), width - max(0, across))
        part = values[rows, columns]
        moved[max(0, down) :, max(0, across) :][: part.shape[0], : part.shape[1]] = part
    return moved


# Moving


def lifted(sheet: Sheet, place: Place) -> Sheet:
    """With the thing that is nearest to a place in front, where `dragged` finds it."""
    inked = (sheet.flat != sheet.ground).any(axis=2)
    if sheet.is_photo and not sheet.things:
        return _with_lifted(sheet, np.ones_like(inked))
    distances = [_nearest(thing.mask_in_place, place)[0] for thing in sheet.things]
    distance, start = _nearest(inked, place)
    if distances and min(distances) <= distance:
        index = max(i for i, each in enumerate(distances) if each == min(distances))
        others = sheet.things[:index] + sheet.things[index + 1 :]
        return replace(sheet, things=(*others, sheet.things[index]))
    return _with_lifted(sheet, _thing_at(inked, start)) if inked.any() else sheet


def _with_lifted(sheet: Sheet, mask: Mask) -> Sheet:
    rest = np.where(mask[..., None], sheet.ground, sheet.flat)
    return replace(sheet, flat=rest, things=(*sheet.things, Thing(sheet.flat, mask)))


def _nearest(mask: Mask, place: Place) -> tuple[float, tuple[int, int]]:
    """How far the nearest of its pixels is, and which that is."""
    pixels = np.argwhere(mask)
    if not len(pixels):
        return np.inf, (0, 0)
    distances = np.hypot(*(pixels + 0.5 - place).T)
    row, column = pixels[distances.argmin()].tolist()
    return float(distances.min()), (row, column)


def _thing_at(inked: Mask, start: tuple[int, int]) -> Mask:
    """All ink that hangs together with one pixel, and any that stands within its outline."""
    joined = np.zeros_like(inked)
    joined[start] = True
    joined = _grown(joined, inked)
    past_edges = np.pad(np.zeros_like(inked), 1, constant_values=True)
    outside = _grown(past_edges, np.pad(~joined, 1, constant_values=True), by_corners=False)
    thing: Mask = inked & ~outside[1:-1, 1:-1]
    return thing


def _grown(mask: Mask, within: Mask, *, by_corners: bool = True) -> Mask:
    """With all pixels `within` that it reaches from neighbour to neighbour."""
    while True:
        tall = mask | _shifted(mask, 1, 0) | _shifted(mask, -1, 0)
        sideways = tall if by_corners else mask
        larger = (tall | _shifted(sideways, 0, 1) | _shifted(sideways, 0, -1)) & within
        if np.array_equal(larger, mask):
            return mask
        mask = larger


def dragged(sheet: Sheet, down: int, across: int) -> Sheet:
    """With the thing in front moved. Its middle stays in the picture, so it can be taken again."""
    if not sheet.things:
        return sheet
    *others, thing = sheet.things
    (top, left, bottom, right), (height, width) = thing.box, thing.mask.shape
    y, x = (top + bottom) // 2, (left + right) // 2
    down, across = min(max(down, -y), height - 1 - y), min(max(across, -x), width - 1 - x)
    moved = replace(thing, down=thing.down + down, across=thing.across + across)
    return replace(sheet, things=(*others, moved))


def with_cell_moved(sheet: Sheet, cells: PatchGrid, start: int, end: int, *, copy: bool) -> Sheet:
    """Two cells change places, or the first is copied over the second."""
    order = np.arange(cells.length)
    if not copy:
        order[start] = end
    order[end] = start
    return sheet.with_flat(cells.join(cells.cut(sheet.uncovered)[order]))


def shuffled(sheet: Sheet, grid: PatchGrid, random: np.random.Generator) -> Sheet:
    """Its patches in another order, with the covered ones staying as they look."""
    patches = grid.cut(sheet.pixels)
    patches[grid.first :] = random.permutation(patches[grid.first :])
    return replace(sheet, flat=grid.join(patches), things=(), covers=())


# Drawing


def pen_width(sheet: Sheet) -> float:
    return max(1.0, min(sheet.flat.shape[:2]) / _STROKES_ACROSS)


def eraser_width(sheet: Sheet) -> float:
    return max(1.5, 0.14 * min(sheet.flat.shape[:2]))


def drawn_on(sheet: Sheet, start: Place, end: Place) -> Sheet:
    """With a straight stroke: white on a dark ground, and black on a bright one."""
    distances = _distances_to_stroke(sheet, start, end)
    share = np.clip(0.5 + (pen_width(sheet) / 2 - distances) / _SOFT_EDGE, 0, 1)
    ink = np.rint(BRIGHTEST * share).astype(np.uint8)[..., None]
    if sheet.ground.mean() < BRIGHTEST / 2:
        return sheet.with_flat(np.maximum(sheet.uncovered, ink))
    return sheet.with_flat(np.minimum(sheet.uncovered, BRIGHTEST - ink))


def erased(sheet: Sheet, start: Place, end: Place) -> Sheet:
    wiped = _distances_to_stroke(sheet, start, end) <= eraser_width(sheet) / 2
    return sheet.with_flat(np.where(wiped[..., None], sheet.ground, sheet.uncovered))


def _distances_to_stroke(sheet: Sheet, start: Place, end: Place) -> NDArray[np.float64]:
    """Of each pixel's middle."""
    height, width = sheet.flat.shape[:2]
    y, x = np.arange(height)[:, None] + 0.5 - start[0], np.arange(width) + 0.5 - start[1]
    down, across = end[0] - start[0], end[1] - start[1]
    along = np.clip((y * down + x * across) / (down**2 + across**2 or 1), 0, 1)
    distances: NDArray[np.float64] = np.hypot(y - along * down, x - along * across)
    return distances


# Covering


def cover_at(sheet: Sheet, place: Place) -> Box | None:
    y, x = place
    under = (box for box in sheet.covers if box[0] <= y < box[2] and box[1] <= x < box[3])
    return next(under, None)


def with_cover(sheet: Sheet, box: Box, colour: tuple[int, ...]) -> Sheet:
    if box in sheet.covers:
        return sheet
    return replace(sheet, covers=(*sheet.covers, box), cover_colour=colour)


def without_cover(sheet: Sheet, place: Place) -> Sheet:
    box = cover_at(sheet, place)
    return replace(sheet, covers=tuple(each for each in sheet.covers if each != box))
