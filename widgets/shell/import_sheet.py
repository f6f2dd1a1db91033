"""The import sheet: how a table or a text was understood, with every guess open to change."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QKeyEvent
from PySide6.QtWidgets import QGridLayout, QLineEdit, QWidget

from explorer.analysis.task_report import data_notes, flaws, scored_on
from explorer.files.importing import Reading
from explorer.session import compound_edits
from explorer.session.importer import Offer
from explorer.session.session import Session
from explorer.spec.experiment import Experiment
from explorer.tasks.registry import task_of
from widgets.kit import theme
from widgets.kit.controls import (
    STRETCH,
    Box,
    Button,
    Choice,
    Elided,
    Label,
    column,
    explain,
    row,
    set_role,
)
from widgets.kit.guard import guarded
from widgets.kit.overlays import Sheet
from widgets.kit.text import shortened
from widgets.shell.import_preview import draw_preview
from widgets.views.drawn import Drawn

_OTHER = "other"
_KEEP_TIP = "Change only the task. For sequences, a model without a decoder is given one."
_CUTS = {"characters": "characters", "words": "words and punctuation", "spaces": "cut at spaces"}
_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "Windows-1252": "Western (1252)",
    "MacRoman": "Western (Mac)",
    "Windows-1250": "Central European (1250)",
    "Windows-1251": "Cyrillic (1251)",
    "KOI8-R": "Cyrillic (KOI8-R)",
    "Windows-1253": "Greek (1253)",
    "Windows-1254": "Turkish (1254)",
    "Windows-1255": "Hebrew (1255)",
    "Windows-1256": "Arabic (1256)",
    "GB18030": "Chinese (GB)",
    "Big5": "Chinese (Big5)",
    "cp932": "Japanese (Shift JIS)",
    "CP949": "Korean (949)",
}
_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}
_LABELS = {
    "kind": "Read as",
    "encoding": "Encoding",
    "separator": "Separator",
    "header": "First line",
    "input": "Input column",
    "target": "Target column",
    "by": "Items",
    "tokens": "Tokens",
    "targets": "Each target is",
    "target_tokens": "Target tokens",
    "clashes": "Clashing rows",
}
_COLUMNS, _MOST_NOTES = 5, 4


def _options(reading: Reading) -> dict[str, Mapping[Any, str]]:
    """For each setting that applies."""
    settings = reading.settings
    if not reading.encoding:
        return {}
    found: dict[str, Mapping[Any, str]] = {
        "kind": {"table": "a table", "text": "a text"},
        "encoding": {reading.encoding: reading.encoding} | _ENCODINGS,
    }
    if settings.get("kind") == "text":
        found["by"] = {"lines": "one to a line", "stream": "running text"}
        found["tokens"] = {"characters": "characters", "words": "words", "bpe": "learned sub-words"}
    if separator := settings.get("separator"):
        own = {separator: f"“{separator.strip()}”"}
        found["separator"] = own | _SEPARATORS | {_OTHER: "other…"}
    if columns := reading.columns:
        names = {
            columns.key(i): shortened(x, 20) or f"column {i + 1}"
            for i, x in enumerate(columns.names)
        }
        found |= {
            "header": {True: "a header", False: "an example"},
            "input": names,
            "target": names,
        }
        kinds = {
            "per_row": "one label",
            "per_position": "one for each token",
            "sequence": "a sequence",
        }
        found |= {"tokens": _CUTS, "targets": kinds}
        if "target_tokens" in settings:
            found["target_tokens"] = _CUTS
        found["clashes"] = {"keep": "keep the commonest", "drop": "leave out"}
    return found


class ImportSheet(Sheet):
    def __init__(
        self, window: QWidget, session: Session, start: Callable[[Experiment], None]
    ) -> None:
        self.session, self.importer, self._start = session, session.importer, start
        self.title, self.preview = (
            Elided("", "title"),
            Drawn("The first rows, as they were understood"),
        )
        self.choices = {name: Choice(label) for name, label in _LABELS.items()}
        self._cells = {
            name: Box(column(Label(_LABELS[name], "small"), choice, spacing=1))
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
        self.summary, self.notes = Label("", wrap=True), Label("", "warn", wrap=True)
        self.race = Elided("", "muted")
        self.keep = Button("Use the open models", self._keep_models)
        self.start = Button("Start the race", self._start_race, "primary")
        close = Button("", self.importer.close, icon="close", tip="Close")
        layout = column(
            row((self.title, 1), close),
            self._grid,
            self.other,
            Box(column(self.preview, margin=6), "inset"),
            self.summary,
            self.notes,
            STRETCH,
            row((self.race, 1), self.keep, self.start),
            spacing=8,
            margin=14,
        )
        super().__init__(window, layout, 900)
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
        self.title.setText(data.name)
        self._show_choices(offer.reading if offer else Reading({}, ""))
        self._show_offer(offer)
        was_open = self.isVisible()
        self.preview.setFixedHeight(
            max(theme.px(80), min(theme.px(300), self.window().height() - 450))
        )
        self.open()
        if not was_open:
            self.setFocus()

    def _show_choices(self, reading: Reading) -> None:
        options, values = _options(reading), reading.settings | {"encoding": reading.encoding}
        for name, cell in self._cells.items():
            cell.setVisible(name in options)
        for place, name in enumerate(name for name in _LABELS if name in options):
            self.choices[name].set(options[name], values.get(name))
            self._grid.addWidget(self._cells[name], *divmod(place, _COLUMNS))

    def _show_buttons(self, race: Experiment | None, *, busy: bool) -> None:
        own = self.importer.for_open_experiment
        fixed = compound_edits.has_fixed_task(self.session.document.state.draft)
        self.start.setEnabled(bool(race) and not busy)
        self.keep.setEnabled(bool(race) and not busy and not fixed)
        explain(self.keep, "This lesson has fixed its task." if fixed else _KEEP_TIP)
        for button, leads in ((self.start, not own), (self.keep, own)):
            set_role(button, "primary" * leads)
        names = [model.name for model in race.models] if race else []
        self.race.setText("Reading…" if busy else "A new race: " * bool(names) + ", ".join(names))

    def _show_offer(self, offer: Offer | None) -> None:
        if offer:
            self.preview.show_drawing(partial(draw_preview, offer))
        else:
            self.preview.show_message("Reading…")
        if race := offer and offer.race:
            task, notes = task_of(race.task), [*flaws(race), *data_notes(race)]
            self.summary.say(f"{task.explanation} Scores will rest on {scored_on(race.task)}.")
            more = f" And {len(notes) - _MOST_NOTES} more: point here." * (len(notes) > _MOST_NOTES)
            self.notes.say("\n".join(notes[:_MOST_NOTES]) + more, "warn")
            explain(self.notes, "\n".join(notes))
        else:
            problem = offer.reading.problem if offer else ""
            self.summary.say("")
            self.notes.say(problem[:1].upper() + problem[1:600], "bad")

    def _choose(self, name: str, value: Any) -> None:
        asks = name == "separator" and value == _OTHER
        self.other.setVisible(asks)
        if asks:
            self.open()
            self.other.setFocus()
        else:
            self.importer.choose(name, value)

    def _take_separator(self) -> None:
        if text := self.other.text():
            self.importer.choose("separator", text.replace("\\t", "\t"))

    def _start_race(self) -> None:
        if (offer := self.importer.offer) and offer.race and not self.importer.busy:
            self.importer.close()
            self._start(offer.race)

    def _keep_models(self) -> None:
        if (offer := self.importer.offer) and offer.race and not self.importer.busy:
            self.importer.close()
            self.session.edit_and_train(partial(compound_edits.use_data, task=offer.race.task))

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and not self.other.hasFocus():
            (self.keep if self.importer.for_open_experiment else self.start).click()

    @guarded
    def hideEvent(self, event: QHideEvent) -> None:
        """Escape and Present only hide a sheet. Minimising the window does not close it."""
        if self.isHidden() and self.importer.data:
            self.importer.close()
        self.other.hide()
