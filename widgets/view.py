"""What every view of an experiment is."""

from collections.abc import Sequence
from typing import Any, ClassVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from explorer.results.curves import Curve, curve_of
from explorer.results.measures import format_value
from explorer.session.frame import Frame, Wishes
from explorer.session.lane import Lane
from explorer.session.session import Session
from explorer.spec.lesson import Scene
from widgets import theme
from widgets.charts.plot import Plot, Series
from widgets.controls import Box, Elided, Tabs, column, explain, row

NO_MODELS = "Every model is hidden. Show one in the panel."


class View(QWidget):
    """Only the view on screen is asked for its wishes and shown frames, so others cost nothing."""

    uses_example: ClassVar[bool] = True
    race_wanted = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.in_scene = False  # whether a scene of a lesson is being played
        self.tools = QWidget()  # its own switches, which the window puts beside the example

    def wishes(self, frame: Frame) -> Wishes:
        return Wishes()

    def show_frame(self, frame: Frame) -> None:
        raise NotImplementedError

    def enter(self, scene: Scene) -> None:
        """Set the view's own switches as a scene asks."""

    def capture(self) -> dict[str, Any]:
        """The inverse of `enter`: the fields of a scene that looks like this."""
        return {}

    def refresh(self, *changed: object) -> None:
        """For switches of the view's own to connect to."""
        self.session.touch()


class ModelTabs(Tabs):
    """Chooses the model that the views share."""

    def __init__(self, session: Session, *, compact: bool = False) -> None:
        super().__init__()
        self.session, self.compact = session, compact
        self.chosen.connect(self._select)

    def _select(self, name: str) -> None:
        self.session.select(model=name)

    def show_frame(self, frame: Frame) -> None:
        models = [lane.model for lane in frame.lanes]
        chosen = frame.lane.model.name if frame.lane else ""
        beside = 0 if theme.now().presenting and not self.compact else theme.px(280)
        room = (self.window().width() - beside) / theme.px(15 if self.compact else 9)
        crowded = sum(len(model.name) + 6 for model in models) > room
        labels = {
            m.name: "" if crowded and m.name != chosen else shortened(m.name, 22) for m in models
        }
        self.set(labels, chosen, {model.name: model.colour for model in models})
        for name, button in self.buttons.items():
            button.setAccessibleName(name)
            explain(button, name)


class Titled(Box):
    """A card with a title, and perhaps some controls beside it."""

    def __init__(self, title: str, *body: Any, controls: Sequence[QWidget] = ()) -> None:
        self.title = Elided(title, "strong")
        for control in controls:
            control.setProperty("control", True)
        layout = column(row((self.title, 1), *controls, spacing=2), *body, spacing=5)
        layout.setContentsMargins(10, 7, 10, 8)
        super().__init__(layout, "card")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)


def percent(value: float | None) -> str:
    return "–" if value is None else format_value(value, share=True)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def over_steps(frame: Frame, title: str, series: list[Series], **more: Any) -> Plot:
    """A plot against the step, which ends at the step on show."""
    note = "Starting the workers…" if frame.loading else "" if frame.lanes else NO_MODELS
    options: dict[str, Any] = {"note": note} | more
    last = max((lane.entrant.steps for lane in frame.lanes), default=frame.total)
    return Plot(title, series, x_range=(0, last), now=frame.step, gliding=frame.playing, **options)


def plain_curve(points: dict[Any, float]) -> Curve:
    return curve_of(list(points), [list(points.values())])


def stopped_note(lane: Lane) -> str:
    """Why the selected seed's pictures are of an earlier step; empty if they are not."""
    if not (ending := lane.history.ended_by(lane.target)):
        return ""
    shown = "" if lane.snapshot_step is None else f", so this is step {lane.snapshot_step}"
    return (
        f"Seed {lane.history.spec.seed} {ending.status} at step {ending.step}{shown}. "
        f"{ending.reason}"
    )
