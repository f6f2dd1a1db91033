"""Handing in a student's progress, and clearing it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QInputDialog

from explorer.files.disk import write_atomically
from explorer.lessons.library import catalogue
from explorer.session.progress import Progress, clear_progress
from explorer.session.progress_report import report_of
from widgets.shell.files import Files
from widgets.shell.save_dialog import ask_to_save

_TITLE = "Save my progress"


def save_progress(files: Files) -> None:
    student, is_accepted = QInputDialog.getText(files.window, _TITLE, "Your name:")
    if not is_accepted:
        return
    if not student.strip():
        files.notice.tell("Not saved. Give your name, so that your teacher knows whose it is.")
    elif path := ask_to_save(files.window, _TITLE, Path.cwd() / "progress", {".txt": "Text"}):
        report = report_of(Progress(), catalogue(files.preferences.own_lessons), student)
        data = report.encode("utf-8-sig", "replace")  # the mark lets any editor read the name
        files.attempt(partial(write_atomically, path, data), f"Saved {path.name}.")


def ask_to_clear_progress(files: Files, then: Callable[[], object]) -> None:
    def clear() -> None:
        files.attempt(clear_progress, "Your progress has been cleared.")
        then()

    question = "Forget all that you have finished and answered? This cannot be undone."
    files.notice.tell(question, {"Clear it": clear, "Keep it": lambda: None})
