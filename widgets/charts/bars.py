"""Labelled bars to either side of zero."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from explorer.spec.explanation import number
from widgets.kit import theme
from widgets.kit.guard import guarded

_Align = Qt.AlignmentFlag


@dataclass(frozen=True)
class Bar:
    name: str
    value: float
    colour: str
    within: bool = False  # a part of the bar above it
    total: bool = False  # the sum of the others


class Bars(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.bars: Sequence[Bar] = ()
        self.setAccessibleName(name)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    @property
    def capacity(self) -> int:
        """The most bars that can still be read."""
        return max(4, self.height() // theme.px(15))

    def show_bars(self, bars: Sequence[Bar]) -> None:
        self.bars = bars
        self.setAccessibleDescription(", ".join(f"{b.name} {number(b.value)}" for b in bars))
        self.update()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.bars:
            return
        pitch = min(theme.px(46), self.height() / len(self.bars))
        size, values = min(theme.px(14), 0.75 * pitch), [0, *(bar.value for bar in self.bars)]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(theme.font(size, scaled=False, bold=True))
            advance = painter.fontMetrics().horizontalAdvance
            names = min(0.45 * self.width(), max(advance(bar.name) for bar in self.bars) + 2 * size)
            figures = advance("−00.00") + 6
            left = names + figures * (min(values) < 0)
            unit = (self.width() - left - figures) / (max(values) - min(values) or 1)
            zero = left - unit * min(values)
            for index, bar in enumerate(self.bars):
                line, thick = (
                    QRectF(0, index * pitch, self.width(), pitch),
                    pitch * (0.3 if bar.within else 0.56),
                )
                shape = QRectF(
                    zero, line.center().y() - thick / 2, unit * bar.value, thick
                ).normalized()
                painter.fillRect(shape, theme.colour(bar.colour if bar.value >= 0 else "negative"))
                painter.setFont(theme.font(size, scaled=False, bold=bar.total))
                painter.setPen(theme.colour("muted" if bar.within else "text"))
                name = QRectF(size * bar.within, line.top(), names - size * bar.within, pitch)
                shown = painter.fontMetrics().elidedText(
                    bar.name, Qt.TextElideMode.ElideRight, int(name.width())
                )
                painter.drawText(name, _Align.AlignVCenter, shown)
                x, side = (
                    (shape.right() + 4, _Align.AlignLeft)
                    if bar.value >= 0
                    else (shape.left() - figures - 4, _Align.AlignRight)
                )
                painter.drawText(
                    QRectF(x, line.top(), figures, pitch),
                    side | _Align.AlignVCenter,
                    number(bar.value),
                )
                if bar.total:
                    painter.setPen(theme.colour("border"))
                    painter.drawLine(line.topLeft(), line.topRight())
            painter.setPen(theme.colour("muted"))
            painter.drawLine(QLineF(zero, 0, zero, pitch * len(self.bars)))
