"""The open experiment's runs: which there are, how far each should train, and what they show."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from explorer.analysis import cadence
from explorer.analysis.history import History
from explorer.engine.engine import Engine
from explorer.engine.messages import Goal, Probe
from explorer.lessons.claims import figure_goals
from explorer.session.model_runs import ModelRuns, Track
from explorer.session.playback import Playback
from explorer.spec.experiment import Experiment
from explorer.spec.run import Entrant, RunSpec, entrants


class Job(Protocol):
    """Training beside the race, such as a sweep. It is over when it wants nothing more."""

    @property
    def probes(self) -> Sequence[Probe]:
        """The probes that the job wants answered, after any that the window needs."""

    def advance(self, engine: Engine) -> list[tuple[RunSpec, Goal]]: ...


class Runs:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.playback = Playback()
        self.jobs: list[Job] = []
        self.replay = False  # whether they had been trained before the experiment was opened
        self._followed: Experiment | None = None
        self._ghosts: dict[tuple[str, str], Track] = {}  # each model's curves before its last edit
        self._figure_goals: list[tuple[RunSpec, int]] = []
        self._goals: list[tuple[str, Goal]] = []  # as the engine last got them

    @property
    def histories(self) -> list[History]:
        return [history for track in self.playback.tracks for history in track.histories]

    @property
    def job_probes(self) -> list[Probe]:
        return [probe for job in self.jobs for probe in job.probes]

    def begin(self, experiment: Experiment, histories: Iterable[History]) -> None:
        """Paused at step 0; with recorded runs, at their furthest step."""
        recorded = list(histories)
        self.engine.adopt(recorded)
        pace, self.playback = self.playback.pace, Playback()
        self.playback.pace = pace
        self._followed, self._ghosts, self.replay = None, {}, False
        self.follow(experiment)
        if not recorded:
            self.restart()
        self.replay |= bool(recorded)

    def restart(self) -> None:
        self.playback.restart()
        tracks = self.playback.tracks
        self.replay = all(h.has(track.entrant.steps) for track in tracks for h in track.histories)

    def forget(self) -> None:
        self.engine.want([])
        for history in self.histories:
            self.engine.store.histories.pop(history.spec.key, None)
        self.playback.pause()
        self.playback.restart()
        self._followed, self._ghosts, self.replay = None, {}, False

    def forget_ghosts(self) -> None:
        self._ghosts = {}

    def retry(self) -> None:
        for history in self.histories:
            history.retry()
        self._goals = []

    def follow(self, experiment: Experiment) -> None:
        """Take up the experiment, if it is not the one of last time."""
        if experiment is self._followed:
            return
        if self._followed and _differ_only_in_study(self._followed, experiment):
            self._followed = experiment
            return
        tracks = [
            Track(entrant, tuple(map(self.engine.history, entrant.runs)))
            for entrant in entrants(experiment)
        ]
        self._ghosts = self._ghosts_of(tracks) if self._followed else {}
        self._followed, self._figure_goals = experiment, figure_goals(experiment)
        self.replay &= all(history.measurements for track in tracks for history in track.histories)
        for spec, step in self._figure_goals:
            self.engine.history(spec).pinned.add(step)
        scenes = experiment.lesson.scenes if experiment.lesson else ()
        for history in (history for track in tracks for history in track.histories):
            history.pinned |= {scene.step for scene in scenes if scene.step is not None}
        self.playback.follow(tracks)
        self._goals = []
        self.send_goals()

    def send_goals(self) -> None:
        """Tell the engine what the playback and the jobs want, if that has changed."""
        goals = self.playback.goals(stopping_at=self._figure_goals)
        for job in list(self.jobs):
            goals += (wanted := job.advance(self.engine))
            if not wanted:
                self.jobs.remove(job)
        summary = [(spec.key, goal) for spec, goal in goals]
        if summary != self._goals:
            self._goals = summary
            self.engine.want(goals)

    def entrant_named(self, name: str, variant: str) -> Entrant | None:
        """In this race, or else in the first one that the model runs in."""
        every = (*self.race(variant), *(track.entrant for track in self.playback.tracks))
        return next((each for each in every if each.model.name == name), None)

    def first_entrant(self, variant: str) -> Entrant:
        """The first entrant of a race; of the main one, if there is no such variant."""
        every = [track.entrant for track in self.playback.tracks]
        return next((entrant for entrant in every if entrant.variant == variant), every[0])

    def race(self, variant: str) -> list[Entrant]:
        """All entrants of a race; of the main one, if there is no such variant."""
        name = self.first_entrant(variant).variant
        return [each.entrant for each in self.playback.tracks if each.entrant.variant == name]

    def at_position(self) -> list[ModelRuns]:
        """The visible models of every race, at the step that the playback stands on."""
        playback = self.playback
        return [
            ModelRuns(
                track,
                track.steps(playback.front, playback.position),
                track.entrant.step_when_race_is_at(playback.position),
                track.history(playback.seed),
                self._ghosts.get(_place(track.entrant)),
            )
            for track in playback.tracks
            if track.entrant.model.visible
        ]

    def pin_steps(self, last: int, most: int) -> list[int]:
        """Steps for an animation, closest where training begins. Their snapshots are then kept."""
        stops = [*cadence.STOPS[: cadence.stops_before(last)], last]
        if all(history.has(last) for history in self.histories):
            stops = [stop for stop in self.playback.stops() if stop <= last] or stops
        shares = (index / (most - 1) for index in range(most))
        chosen = sorted({stops[round(share**1.3 * (len(stops) - 1))] for share in shares})
        for history in self.histories:
            history.pinned |= set(chosen)
        return chosen

    def _ghosts_of(self, tracks: list[Track]) -> dict[tuple[str, str], Track]:
        front, ghosts = self.playback.front, {}
        old = {_place(track.entrant): track for track in self.playback.tracks}
        for track in tracks:
            place, key = _place(track.entrant), track.histories[0].spec.key
            previous, ghost = old.get(place), self._ghosts.get(place)
            if previous and previous.histories[0].spec.key != key:
                # In the middle of a drag, the run before the drag is the one worth remembering.
                reached = max(previous.steps(front, 0), default=0)
                if not ghost or reached >= previous.entrant.step_when_race_is_at(front) > 0:
                    ghost = previous.faded()
            # By its settings alone, since saving a user's own task makes another class of it.
            comparable = ghost and vars(ghost.entrant.task) == vars(track.entrant.task)
            if ghost and comparable and ghost.histories[0].spec.key != key:
                ghosts[place] = ghost
        return ghosts


def _place(entrant: Entrant) -> tuple[str, str]:
    return entrant.variant, entrant.model.name


def _differ_only_in_study(one: Experiment, other: Experiment) -> bool:
    changed = [name for name, value in one if value is not getattr(other, name)]
    return changed == ["study"]
