"""Opening a Python file in the user's editor."""

import os
import sys
from pathlib import Path

from PySide6.QtCore import QProcess, QUrl
from PySide6.QtGui import QDesktopServices


def open_in_editor(path: Path) -> bool:
    """False if no program would take it. On Windows and macOS, merely opening it might run it."""
    if sys.platform == "win32":
        try:
            os.startfile(path, "edit")
        except OSError:
            return _start("notepad.exe", str(path))
        return True
    if sys.platform == "darwin":
        return _start("open", "-t", str(path))
    return show_in_system(path)


def show_in_system(path: Path) -> bool:
    return QDesktopServices.openUrl(QUrl.fromLocalFile(path))


def _start(program: str, *arguments: str) -> bool:
    return bool(QProcess.startDetached(program, list(arguments))[0])
