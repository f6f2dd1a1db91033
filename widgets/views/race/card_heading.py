"""A card's first two lines: the model's name, its score, and a detail."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from widgets.kit import theme
from widgets.kit.guard import guarded
from widgets.kit.markers import draw_marker

_Align = Qt.AlignmentFlag


class CardHeading(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.content = (
            "",
            "grey",
            "",
            "",
            "",
        )  # name, colour, score, second line, and that in short
        self.names: Sequence[str] = ()  # of all cards, so that their scores stand in one line
        self._drawn: object = None

    def show_content(self, *content: str) -> None:
        name, colour, score, detail, brief = content
        self.setFixedHeight(theme.px(39))
        if (content, self.names) != self._drawn:
            self.content, self._drawn = (name, colour, score, detail, brief), (content, self.names)
            self.setAccessibleName(f"{name}: {score}. {detail}")
            self.update()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        name, colour, score, detail, brief = self.content
        px, width = theme.px, self.width()
        first, second = QRectF(px(17), 0, width - px(17), px(23)), QRectF(0, px(23), width, px(16))

        def span(text: str, size: float, *, bold: bool = True) -> float:
            return QFontMetricsF(theme.font(size, bold=bold)).horizontalAdvance(text) + 4

        # A long name keeps its line to itself, and the score moves down.
        longest = max(span(each, 12) for each in (name, *self.names))
        beside = longest + span(max("99.9%", score, key=len), 18) <= first.width()
        shared, score_size = (first, 18) if beside else (second, 16)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_marker(painter, QPointF(px(7), first.center().y()), colour, px(5))
            painter.setPen(theme.colour("text"))
            painter.setFont(theme.font(score_size, bold=True))
            painter.drawText(
                shared, _Align.AlignRight | _Align.AlignVCenter | Qt.TextFlag.TextDontClip, score
            )
            shared.setRight(width - span(score, score_size))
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
