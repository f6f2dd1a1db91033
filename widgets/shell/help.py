"""The sheet of shortcuts, and the tour for a first launch."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import QPoint
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QGridLayout, QWidget

from widgets.kit.controls import Button, Label
from widgets.kit.keys import key_name, modifier_name
from widgets.kit.layouts import STRETCH, column, row
from widgets.kit.overlays import Sheet, with_title_bar
from widgets.shell.toolbar import Toolbar
from widgets.views.main_area.area import MainArea


def _other_keys() -> list[tuple[str, str]]:
    return [
        ("Arrows", "In a lesson: the next or previous slide"),
        ("1 to 6", "In a prediction: choose an option"),
        ("A number, Enter", "In Present: go to that slide"),
        ("Wheel", f"Zoom a chart ({modifier_name('Ctrl')}: both axes)"),
        ("Double-click", "Undo the zoom"),
        ("Right-click", "Copy or save a figure"),
        ("Tab, arrows", "Move among controls and cells"),
        ("Arrows", "In Network: choose a layer or a token"),
        (f"{modifier_name('Shift')} and ← →", "In Network: move the layer"),
        (f"{modifier_name('Shift')} and arrows", "On a picture: drag, with the tool in hand"),
        (key_name("Ctrl+D"), "In Network: duplicate the block"),
        (key_name("Ctrl+Shift+D"), "In Network: duplicate the layer"),
        ("Delete", "In Network: remove the layer"),
    ]


class ShortcutSheet(Sheet):
    def __init__(self, window: QWidget, actions: Iterable[QAction]) -> None:
        entries = [
            (" or ".join(map(key_name, a.shortcuts()[:2])), a.text().rstrip("…")) for a in actions
        ]
        entries = [*(entry for entry in entries if entry[0]), *_other_keys()]
        grid, half = QGridLayout(), (len(entries) + 1) // 2
        grid.setHorizontalSpacing(16)
        grid.setVerticalSpacing(4)
        for texts in (1, 3):
            grid.setColumnStretch(texts, 1)
        for index, (keys, text) in enumerate(entries):
            grid.addWidget(Label(keys, "strong"), index % half, 2 * (index // half))
            grid.addWidget(Label(text, "muted"), index % half, 2 * (index // half) + 1)
        super().__init__(window, with_title_bar("Shortcuts", grid, self._close), 800)

    def _close(self) -> None:
        self.hide()


def tour_stops(main_area: MainArea, side: QWidget, toolbar: Toolbar) -> list[tuple[QWidget, str]]:
    return [
        (
            main_area,
            (
                "These networks are training right now, on the same examples. Each card "
                "shows a network's answers, and which tokens they depend on."
            ),
        ),
        (
            side,
            (
                "Change anything here: the task, a layer, the learning rate. Only what "
                "you changed trains again, and Undo takes it back."
            ),
        ),
        (toolbar.timeline, "Drag to rewind every view, and watch a head form."),
        (
            main_area.heading.views,
            "The race shows who wins. Network draws each model, and the others show why.",
        ),
        (
            toolbar.lessons,
            (
                "Each lesson asks a question and answers it by experiment. Present fills "
                "the screen with it, and ? lists the keys."
            ),
        ),
    ]


class Tour(Sheet):
    """A few notes, each beside the part of the window that it is about."""

    def __init__(self, window: QWidget, stops: Sequence[tuple[QWidget, str]]) -> None:
        self.stops, self.index = stops, 0
        self.text, self.count = Label("", wrap=True), Label("", "small")
        self.next = Button("Next", self._advance, "primary")
        self.skip = Button("Skip the tour", self._end, "link")
        super().__init__(
            window,
            column(self.text, row(self.count, STRETCH, self.skip, self.next), margin=12),
            250,
        )

    def begin(self) -> None:
        self.index = -1
        self._advance()

    def top_left_in(self, room: QWidget) -> QPoint:
        target = self.stops[self.index][0]
        box = target.rect().translated(target.mapTo(room, QPoint()))
        if box.height() > room.height() / 2 and box.width() < room.width() / 2:
            return QPoint(box.right() + 8, box.center().y())
        if box.height() > room.height() / 2:
            return QPoint(0, box.bottom())  # over the panel's foot, clear of the race
        return QPoint(box.center().x() - self.width() // 2, box.bottom() + 10)

    def _advance(self) -> None:
        if self.index + 1 == len(self.stops):
            self._end()
            return
        self.index += 1
        self.text.setText(self.stops[self.index][1])
        self.count.setText(f"{self.index + 1} of {len(self.stops)}")
        self.next.show_text("Done" if self.index + 1 == len(self.stops) else "Next")
        self.open()

    def _end(self) -> None:
        self.hide()
