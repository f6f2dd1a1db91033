"""Joins the document, the playback and the engine, and hands out frames that agree with them."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, Protocol

from explorer.engine.engine import Engine
from explorer.engine.messages import Goal, Probe
from explorer.lessons.claims import figure_goals
from explorer.results.history import History
from explorer.results.questions import Example, example_of
from explorer.session.document import Document, Edit, State
from explorer.session.frame import Frame, Selection, Wishes
from explorer.session.lane import Lane, Track
from explorer.session.playback import Playback
from explorer.spec.experiment import Experiment
from explorer.spec.problems import Where
from explorer.spec.run import Entrant, RunSpec, entrants
from explorer.spec.training import Intervention
from explorer.tasks.catalogue import AnyTask, task_of
from explorer.tasks.data import held_out

_ANSWER_WAIT = 0.15  # after an action, a frame is shown this soon even without its answers
_FRAME_SPACING = 0.15  # between frames that only training has changed, to spare the workers


class Job(Protocol):
    """Training beside the race, such as a sweep."""

    def advance(self, engine: Engine) -> list[tuple[RunSpec, Goal]]: ...


class Session:
    """Call `tick` often. Every other method is something that the user did."""

    def __init__(self, engine: Engine, state: State, histories: Iterable[History] = ()) -> None:
        self.engine = engine
        self.document = Document(state)
        self.playback = Playback()
        self.selection = Selection()
        self.wishes: Callable[[Frame], Wishes] = lambda frame: Wishes()
        self.on_action: Callable[[], None] = lambda: None
        self.jobs: list[Job] = []
        self.side_probes: list[Probe] = []  # wanted whatever view is on show
        self.frame: Frame | None = None  # the one on screen
        self.replay = False  # whether the runs had been trained before the experiment was opened
        self._followed: Experiment | None = None
        self._ghosts: dict[tuple[str, str], Track] = {}
        self._example: tuple[AnyTask, Example] | None = None
        self._drawn = 0  # how many examples have been drawn
        self._goals: list[tuple[str, Goal]] = []
        self._figure_goals: list[tuple[RunSpec, int]] = []
        self._coming: tuple[Frame, Wishes] | None = None
        self._wanted: list[Probe] = []  # by the frame on screen
        self._outstanding = 0  # answers that the frame on screen still lacks
        self._acted: float | None = None  # when the oldest action not yet on screen was made
        self._framed = 0.0
        self._stale = True
        self._begin(histories)

    @property
    def experiment(self) -> Experiment:
        return self.document.state.experiment

    @property
    def histories(self) -> list[History]:
        return [history for track in self.playback.tracks for history in track.histories]

    @property
    def task(self) -> AnyTask:
        return task_of(self._race()[0].entrant.task)

    @property
    def example(self) -> Example:
        if self._example and self._example[0].spec == self.task.spec:
            return self._example[1]
        examples = held_out(self.task.spec)
        return example_of(examples.row(self._drawn % len(examples)))

    @property
    def settled(self) -> bool:
        """Whether nothing more will change until the user acts."""
        waiting = self._stale or self._coming or self._outstanding
        return not (self.playback.moving or self.engine.busy or waiting or self.jobs)

    @property
    def awaiting(self) -> bool:
        """Whether a frame is about to be shown."""
        rewound = (
            self.frame and self.frame.step != self.playback.position and not self.playback.playing
        )
        return bool(self._coming or self._acted or rewound)

    def open(self, state: State, histories: Iterable[History] = ()) -> None:
        """Begin another experiment, paused at step 0; a recording, at its furthest step."""
        self.document.push(state)
        self._begin(histories)

    def revise(self, state: State, histories: Iterable[History] = ()) -> None:
        """Go on with a newer version of the same experiment, as after an edit."""
        self.document.push(state)
        self.engine.adopt(histories)
        self.touch()

    def restore(self) -> None:
        self.document.restore()
        self.touch()

    def edit(self, change: Edit, where: Where = (), gesture: object = None) -> None:
        self.document.edit(change, where, gesture)
        self.touch()

    def undo(self) -> None:
        self.document.undo()
        self.touch()

    def redo(self) -> None:
        self.document.redo()
        self.touch()

    def select(self, **changes: Any) -> None:
        if changes.get("model", self.selection.model) != self.selection.model:
            lane = self.frame.lane if self.frame else None
            if not lane or lane.model.name != changes["model"]:
                changes = {"intervention": Intervention(), "layer": "", "head": 0} | changes
        self.selection = replace(self.selection, **changes)
        self.playback.seed = self.selection.seed
        self.touch()

    def show_example(self, example: Example) -> None:
        self._example = self.task, example
        self.touch()

    def type_example(self, text: str) -> None:
        """Raises `BadInputError`, and keeps the example, if the text cannot be read."""
        self.show_example(example_of(self.task.parse(text)))

    def another_example(self, by: int = 1) -> None:
        self._example, self._drawn = None, self._drawn + by
        self.touch()

    def first_example(self) -> None:
        self.another_example(-self._drawn)

    def toggle_play(self) -> None:
        if self.playback.playing:
            self.playback.pause()
        else:
            self.playback.play()
        self.touch()

    def single_step(self) -> None:
        self.playback.step_once()
        self.touch()

    def rewind(self, step: int) -> None:
        """Show the stored step that lies nearest."""
        self.playback.go_to(self.playback.snap(step))
        self._stale = True
        self.on_action()  # a frame under way is let finish, or a fast drag would show none

    def move_along(self, by: int) -> None:
        """Show the stored step before (-1) or after (1) the present one."""
        position = self.playback.position
        if stops := [stop for stop in self.playback.stops() if (stop - position) * by > 0]:
            self.rewind(stops[0 if by > 0 else -1])

    def restart(self) -> None:
        """Stand at step 0, and keep what has been trained."""
        self.playback.restart()
        tracks = self.playback.tracks
        self.replay = all(h.has(track.entrant.steps) for track in tracks for h in track.histories)

    def reset(self) -> None:
        """Forget what has been trained, and stand at step 0."""
        self.engine.want([])
        for history in self.histories:
            self.engine.store.histories.pop(history.spec.key, None)
        self.playback.pause()
        self.playback.restart()
        self._followed, self._ghosts, self.replay = None, {}, False
        self.touch()

    def retry(self) -> None:
        """Give each run that has failed another try."""
        for history in self.histories:
            history.retry()
        self._goals = []
        self.playback.play()
        self.touch()

    def touch(self) -> None:
        """Something that the frame depends on has changed."""
        if self.experiment is not self._followed:
            self._follow()
        self._stale, self._coming = True, None
        self._acted = self._acted or time.monotonic()
        self.on_action()

    def tick(self) -> Frame | None:
        """Let everything move on. Returns a frame if there is something new to draw."""
        now, playback = time.monotonic(), self.playback
        news = self.engine.poll()
        before = playback.position, playback.playing
        playback.advance(now, self.frame.step if self.frame else -1)
        self._direct()
        self._stale |= before != (playback.position, playback.playing)
        self._stale |= news and not self._coming and self._lags()
        if self._coming and not all(map(self._can_answer, self._coming[1].needed)):
            self._coming, self._stale = None, True
        if self._stale and not self._coming and now >= self._framed + self._spacing():
            self._prepare(now)
        if self._coming:
            return self._release(*self._coming, now)
        return self.frame if news and self._has_more_answers() else None

    def _spacing(self) -> float:
        """How long the next frame waits, so that quick training is not slowed by its probes."""
        if self._acted or not self.frame or any(lane.step is None for lane in self.frame.lanes):
            return 0.0
        racing = self.playback.playing and self.playback.pace == "full"
        return _FRAME_SPACING * (racing or any(lane.catching_up for lane in self.frame.all_lanes))

    def _release(self, frame: Frame, wishes: Wishes, now: float) -> Frame | None:
        """The coming frame, once it has its answers or the user has waited long enough."""
        complete = not self._missing(wishes.needed)
        overdue = self._acted is not None and now > self._acted + _ANSWER_WAIT
        if self.frame and not complete and not overdue:
            return None
        self.frame, self._acted, self._wanted = frame, None, wishes.needed + wishes.later
        self._coming = None if complete else self._coming
        self._outstanding = self._missing(self._wanted)
        self._stale |= self._lags()
        return frame

    def _has_more_answers(self) -> bool:
        before = self._outstanding
        self._outstanding = before and self._missing(self._wanted)
        return self._outstanding != before

    def _begin(self, histories: Iterable[History]) -> None:
        recorded = list(histories)
        self.engine.adopt(recorded)
        self.selection, self._example, self._drawn = Selection(), None, 0
        pace, self.playback = self.playback.pace, Playback()
        self.playback.pace = pace
        self._followed, self._ghosts, self.replay = None, {}, False
        self._follow()
        if not recorded:
            self.restart()
        self.replay |= bool(recorded)
        self.touch()

    def _follow(self) -> None:
        old = {_place(track.entrant): track for track in self.playback.tracks}
        tracks = [
            Track(entrant, tuple(map(self.engine.history, entrant.runs)))
            for entrant in entrants(self.experiment)
        ]
        ghosts = {}
        for track in tracks if self._followed else ():
            place = _place(track.entrant)
            previous, ghost = old.get(place), self._ghosts.get(place)
            if previous and previous.histories[0].spec.key != track.histories[0].spec.key:
                # In the middle of a drag, the run before the drag is the one worth remembering.
                reached = max(previous.steps(self.playback.front, 0), default=0)
                if not ghost or reached >= min(self.playback.front, previous.entrant.steps) > 0:
                    ghost = previous.faded()
            same_run = ghost and ghost.histories[0].spec.key == track.histories[0].spec.key
            if ghost and ghost.entrant.task == track.entrant.task and not same_run:
                ghosts[place] = ghost
        self._ghosts, self._followed = ghosts, self.experiment
        self.replay &= all(history.measurements for track in tracks for history in track.histories)
        self._figure_goals = figure_goals(self.experiment)
        for spec, step in self._figure_goals:
            self.engine.history(spec).pinned.add(step)
        self.playback.follow(tracks)
        self._goals = []
        self._direct()

    def _direct(self) -> None:
        goals = self.playback.goals(stopping_at=self._figure_goals)
        for job in list(self.jobs):
            goals += (wanted := job.advance(self.engine))
            if not wanted:
                self.jobs.remove(job)
        summary = [(spec.key, goal) for spec, goal in goals]
        if summary != self._goals:
            self._goals = summary
            self.engine.want(goals)

    def _race(self) -> list[Track]:
        tracks = self.playback.tracks
        chosen = [track for track in tracks if track.entrant.variant == self.selection.variant]
        return chosen or [track for track in tracks if not track.entrant.variant]

    def _lanes(self, tracks: Iterable[Track]) -> list[Lane]:
        playback = self.playback
        return [
            Lane(
                track,
                track.steps(playback.front, playback.position),
                min(playback.position, track.entrant.steps),
                track.history(self.selection.seed),
                self._ghosts.get(_place(track.entrant)),
            )
            for track in tracks
            if track.entrant.model.visible
        ]

    def _lags(self) -> bool:
        """Whether training has got further than the frame on screen shows."""
        if not self.frame or self.frame.loading != self.engine.loading:
            return True
        shown = [(lane.step, len(lane.steps), lane.endings) for lane in self.frame.all_lanes]
        lanes = self._lanes(self.playback.tracks)
        return shown != [(lane.step, len(lane.steps), lane.endings) for lane in lanes]

    def _prepare(self, now: float) -> None:
        playback = self.playback
        lanes = self._lanes(playback.tracks)
        variant = self._race()[0].entrant.variant
        frame = Frame(
            experiment=self.experiment,
            selection=self.selection,
            task=self.task,
            example=self.example,
            step=playback.position,
            total=playback.total,
            lanes=[lane for lane in lanes if lane.entrant.variant == variant],
            all_lanes=lanes,
            playing=playback.playing,
            loading=self.engine.loading,
            answers=self.engine.answer,
        )
        wishes = self.wishes(frame)
        wishes.later += self.side_probes
        self.engine.ask(wishes.needed + wishes.later)
        self._coming, self._stale, self._framed = (frame, wishes), False, now

    def _can_answer(self, probe: Probe) -> bool:
        history = self.engine.store.histories.get(probe.key)
        return self.engine.answer(probe) is not None or bool(
            history and probe.step in history.snapshots
        )

    def _missing(self, probes: Iterable[Probe]) -> int:
        return sum(
            self.engine.answer(probe) is None and self._can_answer(probe) for probe in probes
        )


def _place(entrant: Entrant) -> tuple[str, str]:
    return entrant.variant, entrant.model.name
