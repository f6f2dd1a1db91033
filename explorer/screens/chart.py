"""Curves that carry their names and scores at their ends."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from explorer.analysis.curves import Curve, Reals
from explorer.drawing import theme
from explorer.drawing.geometry import Point, Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.plot import Plot, Series, extent, scaled, short, ticks, y_range
from explorer.drawing.text import LINE, widest, width_of
from explorer.drawing.theme import text_colour
from explorer.screens.page import LEAST, SMALL

_LABEL_LEADING = 1.3


@dataclass
class Glide:
    """The step that growing curves have been drawn to, between two frames."""

    tip: float | None = None


@dataclass(frozen=True)
class _Axes:
    area: Rect
    x: tuple[float, float]
    y: tuple[float, float]
    log_y: bool

    def across(self, x: float) -> float:
        return self.area.left + self.area.width * (x - self.x[0]) / (self.x[1] - self.x[0])

    def up(self, place: float) -> float:
        share = (place - self.y[0]) / (self.y[1] - self.y[0])
        return self.area.bottom - self.area.height * min(1.0, max(0.0, share))

    def placed(self, x: Reals, y: Reals) -> tuple[Reals, Reals]:
        """A zero on a log axis lies on the floor."""
        along = (x - self.x[0]) / (self.x[1] - self.x[0])
        share = (scaled(y, log=self.log_y) - self.y[0]) / (self.y[1] - self.y[0])
        return (
            self.area.left + self.area.width * along,
            self.area.bottom - self.area.height * np.fmin(1.0, np.fmax(0.0, share)),
        )

    def points(self, x: Reals, y: Reals) -> list[Point]:
        xs, ys = self.placed(x, y)
        return list(zip(xs.tolist(), ys.tolist(), strict=True))


def _up_to(curve: Curve, x: float | None) -> Curve:
    """With a last point at `x` itself, if that lies between two."""
    if x is None or not len(curve) or not curve.x[0] < x < curve.x[-1]:
        return curve if x is None else curve.until(x)
    at = np.append(curve.x[curve.x < x], x)
    return Curve(at, *(np.interp(at, curve.x, y) for y in (curve.mean, curve.low, curve.high)))


def _spread(wanted: Sequence[float], pitch: float, low: float, high: float) -> list[float]:
    """Heights in rising order, moved as little as keeps them a pitch apart and within bounds."""
    groups: list[list[float]] = []  # of neighbours that touch, each less its place among all
    for index, height in enumerate(wanted):
        groups.append([height - index * pitch])
        while len(groups) > 1 and np.mean(groups[-2]) > np.mean(groups[-1]):
            groups[-2:] = [groups[-2] + groups[-1]]
    starts = [float(np.mean(group)) for group in groups for _ in group]
    last = high - (len(wanted) - 1) * pitch
    return [max(low, min(start, last)) + index * pitch for index, start in enumerate(starts)]


def draw_chart(
    plot: Plot,
    words: Callable[[float], str],
    highlighted: str,
    glide: Glide,
    drawing: Drawing,
    box: Rect,
) -> None:
    """`words` gives a value as it is written. A series' `detail` replaces its last value."""
    size = 21 if box.width > 700 and box.height > 300 else SMALL
    live = [series for series in plot.series if series.style != "ghost"]
    low, high = (0.0, 1.0) if plot.share else y_range(plot, log=plot.log_y)
    most = max(2, min(6, int(box.height / 70)))
    places = ticks(low, high, most, log=plot.log_y, share=plot.share)
    names = [words(10**place if plot.log_y else place) for place in places]
    scores = ["100%"] if plot.share else [words(s.curve.mean[-1]) for s in live if len(s.curve)]
    longest = (
        widest((s.name for s in live), 1, bold=True)
        + widest(["0.000", *scores], 1, bold=True)
        + 0.7
    )
    room = 0.48 * box.width
    if box.width > 700:  # less, but not so little that a name in a wide font is cut
        room = min(room, max(0.3 * box.width, longest * LEAST))
    label_size = int(
        min(
            size + 6 if box.width > 700 else 20,
            room / longest,
            (box.height - 70) / max(1, len(live)) / _LABEL_LEADING,
        )
    )
    label_size = max(LEAST, label_size)
    margin = min(room, longest * label_size) + 20
    area = box.adjusted(widest(names, size) + 14, 2.1 * size, -margin, -2.9 * size)
    start, end = plot.x_range or extent([s.curve.x for s in live], log=False) or (0.0, 1.0)
    axes = _Axes(area, (start, max(end, start + 1)), (low, high), plot.log_y)

    drawing.text((box.left, box.top + 0.6 * size), plot.title, size, "muted", most=box.width)
    if plot.shaded:
        left, right = (min(area.right, max(area.left, axes.across(x))) for x in plot.shaded[:2])
        drawing.rectangle(Rect(left, area.top, right - left, area.height), "inset")
        at = (left + right) / 2, area.bottom - size
        drawing.text(at, plot.shaded[2], size, "muted", "centre", most=right - left)
    for place, name in zip(places, names, strict=True):
        y = axes.up(place)
        drawing.line([(area.left, y), (area.right, y)], theme.colour("border", 0.6), 1)
        drawing.text((area.left - 12, y), name, size, "muted", "right")
    for x in ticks(*axes.x, max(2, min(5, int(area.width / 110))), log=False):
        if x == int(x):
            drawing.text(
                (axes.across(x), area.bottom + 1.1 * size), short(x), size, "muted", "centre"
            )
    at = area.centre_x, box.bottom - 0.6 * size
    drawing.text(at, plot.x_label, size, "muted", "centre", most=2 * (at[0] - box.left))

    now = plot.now if glide.tip is None or plot.now is None else min(plot.now, glide.tip)
    for series in (series for series in plot.series if series.style == "ghost"):
        curve = series.curve.until(end)
        drawing.line(axes.points(curve.x, curve.mean), theme.colour(series.colour, 0.25), 3)
    shown = [replace(series, curve=_up_to(series.curve, now)) for series in live]
    shown = sorted((s for s in shown if len(s.curve)), key=lambda s: s.name == highlighted)
    _curves(drawing, axes, shown, highlighted)
    for value, label in plot.levels:
        _level(drawing, axes, value, label, size, live)
    _end_labels(drawing, axes, shown, words, highlighted, label_size, margin - 18)


def _curves(drawing: Drawing, axes: _Axes, shown: Sequence[Series], highlighted: str) -> None:
    for series in shown:
        curve = series.curve
        band = axes.points(curve.x, curve.high) + axes.points(curve.x, curve.low)[::-1]
        drawing.area(band, theme.colour(series.colour, 0.14))
    for series in shown:
        points, colour = axes.points(series.curve.x, series.curve.mean), theme.colour(series.colour)
        width = 7 if series.name == highlighted else 4
        drawing.line(points, colour, width, dashed=series.style == "dashed")
        drawing.dot(points[-1], width / 2 + 2, colour)


def _level(
    drawing: Drawing, axes: _Axes, value: float, label: str, size: int, series: Sequence[Series]
) -> None:
    """Its label touches its own line, where the fewest curves pass."""
    area, y = axes.area, axes.up(value)
    drawing.line([(area.left, y), (area.right, y)], "text", 1.5, dashed=True)
    taken, height = [text.box for text in drawing.texts], LINE * size
    curves = [axes.placed(s.curve.x, s.curve.mean) for s in series if len(s.curve)]
    along = np.linspace(0, 1, 48)

    def crossings(box: Rect) -> int:
        xs = box.left + box.width * along
        heights = np.array([np.interp(xs, x, ys, left=math.nan) for x, ys in curves])
        return int(np.count_nonzero(abs(heights - box.centre_y) < height / 2 + 4))

    places = [
        (box, words)
        for words in (label, f"guessing: {label.rpartition(': ')[2]}")
        for top in (y - height - 12, y + 12)
        for left in np.linspace(area.right - width_of(words, size) - 8, area.left + 8, 7)
        if area.encloses(box := Rect(left, top, width_of(words, size), height))
        if not any(map(box.intersects, taken))
    ]
    if places:
        clear = next((place for place in places if not crossings(place[0])), None)
        box, words = clear or min(places, key=lambda place: crossings(place[0]))
        if crossings(box):
            drawing.rectangle(box.adjusted(-3, 0, 3, 0), theme.colour("card", 0.85), None, 4)
        drawing.text((box.left, box.centre_y), words, size)


def _end_labels(
    drawing: Drawing,
    axes: _Axes,
    shown: Sequence[Series],
    words: Callable[[float], str],
    highlighted: str,
    size: int,
    room: float,
) -> None:
    area = axes.area
    tips = [(axes.points(s.curve.x[-1:], s.curve.mean[-1:])[0], s) for s in shown]
    tips.sort(key=lambda tip: round(tip[0][1] / 6))  # near ties keep the models' order
    pitch = _LABEL_LEADING * size
    heights = _spread([y for (_, y), _ in tips], pitch, area.top, area.bottom - 4)
    for ((x, y), series), height in zip(tips, heights, strict=True):
        left = area.right + 18
        if x < area.right - 1:  # it has ended, or is still on its way
            drawing.line(
                [(x, y), (area.right, y)], theme.colour(series.colour, 0.45), 1.5, dashed=True
            )
        drawing.line([(area.right, y), (left - 4, height)], theme.colour(series.colour, 0.6), 1.5)
        ink, bold = text_colour(series.colour), highlighted in ("", series.name)
        score = series.detail or words(float(series.curve.mean[-1]))
        label = series.name + ":" * (series.name[-1].isdigit() or not score.endswith("%"))
        spare = room - width_of(f" {score}", size, bold=bold)
        name = drawing.text((left, height), label, size, ink, bold=bold, most=spare)
        drawing.text((name.right + width_of(" ", size), height), score, size, ink, bold=bold)
