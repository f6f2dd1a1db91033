"""Where a line chart's axes and curves go."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explorer.analysis.curves import Reals
from explorer.analysis.measures import format_value
from explorer.drawing.geometry import Point, Rect
from explorer.drawing.plot import Plot, Series, Span, scaled, short, ticks, x_range, y_range
from explorer.drawing.style import Style
from explorer.drawing.text import widest

LABEL_LEADING = 1.3  # of the names at the curves' ends, in sizes of their type
_FAR = 20_000  # Qt draws slowly, or not at all, much further out
_MOST_TICKS = 7  # on a slide, where more would distract
_WIDE, _HIGH, _LOW = 700, 300, 170  # charts


def points_of(x: Reals, y: Reals) -> list[Point]:
    return list(zip(x.tolist(), y.tolist(), strict=True))


@dataclass(frozen=True)
class Stroke:
    """A series in the drawing's units."""

    series: Series
    x: Reals
    y: Reals
    high: Reals
    low: Reals

    def tip(self, edge: float) -> Point:
        """Where it ends, if it is drawn up to the edge."""
        x = min(edge, float(self.x[-1]))
        return x, float(np.interp(x, self.x, self.y))


@dataclass(frozen=True)
class ChartLayout:
    """A plot in its box. The spans are those of a zoom, in axis coordinates."""

    plot: Plot
    box: Rect
    style: Style
    zoomed_x: Span | None = None
    zoomed_y: Span | None = None

    @cached_property
    def x_span(self) -> Span:
        return self.zoomed_x or x_range(self.plot)

    @cached_property
    def y_span(self) -> Span:
        return self.zoomed_y or y_range(self.plot)

    @cached_property
    def size(self) -> int:
        """Of the axes' type. A slide has no use for spare room but larger words."""
        is_roomy = self.box.width > _WIDE and self.box.height > _HIGH
        return self.style.small + 3 if is_roomy and self.style.abridges else self.style.small

    @property
    def x_label_in_corner(self) -> bool:
        """In a low chart, a short name for x stands beside its ticks instead of under them."""
        is_low = self.box.height < _LOW * self.style.unit
        return len(self.plot.x_label) <= (4 if is_low else 0)

    @cached_property
    def _height(self) -> float:
        """Of the area, whose top leaves room for a label and a marker."""
        below = (1.65 if self.x_label_in_corner else 2.9) * self.size
        return max(1.0, self.box.height - 0.55 * self.size - below)

    def _most_ticks(self, length: float, spacing: float) -> int:
        """On an axis of this length, if they are so many sizes of the type apart."""
        fitting = max(3, int(length // (spacing * self.size)))
        return min(_MOST_TICKS, fitting) if self.style.abridges else fitting

    @cached_property
    def y_ticks(self) -> list[tuple[float, str]]:
        """Axis coordinates, with their labels."""
        plot = self.plot
        most = self._most_ticks(self._height, 2.35)
        places = ticks(*self.y_span, most, log=plot.log_y, share=plot.share)
        values = [10.0 ** min(place, 300) if plot.log_y else place for place in places]
        words = plot.words or (_short_percent if plot.share else short)
        return list(zip(places, map(words, values), strict=True))

    @cached_property
    def x_ticks(self) -> list[tuple[float, str]]:
        if self.plot.x_names:
            return list(enumerate(self.plot.x_names))
        most = self._most_ticks(self.area.width, 5.2)
        places = ticks(*self.x_span, most, log=self.plot.log_x)
        if self.plot.log_x:
            return [(place, short(10.0 ** min(place, 300))) for place in places]
        whole = [place for place in places if place == int(place)]
        return [(place, short(place)) for place in (whole if len(whole) > 1 else places)]

    @cached_property
    def end_labels(self) -> tuple[int, float]:
        """The size of the names at the curves' ends, and the room that they take."""
        plot, box, style, live = self.plot, self.box, self.style, self.plot.live
        scores = ["100%"] if plot.share else [self.words(s.curve.mean[-1]) for s in live if s.curve]
        names = widest((series.name for series in live), 1, bold=True)
        longest = names + widest(["0.000", *scores], 1, bold=True) + 0.7
        room, largest = 0.48 * box.width, self.size + 2
        if box.width > _WIDE:
            room, largest = min(room, max(0.3 * box.width, longest * style.least)), self.size + 6
        fitting = (box.height - 30) / max(1, len(live)) / LABEL_LEADING
        size = max(style.least, int(min(largest, room / longest, fitting)))
        return size, min(room, longest * size) + 2

    @cached_property
    def area(self) -> Rect:
        """Inside the axes. It is as wide for most labels, so that it holds still."""
        labels = widest((label for _, label in self.y_ticks), self.size)
        left = max(labels, 2.9 * self.size) + 0.7 * self.size
        right = self.end_labels[1] + 18 if self.plot.named_at_ends else 14
        width = max(1.0, self.box.width - left - right)
        return Rect(self.box.left + left, self.box.top + 0.55 * self.size, width, self._height)

    def across(self, place: float) -> float:
        """From an axis coordinate to the drawing's units."""
        low, high = self.x_span
        return self.area.left + self.area.width * (place - low) / (high - low)

    def up(self, place: float) -> float:
        low, high = self.y_span
        return self.area.bottom - self.area.height * (place - low) / (high - low)

    def place_at(self, point: Point) -> Point:
        """From the drawing's units to axis coordinates."""
        (left, right), (low, high), area = self.x_span, self.y_span, self.area
        across, up = (point[0] - area.left) / area.width, (area.bottom - point[1]) / area.height
        return left + across * (right - left), low + up * (high - low)

    def xs(self, values: Reals) -> Reals:
        """NaN for a zero on a log axis."""
        low, high = self.x_span
        shares: Reals = (scaled(values, log=self.plot.log_x) - low) / (high - low)
        return (self.area.left + self.area.width * shares).clip(-_FAR, _FAR)

    def ys(self, values: Reals) -> Reals:
        """A zero on a log axis sinks out of sight, or to the floor if its name must follow it."""
        low, high = self.y_span
        shares: Reals = (scaled(values, log=self.plot.log_y) - low) / (high - low)
        if self.plot.log_y:
            zero = 0 if self.plot.named_at_ends else -14 / self.area.height
            shares = np.where(np.isnan(shares), zero, shares)
        return (self.area.bottom - self.area.height * shares).clip(-_FAR, _FAR)

    def x(self, value: float) -> float:
        x = float(self.xs(np.array([value], dtype=np.float64))[0])
        return 0.0 if np.isnan(x) else x

    def y(self, value: float) -> float:
        return float(self.ys(np.array([value], dtype=np.float64))[0])

    def edge(self, x: float | None) -> float:
        """Where curves end that are drawn up to this x; all of them are, without one."""
        return self.area.right if x is None else min(self.area.right, self.x(x))

    @cached_property
    def strokes(self) -> list[Stroke]:
        """The highlighted one comes last, to lie on top."""
        ordered = sorted(self.plot.series, key=lambda s: s.name == self.plot.highlighted)
        return [stroke for series in ordered if (stroke := self._stroke(series))]

    def _stroke(self, series: Series) -> Stroke | None:
        curve = series.curve
        x = self.xs(curve.x)
        kept = np.flatnonzero(np.isfinite(x))
        if len(kept) > 150:  # thinned from the left, so that old points stay put
            kept = np.union1d(kept[np.unique(x[kept] // 3, return_index=True)[1]], kept[-1:])
        if not len(kept):
            return None
        mean, high, low = self.ys(np.stack([curve.mean, curve.high, curve.low])[:, kept])
        return Stroke(series, x[kept], mean, high, low)

    def words(self, value: float) -> str:
        """A value as it is written beside a curve."""
        if self.plot.words:
            return self.plot.words(value)
        return format_value(value, share=True) if self.plot.share else short(float(f"{value:.3g}"))

    def readings(self, x: float) -> tuple[float, Sequence[tuple[Series, str]]] | None:
        """The measured x nearest to `x`, and each series' value there."""
        if not (live := [series for series in self.plot.live if series.curve]):
            return None
        known = np.concatenate([series.curve.x for series in live])
        nearest = float(known[np.nan_to_num(abs(self.xs(known) - self.x(x)), nan=1e9).argmin()])
        values: dict[str, tuple[Series, list[str]]] = {}
        for series in live:
            curve = series.curve
            if curve.x[0] <= nearest <= curve.x[-1]:
                text = self.words(float(np.interp(nearest, curve.x, curve.mean)))
                values.setdefault(series.name, (series, []))[1].append(f"{series.detail} {text}")
        return nearest, [(series, " ".join(texts).strip()) for series, texts in values.values()]


def _short_percent(share: float) -> str:
    return f"{100 * share:.3g}%"
