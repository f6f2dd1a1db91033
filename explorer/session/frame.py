"""Everything that the views draw at one moment."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, TypeVar

import numpy as np

from explorer.analysis.cadence import keeping_priority, stops_before
from explorer.analysis.plan import cannot_take
from explorer.analysis.questions import (
    Example,
    PatchExample,
    Question,
    RunExample,
    Write,
    example_of,
)
from explorer.engine.estimates import large_start, read_only_start
from explorer.engine.messages import Probe, Unanswered
from explorer.session.model_runs import ModelRuns
from explorer.session.selection import Selection
from explorer.session.shown_example import ShownExample
from explorer.session.writing import ShownWriting, Writing, has_short_lines, samples_question
from explorer.spec.experiment import Experiment
from explorer.spec.patches import same_place
from explorer.spec.problems import BadInputError
from explorer.spec.task import TaskSpec
from explorer.spec.training import Intervention
from explorer.tasks.contrasts import contrasts, rivals
from explorer.tasks.language import Language, as_language
from explorer.tasks.registry import task_of
from explorer.tasks.task import Task

Answer = TypeVar("Answer")
_QUICK_WORK = 10**9
_QUICK_WORK_IN_A_DRAG = 10**8
_LATEST_AMONG = 40  # snapshots
_SELDOM = 4  # the least `permanence` of a step at which long samples are written during training


@lru_cache(maxsize=4)  # every frame asks
def _contrasts(task: TaskSpec, example: Example, answer: int) -> list[Example]:
    return list(map(example_of, contrasts(task_of(task), np.array(example), answer)))


@dataclass(frozen=True, eq=False)
class Frame:
    experiment: Experiment
    selection: Selection
    task: Task[TaskSpec]
    example: Example
    step: int
    total: int
    models: list[ModelRuns]  # the visible models of the selected race
    all_models: list[ModelRuns]  # the visible models of every race
    playing: bool
    loading: bool
    answers: Callable[[Probe], Any]
    parts: Callable[[Probe], Any] = lambda probe: None  # of those that are being worked out
    is_dragging: bool = False  # on the picture. A slow answer may then be an earlier picture's.

    @cached_property
    def selected(self) -> ModelRuns | None:
        """The selected model's; else that of the last with attention, or the first."""
        named = [runs for runs in self.models if runs.model.name == self.selection.model]
        attending = [runs for runs in reversed(self.models) if runs.model.attention_layers]
        return next(iter(named or attending or self.models), None)

    @cached_property
    def shown(self) -> ShownExample:
        return ShownExample(self.task, self.example, self.selection.token_in(self.task.shape.grid))

    @cached_property
    def second(self) -> ShownExample | None:
        """The example that patching compares with: the typed one while it fits, else a near one."""
        typed, token = self.selection.second, self.shown.token
        if typed and typed[0] == self.task.spec and len(typed[1]) == len(self.example):
            return ShownExample(self.task, typed[1], token)
        if not (near := _contrasts(self.task.spec, self.example, self.shown.answer_index)):
            return None
        return ShownExample(self.task, near[self.selection.contrast % len(near)], token)

    def patching(self, runs: ModelRuns) -> PatchExample | None:
        """What the Patching page asks, if there is a second example."""
        if not (second := self.second):
            return None
        answer, own = self.shown.answer_index, self.intervention(runs)
        between = rivals(self.task, self.shown.tokens, second.tokens, self.shown.answer_position)
        return PatchExample(self.example, second.example, answer, own, between=between)

    @cached_property
    def text(self) -> ShownWriting | None:
        """The prompt and what has been written after it; None unless the task is a text."""
        if not isinstance(self.task, Language):
            return None
        return ShownWriting.of(self.task, self.selection.writing, self.example)

    @cached_property
    def has_mixed_tokens(self) -> bool:
        """Whether its models cut the text differently, so that only characters compare them."""
        tokens = {runs.entrant.task.start_tokens for runs in self.models}
        return self.task.writes and len(tokens) > 1

    def for_model(self, runs: ModelRuns) -> "Frame":
        """The same moment with the task and the example in the tokens that this model reads."""
        spec = runs.entrant.task
        if spec.cutting == self.task.spec.cutting:
            return self
        token = same_place(self.selection.token, self.task.shape.grid, runs.task.shape.grid)
        selection = replace(self.selection, token=token)
        example = selection.example_for(spec)
        return replace(self, selection=selection, task=runs.task, example=example)

    @property
    def can_hide_start_token(self) -> bool:
        """In a published model's tokens, every text has one start, on which idle heads rest."""
        return self.task.writes and self.task.spec.published_model is not None

    @property
    def hides_start_token(self) -> bool:
        """Whether attention's shading leaves out the first token."""
        return self.selection.skip_first and self.can_hide_start_token

    def why_cannot_run(self, runs: ModelRuns) -> str:
        """Why this model cannot run on the example; empty if it can."""
        if len(self.example) <= self.task.shape.length:
            return ""
        return cannot_take(
            runs.model, runs.entrant.task, len(self.example), self.shown.solved.at.size
        )

    def is_quick(self, runs: ModelRuns, passes: int) -> bool:
        """Whether so many forward passes can be afforded for every frame."""
        length = max(len(self.example), self.task.shape.length)
        most = _QUICK_WORK_IN_A_DRAG if self.is_dragging else _QUICK_WORK
        return not passes or passes * runs.track.work(length) < most

    def will_advance(self, runs: ModelRuns) -> bool:
        """Whether the next frames will show this model at a later step."""
        return runs.entrant.steps > 0 and (self.playing or runs.catching_up)

    def check_reached(self) -> None:
        """An export of a model that is behind would bear a step that it does not show."""
        for runs in self.all_models:
            if runs.catching_up:
                raise BadInputError(
                    f"Nothing was exported: {runs.model.name} is at step {runs.step or 0:,}, "
                    f"and has not reached step {runs.target:,}."
                )

    def intervention(self, runs: ModelRuns) -> Intervention:
        """The user's own, which a question carries."""
        return self.selection.intervention_on(runs.model)

    def full_intervention(self, runs: ModelRuns) -> Intervention:
        """All that acts on the weights on show: the model's recorded changes, then the user's."""
        return runs.history.spec.intervention_at(runs.snapshot_step or 0) + self.intervention(runs)

    def temperature(self, runs: ModelRuns, layer: str) -> float:
        own = x.temperature if (x := runs.model.attention_layers.get(layer)) else 1.0
        return dict(self.full_intervention(runs).temperatures).get(layer, own)

    def without_influence(self, runs: ModelRuns) -> RunExample:
        """The quick question: the answers to the example, and the attention weights."""
        return RunExample(self.example, influence=False, intervention=self.intervention(runs))

    def unprompted(self, runs: ModelRuns) -> Write:
        """All cards use the same random numbers, so that only their models make them differ."""
        writing = Writing(seed=self.selection.writing.seed)
        return samples_question(as_language(runs.task), writing, self.intervention(runs))

    def answer(self, runs: ModelRuns, question: Question[Answer]) -> Answer | None:
        probe = runs.probe(question)
        answer: Answer | Unanswered | None = self.answers(probe) if probe else None
        return None if isinstance(answer, Unanswered) else answer

    def so_far(self, runs: ModelRuns, question: Question[Answer]) -> Answer | None:
        """The answer, or else as much of it as there is."""
        probe = runs.probe(question)
        part: Answer | None = self.parts(probe) if probe else None
        return self.answer(runs, question) or part

    def latest(self, runs: ModelRuns, question: Question[Answer]) -> tuple[int, Answer] | None:
        """The answer at the step on show, or at the last before it that has one; else a part."""
        key, shown = runs.history.spec.key, runs.snapshot_step
        earlier = [step for step in runs.history.snapshots if shown is not None and step <= shown]
        begun = None
        for step in sorted(earlier, reverse=True)[:_LATEST_AMONG]:
            answer = self.answers(probe := Probe(key, step, question))
            if answer is not None and not isinstance(answer, Unanswered):
                return step, answer
            if (part := self.parts(probe)) is not None:
                begun = step, part
        return begun

    def is_answered_at(self, runs: ModelRuns, step: int, question: Question[Any]) -> bool:
        """False while there is only a part of the answer."""
        return self.answers(Probe(runs.history.spec.key, step, question)) is not None

    def placeholder(self, runs: ModelRuns, question: Question[Any] | None = None) -> str:
        """What to say in place of an answer that is not there."""
        probe = runs.probe(question) if question else None
        if isinstance(answer := self.answers(probe) if probe else None, Unanswered):
            return answer.reason
        if hasattr(question, "example") and (reason := self.why_cannot_run(runs)):
            return f"Cannot run on this example: {reason}."
        if runs.snapshot_step is None and runs.endings:
            return runs.endings[0][1].reason
        if self.loading and read_only_start(runs.history.spec):
            return f"Loading {runs.model.name}…"
        if self.loading:
            return "Starting the workers…"
        if probe and self.playing and self.will_advance(runs):
            return "Computing… Slow measurements wait for a pause."
        return "Computing…"


@dataclass
class ProbeRequests:
    """The probes that a view wants for a frame. The frame waits only for the `needed` ones."""

    needed: list[Probe] = field(default_factory=list)
    later: list[Probe] = field(default_factory=list)

    def add(self, frame: Frame, runs: ModelRuns, question: Question[Any], passes: int = 0) -> None:
        """A question that takes many forward `passes` of a large model waits for a pause."""
        probe = runs.probe(question)
        if not probe or (hasattr(question, "example") and frame.why_cannot_run(runs)):
            return
        if frame.is_quick(runs, passes):
            self.needed.append(probe)
        elif not frame.will_advance(runs):
            self.later.append(probe)

    def add_samples(self, frame: Frame, runs: ModelRuns, question: Write) -> None:
        """Long ones never hold up a frame, and are written seldom while training goes on."""
        task, probe = as_language(runs.task), runs.probe(question)
        if not probe:
            return
        if has_short_lines(task) and frame.is_quick(runs, question.samples * task.length // 4):
            self.needed.append(probe)
            return
        if frame.will_advance(runs) and runs.step != runs.entrant.steps:
            steps = (s for s in runs.history.snapshots if s <= probe.step)
            # A short run is written at about four of its stops too.
            least = min(_SELDOM, (stops_before(runs.entrant.steps) // 4).bit_length())
            step = max((s for s in steps if keeping_priority(s) >= least), default=probe.step)
            probe = Probe(probe.key, step, question)
        self.later.append(probe)

    def add_final_samples(self, frame: Frame) -> None:
        """Those for the card of a large model whose tuning has ended, before Race is on show."""
        for runs in frame.models if frame.text and not frame.playing else ():
            if 0 < runs.entrant.steps == runs.step and large_start(runs.history.spec):
                probe = runs.probe(frame.unprompted(runs))
                self.later += [probe] if probe and probe not in self.later else []
