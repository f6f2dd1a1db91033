"""The pane that shows for which two tokens each hidden unit of an MLP fires."""

from dataclasses import replace

import numpy as np

from explorer.analysis.questions import MeasureUnits
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.picture import Picture
from explorer.lessons.pane_fit import why_no_unit_tables
from explorer.screens.descriptions.phrases import sentences
from explorer.screens.illustration import Illustration
from explorer.screens.map_panes import about_model
from explorer.screens.maps import draw_maps
from explorer.screens.page import is_upright
from explorer.session.focus import Asker, NotShownError
from explorer.spec.scene import Pane

_MOST_UNITS = 4
_LEAST_TABLE = 215  # across
_ROW_TITLE = 30
_PASSES = 128
_TINT = 0.15  # sets the answers apart from the names beside them


def units(pane: Pane, asker: Asker) -> Illustration:
    """The table of right answers, and beside it those of the units that vary most."""
    frame, runs = asker.focused(pane)
    if reason := why_no_unit_tables(runs.model, frame.task):
        raise NotShownError(reason)
    mlps = [name for name, layer in runs.model.named_layers.items() if layer.kind == "mlp"]
    layer = frame.selection.layer if frame.selection.layer in mlps else mlps[-1]
    found = asker.ask(frame, runs, MeasureUnits(layer, frame.intervention(runs)), _PASSES)
    if np.isnan(found.means).all():
        raise NotShownError("No answer of this task needs exactly one token besides its own.")
    names, classes = frame.task.fields[0], frame.task.classes
    answers = Picture(
        np.where(np.isnan(found.means[0]), np.nan, _TINT),
        names,
        names,
        "own token",
        "other token",
        title="Right answer",
        quantity="",
        missing="never seen",
        texts=[[classes[each] if each >= 0 else "" for each in row] for row in found.answers],
    )
    tables = [
        replace(answers, values=means, title=f"Unit {unit + 1}", texts=None, row_title="")
        for unit, means in zip(found.units[:_MOST_UNITS], found.means, strict=False)
    ]
    tables = [replace(x, quantity="mean activity", scale="signed", colour="stream") for x in tables]

    def draw(drawing: Drawing, box: Rect) -> None:
        across, every = max(2, int(box.width // _LEAST_TABLE)), [answers, *tables]
        lines = [every[:across]]
        if is_upright(box):
            lines = [every[first : first + across] for first in range(0, len(every), across)]
        width = (box.width - _ROW_TITLE) / len(lines[0])
        height = min(box.height / len(lines), width + 40)  # so that the cells are about square
        for number, line in enumerate(lines):
            top = box.centre_y + (number - len(lines) / 2) * height
            first = Rect(box.left + _ROW_TITLE, top, width - 12, height - 8)
            boxes = [first.translated(index * width, 0) for index in range(len(line))]
            boxes[0] = first.adjusted(-_ROW_TITLE, 0, 0, 0)
            line[0] = replace(line[0], row_title=answers.row_title)
            draw_maps(drawing, list(zip(line, boxes, strict=True)), level=True)

    return replace(
        about_model(frame, runs),
        draw=draw,
        darker=f"more active, on average. Of the {len(found.units)} units, these vary most",
        least_width=560,
        describe=lambda: sentences(
            "A table for each unit, by a position's own token and the other one that it needs",
            *map(_describe, tables),
        ),
    )


def _describe(table: Picture) -> str:
    values = np.nan_to_num(table.values)
    row, column = np.unravel_index(values.argmax(), values.shape)
    strong = np.count_nonzero(values > values.max() / 2)
    return (
        f"{table.title} is most active for its own {table.rows[row]} with the other "
        f"{table.columns[column]}, and over half as active for {strong} of the {values.size}"
    )
