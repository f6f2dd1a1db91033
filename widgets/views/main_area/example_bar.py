"""The example that all models are shown, with the race that it belongs to."""

from unicodedata import bidirectional

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from explorer.figures.maps import lacks_own_text
from explorer.session.frame import Frame
from explorer.session.session import Session
from explorer.session.shown_example import ShownExample
from explorer.tasks.cutting import LEFT_TO_RIGHT, UNKNOWN
from widgets.kit import theme
from widgets.kit.controls import Button, Dropdown, Label
from widgets.kit.example_field import ExampleField
from widgets.kit.layouts import STRETCH, column, row
from widgets.kit.plain_text import set_tooltip
from widgets.views.example.canvas import PictureCanvas
from widgets.views.example.tools import CanvasTools
from widgets.views.view import View

_CANVAS_HEIGHT = 68


class ExampleBar(QWidget):
    photo_wanted = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.race = Dropdown("Race")
        self.race.setToolTip("Which of the experiment's races is shown")
        self.race.chosen.connect(self._choose_race)
        tip = "Type an example of your own, and press Enter"
        self.field = ExampleField("Example", tip, session.examples.show_typed)
        self.field.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.field.setMinimumWidth(120)
        self.another = Button("Another", session.examples.show_next, tip="Show another example (E)")
        self.another.setProperty("control", True)
        canvas = session.examples.canvas
        self.canvas, self.canvas_tools = PictureCanvas(canvas), CanvasTools(canvas)
        self.canvas.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        tip = "Choose a picture of your own as the example, or drop one on the window"
        self.photo = Button("Photo…", self.photo_wanted.emit, tip=tip)
        self.photo.setProperty("control", True)
        self.label = Label("Example", "muted")
        self._tools = row()
        self.unknown = Label(f"{UNKNOWN}: rare or new", "small")
        set_tooltip(self.unknown, "Training has it too seldom to give it a token of its own.")
        self.cut = Label("", "small")
        set_tooltip(self.cut, "The maps have no room for more. Write reads all of the text.")
        self._example = row(
            self.label, (self.field, 1000), self.canvas, self.canvas_tools, self.another,
            self.photo, self.unknown, self.cut, STRETCH,
        )  # fmt: skip
        self.setLayout(
            column(row(self.race, (self._example, 1), self._tools), self.field.error, spacing=4)
        )

    def show_view(self, view: View) -> None:
        if self._tools.indexOf(view.tools) < 0:
            self._tools.addWidget(view.tools, alignment=Qt.AlignmentFlag.AlignTop)
        for index in range(self._tools.count()):
            if (item := self._tools.itemAt(index)) and (tools := item.widget()):
                tools.setVisible(tools is view.tools)
        is_picture = self.session.examples.canvas.is_in_use
        for widget in (self.label, self.another):
            widget.setVisible(view.uses_example)
        self.label.setProperty("control", view.has_canvas)  # then it labels only buttons
        self.field.setVisible(view.uses_example and not is_picture)
        self.photo.setVisible(view.uses_example and is_picture and not theme.now().presenting)
        for part in (self.canvas, self.canvas_tools):
            part.setVisible(view.uses_example and is_picture and not view.has_canvas)

    def show_frame(self, frame: Frame) -> None:
        experiment = frame.experiment
        races = {"": experiment.race_name} | {v.name: v.name for v in experiment.variants}
        self.race.setVisible(len(races) > 1)
        self.race.set(races, frame.selection.variant if frame.selection.variant in races else "")
        if grid := frame.task.shape.grid:
            self._show_picture(grid.width / grid.height)
        else:
            self._show_text(frame)

    def _show_picture(self, aspect: float) -> None:
        self.unknown.hide()
        self.cut.hide()
        self.field.forget_typing()
        height = theme.px(_CANVAS_HEIGHT)
        self.canvas.setFixedSize(round(height * min(aspect, 3)), height)
        if not self.canvas.isHidden():
            self.canvas.refresh()
            self.canvas_tools.refresh()

    def _show_text(self, frame: Frame) -> None:
        text = _as_shown(frame.shown)
        self.unknown.setVisible(UNKNOWN in frame.shown.names and self.field.isVisible())
        whole = len(frame.text.tokens) if frame.text and lacks_own_text(frame.task) else 0
        is_cut = whole > len(frame.example) and self.field.isVisibleTo(self)
        self.cut.show_text(
            f"last {len(frame.example) - 1} of {whole - 1:,} tokens" if is_cut else ""
        )
        self.field.show_text(text)
        self.field.setMaximumWidth(max(240, self.field.fontMetrics().horizontalAdvance(text) + 60))

    def _choose_race(self, variant: str) -> None:
        self.session.select(variant=variant)


def _as_shown(shown: ShownExample) -> str:
    """Its tokens run from left to right in any script, as they do in the maps."""
    names, text = shown.names, shown.task.text(shown.tokens)
    if text != " ".join(names):  # as it would be written, without gaps between its tokens
        return text
    gap = "  " if max(map(len, names)) > 1 and len(names) <= 14 else " "
    mark = LEFT_TO_RIGHT if any(bidirectional(letter) in ("R", "AL") for letter in text) else ""
    return gap.join(mark + name for name in names)
