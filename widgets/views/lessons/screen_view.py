"""The widget that shows a lesson's screen, at whatever size it is given."""

from dataclasses import replace

from PySide6.QtCore import QEvent, QObject, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QAccessible,
    QAccessibleAnnouncementEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QApplication, QLineEdit, QSizePolicy, QWidget

from explorer.drawing.glide import TICK_MILLISECONDS, Glide
from explorer.drawing.marks import Cells, Drawing, Group, Spot
from explorer.lessons.claims import Findings
from explorer.lessons.glossary import plain
from explorer.screens.ballot_screen import CHOICES
from explorer.screens.composing import compose
from explorer.screens.descriptions.phrases import sentences
from explorer.screens.page import HEIGHT, LEAST_WIDTH, scale_for
from explorer.screens.question_screens import ActivityScreen, ChoiceScreen
from explorer.screens.screen import Screen
from explorer.session.frame import Frame, ProbeRequests
from explorer.session.lesson_player import LessonPlayer
from explorer.session.long_wait import LongWait
from explorer.spec import limits
from widgets.kit import theme
from widgets.kit.guard import guarded
from widgets.kit.live_tip import LiveTip
from widgets.kit.painting import paint, point_of, rect_of
from widgets.views.example.on_screen import ScreenCanvas
from widgets.views.pointing import tip_with_advice


class ScreenView(QWidget):
    mouse_moved = Signal()
    command_wanted = Signal(str)  # by its name

    def __init__(self, player: LessonPlayer) -> None:
        super().__init__()
        self.player = player
        self.content = Screen(title="")
        self._drawing: Drawing | None = None
        self._wait: LongWait | None = None
        self._asked = ProbeRequests()
        self._page: object = None  # the one that was last announced
        self._feedback = ""  # on an answer, as it was last announced
        self._tip = LiveTip(self, self._tip_at)
        self._glide = Glide()
        self._timer = QTimer(self, interval=TICK_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._move_on)
        self.canvas = ScreenCanvas(self, player.session.examples.canvas)
        self.field = QLineEdit(self, maxLength=limits.PROMPT_CHARACTERS)
        self.field.hide()
        self.field.setAccessibleName("Your input")
        self.field.installEventFilter(self)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMouseTracking(True)
        self.setAccessibleName("The lesson's screen")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    @property
    def scale(self) -> float:
        return scale_for(self.width(), self.height())

    @property
    def drawing(self) -> Drawing:
        if self._drawing is None:
            width = max(LEAST_WIDTH, self.width() / self.scale)  # at first it may have no size
            screen = replace(self.content, wait=self._wait) if self._wait else self.content
            self._drawing = screen.drawing(width, max(HEIGHT, self.height() / self.scale))
        return self._drawing

    def draw(self, drawing: Drawing) -> None:
        drawing.marks.append(Group(self.drawing.marks, scale=self.scale))

    def probe_requests(self, frame: Frame, findings: Findings) -> ProbeRequests:
        self._asked = compose(self.player, frame, findings)[1]
        return ProbeRequests([*self._asked.needed], [*self._asked.later])

    def show_frame(self, frame: Frame, findings: Findings) -> None:
        self.content, wanted = compose(self.player, frame, findings, self._glide)
        unasked = {*wanted.needed, *wanted.later} - {*self._asked.needed, *self._asked.later}
        if any(frame.answers(probe) is None for probe in unasked):
            self.player.session.request_frame()  # an answer has raised further questions
        scene = self.player.scene
        has_curves = bool(scene and any(pane.kind == "chart" for pane in scene.show))
        if not self._glide.aim(frame.step, smoothly=has_curves and frame.playing):
            self._timer.stop()
        elif not self._timer.isActive():
            self._timer.start()
        if not self.player.questions.dials:
            self._end_typing()
        self._redraw()
        self._place_canvas()
        self._tip.refresh()
        self._describe(playing=frame.playing)

    def _place_canvas(self) -> None:
        has_picture = self.player.session.examples.canvas.is_in_use
        self.canvas.lay_over(self.drawing if has_picture else None, self.scale)

    def show_wait(self, wait: LongWait | None) -> None:
        if wait != self._wait:
            self._wait = wait
            self._redraw()
            self._place_canvas()

    def _describe(self, *, playing: bool) -> None:
        """For screen readers. While curves grow, the words are left as they are."""
        screen = self.content
        page = type(screen), screen.count, screen.title
        is_new, self._page = page != self._page, page
        if is_new or not playing:
            self.setAccessibleDescription(screen.description)
        feedback = screen.feedback if isinstance(screen, ChoiceScreen | ActivityScreen) else ""
        if feedback not in ("", self._feedback):
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, plain(feedback)))
        self._feedback = feedback
        if is_new:
            place = screen.count.replace("/", "of")
            heading = plain(sentences(place, screen.body_in_words()[0]))
            QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(self, heading))

    def begin_typing(self) -> None:
        """Lay a real field over the one that an activity's screen draws."""
        for spot in self.drawing.spots:
            if spot.action == "type":
                self.field.setGeometry(*(round(self.scale * side) for side in spot.box))
                self.field.setStyleSheet(f"font-size: {round(20 * self.scale)}px;")
                self.field.setText(str(self.player.questions.dials[spot.number].value))
                self.field.show()
                self.field.setFocus()

    def _take_typing(self) -> None:
        """What is refused stays in the field, to be mended."""
        self.player.questions.type_example(self.field.text())
        if not self.player.questions.refusal:
            self._end_typing()

    def _hide_field_if_left(self) -> None:
        """It stays if the focus only came and went, as in saving, or went to another program."""
        if self.window().focusWidget() is not self.field:
            self.field.hide()

    def _end_typing(self) -> None:
        if self.field.isVisible():
            self.field.clearFocus()
            self.field.hide()

    @guarded
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A field passes its Enter on to the window, where that would turn the page."""
        key = event.key() if isinstance(event, QKeyEvent) else None
        if event.type() == QEvent.Type.KeyPress and key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._take_typing()
            return True
        if event.type() == QEvent.Type.FocusOut and not QApplication.activePopupWidget():
            QTimer.singleShot(0, self, self._hide_field_if_left)
        return False

    def _move_on(self) -> None:
        if not self._glide.move_on(smoothly=self.isVisible()):
            self._timer.stop()
        self._redraw()

    def _redraw(self) -> None:
        self._drawing = None
        self.update()

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._drawing = None
        self._end_typing()
        self._place_canvas()

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour("card"))
            paint(painter, [Group(self.drawing.marks, scale=self.scale)])

    def spot_at(self, point: QPointF) -> Spot:
        at = point_of(point / self.scale)
        spots = [spot for spot in reversed(self.drawing.spots) if spot.box.contains(at)]
        acting = next((spot for spot in spots if spot.action), None)
        if spots:
            return replace(acting, box=spots[0].box, tip=spots[0].tip) if acting else spots[0]
        for mark in self.drawing.marks:
            if isinstance(mark, Cells) and mark.box.contains(at):
                return Spot(mark.box, mark.picture.describe(*mark.index_at(at)))
        return Spot(rect_of(self))

    def point_at(self, point: QPointF | None) -> Spot:
        """All panes follow the patch that is there, until the pointer leaves the picture."""
        spot = Spot(rect_of(self)) if point is None else self.spot_at(point)
        if spot.patch != self.player.session.selection.pointed:
            self.player.session.select(pointed=spot.patch)
        return spot

    def keep_at(self, point: QPointF) -> None:
        """The panes stay with the patch that is there, or follow the pointer again if they did."""
        session = self.player.session
        if patch := self.point_at(point).patch:
            session.select(kept=None if session.selection.is_kept(patch) else patch)

    def _tip_at(self, point: QPointF) -> str:
        return tip_with_advice(self.spot_at(point), self.player.session.selection)

    @guarded
    def leaveEvent(self, event: QEvent) -> None:
        self._tip.forget()
        self.point_at(None)

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mouse_moved.emit()
        spot = self.point_at(event.position())
        self._tip.show_at(event.position())
        self.setCursor(
            Qt.CursorShape.PointingHandCursor if spot.action else Qt.CursorShape.ArrowCursor
        )

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        spot, player = self.spot_at(event.position()), self.player
        if event.button() != Qt.MouseButton.LeftButton or not spot.action:
            event.ignore()
        elif spot.patch:
            self.keep_at(event.position())
        elif spot.action == "guess":
            player.make_guess(spot.number)
        elif spot.action == "count":
            player.count_hands(spot.number)
        elif spot.action == "vote" and player.ballot:
            player.ballot.take(CHOICES[spot.number])
        elif spot.action == "evidence":
            player.show_aside("evidence")
        elif spot.action == "try":
            for chosen in player.lesson.tries[spot.number : spot.number + 1]:
                player.apply(chosen)
        else:
            self._answer(spot)

    def _answer(self, spot: Spot) -> None:
        asking = self.player.questions
        match spot.action:
            case "pick":
                asking.pick(spot.number)
            case "turn":
                values = [(dial, i) for dial in asking.dials for i in range(len(dial.values))]
                for dial, position in values[spot.number : spot.number + 1]:
                    asking.turn(dial, position)
            case "type":
                self.begin_typing()
            case "reveal":
                asking.reveal()
            case "see":
                self.player.show_settling_screen()
            case "questions":
                self.command_wanted.emit("questions")
            case "onward" | "backward":
                self.command_wanted.emit("next" if spot.action == "onward" else "previous")
