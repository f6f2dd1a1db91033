"""One table of weights, and the controls that write its chosen cell."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import QLineEdit, QWidget

from explorer.figures.weight_tables import WeightTable
from explorer.session.hand_weights import write_weights
from explorer.session.session import Session
from explorer.spec import limits
from explorer.spec.fields import parse_number
from widgets.kit import theme
from widgets.kit.controls import Button, ElidedLabel, Label, Slider
from widgets.kit.layouts import Box, column, row
from widgets.views.inside.weight_grid import WeightGrid

_SLIDER_REACH = 10  # to either side of 0, in halves
_WAIT_MILLISECONDS = 2  # between looks at whether a drag's last edit is on screen
_INVITATION = "Drag a cell up or down, or click it and type."
_GIVEN = "These weights are given. The puzzle is to set the others."


class WeightEditor(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.table: WeightTable | None = None
        self.cell: tuple[int, int] | None = None  # the chosen one: its row and its column
        self._is_given, self._complaint = False, ""
        self._at_press = 0.0  # the weight when a drag began
        self._gesture = object()
        self._pending: float | None = None  # the newest value of a drag, until it is written
        self._timer = QTimer(self, interval=_WAIT_MILLISECONDS)
        self._timer.timeout.connect(self._write_when_drawn)
        self.grid = WeightGrid()
        self.grid.chosen.connect(self._choose)
        self.grid.dragged.connect(self._drag_by)
        self.grid.released.connect(self._end_drag)
        self.grid.typed.connect(self._begin_typing)
        self.grid.cleared.connect(self._clear)
        self.name, self.note = ElidedLabel("", "strong"), Label("", "muted", wrap=True)
        self.slider = Slider("The chosen weight")
        self.slider.setRange(-2 * _SLIDER_REACH, 2 * _SLIDER_REACH)
        self.slider.valueChanged.connect(self._slide_to)
        self.slider.sliderReleased.connect(self._end_drag)
        self.field = QLineEdit(alignment=Qt.AlignmentFlag.AlignRight)
        self.field.setAccessibleName("The chosen weight, as a number")
        self.field.editingFinished.connect(self._finish_typing)
        self.field.returnPressed.connect(self._leave_field)
        self.zero = Button("Zero the row", self._zero_row)
        self.controls = Box(row((self.name, 3), (self.slider, 2), self.field, self.zero, spacing=6))
        self.controls.setProperty("control", True)
        self.setLayout(column((self.grid, 1), self.controls, self.note, spacing=3))

    @property
    def weight(self) -> float:
        return float(self.table.picture.values[self.cell]) if self.table and self.cell else 0.0

    def show_table(self, table: WeightTable, *, is_given: bool) -> None:
        before, self.table, self._is_given = self.table, table, is_given
        is_the_same = before and (before.name, before.places.shape) == (
            table.name,
            table.places.shape,
        )
        if not is_the_same:
            self.cell, self._pending, self._complaint = None, None, ""
        self._show()

    def _show(self) -> None:
        assert self.table
        table, (chosen_row, chosen_column) = self.table, self.cell or (None, None)
        self.grid.show_pictures([replace(table.picture, row=chosen_row, column=chosen_column)])
        prompt = _GIVEN if self._is_given else _INVITATION
        self.name.setText(table.cell_name(*self.cell) if self.cell else prompt)
        for control in (self.slider, self.field, self.zero):
            control.setVisible(self.cell is not None)
            control.setEnabled(not self._is_given)
        self.controls.setFixedHeight(self.zero.sizeHint().height())  # so the table holds still
        self.field.setFixedWidth(theme.px(64))
        if not self.field.isModified():
            self.field.setText(f"{self.weight:z.4g}")
        if not self.slider.isSliderDown():
            with QSignalBlocker(self.slider):
                self.slider.setValue(round(2 * self.weight))
        self.note.show_text(self._complaint or table.note, "bad" if self._complaint else "muted")

    def _choose(self, chosen_row: int, chosen_column: int) -> None:
        self._finish_typing()
        self.cell, self._complaint = (chosen_row, chosen_column), ""
        self._at_press = self.weight
        self._show()

    def _drag_by(self, change: float) -> None:
        self._drag_to(round(self._at_press + change, 3))

    def _slide_to(self, halves: int) -> None:
        self._drag_to(halves / 2)
        if not self.slider.isSliderDown():  # a key has moved it
            self._end_drag()

    def _drag_to(self, weight: float) -> None:
        self._pending = weight
        self._timer.start()
        self._write_when_drawn()

    def _write_when_drawn(self) -> None:
        """Each edit replaces the last one's run, so a quick drag would otherwise show none."""
        if not self.session.frame_is_pending:
            self._write_pending()

    def _write_pending(self) -> None:
        self._timer.stop()
        weight, self._pending = self._pending, None
        if weight is not None and self.cell:
            self._write({self.cell: weight})

    def _end_drag(self) -> None:
        self._write_pending()
        self._gesture = object()

    def _begin_typing(self, first: str) -> None:
        if self.cell and not self._is_given:
            self.field.setFocus()
            self.field.selectAll()
            if first:
                self.field.insert(first)

    def _finish_typing(self) -> None:
        if not (self.field.isModified() and self.cell):
            return
        self.field.setModified(False)
        try:
            weight = parse_number(self.field.text(), whole=False)
        except ValueError:
            self._complain(f'"{self.field.text()[:30]}" is not a number. Type one like 2 or -0.5.')
            return
        if abs(weight) <= limits.TOUCHED_WEIGHT:
            self._write({self.cell: weight})
            self._end_drag()
        else:
            most = limits.TOUCHED_WEIGHT
            self._complain(f"Type a number between -{most:,} and {most:,}.")

    def _leave_field(self) -> None:
        if not theme.now().presenting:
            self.grid.setFocus()

    def _clear(self) -> None:
        if self.cell:
            self._write({self.cell: 0})
            self._end_drag()

    def _zero_row(self) -> None:
        if self.table and self.cell:
            chosen_row = self.cell[0]
            columns = self.table.picture.values[chosen_row].nonzero()[0].tolist()
            self._write({(chosen_row, each): 0 for each in columns})
            self._end_drag()

    def _write(self, weights: dict[tuple[int, int], float]) -> None:
        if not (self.table and weights):
            return
        cells = {self.table.index(*cell): weight for cell, weight in weights.items()}
        write_weights(self.session, self.table.name, cells, self._gesture)
        problems = self.session.document.problems
        self._complain(problems[-1].message if problems else "")

    def _complain(self, complaint: str) -> None:
        if complaint != self._complaint:
            self._complaint = complaint
            self._show()
