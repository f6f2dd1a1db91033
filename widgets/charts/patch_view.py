"""Pictures whose patches, or which as a whole, can be pointed at with the mouse or the keys."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QHideEvent, QKeyEvent, QMouseEvent

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing, Spot
from explorer.drawing.patch_picture import PatchPicture, draw_patch_picture, pixel_at
from widgets.charts.drawn import Drawn
from widgets.charts.heat_map import ARROWS
from widgets.kit import theme
from widgets.kit.guard import guarded
from widgets.kit.painting import point_of

DrawPicture = Callable[[PatchPicture, Drawing, Rect], Rect]


class PatchView(Drawn):
    """It shows one picture, or with `show_drawing` any number of them."""

    pointed = Signal(object)  # the number of a spot, such as a patch's position; or None

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.picture: PatchPicture | None = None  # the last that `show_picture` was given
        self.place = Rect(0, 0, 1, 1)  # of its pixels
        self.spot: Spot | None = None  # the one that is pointed at
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def show_picture(self, picture: PatchPicture, how: DrawPicture | None = None) -> None:
        def draw(drawing: Drawing, box: Rect) -> None:
            self.place = (how or draw_patch_picture)(picture, drawing, box)

        self.picture = picture
        self.show_drawing(draw)

    def pixel_at(self, point: QPointF) -> tuple[float, float]:
        """The y and x in the picture's pixels, which may lie outside it."""
        return pixel_at(self.picture, self.place, point_of(point)) if self.picture else (0, 0)

    def _point_at(self, spot: Spot | None) -> None:
        before, self.spot = self.spot, spot
        if (before and (before.number, before.grid)) != (spot and (spot.number, spot.grid)):
            self.pointed.emit(spot and spot.number)

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point_at(self.drawing.spot_at(point_of(event.position())))
        super().mouseMoveEvent(event)

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._point_at(self.drawing.spot_at(point_of(event.position())))  # a finger never hovers
        if self.spot and not theme.now().presenting:  # there, the arrows turn the pages
            self.setFocus(Qt.FocusReason.MouseFocusReason)
        super().mousePressEvent(event)

    @guarded
    def hideEvent(self, event: QHideEvent) -> None:
        self._point_at(None)

    @guarded
    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(None)
        super().leaveEvent(event)

    @guarded
    def focusOutEvent(self, event: QFocusEvent) -> None:
        if not self.underMouse():
            self._point_at(None)

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Arrows move among the spots, and Enter clicks."""
        key, spot = Qt.Key(event.key()), self.spot
        if key in ARROWS and self.drawing.spots:
            spot = _next_spot(self.drawing.spots, spot or self._marked_spot(), *ARROWS[key])
            self._point_at(spot)
            self.tip.show_at(QPointF(*spot.box.centre))
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and spot and spot.action:
            self.clicked.emit(spot.number)
        else:
            event.ignore()

    def _marked_spot(self) -> Spot | None:
        marked = self.picture.marked if self.picture else None
        return next((spot for spot in self.drawing.spots if spot.number == marked), None)


def _next_spot(spots: list[Spot], start: Spot | None, down: int, across: int) -> Spot:
    """The nearest in that direction, as straight ahead as can be. At an edge, it stays."""
    if start is None:
        return spots[0]

    def ahead(spot: Spot) -> float:
        x, y = spot.box.centre_x - start.box.centre_x, spot.box.centre_y - start.box.centre_y
        return x * across + y * down

    def aside(spot: Spot) -> float:
        x, y = spot.box.centre_x - start.box.centre_x, spot.box.centre_y - start.box.centre_y
        return abs(x * down + y * across)

    onward = [spot for spot in spots if ahead(spot) > 1 and (down or aside(spot) < 1)]
    return min(onward, key=lambda spot: (round(ahead(spot)), aside(spot)), default=start)
