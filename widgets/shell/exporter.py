"""Exporting from the window."""

import os
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QPoint, QProcess, QProcessEnvironment, Qt, QTimer
from PySide6.QtWidgets import QApplication, QMenu, QWidget

from explorer.engine.messages import Probe
from explorer.export.table import csv_bytes, measurements_csv
from explorer.files.classes import class_file, files_of_class, load_class
from explorer.files.disk import refuse_to_overwrite_inputs, write_atomically
from explorer.files.presets import is_shipped
from explorer.files.recording import save_recording
from explorer.files.seal import with_checksum
from explorer.home import home
from explorer.spec.problems import BadInputError
from explorer.spec.scene import Scene
from widgets.export.figures import FORMATS, figure_of, image_of
from widgets.kit.menus import add_menu_item
from widgets.shell.files import Files
from widgets.shell.python_copy import COPIED, copy_as_python
from widgets.shell.save_dialog import ask_to_save
from widgets.shell.summary_export import add_summary_menu
from widgets.shell.tuned_export import add_tuned_model_items
from widgets.views.classes.page import CLASS_EXPORTS
from widgets.views.code.view import script_probe
from widgets.views.main_area.area import MainArea

_Folder = tempfile.TemporaryDirectory[str]
_MOST_WARNINGS = 3
_PYTHON_TIP = "The few lines that give the same numbers in a notebook"


class Exporter(QObject):
    def __init__(self, window: QWidget, main_area: MainArea, files: Files) -> None:
        super().__init__(window)
        self.window, self.main_area, self.files, self.session = (
            window,
            main_area,
            files,
            main_area.session,
        )
        self.process = QProcess(self)
        self.process.finished.connect(self._finished)
        self._job: tuple[_Folder | None, Path] | None = None

    def fill_menu(self, menu: QMenu, open_class: Path | None) -> None:
        if open_class:
            for suffix, label in CLASS_EXPORTS.items():
                export = partial(self.export_class, open_class, suffix)
                add_menu_item(menu, f"The class: {label[0].lower()}{label[1:]}", export)
            menu.addSeparator()
        ready = bool(self.session.frame and self.session.frame.selected)
        free = ready and not self._job
        add_menu_item(
            menu,
            "This view as SVG, PDF or PNG…",
            partial(self.save_figure, self.main_area),
            tip="Right-click a chart or a card to export it alone",
        )
        add_menu_item(menu, "Copy this view", partial(self.copy_figure, self.main_area))
        add_menu_item(menu, "Copy as Python", self.copy_python, tip=_PYTHON_TIP)
        if trained := not self.session.task.spec.own_model:
            animation = partial(self.render, ".gif", "Animation")
            add_menu_item(menu, "This view over training, as a GIF…", animation, enabled=free)
        menu.addSeparator()
        slides = partial(self.render, ".pdf", "Slides")
        add_menu_item(
            menu, "Slides (PDF)…", slides, enabled=free and bool(self.main_area.player.slides)
        )
        add_menu_item(
            menu, "Handout (HTML)…", partial(self.render, ".html", "Handout"), enabled=free
        )
        if trained:
            if frame := self.session.frame:
                add_summary_menu(menu, self.files, self.main_area.view, frame)
            add_menu_item(menu, "Measurements (CSV)…", self.save_measurements)
            add_menu_item(menu, "The selected model as a script…", self.save_script, enabled=ready)
            add_tuned_model_items(menu, self.files)
            add_menu_item(menu, "Recording, with your notes…", self.files.save_recording)

    def offer_figure(self, widget: QWidget | None, at: QPoint) -> None:
        while widget and widget.property("role") != "card" and widget is not self.main_area:
            widget = widget.parentWidget()
        if widget:
            menu = QMenu(self.window)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            add_menu_item(menu, "Copy this figure", partial(self.copy_figure, widget))
            add_menu_item(menu, "Save this figure…", partial(self.save_figure, widget))
            card = None if widget is self.main_area else widget
            add_menu_item(menu, "Copy as Python", partial(self.copy_python, card), tip=_PYTHON_TIP)
            menu.addActions(widget.actions())  # those of a model's card
            menu.popup(at)

    def _ask(self, kinds: dict[str, str], label: str = "") -> Path | None:
        return self.files.ask_to_export("Export", kinds, label)

    def _is_drawn(self) -> bool:
        """Whether every model shows the step that the figure would be labelled with."""
        frame = self.session.frame
        return frame is not None and self.files.attempt(frame.check_reached)

    def _write(self, path: Path, data: bytes) -> None:
        self.files.attempt(partial(write_atomically, path, data), f"Saved {path.name}.")

    def copy_figure(self, widget: QWidget) -> None:
        if self._is_drawn():
            QApplication.clipboard().setImage(image_of(widget))
            self.files.notice.tell("Copied.")

    def copy_python(self, card: QWidget | None = None) -> None:
        self.files.attempt(partial(copy_as_python, self.main_area, card), COPIED)

    def save_figure(self, widget: QWidget) -> None:
        if not self._is_drawn():
            return
        # Drawn first: training goes on while the dialog is open.
        figures = {suffix: with_checksum(figure_of(widget, suffix), suffix) for suffix in FORMATS}
        if path := self._ask(FORMATS):
            self._write(path, figures[path.suffix.lower()])

    def save_measurements(self) -> None:
        if path := self._ask({".csv": "Measurements"}, "measurements"):
            text = measurements_csv(self.session.experiment, self.session.histories)
            self._write(path, csv_bytes(text))

    def save_script(self) -> None:
        runs = self.session.frame.selected if self.session.frame else None
        if runs and (path := self._ask({".py": "Python script"})):
            self.session.keep_asking(probe := script_probe(runs), True)
            self._await_script(probe, path)

    def _await_script(self, probe: Probe, path: Path) -> None:
        answer = self.session.engine.answer(probe)
        if answer is None and any(
            h.spec.key == probe.key and not h.ended_by(0) for h in self.session.runs.histories
        ):
            QTimer.singleShot(50, self, partial(self._await_script, probe, path))
            return
        self.session.keep_asking(probe, False)
        if isinstance(answer, str):
            self._write(path, answer.encode())
        else:
            self.files.notice.tell(
                getattr(answer, "reason", "That model cannot run, or has gone."), stay=True
            )

    def render(self, suffix: str, kind: str) -> None:
        """In a process of its own, which trains on from a recording as far as it must."""
        session = self.session
        scene = Scene.model_validate(
            {"title": ""} | self.main_area.capture() | {"step": None, "show": []}
        )
        if path := self._ask({suffix: kind}):
            self.files.attempt(partial(self._start, path, scene, session.selection.seed))

    def export_class(self, path: Path, suffix: str) -> None:
        """The class in this file as one deck (".pdf"), one handout (".html") or one archive."""
        if self._job:
            self.files.notice.tell(f"Wait until {self._job[1].name} has been made.")
            return
        is_the_apps = is_shipped(path) or path.is_relative_to(home())  # no place for a user's files
        stem = Path.cwd() / path.stem if is_the_apps else path.with_suffix("")
        kind = {".pdf": "Slides", ".html": "Handout", ".attc": "Class"}[suffix]
        if not (to := ask_to_save(self.window, "Export", stem, {suffix: kind})):
            return
        if suffix == ".attc":
            self._pack(path, to)
        elif self.files.attempt(lambda: refuse_to_overwrite_inputs(to, files_of_class(path))):
            self._launch(path.absolute(), to)

    def _pack(self, path: Path, to: Path) -> None:
        from explorer.lessons.class_packing import save_class_archive

        def pack() -> list[str]:
            return save_class_archive(load_class(path), to, class_file(path).parent)

        def tell(said: Future[list[str]]) -> None:
            self.files.attempt(lambda: self.files.notice.tell(" ".join(said.result()), stay=True))

        self.session.background.run("pack", f"Making {to.name}…", pack, tell)
        self.session.wake()

    def _start(self, path: Path, scene: Scene, seed_index: int) -> None:
        try:
            folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        except OSError as error:
            raise BadInputError(f"There is no room for a temporary file: {error}") from None
        recording = Path(folder.name, "runs.attx")
        save_recording(recording, self.session.experiment, self.session.histories)
        self._launch(recording, path, [str(seed_index), scene.model_dump_json()], folder)

    def _launch(
        self, source: Path, to: Path, choices: Sequence[str] = (), folder: _Folder | None = None
    ) -> None:
        """The `folder` is deleted when the process has ended."""
        environment = QProcessEnvironment.systemEnvironment()
        paths = [str(Path(__file__).parents[2]), environment.value("PYTHONPATH")]
        environment.insert("PYTHONPATH", os.pathsep.join(filter(None, paths)))
        environment.insert("PYTHONIOENCODING", "utf-8")  # of its last words, which are shown
        self.process.setProcessEnvironment(environment)
        arguments = [str(source), str(to.absolute()), *choices]
        self.process.start(sys.executable, ["-P", "-m", "widgets.export.command", *arguments])
        self._job = folder, to
        self.files.notice.tell(f"Making {to.name}. You can go on meanwhile.", stay=True)

    def _finished(self, status: int) -> None:
        if not self._job:
            return
        (folder, path), self._job = self._job, None
        if folder:
            folder.cleanup()
        said = bytes(self.process.readAllStandardError().data()).decode(errors="replace")
        lines = said.strip().splitlines() or ["It was stopped."]
        if status == 0 and self.process.exitStatus() == QProcess.ExitStatus.NormalExit:
            warnings = [line for line in lines if line.startswith("Warning: ")]
            shown = warnings[:_MOST_WARNINGS]
            if more := len(warnings) - len(shown):
                shown.append(f"And {more} more.")
            self.files.notice.tell(" ".join([f"Saved {path.name}.", *shown]), stay=bool(shown))
        else:
            self.files.notice.tell(f"{path.name} could not be made. {lines[-1]}", stay=True)

    def close(self) -> None:
        self.process.kill()
        self.process.waitForFinished()
