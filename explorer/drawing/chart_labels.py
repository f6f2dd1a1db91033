"""The words on a line chart: beside its levels and its curves' ends, and under the pointer."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from explorer.drawing import theme
from explorer.drawing.chart_layout import LABEL_LEADING, ChartLayout
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing, Spot
from explorer.drawing.plot import short
from explorer.drawing.symbols import draw_marker
from explorer.drawing.text import LINE, elided, widest, width_of

Place = tuple[Rect, str]  # a label where it could stand


def draw_labels(drawing: Drawing, layout: ChartLayout) -> None:
    """Of levels and spots: each where the fewest curves pass, or left out if it has no room."""
    area, size = layout.area, layout.size
    taken = [text.box for text in drawing.texts if area.intersects(text.box)]
    options = [_level_places(layout, *level) for level in sorted(layout.plot.levels, reverse=True)]
    for x_value, y_value, text in layout.plot.spots:
        x, y = layout.x(x_value), layout.y(y_value)
        if area.contains((x, y)):
            drawing.dot((x, y), 5, None, "text", 1.3)
        box = Rect(x + 5, y + 4, width_of(text, size) + 4, LINE * size)
        options.append([(box, text), (box.translated(-box.width - 9, -box.height - 8), text)])
    for places in options:
        free = [
            (box, text)
            for box, text in places
            if text and area.encloses(box) and not any(map(box.intersects, taken))
        ]
        if free:
            boxes = [box for box, _ in free]
            crossed = _crossings(layout, boxes, 0)
            grazed = _crossings(layout, boxes, 0.15 * size + layout.style.line) > 0
            is_brief = [text == layout.plot.brief_level for _, text in free]
            faults = list(zip(crossed.tolist(), is_brief, grazed.tolist(), strict=True))
            box, text = free[faults.index(min(faults))]
            taken.append(box)
            # A label that stands in its own line hides it; elsewhere, a curve must show through.
            in_line = any(box.top < layout.y(level) < box.bottom for level, _ in layout.plot.levels)
            drawing.rectangle(box, theme.colour("card", 0.9 if in_line else 0.5), None, 2)
            drawing.text(box.centre, text, size, layout.style.ink, "centre")


def _level_places(layout: ChartLayout, value: float, label: str) -> list[Place]:
    """From the best to the worst: above its line, below it, or else in a gap in the line itself."""
    area, size, y = layout.area, layout.size, layout.y(value)
    height, gap = LINE * size, 0.25 * size + layout.style.line - 1
    others = [layout.y(other) - y for other, _ in layout.plot.levels if other != value]
    clear = 2 * (height + gap)  # any nearer, and it would seem to name the other line
    tops = [
        top
        for top, way in ((y - height - gap, -1), (y + gap, 1))
        if not any(0 < way * other < clear for other in others)
    ]
    if others:
        tops.append(y - height / 2)
    places = []
    for text in filter(None, [label, layout.plot.brief_level]):
        width = width_of(text, size) + 4
        lefts = np.linspace(area.right - width - 10, area.left + 8, 7).tolist()
        places += [(Rect(left, top, width, height), text) for top in tops for left in lefts]
    return places


def _crossings(layout: ChartLayout, boxes: Sequence[Rect], margin: float) -> np.ndarray:
    """How much of each box curves run through, also where they are too steep to stop inside."""
    left, top, width, height = np.array(boxes).T[:, :, None]
    xs = left + width * np.linspace(0, 1, 13)
    counts = np.zeros(len(boxes))
    for stroke in layout.strokes:
        ys = np.interp(xs, stroke.x, stroke.y, left=np.nan, right=np.nan)
        lowest, highest = np.fmax(ys[:, :-1], ys[:, 1:]), np.fmin(ys[:, :-1], ys[:, 1:])
        counts += ((lowest > top - margin) & (highest < top + height + margin)).sum(axis=1)
    return counts


def spread(wanted: Sequence[float], pitch: float, low: float, high: float) -> list[float]:
    """Heights in rising order, moved as little as keeps them a pitch apart and within bounds."""
    groups: list[list[float]] = []  # of neighbours that touch, each less its place among all
    for index, height in enumerate(wanted):
        groups.append([height - index * pitch])
        while len(groups) > 1 and fmean(groups[-2]) > fmean(groups[-1]):
            groups[-2:] = [groups[-2] + groups[-1]]
    starts = [fmean(group) for group in groups for _ in group]
    last = high - (len(wanted) - 1) * pitch
    return [max(low, min(start, last)) + index * pitch for index, start in enumerate(starts)]


def draw_end_labels(drawing: Drawing, layout: ChartLayout, edge: float) -> None:
    """Each curve's name and its value at the edge. A series' `detail` replaces that value."""
    plot, area, (size, room) = layout.plot, layout.area, layout.end_labels
    tips = [
        (*stroke.tip(edge), stroke.series)
        for stroke in layout.strokes
        if stroke.series.style != "ghost" and stroke.x[0] <= edge + 1
    ]
    tips = [(x, min(area.bottom, max(area.top, y)), series) for x, y, series in tips]
    # While curves grow, near ties keep the models' order, or their names would keep swapping.
    is_growing = plot.now is not None and plot.x_range is not None and plot.now < plot.x_range[1]
    tips.sort(key=lambda tip: round(tip[1] / 6) if is_growing else tip[1])
    heights = spread([y for _, y, _ in tips], LABEL_LEADING * size, area.top + 4, area.bottom - 4)
    left = area.right + 18
    for (x, y, series), height in zip(tips, heights, strict=True):
        if x < area.right - 1:  # it has ended, or is still on its way
            faint = theme.colour(series.colour, 0.45)
            drawing.line([(x, y), (area.right, y)], faint, 1.5, dashed=True)
        drawing.line([(area.right, y), (left - 4, height)], theme.colour(series.colour, 0.6), 1.5)
        curve, bold = series.curve, plot.highlighted in ("", series.name)
        value = np.interp(curve.x[-1] if plot.now is None else plot.now, curve.x, curve.mean)
        score, ink = series.detail or layout.words(float(value)), theme.text_colour(series.colour)
        runs_together = series.name[-1:].isdigit() or not score.endswith("%")
        label = f"{series.name}:" if runs_together else series.name
        most = room - width_of(f" {score}", size, bold=bold)
        name = drawing.text((left, height), label, size, ink, bold=bold, most=most)
        end = drawing.text((name.right + width_of(" ", size), height), score, size, ink, bold=bold)
        drawing.spots.append(Spot(name.united(end), f"{series.name}: {score}"))


def draw_crosshair(drawing: Drawing, layout: ChartLayout, x: float) -> None:
    """A line at the measurement nearest to `x`, and a card with every curve's value there."""
    if not (found := layout.readings(x)):
        return
    (nearest, values), plot, bounds = found, layout.plot, layout.box
    across = layout.x(nearest)
    drawing.line([(across, layout.area.top), (across, layout.area.bottom)], "muted", 1)
    pitch = min(1.45 * layout.size, (bounds.height - 10) / (len(values) + 1))
    size = min(layout.size, pitch - 2)
    names = [elided(series.name, size, 100) for series, _ in values]
    heading = plot.x_names[round(nearest)] if plot.x_names else f"{plot.x_label} {short(nearest)}"
    rows = [f"{name}    {text}" for name, (_, text) in zip(names, values, strict=True)]
    width = widest([heading, *rows], size) + 28
    left = across + 8 if across + 8 + width <= bounds.right else across - 8 - width
    card = Rect(max(1, left), bounds.top + 1, width, pitch * (len(values) + 1) + 6)
    drawing.rectangle(card, theme.colour("card", 0.93), "border", 5, 1)
    y = card.top + 3 + pitch / 2
    drawing.text((card.left + 6, y), heading, size, "muted")
    for name, (series, text) in zip(names, values, strict=True):
        y += pitch
        draw_marker(drawing, (card.left + 10, y), series.colour, 3.5)
        drawing.text((card.left + 18, y), name, size)
        drawing.text((card.right - 6, y), text, size, "text", "right")
