"""What a model's start writes: two samples to vote on, and many to compare the model with."""

from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

import numpy as np

from explorer.analysis.preferences import longest_input, why_unreadable
from explorer.analysis.questions import Sample, Write
from explorer.engine.messages import Probe, Unanswered
from explorer.session.focus import NotShownError
from explorer.session.frame import Frame, ProbeRequests
from explorer.session.model_runs import ModelRuns
from explorer.session.writing import has_short_lines
from explorer.spec.sampling import Sampling
from explorer.spec.task import TaskSpec
from explorer.spec.votes import Vote
from explorer.tasks.language import Comparison, Language, as_language

_BALLOT_STREAM, _COMPARING_STREAM = 300, 301
_CANDIDATES = 4  # samples, among which two that differ are looked for
_TEMPERATURES = (1.0, 1.0, 1.5, 2.0, 3.0, 5.0)  # a model that is sure of itself needs hotter dice
_LONGEST = 120  # characters of a sample
_SHORT_SAMPLES, _LONG_SAMPLES, _SLOW_SAMPLES = 60, 10, 4  # before and after


class Pair(NamedTuple):
    """Two different samples after one prompt."""

    prompt: str
    left: str
    right: str

    def vote(self, *, for_left: bool) -> Vote:
        chosen, rejected = (self.left, self.right) if for_left else (self.right, self.left)
        return Vote(prompt=self.prompt, chosen=chosen, rejected=rejected)


class BeforeAndAfter(NamedTuple):
    """What a model's start and the model itself write with the same random numbers."""

    prompt: str
    before: str
    after: str


class NoPairError(NotShownError):
    """Waiting will not bring one."""


def votes_of(frame: Frame, runs: ModelRuns) -> tuple[Vote, ...]:
    """As the experiment has them. A run with no steps is made without its votes."""
    index = frame.experiment.index_of(runs.model.name)
    return () if index is None else frame.experiment.models[index].votes or ()


def offered_pair(frame: Frame, runs: ModelRuns, requests: ProbeRequests) -> Pair:
    """It follows from the count of votes and skips, so that Undo brings the same pair back.

    Raises `NotShownError` while there is none.
    """
    count = len(votes_of(frame, runs))
    skips = frame.selection.skipped.count
    pair = _pair(frame, runs, requests, count, skips(count))
    after_vote, after_skip = (count + 1, skips(count + 1)), (count, skips(count) + 1)
    is_slow = runs.task.spec.published_model is not None  # and training waits while it writes
    for coming in [after_vote] if is_slow else [after_vote, after_skip]:
        with suppress(NotShownError):  # asked for now, so that nobody waits for it
            _pair(frame, runs, requests, *coming)
    return pair


def _pair(frame: Frame, runs: ModelRuns, requests: ProbeRequests, count: int, skips: int) -> Pair:
    task, typed = as_language(runs.task), frame.selection.writing.prompt
    if unknown := task.unknown_in(typed):
        raise NoPairError(f"{unknown} Use another prompt.")
    settled = {(x.prompt, frozenset((x.chosen, x.rejected))) for x in votes_of(frame, runs)}
    random = np.random.default_rng([_BALLOT_STREAM, count, skips])
    for temperature in _TEMPERATURES:
        prompt = typed or task.prompts(random, 1, held_out=False)[0].text
        sampling, seed = Sampling(temperature=temperature), int(random.integers(1, 2**32))
        question = Write(prompt, _CANDIDATES, sampling, seed, _most_tokens(task, prompt))
        written = [x.continuation for x in _written_by_start(frame, runs, requests, question)]
        written.sort(key=lambda text: not text.strip())  # a blank one is the last resort
        for left, right in combinations(written, 2):
            is_new = (prompt, frozenset((left, right))) not in settled
            looks_different = left.split() != right.split()
            if (
                is_new
                and looks_different
                and not why_unreadable(task, Comparison(prompt, left, right))
            ):
                return Pair(prompt, left, right)
    raise NoPairError("It wrote no two different answers that fit. Skip, or use another prompt.")


def _most_tokens(task: Language[TaskSpec], prompt: str) -> int:
    room = longest_input(task) + 1 - len(task.prompt_tokens(prompt))  # the last one is never read
    if room < 1:
        raise NoPairError("The prompt leaves no room for an answer. Shorten it.")
    return min(room, max(1, round(_LONGEST / task.characters_per_token)))


def _start_probe(frame: Frame, runs: ModelRuns, question: Write) -> Probe | None:
    """A model's step 0 is made anew after each vote. So its parent answers, if it is the same."""
    spec = runs.history.spec
    parent = spec.parent
    if parent and parent.task == spec.task and not (parent.model.changes or spec.model.weights):
        for history in (x for other in frame.all_models for x in other.track.histories):
            if history.spec.key == parent.key and spec.parent_step in history.snapshots:
                return Probe(parent.key, spec.parent_step, question)
    return Probe(spec.key, 0, question) if 0 in runs.history.snapshots else None


def _written_by_start(
    frame: Frame, runs: ModelRuns, requests: ProbeRequests, question: Write
) -> list[Sample]:
    if not (probe := _start_probe(frame, runs, question)):
        if runs.endings:
            raise NoPairError(runs.endings[0][1].reason)
        raise NotShownError(f"Waiting for {runs.model.start_name or runs.model.name}…")
    requests.later.append(probe)
    samples: list[Sample] | Unanswered | None = frame.answers(probe)
    if isinstance(samples, Unanswered):
        raise NoPairError(samples.reason)
    if samples is None:
        raise NotShownError("Writing…")
    return samples


def before_and_after(
    frame: Frame, runs: ModelRuns, requests: ProbeRequests
) -> list[BeforeAndAfter]:
    """As far as they are written. Raises `NotShownError` while none is."""
    rows, waiting = list[BeforeAndAfter](), ""
    for question in comparing_questions(frame, as_language(runs.task)):
        try:
            rows += _compared(frame, runs, requests, question)
        except NotShownError as error:  # the others are still to be asked for
            waiting = str(error)
    if not rows:
        raise NotShownError(waiting)
    return rows


def _compared(
    frame: Frame, runs: ModelRuns, requests: ProbeRequests, question: Write
) -> list[BeforeAndAfter]:
    is_its_start = not runs.entrant.steps
    if not is_its_start:
        requests.add_samples(frame, runs, question)
    before = _written_by_start(frame, runs, requests, question)
    if not (after := (0, before) if is_its_start else frame.latest(runs, question)):
        raise NotShownError(frame.placeholder(runs, question))
    return [
        BeforeAndAfter(question.prompt, old.continuation, new.continuation)
        for old, new in zip(before, after[1], strict=True)
    ]


def comparing_questions(frame: Frame, task: Language[TaskSpec]) -> list[Write]:
    """On held-out prompts, unless one is typed."""
    writing = frame.selection.writing
    random = np.random.default_rng([_COMPARING_STREAM, writing.seed])
    count = _SHORT_SAMPLES if has_short_lines(task) else _LONG_SAMPLES
    count = _SLOW_SAMPLES if task.spec.published_model else count
    drawn = (prompt.text for prompt in task.prompts(random, count, held_out=True))
    prompts = [writing.prompt] if writing.prompt else list(dict.fromkeys(drawn))
    each = 1 if len(prompts) > 1 else count
    return [
        Write(prompt, each, writing.sampling, writing.seed + number, _most_tokens(task, prompt))
        for number, prompt in enumerate(prompts)
    ]
