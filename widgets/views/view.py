"""What every view of an experiment is."""

from collections.abc import Iterable
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from explorer.as_python.on_show import OnShow
from explorer.export.summary.table import SummaryTable
from explorer.figures.maps import block_of, has_blocks
from explorer.session.frame import Frame, ProbeRequests
from explorer.session.model_runs import ModelRuns
from explorer.session.session import Session
from explorer.session.summary import summary_of
from explorer.spec.model import HeadName, Model
from explorer.spec.scene import Scene
from explorer.spec.shortening import shortened
from widgets.kit import theme
from widgets.kit.controls import Button, Tabs
from widgets.kit.plain_text import set_tooltip


class View(QWidget):
    """Only the view on screen is asked for requests and shown frames, so others cost nothing."""

    uses_example = True
    has_canvas = False  # a large one of its own, so that the example's bar needs none
    page_wanted = Signal(str, str)  # another view, and perhaps a page of it
    settings_wanted = Signal(int, str)  # a model, and a layer of it
    changed = Signal()  # one of its own switches, so that it needs a new frame

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.in_scene = False  # whether a scene of a lesson is being played
        self.tools = QWidget()  # its own switches, which the window puts beside the example

    def probe_requests(self, frame: Frame) -> ProbeRequests:
        return ProbeRequests()

    def show_frame(self, frame: Frame) -> None:
        raise NotImplementedError

    def enter(self, scene: Scene) -> None:
        """Set the view's own switches as a scene asks."""

    def capture(self) -> dict[str, Any]:
        """The inverse of `enter`: the fields of a scene that looks like this."""
        return {}

    def on_show(self, frame: Frame, card: QWidget | None) -> OnShow:
        """Its own switches, for Copy as Python: of one of its cards, or else of all of it."""
        return OnShow(self.session.view)

    def summary(self, frame: Frame) -> SummaryTable:
        """The table to hand in. Raises `BadInputError` if there is none yet."""
        return summary_of(frame)

    def summary_title(self, frame: Frame) -> str:
        """What a menu calls that table."""
        return f"Summary table at step {frame.step:,}"

    def refresh(self, *changed: object) -> None:
        """For switches of the view's own to connect to."""
        self.changed.emit()


class ModelTabs(Tabs):
    """Chooses the model that the views share."""

    def __init__(self, session: Session, *, compact: bool = False) -> None:
        super().__init__()
        self.session, self.compact = session, compact
        self.chosen.connect(self._select)

    def _select(self, name: str) -> None:
        self.session.select(model=name)

    def show_frame(self, frame: Frame) -> None:
        models = [runs.model for runs in frame.models]
        chosen = frame.selected.model.name if frame.selected else ""
        beside = 0 if theme.now().presenting and not self.compact else theme.px(280)
        room = (self.window().width() - beside) / theme.px(15 if self.compact else 9)
        crowded = sum(len(model.name) + 6 for model in models) > room
        labels = {
            m.name: "" if crowded and m.name != chosen else shortened(m.name, 22) for m in models
        }
        self.set(labels, chosen, {model.name: model.colour for model in models})
        for name, button in self.buttons.items():
            button.setAccessibleName(name)
            set_tooltip(button, name)


class FirstTokenSwitch(Button):
    """Leaves the first token out of the shading, where heads are known to rest on it."""

    def __init__(self, session: Session) -> None:
        tip = (
            "A head must put its weight somewhere, and one with nothing to find rests on the first "
            "token. Leave that out, and the shades show how the rest is shared."
        )
        super().__init__("", self._flip, "link", tip=tip)
        self.session = session

    def _flip(self) -> None:
        self.session.select(skip_first=not self.session.selection.skip_first)

    def show_frame(self, frame: Frame) -> None:
        self.setVisible(frame.can_hide_start_token)
        self.show_text(f"{'Shade' if frame.selection.skip_first else 'Leave out'} the first token")


def by_block(model: Model, parts: Iterable[HeadName]) -> dict[HeadName, str]:
    """Submenus for a choice among the heads and layers of a model with blocks."""
    if not has_blocks(model):
        return {}
    blocks = {layer: f"Block {block_of(model, layer)}" for layer in model.named_layers}
    return {part: blocks[part[0]] for part in parts}


def stopped_note(runs: ModelRuns) -> str:
    """Why the selected seed's pictures are of an earlier step; empty if they are not."""
    if not (ending := runs.history.ended_by(runs.target)):
        return ""
    shown = "" if runs.snapshot_step is None else f", so this is step {runs.snapshot_step}"
    return (
        f"Seed {runs.history.spec.seed} {ending.status} at step {ending.step}{shown}. "
        f"{ending.reason}"
    )


def step_remark(frame: Frame, runs: ModelRuns) -> str:
    """Why a model's pictures are not simply those of the timeline's step; empty if they are."""
    said = ["with your changes to its heads"] if frame.intervention(runs) else []
    if runs.catching_up and frame.step:
        said.insert(0, f"catching up: step {runs.step or 0:,} of {runs.target:,}")
    elif runs.target < frame.step and runs.entrant.steps:
        said.insert(0, f"its training ended at step {runs.target:,}")
    return ", ".join(said).capitalize()
