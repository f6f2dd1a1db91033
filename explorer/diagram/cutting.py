"""A picture on its way into the stream: its patches are pulled apart, flattened and projected."""

import math

import numpy as np

from explorer.diagram.contents import Diagram
from explorer.diagram.layout import PADDING, Column
from explorer.diagram.on_picture import add_picture
from explorer.diagram.pen import Pen
from explorer.diagram.target import Target
from explorer.diagram.tuning import draw_strip
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import HIGHLIGHT, Photo
from explorer.drawing.patch_picture import PatchPicture, bitmap_of, patch_box
from explorer.drawing.picture import Picture
from explorer.drawing.theme import Colour
from explorer.spec.explanation import NamedTensor
from explorer.spec.patches import PatchGrid, Pixels

_BETWEEN = Colour(118, 134, 180)  # a colour, so that no grey pixel is taken for a gap
_GAP_SHARE = 1 / 6  # of the room for each patch, when they are pulled apart
_MOST_PIXELS = 1024  # along a side of the pulled-apart picture, however far it is zoomed in
_SHARP_ROWS = 256  # of pixels, so that narrowing the flattened patches does not blend them
_LEAST_RULED = 6  # the height of a flattened row as drawn; lines would hide lower ones


def size_in_words(grid: PatchGrid) -> str:
    return f"{grid.width} × {grid.height} pixels"


def patches_in_words(grid: PatchGrid) -> str:
    count = grid.rows * grid.columns
    if grid.side == 1:
        return f"{count:,} patches of one pixel"
    return f"{count:,} {'patch' if count == 1 else 'patches'} of {grid.side} × {grid.side} pixels"


def numbers_in_words(count: int) -> str:
    return "one number" if count == 1 else f"{count:,} numbers"


def whole_picture(diagram: Diagram) -> PatchPicture:
    return PatchPicture(
        diagram.shown.pixels, diagram.shape.grid, None, diagram.followed_row("embedding")
    )


def pulled_apart(pixels: Pixels, grid: PatchGrid, pitch: int, gap: int) -> Pixels:
    """In colour, with `pitch` pixels for each patch, of which `gap` lie between it and the next."""

    def along(count: int) -> tuple[np.ndarray, np.ndarray]:
        patch, within = np.divmod(np.arange(count * pitch), pitch)
        shares = (within - gap // 2 + 0.5) / (pitch - gap)
        read = patch * grid.side + (shares * grid.side).astype(int).clip(0, grid.side - 1)
        return read, (shares < 0) | (shares > 1)

    (rows, between_rows), (columns, between_columns) = along(grid.rows), along(grid.columns)
    between = between_rows[:, None, None] | between_columns[:, None]
    ground = np.array(_BETWEEN[:3], dtype=np.uint8)
    return np.where(between, ground, pixels[rows][:, columns])


def draw_patches(pen: Pen, diagram: Diagram, grid: PatchGrid, box: Rect) -> Rect:
    """Pulled apart, as large as fits. Returns where they are."""
    room = pen.placed_box(box)
    pitch = min(room.width / grid.columns, room.height / grid.rows)
    pitch = math.floor(pitch) if pitch >= 4 else pitch  # so that all gaps are equally wide
    fine = max(2, min(2 * round(pitch), _MOST_PIXELS // max(grid.rows, grid.columns)))
    gap = min(fine // 2, 2 * max(1, round(fine * _GAP_SHARE / 2)))
    place = Rect.around(room.centre, pitch * grid.columns, pitch * grid.rows)
    place = place._replace(left=round(place.left), top=round(place.top))
    apart = PatchPicture(pulled_apart(diagram.shown.pixels, grid, fine, gap))
    pen.drawing.marks.append(Photo(place, bitmap_of(apart)))
    own = pen.box_in_own_units(place)
    if followed := patch_box(grid, diagram.followed_row("embedding"), own):
        pen.rectangle(followed, None, HIGHLIGHT, 0, 1.6)
    tip = "Click a patch to follow it."
    pen.add_target(Target(own, "embedding", tip=tip, patches=whole_picture(diagram)))
    return own


def draw_class_token(pen: Pen, diagram: Diagram, box: Rect, size: float) -> None:
    is_followed = diagram.followed_row("embedding") == 0
    pen.rectangle(box, "card", HIGHLIGHT if is_followed else "border", 4, 1.6 if is_followed else 1)
    pen.text(box, "+ class token", size, "text")
    tip = "A learned row in front, which is no patch. The answer is read there. Click to follow it."
    pen.add_target(Target(box, "embedding", tip=tip, rows=range(1)))


def draw_flattened(pen: Pen, diagram: Diagram, grid: PatchGrid, box: Rect) -> None:
    """Each patch's pixels in one row. The class token's row is empty, since it has none."""
    tokens = diagram.shown.tokens
    rows = tokens[grid.first :].reshape(-1, grid.side**2, grid.channels).astype(np.uint8)
    rows = rows.repeat(max(1, _SHARP_ROWS // len(rows)), axis=0)
    pitch = box.height / grid.length
    filled = box.adjusted(0, grid.first * pitch, 0, 0)
    pen.drawing.marks.append(Photo(pen.placed_box(filled), bitmap_of(PatchPicture(rows))))
    for row in range(1, grid.length) if pitch * pen.scale >= _LEAST_RULED else ():
        y = box.top + row * pitch
        pen.line([(box.left, y), (box.right, y)], _BETWEEN, pitch * _GAP_SHARE)
    pen.rectangle(box, None, "border", 0, 0.6)
    pen.outline_row(box, diagram.followed_row("embedding"), grid.length, HIGHLIGHT)
    title = "Each patch's pixels, row by row, from 0 for black to 255"
    numbers = Picture(tokens.astype(np.float32), diagram.row_names("embedding"), title=title)
    pen.add_target(Target(box, "embedding", picture=numbers, rows=range(grid.length)))


def draw_way_to_row(pen: Pen, diagram: Diagram, grid: PatchGrid, patches: Rect, rows: Rect) -> None:
    """An arrow from beside the followed patch to the row that it becomes."""
    followed = diagram.followed_row("embedding")
    if patch := patch_box(grid, followed, patches):
        start, end = patches.right + 1, rows.left - 3
        turn, y = (
            start + 0.35 * (end - start),
            rows.top + (followed + 0.5) * rows.height / grid.length,
        )
        route = [(start, patch.centre_y), (turn, patch.centre_y), (turn, y), (end, y)]
        pen.arrow(route, HIGHLIGHT, 1.1)


def draw_cutting(pen: Pen, diagram: Diagram, column: Column) -> None:
    """In the whole diagram: the picture before the stream, and the box beneath both."""
    grid, box, stream = diagram.shape.grid, column.box, column.stream
    assert grid and box and stream and column.picture  # noqa: PT018
    line = column.picture._replace(top=column.picture.top - 34, height=16)
    pen.text(line, "Picture", 12, "text", bold=True)
    pen.text(line.translated(0, 15), size_in_words(grid), 10)
    place = add_picture(pen, whole_picture(diagram), column.picture, Target(box, "embedding"))
    pen.arrow([(place.centre_x, place.bottom + 3), (place.centre_x, box.top - 1)])
    x = stream.left - 16
    pen.arrow([(x, box.top), (x, stream.bottom + 3)])

    pen.rectangle(box, "inset", "border", 8)
    numbers, width = numbers_in_words(grid.numbers), diagram.model.width
    note = f"One linear map turns each patch's {numbers.removeprefix('one ')} into {width}."
    pen.add_target(Target(box, "embedding", "embeddings", f"{note} Click to see its weights."))
    inner = draw_strip(pen, diagram, "embedding", box).adjusted(PADDING, 4, -PADDING, -PADDING)
    pen.text(inner._replace(height=18), patches_in_words(grid), 12, "text", "left", bold=True)
    _draw_stages(pen, diagram, grid, inner.adjusted(0, 34, 0, 0), note)


def _draw_stages(pen: Pen, diagram: Diagram, grid: PatchGrid, box: Rect, note: str) -> None:
    gap = 15
    wide = min(0.46 * (box.width - 2 * gap), box.height - 42 - 20 * grid.first)
    narrow = (box.width - 2 * gap - wide) / 2
    square = Rect(box.left, box.top, wide, wide)
    flat = Rect(square.right + gap, box.top, narrow, box.height)
    projected = flat.translated(narrow + gap, 0)
    for title, slot in (("patches", square), ("flattened", flat)):
        _title_over(pen, title, slot)
    patches = draw_patches(pen, diagram, grid, square)
    if grid.class_token:
        draw_class_token(pen, diagram, Rect(box.left, square.bottom + 3, wide, 16), 10)
    below = Rect.between(
        box.left - 4, square.bottom + 20 * grid.first, square.right + 4, box.bottom
    )
    pen.paragraph(below._replace(height=min(56, below.height + 4)), note, 10)
    draw_flattened(pen, diagram, grid, flat)
    draw_way_to_row(pen, diagram, grid, patches, flat)
    maps = {"tokens": "projected"}
    if diagram.model.adds_positions:
        maps["positions"] = "+ positions"
    pitch = (box.height + 17) / len(maps)
    for index, (name, title) in enumerate(maps.items()):
        slot = projected._replace(top=box.top + index * pitch, height=pitch - 17)
        _title_over(pen, title, slot)
        picture = diagram.picture("embedding", NamedTensor(name, title), None, title.lstrip("+ "))
        pen.cells(slot, picture)
        pen.add_target(Target(slot, "embedding", picture=picture, rows=range(grid.length)))
    y = box.top + (pitch - 17) / 2
    pen.arrow([(flat.right + 3, y), (projected.left - 3, y)], width=1.1)


def _title_over(pen: Pen, title: str, slot: Rect) -> None:
    pen.text(
        Rect(slot.left - 7, slot.top - 15, slot.width + 14, 14), title, 10, "stream", bold=True
    )
