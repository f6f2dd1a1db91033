"""A sweep's chart and maps as one figure that stands alone, in a size that suits them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from explorer.drawing.arranging import Draw, in_a_column
from explorer.drawing.chart_layout import ChartLayout
from explorer.drawing.geometry import Rect
from explorer.drawing.legend import Entry, draw_legend, legend_height
from explorer.drawing.line_chart import draw_chart, draw_layers
from explorer.drawing.map_grid import draw_grid
from explorer.drawing.map_layout import cell_text_width
from explorer.drawing.marks import Drawing
from explorer.drawing.picture import Picture
from explorer.drawing.plot import Plot
from explorer.drawing.text import widest
from explorer.figures.sweeps import SweepFigure

_CHART_WIDTH, _CHART_HEIGHT, _GAP, _TYPE = 680, 300, 14, 13
_LEAST_WIDTH, _USUAL_WIDTH, _MOST_WIDTH = 560, 900, 2400
_AROUND_ROWS = 66


class SweepPage:
    """The chart stands above the maps."""

    def __init__(self, figure: SweepFigure, *, has_chart: bool, has_maps: bool) -> None:
        self._plot = replace(figure.chart(), title="") if has_chart else None
        self._pictures = [each.picture for each in figure.maps()] if has_maps else []
        width, height = _map_size(self._pictures) if has_maps else (0, 0)
        count = len(self._pictures)
        rows = math.ceil(count / max(1, _USUAL_WIDTH // max(1, width)))
        self._per_row = math.ceil(count / max(1, rows))
        self._heights = [_CHART_HEIGHT] if has_chart else []
        if has_maps:
            self._heights.append(rows * (height + _GAP))
        least = _CHART_WIDTH if has_chart else _LEAST_WIDTH
        width = min(_MOST_WIDTH, max(least, self._per_row * (width + _GAP) + 20))
        self.size = width, sum(self._heights) + 20 * (len(self._heights) - 1)

    def draw(self, drawing: Drawing, box: Rect) -> None:
        parts: list[Draw] = [partial(_draw_chart, self._plot)] if self._plot else []
        if self._pictures:
            parts.append(partial(draw_grid, self._pictures, per_row=self._per_row))
        in_a_column(parts, self._heights)(drawing, box)


def _draw_chart(plot: Plot, drawing: Drawing, box: Rect) -> None:
    """A legend could not tell several dashed lines apart, so those are named at their ends."""
    if sum(series.style == "dashed" for series in plot.series) > 1:
        draw_chart(plot, drawing, box)
        return
    entries = [
        Entry(f"dashed: {x.name}") if x.style == "dashed" else Entry(x.name, x.colour)
        for x in plot.series
    ]
    draw_legend(entries, _TYPE, drawing, box)
    below = box.adjusted(0, legend_height(entries, _TYPE, box.width) + 6, 0, 0)
    draw_layers(drawing, ChartLayout(plot, below, drawing.style))


def _map_size(pictures: Sequence[Picture]) -> tuple[int, int]:
    """Of each, with room for its labels and for what is written in its cells."""
    first = pictures[0]
    texts = max(map(cell_text_width, pictures)) * _TYPE
    cells = len(first.columns) * (max(texts, widest(first.columns, _TYPE)) + 14)
    names = widest(first.rows, _TYPE, bold=True) + 10
    width = max(280, cells + names + (24 if first.row_title else 0), names / 0.3)
    return math.ceil(width), len(first.rows) * first.tallest + _AROUND_ROWS + (
        20 if first.title else 0
    )
