"""The table of marks: a row for each hand-in, which can be sorted and walked by keyboard."""

import re
import unicodedata

from PySide6.QtCore import QModelIndex, QSortFilterProxyModel, Qt, Signal
from PySide6.QtGui import QKeyEvent, QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QHeaderView, QTreeView

from explorer.session.marking import Homework, Marking
from explorer.spec.shortening import shortened
from widgets.kit import theme
from widgets.kit.guard import guarded
from widgets.kit.plain_text import plain_tooltip

_COLUMNS = ("Student", "File", "Result", "Claims held")
_STUDENT, _FILE, _RESULT, _HELD = range(len(_COLUMNS))
_ORDER = Qt.ItemDataRole.UserRole
# In the order of sorting: those that need the teacher come first.
_RESULT_COLOURS = {
    "not graded": "warn",
    "not solved": "bad",
    "solved": "good",
    "grading…": "text",
    "waiting": "muted",
}


def one_line(text: str) -> str:
    """A student's words for a cell or a title, however long or strange they are."""
    return shortened("".join(c if c.isprintable() else " " for c in text[:500]).strip(), 150)


class MarksTable(QTreeView):
    """Its rows are known by their places in the `Homework`, however they are sorted."""

    selected = Signal()
    chosen = Signal()  # to be opened

    def __init__(self) -> None:
        super().__init__(rootIsDecorated=False, uniformRowHeights=True, allColumnsShowFocus=True)
        self.setAccessibleName("Marks")
        self.setEditTriggers(QTreeView.EditTrigger.NoEditTriggers)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self._cells = QStandardItemModel(0, len(_COLUMNS), self)
        self._cells.setHorizontalHeaderLabels(_COLUMNS)
        self._sorted = QSortFilterProxyModel(self)
        self._sorted.setSortRole(_ORDER)
        self._sorted.setSortLocaleAware(True)
        self._sorted.setSourceModel(self._cells)
        self.setModel(self._sorted)
        self.setSortingEnabled(True)
        self.sortByColumn(_FILE, Qt.SortOrder.AscendingOrder)
        self.header().setStretchLastSection(False)
        self.header().setSectionsMovable(False)
        self.header().setSectionResizeMode(_FILE, QHeaderView.ResizeMode.Stretch)
        for column, width in ((_STUDENT, 170), (_RESULT, 100), (_HELD, 110)):
            self.setColumnWidth(column, theme.px(width))
        self.selectionModel().currentRowChanged.connect(self.selected)
        self.doubleClicked.connect(self.chosen)
        self._homework: Homework | None = None
        self._shown: list[object] = []  # what each row was last filled from

    @property
    def place(self) -> int | None:
        """That of the selected row."""
        index = self._sorted.mapToSource(self.currentIndex())
        return index.row() if index.isValid() else None

    def places(self) -> list[int]:
        """Of all rows, from top to bottom."""
        indices = (self._sorted.index(row, 0) for row in range(self._sorted.rowCount()))
        return [self._sorted.mapToSource(index).row() for index in indices]

    def select(self, place: int) -> None:
        self.setCurrentIndex(self._sorted.mapFromSource(self._cells.index(place, 0)))

    def sort_by_next_column(self, by: int) -> None:
        column = (self.header().sortIndicatorSection() + by) % len(_COLUMNS)
        self.sortByColumn(column, Qt.SortOrder.AscendingOrder)
        self.scrollTo(self.currentIndex())

    def show_marks(self, marking: Marking) -> None:
        """Only the rows that have changed are touched, so the selection and the scrolling stay."""
        if not (homework := marking.homework):
            return
        if homework is not self._homework:
            self._begin(homework)
        results = dict.fromkeys(marking.waiting, "waiting")
        results |= dict.fromkeys(marking.waiting[:1], "grading…")
        for place, row in enumerate(homework.rows):
            result = results.get(place, row.result)
            if self._shown[place] != (shown := (result, row.claims_held, theme.now())):
                self._shown[place] = shown
                self._show_result(place, result, row.claims_held, len(row.verdicts))

    def _begin(self, homework: Homework) -> None:
        """The selected file stays selected, if it is in the new table too."""
        before, place = self._homework, self.place
        selected = before.rows[place].name if before and place is not None else ""
        self.setCurrentIndex(QModelIndex())
        self._homework, self._shown = homework, [None] * len(homework.rows)
        self._sorted.setDynamicSortFilter(False)
        self._cells.setRowCount(0)
        for row in homework.rows:
            names = map(_name_cell, (row.lesson.student, homework.short_name(row)))
            self._cells.appendRow([*names, QStandardItem(), QStandardItem()])
        self._sorted.setDynamicSortFilter(True)
        names_in_order = [row.name for row in homework.rows]
        self.select(
            names_in_order.index(selected) if selected in names_in_order else self.places()[0]
        )

    def _show_result(self, place: int, result: str, held: int, claims: int) -> None:
        cell = self._cells.item(place, _RESULT)
        cell.setText(result)
        cell.setForeground(theme.colour(_RESULT_COLOURS[result]))
        cell.setData(list(_RESULT_COLOURS).index(result), _ORDER)
        cell = self._cells.item(place, _HELD)
        cell.setText(f"{held} of {claims}" if claims else "")
        cell.setData(held if claims else -1, _ORDER)

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.chosen.emit()
        elif event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self.sort_by_next_column(-1 if event.key() == Qt.Key.Key_Left else 1)
        else:
            super().keyPressEvent(event)


def _name_cell(name: str) -> QStandardItem:
    """It sorts whatever its letter case and accents, and with "group 2" before "group 10"."""
    cell = QStandardItem(text := one_line(name))
    cell.setToolTip(plain_tooltip(text))
    letters = unicodedata.normalize("NFKD", text.casefold())
    cell.setData(re.sub(r"\d+", lambda digits: digits[0].zfill(12), letters), _ORDER)
    return cell
