"""Everything that the views draw at one moment."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from explorer.engine.messages import Probe, Unanswered
from explorer.plan import cannot_take
from explorer.results.questions import Example, Question
from explorer.session.lane import Lane
from explorer.spec.experiment import Experiment
from explorer.spec.training import Intervention
from explorer.tasks.catalogue import AnyTask
from explorer.tasks.task import Batch, Ints

Answer = TypeVar("Answer")
_QUICK_WORK = 10**9


@dataclass(frozen=True)
class Selection:
    """What all views share. Whatever no longer exists falls back to something that does."""

    model: str = ""
    variant: str = ""
    seed: int = 0  # an index into the seeds
    token: int | None = None  # a position in the example
    layer: str = ""
    head: int = 0
    intervention: Intervention = field(default_factory=Intervention)  # on the selected model


@dataclass(frozen=True, eq=False)
class Frame:
    experiment: Experiment
    selection: Selection
    task: AnyTask
    example: Example
    step: int
    total: int
    lanes: list[Lane]  # the visible models of the selected race
    all_lanes: list[Lane]  # the visible models of every race
    playing: bool
    loading: bool
    answers: Callable[[Probe], Any]

    @cached_property
    def lane(self) -> Lane | None:
        """The selected model's; else that of the last with attention, or the first."""
        named = [lane for lane in self.lanes if lane.model.name == self.selection.model]
        attending = [lane for lane in reversed(self.lanes) if lane.model.attention_layers]
        return next(iter(named or attending or self.lanes), None)

    @cached_property
    def tokens(self) -> Ints:
        return np.array(self.example)

    @cached_property
    def names(self) -> list[str]:
        return self.task.names(self.tokens)

    @cached_property
    def solved(self) -> Batch:
        return self.task.batch(self.tokens[None])

    @cached_property
    def needs(self) -> Ints:
        return self.task.needs(self.tokens)

    @cached_property
    def answer_index(self) -> int:
        """The answer at the selected token; else the first that is scored."""
        here = np.flatnonzero(self.solved.at[0] == self.selection.token)
        return int(here[0] if len(here) else self.solved.scored[0].argmax())

    def obstacle(self, lane: Lane) -> str:
        """Why this model cannot run on the example; empty if it can."""
        if len(self.example) <= self.task.shape.length:
            return ""
        return cannot_take(lane.model, lane.entrant.task, len(self.example), self.solved.at.size)

    def is_quick(self, lane: Lane, passes: int) -> bool:
        """Whether so many forward passes can be afforded for every frame."""
        length = max(len(self.example), self.task.shape.length)
        return not passes or passes * lane.track.work(length) < _QUICK_WORK

    def intervention(self, lane: Lane) -> Intervention:
        """The user's, if it was made on this model and an edit has not taken its heads away."""
        made, layers = self.selection.intervention, lane.model.attention_layers
        fits = all(name in layers and head < layers[name].heads for name, head in made.silenced)
        return made if fits and lane.model.name == self.selection.model else Intervention()

    def answer(self, lane: Lane, question: Question[Answer]) -> Answer | None:
        probe = lane.probe(question)
        found: Answer | Unanswered | None = self.answers(probe) if probe else None
        return None if isinstance(found, Unanswered) else found

    def excuse(self, lane: Lane, question: Question[Any] | None = None) -> str:
        """What to say in place of an answer that is not there."""
        probe = lane.probe(question) if question else None
        if isinstance(found := self.answers(probe) if probe else None, Unanswered):
            return found.reason
        if hasattr(question, "example") and (reason := self.obstacle(lane)):
            return f"Cannot run on this example: {reason}."
        if lane.snapshot_step is None and lane.endings:
            return lane.endings[0][1].reason
        if self.playing and probe and not self.loading:
            return "Computing… Large models are measured when you pause."
        return "Starting the workers…" if self.loading else "Computing…"


@dataclass
class Wishes:
    """The probes that a view wants for a frame. The frame waits only for the `needed` ones."""

    needed: list[Probe] = field(default_factory=list)
    later: list[Probe] = field(default_factory=list)

    def add(self, frame: Frame, lane: Lane, question: Question[Any], passes: int = 0) -> None:
        """A question that takes many forward `passes` of a large model waits for a pause."""
        probe = lane.probe(question)
        if not probe or (hasattr(question, "example") and frame.obstacle(lane)):
            return
        if frame.is_quick(lane, passes):
            self.needed.append(probe)
        elif not frame.playing and not lane.catching_up:
            self.later.append(probe)
