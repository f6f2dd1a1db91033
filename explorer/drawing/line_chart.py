"""A line chart as marks, in layers. Between two frames, only the curves' right edge moves."""

from dataclasses import replace

import numpy as np

from explorer.drawing import theme
from explorer.drawing.chart_labels import draw_end_labels, draw_labels
from explorer.drawing.chart_layout import ChartLayout, Stroke, points_of
from explorer.drawing.geometry import Point, Rect
from explorer.drawing.legend import Entry, draw_legend, legend_height
from explorer.drawing.marks import HIGHLIGHT, Drawing, Group
from explorer.drawing.plot import Plot
from explorer.drawing.symbols import draw_marker
from explorer.drawing.text import width_of

AHEAD_OPACITY = 0.22  # of the curves to the right of the step on show


def draw_chart(plot: Plot, drawing: Drawing, box: Rect) -> None:
    """A chart that stands by itself: under its title, with each curve's name at its end."""
    plot = replace(plot, named_at_ends=True)
    size = ChartLayout(plot, box, drawing.style).size
    drawing.text((box.left, box.top + 0.6 * size), plot.title, size, "muted", most=box.width)
    layout = ChartLayout(plot, box.adjusted(0, 1.3 * size, 0, 0), drawing.style)
    edge = layout.edge(plot.now)
    draw_ground(drawing, layout)
    with drawing.clipped(behind(layout, edge)):
        draw_curves(drawing, layout)
    draw_labels(drawing, layout)
    draw_tips(drawing, layout, edge)
    draw_end_labels(drawing, layout, edge)


def draw_chart_with_legend(plot: Plot, drawing: Drawing, box: Rect) -> None:
    """As the window has it. For a narrow chart, or one whose last values are no summary."""
    size = drawing.style.small
    drawing.text((box.left, box.top + 0.6 * size), plot.title, size, bold=True, most=box.width)
    entries = list(dict.fromkeys(Entry(series.name, series.colour) for series in plot.live))
    if plot.key:
        entries.append(Entry(plot.key))
    box = box.adjusted(0, 1.5 * size, 0, 0)
    draw_legend(entries, size, drawing, box)
    below = box.adjusted(0, legend_height(entries, size, box.width), 0, 0)
    draw_layers(drawing, ChartLayout(plot, below, drawing.style))


def draw_layers(drawing: Drawing, layout: ChartLayout) -> None:
    """All of a chart whose title and legend stand elsewhere. What lies ahead is faint."""
    edge, curves = layout.edge(layout.plot.now), Drawing(drawing.least_size)
    draw_ground(drawing, layout)
    draw_curves(curves, layout)
    drawing.marks.append(Group(curves.marks, clip=behind(layout, edge)))
    if faint := ahead(layout.plot, layout, edge):
        drawing.marks.append(Group(curves.marks, clip=faint, opacity=AHEAD_OPACITY))
    draw_labels(drawing, layout)
    if layout.plot.now is not None:
        draw_tips(drawing, layout, edge)


def behind(layout: ChartLayout, edge: float) -> Rect:
    """The clip of the curves up to an edge, with room for the markers at 0 and at the top."""
    area = layout.area.adjusted(0, -5, 0, 5)
    return area._replace(width=max(0.0, edge - area.left))


def ahead(plot: Plot, layout: ChartLayout, edge: float) -> Rect | None:
    """The clip of the rest, which shows after a rewind. The plot may be newer than the layout."""
    area = behind(layout, layout.area.right)
    if plot.now is None or plot.gliding or edge >= area.right:
        return None
    return Rect.between(max(edge, area.left), area.top, area.right, area.bottom)


def draw_ground(drawing: Drawing, layout: ChartLayout) -> None:
    """What lies under the curves: the axes, a shaded range, earlier runs and levels."""
    plot, area, size, style = layout.plot, layout.area, layout.size, drawing.style
    if plot.shaded:
        start, end, words = plot.shaded
        left, right = max(area.left, layout.x(start) - 4), min(area.right, layout.x(end) + 4)
        if left < right:
            shade = theme.colour("chosen", 0.7)
            drawing.rectangle(Rect.between(left, area.top, right, area.bottom), shade)
            # Centred in a wide range, and reaching past a narrow one.
            indent = max(0.3 * size, (right - left - width_of(words, size)) / 2)
            at, most = (left + indent, area.bottom - size), area.right - left
            drawing.text(at, words, size, "muted", most=most)
    _axes(drawing, layout)
    with drawing.clipped(behind(layout, area.right)):
        for stroke in layout.strokes:
            if stroke.series.style == "ghost":
                colour = theme.colour(stroke.series.colour, 0.28)
                drawing.line(points_of(stroke.x, stroke.y), colour, 0.9 * style.line)
        for value, _ in plot.levels:
            ends = [(area.left, layout.y(value)), (area.right, layout.y(value))]
            drawing.line(ends, style.ink, max(1.0, min(1.5, style.line / 2.5)), dashed=True)
    if not layout.strokes:
        drawing.paragraph(area, plot.note, size + 1)


def _axes(drawing: Drawing, layout: ChartLayout) -> None:
    plot, area, box, size = layout.plot, layout.area, layout.box, layout.size
    rule = theme.colour("border", 0.6)
    for place, label in layout.y_ticks:
        y = layout.up(place)
        sharp = int(y) + 0.5  # in the middle of a pixel
        drawing.line([(area.left, sharp), (area.right, sharp)], rule, 1, flat_ends=True)
        drawing.text((area.left - 0.55 * size, y), label, size, "muted", "right")
    room = area.width / len(plot.x_names) if plot.x_names else area.width
    for place, label in layout.x_ticks:
        at = layout.across(place), area.bottom + size
        if area.left - 1 <= at[0] <= area.right + 1:
            drawing.text(at, label, size, "muted", "centre", most=room - 3, least=size - 1)
    y = box.bottom - 0.62 * size
    if layout.x_label_in_corner:
        drawing.text((box.left, y), plot.x_label, size, "muted")
    else:
        room = 2 * min(area.centre_x - box.left, box.right - area.centre_x)
        drawing.text((area.centre_x, y), plot.x_label, size, "muted", "centre", most=room)


def _width(layout: ChartLayout, stroke: Stroke) -> float:
    """Where a legend explains them, dashed curves only accompany the solid ones."""
    if stroke.series.name == layout.plot.highlighted:
        return 1.75 * layout.style.line
    is_lesser = stroke.series.style == "dashed" and not layout.plot.named_at_ends
    return 0.55 * layout.style.line if is_lesser else layout.style.line


def draw_curves(drawing: Drawing, layout: ChartLayout) -> None:
    """Whole, with the range of the seeds as bands."""
    named = layout.plot.named_at_ends
    live = [stroke for stroke in layout.strokes if stroke.series.style != "ghost"]
    if envelope := layout.plot.envelope:
        points = points_of(layout.xs(envelope.x), layout.ys(envelope.mean))
        drawing.line(points, theme.colour(HIGHLIGHT, 0.25), 4.5 * layout.style.line)
    for stroke in live:
        if (named or stroke.series.style != "dashed") and (stroke.high < stroke.low).any():
            outline = points_of(stroke.x, stroke.high) + points_of(stroke.x, stroke.low)[::-1]
            drawing.area(outline, theme.colour(stroke.series.colour, 0.16))
    for stroke in live:
        points, series = points_of(stroke.x, stroke.y), stroke.series
        if len(points) > 1:
            drawing.line(
                points, series.colour, _width(layout, stroke), dashed=series.style == "dashed"
            )
        for point in points if series.style == "points" else ():
            _marker(drawing, layout, stroke, point)
    if not named:
        _markers_along(drawing, layout, [each for each in live if each.series.style == "solid"])


def _markers_along(drawing: Drawing, layout: ChartLayout, strokes: list[Stroke]) -> None:
    """Staggered, so that they show where curves overlap."""
    spacing = layout.style.unit * max(110, 20 * len(strokes))
    for index, stroke in enumerate(strokes):
        first = layout.area.left + spacing * (index + 1) / len(strokes)
        for x in np.arange(first, min(stroke.x[-1], layout.area.right), spacing).tolist():
            if x >= stroke.x[0]:
                _marker(drawing, layout, stroke, stroke.tip(x))


def draw_tips(drawing: Drawing, layout: ChartLayout, edge: float) -> None:
    tipped = ("solid", "dashed") if layout.plot.named_at_ends else ("solid",)
    shown = layout.area.adjusted(-1, -5, 1, 5)
    for stroke in layout.strokes:
        has_begun = edge >= stroke.x[0] - 1
        if stroke.series.style in tipped and has_begun and shown.contains(tip := stroke.tip(edge)):
            _marker(drawing, layout, stroke, tip)


def _marker(drawing: Drawing, layout: ChartLayout, stroke: Stroke, at: Point) -> None:
    radius = 2.2 + 0.9 * max(layout.style.line, 0.75 * _width(layout, stroke))
    draw_marker(drawing, at, stroke.series.colour, radius, outline=True)
