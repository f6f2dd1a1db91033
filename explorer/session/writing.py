"""A prompt, and the tokens that have been written after it one by one."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from explorer.analysis.history import Floats
from explorer.analysis.questions import Example, NextToken, NextTokenResult, Write, example_of
from explorer.analysis.sampling import chances, draw
from explorer.spec import limits
from explorer.spec.model import HeadName
from explorer.spec.sampling import Sampling
from explorer.spec.task import TaskSpec
from explorer.spec.training import Intervention
from explorer.tasks.kinds.pretrained import Pretrained
from explorer.tasks.language import Language
from explorer.tasks.pairs.task import Pairs
from explorer.tasks.published_text import TextInPublishedTokens

_SHORT_LINE = 24  # tokens
_SHORT_SAMPLES, _LONG_SAMPLES = 36, 4
_ANSWERS = 10  # on a card of a small model
_SPARE_TOKENS, _LONGEST_ANSWER = 6, 48  # of an answer on a card
_FRAGMENT = 110  # characters of running text


@dataclass(frozen=True)
class Writing:
    """The user's choices. What was written counts only while the tokens keep their names."""

    prompt: str = ""
    sampling: Sampling = field(default_factory=Sampling)
    written: tuple[int, ...] = ()
    names: tuple[str, ...] = ()
    chosen: int | None = None  # the token that is looked at; the last, if absent
    draws: int = 0  # how many tokens have been drawn, so that each has new random numbers
    seed: int = 0  # of the samples

    def with_prompt(self, prompt: str) -> "Writing":
        whole = prompt.encode(errors="replace").decode()  # half a surrogate pair cannot be saved
        return replace(self, prompt=whole[: limits.PROMPT_CHARACTERS], written=(), chosen=None)


def has_short_lines(task: Language[TaskSpec]) -> bool:
    if isinstance(task, TextInPublishedTokens):  # a few of whose tokens make a whole sentence
        return task.by_lines and task.race.length * task.race.characters_per_token <= _SHORT_LINE
    return task.by_lines and task.length <= _SHORT_LINE and not task.wraps_prompts


def samples_question(
    task: Language[TaskSpec], writing: Writing, intervention: Intervention
) -> Write:
    """Ask for as many samples as a card has room for."""
    if isinstance(task, Pairs) and not writing.prompt:
        return _answers_question(task, writing, intervention)
    count = _SHORT_SAMPLES if has_short_lines(task) else _LONG_SAMPLES
    if task.spec.published_model and writing.sampling.is_greedy:
        count = 1  # each would be the same, and is slow
    tokens = 0 if task.by_lines else max(1, round(_FRAGMENT / task.characters_per_token))
    return Write(writing.prompt, count, writing.sampling, writing.seed, tokens, intervention)


def _answers_question(task: Pairs, writing: Writing, intervention: Intervention) -> Write:
    """Held-out prompts, answered as they are when scored, unless the sampling has been set."""
    count = _LONG_SAMPLES if task.spec.published_model else _ANSWERS
    sampling = Sampling(temperature=0) if writing.sampling == Sampling() else writing.sampling
    tokens = min(task.longest_answer + _SPARE_TOKENS, _LONGEST_ANSWER)
    return Write("", min(count, len(task.scored)), sampling, writing.seed, tokens, intervention)


@dataclass(frozen=True, eq=False)
class ShownWriting:
    task: Language[TaskSpec]
    writing: Writing

    @classmethod
    def of(cls, task: Language[TaskSpec], writing: Writing, example: Example) -> "ShownWriting":
        """A pretrained model's views share one text, so a new example becomes the prompt."""
        shown = cls(task, writing)
        if not isinstance(task, Pretrained) or task.absence or shown.as_example == example:
            return shown
        return cls(task, writing.with_prompt(task.prompt_of([token for (token,) in example])))

    @property
    def as_example(self) -> Example | None:
        """The text as the other views' example; None unless the task is `pretrained`."""
        task = self.task
        return example_of(task.as_example(self.tokens)) if isinstance(task, Pretrained) else None

    @cached_property
    def names(self) -> list[str]:
        return self.task.names(np.array(self.tokens)[:, None])

    @property
    def prompt(self) -> str:
        """The user's, or else the one that the task suggests."""
        return self.writing.prompt or self.task.suggested_prompt

    @cached_property
    def given(self) -> list[int]:
        return self.task.prompt_tokens(self.prompt)

    @cached_property
    def tokens(self) -> list[int]:
        return [*self.given, *self.writing.written] if self._still_fits else list(self.given)

    @property
    def _still_fits(self) -> bool:
        return self.writing.names is self.task.classes or self.writing.names == self.task.classes

    @property
    def chosen(self) -> int:
        last, chosen = len(self.tokens) - 1, self.writing.chosen
        return last if chosen is None or not self._still_fits else min(chosen, last)

    def question(self, intervention: Intervention) -> NextToken:
        return NextToken(tuple(self.tokens[: self.chosen + 1]), intervention)

    def attention(self, outlook: NextTokenResult, head: HeadName | None) -> Floats | None:
        """The chosen token's weight on each token: in one head, or the mean of all."""
        if not outlook.weights:
            return None
        every = np.vstack(list(outlook.weights.values()))
        own = outlook.weights[head[0]][head[1]] if head else every.mean(axis=0)
        return np.pad(np.nan_to_num(own), (outlook.first, len(self.tokens) - self.chosen - 1))

    @property
    def has_finished_line(self) -> bool:
        """Whether a line has been finished, and is looked at from its last token."""
        return self.chosen == len(self.tokens) - 2 and self.task.is_end(self.tokens[-1])

    def looking_at(self, index: int | None) -> Writing:
        written = tuple(self.tokens[len(self.given) :])
        return replace(self.writing, written=written, names=self.task.classes, chosen=index)

    @property
    def can_take_token(self) -> bool:
        """A model cannot write within a prompt that the task wraps in tokens of its own."""
        return not self.task.wraps_prompts or self.chosen >= len(self.given) - 1

    def with_token(self, token: int) -> Writing:
        """The writing with this token after the chosen one, in place of whatever followed."""
        if not self.can_take_token:
            return self.looking_at(None)
        writing, kept = self.writing, self.tokens[: self.chosen + 1]
        if len(kept) < len(self.given):
            writing = writing.with_prompt(self.task.prompt_of(kept))
        written = *kept[len(self.given) :], token
        chosen = len(kept) - 1 if self.task.is_end(token) else None  # which says why it ended
        return replace(writing, written=written, names=self.task.classes, chosen=chosen)

    def with_drawn_token(self, outlook: NextTokenResult) -> Writing:
        random = np.random.default_rng(self.writing.draws)
        token = draw(chances(outlook.logits, self.writing.sampling), random)
        return replace(self.with_token(token), draws=self.writing.draws + 1)
