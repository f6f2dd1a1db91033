"""When to make a frame and when to show it: with its probes answered, or soon after a click."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace

from explorer.engine.messages import Probe
from explorer.session.frame import Frame, ProbeRequests
from explorer.session.held_answers import HeldAnswers
from explorer.session.runs import Runs

_ANSWER_WAIT = 0.15  # after an action, a frame is shown this soon even without its answers
_FRAME_SPACING = 0.15  # between frames that only training has changed, to spare the workers


class Frames:
    def __init__(self, runs: Runs, make: Callable[[], Frame]) -> None:
        self.shown: Frame | None = None
        self.requests_of: Callable[[Frame], ProbeRequests] = lambda frame: ProbeRequests()
        self.standing: list[Probe] = []  # wanted whatever view is on show
        self._runs, self._engine, self._make = runs, runs.engine, make
        self._coming: tuple[Frame, ProbeRequests] | None = None
        self._wanted: list[Probe] = []  # by the frame on screen
        self._job_probes: list[Probe] = []  # as they were last asked for
        self._leading: list[Probe] = []  # unanswered ones, whose answers will prompt more probes
        self._outstanding = 0  # answers that the frame on screen still lacks
        self._parts: list[object] = []  # of those, as far as they had got
        self._acted: float | None = None  # when the oldest action not yet on screen was made
        self._made = 0.0
        self._stale = True
        self._is_urgent = False  # whether the next frame has an edit of the picture
        self._held: HeldAnswers | None = None  # while the pointer is down on the picture

    @property
    def settled(self) -> bool:
        return not (self._stale or self._coming or self._outstanding)

    @property
    def awaiting(self) -> bool:
        """Whether a frame is about to be shown."""
        playback = self._runs.playback
        rewound = self.shown and self.shown.step != playback.position and not playback.playing
        return bool(self._coming or self._acted or self._is_urgent or rewound)

    @property
    def is_dragging(self) -> bool:
        return self._held is not None

    def replace_now(self) -> None:
        """Make a new frame after an action, and drop any that is under way."""
        self._stale, self._coming, self._held = True, None, None
        self._acted = self._acted or time.perf_counter()

    def replace_next(self) -> None:
        """Let a frame that is under way finish first, or a fast drag would show none."""
        self._stale = True

    def replace_when_answered(self, *, is_dragging: bool) -> None:
        """As `replace_next`, but with no pause between frames, however hard the workers train."""
        self._stale = self._is_urgent = True
        self._held = (self._held or HeldAnswers(self._engine.answer)) if is_dragging else None

    def advance(self, now: float, *, news: bool) -> Frame | None:
        """A frame if there is something new to draw. `news` is whether workers have reported."""
        self._stale |= news and not self._coming and self._is_behind_training()
        self._stale |= self._runs.job_probes != self._job_probes
        if self._coming and not all(map(self._can_answer, self._coming[1].needed)):
            self._coming, self._stale = None, True
        is_due = now >= self._made + self._spacing() and not self._awaits_written_weights(now)
        if self._stale and not self._coming and is_due:
            self._ask_for(self._next_frame())
            self._stale, self._is_urgent, self._made = False, False, now
        elif any(self._engine.answer(probe) is not None for probe in self._leading):
            self._leading = []
            if self._coming:
                self._ask_for(self._coming[0])
            else:
                self._stale = True
        if self._coming:
            return self._frame_if_due(*self._coming, now)
        is_current = self._acted is None  # or it may be of an experiment that has been replaced
        return self.shown if news and is_current and self._has_more_answers() else None

    def _next_frame(self) -> Frame:
        if not self._held:
            return self._make()
        self._held.note(self._wanted)
        return replace(self._make(), answers=self._held.answer, is_dragging=True)

    def _ask_for(self, frame: Frame) -> None:
        requests = self.requests_of(frame)
        self._job_probes = self._runs.job_probes
        requests.later += self.standing + self._job_probes
        self._engine.ask(wanted := requests.needed + requests.later)
        self._coming = frame, requests
        self._leading = [
            p for p in wanted if p.question.leads_on and self._engine.answer(p) is None
        ]

    def _spacing(self) -> float:
        """How long the next frame waits, so that quick training is not slowed by its probes."""
        frame, playback = self.shown, self._runs.playback
        if (
            self._acted
            or self._is_urgent
            or not frame
            or any(runs.step is None for runs in frame.models)
        ):
            return 0.0
        racing = playback.playing and playback.pace == "full"
        is_training = racing or any(runs.catching_up for runs in frame.all_models)
        return _FRAME_SPACING if is_training else 0.0

    def _awaits_written_weights(self, now: float) -> bool:
        """A weight set by hand is measured in milliseconds, so the old frame stays until then."""
        if not self.shown or self._acted is None or now > self._acted + _ANSWER_WAIT:
            return False
        return any(
            not history.has(0)
            for track in self._runs.playback.tracks
            if track.entrant.model.weights and not track.entrant.steps
            for history in track.histories
        )

    def _frame_if_due(self, frame: Frame, requests: ProbeRequests, now: float) -> Frame | None:
        """The coming frame, once it has its answers or the user has waited long enough."""
        complete = not self._missing(requests.needed)
        overdue = self._acted is not None and now > self._acted + _ANSWER_WAIT
        if self.shown and not complete and not overdue:
            return None
        self.shown, self._acted, self._wanted = frame, None, requests.needed + requests.later
        self._coming = None if complete else self._coming
        self._outstanding = self._missing(self._wanted)
        self._stale |= self._is_behind_training()
        return frame

    def _has_more_answers(self) -> bool:
        before = self._outstanding
        self._outstanding = before and self._missing(self._wanted)
        parts = [part for part in map(self._engine.so_far, self._wanted) if part is not None]
        grown, self._parts = not all(any(x is y for y in self._parts) for x in parts), parts
        return self._outstanding != before or grown

    def _is_behind_training(self) -> bool:
        """Whether training has got further than the frame on screen shows."""
        if not self.shown or self.shown.loading != self._engine.loading:
            return True
        shown, now = (
            [(runs.step, len(runs.steps), runs.endings) for runs in models]
            for models in (self.shown.all_models, self._runs.at_position())
        )
        return shown != now

    def _can_answer(self, probe: Probe) -> bool:
        history = self._engine.store.histories.get(probe.key)
        has_weights = bool(history and probe.step in history.snapshots)
        return self._engine.answer(probe) is not None or has_weights

    def _missing(self, probes: Iterable[Probe]) -> int:
        return sum(self._engine.answer(p) is None and self._can_answer(p) for p in probes)
