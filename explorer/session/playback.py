"""Which step is shown, and how fast it moves."""

from collections.abc import Sequence
from typing import NamedTuple

from explorer.analysis import cadence
from explorer.analysis.curves import values_at
from explorer.analysis.history import History
from explorer.engine.messages import Goal
from explorer.session.model_runs import Track
from explorer.spec.run import RunSpec
from explorer.spec.scene import Pace

_EVEN_SECONDS = 14.0  # spread over all stops, which lie closest where training begins
_LEARNING_SECONDS = 7.0  # spent where the best accuracy so far goes up
_SLOWNESS = {"slow": 3.0, "watch": 1.0}
_LEAD = 3  # at full speed, the stops by which runs may be ahead of the slowest


def _is_ready_to_show(history: History, shown: History, step: int) -> bool:
    """Whether a run has all that showing this step needs. Only the shown seed needs weights."""
    if history is shown:
        return history.has(step)
    return step in history.measurements or history.ended_by(step) is not None


class Stand(NamedTuple):
    """Where a playback stands, and where it is going."""

    position: int
    front: int
    until: int | None
    playing: bool
    resting: bool
    pace: Pace


class Playback:
    def __init__(self) -> None:
        self.tracks: Sequence[Track] = ()
        self.seed = 0  # the index of the seed whose weights are looked at
        self.position = 0  # the step to show
        self.aim: int | None = None  # the step to show next, once every run has got there
        self.front = 0  # the furthest step shown so far
        self.until: int | None = None  # where a scene stops
        self.playing = False
        self.resting = False  # stopped by itself, so it goes on when there is more to do
        self.pace: Pace = "watch"
        self._due = 0.0
        self._stride = 1  # between the stops that all runs share
        self.is_held = False  # while a picture is dragged, whose answers need the workers

    @property
    def total(self) -> int:
        return max(track.entrant.steps for track in self.tracks)

    @property
    def limit(self) -> int:
        return self.total if self.until is None else min(self.until, self.total)

    @property
    def moving(self) -> bool:
        return self.playing or self.aim is not None

    @property
    def stand(self) -> Stand:
        return Stand(self.position, self.front, self.until, self.playing, self.resting, self.pace)

    def return_to(self, stand: Stand) -> None:
        _, _, self.until, self.playing, self.resting, self.pace = stand
        self.position, self.front = min(stand.position, self.total), min(stand.front, self.total)
        self.aim, self._due = None, 0.0

    def follow(self, tracks: Sequence[Track]) -> None:
        """Take up an edited experiment. If every run has changed, the race starts over."""
        known = {history.spec.key for track in self.tracks for history in track.histories}
        at_front, self.tracks, self.aim = self.position >= self.front, tracks, None
        self._stride = max(cadence.stop_stride_of_run(track.entrant.runs[0]) for track in tracks)
        if not any(h.spec.key in known for track in tracks for h in track.histories):
            # Runs that an undo brings back are still in memory, and come back at once.
            self.position = self.front = self._reached()
        self.front = min(self.front, self.total)
        self.position = self.front if at_front else min(self.position, self.front)
        if self.resting and self.position < self.limit:
            self.playing, self.resting = True, False

    def _reached(self) -> int:
        limit = self.limit
        steps = ((max(each.steps(limit, 0), default=0), each.entrant.steps) for each in self.tracks)
        return min(limit if step == last else step for step, last in steps)

    def play(self) -> None:
        if self.position >= self.limit:
            self.until = None
        if self.position >= self.total:
            self.position = 0
        self.playing, self.resting, self.aim, self._due = True, False, None, 0.0

    def pause(self) -> None:
        self.playing, self.resting, self.aim = False, False, None

    def restart(self) -> None:
        self.position, self.front, self.aim = 0, 0, None

    def step_once(self) -> None:
        start = self.position if self.playing or self.aim is None else self.aim
        self.pause()
        self.aim = min(start + 1, self.total)

    def go_to(self, step: int) -> None:
        self.pause()
        self.position = max(0, min(step, self.total))
        self.front = max(self.front, self.position)

    def run_to(self, step: int | None) -> None:
        self.until = step
        if step is None:
            return
        is_known = self.pace == "full" and self._has(self.limit)  # so there is nothing to wait for
        if self.limit > self.position and not is_known:
            self.play()
        else:
            self.go_to(step)
            self.resting = True

    def resume_when_due(self) -> None:
        """Play on as soon as an edit leaves something to train."""
        self.resting = not self.playing

    def forget_future(self) -> None:
        self.front = self.position

    def _measured(self) -> list[int]:
        return max((track.steps(self.front, self.position) for track in self.tracks), key=len)

    def stops(self) -> list[int]:
        """The steps up to the front that can be shown without training."""
        return [step for step in self._measured() if self._has(step)] or [0]

    def snap(self, step: int) -> int:
        """The nearest of those."""
        return next(filter(self._has, sorted(self._measured(), key=lambda s: abs(s - step))), 0)

    def goals(self, stopping_at: Sequence[tuple[RunSpec, int]]) -> list[tuple[RunSpec, Goal]]:
        """Where each run should get to now, with those of `stopping_at` that lie on its way."""
        wanted = self.position if self.aim is None else self.aim
        ahead = max(self.front, wanted)
        if self.playing and self.pace == "full" and not self.is_held:
            ahead = max(
                ahead, min(self.limit, cadence.stop_after(self.position, _LEAD, self._stride))
            )
        goals = [(spec, Goal(step)) for spec, step in stopping_at if step <= ahead]
        for track in self.tracks:
            last, shown = track.entrant.steps, track.history(self.seed)
            here, soon, later = (
                Goal(min(step, last), last=step >= last) for step in (self.position, wanted, ahead)
            )
            for history in track.histories:
                goal = soon if _is_ready_to_show(history, shown, here.step) else here
                # On the way to a later stop, every stop before it is measured too.
                passes = goal.step not in history.measurements and history.stops_at(goal.step)
                if passes or _is_ready_to_show(history, shown, goal.step):
                    goal = later
                goals.append((history.spec, goal))
        return goals

    def advance(self, now: float, shown: int) -> None:
        """Move on if it is time to. `shown` is the step on screen."""
        if self.aim is not None and self._has(self.aim):
            self.position, self.aim = self.aim, None
        elif self.playing and not self.is_held and self.aim is None and self._has(self.position):
            stopped = all(h.ended_by(self.position) for t in self.tracks for h in t.histories)
            if self.position >= self.limit or stopped:
                self.playing, self.resting = False, True
            elif self.pace == "full":
                while self.position < self.limit and self._has(step := self._next()):
                    self.position = step
            elif shown == self.position and now >= self._due:
                self._due, self.aim = now + self._seconds_on_step(), self._next()
        self.front = max(self.front, self.position)

    def _next(self) -> int:
        """The next stop, passing over those whose weights have been thinned away."""
        step = self.position
        while (step := cadence.stop_after(step, 1, self._stride)) < self.limit:
            measured = (
                track.entrant.step_when_race_is_at(step) in history.measurements
                or history.ended_by(step)
                for track in self.tracks
                for history in track.histories
            )
            if self._has(step) or not all(measured):
                return step
        return self.limit

    def _has(self, step: int) -> bool:
        for track in self.tracks:
            shown, own = track.history(self.seed), track.entrant.step_when_race_is_at(step)
            if not all(_is_ready_to_show(history, shown, own) for history in track.histories):
                return False
        return True

    def _seconds_on_step(self) -> float:
        """Seconds to stay on the present step."""
        gain = 0.0
        for track in self.tracks:
            steps = track.steps(self.front, self.position)
            before = track.curve("accuracy", steps).until(self.position - 1).mean
            now = values_at(track.histories, "accuracy", self.position)
            if len(before) and now:
                gain += max(0.0, sum(now) / len(now) - before.max())
        gain /= max(1.0, len(self.tracks) / 2)  # so that many learners do not take much longer
        stops = cadence.stops_before(self._next()) - cadence.stops_before(self.position)
        even = _EVEN_SECONDS * max(1, stops) / max(1, cadence.stops_before(self.total))
        return _SLOWNESS[self.pace] * min(1.5, even + _LEARNING_SECONDS * gain)
