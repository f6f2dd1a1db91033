"""How much each answer depends on each token."""

from dataclasses import replace
from functools import partial

import numpy as np

from explorer.analysis.questions import ExampleResult
from explorer.api.answers.array import ArrayAnswer, Subject
from explorer.api.figure import Figure
from explorer.api.table import Table
from explorer.drawing.heat_map import draw_map
from explorer.drawing.picture_wall import draw_wall
from explorer.figures import maps
from explorer.figures.on_pictures import about_influence, influence_on_picture

_TITLE = "Influence"
_HOW = "How much each answer changes when that token is swapped for others."


class Influence(ArrayAnswer):
    """From 0 to 1: how far an answer's probabilities move when a token is swapped or covered."""

    _axes = "(answers, positions)"

    def __init__(self, result: ExampleResult, subject: Subject) -> None:
        assert result.influence is not None
        super().__init__(result.influence, subject)
        self._result = result

    def table(self) -> Table:
        """A row for each answer and position."""
        return Table.of_rows(
            {"answer": answer, "position": position, "influence": float(value)}
            for (answer, position), value in np.ndenumerate(self._values)
        )

    def figure(self) -> Figure:
        shown = self._subject.shown
        if shown.task.shape.grid:
            wall = partial(draw_wall, [influence_on_picture(shown, self._result)])
            return self._subject.figure(wall, _TITLE, 440, 440, about_influence(shown))
        picture = replace(maps.influence_picture(shown, self._result, titles=True), legend=True)
        rows, columns = picture.values.shape
        width, height = max(480, 200 + 34 * columns), 110 + min(30, 600 / rows) * rows
        return self._subject.figure(partial(draw_map, picture), _TITLE, width, height, _HOW)
