"""The import sheet: how data was understood, with every guess open to change."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QHideEvent, QKeyEvent
from PySide6.QtWidgets import QApplication, QGridLayout, QLineEdit, QWidget

from explorer.analysis.task_report import data_notes, flaws, scored_on
from explorer.files.importing import Reading
from explorer.files.questions import Answer
from explorer.hub.catalogue import DISTIL_GPT2
from explorer.session import compound_edits
from explorer.session.importer import Offer
from explorer.session.session import Session
from explorer.spec.experiment import Experiment
from explorer.tasks.registry import task_of
from widgets.charts.drawn import Drawn
from widgets.kit import theme
from widgets.kit.controls import Button, Dropdown, ElidedLabel, Label
from widgets.kit.guard import guarded
from widgets.kit.layouts import STRETCH, Box, column, row
from widgets.kit.overlays import Sheet
from widgets.kit.plain_text import set_tooltip
from widgets.kit.roles import set_role
from widgets.shell.import_menus import LABELS, LINES, OTHER, label_of, menus_for, settings_for
from widgets.shell.import_preview import draw_preview
from widgets.shell.import_question import QuestionCards

_KEEP = "Use the open models"
_KEEP_TIP = "Change only the task. For sequences, a model without a decoder is given one."
_TUNE_TIP = "Teach DistilGPT-2, or another published model, a habit from these lines"
_COPY = ", as far as this experiment holds it"
_USUAL_HEIGHT = 620
_COLUMNS, _MOST_NOTES = 6, 4


def _place_in(sheet: QWidget, part: QWidget) -> tuple[int, int]:
    corner = part.mapTo(sheet, QPoint())
    return corner.y(), corner.x()


class ImportSheet(Sheet):
    def __init__(
        self, window: QWidget, session: Session, start: Callable[[Experiment], None]
    ) -> None:
        self.session, self.importer, self._start = session, session.importer, start
        self.title, self.preview = (
            ElidedLabel("", "title"),
            Drawn("The first examples, as they were understood"),
        )
        self.choices = {name: Dropdown(label) for name, label in LABELS.items()}
        self._labels = {name: Label(label, "small") for name, label in LABELS.items()}
        self._cells = {
            name: Box(column(self._labels[name], choice, spacing=1))
            for name, choice in self.choices.items()
        }
        self._grid = QGridLayout()
        for place in range(_COLUMNS):
            self._grid.setColumnStretch(place, 1)
        for name, choice in self.choices.items():
            choice.chosen.connect(partial(self._choose, name))
            self._grid.addWidget(self._cells[name], 0, 0)
        self.other = QLineEdit(
            placeholderText="Type the separator, with its spaces, and press Enter"
        )
        self.other.setAccessibleName("Another separator")
        self.other.setMaxLength(20)
        self.other.returnPressed.connect(self._take_separator)
        self.question = QuestionCards(self._answer)
        self._rows = Box(column(self.preview, margin=6), "inset")
        self.summary, self.notes = Label("", wrap=True), Label("", "warn", wrap=True)
        self.race = ElidedLabel("", "muted")
        self.keep = Button(_KEEP, self._keep_models)
        self.tune = Button("Tune a published model…", self._tune, tip=_TUNE_TIP)
        self.start = Button("Start the race", self._start_race, "primary")
        self._close = Button("", self.importer.close, icon="close", tip="Close")
        layout = column(
            row((self.title, 1), self._close),
            self._grid,
            self.other,
            self.question,
            self._rows,
            self.summary,
            self.notes,
            STRETCH,
            row((self.race, 1), self.tune, self.keep, self.start),
            spacing=8,
            margin=14,
        )
        super().__init__(window, layout, 1060)
        self.other.hide()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._shown: tuple[object, ...] = ()
        self._held: object = None

    def refresh(self) -> None:
        data, offer, busy = self.importer.data, self.importer.offer, self.importer.busy
        state = id(data), id(offer), theme.now(), self.window().height()
        if data:
            self._show_buttons(offer.race if offer else None, busy=busy)
        if state == self._shown:
            return
        self._shown, self._held = state, (data, offer)  # held, so that their ids stay their own
        if not data:
            self.hide()
            return
        self.title.setText(data.name + (_COPY if self.importer.is_copy else ""))
        self._show_choices(offer.reading if offer else Reading())
        self._show_offer(offer)
        was_open = self.isVisible()
        self.preview.setFixedHeight(
            max(theme.px(80), min(theme.px(300), self.window().height() - 450))
        )
        self._rows.updateGeometry()  # at once, or the sheet would keep its height and cut the rows
        self.open()
        if not (was_open and self.isAncestorOf(QApplication.focusWidget() or self.window())):
            self.setFocus()

    def top_left_in(self, room: QWidget) -> QPoint:
        """Its top stays put as it grows, so that no menu moves from under the pointer."""
        top = max(theme.px(30), (room.height() - theme.px(_USUAL_HEIGHT)) // 2)
        return QPoint(super().top_left_in(room).x(), top)

    @guarded
    def focusNextPrevChild(self, forwards: bool) -> bool:
        """Tab goes round the sheet in reading order, and never to the window behind it."""
        found = [*self.findChildren(Button), self.other]
        stops = [each for each in found if each.isVisible() and each.isEnabled()]
        if not stops:  # it is closing
            return super().focusNextPrevChild(forwards)
        stops.sort(key=lambda each: (each is self._close, *_place_in(self, each)))
        if not forwards:
            stops.reverse()
        place = next((index for index, each in enumerate(stops) if each.hasFocus()), -1)
        stops[(place + 1) % len(stops)].setFocus(Qt.FocusReason.TabFocusReason)
        return True

    def _show_choices(self, reading: Reading) -> None:
        menus = menus_for(reading, self.importer.chosen)
        for name, cell in self._cells.items():
            cell.setVisible(name in menus)
        for line, names in enumerate(LINES):
            for place, name in enumerate(name for name in names if name in menus):
                self._labels[name].setText(label_of(reading, name))
                self.choices[name].set(*menus[name])
                self._grid.addWidget(self._cells[name], line, place)

    def _show_buttons(self, race: Experiment | None, *, busy: bool) -> None:
        own = self.importer.for_open_experiment
        fixed = compound_edits.has_fixed_task(self.session.document.state.draft)
        self.start.setEnabled(bool(race) and not busy)
        self.keep.setEnabled(bool(race) and not busy and not fixed)
        tip = "" if self.importer.hand_to else _KEEP_TIP
        set_tooltip(self.keep, "This lesson has fixed its task." if fixed else tip)
        set_role(self.start, "" if own else "primary")
        set_role(self.keep, "primary" if own else "")
        is_handed_on = self.importer.hand_to is not None
        self.start.setVisible(not is_handed_on)
        self.tune.setVisible(not (is_handed_on or self.importer.has_pictures))
        self.tune.setEnabled(not busy)
        self.keep.show_text("Use this data" if is_handed_on else _KEEP)
        names = ", ".join(model.name for model in race.models) if race and not is_handed_on else ""
        if busy:
            share = self.importer.share_read
            self.race.setText("Reading…" if share is None else f"Reading… {share:.0%}")
        else:
            self.race.setText(f"A new race: {names}" if names else "")

    def _show_offer(self, offer: Offer | None) -> None:
        question = offer.reading.question if offer else None
        self.question.setVisible(bool(question))
        self._rows.setVisible(not (question and question.answers))
        if question:
            self.question.ask(question)
        if offer:
            self.preview.show_drawing(partial(draw_preview, offer))
        else:
            self.preview.show_message("Reading…")
        if race := offer and offer.race:
            task, notes = task_of(race.task), [*flaws(race), *data_notes(race)]
            self.summary.show_text(
                f"{task.explanation} Scores will rest on {scored_on(race.task)}."
            )
            more = " Point here for more notes." if notes[_MOST_NOTES:] else ""
            self.notes.show_text("\n".join(notes[:_MOST_NOTES]) + more, "warn")
            set_tooltip(self.notes, "\n".join(notes))
        else:
            problem = offer.reading.problem if offer and not question else ""
            self.summary.show_text("")
            self.notes.show_text(problem[:1].upper() + problem[1:600], "bad")

    def _choose(self, name: str, value: Any) -> None:
        asks = name == "separator" and value == OTHER
        self.other.setVisible(asks)
        if asks:
            self.open()
            self.other.setFocus()
        elif value is not None and self.importer.offer:
            self.importer.choose(settings_for(self.importer.offer.reading, name, value))

    def _answer(self, answer: Answer) -> None:
        self.setFocus()  # its card is about to go
        self.importer.choose(answer.settings)

    def _take_separator(self) -> None:
        if text := self.other.text():
            self.importer.choose({"layout": "separated", "separator": text.replace("\\t", "\t")})

    def _start_race(self) -> None:
        if (offer := self.importer.offer) and offer.race and not self.importer.busy:
            self.importer.close()
            self._start(offer.race)

    def _tune(self) -> None:
        """The one on show, or else the quickest."""
        shown = self.session.task.spec.published_model
        self.session.tuner.begin_with_import(shown.source if shown else DISTIL_GPT2)

    def _keep_models(self) -> None:
        if (offer := self.importer.offer) and offer.race and not self.importer.busy:
            task, hand_to = offer.race.task, self.importer.hand_to
            self.importer.close()
            if hand_to:
                hand_to(task)
            else:
                self.session.edit_and_train(partial(compound_edits.use_data, task=task))

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not self.other.hasFocus():
            usual = self.keep if self.importer.for_open_experiment else self.start
            answers = self.question.findChildren(Button)
            next((button for button in answers if button.hasFocus()), usual).click()

    @guarded
    def hideEvent(self, event: QHideEvent) -> None:
        """Escape and Present only hide a sheet. Minimising the window does not close it."""
        if self.isHidden() and self.importer.data:
            self.importer.close()
        self.other.hide()
