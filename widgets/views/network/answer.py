"""The end of the diagram: the probability of each answer."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QRectF

from explorer.analysis.history import Floats
from widgets.kit import theme
from widgets.kit.markers import draw_verdict
from widgets.views.network.diagram import Diagram, Target
from widgets.views.network.strokes import LEFT, RIGHT, Strokes

_POOLS = {
    "last": "the last row",
    "mean": "the rows' mean",
    "max": "the rows' maximum",
    "attention": "a weighted mean",
}
_IN_THEIR_ORDER = 256  # answers; of more, the likeliest come first
_LINE = 13  # the least height of a listed answer


def paint_answer(strokes: Strokes, diagram: Diagram, box: QRectF) -> None:
    model, shown = diagram.model, diagram.shown
    title = f"Answer at “{shown.names[shown.answer_position]}”"
    way = said = "norm, read-out" if model.norm == "before" else "read-out"
    if model.decoder:
        title = f"Answer {shown.answer_index + 1}"
    elif shown.task.pooled:
        title, said = "Answer", f"from {_POOLS[model.readout]}"
    strokes.frame(box, theme.colour("inset"), theme.colour("border"), 8)
    inner = box.adjusted(9, 5, -5, -6)
    heading = QRectF(inner.left(), inner.top(), inner.width(), 17)
    strokes.text(heading, title, 12, "text", LEFT, bold=True)
    strokes.text(heading.translated(0, 14), said, 10, align=LEFT)
    tip = f"{way.capitalize()} and softmax give each answer a probability."
    strokes.targets.append(Target(box, "readout", "lens", f"{tip} Click to see what adds to it."))
    inner.setTop(inner.top() + 32)
    if diagram.flow:
        probabilities = np.nan_to_num(diagram.flow.probabilities)
        _bars(strokes, probabilities, shown.task.classes, shown.target, inner)
    else:
        strokes.paragraph(inner, diagram.waiting, 11)


def _bars(
    strokes: Strokes, probabilities: Floats, classes: Sequence[str], target: int, box: QRectF
) -> None:
    """The likeliest answers that fit, and always the right one."""
    ranks = probabilities + (np.arange(len(probabilities)) == target)
    if (lines := int(box.height() // _LINE)) < len(classes):
        lines, box = max(1, lines - 1), box.adjusted(0, 0, 0, -_LINE)
        last = QRectF(box.left(), box.bottom(), box.width(), _LINE)
        strokes.text(last, f"and {len(classes) - lines:,} more", 10, align=LEFT)
    listed = np.sort(np.argsort(-ranks)[:lines]).tolist()
    if len(classes) > _IN_THEIR_ORDER:
        listed.sort(key=lambda index: -probabilities[index])
    pitch, best = min(20, box.height() / len(listed)), int(probabilities.argmax())
    names = min(46, max(strokes.width_of(classes[each], 11, bold=True) for each in listed)) + 1
    for line, index in enumerate(listed):
        row = QRectF(box.left(), box.top() + line * pitch, names, pitch)
        tone = "good" if index == target else "bad" if index == best and target >= 0 else "muted"
        strokes.text(row, classes[index], 11, "text", RIGHT, bold=index == best)
        length = max(1.0, float(probabilities[index]) * (box.width() - names - 50))
        bar = QRectF(row.right() + 5, row.center().y() - 4.5, length, 9)
        strokes.frame(bar, theme.colour(tone, 0.45 if tone == "muted" else 0.9), None, 2)
        share = f"{probabilities[index]:.0%}" + " (right)" * (index == target != best)
        after = QRectF(bar.right() + 3, row.top(), box.right() - bar.right(), pitch)
        strokes.text(after, share, 10, tone, LEFT)
        if index == best and target >= 0:
            x = after.left() + 3 + strokes.width_of(share, 10)
            draw_verdict(strokes.painter, QRectF(x, bar.top() + 1, 7, 7), right=best == target)
