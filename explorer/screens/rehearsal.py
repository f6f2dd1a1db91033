"""A lesson's screens out of sight: for thumbnails, and to find the probes that they will need."""

from collections.abc import Iterable
from dataclasses import replace

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.engine.engine import Engine
from explorer.engine.messages import Goal, Probe
from explorer.engine.store import Store
from explorer.screens.bookends import ClosingScreen
from explorer.screens.composing import compose
from explorer.screens.illustration import Illustration
from explorer.screens.screen import Screen
from explorer.session.document import State
from explorer.session.lesson_player import LessonPlayer
from explorer.session.scene_words import final_words
from explorer.session.session import Session
from explorer.spec.experiment import Experiment
from explorer.spec.run import RunSpec
from explorer.spec.scene import Scene
from explorer.spec.views import PANES, VIEWS


class _IdleEngine(Engine):
    """It knows what a store holds, and has no worker to find out more."""

    def __init__(self, store: Store) -> None:
        super().__init__([])
        self.store = store

    def want(self, goals: Iterable[tuple[RunSpec, Goal]]) -> None:
        pass


class Rehearsal:
    """It only reads the store, which may be that of the window's own engine."""

    def __init__(self, experiment: Experiment, store: Store) -> None:
        state = State(experiment, experiment, experiment)
        self._session = Session(_IdleEngine(store), state)
        self._player = LessonPlayer(self._session)

    def screen(self, index: int | None) -> Screen | None:
        """As it ends, with all its words. A picture that is not known yet is only named."""
        if index is None or index >= len(self._player.lesson.screens):
            return None
        screen, _ = self._compose(index, None)
        if isinstance(screen, ClosingScreen) and not screen.text:
            takeaway = self._player.findings().fill(self._player.lesson.takeaway)
            screen = replace(screen, text=takeaway, claims=())
        if not (scene := self._player.scene):
            return replace(screen, count="")
        title, text = final_words(scene, self._player.findings())
        is_known = self._is_reached() or not scene.shows_training
        shown = [
            each if is_known and not each.waiting else _named(PANES[pane.kind].title)
            for pane, each in zip(scene.show, screen.illustrations, strict=False)
        ]
        shown += screen.illustrations[len(shown) :]  # its author's own picture
        return replace(
            screen,
            title=title,
            text=text,
            count="",
            step=screen.step if is_known else "",
            statements=[each for each in screen.statements if each.status != "pending"],
            illustrations=shown if scene.has_screen else [_full_view(scene)],
        )

    def missing_probes(self, indices: Iterable[int]) -> list[Probe]:
        """Of these screens as they begin and as they end. An answer may lead to further ones."""
        wanted: list[Probe] = []
        for index in indices:
            slides = self._player.lesson.screens
            earlier = slides[index - 1] if index else None
            begins = earlier.step if isinstance(earlier, Scene) else 0
            for step in dict.fromkeys([begins, None]):
                wanted += self._compose(index, step)[1]
        histories = self._session.engine.store.histories
        return [
            probe
            for probe in dict.fromkeys(wanted)
            if self._session.engine.answer(probe) is None
            and probe.step in histories[probe.key].snapshots
        ]

    def _is_reached(self) -> bool:
        return not any(runs.catching_up for runs in self._session.make_frame().models)

    def _compose(self, index: int, step: int | None) -> tuple[Screen, list[Probe]]:
        """At its own step, unless an earlier one is given."""
        player, session = self._player, self._session
        player.go_to(index)
        own = 0 if player.slide == "prediction" else session.playback.limit
        session.race.show_as_it_was(own if step is None else min(step, own))
        roles = player.setter.roles_probes(frame := session.make_frame())
        player.setter.intervene_when_roles_are_known(frame)
        findings = player.findings()
        screen, requests = compose(player, session.make_frame(), findings)
        return screen, [*roles, *requests.needed, *requests.later, *findings.probes]


def _named(title: str) -> Illustration:
    def draw(drawing: Drawing, box: Rect) -> None:
        drawing.rectangle(box, "inset", "border", 16)
        drawing.paragraph(box.adjusted(20, 0, -20, 0), title, 44)

    return Illustration(draw, describe=lambda: title)


def _full_view(scene: Scene) -> Illustration:
    return _named(f"The view {VIEWS[scene.view].title}")
