"""Heat maps on a screen. Of one whose labels cannot all be read, a part is drawn."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from explorer.drawing.geometry import Rect
from explorer.drawing.heat_map import draw_surround, draw_values
from explorer.drawing.map_layout import Margins, largest_fitting, side_by_side, with_least_type
from explorer.drawing.marks import Drawing
from explorer.drawing.picture import Picture
from explorer.drawing.text import LINE
from explorer.tasks.task import SOURCE


def draw_maps(
    drawing: Drawing, placed: Sequence[tuple[Picture, Rect]], *, level: bool = False
) -> None:
    """Side by side. They are equally high if `level`, and else their cells are."""
    if not placed:
        return
    placed = [(_for_a_class(picture), box) for picture, box in placed]
    if (found := largest_fitting(placed, drawing.style)) is None:
        drawing.abridged = True
        found = [with_least_type(picture, box, drawing.style) for picture, box in placed]
        found = [margins if margins.fits(margins.above) else _part(margins) for margins in found]
    for layout in side_by_side(found, centred=True, level=level):
        draw_values(drawing, layout.margins.picture, layout)
        draw_surround(drawing, layout.margins.picture, layout)


def fits(drawing: Drawing, placed: Sequence[tuple[Picture, Rect]]) -> bool:
    """Whether all of them could be drawn whole."""
    placed = [(_for_a_class(picture), box) for picture, box in placed]
    return largest_fitting(placed, drawing.style) is not None


def _for_a_class(picture: Picture) -> Picture:
    """With only the dots and the answers that count. The screen's own key replaces the legend."""
    needs, chips = picture.marks, picture.chips
    if not picture.wrapped:
        chips = [chip if chip and chip.right is not None else None for chip in chips]
    sources = None if needs is None else np.where(needs == SOURCE, needs, 0)
    return replace(picture, marks=sources, chips=chips, legend=False, stretch=False)


def _part(margins: Margins) -> Margins:
    """The rows around the highlighted one, or the last; and the columns that these weigh most."""
    picture, (rows, columns) = margins.picture, margins.picture.values.shape
    room = margins.tile.height - 2 * margins.axis_name - 2 * LINE * margins.size - 6
    high = max(1, min(rows, int(room / (LINE * margins.size))))
    wide = max(1, min(columns, int(margins.room / max(1, margins.least_pitch))))
    if picture.wrapped:  # set in shorter lines, it still begins at the beginning
        return replace(margins, picture=_rewrapped(picture, wide, high))
    top = min(rows - high, max(0, (rows if picture.row is None else picture.row) - high // 2))
    down = slice(top, top + high)
    sums = np.convolve(
        np.nan_to_num(abs(picture.values[down]), posinf=0).sum(axis=0), np.ones(wide), "valid"
    )
    left = int(sums.argmax())
    across = slice(left, left + wide)
    part = replace(
        picture,
        values=picture.values[down, across],
        rows=picture.rows[down],
        columns=picture.columns[across],
        column_title=f"a part: {high} of {rows} rows, {wide} of {columns} columns",
        most=picture.limit,
        marks=None if picture.marks is None else picture.marks[down, across],
        chips=picture.chips[down],
        row=None if picture.row is None else picture.row - top,
        column=None if picture.column is None else picture.column - left,
        texts=picture.texts and [row[across] for row in picture.texts[down]],
    )
    return replace(margins, picture=part)


def _rewrapped(picture: Picture, wide: int, high: int) -> Picture:
    names = [text for row in picture.texts or () for text in row if text]
    count = min(len(names), wide * high)
    spare, kept = -count % wide, names[:count]
    values = np.pad(picture.values.ravel()[:count], (0, spare), constant_values=np.inf)
    return replace(
        picture,
        values=values.reshape(-1, wide),
        marks=None,
        chips=[*[None] * (len(values) // wide - 1), picture.chips[-1]],
        texts=[kept[start : start + wide] for start in range(0, count, wide)],
        column_title=f"the first {count} of {len(names)} tokens" if count < len(names) else "",
    )
