"""Asking where to save. No answer replaces a file without the user's word."""

import os
from itertools import chain, count
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget


def ask_to_save(parent: QWidget, title: str, stem: Path, kinds: dict[str, str]) -> Path | None:
    """`kinds` names each suffix. A name typed without a known one gets that of the chosen kind."""
    filters = {f"{label} (*{suffix})": suffix for suffix, label in kinds.items()}
    suggestion = _unused_path(stem, next(iter(kinds)))
    while True:
        name, chosen = QFileDialog.getSaveFileName(
            parent, title, str(suggestion), ";;".join(filters)
        )
        if not name:
            return None
        if Path(name).suffix.lower() in kinds:  # the dialog has asked about this very file
            return Path(name)
        path = Path(name + filters.get(chosen, suggestion.suffix))
        if not os.path.lexists(path) or _may_replace(parent, title, path):
            return path
        suggestion = _unused_path(path.with_suffix(""), path.suffix)


def ask_for_new_folder(parent: QWidget, title: str, suggestion: Path) -> Path | None:
    """The dialog for files serves, since a name is typed. One that exists has been confirmed."""
    options = QFileDialog.Option.DontConfirmOverwrite
    while True:
        start = str(_unused_path(suggestion, ""))
        name, _ = QFileDialog.getSaveFileName(parent, title, start, "Folder (*)", "", options)
        if not name:
            return None
        if not os.path.lexists(name) or _may_replace(parent, title, Path(name)):
            return Path(name)


def _unused_path(stem: Path, suffix: str) -> Path:
    """A name that no file has, so that Enter alone is always safe."""
    names = chain([f"{stem}{suffix}"], (f"{stem}-{number}{suffix}" for number in count(2)))
    return next(Path(name) for name in names if not os.path.lexists(name))


def _may_replace(parent: QWidget, title: str, path: Path) -> bool:
    answers = QMessageBox.StandardButton
    text = f"{path.name} already exists.\nDo you want to replace it?"
    box = QMessageBox(QMessageBox.Icon.Warning, title, text, answers.Yes | answers.No, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(answers.No)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box.exec() == answers.Yes
