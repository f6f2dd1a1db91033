"""The window's main area off screen, staged for exports."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QApplication

from explorer.analysis.history import History
from explorer.engine.engine import Engine
from explorer.session.document import State
from explorer.session.lesson_player import LessonPlayer
from explorer.session.session import Session
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError
from explorer.spec.scene import Scene
from widgets.views.main_area.area import MainArea

FIGURE = QSize(1180, 680)


class OffscreenArea:
    def __init__(
        self,
        engine: Engine,
        experiment: Experiment,
        histories: list[History],
        progress: Callable[[int, int], None] = lambda done, total: None,
        size: QSize = FIGURE,
    ) -> None:
        for history in histories:
            history.retry()
        self.session = Session(engine, State(experiment, experiment, experiment), histories)
        self.main_area, self.progress = MainArea(LessonPlayer(self.session)), progress
        self.main_area.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        self.main_area.setFixedSize(size)
        self.main_area.show()

    @property
    def endings(self) -> list[str]:
        """A line for each run that has stopped early."""
        return [
            f"{runs.model.name}, seed {seed}: {ending.reason}"
            for runs in (self.session.frame.all_models if self.session.frame else [])
            for seed, ending in runs.endings
        ]

    def close(self) -> None:
        """Leave the engine to another experiment."""
        self.session.engine.want([])
        self.session.engine.ask([])
        self.main_area.hide()
        self.main_area.deleteLater()

    def show_scene(self, scene: Scene, step: int | None = None) -> None:
        """Set everything as the scene asks, and wait until it has been trained and drawn."""
        session = self.session
        self.main_area.player.setter.select(scene)
        session.select(view=scene.view)
        self.main_area.view.enter(scene)
        step = scene.step if step is None else step
        self.go_to(session.playback.total if step is None else step)

    def show_slide(self, index: int, last: int | None = None) -> int:
        """Wait until it has been trained and drawn. Returns its step, which is at most `last`."""
        player, playback = self.main_area.player, self.session.playback
        player.go_to(index)
        step = 0 if player.slide == "prediction" else playback.limit
        self.go_to(step := step if last is None else min(step, last))
        return step

    def go_to(self, step: int) -> None:
        session = self.session
        session.race.show_as_it_was(step)
        while not session.settled:
            if frame := session.tick():
                self.main_area.show_frame(frame)
                if trained := [runs for runs in frame.all_models if runs.entrant.steps]:
                    self.progress(min(runs.step or 0 for runs in trained), frame.total)
            QApplication.processEvents()
            if session.engine.busy:
                session.engine.wait(0.05)
        for reason in (
            session.engine.absent_device,
            *session.why_published_models_cannot_run.values(),
        ):
            if reason:
                raise BadInputError(reason)
        assert session.frame is not None
        session.frame.check_reached()
