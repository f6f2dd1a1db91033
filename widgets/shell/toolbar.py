"""The bar along the top: the transport and the timeline."""

from collections.abc import Mapping

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QMenu

from explorer.session.session import Session
from explorer.spec.scene import Pace
from widgets.kit import theme
from widgets.kit.controls import Button, Dropdown, Label, Slider
from widgets.kit.guard import guarded
from widgets.kit.keys import key_name
from widgets.kit.layouts import STRETCH, Box, column, row
from widgets.shell.commands import FOR_TRAINING
from widgets.views.lessons.knobs import Knobs

_PACES: dict[Pace, str] = {"slow": "slow", "watch": "watch", "full": "full speed"}


class Timeline(Slider):
    """Snaps to the stored steps, and never moves under the hand."""

    def __init__(self, session: Session) -> None:
        super().__init__("Timeline")
        self.session = session
        self.setMinimumWidth(60)
        self.setToolTip("Drag to rewind every view")
        self.valueChanged.connect(self._rewind)
        self.sliderReleased.connect(self.refresh)

    def _rewind(self, step: int) -> None:
        self.session.race.rewind(step)

    def refresh(self) -> None:
        if not self.isSliderDown():
            with QSignalBlocker(self):
                self.setRange(0, self.session.playback.total)
                self.setValue(self.session.playback.position)

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self.session.race.show_adjacent_step(-1 if event.key() == Qt.Key.Key_Left else 1)
        else:
            super().keyPressEvent(event)


def action_tip(action: QAction) -> str:
    keys = key_name(action.shortcut())
    return f"{action.text()} ({keys})" if keys else action.text()


def action_button(action: QAction, role: str = "", *, icon: str = "") -> Button:
    text = "" if icon else action.text()
    return Button(text, action.trigger, role, icon=icon, tip=action_tip(action))


class Toolbar(Box):
    def __init__(self, session: Session, actions: Mapping[str, QAction]) -> None:
        super().__init__(role="bar")
        self.session = session
        self.play = action_button(actions["play"], "primary")
        self.step = action_button(actions["step"])
        self.reset = action_button(actions["reset"], icon="restart")
        self.undo = action_button(actions["undo"], icon="undo")
        self.redo = action_button(actions["redo"], icon="redo")
        self.branch = action_button(actions["branch"], icon="source-branch")
        self.present = action_button(actions["present"])
        self.timeline = Timeline(session)
        self.status, self.badge = Label("", "muted"), Label("", "warn")
        self.badge.hide()
        self.pace, self.seed = Dropdown("Pace", prefix="Pace: "), Dropdown("Seed shown in the maps")
        self.pace.tips = {
            "slow": "About a minute",
            "watch": "About twenty seconds, slowest where the learning happens",
            "full": "As fast as this machine trains",
        }
        self.seed.setToolTip("Charts show all seeds. Maps and answers show this one.")
        self.pace.chosen.connect(self._set_pace)
        self.seed.chosen.connect(self._set_seed)
        lessons = self.lessons = action_button(actions["lessons"])
        self._desk_only = [
            lessons,
            self.undo,
            self.redo,
            self.step,
            self.branch,
            self.pace,
            self.seed,
            self.reset,
        ]
        self._for_training = [self.reset, self.play, self.step, self.timeline, self.status]
        self._for_training += [self.branch, self.pace, self.seed]
        self._gap, self._actions = Box(), actions  # in place of the timeline
        self.knobs = Knobs(session)
        self.full = Button("Full view", actions["full"].trigger, tip="F")
        self._walking = [
            action_button(actions["previous"], icon="chevron-left"),
            action_button(actions["next"], icon="chevron-right"),
            action_button(actions["overview"], icon="view-grid-outline"),
            action_button(actions["pen"], icon="pencil-outline"),
            action_button(actions["spotlight"], icon="flashlight"),
        ]
        self.back = action_button(actions["back"], "primary")
        self._stay = action_button(actions["stay"], icon="close")
        layout = row(
            *self._walking, lessons, self.back, self._stay, self.undo, self.redo, self.reset,
            self.play, self.step, (self.timeline, 1), (self._gap, 1), self.status, self.badge,
            self.full, self.branch, self.pace, self.seed, self.present,
        )  # fmt: skip
        both = column(layout, row(self.knobs, STRETCH), spacing=0)
        both.setContentsMargins(10, 3, 10, 5)
        self.setLayout(both)
        self.full.hide()
        self.show_way_back("")
        self._shown: object = None

    def refresh(self) -> None:
        session = self.session
        playback, document, frame = session.playback, session.document, session.frame
        self.timeline.refresh()
        step = frame.step if frame else 0
        self.status.setText(
            "Starting the workers…"
            if session.engine.starting
            else f"step {step:,} / {playback.total:,}"
        )
        seeds = [h.spec.seed for h in max((t.histories for t in playback.tracks), key=len)]
        style = theme.now()
        shown = (
            playback.playing,
            playback.pace,
            playback.total,
            seeds,
            session.selection.seed,
            session.runs.replay,
            session.trains,
            can_undo := document.can_undo or session.examples.canvas.can_undo,
            can_redo := document.can_redo or session.examples.canvas.can_redo,
            style,
        )
        if shown == self._shown:
            return
        self._shown = shown
        self.play.show_text("Pause" if playback.playing else "Play")
        self.play.setFixedWidth(theme.px(66))
        widest = f"step {playback.total:,} / {playback.total:,} "
        self.status.setMinimumWidth(self.status.fontMetrics().horizontalAdvance(widest))
        self.badge.show_text("Replay" if session.runs.replay and session.trains else "")
        self.pace.set(dict(_PACES), playback.pace)
        self.seed.set(
            dict(enumerate(f"Seed {seed}" for seed in seeds)),
            min(session.selection.seed, len(seeds) - 1),
        )
        self.undo.setEnabled(can_undo)
        self.redo.setEnabled(can_redo)
        self.present.show_text("Leave" if style.presenting else "Present")
        for widget in self._desk_only:
            widget.setVisible(not style.presenting)
        for widget in self._walking:
            widget.setVisible(style.presenting)
        for control in self._for_training:
            control.setVisible(
                session.trains and not (style.presenting and control in self._desk_only)
            )
        self._gap.setVisible(not session.trains)
        for name in FOR_TRAINING:
            self._actions[name].setVisible(session.trains)
        for menu in self._actions["play"].associatedObjects():
            if isinstance(menu, QMenu):
                menu.menuAction().setVisible(session.trains)

    def show_way_back(self, label: str) -> None:
        self.back.setVisible(bool(label))
        self._stay.setVisible(bool(label) and not theme.now().presenting)
        self.back.show_text(label)

    def _set_pace(self, pace: Pace) -> None:
        self.session.race.set_pace(pace)

    def _set_seed(self, index: int) -> None:
        self.session.select(seed=index)
