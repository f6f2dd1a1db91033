"""The button with which a task, a test set or a variant gets its data."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMenu

from explorer.files.unpacking import DATA_PATTERNS
from explorer.session.compound_edits import use_pictures_in
from explorer.session.session import Session
from explorer.session.variant_edits import kind_of
from explorer.spec.problems import Where
from explorer.tasks.kinds.table import TableSpec
from widgets.kit.controls import Button


class FileButton(Button):
    def __init__(self, session: Session, where: Where, commit: Callable[[str], None]) -> None:
        super().__init__("Choose…", self._choose, "choice")
        self._session, self._where, self._commit = session, where, commit

    def _kind(self) -> str:
        """Of the task that gets the data."""
        draft = self._session.document.state.draft
        is_variant = self._where[0] == "variants"
        return kind_of(draft, int(self._where[1])) if is_variant else draft.task.kind

    def _choose(self) -> None:
        """No system's dialog takes a file and a folder alike, so pictures have a menu first."""
        if self._kind() != "pictures":
            self._ask_for_file()
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("A folder of pictures…", self._ask_for_folder)
        menu.addAction("A table of pixels…", self._ask_for_file)
        menu.popup(self.mapToGlobal(self.rect().bottomLeft()))

    def _ask_for_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Choose a folder of pictures"):
            self._take(name)

    def _ask_for_file(self) -> None:
        kinds = f"Tables and texts ({DATA_PATTERNS});;All files (*)"
        if name := QFileDialog.getOpenFileName(self, "Choose a file", "", kinds)[0]:
            self._take(name)

    def _take(self, name: str) -> None:
        session, owner = self._session, self._where[:-1]
        task = session.document.state.draft.task
        if owner == ("task",):
            has_answers = isinstance(task, TableSpec) and task.targets == "answer"
            chosen = {"kind": task.kind} | ({"targets": "answer"} if has_answers else {})
            session.importer.open(Path(name), chosen)
        elif self._kind() == "pictures":  # which may be slow to read, or raise a question
            session.importer.open_for(
                Path(name),
                "pictures",
                lambda read: session.edit(partial(use_pictures_in, where=owner, pictures=read)),
            )
        else:  # a test set or a variant, which is read as the task is
            self._commit(name)
