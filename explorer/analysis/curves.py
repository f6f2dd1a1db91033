"""Statistics over the seeds of one model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.cadence import is_stop
from explorer.analysis.history import History

Reals = NDArray[np.float64]


@dataclass(frozen=True)
class Curve:
    """A mean with its range. A seed that has diverged no longer counts."""

    x: Reals
    mean: Reals
    low: Reals
    high: Reals

    def __len__(self) -> int:
        return len(self.x)

    def until(self, x: float) -> "Curve":
        end = int(np.searchsorted(self.x, x, side="right"))
        return Curve(self.x[:end], self.mean[:end], self.low[:end], self.high[:end])

    def since(self, x: float) -> "Curve":
        first = int(np.searchsorted(self.x, x))
        return Curve(self.x[first:], self.mean[first:], self.low[first:], self.high[first:])

    def held_until(self, x: float) -> "Curve":
        """The curve with its last value repeated at `x`, for a model that does not train."""
        values = (np.append(each, each[-1]) for each in (self.mean, self.low, self.high))
        return Curve(np.append(self.x, x), *values)


def curve_of(x: Sequence[float] | Reals, values: Sequence[Sequence[float]] | Reals) -> Curve:
    """A curve from a row of values for each seed, in which NaN stands for none."""
    table = np.array(values, dtype=np.float64).reshape(len(values), len(x))
    known = np.isfinite(table).any(axis=0)
    table = np.where(np.isfinite(table), table, np.nan)[:, known]
    if not table.size:
        return Curve(*np.empty((4, 0)))
    statistics = np.nanmean(table, axis=0), np.nanmin(table, axis=0), np.nanmax(table, axis=0)
    return Curve(np.array(x, dtype=np.float64)[known], *statistics)


def envelope(curves: Sequence[Curve], *, highest: bool = False) -> Curve:
    """The lowest mean, or the highest, that any of the curves has reached by each of their x."""
    sign, drawn = -1 if highest else 1, [each for each in curves if len(each)]
    x = np.unique(np.concatenate([np.empty(0), *(each.x for each in drawn)]))
    best = np.full(len(x), np.inf)
    for each in drawn:
        best = np.minimum(best, np.interp(x, each.x, sign * each.mean, left=np.inf))
    return curve_of(x, [(sign * np.minimum.accumulate(best)).tolist()])


def shared_steps(histories: Sequence[History], last: int, also: int | None = None) -> list[int]:
    """The stops up to `last` (and `last` and `also` themselves) that no living seed lacks."""
    steps = set().union(*(history.measurements for history in histories))
    for history in histories:
        alive = history.ending.step if history.ending else last + 1
        steps -= {step for step in steps.difference(history.measurements) if step < alive}
    return sorted(s for s in steps if s <= last and (is_stop(s) or s in (last, also)))


def curve(histories: Sequence[History], name: str, steps: Sequence[int]) -> Curve:
    nothing: dict[str, float] = {}
    values = [
        [history.measurements.get(step, nothing).get(name, np.nan) for step in steps]
        for history in histories
    ]
    return curve_of(steps, values)


def values_at(histories: Sequence[History], name: str, step: int) -> list[float]:
    """One measure for each seed that has it at this step."""
    measurements = (history.measurements.get(step, {}) for history in histories)
    return [measurement[name] for measurement in measurements if name in measurement]
