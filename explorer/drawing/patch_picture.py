"""A picture with its patches, and with values laid over them. Every instrument draws with this.

Under values the picture turns grey, so that colour means only the values: orange above zero, and
blue below. These are the same in both themes, since the picture is their ground.
"""

import math
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from explorer.drawing.bitmap import Bitmap
from explorer.drawing.geometry import Point, Rect
from explorer.drawing.marks import HIGHLIGHT, Drawing, Ink, Photo, Spot, SpotAction
from explorer.drawing.short_forms import percent
from explorer.drawing.style import Style
from explorer.drawing.text import width_of
from explorer.drawing.theme import INK, PAPER, Colour, text_colour
from explorer.spec.patches import BRIGHTEST, PatchGrid, Pixels

# What black and white become: under no value, under the largest, and under the most negative.
_PLAIN = (0, 0, 0), (170, 170, 170)
_ABOVE = (226, 106, 0), (255, 184, 104)
_BELOW = (10, 100, 235), (170, 225, 255)
_LEVELS = 64  # of colour, on each side of zero
_GREY_SHARES = 77, 150, 29  # of red, green and blue, in 256ths
_LINES = Colour(140, 150, 170, 0.6)
_LEAST_LINED = 7  # the side of a patch as drawn; lines would hide smaller ones


@dataclass(frozen=True, eq=False)
class Shading:
    """A value for each token of a grid. One that is not finite leaves its patch plain."""

    grid: PatchGrid
    values: NDArray[np.floating]  # (grid.length,)
    quantity: str  # what they are, such as "attention weight"
    most: float = 0.0  # the value with the full colour, if not the largest of a patch
    signed: bool = False
    share: bool = True  # whether they are written as percentages
    missing: str = "not measured"
    yes_or_no: bool = False  # then `quantity` is what 1 means, and `missing` what 0 means
    ends: tuple[str, str] | None = None  # words for the ends of its scale, in place of numbers
    glows: bool = False  # where no picture lies under it, large values are lighter too

    @cached_property
    def limit(self) -> float:
        patches = self.values[self.grid.first :]
        return self.most or float(abs(patches[np.isfinite(patches)]).max(initial=0)) or 1.0

    def written(self, value: float) -> str:
        if not self.share:
            return f"{value:.2g}".replace("-", "−")
        return (f"{value:.1%}" if 0 < abs(value) < 0.095 else percent(value)).replace("-", "−")

    def describe(self, position: int) -> str:
        value = float(self.values[position])
        if self.yes_or_no:
            return self.quantity if value > 0 else self.missing
        return f"{self.quantity} {self.written(value)}" if math.isfinite(value) else self.missing

    def levels(self) -> NDArray[np.intp]:
        """For each token, its row in the table of colours."""
        shares = np.nan_to_num(self.values / self.limit, posinf=0, neginf=0).clip(-1, 1)
        levels: NDArray[np.intp] = np.rint(_LEVELS * (shares + 1)).astype(np.intp)
        return levels


@dataclass(frozen=True, eq=False)
class PatchPicture:
    pixels: Pixels  # (height, width, channels)
    grid: PatchGrid | None = None  # of the patches that are lined, marked and pointed at
    shading: Shading | None = None  # its grid may be another one
    marked: int | None = None  # a position in `grid`
    picked: int | None = None  # another, which the marked one looks at
    lines: bool = True  # between the patches, where those are large enough
    action: SpotAction = ""  # of a click on a patch, whose position is the spot's number
    title: str = ""
    colour: str = ""  # of the model that the title names
    caption: str = ""  # a few short lines
    legend: bool = True  # the shading's scale, under the picture
    chosen: bool = False  # outlined, among several
    faint: bool = False

    @property
    def aspect(self) -> float:
        return float(self.pixels.shape[1] / self.pixels.shape[0])

    @property
    def has_class_token(self) -> bool:
        """Whether it is drawn, under the picture: only if there is something to see or to do."""
        is_shaded = bool(self.shading and self.shading.grid.class_token)
        return bool(self.grid and self.grid.class_token and (self.action or is_shaded))

    def describe(self, position: int) -> str:
        """What hovering over a token of its grid says."""
        if not self.grid:
            return ""
        name = token_name(self.grid, position).capitalize()
        if not self.shading or (position < self.grid.first and not self.shading.grid.class_token):
            return name
        shaded = self.shading.grid.position_of(position, self.grid)
        return f"{name}\n{self.shading.describe(shaded)}"


def token_name(grid: PatchGrid, position: int) -> str:
    """For a sentence, such as "patch 2,3"."""
    if position < grid.first:
        return "the class token"
    return f"{'pixel' if grid.side == 1 else 'patch'} {grid.name(position)}"


@cache
def _colours() -> NDArray[np.uint8]:
    """(levels, greys, 4): what each grey becomes under each level of a value, as RGBX."""
    greys = np.linspace(0, 1, BRIGHTEST + 1)[:, None]
    plain, above, below = (
        np.add(black, greys * np.subtract(white, black))
        for black, white in (_PLAIN, _ABOVE, _BELOW)
    )
    levels = np.linspace(-1, 1, 2 * _LEVELS + 1)[:, None, None]
    mixed = plain + abs(levels) * (np.where(levels < 0, below, above) - plain)
    return np.pad(mixed.round(), ((0, 0), (0, 0), (0, 1)), constant_values=255).astype(np.uint8)


def _glow(levels: NDArray[np.intp]) -> NDArray[np.intp]:
    """The grey that stands in for a picture: black up to zero, and white at the largest."""
    greys: NDArray[np.intp] = (levels - _LEVELS).clip(0) ** 2 * BRIGHTEST // _LEVELS**2
    return greys


def _crisp(rgbx: NDArray[np.uint8]) -> Bitmap:
    return Bitmap(rgbx.shape[1], rgbx.shape[0], rgbx.tobytes(), is_photo=False, is_crisp=True)


def bitmap_of(picture: PatchPicture, every: int = 1) -> Bitmap:
    """With its values on it. A thumbnail needs only `every` so many pixels."""
    pixels, shading = picture.pixels[::every, ::every], picture.shading
    if not shading:
        rgbx = np.full((*pixels.shape[:2], 4), BRIGHTEST, dtype=np.uint8)
        rgbx[:, :, :3] = pixels
        return _crisp(rgbx)
    greys = pixels[:, :, 0] if pixels.shape[2] == 1 else pixels @ np.array(_GREY_SHARES) >> 8
    rows, columns = (np.arange(0, n, every) // shading.grid.side for n in picture.pixels.shape[:2])
    levels = shading.grid.as_map(shading.levels())[rows][:, columns]
    return _crisp(_colours()[levels, _glow(levels) if shading.glows else greys])


def line_height(style: Style) -> float:
    return 1.45 * style.small


def words_around(picture: PatchPicture, style: Style) -> tuple[float, float]:
    """The room that it needs above its pixels, and below."""
    has_legend = picture.legend and picture.shading is not None
    lines = len(picture.caption.splitlines()) + 1.2 * has_legend + 1.3 * picture.has_class_token
    return line_height(style) * bool(picture.title), line_height(style) * lines


def place_in(picture: PatchPicture, box: Rect, style: Style) -> Rect:
    """Where its pixels go: as large as can be, in the middle of the box."""
    above, below = words_around(picture, style)
    rows, columns = picture.pixels.shape[:2]
    scale = max(1 / rows, min(box.width / columns, (box.height - above - below) / rows))
    scale = math.floor(scale) if scale >= 6 else scale  # so that all pixels are equally large
    place = Rect.around(box.adjusted(0, above, 0, -below).centre, scale * columns, scale * rows)
    return place._replace(left=round(place.left), top=round(place.top))


def patch_box(grid: PatchGrid, position: int, place: Rect) -> Rect | None:
    """Where a patch is drawn. None for the class token."""
    if (box := grid.box(position)) is None:
        return None
    top, left, bottom, right = (edge * place.width / grid.width for edge in box)
    return Rect.between(left, top, right, bottom).translated(place.left, place.top)


def pixel_at(picture: PatchPicture, place: Rect, point: Point) -> tuple[float, float]:
    """The y and x, in the picture's pixels, of a point of the drawing. They may lie outside it."""
    scale = picture.pixels.shape[1] / place.width
    return (point[1] - place.top) * scale, (point[0] - place.left) * scale


def draw_patch_picture(
    picture: PatchPicture, drawing: Drawing, box: Rect, *, spots: bool = True
) -> Rect:
    """With a spot for each token of its grid, unless told not to. Returns where its pixels are."""
    style, grid = drawing.style, picture.grid
    place, line = place_in(picture, box, style), line_height(style)
    every = max(1, int(picture.pixels.shape[1] / place.width / 1.5))
    drawing.marks.append(Photo(place, bitmap_of(picture, every)))
    if picture.faint:
        drawing.rectangle(place, Colour(128, 128, 128, 0.75))
    edge, width = ("text", 2.5) if picture.chosen else ("border", 1.0)
    drawing.rectangle(
        place.adjusted(-width / 2, -width / 2, width / 2, width / 2), None, edge, 0, width
    )
    at = place.centre_x, place.top - line / 2 - 1
    ink: Ink = text_colour(picture.colour) if picture.colour else "text"
    size = 1.25 * style.small if picture.colour else style.small
    is_bold = picture.chosen or bool(picture.colour)
    drawing.text(at, picture.title, size, ink, "centre", bold=is_bold, most=box.width)

    top = place.bottom
    if grid:
        class_box = (
            _draw_class_token(picture, drawing, place, box.width)
            if picture.has_class_token
            else None
        )
        top += 1.3 * line * picture.has_class_token
        _draw_lines(picture, grid, drawing, place)
        for position in range(grid.length) if spots else ():
            if own := patch_box(grid, position, place) or class_box:
                drawing.spots.append(
                    Spot(own, picture.describe(position), picture.action, position, grid)
                )
        for marked, colour in ((picture.marked, HIGHLIGHT), (picture.picked, INK)):
            if marked is not None and 0 <= marked < grid.length:
                _draw_mark(drawing, patch_box(grid, marked, place) or class_box, place, colour)
    if picture.legend and picture.shading:
        draw_scale(picture.shading, drawing, Rect(box.left, top + 0.2 * line, box.width, line))
        top += 1.2 * line
    for number, words in enumerate(picture.caption.splitlines()):
        at = place.centre_x, top + (number + 0.55) * line
        drawing.text(at, words, style.small, style.ink, "centre", most=box.width)
    return place


def _draw_lines(picture: PatchPicture, grid: PatchGrid, drawing: Drawing, place: Rect) -> None:
    side = grid.side * place.width / grid.width
    if not picture.lines or side < _LEAST_LINED:
        return
    colour = _LINES if grid.rows <= 8 else _LINES._replace(alpha=0.3)
    for y in (place.top + row * side for row in range(1, grid.rows)):
        drawing.line([(place.left, y), (place.right, y)], colour, 1, flat_ends=True)
    for x in (place.left + column * side for column in range(1, grid.columns)):
        drawing.line([(x, place.top), (x, place.bottom)], colour, 1, flat_ends=True)


def _draw_mark(drawing: Drawing, box: Rect | None, place: Rect, colour: Ink) -> None:
    """White beside its colour, so that it shows on any picture."""
    if box:
        width = min(drawing.style.line + 0.5, max(1.0, place.width / 70))
        drawing.rectangle(box, None, PAPER, 0, 2 * width)
        drawing.rectangle(box, None, colour, 0, width)


def _draw_class_token(picture: PatchPicture, drawing: Drawing, place: Rect, room: float) -> Rect:
    """It is no patch, so it stands under the picture."""
    size, line, shading = drawing.style.small, line_height(drawing.style), picture.shading
    words = widest = "class token" if room > 10 * size else "class"
    if shading and shading.grid.class_token and not shading.yes_or_no:
        value, widest = float(shading.values[0]), f"{words}  100%"
        words += f"  {shading.written(value)}" if math.isfinite(value) else ""
    width = width_of(widest, size) + size
    box = Rect(place.centre_x - width / 2, place.bottom + 0.25 * line, width, line)
    drawing.rectangle(box, "inset", "border", 0, 1)
    drawing.text(box.centre, words, size, "text", "centre")
    return box


def draw_scale(shading: Shading, drawing: Drawing, box: Rect) -> None:
    """One line, in the middle of the box, that says what the colour means.

    A value's colour is lighter on light pixels, so the bar shows it on white above, on black below.
    """
    size, end = drawing.style.small, shading.written(shading.limit)
    low, high, first = (f"−{end}", end, 0) if shading.signed else ("0", end, _LEVELS)
    low, high = shading.ends or (low, high)
    if shading.yes_or_no:
        low, high, first = "", "", 2 * _LEVELS
    bar = size if shading.yes_or_no else min(5.0 * size, box.width / 4)
    ends = (
        width_of(low, size)
        + bar
        + width_of(high, size)
        + size * (0.2 if shading.yes_or_no else 0.7)
    )
    name = (
        shading.quantity
        if ends + 0.5 * size + width_of(shading.quantity, size) <= box.width
        else ""
    )
    x, y = box.centre_x - (ends + 0.5 * size + width_of(name, size)) / 2, box.centre_y
    x = drawing.text((x, y), low, size, "muted").right + 0.35 * size
    levels = np.arange(first, 2 * _LEVELS + 1)[None]
    on_white_and_black = np.array([[BRIGHTEST], [0]])
    ramp = _crisp(_colours()[levels, _glow(levels) if shading.glows else on_white_and_black])
    drawing.marks.append(Photo(Rect(x, y - 0.45 * size, bar, 0.9 * size), ramp))
    x = drawing.text((x + bar + 0.35 * size, y), high, size, "muted").right
    drawing.text((x + 0.5 * size * bool(high), y), name, size, drawing.style.ink)


def without_class_token(picture: PatchPicture) -> PatchPicture:
    """It then has no place under the picture, and cannot be pointed at."""
    if shading := picture.shading:
        values = shading.values[shading.grid.first :]
        shading = replace(shading, grid=replace(shading.grid, class_token=False), values=values)
    grid = picture.grid and replace(picture.grid, class_token=False)
    marked = picture.marked
    if picture.grid and marked is not None:
        marked = marked - picture.grid.first if marked >= picture.grid.first else None
    return replace(picture, grid=grid, shading=shading, marked=marked, picked=None)


def thumbnail_of(picture: PatchPicture) -> PatchPicture:
    return replace(without_class_token(picture), lines=False, legend=False, action="")
