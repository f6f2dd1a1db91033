"""A figure's value for each seed, and how it is put into words."""

import math
import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from explorer.results.curves import Reals
from explorer.results.measures import format_value

Unit = Literal["share", "points", "count", "number", "times", "yes_no"]

_LARGE = ((1e12, "trillion"), (1e9, "billion"), (1e6, "million"))


class PendingError(Exception):
    """The figure is not known yet."""


class UnmeasurableError(Exception):
    """The figure does not exist in this set-up. The message says why; `word` stands in for it."""

    def __init__(self, message: str, word: str = "(not measured)") -> None:
        super().__init__(message)
        self.word = word


@dataclass(frozen=True)
class Reading:
    """For each seed, the least and the most that the figure can be.

    They differ where training ended too soon to tell, as for the steps that an unsolved task
    needs. A formula gives one value for all seeds.
    """

    least: Reals
    most: Reals
    unit: Unit

    @classmethod
    def of(cls, values: list[float], unit: Unit) -> "Reading":
        exact = np.array(values, dtype=np.float64)
        return cls(exact, exact, unit)

    def mean(self) -> "Reading":
        return Reading(self.least.mean(keepdims=True), self.most.mean(keepdims=True), self.unit)

    def median(self) -> "Reading":
        least, most = (np.median(values, keepdims=True) for values in (self.least, self.most))
        return Reading(least, most, self.unit)

    def minus(self, other: "Reading") -> "Reading":
        other = self._paired(other)
        unit = "points" if self.unit == other.unit == "share" else self.unit
        with np.errstate(all="ignore"):
            return Reading(self.least - other.most, self.most - other.least, unit)

    def over(self, other: "Reading") -> "Reading":
        other = self._paired(other)
        with np.errstate(all="ignore"):
            return Reading(self.least / other.most, self.most / other.least, "times")

    def _paired(self, other: "Reading") -> "Reading":
        """Seeds are compared one with one, if both models have as many."""
        return other if len(self.least) in (1, len(other.least)) else other.mean()

    def within(self, at_least: float | None, at_most: float | None) -> bool:
        high_enough = at_least is None or (self.least >= at_least).all()
        return bool(high_enough and (at_most is None or (self.most <= at_most).all()))

    def words(self) -> str:
        """The mean over the seeds."""
        least, most = float(self.least.mean()), float(self.most.mean())
        if least == most:
            return in_words(least, self.unit)
        if most == math.inf:
            return f"over {in_words(least, self.unit)}"
        return f"under {in_words(most, self.unit)}"

    def range_words(self) -> str:
        """Empty for a single value."""
        if len(self.least) < 2:
            return ""
        low, high = (
            Reading(self.least[[seed]], self.most[[seed]], self.unit).words()
            for seed in (np.lexsort((self.most, self.least))[[0, -1]])
        )
        seeds = len(self.least)
        if low == high:
            return f"all {seeds} seeds"
        return re.sub(" points?", "", f"{low} to {high} across {seeds} seeds")


def in_words(value: float, unit: Unit) -> str:
    if not math.isfinite(value):
        return "undefined" if math.isnan(value) else "infinite"
    if unit == "yes_no":
        return "yes" if value else "no"
    if unit == "points":
        points = round(100 * value)
        return f"{points} point{'' if abs(points) == 1 else 's'}".replace("-", "−")
    if unit == "share" and 1e-4 <= value < 0.01:  # rounding never turns a little into nothing
        return f"{100 * value:.1g}%"
    if unit == "times":
        return f"{in_words(float(f'{value:.{2 if value < 10 else 3}g}'), 'number')}×"
    for size, name in _LARGE:
        if size <= abs(value) < 1000 * size:
            return f"{value / size:.3g} {name}"
    return f"{value:,.0f}" if unit == "count" else format_value(value, share=unit == "share")
