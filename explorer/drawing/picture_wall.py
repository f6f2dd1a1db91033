"""Several small pictures of one shape, in rows."""

import math
from collections.abc import Sequence

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing, Spot, SpotAction
from explorer.drawing.patch_picture import (
    PatchPicture,
    Shading,
    draw_patch_picture,
    draw_scale,
    line_height,
    thumbnail_of,
    words_around,
)
from explorer.drawing.style import Style


def wall_tiles(
    pictures: Sequence[PatchPicture], box: Rect, style: Style, per_row: int = 0, group: int = 1
) -> list[Rect]:
    """Without `per_row`, they are as large as can be, and no row runs across groups of so many."""
    count, aspect = len(pictures), pictures[0].aspect
    words = max(sum(words_around(picture, style)) for picture in pictures)
    gap = style.unit * (10 if count <= 16 else 5 if count <= 64 else 3)

    def height_with(across: int) -> float:
        down = math.ceil(count / across)
        return min(
            ((box.width + gap) / across - gap) / aspect, (box.height + gap) / down - gap - words
        )

    tidy = (n for n in range(count, 0, -1) if n % group == 0 or group % n == 0)
    per_row = per_row or max(
        tidy, key=lambda n: (height_with(n), -(-count % n))
    )  # then the fullest
    rows, height = math.ceil(count / per_row), max(1.0, height_with(per_row))
    for_words = 10 * style.small if words else 0
    across = min((box.width + gap) / per_row, max(height * aspect, for_words) + gap)
    down = height + words + gap
    wall = Rect.around(box.centre, across * per_row - gap, down * rows - gap)
    places = (divmod(index, per_row) for index in range(count))
    return [
        Rect(wall.left + across * column, wall.top + down * row, across - gap, down - gap)
        for row, column in places
    ]


def draw_wall(
    pictures: Sequence[PatchPicture],
    drawing: Drawing,
    box: Rect,
    *,
    per_row: int = 0,
    group: int = 1,
    tips: Sequence[str] = (),
    action: SpotAction = "",
    scale: Shading | None = None,
) -> None:
    """With `tips`, each picture is one spot, whose number is its index; else each patch is one.

    The `scale` that all of them share is drawn once, under them.
    """
    line = line_height(drawing.style)
    room = box.adjusted(0, 0, 0, -1.3 * line) if scale else box
    small = list(map(thumbnail_of, pictures)) if tips else pictures
    tiles = wall_tiles(small, room, drawing.style, per_row, group)
    for index, (picture, tile) in enumerate(zip(small, tiles, strict=True)):
        draw_patch_picture(picture, drawing, tile, spots=not tips)
        if tips:
            drawing.spots.append(Spot(tile, tips[index], action, index))
    if scale:
        draw_scale(scale, drawing, Rect(box.left, tiles[-1].bottom + 0.3 * line, box.width, line))
