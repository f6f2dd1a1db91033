"""A real canvas and its tools, laid over the picture that a lesson's screen draws."""

from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QWidget

from explorer.drawing.marks import Drawing
from explorer.session.canvas import Canvas
from widgets.views.example.canvas import PictureCanvas
from widgets.views.example.tools import CanvasTools


class ScreenCanvas:
    def __init__(self, parent: QWidget, canvas: Canvas) -> None:
        self.picture, self.tools = PictureCanvas(canvas, is_on_screen=True), CanvasTools(canvas)
        for widget in (self.picture, self.tools):
            widget.setParent(parent)
            widget.setProperty("control", True)  # the screen under it is what gets exported
            widget.lower()  # under the pen's layer
            widget.hide()

    def lay_over(self, drawing: Drawing | None, scale: float) -> None:
        """It hides if the drawing has no picture that can be edited."""
        spot = next((x for x in drawing.spots if x.action == "canvas"), None) if drawing else None
        if spot:
            place = QRectF(*(scale * side for side in spot.box)).toAlignedRect()
            self.picture.setGeometry(place)
            self.picture.refresh()
            self.tools.refresh()
            self.tools.adjustSize()
            left = place.center().x() - self.tools.width() // 2
            self.tools.move(left, place.bottom() + round(12 * scale))
        for widget in (self.picture, self.tools):
            widget.setVisible(spot is not None)
