"""The log switches that the user has pressed, which outlast the chart and the launch."""

from collections.abc import Callable, Mapping
from typing import Literal

from explorer.drawing.plot import Plot

Axis = Literal["x", "y"]


class LogAxes:
    def __init__(self) -> None:
        self._choices: dict[str, bool] = {}
        self._store: Callable[[dict[str, bool]], None] = lambda choices: None

    def begin(self, stored: Mapping[str, bool], store: Callable[[dict[str, bool]], None]) -> None:
        self._choices, self._store = dict(stored), store

    def is_log(self, plot: Plot, axis: Axis) -> bool:
        """A choice is never applied to an axis that has no switch to take it back."""
        usual, fixed = (plot.log_x, plot.x_names) if axis == "x" else (plot.log_y, plot.share)
        return usual if fixed else self._choices.get(_name(plot, axis), usual)

    def choose(self, plot: Plot, axis: Axis, log: bool) -> None:
        self._choices[_name(plot, axis)] = log
        self._store(dict(self._choices))


def _name(plot: Plot, axis: Axis) -> str:
    """Charts side by side share their x axis, and so its name."""
    if axis == "y":
        return f"y: {plot.kind or plot.title}"
    return f"log x: {plot.x_label}" if plot.log_x else f"x: {plot.x_label}"


remembered = LogAxes()
