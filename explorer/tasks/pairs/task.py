"""Writing the answer to a prompt, whichever tokens the two are cut into."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from explorer.spec import limits
from explorer.spec.problems import BadInputError, CannotTestError
from explorer.spec.task import TaskSpec
from explorer.tasks.cutting import NEWLINE, as_typed
from explorer.tasks.language import Comparison, Language, Prompt
from explorer.tasks.notes import counted, quoted_list
from explorer.tasks.pairs.prepared import PreparedPairs
from explorer.tasks.pairs.preparing import prepared_test_pairs
from explorer.tasks.pairs.reading import Pair, tidied
from explorer.tasks.scoring import HELD_OUT_ROWS
from explorer.tasks.tables.settings import TableSettings
from explorer.tasks.task import PAD, UNSCORED, Batch, Ints, Random, padded_rows

ARROW = "→"  # between the prompt and the answer of a typed example
_SCORED_CHARACTERS = 16_000  # long rows are scored in smaller numbers, so that measuring is quick
_FEWEST_SCORED_ROWS = 32
_MOST_CONTRASTS = 24
_LEAST_WRITTEN = 24  # tokens that an answer may have, however short the table's are


class Row(NamedTuple):
    """A pair in a model's tokens."""

    pair: Pair
    tokens: tuple[int, ...]  # the prompt's and then the answer's, without the end
    given: int  # how many of them are the prompt's


class Pairs(Language[TableSettings]):
    """An input is a prompt and its answer. Only the answer's tokens and its end are scored.

    The prompt and the answer are cut into tokens apart, so that no token belongs to both, and a
    prompt has the same tokens in training as when a model writes after it.
    """

    has_own_split = has_start = by_lines = wraps_prompts = has_short_rows = True
    answer_separator = f" {ARROW} "
    longest_example = limits.LENGTH  # in tokens, of those that are typed

    def _use_pairs(self, pairs: PreparedPairs, positions: int) -> None:
        """Cut every row into tokens, and leave out those with more than the model's positions."""
        self.pairs, self.is_test = pairs, not pairs.training
        self.most_tokens = min(pairs.most_tokens, positions)
        self._too_long: list[Pair] = []
        training, held_out = self._fitting_rows(pairs.training), self._fitting_rows(pairs.held_out)
        if not held_out or not (training or self.is_test):
            fault = f"too few of its rows fit into {self.most_tokens:,} tokens"
            if self.is_test:
                raise CannotTestError(fault)
            raise BadInputError(f"{fault}. {self._remedy_for_long_rows}")
        self._rows = training + held_out
        self._training = training[: self.spec.examples or None]
        self._held_out = held_out
        rejected = self._fitting_rejected(self._rows)
        self._comparable = set(rejected)
        every = [*self._rows, *rejected.values()]
        self.longest_row = max(len(row.tokens) for row in every)
        # With its end, an answer has one more token than its row holds of it.
        self.longest_answer = max(len(x.tokens) - x.given for x in every) + 1

    def _row(self, pair: Pair) -> Row:
        prompt = self.prompt_tokens(pair.prompt)
        answer = self.answer_tokens(pair.prompt, pair.answer)[:-1] if pair.answer else []
        return Row(pair, (*prompt, *answer), len(prompt))

    def _fitting_rows(self, pairs: Sequence[Pair]) -> list[Row]:
        rows = list(map(self._row, pairs))
        self._too_long += [row.pair for row in rows if len(row.tokens) > self.most_tokens]
        return [row for row in rows if len(row.tokens) <= self.most_tokens]

    def _fitting_rejected(self, rows: Sequence[Row]) -> dict[Pair, Row]:
        pairs = (row.pair for row in rows if row.pair.rejected)
        worse = {pair: self._row(Pair(pair.prompt, pair.rejected)) for pair in pairs}
        return {pair: row for pair, row in worse.items() if len(row.tokens) <= self.most_tokens}

    @property
    def _remedy_for_long_rows(self) -> str:
        if self.most_tokens < self.pairs.most_tokens:
            return "The model reads no more at once, so shorten the rows, or use another start."
        if self.most_tokens < limits.LENGTH:
            return "Raise the task's length."
        return 'Shorten them, or use tokens = "words".'

    @abstractmethod
    def for_test_set(self, pairs: PreparedPairs) -> "Pairs":
        """The task of a test set's rows, in the same tokens."""

    def task_for_test_set(self, other: TaskSpec) -> "Pairs | None":
        if not isinstance(other, TableSettings):
            return None
        return self.for_test_set(prepared_test_pairs(self.spec.with_own_tokens(), other))

    @property
    def prepared(self) -> PreparedPairs:
        return self.pairs

    @cached_property
    def scored(self) -> list[Row]:
        """The held-out rows that it is measured on."""
        return self._usually_scored()

    def _usually_scored(self) -> list[Row]:
        """Each prompt with each of its answers once."""
        rows = list({row.pair[:2]: row for row in self._held_out}.values())[:HELD_OUT_ROWS]
        sizes = np.cumsum([len(row.pair.prompt) + len(row.pair.answer) for row in rows])
        return rows[: max(_FEWEST_SCORED_ROWS, int((sizes <= _SCORED_CHARACTERS).sum()))]

    # Batches

    @cached_property
    def training_rows(self) -> list[tuple[int, ...]]:
        return [row.tokens for row in self._training]

    @cached_property
    def held_out_rows(self) -> list[tuple[int, ...]]:
        return [row.tokens for row in self.scored]

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        return self.draw_from_split(random, rows, held_out=self.is_test)

    def draw_from_split(self, random: Random, rows: int, held_out: bool) -> Ints:
        """No row comes again until every other has come."""
        side = self.held_out_rows if held_out else self.training_rows
        rounds = [random.permutation(len(side)) for _ in range(0, rows, len(side))]
        return padded_rows([side[i] for i in np.concatenate(rounds)[:rows]], self.longest_row)

    @cached_property
    def fixed_held_out(self) -> Batch:
        return self.batch(padded_rows(self.held_out_rows, self.longest_row))

    def independent_rows(self, batch: Batch) -> int:
        return len({self.pairs.likeness.key(row.pair.prompt) for row in self.scored})

    @abstractmethod
    def prompt_length(self, tokens: list[int]) -> int:
        """How many of an input's tokens are its prompt's."""

    def solve(self, tokens: Ints) -> Ints:
        """Each token of an answer is predicted at the one before it, and the end at its last."""
        targets = np.full(tokens.shape[:2], UNSCORED)
        for target, row in zip(targets, tokens[:, :, 0].tolist(), strict=True):
            given = self.prompt_length(row)
            if given < len(row):
                target[given - 1 :] = [*row[given:], self.end]
        return targets

    def answer_count(self, length: int) -> int:
        return min(self.longest_answer, max(1, length - 1))

    def batch(self, tokens: Ints) -> Batch:
        """Answers are read from the prompt's last token on, so no logits are spent on a prompt."""
        lengths = (tokens[:, :, 0] != PAD).sum(axis=1)
        solved = [self.solve(row[None, :n])[0] for row, n in zip(tokens, lengths, strict=True)]
        answers = [targets[targets != UNSCORED] for targets in solved]
        counts = np.array([max(1, len(answer)) for answer in answers])
        width = max(self.answer_count(tokens.shape[1]), int(counts.max()))
        at = np.minimum((lengths - counts)[:, None] + np.arange(width), lengths[:, None] - 1)
        return Batch(tokens, padded_rows(answers, width)[:, :, 0], at)

    # Prompts

    def prompts(self, random: Random, count: int, held_out: bool) -> list[Prompt]:
        side = self._held_out if held_out else self._training
        order = np.resize(random.permutation(len(side)), count)
        return [Prompt(side[index].pair.prompt, side[index].pair.answer) for index in order]

    def comparisons(self, held_out: bool) -> list[Comparison]:
        side = self._held_out if held_out else self._training
        return [Comparison(*row.pair) for row in side if row.pair in self._comparable]

    def answers_to(self, prompt: str) -> list[str]:
        """Those that the table has."""
        return self._answers.get(tidied(prompt), [])

    @cached_property
    def _answers(self) -> dict[str, list[str]]:
        answers: dict[str, list[str]] = {}
        for row in self._rows:
            answers.setdefault(row.pair.prompt, []).append(row.pair.answer)
        return answers

    @property
    def suggested_prompt(self) -> str:
        return self.scored[0].pair.prompt

    @property
    def most_written(self) -> int:
        return max(2 * self.longest_answer, _LEAST_WRITTEN)

    # Examples

    def one(self, tokens: Ints) -> Batch:
        return self.batch(tokens[None]).trimmed()

    def default_answer_index(self, solved: Batch) -> int:
        return 0

    def needs(self, tokens: Ints) -> Ints:
        return np.zeros((self.one(tokens).at.size, len(tokens)), dtype=np.int64)

    def contrasts(self, tokens: Ints, answer: int) -> list[Ints]:
        """With the prompt of another row that has as many tokens, the most alike first.

        Rows that give this answer a different token come before those that do not.
        """
        own = tokens[:, 0].tolist()
        given = self.prompt_length(own)
        wanted = own[given + answer : given + answer + 1]

        def rank(row: Row) -> tuple[bool, int]:
            agrees = list(row.tokens[given + answer : given + answer + 1]) == wanted
            return agrees, sum(x != y for x, y in zip(row.tokens[:given], own, strict=False))

        others = [row for row in self._rows[-2000:] if row.given == given]
        prompts = dict.fromkeys(row.tokens[:given] for row in sorted(others, key=rank))
        changed = [[*prompt, *own[given:]] for prompt in prompts if list(prompt) != own[:given]]
        found = [np.array(each, dtype=np.int64)[:, None] for each in changed[:_MOST_CONTRASTS]]
        return found or self._with_one_token_changed(tokens)

    @abstractmethod
    def _with_one_token_changed(self, tokens: Ints) -> list[Ints]:
        """Copies of an input, each with another token somewhere in its prompt."""

    def text(self, tokens: Ints) -> str:
        row = tokens[:, 0].tolist()
        given = self.prompt_length(row)
        prompt = self.prompt_of(row[:given])
        text = prompt + self.answer_separator + self.continuation(prompt, row, given)
        return text.rstrip(" ").replace("\n", NEWLINE)

    def parse(self, text: str) -> Ints:
        """Read "prompt → answer". A prompt alone gets the table's answer, if it has one."""
        typed = as_typed(text[: 64 * limits.LENGTH]).strip()
        if not typed.strip(f" {ARROW}"):
            raise BadInputError("The example is empty. Type a prompt.")
        row = self._rows_by_text.get(typed)
        if row is None:
            prompt, arrow, answer = typed.rpartition(ARROW)
            pair = Pair(prompt, answer.strip()) if arrow else Pair(typed, "")
            row = self._row(pair)
        if len(row.tokens) > self.longest_example:
            raise BadInputError(
                f"An example may have at most {self.longest_example:,} tokens, and this one has "
                f"{len(row.tokens):,}. Shorten it."
            )
        return np.array(row.tokens, dtype=np.int64)[:, None]

    @cached_property
    def _rows_by_text(self) -> dict[str, Row]:
        """By a prompt alone, and by the text of a held-out example, whose cells may have arrows."""
        shown = {as_typed(self.text(np.array(x.tokens)[:, None])): x for x in self.scored}
        return {row.pair.prompt: row for row in self._rows} | shown

    # Words

    @property
    def example_count(self) -> int:
        return len(self._rows)

    @cached_property
    def characters_per_token(self) -> float:
        characters = sum(len(row.pair.answer) + 1 for row in self.scored)
        return characters / sum(len(row.tokens) - row.given + 1 for row in self.scored)

    def per_character(self, loss: float) -> float:
        """Of the answers, with each one's end as a character."""
        return loss / self.characters_per_token

    @cached_property
    def best_guess(self) -> float:
        """The share of the scored rows that the commonest training answer gets wholly right."""
        answers = Counter(row.pair.answer for row in self._training)
        usual = max(answers, key=answers.__getitem__, default="")
        return sum(row.pair.answer == usual for row in self.scored) / len(self.scored)

    @property
    def explanation(self) -> str:
        compared = f", {len(self._comparable):,} with a rejected answer" if self._comparable else ""
        return (
            f"Write the answer to a prompt: {counted(self.example_count, 'row')}{compared}, and "
            f"{len(self._held_out):,} held out. Only the answer and its end are scored."
        )

    @property
    def notes_on_long_rows(self) -> list[str]:
        notes, limit = [], f"more than {self.most_tokens:,} tokens"
        if self._too_long:
            notes.append(
                f"Left out {counted(len(self._too_long), 'row')} of {limit} "
                f"({quoted_list((pair.prompt for pair in self._too_long), 2)}). "
                + self._remedy_for_long_rows
            )
        if lost := sum(bool(row.pair.rejected) for row in self._rows) - len(self._comparable):
            notes.append(f"Left out {counted(lost, 'rejected answer')} in a row of {limit}.")
        return notes
