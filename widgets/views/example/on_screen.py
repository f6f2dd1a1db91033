"""A real canvas and its tools, laid over the picture that a lesson's screen draws."""

from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QWidget

from explorer.drawing.marks import Drawing
from explorer.session.canvas import Canvas
from widgets.kit.controls import Label
from widgets.views.example.canvas import PictureCanvas
from widgets.views.example.tools import CanvasTools


class ScreenCanvas:
    def __init__(self, parent: QWidget, canvas: Canvas) -> None:
        self.picture, self.tools = PictureCanvas(canvas, is_on_screen=True), CanvasTools(canvas)
        self.hint = Label("Drag it", "muted")  # it stands beside the tool Move
        for widget in (self.picture, self.tools, self.hint):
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
            for_hint = self.hint.sizeHint().width() + 4
            left = max(0, place.center().x() - (for_hint + self.tools.width()) // 2)
            top = place.bottom() + round(12 * scale)
            self.hint.setGeometry(left, top, for_hint, self.tools.height())
            self.tools.move(left + for_hint, top)
        for widget in (self.picture, self.tools):
            widget.setVisible(spot is not None)
        self.hint.setVisible(spot is not None and self.picture.canvas.tool == "move")
