"""Forms made from the specs' own fields. No widget here knows any kind of layer or task."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QLineEdit, QWidget

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.symbols import draw_switch
from explorer.session.compound_edits import set_value
from explorer.session.draft_shapes import is_on_pictures
from explorer.session.session import Session
from explorer.spec.fields import Frozen, Setting, parse_number
from explorer.spec.problems import Problem, Where
from widgets.kit import theme
from widgets.kit.controls import Button, Dropdown, ElidedLabel, Label, Slider, claim_space_key
from widgets.kit.guard import guarded
from widgets.kit.layouts import STRETCH, column, row
from widgets.kit.painting import paint_widget
from widgets.kit.plain_text import set_tooltip
from widgets.kit.roles import set_role
from widgets.kit.text_entry import TYPING_MILLISECONDS
from widgets.views.panel.file_button import FileButton

_DRAG_MILLISECONDS = 60  # between the edits of one drag
_SPELLINGS = {
    "answer": "answers to prompts",
    "adamw": "AdamW",
    "sgd": "SGD",
    "alibi": "ALiBi",
    "shaw": "Shaw",
    "relu": "ReLU",
    "gelu": "GELU",
    "silu": "SiLU",
    "rms": "RMSNorm",
    "layer": "LayerNorm",
}


def slider_stops(setting: Setting) -> list[Any]:
    """The round values at which a slider rests."""
    low, high = setting.display.slider or (0, 1)
    if low < 0:  # a mirror image; 0 - stop never gives −0
        mirrored = replace(setting, display=replace(setting.display, slider=(-high, -low)))
        return [0 - stop for stop in reversed(slider_stops(mirrored))]
    whole = setting.type is int
    stops: list[Any]
    if setting.display.log and whole and math.log2(high).is_integer():
        stops = [int(factor * 2**power) for power in range(15) for factor in (1, 1.5)]
    elif setting.display.log:
        factors = (1, 1.5, 2, 3, 4, 6) if whole else (1, 2, 3, 5)
        stops = [float(f"{factor}e{power}") for power in range(-6, 7) for factor in factors]
    elif whole:
        stops = list(range(int(low), int(high) + 1, 1 if high - low <= 64 else 10))
    else:
        step = 0.05 if high <= 1 else 0.25
        stops = [round(n * step, 2) for n in range(round(high / step) + 1)] + [high]
    stops = sorted({setting.type(stop) for stop in stops if low <= stop <= high})
    off = None if setting.optional else setting.type(0)
    return [off, *stops] if setting.display.off and off not in stops else stops


def show_number(setting: Setting, value: Any) -> str:
    if setting.display.off and (value is None if setting.optional else value == 0):
        return setting.display.off
    return str(value) if setting.type is int else f"{value:g}"


def read_number(setting: Setting, text: str) -> Any:
    """What is no number goes on to be refused."""
    text = text.strip().lower()
    if setting.display.off and text in (setting.display.off, setting.display.off.split()[0], ""):
        return None if setting.optional else 0
    try:
        value = parse_number(text, whole=setting.type is int)
    except ValueError:
        return text
    return int(value) if setting.type is int and value.is_integer() else value


class ProblemLabel(Label):
    """Shows the problems that lie at or under `where`, unless a label further down does."""

    def __init__(self, where: Where) -> None:
        super().__init__("", "bad", wrap=True)
        self.where = where
        self.hide()


def show_problems(within: QWidget, problems: Sequence[Problem]) -> None:
    labels = [
        label
        for label in within.findChildren(ProblemLabel)
        if (parent := label.parentWidget()) is within or (parent and parent.isVisibleTo(within))
    ]
    messages: dict[ProblemLabel, str] = {}
    for problem in problems:
        fitting = [label for label in labels if problem.where[: len(label.where)] == label.where]
        if fitting:
            label = max(fitting, key=lambda label: len(label.where))
            text = problem.message  # which may begin with a file's name
            messages.setdefault(
                label, text if re.match(r"\S+\.py\b", text) else text[:1].upper() + text[1:]
            )
    for label in labels:
        label.show_text(messages.get(label, ""))


class Switch(QAbstractButton):
    def __init__(self) -> None:
        super().__init__()
        self.setCheckable(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    @guarded
    def event(self, event: QEvent) -> bool:
        return claim_space_key(event) or super().event(event)

    def sizeHint(self) -> QSize:
        return QSize(theme.px(32), theme.px(21))

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        paint_widget(self)

    def draw(self, drawing: Drawing) -> None:
        box = Rect(2, self.height() / 2 - theme.px(8), self.width() - 4, theme.px(16))
        draw_switch(drawing, box, on=self.isChecked())
        if self.hasFocus():
            drawing.rectangle(box, None, "weight", box.height / 2, 2)


class SettingRow(QWidget):
    """One setting. Every change is an edit at once: there is no Apply."""

    def __init__(
        self,
        session: Session,
        where: Where,
        setting: Setting,
        label: str = "",
        extra: QWidget | None = None,
    ) -> None:
        super().__init__()
        self.session, self.where, self.setting = session, where, setting
        self.value: Any = setting.default
        self._gesture: object = None
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._commit_pending)
        self.label = ElidedLabel(label or setting.label, "muted")
        self.problem = ProblemLabel(where)
        self.slider: Slider | None = None
        self.control = self._control()
        self.control.setAccessibleName(label or setting.label)
        self.setStatusTip(setting.explanation)
        set_tooltip(self, setting.explanation)
        self.control.setAccessibleDescription(setting.explanation)
        if setting.type is str and isinstance(self.control, QLineEdit):
            line: Any = column(self.label, self.control, spacing=2)
        else:
            line = row(
                (self.label, 1), *filter(None, [self.slider, self.control, extra]), spacing=2
            )
        self.setLayout(column(line, self.problem, spacing=2))

    def _control(self) -> QWidget:
        setting = self.setting
        if setting.choices:
            choice = Dropdown(setting.label, "choice")
            choice.chosen.connect(self.commit)
            return choice
        if setting.type is bool:
            switch = Switch()
            switch.clicked.connect(self.commit)
            return switch
        if setting.display.file:
            return FileButton(self.session, self.where, self.commit)
        field = QLineEdit()
        field.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        field.editingFinished.connect(self._finish_typing)
        if setting.type is str:
            field.textEdited.connect(self._typed)
            return field
        set_role(field, "value")
        field.setAlignment(Qt.AlignmentFlag.AlignRight)
        field.setFixedWidth(theme.px(54))
        self.stops = slider_stops(setting)
        self.slider = Slider(f"{setting.label} slider")
        self.slider.setRange(0, len(self.stops) - 1)
        self.slider.setPageStep(1)
        self.slider.setFixedWidth(theme.px(74))
        self.slider.valueChanged.connect(self._slid)
        self.slider.sliderPressed.connect(self._begin_gesture)
        self.slider.sliderReleased.connect(self._end_gesture)
        return field

    def show_value(self, value: Any) -> None:
        self.value, control = value, self.control
        if isinstance(control, Dropdown):
            labels = {c: _SPELLINGS.get(c, c.replace("_", " ")) for c in self.setting.choices}
            control.set(labels, value)
        elif isinstance(control, Switch):
            control.setChecked(bool(value))
        elif isinstance(control, Button):
            control.show_text(re.split(r"[/\\]", value)[-1][-24:] or "Choose…")
        elif isinstance(control, QLineEdit) and not control.isModified():
            text = show_number(self.setting, value) if self.slider else value
            if (text := text or "") != control.text() and not self._timer.isActive():
                control.setText(text)
        if self.slider and not self.slider.isSliderDown() and not self._timer.isActive():
            distances = [
                abs((-1 if s is None else s) - (-1 if value is None else value)) for s in self.stops
            ]
            with QSignalBlocker(self.slider):
                self.slider.setValue(distances.index(min(distances)))

    def commit(self, value: Any) -> None:
        self.session.edit(
            partial(set_value, where=self.where, value=value), self.where, self._gesture
        )

    def _slid(self, index: int) -> None:
        assert isinstance(self.control, QLineEdit)
        self.control.setText(show_number(self.setting, self.stops[index]))
        if self._gesture is None:
            self._commit_pending()
        elif not self._timer.isActive():
            self._timer.start(_DRAG_MILLISECONDS)

    def _typed(self) -> None:
        self._gesture = self._gesture or object()
        if not self._timer.isActive():  # or steady typing would put it off for ever
            self._timer.start(TYPING_MILLISECONDS)

    def _commit_pending(self) -> None:
        assert isinstance(self.control, QLineEdit)
        text = self.control.text()
        self.commit(read_number(self.setting, text) if self.slider else text)

    def _begin_gesture(self) -> None:
        self._gesture = object()

    def _end_gesture(self) -> None:
        if self._timer.isActive():
            self._timer.stop()
            self._commit_pending()
        self._gesture = None

    def _finish_typing(self) -> None:
        assert isinstance(self.control, QLineEdit)
        if self.control.isModified():
            self.control.setModified(False)
            self._timer.start()
            self._end_gesture()


class Form(QWidget):
    """Some settings of one spec. Advanced ones stay folded away while they have their defaults."""

    def __init__(
        self,
        session: Session,
        where: Where,
        settings: Sequence[Setting],
        make_row: Callable[[Session, Where, Setting], SettingRow] = SettingRow,
    ) -> None:
        super().__init__()
        self._make_row = make_row
        self.session, self.where, self.settings = session, where, settings
        self.rows: dict[str, SettingRow] = {}  # each made when it is first shown
        self.more = Button("More", self._toggle, "link", tip="Show or hide the advanced settings")
        self.more.setCheckable(True)
        self.omitted: set[str] = set()  # settings that mean nothing just now
        self.unused: tuple[str, ...] = ()  # the same, even if they do not have their defaults
        self.fixed: tuple[str, ...] = ()  # settings that are shown, but cannot be changed
        self._spec: Frozen | None = None
        self._rows = column(spacing=1)
        self.footer = row(STRETCH, self.more)
        self.setLayout(column(self._rows, self.footer, spacing=0))

    def show_spec(self, spec: Frozen) -> None:
        self._spec = spec
        foldable, place = False, 0
        on_pictures = is_on_pictures(self.session, self.where)
        for setting in self.settings:
            value, applies = getattr(spec, setting.name), setting.applies_to(spec)
            is_idle = setting.name in self.omitted or not setting.suits(on_pictures=on_pictures)
            applies &= not is_idle or value != setting.default
            applies &= setting.name not in self.unused
            row_ = self.rows.get(setting.name)
            in_use = bool(
                row_ and row_.isVisible() and (row_.underMouse() or row_.control.hasFocus())
            )
            folded = setting.display.advanced and value == setting.default
            foldable |= applies and folded
            wanted = applies and (not folded or self.more.isChecked() or in_use)
            if wanted and not row_:
                row_ = self._make_row(self.session, (*self.where, setting.name), setting)
                self.rows[setting.name] = row_
                self._rows.insertWidget(place, row_)
            if row_:
                place += 1
                row_.setVisible(wanted)
                row_.setEnabled(setting.name not in self.fixed)
                row_.setting = setting
                row_.show_value(value)
        self.more.setVisible(foldable)

    def name_off(self, name: str, words: str) -> None:
        """Say in other words what a setting's 0 stands for, where that depends on the task."""
        self.settings = [
            replace(x, display=replace(x.display, off=words)) if x.name == name else x
            for x in self.settings
        ]

    def _toggle(self) -> None:
        self.more.show_text("Less" if self.more.isChecked() else "More")
        if self._spec:
            self.show_spec(self._spec)
