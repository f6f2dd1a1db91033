"""Named points in a plane, to the same scale on both axes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from explorer.spec.explanation import number
from widgets.kit import theme
from widgets.kit.guard import guarded
from widgets.kit.plain_text import plain_tooltip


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
        if not len(self.points):
            return []
        low, high = self.points.min(axis=0), self.points.max(axis=0)
        room = np.array([self.width() - theme.px(50), self.height() - theme.px(24)])
        offsets = (self.points - (low + high) / 2) * (room / np.maximum(high - low, 1e-9)).min()
        return [QRectF(self.rect()).center() + QPointF(x, -y) for x, y in offsets.tolist()]

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        if not (places := self._places()):
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self._joined:
                painter.setPen(QPen(theme.colour("stream", 0.3), 1.2))
                painter.drawPolyline(QPolygonF(places))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.colour("stream"))
            for place in places:
                painter.drawEllipse(place, theme.px(3), theme.px(3))
            painter.setFont(theme.font(13))
            painter.setPen(theme.colour("text"))
            metrics = painter.fontMetrics()
            taken = [QRectF(place.x() - 2, place.y() - 2, 4, 4) for place in places]
            for place, name in zip(places, self.names, strict=True):
                width, height = metrics.horizontalAdvance(name[:14]), 0.8 * metrics.height()
                around = (
                    QRectF(place.x() + x, place.y() + y * height, width, height)
                    for y in (-0.5, 0.5, -1.5)
                    for x in (5, -5 - width)
                )
                sides = filter(QRectF(self.rect()).contains, around)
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
        QToolTip.showText(
            event.globalPosition().toPoint(), plain_tooltip("\n".join(near[:8])), self
        )
