"""The diagram's few kinds of stroke, in its own units. It notes what it draws, for the mouse."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QPainter, QPen, QPolygonF

from explorer.drawing.picture import Picture
from widgets.charts.picture_paint import paint_cells
from widgets.kit import theme
from widgets.views.network.diagram import Target

LEFT, CENTRE, RIGHT = (
    Qt.AlignmentFlag.AlignLeft,
    Qt.AlignmentFlag.AlignHCenter,
    Qt.AlignmentFlag.AlignRight,
)


@dataclass
class Strokes:
    painter: QPainter
    targets: list[Target] = field(default_factory=list)

    def width_of(self, text: str, size: float, *, bold: bool = False) -> float:
        return QFontMetricsF(theme.font(size, bold=bold, scaled=False)).horizontalAdvance(text)

    def text(
        self,
        box: QRectF,
        text: str,
        size: float = 11,
        colour: str = "muted",
        align: Qt.AlignmentFlag = CENTRE,
        *,
        bold: bool = False,
    ) -> None:
        """On one line, shortened to fit."""
        font = theme.font(size, bold=bold, scaled=False)
        self.painter.setFont(font)
        self.painter.setPen(theme.colour(colour))
        text = QFontMetricsF(font).elidedText(text, Qt.TextElideMode.ElideRight, box.width() + 1)
        flags = align | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip
        self.painter.drawText(box, flags, text)

    def paragraph(self, box: QRectF, text: str, size: float = 10, colour: str = "muted") -> None:
        self.painter.setFont(theme.font(size, scaled=False))
        self.painter.setPen(theme.colour(colour))
        self.painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, text)

    def turned_text(self, box: QRectF, text: str, size: float, colour: str = "muted") -> None:
        self.painter.save()
        self.painter.translate(box.center())
        self.painter.rotate(-90)
        along = QRectF(-box.height() / 2, -box.width() / 2, box.height(), box.width())
        self.text(along, text, size, colour)
        self.painter.restore()

    def frame(
        self, box: QRectF, fill: QColor | None, edge: QColor | None, radius: float, width: float = 1
    ) -> None:
        self.painter.setPen(QPen(edge, width) if edge else QPen(Qt.PenStyle.NoPen))
        self.painter.setBrush(fill or Qt.BrushStyle.NoBrush)
        self.painter.drawRoundedRect(box, radius, radius)

    def line(self, points: Sequence[tuple[float, float]], colour: QColor, width: float) -> None:
        self.painter.setPen(
            QPen(colour, width, c=Qt.PenCapStyle.FlatCap, j=Qt.PenJoinStyle.RoundJoin)
        )
        self.painter.drawPolyline(QPolygonF([QPointF(*point) for point in points]))

    def arrow(
        self, points: Sequence[tuple[float, float]], colour: str = "muted", width: float = 1.4
    ) -> None:
        self.line(points, theme.colour(colour), width)
        last = QLineF(QPointF(*points[-1]), QPointF(*points[-2]))
        last.setLength(3.2 + width)
        barbs = [QLineF(last), QLineF(last)]
        for barb, turn in zip(barbs, (-35, 35), strict=True):
            barb.setAngle(last.angle() + turn)
        self.line(
            [(barbs[0].x2(), barbs[0].y2()), points[-1], (barbs[1].x2(), barbs[1].y2())],
            theme.colour(colour),
            width,
        )

    def pill(self, x: float, y: float, text: str, colour: str = "muted") -> QRectF:
        width = self.width_of(text, 9) + 7
        box = QRectF(x - width / 2, y - 7, width, 14)
        self.frame(box, theme.colour("card"), theme.colour("border"), 4)
        self.text(box, text, 9, colour)
        return box

    def plus(self, x: float, y: float, radius: float) -> QRectF:
        box = QRectF(x - radius, y - radius, 2 * radius, 2 * radius)
        arm, width, colour = radius * 0.55, min(1.4, radius / 4), theme.colour("text")
        self.frame(box, theme.colour("card"), colour, radius, width)
        self.line([(x - arm, y), (x + arm, y)], colour, width)
        self.line([(x, y - arm), (x, y + arm)], colour, width)
        return box

    def cells(self, box: QRectF, picture: Picture | None) -> None:
        """A map with its followed row outlined; an empty frame until its numbers arrive."""
        if picture:
            self.painter.setRenderHint(QPainter.RenderHint.Antialiasing, on=False)
            paint_cells(self.painter, picture, box)
            self.painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.frame(box, None, theme.colour("border"), 0, 0.6)
        if picture and picture.row is not None:
            self.outline(box, picture.row, len(picture.values))

    def outline(self, box: QRectF, row: int, rows: int, colour: QColor | None = None) -> None:
        height, pen = box.height() / rows, min(1.3, 2.2 / self.painter.worldTransform().m11())
        around = QRectF(box.left() - 1.5, box.top() + row * height, box.width() + 3, height)
        around.adjust(0, -pen / 2, 0, pen / 2)
        self.frame(around, None, colour or theme.colour("text"), 1.5 * pen, pen)
