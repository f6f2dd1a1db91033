"""A figure's value for each seed, and how it is put into words."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from explorer.analysis.curves import Reals
from explorer.analysis.measures import format_value

Unit = Literal["share", "points", "count", "number", "fraction", "times", "yes_no"]

ALL_DIGITS = 13
_LARGE_NUMBER_NAMES = ((1e12, "trillion"), (1e9, "billion"), (1e6, "million"))


class PendingError(Exception):
    """The figure is not known yet."""


class UnmeasurableError(Exception):
    """The figure does not exist in this set-up.

    The message says why, and `placeholder` stands for the figure in a lesson's text.
    """

    def __init__(self, message: str, word: str = "(not measured)") -> None:
        super().__init__(message)
        self.placeholder = word


@dataclass(frozen=True)
class Bounds:
    """The least and the most that a claim allows a figure to be. Either may be absent."""

    at_least: float | None = None
    at_most: float | None = None

    def contain(self, value: float) -> bool:
        """Whether the value lies within the bounds.

        The last bits are rounded off first, or the mean of three times 99% could be less than 99%.
        """
        value = _significant(value, ALL_DIGITS)
        high_enough = self.at_least is None or value >= _significant(self.at_least, ALL_DIGITS)
        low_enough = self.at_most is None or value <= _significant(self.at_most, ALL_DIGITS)
        return high_enough and low_enough


_UNBOUNDED = Bounds()


@dataclass(frozen=True)
class Reading:
    """A figure's value for each seed, as the least and the most that it can be.

    They differ where training ended too soon to tell, as for the steps that an unsolved task
    needs. A formula gives one value for all seeds.
    """

    least: Reals
    most: Reals
    unit: Unit

    @classmethod
    def of(cls, values: list[float], unit: Unit) -> "Reading":
        """A reading whose values are known exactly."""
        exact = np.array(values, dtype=np.float64)
        return cls(exact, exact, unit)

    def mean(self) -> "Reading":
        return Reading(self.least.mean(keepdims=True), self.most.mean(keepdims=True), self.unit)

    def median(self) -> "Reading":
        least, most = (np.median(values, keepdims=True) for values in (self.least, self.most))
        return Reading(least, most, self.unit)

    def minus(self, other: "Reading") -> "Reading":
        """The difference between two readings, seed by seed where they can be paired."""
        other = self._paired(other)
        unit = "points" if self.unit == other.unit == "share" else self.unit
        with np.errstate(all="ignore"):
            return Reading(self.least - other.most, self.most - other.least, unit)

    def over(self, other: "Reading") -> "Reading":
        """The ratio of two readings, seed by seed where they can be paired."""
        other = self._paired(other)
        with np.errstate(all="ignore"):
            return Reading(self.least / other.most, self.most / other.least, "times")

    def _paired(self, other: "Reading") -> "Reading":
        """The other reading if it has a value for each of these seeds, and else its mean."""
        return other if self.pairs_with(other) else other.mean()

    def pairs_with(self, other: "Reading") -> bool:
        """Whether the two can be compared seed by seed."""
        return len(self.least) in (1, len(other.least))

    def within(self, bounds: Bounds) -> bool:
        """Whether every seed's value is sure to lie within the bounds."""
        return all(bounds.contain(value) for value in (*self.least, *self.most))

    def words(self, bounds: Bounds = _UNBOUNDED, *, bare: bool = False) -> str:
        """The mean as text, with enough digits to show on which side of a bound it lies."""
        least, most = float(self.least.mean()), float(self.most.mean())
        if least == most:
            lead, value = "", least
        elif most == math.inf:
            lead, value = "over ", least
        else:
            lead, value = "under ", most
        return lead + in_words(
            value, self.unit, _digits_needed(value, self.unit, bounds), bare=bare
        )

    def range_text(self, bounds: Bounds) -> str:
        """The range over the seeds, such as "91% to 97% across 3 seeds"; empty for one value."""
        if len(self.least) < 2:
            return ""
        low, high = (
            Reading(self.least[[seed]], self.most[[seed]], self.unit).words(bounds, bare=True)
            for seed in (np.lexsort((self.most, self.least))[[0, -1]])
        )
        seeds = len(self.least)
        if low == high:
            return f"all {seeds} seeds"
        return f"{low} to {high} across {seeds} seeds"


def in_words(value: float, unit: Unit, digits: int | None = None, *, bare: bool = False) -> str:
    """Write a value with its unit, as a lesson shows it: "97%", "12 points", "3.5×".

    It has at most `digits` significant digits, or else as few as a class needs. `bare` leaves out
    the word "points".
    """
    if not math.isfinite(value):
        return "undefined" if math.isnan(value) else "infinite"
    if unit == "yes_no":
        return "yes" if value else "no"
    if unit == "points":
        points = f"{100 * value:.{digits}g}" if digits else str(round(100 * value))
        noun = "" if bare else " point" if points in ("1", "-1") else " points"
        return points.replace("-", "−") + noun
    if unit == "share" and (digits or 1e-4 <= value < 0.01):  # a little never becomes nothing
        return f"{100 * value:.{digits or 1}g}%"
    if unit == "fraction" and not digits and 0 < value < 0.05:
        return f"1 part in {in_words(_significant(1 / value, 2), 'count')}"
    if unit == "times":
        short = _significant(value, digits or (2 if value < 10 else 3))
        return f"{in_words(short, 'number', digits)}×"
    for size, name in _LARGE_NUMBER_NAMES:
        if size <= abs(value) < 1000 * size:
            return f"{_significant(value / size, digits or 3):,.{ALL_DIGITS}g} {name}"
    if digits:
        return f"{_significant(value, digits):,.{ALL_DIGITS}g}"
    return f"{value:,.0f}" if unit == "count" else format_value(value, share=unit == "share")


def _significant(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def _digits_needed(value: float, unit: Unit, bounds: Bounds) -> int | None:
    """How many digits keep a value on its side of the bounds; None if the usual rounding does."""

    def misleads(bound: float, digits: int | None) -> bool:
        rounded = in_words(bound, unit, digits)
        is_exact = rounded == in_words(bound, unit, ALL_DIGITS)
        return in_words(value, unit, digits) == rounded and not (is_exact and bounds.contain(value))

    given = [bound for bound in (bounds.at_least, bounds.at_most) if bound is not None]
    whole = len(f"{abs(value):.0f}") if abs(value) < 1e6 else 0  # digits that are shown anyway
    options = (None, *range(max(3, whole), ALL_DIGITS))
    return next((n for n in options if not any(misleads(b, n) for b in given)), ALL_DIGITS)
