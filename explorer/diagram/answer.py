"""The end of the diagram: the probability of each answer."""

from collections.abc import Sequence

import numpy as np

from explorer.analysis.history import Floats
from explorer.diagram.contents import Diagram
from explorer.diagram.on_picture import draw_cell_answers
from explorer.diagram.padlock import draw_padlock
from explorer.diagram.pen import Pen
from explorer.diagram.target import Target
from explorer.diagram.tuning import draw_strip
from explorer.drawing import theme
from explorer.drawing.geometry import Rect

_POOLS = {
    "last": "the last row",
    "mean": "the rows' mean",
    "max": "the rows' max",
    "attention": "a weighted mean",
}
_IN_THEIR_ORDER = 256  # answers; of more, the likeliest come first
_LINE = 13  # the least height of a listed answer


def draw_answer(pen: Pen, diagram: Diagram, box: Rect) -> None:
    model, shown = diagram.model, diagram.shown
    title = f"Answer at “{shown.names[shown.answer_position]}”"
    steps = detail = "norm, read-out" if model.norm == "before" else "read-out"
    if model.decoder:
        title = f"Answer {shown.answer_index + 1}"
    elif shown.task.pooled:
        title, detail = "Answer", f"from {_POOLS[model.readout]}"
    elif diagram.shape.cells:
        title = "Answers, by cell"
    if diagram.shape.grid and diagram.shape.grid.class_token:
        detail = "from the class token"
    pen.rectangle(box, "inset", "border", 8)
    tip = f"{steps.capitalize()} and softmax give each answer a probability."
    pen.add_target(Target(box, "readout", "lens", f"{tip} Click to see what adds to it."))
    inner = draw_strip(pen, diagram, "readout", box).adjusted(9, 5, -5, -6)
    pen.text(inner._replace(height=17), title, 12, "text", "left", bold=True)
    line = Rect(inner.left, inner.top + 14, inner.width, 17)
    if lock := diagram.locks.get("readout"):
        draw_padlock(pen, (line.left + 4, line.centre_y), lock, 10, "readout", "lens")
        line = line.adjusted(11, 0, 0, 0)
    pen.text(line, detail, 10, align="left")
    inner = inner.adjusted(0, 32, 0, 0)
    if diagram.flow and diagram.shape.cells:
        cells = inner._replace(height=min(inner.width, inner.height - 3 * _LINE - 4))
        draw_cell_answers(pen, diagram, cells)
        inner = inner.adjusted(0, cells.height + 4, 0, 0)
    if diagram.flow:
        probabilities = np.nan_to_num(diagram.flow.probabilities)
        _bars(pen, probabilities, shown.task.classes, shown.target, inner)
    else:
        pen.paragraph(inner, diagram.waiting, 11)


def _bars(pen: Pen, probabilities: Floats, classes: Sequence[str], target: int, box: Rect) -> None:
    """The likeliest answers that fit, and always the right one."""
    ranks = np.where(np.arange(len(probabilities)) == target, 2, probabilities)
    if (lines := int(box.height // _LINE)) < len(classes):
        lines, box = max(1, lines - 1), box.adjusted(0, 0, 0, -_LINE)
        last = Rect(box.left, box.bottom, box.width, _LINE)
        pen.text(last, f"and {len(classes) - lines:,} more", 10, align="left")
    listed = np.sort(np.argsort(-ranks)[:lines]).tolist()
    if len(classes) > _IN_THEIR_ORDER:
        listed.sort(key=lambda index: -probabilities[index])
    pitch, best = min(20, box.height / len(listed)), int(probabilities.argmax())
    most, for_share = (46, 50) if target >= 0 else (box.width - 44, 32)  # a verdict needs room
    names = min(most, max(pen.width_of(classes[each], 11, bold=True) for each in listed)) + 1
    for line, index in enumerate(listed):
        row = Rect(box.left, box.top + line * pitch, names, pitch)
        is_judged = index == best and target >= 0
        colour = "good" if index == target else "bad" if is_judged else "muted"
        pen.text(row, classes[index], 11, "text", "right", bold=index == best)
        length = max(1.0, float(probabilities[index]) * (box.width - names - for_share))
        bar = Rect(row.right + 5, row.centre_y - 4.5, length, 9)
        pen.rectangle(bar, theme.colour(colour, 0.45 if colour == "muted" else 0.9), None, 2)
        share = f"{probabilities[index]:.0%}"
        tip = f"{classes[index]}: {probabilities[index]:.1%}. Click to see what adds to the answer."
        pen.add_target(Target(row._replace(width=box.width), "readout", "lens", tip))
        if index == target != best:
            share += " (right)"
        after = Rect(bar.right + 3, row.top, box.right - bar.right, pitch)
        pen.text(after, share, 10, colour, "left")
        if is_judged:
            x = after.left + pen.width_of(share, 10) + 6.5
            pen.verdict((x, bar.centre_y), right=best == target)
