"""All that the window knows of marking. The rest is loaded when it is first needed."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from widgets.kit import theme
from widgets.kit.layouts import Box, column
from widgets.shell.files import Files

if TYPE_CHECKING:
    from widgets.shell.marking_desk import MarkingDesk


class MarkingCommands:
    def __init__(self, files: Files, show_page: Callable[[QWidget | None], object]) -> None:
        """`show_page` puts a page in the place of the experiment, or the experiment back."""
        self._files, self._show_page = files, show_page
        self._desk: MarkingDesk | None = None
        self._bars = column()
        self.bar = Box(self._bars)  # empty unless a hand-in is open
        files.homework_given.connect(self.open)

    @property
    def desk(self) -> "MarkingDesk":
        if not self._desk:
            from widgets.shell.marking_desk import MarkingDesk

            self._desk = MarkingDesk(self._files, self._show_page)
            self._bars.addWidget(self._desk.bar)
        return self._desk

    def open(self, path: Path) -> None:
        if not theme.now().presenting:
            self.desk.open(path)

    def toggle(self) -> None:
        self.desk.toggle()

    def escape(self, *, typing: bool) -> bool:
        """From a hand-in to the table, and from there to the experiment. False if it is neither."""
        desk = self._desk
        if desk and (desk.on_show or (desk.bar.isVisible() and not typing)):
            desk.toggle()
            return True
        return False

    def refresh(self) -> None:
        """Call it on every tick."""
        if self._desk:
            self._desk.refresh()
