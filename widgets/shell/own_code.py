"""The window's side of plug-ins: their files are watched, and opened in the user's editor."""

from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication, QMenu

from explorer.analysis.plan import checked
from explorer.files.own_kinds import plugin_specs
from explorer.files.plugins import PLUGINS, plugin_folder
from explorer.files.starters import Exercise, exercises
from explorer.session.document import State
from explorer.session.draft_checker import EXAMINING
from explorer.session.own_code import prepare_exercise
from explorer.spec.experiment import Experiment
from widgets.kit import editor
from widgets.kit.menus import add_menu_item
from widgets.shell.file_watch import FileWatch
from widgets.shell.files import Files

_ONLY_CURVES = "A plug-in is missing or has changed, so its models show only their recorded curves."


class OwnCode(QObject):
    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self.files, self.session, self.notice = files, files.session, files.notice
        self.watch = FileWatch(self)
        self.watch.changed.connect(self.reload)
        self._seen: tuple[Experiment | None, list[str]] = None, []
        self._advice = self._warning = ""
        self._watched: State | None = None
        self._watch_all()

    def refresh(self) -> None:
        if path := self.session.plugin_to_edit:
            self.session.set_plugin_to_edit(None)
            self._watch_all()
            self._edit(path)
        if (state := self.session.document.state) is not self._watched:
            self._watched = state
            self._watch_all()  # trying the code out may have shown more files that it reads
        experiment = self.session.experiment
        if self._seen[0] is not experiment or self._seen[1] != PLUGINS.complaints:
            self._seen = experiment, PLUGINS.complaints
            own = (spec.definition for spec in plugin_specs(experiment))
            absences = dict.fromkeys(each.absence for each in own if each.recorded)
            lead = [_ONLY_CURVES] if absences else []
            self._warn("\n".join([*lead, *absences, *PLUGINS.complaints]))

    def _warn(self, text: str) -> None:
        """Once, and only for as long as it holds."""
        if text != self._warning:
            self.notice.withdraw(self._warning)
            if text:
                self.notice.tell(text, stay=True)
        self._warning = text

    def fill_exercises(self, menu: QMenu) -> None:
        for number, each in enumerate(exercises(), 1):
            begin = partial(self.begin_exercise, each)
            add_menu_item(
                menu, f"{number}  {each.preview.title}", begin, tip=each.preview.description
            )

    def begin_exercise(self, exercise: Exercise) -> None:
        def start() -> None:
            path, race = prepare_exercise(self.session, exercise)
            work, then = partial(checked, race), partial(self._open_race, path)
            self.session.background.run("open", EXAMINING, work, then)
            self.session.request_frame()

        self.files.attempt(start)

    def show_folder(self) -> None:
        self._watch_all()
        if not editor.show_in_system(plugin_folder()):
            self._show_path_notice("The plug-in folder is", plugin_folder())

    def _open_race(self, path: Path, race: Future[Experiment]) -> None:
        if self.files.attempt(lambda: self.files.begin_untitled(race.result())):
            self.session.set_plugin_to_edit(path)

    def _edit(self, path: Path) -> None:
        """The path is always given, since a system may fail to open it and not say so."""
        lead = "Opening in your editor:" if editor.open_in_editor(path) else "Open in an editor:"
        self._show_path_notice(f"Each save of this file shows here. {lead}", path)

    def _show_path_notice(self, lead: str, path: Path) -> None:
        copy = partial(QApplication.clipboard().setText, str(path))
        self._advice = f"{lead} {path}"
        self.notice.tell(self._advice, {"Copy the path": copy})

    def _watch_all(self) -> None:
        with suppress(OSError):  # a folder that is not there cannot be watched
            plugin_folder().mkdir(parents=True, exist_ok=True)
        self.watch.set_paths([plugin_folder(), *PLUGINS.files, *PLUGINS.dependencies])

    def reload(self) -> None:
        before = self.session.document.state
        self.session.reload_plugins()
        self._watch_all()
        if self.session.document.state.draft != before.draft:
            self.notice.withdraw(self._advice)
