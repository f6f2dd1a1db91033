"""What a line chart is given to draw, and the arithmetic of its axes."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from explorer.analysis.curves import Curve, Reals
from explorer.drawing.theme import Shade

Span = tuple[float, float]  # the two ends of an axis


@dataclass(frozen=True, eq=False)
class Series:
    name: str
    colour: str | Shade
    curve: Curve
    style: Literal["solid", "dashed", "ghost", "points"] = "solid"
    detail: str = ""  # what tells it from another series of the same name


@dataclass(frozen=True, eq=False)
class Plot:
    title: str
    series: Sequence[Series] = ()
    x_label: str = "step"
    x_range: tuple[float, float] | None = None  # that of the data, if absent
    x_names: Sequence[str] = ()  # for an axis of categories, at 0, 1, 2, …
    share: bool = False  # y runs from 0 to 100%
    from_zero: bool = True  # false where all that matters happens far above it
    log_x: bool = False
    log_y: bool = False  # unless the user has chosen otherwise
    levels: Sequence[tuple[float, str]] = ()  # labelled horizontal lines
    envelope: Curve | None = None  # a broad, faint line under the curves
    shaded: tuple[float, float, str] | None = None  # a labelled range of x
    spots: Sequence[tuple[float, float, str]] = ()  # labelled points
    now: float | None = None  # lines are faint to the right of this
    gliding: bool = False  # training is under way, so `now` moves smoothly
    kind: str = ""  # what it shows, where the title also names a model
    key: str = ""  # what the line styles mean
    note: str = ""  # shown while there is nothing to draw
    named_at_ends: bool = False  # each curve carries its name and value, instead of a legend
    highlighted: str = ""  # the series that stands out
    brief_level: str = ""  # what a level is called where its own label has no room
    words: Callable[[float], str] | None = None  # how its values are written, if not as usual

    @property
    def live(self) -> list[Series]:
        """Without the ghosts of earlier runs."""
        return [series for series in self.series if series.style != "ghost"]


def scaled(values: Reals, *, log: bool) -> Reals:
    """Axis coordinates. On a log axis, zero has none."""
    if not log:
        return values
    return np.log10(np.where(values > 0, values, np.nan))


def extent(arrays: Sequence[Reals], *, log: bool) -> Span | None:
    values = scaled(np.concatenate([np.empty(0), *arrays]), log=log)
    values = values[np.isfinite(values)]
    return (float(values.min()), float(values.max())) if len(values) else None


def x_range(plot: Plot) -> Span:
    """In axis coordinates, with a margin."""
    xs = [np.array(plot.x_range, dtype=np.float64)] if plot.x_range else []
    if not xs or plot.log_x:
        xs += [series.curve.x for series in plot.series]
    low, high = extent(xs, log=plot.log_x) or (0.0, 1.0)
    if plot.x_names:
        return low - 0.4, high + 0.4
    high = high if high > low else low + 1
    return low - 0.02 * (high - low), high + 0.02 * (high - low)


def y_range(plot: Plot) -> Span:
    """Rounded outwards, so that the axis holds still while the curves grow."""
    log = plot.log_y
    if plot.share and not log:
        return -0.02, 1.04
    live = [series.curve for series in plot.live if series.curve]
    arrays = [a for curve in live for a in (curve.low if log else curve.mean, curve.high)]
    if not plot.from_zero:
        arrays.append(np.array([value for value, _ in plot.levels]))
    low, high = extent(arrays, log=log) or (0.0, 1.0)
    if log:
        low, high = math.floor(max(low, high - 24)), math.ceil(high)
        return low - 0.03 * (high - low), max(high, low + 1) + 0.04 * (high - low)
    if plot.from_zero or high - low < 1e-6:
        low, high = min(low, 0), max(high, 0)
    step = _round_step((high - low or 1) / 6)
    low, high = step * math.floor(low / step), step * max(math.ceil(high / step), low == 0)
    return low - 0.02 * (high - low), high + 0.04 * (high - low)


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least * 0.999)


def ticks(low: float, high: float, most: int, *, log: bool, share: bool = False) -> list[float]:
    """Round axis coordinates between two others."""
    if not (math.isfinite(low) and math.isfinite(high) and high - low > 1e-12):
        return []
    step = _round_step((high - low) / most)
    if log and high - low < min(2.5, most / 2):
        decades = range(math.floor(low), math.ceil(high) + 1)
        places = [d + math.log10(f) for d in decades for f in ((1, 2, 5) if most > 3 else (1, 3))]
        if len(inside := [place for place in places if low <= place <= high]) > 1:
            return inside
    elif log:
        step = max(1, math.ceil((high - low) / most))
    elif share and most in range(5, 8) and step in (0.2, 0.5):
        step = 0.25
    return [step * n for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def short(value: float) -> str:
    """1,500,000 is 1.5M, and 0.00001 is 1e-5."""
    for size, letter in ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")):
        if max(size, 1e4) <= abs(value) < 1000 * size:
            return f"{float(f'{value / size:.3g}'):g}{letter}"
    if value and not 1e-3 <= abs(value) < 1e4:
        return f"{value:.1e}".replace(".0e", "e").replace("e-0", "e-").replace("e+", "e")
    return f"{float(f'{value:.4g}'):,g}"
