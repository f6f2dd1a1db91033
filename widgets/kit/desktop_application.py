"""The application as the desktop sees it: its name, its icon, and the files that it is handed."""

import ctypes
import os
import sys
from pathlib import Path

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from widgets.kit.guard import guarded


class DesktopApplication(QApplication):
    file_handed = Signal(object)  # a path. A Mac's Finder sends it as an event, not as an argument.

    def __init__(self, name: str, icon: Path) -> None:
        if sys.platform == "win32":  # or the taskbar would show Python's icon
            ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID(name)
        # A Mac sends a file-open event for the launcher script and every other argument, and Qt
        # drops those that it knows. It gets no options, since it would take --plugin for its own.
        words = [word for word in sys.orig_argv[1:] if not word.startswith("-")]
        super().__init__([name, *words, *map(os.path.abspath, words)])
        self.setDesktopFileName(name)  # by which Wayland finds the menu entry and its icon
        self.setWindowIcon(QIcon(str(icon)))

    @guarded
    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent) and event.file():
            self.file_handed.emit(Path(event.file()))
            return True
        return super().event(event)
