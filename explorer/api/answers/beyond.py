"""A run on what it was not trained on, and on the examples that it does worst on."""

from functools import partial
from typing import Any

import numpy as np

from explorer.analysis.questions import Beyond
from explorer.api.answers.viewed import Viewed
from explorer.api.arguments import one_of
from explorer.api.figure import Drawable, Figure
from explorer.api.table import Table
from explorer.drawing.arranging import Draw, headed, in_a_column, in_a_row
from explorer.drawing.line_chart import draw_chart_with_legend
from explorer.drawing.picture_wall import draw_wall
from explorer.drawing.table import ROW_HEIGHT, draw_table
from explorer.figures import beyond
from explorer.tasks.pictures.task import PictureTask

_CHART_HEIGHT = 280


class BeyondTraining(Drawable):
    """`by_length` and `by_position` give accuracies, and are empty where a task has no such thing.

    `worst` has the held-out examples with the highest loss, in the form that `predict` takes.
    """

    def __init__(self, viewed: Viewed) -> None:
        self._viewed, self._frame, task = viewed, viewed.frame, viewed.frame.task
        self._found = found = viewed.ask(Beyond())
        self.by_length = beyond.accuracy_by_length(viewed.runs, found)
        self.by_position = found.by_position if beyond.has_answer_positions(task) else {}
        examples = [np.array(mistake.example) for mistake in found.worst]
        written = task.pixels_of if isinstance(task, PictureTask) else task.text
        self.worst: list[Any] = list(map(written, examples))

    def table(self) -> Table:
        """Of the worst examples: how many answers are wrong, of how many that are scored."""
        task, rows = self._frame.task, []
        for example, mistake in zip(self.worst, self._found.worst, strict=True):
            row = {"loss": mistake.loss, "wrong": mistake.wrong, "scored": mistake.scored}
            if not task.shape.grid:
                rows.append({"example": example, **row})
            elif task.pooled:
                given, right = task.classes[mistake.given], task.classes[mistake.right]
                rows.append({"given": given, "right": right, **row})
            else:
                rows.append(row)
        return Table.of_rows(rows)

    def figure(self, part: str | None = None) -> Figure:
        """Of all that there is, or only of "length", "position" or "worst"."""
        charts: dict[str, Draw] = {}
        if self.by_length:
            charts["length"] = partial(draw_chart_with_legend, beyond.length_plot(self._frame))
        if self.by_position:
            charts["position"] = partial(draw_chart_with_legend, beyond.position_plot(self._frame))
        worst, height = self._worst()
        if part is not None and one_of(part, [*charts, "worst"], "part") in charts:
            return self._figure(charts[part], 600, _CHART_HEIGHT + 40)
        if part or not charts:
            return self._figure(worst, 720, height, has_chart=False)
        draw = in_a_column([in_a_row(list(charts.values())), worst], (_CHART_HEIGHT, height))
        return self._figure(draw, 720, _CHART_HEIGHT + height + 20)

    def _figure(self, draw: Draw, width: int, height: int, *, has_chart: bool = True) -> Figure:
        note = ""
        if self._found.cannot_run:
            length, reason = self._found.cannot_run
            note = f"It cannot run at length {length:,}: {reason}."
        if has_chart:
            note = f"{note} {self._viewed.about_others}".strip()
        return self._viewed.figure(draw, "Beyond training", width, height, note)

    def _worst(self) -> tuple[Draw, int]:
        """With the height that it needs."""
        task, mistakes = self._frame.task, self._found.worst
        heading = "Worst held-out examples"
        heading += f" of {self._viewed.model.name}" if self._viewed.beside else ""
        if isinstance(task, PictureTask):
            pictures = [beyond.mistaken_picture(task, mistake) for mistake in mistakes]
            return headed(heading, partial(draw_wall, pictures)), 160
        rows = [
            ("", [text, f"{mistake.wrong} of {mistake.scored}", f"{mistake.loss:.3g}"])
            for text, mistake in zip(self.worst, mistakes, strict=True)
        ]
        draw = partial(draw_table, [heading, "wrong", "loss"], rows)
        return draw, ROW_HEIGHT * (len(rows) + 1)

    def __repr__(self) -> str:
        scores = [f"{share:.0%} at length {length}" for length, share in self.by_length.items()]
        said = ", ".join(scores) or f"its {len(self.worst)} worst examples"
        return f"<Beyond training of {self._viewed.whose}: {said}>"
