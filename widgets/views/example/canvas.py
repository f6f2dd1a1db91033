"""The example as a picture that the mouse and the keys edit. It never waits for the models."""

from PySide6.QtCore import QEvent, QObject, QPointF, Qt
from PySide6.QtGui import (
    QFocusEvent,
    QHideEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QShowEvent,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.theme import Colour
from explorer.figures.example_picture import (
    ExamplePicture,
    box_in,
    draw_border,
    draw_example_picture,
    draw_grid_lines,
)
from explorer.screens.descriptions.pictures import describe_example
from explorer.session.canvas import Canvas
from explorer.session.sheet import Place, eraser_width, pen_width
from widgets.charts.heat_map import ARROWS
from widgets.kit import theme
from widgets.kit.guard import guarded
from widgets.kit.painting import paint, rect_of

_AIM = Colour(98, 188, 255)  # it lies on the picture, and so is the same in both themes
_Keys = Qt.KeyboardModifier
_NAME = "Example picture. Arrows move the cursor, Shift and arrows drag, and Enter clicks."


class PictureCanvas(QWidget):
    def __init__(self, canvas: Canvas, *, is_on_screen: bool = False) -> None:
        """A lesson's screen draws the border itself, and keeps the arrows to turn its pages."""
        super().__init__()
        self.canvas, self._is_on_screen = canvas, is_on_screen
        self.example: ExamplePicture | None = None
        self._aim: Place | None = None  # where the pointer is, or the keys' cursor
        self._is_pressed = False
        self.setAccessibleName(_NAME)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def refresh(self) -> None:
        canvas, old = self.canvas, self.example
        if not canvas.is_in_use:  # the frame on screen is still of the last experiment
            self.example = None
            return
        sheet, shapes = canvas.sheet, Qt.CursorShape
        if not old or old.pixels is not sheet.pixels or old.task is not canvas.task:
            self.example = ExamplePicture(canvas.task, sheet.pixels, sheet.covers)
            if not self._is_pressed:
                self.setAccessibleDescription(describe_example(self.example))
            self.update()
        hand = shapes.ClosedHandCursor if self._is_pressed else shapes.OpenHandCursor
        self.setCursor(hand if canvas.tool == "move" else shapes.CrossCursor)

    @property
    def place(self) -> Rect:
        """Of the pixels: as large as can be, in the middle."""
        height, width = self.example.pixels.shape[:2] if self.example else (1, 1)
        borders = 2 * self._border
        scale = max(0, min((self.width() - borders) / width, (self.height() - borders) / height))
        return Rect.around(rect_of(self).centre, scale * width, scale * height)

    @property
    def _border(self) -> int:
        return 0 if self._is_on_screen else 2 if self.height() < theme.px(100) else 4

    def point_of(self, place: Place) -> QPointF:
        """Where a place in the picture is in this widget."""
        return QPointF(place[1], place[0]) * self._scale + QPointF(*self.place[:2])

    def _place_of(self, event: QMouseEvent) -> Place:
        point = (event.position() - QPointF(*self.place[:2])) / self._scale
        return point.y(), point.x()

    @property
    def _scale(self) -> float:
        return max(1e-3, self.place.width / (self.example.pixels.shape[1] if self.example else 1))

    def draw(self, drawing: Drawing) -> None:
        if self.example:
            draw_border(drawing, self.place, self._border)
            draw_example_picture(self.example, drawing, self.place)

    def _draw_aim(self, drawing: Drawing, aim: Place) -> None:
        """An outline of what the tool would work on."""
        canvas, place = self.canvas, self.place
        width = min(2.5, max(1.0, place.width / 140))
        if canvas.tool == "cover" and canvas.tool_grid:
            draw_grid_lines(canvas.tool_grid, drawing, place)
        if box := canvas.box_aimed_at(aim):
            outline = box_in(place, canvas.sheet.pixels, box)
            outline = outline.adjusted(width / 2, width / 2, -width / 2, -width / 2)
            drawing.rectangle(outline, None, _AIM, 2 * width, width)
        elif canvas.tool != "move":
            nib = (pen_width if canvas.tool == "draw" else eraser_width)(canvas.sheet)
            centre = self.point_of(aim)
            drawing.dot((centre.x(), centre.y()), nib * self._scale / 2, None, _AIM, width)

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        self.draw(drawing := Drawing())
        if self._aim and self.canvas.is_in_use:
            with drawing.clipped(self.place):
                self._draw_aim(drawing, self._aim)
        if self.hasFocus() and self._aim and not (self._is_pressed or self.underMouse()):
            drawing.rectangle(self.place, None, _AIM, 2, 2)
        with QPainter(self) as painter:
            paint(painter, drawing.marks)

    def _aim_at(self, place: Place | None) -> None:
        self._aim = place
        self.refresh()
        self.update()

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        is_inside = self.place.contains((event.position().x(), event.position().y()))
        if event.button() != Qt.MouseButton.LeftButton or not (is_inside and self.canvas.is_in_use):
            event.ignore()
            return
        if not (self._is_on_screen or theme.now().presenting):
            self.setFocus(Qt.FocusReason.MouseFocusReason)
        self._is_pressed = True
        copies = bool(event.modifiers() & _Keys.ControlModifier)
        self.canvas.press(self._place_of(event), copies=copies)
        self._aim_at(self._place_of(event))

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._is_pressed:
            self.canvas.drag(self._place_of(event))
        is_inside = self.place.contains((event.position().x(), event.position().y()))
        self._aim_at(self._place_of(event) if is_inside or self._is_pressed else None)

    @guarded
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._let_go()

    def _let_go(self) -> None:
        if self._is_pressed:
            self._is_pressed, self.example = False, None
            self.canvas.release()
            self.refresh()

    @guarded
    def leaveEvent(self, event: QEvent) -> None:
        self._aim_at(None)

    @guarded
    def focusInEvent(self, event: QFocusEvent) -> None:
        if self.canvas.is_in_use and event.reason() != Qt.FocusReason.MouseFocusReason:
            self._aim_at(self.canvas.cursor)

    @guarded
    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._aim_at(None)

    def _take_key(self, event: QKeyEvent, *, has_focus: bool) -> bool:
        """Without the focus it takes only keys that turn no page."""
        key, canvas, held = Qt.Key(event.key()), self.canvas, event.modifiers()
        if not canvas.is_in_use:
            return False
        if key in ARROWS and (has_focus or held & _Keys.ShiftModifier):
            drags, copies = bool(held & _Keys.ShiftModifier), bool(held & _Keys.ControlModifier)
            canvas.step(*ARROWS[key], drags=drags, copies=copies)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and has_focus:
            canvas.click_at_cursor()
        elif event.matches(QKeySequence.StandardKey.Undo):  # in Present, where no menu has it
            canvas.undo()
        else:
            return False
        self._aim_at(canvas.cursor if has_focus else None)
        return True

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.setAccepted(self._take_key(event, has_focus=True))

    @guarded
    def showEvent(self, event: QShowEvent) -> None:
        self.window().installEventFilter(self)

    @guarded
    def hideEvent(self, event: QHideEvent) -> None:
        self.window().removeEventFilter(self)
        self._let_go()

    @guarded
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """It gets the keys that all other widgets of the window have passed on."""
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress:
            return self._take_key(event, has_focus=False)
        return False
