"""How several heat maps share a box."""

import math
from collections.abc import Sequence

from explorer.drawing import theme
from explorer.drawing.geometry import Rect
from explorer.drawing.heat_map import draw_map
from explorer.drawing.marks import Drawing
from explorer.drawing.picture import Picture


def _gap(pictures: Sequence[Picture]) -> int:
    return theme.px(14 if pictures[0].labelled else 8 if len(pictures) <= 12 else 3)


def tiles_in_row(pictures: Sequence[Picture], box: Rect, shares: Sequence[float]) -> list[Rect]:
    """Each with its share of the width."""
    gap, left, tiles = _gap(pictures), box.left, []
    for share in shares:
        width = (box.width + gap) * share / sum(shares)
        tiles.append(Rect(left, box.top, width - gap, box.height))
        left += width
    return tiles


def tiles_in_grid(
    pictures: Sequence[Picture], box: Rect, per_row: int = 0, group: int = 1
) -> list[Rect]:
    """Without `per_row`, they are as large as can be, and no row runs across groups of so many."""
    count, first, gap = len(pictures), pictures[0], _gap(pictures)
    width, height = box.width + gap, box.height + gap
    lines = len(first.caption.splitlines()) + len(first.title.splitlines())
    words = theme.px(16) * lines + gap
    aspect: float = first.values.shape[1] / first.values.shape[0]

    def map_height(per_row: int) -> float:
        return min((width / per_row - gap) / aspect, height / math.ceil(count / per_row) - words)

    tidy = (n for n in range(count, 0, -1) if n % group == 0 or group % n == 0)
    per_row = per_row or max(tidy, key=map_height)
    across, down = width / per_row, height / math.ceil(count / per_row)
    if not first.labelled:  # thumbnails stay together
        for_words = theme.px(130 if first.caption else 64) if first.title else 0
        across = min(across, max(map_height(per_row) * aspect + gap, for_words))
        down = min(down, map_height(per_row) + words)
    places = (divmod(index, per_row) for index in range(count))
    return [
        Rect(box.left + across * column, box.top + down * row, across - gap, down - gap)
        for row, column in places
    ]


def draw_grid(
    pictures: Sequence[Picture], drawing: Drawing, box: Rect, per_row: int = 0, group: int = 1
) -> None:
    for picture, tile in zip(pictures, tiles_in_grid(pictures, box, per_row, group), strict=True):
        draw_map(picture, drawing, tile)
