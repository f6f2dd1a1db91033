"""What the tasks share whose models can write."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from explorer.spec.problems import BadInputError
from explorer.spec.task import TaskSpec
from explorer.tasks.task import Batch, Random, Spec, Task
from explorer.tasks.texts.passages import Passage

TextSpans = tuple[tuple[int, int], ...]  # where each begins and ends in a text
_PARAGRAPH = 240  # characters
_COPIED = 30  # characters of running text that must agree with the training text


class Prompt(NamedTuple):
    """Something for a model to write after."""

    text: str
    answer: str | None = None  # the right one, where the task has one


class Comparison(NamedTuple):
    """Two answers to one prompt, of which the first is preferred."""

    prompt: str
    chosen: str
    rejected: str


class Language(Task[Spec]):
    """Each answer is the next token of a text."""

    next_token = writes = True
    by_lines = False  # whether each line is an item by itself
    has_start = False  # whether a token of the app's own stands before each prompt
    wraps_prompts = False  # whether tokens of the task's own follow a prompt, and then its answer
    answer_separator = ""  # what a reader is shown between a prompt and what is written after it
    length: int  # the most tokens that a model reads
    end: int = -1  # the token that ends a line of the text; negative if there is none

    @property
    def generates(self) -> bool:
        return False

    def default_answer_index(self, solved: Batch) -> int:
        """The last that is scored. The first has only one token to go on."""
        return solved.at.size - 1 - int(solved.scored[0, ::-1].argmax())

    @property
    @abstractmethod
    def characters_per_token(self) -> float: ...

    @property
    def most_written(self) -> int:
        """The tokens that are written unless more are asked for: a line or a paragraph."""
        if self.by_lines:
            return self.length
        return max(1, round(_PARAGRAPH / self.characters_per_token))

    @property
    def suggested_prompt(self) -> str:
        """What stands in for an empty prompt, where a model has never been given one."""
        return ""

    @property
    def input_only_tokens(self) -> list[int]:
        """The tokens that only serve for reading."""
        return []

    @abstractmethod
    def prompt_tokens(self, text: str) -> list[int]:
        """What a model is given; never nothing."""

    def answer_tokens(self, prompt: str, answer: str) -> list[int]:
        """Those that follow `prompt_tokens(prompt)`, with the end if the task has one."""
        tokens = self.prompt_tokens(answer)[self.has_start :] if answer else []
        return [*tokens, self.end] if self.end >= 0 else tokens

    def prompts(self, random: Random, count: int, held_out: bool) -> list[Prompt]:
        """Random ones from one side of the split. A plain text is written from nothing."""
        return [Prompt("")] * count

    def comparisons(self, held_out: bool) -> list[Comparison]:
        """All that one side of the split has. Only a table with rejected answers has any."""
        return []

    @abstractmethod
    def prompt_of(self, tokens: Sequence[int]) -> str:
        """The inverse of `prompt_tokens`."""

    @abstractmethod
    def seen(self, tokens: Sequence[int]) -> Sequence[int]:
        """The last of them, as many as a writing model is given."""

    @abstractmethod
    def continuation(self, prompt: str, tokens: Sequence[int], given: int) -> str:
        """The text of the tokens after the prompt's, which are the first so many."""

    def is_end(self, token: int) -> bool:
        """Whether writing stops once it has been written."""
        return token == self.end

    def without_end(self, written: Sequence[int]) -> Sequence[int]:
        """The written tokens that are part of the text."""
        return written[:-1] if written and self.is_end(written[-1]) else written

    def check_prompt(self, prompt: str) -> None:
        """Raises `BadInputError` if a model cannot read it at all."""

    def copied(self, prompt: str, written: str, tokens: Sequence[int]) -> TextSpans:
        """What the training text is known to have word for word."""
        return ()

    def unknown_in(self, prompt: str) -> str:
        """A sentence on what the model cannot read in a prompt; empty if it can read all."""
        return ""

    def note_on(self, prompt: str) -> str:
        """What to tell whoever has typed it. Unlike `unknown_in`, it need not make it unusable."""
        return self.unknown_in(prompt)


class Corpus(Language[Spec]):
    """A text with a training part and a held-out part, whichever tokens it is cut into."""

    has_own_split = True

    @property
    @abstractmethod
    def passages(self) -> list[Passage]:
        """What the race's held-out rows are scored on."""

    @property
    @abstractmethod
    def training_text(self) -> str: ...

    @abstractmethod
    def per_character(self, loss: float) -> float:
        """A held-out loss per token, as one that other kinds of token can be compared with."""

    def copied_spans(self, prompt: str, written: str, last_line: str) -> TextSpans:
        """For `copied`. The `last_line` is spelt as the training text would have it."""
        text = prompt + written
        if self.by_lines:
            is_copy = f"\n{last_line}\n" in self.training_text
            return ((text.rfind("\n") + 1, len(text)),) if is_copy else ()
        found: list[tuple[int, int]] = []
        for end in range(max(_COPIED, len(prompt) + 1), len(text) + 1, 5):
            if text[end - _COPIED : end] in self.training_text:
                joins = found and found[-1][1] >= end - _COPIED
                found.append((found.pop()[0] if joins else end - _COPIED, end))
        return tuple(found)


def as_language(task: Task[TaskSpec]) -> Language[TaskSpec]:
    if not isinstance(task, Language):
        raise BadInputError(
            f'only a model trained on a text can write, and this task is "{task.spec.kind}". '
            'Try the lesson "names", or a text file of your own.'
        )
    return task
