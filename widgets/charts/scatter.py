"""Named points in a plane, to the same scale on both axes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from explorer.spec.explanation import number
from widgets.kit import theme
from widgets.kit.controls import plain_tip
from widgets.kit.guard import guarded


class Scatter(QWidget):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.points: NDArray[np.floating] = np.zeros((0, 2))
        self.names: Sequence[str] = ()
        self._joined = False
        self.setAccessibleName(name)
        self.setMouseTracking(True)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def show_points(
        self, points: NDArray[np.floating], names: Sequence[str], *, joined: bool = False
    ) -> None:
        """`joined` draws a line through them, in their order."""
        self.points, self.names, self._joined = points, names, joined
        self.update()

    def _places(self) -> list[QPointF]:
        room = np.array([self.width() / 2 - theme.px(30), self.height() / 2 - theme.px(12)])
        unit = float((room / np.abs(self.points).max(axis=0, initial=1e-9)).min())
        return [
            QRectF(self.rect()).center() + QPointF(x, -y) * unit for x, y in self.points.tolist()
        ]

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        if not (places := self._places()):
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            middle = QRectF(self.rect()).center()
            painter.setPen(theme.colour("border"))
            painter.drawLine(QLineF(0, middle.y(), self.width(), middle.y()))
            painter.drawLine(QLineF(middle.x(), 0, middle.x(), self.height()))
            if self._joined:
                painter.setPen(QPen(theme.colour("stream", 0.3), 1.2))
                painter.drawPolyline(QPolygonF(places))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour("stream"))
            for place in places:
                painter.drawEllipse(place, theme.px(3), theme.px(3))
            painter.setFont(theme.font(13))
            painter.setPen(theme.colour("text"))
            metrics, taken = painter.fontMetrics(), list[QRectF]()
            for place, name in zip(places, self.names, strict=True):
                width, height = metrics.horizontalAdvance(name[:14]), 0.8 * metrics.height()
                sides = (
                    QRectF(place.x() + x, place.y() - height / 2, width, height)
                    for x in (5, -5 - width)
                )
                if box := next((b for b in sides if not any(map(b.intersects, taken))), None):
                    taken.append(box)
                    painter.drawText(
                        box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, name[:14]
                    )

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        near = [
            f"{name}: {number(x)}, {number(y)}"
            for name, (x, y), place in zip(self.names, self.points, self._places(), strict=True)
            if (place - event.position()).manhattanLength() < theme.px(12)
        ]
        QToolTip.showText(event.globalPosition().toPoint(), plain_tip("\n".join(near[:8])), self)
