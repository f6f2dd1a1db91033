"""A small table whose rows are models."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from widgets.kit import theme
from widgets.kit.guard import guarded
from widgets.kit.markers import draw_marker
from widgets.kit.plain_text import set_tooltip

_Align = Qt.AlignmentFlag


class Grid(QWidget):
    """The first column is at the left, and gives way; the others are at the right."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.heading: Sequence[str] = ()
        self.rows: Sequence[tuple[str, Sequence[str]]] = ()  # a colour (or none), and the cells
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def show_rows(self, heading: Sequence[str], rows: Sequence[tuple[str, Sequence[str]]]) -> None:
        if (heading, rows) != (self.heading, self.rows):
            self.heading, self.rows = heading, rows
            set_tooltip(
                self, "\n".join(", ".join(cells) for cells in [heading, *(r[1] for r in rows)])
            )
            self.updateGeometry()
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(100, theme.px(22) * (len(self.rows) + 1))

    def minimumSizeHint(self) -> QSize:
        return QSize(100, theme.px(15) * (len(self.rows) + 1))

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        lines = [("", self.heading), *self.rows]
        line = min(theme.px(22), self.height() / len(lines))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for size in (12.5, 11.5, 10.5, 9.5):
                painter.setFont(theme.font(size))
                advance = painter.fontMetrics().horizontalAdvance
                gap = theme.px(4) * (size - 8)
                widths = [
                    max(advance(c[i]) for _, c in lines) + gap for i in range(len(self.heading))
                ]
                if sum(widths) + theme.px(14) <= self.width():
                    break
            if not widths:
                return
            squeeze = min(1.0, 0.72 * self.width() / max(1, sum(widths[1:])))
            widths = [width * squeeze for width in widths[1:]]
            widths.insert(0, self.width() - sum(widths))
            for number, (colour, cells) in enumerate(lines):
                x, y = 0.0, number * line
                if colour:
                    draw_marker(painter, QPointF(theme.px(6), y + line / 2), colour, theme.px(4))
                painter.setPen(theme.colour("text" if number else "muted"))
                for index, (cell, width) in enumerate(zip(cells, widths, strict=True)):
                    box = QRectF(x, y, width, line).adjusted(
                        theme.px(15) * bool(colour and not index), 0, 0, 0
                    )
                    text = painter.fontMetrics().elidedText(
                        cell, Qt.TextElideMode.ElideRight, int(box.width()) - 2
                    )
                    painter.drawText(
                        box,
                        _Align.AlignVCenter | (_Align.AlignRight if index else _Align.AlignLeft),
                        text,
                    )
                    x += width
