"""What to tell a user who has been kept waiting: for what, how far it is, and what is quicker."""

import math
from collections import deque
from dataclasses import dataclass

from explorer.analysis.questions import NextToken, Write
from explorer.engine.engine import Engine
from explorer.engine.estimates import estimate, large_start, what_would_be_quicker
from explorer.engine.messages import StillWorking
from explorer.spec.run import RunSpec

_UNNOTICED = 2.0  # seconds of waiting that need no words
_UNNOTICED_AT_START = 0.5  # the same, while the race cannot show even its first step
_BRIDGED = 1.5  # a gap this short between two long pieces of work does not take the words away
_RATE_SECONDS = 3.0  # of counting, before its rate is trusted
_RATE_STEPS = 60  # the latest, by which the rest of a run is estimated


@dataclass(frozen=True)
class LongWait:
    doing: str
    share: float | None  # of what `doing` counts; None if nothing can be counted
    advice: str


class WaitWatcher:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.wait: LongWait | None = None
        self._began: float | None = None  # when the present spell of slow work did
        self._seen = 0.0
        self._first: StillWorking | None = None  # the earliest word on the count that is running
        self._steps: deque[tuple[float, int]] = deque(maxlen=_RATE_STEPS)  # each with its time
        self._written = -math.inf  # when that run was last seen to wait for writing
        self._timed = ""  # the key of the run whose steps those are

    def look(self, now: float, *, drawn: bool) -> None:
        """`drawn` is whether the screen has just moved on, in which case nobody is waiting."""
        parent = self.engine.awaited_parent()
        awaited = (parent[0], None) if parent else self.engine.longest_work()
        if awaited:
            self._seen = now
            spec, late = awaited
            # Tuning a large model takes long even if the screen moves on every few seconds.
            is_tuning = bool(spec.training.steps and large_start(spec))
            if self._began is None or (drawn and not (self.wait or is_tuning)):
                self._began = now
            step = self.engine.progress(spec)
            self._note_step(spec, step, now)
            if parent and (self.wait or now > self._began + _UNNOTICED_AT_START):
                self.wait = _waiting_for(*parent, step)
            elif self.wait or now > self._began + _UNNOTICED:
                if is_tuning and step:  # its measuring counts towards the time that is left
                    late = None
                left = self._describe_time_left(late) or self._describe_training_left(spec, late)
                if not late and self._waits_for_writing(spec, now):
                    left = " It waits while a model writes."
                self.wait = _described(spec, late, step, left)
        elif now > self._seen + _BRIDGED or not self.engine.busy:
            self.wait = self._began = None
            self._steps.clear()

    def forget(self) -> None:
        """Drop the present message, which after an edit may be about a run that has gone."""
        self.wait = self._began = self._first = None

    def _note_step(self, spec: RunSpec, step: int, now: float) -> None:
        if spec.key != self._timed or (self._steps and step < self._steps[-1][1]):
            self._timed = spec.key
            self._steps.clear()
        if step and not (self._steps and step == self._steps[-1][1]):  # step 0 includes loading
            self._steps.append((now, step))

    def _waits_for_writing(self, spec: RunSpec, now: float) -> bool:
        """Whether writing has kept its worker from the next step for long enough to be noticed."""
        questions = (probe.question for probe in self.engine.probes_ahead_of(spec))
        if any(isinstance(question, Write | NextToken) for question in questions):
            self._written = now
        stands_still = not self._steps or now > self._steps[-1][0] + _UNNOTICED
        return bool(spec.training.steps) and stands_still and now < self._written + _BRIDGED

    def _describe_training_left(self, spec: RunSpec, late: StillWorking | None) -> str:
        """Going by the clock, so that measuring and looking inside are counted too."""
        if (late and late.doing != "training") or len(self._steps) < 2:
            return ""
        (began, first), (now, step) = self._steps[0], self._steps[-1]
        if now - began < _RATE_SECONDS:
            return ""
        left = max(0, spec.training.steps - step) * (now - began) / (step - first)
        return f" About {_duration(left)} left."

    def _describe_time_left(self, late: StillWorking | None) -> str:
        """When the count would end, going by its measured rate. Empty until that is known."""
        if not (late and late.count):
            return ""
        first, (what, done, total) = self._first, late.count
        if not (
            first
            and first.count
            and (first.work, first.step, first.count[::2]) == (late.work, late.step, (what, total))
            and first.count[1] <= done
            and first.seconds <= late.seconds
        ):
            self._first = late
            return ""
        counted, seconds = done - first.count[1], late.seconds - first.seconds
        if not counted or seconds < _RATE_SECONDS:
            return ""
        return f" At this rate, the rest take {_duration((total - done) * seconds / counted)}."


def _duration(seconds: float) -> str:
    return f"{seconds / 60:,.0f} min" if seconds > 90 else f"{max(1, seconds):.0f} s"


def _waiting_for(parent: RunSpec, last: int, step: int) -> LongWait:
    doing = f"Training “{parent.model.name}” first: step {step:,} of {last:,}."
    return LongWait(doing, step / max(1, last), "Another model starts from those weights.")


def _described(spec: RunSpec, late: StillWorking | None, step: int, left: str) -> LongWait:
    name = f"“{spec.model.name}”"
    if late and late.doing != "training":
        doing = (
            f"Measuring {name} at step {late.step:,}"
            if late.doing == "measuring"
            else f"Looking inside {name}"
        )
        advice = what_would_be_quicker(spec, training=False)
        if not late.count:
            return LongWait(f"{doing}: {late.seconds:.0f} s so far.", None, advice)
        what, done, total = late.count
        return LongWait(f"{doing}: {what} {done + 1:,} of {total:,}.{left}", done / total, advice)
    times, last = estimate(spec), spec.training.steps
    so_far = f", {late.seconds:.0f} s so far" if late else ""
    if not last:
        return LongWait(f"Loading {name}{so_far}.", None, "")
    advice = what_would_be_quicker(spec, training=bool(late) or 5 * times.step > times.measuring)
    if spec.model.reads_own_files and spec.training.batch <= 4:
        advice = ""  # which has nothing left to offer
    doing = f"Training {name}: step {min(last, (late.step if late else step) + 1):,} of {last:,}"
    return LongWait(f"{doing}{so_far}.{left}", None if late else step / max(1, last), advice)
