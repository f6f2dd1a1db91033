"""The window's main area off screen, posed for exports."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from explorer.engine.engine import Engine
from explorer.results import cadence
from explorer.results.history import History
from explorer.session.document import State
from explorer.session.frame import Frame
from explorer.session.session import Session
from explorer.session.walk import Walk
from explorer.spec.experiment import Experiment
from explorer.spec.lesson import Scene
from explorer.spec.problems import BadInputError
from widgets.shell.stage import Stage

SIZE = (1180, 680)


def check_reached(frame: Frame) -> None:
    """A figure of a model that is behind would bear a step that it does not show."""
    for lane in frame.all_lanes:
        if lane.catching_up:
            raise BadInputError(
                f"Nothing was exported: {lane.model.name} is at step {lane.step or 0:,}, "
                f"and has not reached step {lane.target:,}."
            )


class Studio:
    def __init__(
        self,
        engine: Engine,
        experiment: Experiment,
        histories: list[History],
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> None:
        for history in histories:
            history.retry()
        self.session = Session(engine, State(experiment, experiment, experiment), histories)
        self.stage, self.progress = Stage(Walk(self.session)), progress
        self.stage.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        self.stage.setFixedSize(*SIZE)
        self.stage.show()

    def moments(self, last: int, most: int) -> list[int]:
        """Steps for an animation, closest where training begins. Their snapshots are then kept."""
        stops = [*cadence.STOPS[: cadence.stops_before(last)], last]
        if all(history.has(last) for history in self.session.histories):
            stops = [stop for stop in self.session.playback.stops() if stop <= last] or stops
        shares = (index / (most - 1) for index in range(most))
        chosen = sorted({stops[round(share**1.3 * (len(stops) - 1))] for share in shares})
        for history in self.session.histories:
            history.pinned |= set(chosen)
        return chosen

    def pose(self, scene: Scene, step: int | None = None) -> None:
        """Set everything as the scene asks, and wait until it has been trained and drawn."""
        session = self.session
        self.stage.walk.select(scene)
        self.stage.heading.views.mark(scene.view)
        self.stage.view.enter(scene)
        step = scene.step if step is None else step
        session.playback.front = 0  # so that nothing later shows, even faintly
        self.go_to(session.playback.total if step is None else step)

    def go_to(self, step: int) -> None:
        session = self.session
        session.playback.go_to(step)
        session.touch()
        while not session.settled:
            if frame := session.tick():
                self.stage.show_frame(frame)
                self.progress(
                    min((lane.step or 0 for lane in frame.all_lanes), default=0), frame.total
                )
            QApplication.processEvents()
            if session.engine.busy:
                session.engine.wait(0.05)
        if session.engine.absent_device:
            raise BadInputError(session.engine.absent_device)
        assert session.frame is not None
        check_reached(session.frame)
