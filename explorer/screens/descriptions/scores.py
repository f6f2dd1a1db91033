"""Curves and bars in words: who leads, and by how much."""

from collections.abc import Callable, Sequence

import numpy as np

from explorer.drawing.bars import BarColumn, BarRow
from explorer.drawing.plot import Plot, Series, short
from explorer.screens.descriptions.phrases import listing, sentences
from explorer.tasks.notes import counted

_CLEAR_RISE = 0.2  # of a share


def _value_at(series: Series, x: float) -> float:
    return float(np.interp(x, series.curve.x, series.curve.mean))


def _lead(plot: Plot, values: list[tuple[str, float]], words: Callable[[float], str]) -> str:
    """`values` are in falling order."""
    if len(values) < 2:
        return ""
    (first, highest), (second, following) = values[:2]
    if words(highest) == words(values[-1][1]):
        return "The curves are level"
    if not plot.share:
        return f"{first} is highest, and {values[-1][0]} lowest"
    if points := round(100 * highest) - round(100 * following):
        return f"{first} leads {second} by {counted(points, 'point')}"
    return f"{first} and {second} are level"


def _rise(series: Series, now: float) -> str:
    curve = series.curve.until(now)
    if not len(curve) or curve.mean[-1] - curve.mean[0] < _CLEAR_RISE:
        return ""
    halfway = curve.x[np.argmax(curve.mean >= (curve.mean[0] + curve.mean[-1]) / 2)]
    return f"{series.name} by step {halfway:,.0f}"


def describe_plot(plot: Plot) -> str:
    shown, words = [series for series in plot.live if len(series.curve)], plot.words or short
    quantity, _, remark = plot.title.partition(" · ")
    kind = f"A line chart: {quantity}, against {plot.x_label}"
    if not shown:
        return sentences(kind, "It has no curve yet")
    if all(series.detail for series in shown):  # what stands at the curves' ends
        details = "; ".join(f"{series.name}: {series.detail}" for series in shown)
        return sentences(kind, f"{remark.capitalize()}", details)
    now = max(series.curve.x[-1] for series in shown) if plot.now is None else plot.now
    values = sorted(((s.name, _value_at(s, now)) for s in shown), key=lambda pair: -pair[1])
    where = f"{now:,.0f} {plot.x_label}" if plot.now is None else f"step {now:,.0f}"
    over_training = plot.share and plot.now is not None
    rises = [rise for series in shown if over_training and (rise := _rise(series, now))]
    levels = [name if ":" in name else f"{name}: {words(level)}" for level, name in plot.levels]
    return sentences(
        kind,
        f"At {where}, {listing(f'{name} is at {words(value)}' for name, value in values)}",
        _lead(plot, values, words),
        f"Half of the rise was made by {listing(rises)}" if rises else "",
        f"Dashed across it: {listing(levels)}" if levels else "",
    )


def describe_cost_plot(plot: Plot) -> str:
    """Which model the envelope follows, up to which cost."""
    kind = f"A line chart: {plot.title.partition(' · ')[0]}, against {plot.x_label}"
    if not plot.envelope:
        return sentences(kind, "It has no curve yet")
    leads: dict[str, float] = {}
    for cost, best in zip(plot.envelope.x.tolist(), plot.envelope.mean.tolist(), strict=True):
        begun = [each for each in plot.series if each.curve and each.curve.x[0] <= cost]
        gaps = {each.name: abs(_value_at(each, cost) - best) for each in begun}
        leads[min(gaps, key=gaps.__getitem__)] = cost
    turns = (f"{name} up to {short(leads[name])}" for name in sorted(leads, key=leads.__getitem__))
    return sentences(kind, f"The best for the cost is {listing(turns)}")


def describe_bars(rows: Sequence[BarRow], columns: Sequence[BarColumn]) -> str:
    said = []
    for column in columns:
        bars = zip(rows, column.bars, strict=True)
        values = "; ".join(f"{row.name}: {' '.join(words.split())}" for row, (_, words) in bars)
        said.append(f"Bars: {column.title}" if column.title else "Bars")
        said.append(f"{values} ({column.guess[1]})" if column.guess else values)
    return sentences(*said)
