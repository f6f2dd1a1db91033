"""The end of the diagram: the probability of each answer."""

import numpy as np
from PySide6.QtCore import QRectF

from widgets.kit import theme
from widgets.kit.markers import draw_verdict
from widgets.views.network.diagram import Diagram, Target
from widgets.views.network.strokes import LEFT, RIGHT, Strokes

_POOLS = {"last": "last row", "mean": "mean row", "max": "maximum", "attention": "weighted mean"}


def paint_answer(strokes: Strokes, diagram: Diagram, box: QRectF) -> None:
    model, shown = diagram.model, diagram.shown
    strokes.frame(box, theme.colour("inset"), theme.colour("border"), 8)
    inner = box.adjusted(9, 5, -7, -6)
    at, pools = (
        shown.names[shown.solved.at[0, shown.answer_index]],
        shown.task.pooled and not model.decoder,
    )
    title = (
        "Answer"
        if shown.task.pooled
        else f"Answer {shown.answer_index + 1}"
        if model.decoder
        else f"Answer at {at}"
    )
    strokes.text(
        QRectF(inner.left(), inner.top(), inner.width(), 17), title, 12, "text", LEFT, bold=True
    )
    way = ["norm"] * (model.norm == "before") + [_POOLS[model.readout]] * pools + ["read-out"]
    strokes.text(
        QRectF(inner.left(), inner.top() + 15, inner.width() + 4, 14),
        ", ".join(way[-2:] if pools else way),
        10,
        align=LEFT,
    )
    tip = f"{', '.join(way).capitalize()}, softmax. Click to see what each layer adds."
    strokes.targets.append(Target(box, "readout", "lens", tip))
    if not diagram.flow:
        strokes.paragraph(inner.adjusted(0, 32, 0, 0), diagram.waiting, 11)
        return
    probabilities, target = (
        np.nan_to_num(diagram.flow.probabilities),
        int(shown.solved.targets[0, shown.answer_index]),
    )
    inner.setTop(inner.top() + 32)
    ranks = probabilities + (
        np.arange(len(probabilities)) == target
    )  # the right one is always listed
    listed = np.sort(np.argsort(-ranks)[: int(inner.height() // 13)])
    pitch = min(20, inner.height() / len(listed))
    names = min(46, max(strokes.width_of(shown.task.classes[c], 11, bold=True) for c in listed)) + 1
    for line, index in enumerate(listed):
        row = QRectF(inner.left(), inner.top() + line * pitch, names, pitch)
        is_best, is_right = index == probabilities.argmax(), index == target
        tone = "good" if is_right else "bad" if is_best and target >= 0 else "muted"
        strokes.text(row, shown.task.classes[index], 11, "text", RIGHT, bold=bool(is_best))
        length = max(1.0, float(probabilities[index]) * (inner.width() - names - 48))
        bar = QRectF(row.right() + 5, row.center().y() - 4.5, length, 9)
        strokes.frame(bar, theme.colour(tone, 0.45 if tone == "muted" else 0.9), None, 2)
        share = f"{probabilities[index]:.0%}"
        strokes.text(QRectF(bar.right() + 3, row.top(), 34, pitch), share, 10, tone, LEFT)
        if is_right:
            mark = QRectF(
                bar.right() + 6 + strokes.width_of(share, 10), row.center().y() - 3.5, 7, 7
            )
            draw_verdict(strokes.painter, mark, right=True)
