"""Prompts and answers in a published model's tokens."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import accumulate, takewhile

import numpy as np

from explorer.spec.pretrained import PretrainedModel
from explorer.spec.problems import BadInputError
from explorer.spec.shape import Shape
from explorer.tasks.pairs.prepared import PreparedPairs
from explorer.tasks.pairs.reading import Pair, tidied
from explorer.tasks.pairs.task import Pairs, Row
from explorer.tasks.published import ANSWERS, PublishedLanguage
from explorer.tasks.tables.settings import TableSettings
from explorer.tasks.task import UNSCORED, Batch, Ints

CUE = "\nAnswer:"
_SCORED_TOKENS, _FEWEST_SCORED_ROWS = 1000, 16


class PairsInPublishedTokens(Pairs, PublishedLanguage[TableSettings]):
    """A row is the start token, the prompt, "Answer:" on a new line, and the answer after a space.

    The space gives an answer's first word the token that it has in a prompt, so that a model can
    copy it. With a chat template, a row is a user's turn and the assistant's.
    """

    def __init__(self, spec: TableSettings, pairs: PreparedPairs, model: PretrainedModel) -> None:
        super().__init__(spec, model, chats=True)
        self.answer_separator = Pairs.answer_separator
        self.end = self._ends[0] if self._ends else self.start
        self._closing: list[int] = []  # the tokens that end every prompt
        if self.chat:
            one, other = (self.chat.prompt_tokens(text)[::-1] for text in ("a", "1"))
            shared = takewhile(lambda both: both[0] == both[1], zip(one, other, strict=False))
            self._closing = [token for token, _ in shared][::-1]
        elif not self.absence:
            self._closing = [self.start]  # for a tokenizer of a few words, which lacks the cue
            with suppress(BadInputError):
                self._closing = self.encode(CUE) or self._closing
        self._use_pairs(pairs, pairs.most_tokens if self.absence else self.context)
        # Where two rows differ only in which cue ends the prompt, the earlier one does.
        longest_first = sorted(self._rows, key=lambda row: -row.given)
        self._prompt_lengths = {row.tokens: row.given for row in longest_first}

    def for_test_set(self, pairs: PreparedPairs) -> Pairs:
        return PairsInPublishedTokens(self.spec, pairs, self.model)

    def _row(self, pair: Pair) -> Row:
        """While the model is absent, a row stands in, so that the experiment can be opened."""
        if self.absence:
            return Row(pair, (self.start,) * 3, 2)
        row = super()._row(pair)
        if row.given == 1:  # `prompt_tokens` hides why it could not read the prompt
            self.check_prompt(pair.prompt)
        return row

    @cached_property
    def scored(self) -> list[Row]:
        """The first of those that a small model is scored on, since every token is slow to read."""
        rows = self._usually_scored()
        totals = accumulate(len(row.tokens) for row in rows)
        return rows[: max(_FEWEST_SCORED_ROWS, sum(total <= _SCORED_TOKENS for total in totals))]

    @cached_property
    def shape(self) -> Shape:
        return self.model.shape(self.longest_row, self.longest_answer)

    def _given(self, prompt: str) -> list[int]:
        if self.chat:
            return self.chat.prompt_tokens(tidied(prompt))
        return [self.start, *self.encode_as_text(tidied(prompt)), *self._closing]

    def answer_tokens(self, prompt: str, answer: str) -> list[int]:
        if self.chat:
            return self.chat.answer_tokens(answer)
        return [*self.encode_as_text(" " + answer), self.end]

    def prompt_length(self, tokens: list[int]) -> int:
        """A cell may hold the cue too, so only the table can say where its own prompts end."""
        if known := self._prompt_lengths.get(tuple(tokens)):
            return known
        size = len(self._closing)
        places = range(len(tokens), size, -1)
        return next((n for n in places if tokens[n - size : n] == self._closing), len(tokens))

    def prompt_of(self, tokens: Sequence[int]) -> str:
        size = len(self._closing)
        if not self.chat and size and list(tokens[-size:]) == self._closing:
            tokens = tokens[:-size]
        return super().prompt_of(tokens)

    def continuation(self, prompt: str, tokens: Sequence[int], given: int) -> str:
        if self.chat or not self._tokenizer:
            return super().continuation(prompt, tokens, given)
        return self._tokenizer.decode(tokens[given:]).removeprefix(" ")

    def is_end(self, token: int) -> bool:
        return token == self.end or token in self._ends

    def without_end(self, written: Sequence[int]) -> Sequence[int]:
        return written[:-1] if written and self.is_end(written[-1]) else written

    def one(self, tokens: Ints) -> Batch:
        """With only the first few of its answers, since each is slow to read."""
        batch = super().one(tokens)
        return Batch(batch.tokens, batch.targets[:, :ANSWERS], batch.at[:, :ANSWERS])

    def right_answers(self, tokens: Ints) -> Ints:
        """All of them, since no model reads them out. A row that was cut off has no end there."""
        answers: Ints = self.solve(tokens[None])[0]
        long = (i for i, row in enumerate(self.scored) if len(row.tokens) > self.longest_example)
        if any(np.array_equal(tokens, self.suggested_example(index)) for index in long):
            answers[-1] = UNSCORED
        return answers

    def suggested_example(self, index: int) -> Ints:
        """Of a row that is too long for the maps, the prompt's end and the answer's beginning."""
        row = self.scored[index % len(self.scored)]
        is_whole = len(row.tokens) <= self.longest_example
        return self.as_example(row.tokens if is_whole else row.tokens[: row.given + ANSWERS])

    def _with_one_token_changed(self, tokens: Ints) -> list[Ints]:
        given = self.prompt_length(tokens[:, 0].tolist())
        found = []
        for position in range(given - len(self._closing) - 1, 0, -1)[:8]:
            if (other := self._next_of_same_form(int(tokens[position, 0]))) is not None:
                found.append(tokens.copy())
                found[-1][position] = other
        return found

    @cached_property
    def notes(self) -> list[str]:
        """Only those that the race's own notes lack."""
        notes = [self.chat_fault] if self.chat_fault else []
        if self.chat:
            notes.append("It reads each prompt in its chat template.")
        if len(self.scored) < len(self._usually_scored()):
            notes.append(f"To save time, it is scored on only {len(self.scored)} held-out rows.")
        return notes + self.notes_on_long_rows
