"""A card's first two lines: the model's name, its score, and a detail."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from widgets.kit import theme
from widgets.kit.guard import guarded
from widgets.kit.markers import draw_marker

_Align = Qt.AlignmentFlag
_RIGHT = _Align.AlignRight | _Align.AlignVCenter | Qt.TextFlag.TextDontClip


class CardHeading(QWidget):
    def __init__(self) -> None:
        super().__init__()
        # Its name, colour and score, how uncertain that is, the second line, and that in short.
        self.content: tuple[str, ...] = ("", "grey", "", "", "", "")
        self.widest_unsure = ""  # room is kept for it, so that the score holds still
        self.names: Sequence[str] = ()  # of all cards, so that their scores stand in one line
        self._drawn: object = None

    def show_content(self, *content: str) -> None:
        name, _, score, unsure, detail, _ = content
        self.setFixedHeight(theme.px(39))
        if (content, self.names) != self._drawn:
            self.content, self._drawn = content, (content, self.names)
            self.setAccessibleName(f"{name}: {score} {unsure}".strip() + f". {detail}")
            self.update()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        name, colour, score, unsure, detail, brief = self.content
        px, width = theme.px, self.width()
        first, second = QRectF(px(17), 0, width - px(17), px(23)), QRectF(0, px(23), width, px(16))

        def span(text: str, size: float, *, bold: bool = True) -> float:
            return QFontMetricsF(theme.font(size, bold=bold)).horizontalAdvance(text) + 4

        # A long name keeps its line to itself, and the score moves down.
        longest = max(span(each, 12) for each in (name, *self.names))
        room = span(max("99.9%", score, key=len), 18)
        if self.widest_unsure:
            room = max(room, span("100%", 18) + span(self.widest_unsure, 12, bold=False))
        beside = longest + room <= first.width()
        shared, score_size = (first, 18) if beside else (second, 16)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_marker(painter, QPointF(px(7), first.center().y()), colour, px(5))
            if unsure:
                painter.setPen(theme.colour("muted"))
                painter.setFont(theme.font(12))
                painter.drawText(shared.translated(0, px(1)), _RIGHT, unsure)
                shared.setRight(width - span(unsure, 12, bold=False))
            painter.setPen(theme.colour("text"))
            painter.setFont(theme.font(score_size, bold=True))
            painter.drawText(shared, _RIGHT, score)
            shared.setRight(shared.right() - span(score, score_size))
            fitting = (size for size in (15, 14, 13, 12) if span(name, size) <= first.width())
            painter.setFont(theme.font(next(fitting, 11), bold=True))
            self._write(painter, first, name)
            painter.setPen(theme.colour("muted"))
            painter.setFont(theme.font(12))
            if span(detail, 12, bold=False) > second.width():
                detail = brief
            self._write(painter, second, detail)

    def _write(self, painter: QPainter, box: QRectF, text: str) -> None:
        text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(box.width()))
        painter.drawText(box, _Align.AlignVCenter, text)
