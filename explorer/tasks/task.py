"""What a task is, and the batches that it makes."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from explorer.spec import limits
from explorer.spec.fields import did_you_mean
from explorer.spec.prepared import Prepared
from explorer.spec.problems import BadInputError
from explorer.spec.shape import Shape
from explorer.spec.task import Sized, TaskSpec
from explorer.tasks.hashing import fingerprints

Ints = NDArray[np.int64]
Random = np.random.Generator
Spec = TypeVar("Spec", bound=TaskSpec, covariant=True)

PAD = -1  # a token past the end of a short row
UNSCORED = -1  # a target that does not count
CUE, SOURCE = 1, 2  # an input that says where to look; an input that holds the answer
HELD_OUT_SHARE = 0.2
DIFFERENT_FORM_REASON = (
    "its inputs or answers have another form than in training"  # said of a test set
)
SWAPS = 4  # other tokens tried at each position, for the influence map


@dataclass(frozen=True)
class Batch:
    """Inputs with their answers. Short rows end in `PAD` and `UNSCORED`."""

    tokens: Ints  # (rows, length, fields)
    targets: Ints  # (rows, answers)
    at: Ints  # (rows, answers): the input position at which each answer is read

    def __len__(self) -> int:
        return len(self.tokens)

    def __getitem__(self, rows: Any) -> "Batch":
        return Batch(self.tokens[rows], self.targets[rows], self.at[rows])

    @property
    def scored(self) -> NDArray[np.bool_]:
        return self.targets >= 0

    def trimmed(self) -> "Batch":
        """Without the padding that every row has."""
        length = answers = int((self.tokens[:, :, 0] != PAD).sum(axis=1).max())
        if self.at.shape[1] != self.tokens.shape[1]:  # answers are not read at every position
            answers = int(np.flatnonzero(self.scored.any(axis=0)).max(initial=0)) + 1
        return Batch(self.tokens[:, :length], self.targets[:, :answers], self.at[:, :answers])

    def row(self, index: int) -> Ints:
        """One input without its padding: (length, fields)."""
        tokens: Ints = self.tokens[index, self.tokens[index, :, 0] != PAD]
        return tokens


def rows_by_length(tokens: Ints) -> Iterator[tuple[Ints, int]]:
    """The rows that have each length."""
    lengths = (tokens[:, :, 0] != PAD).sum(axis=1)
    for length in np.unique(lengths):
        yield np.flatnonzero(lengths == length), int(length)


def padded_rows(rows: Sequence[Any], length: int) -> Ints:
    """Rows of one-field tokens, as one array."""
    tokens = np.full((len(rows), length, 1), PAD, dtype=np.int64)
    for index, row in enumerate(rows):
        tokens[index, : len(row), 0] = row
    return tokens


def distinct_numbers(random: Random, rows: int, count: int, among: int) -> Ints:
    """For each row, `count` different numbers below `among`, in random order."""
    return np.argsort(random.random((rows, among)), axis=1)[:, :count]


def numerals(count: int) -> tuple[str, ...]:
    return tuple(map(str, range(count)))


def letters(count: int) -> tuple[str, ...]:
    """a to z, then aa, ab and so on."""

    def name(index: int) -> str:
        return (name(index // 26 - 1) if index >= 26 else "") + chr(ord("a") + index % 26)

    return tuple(map(name, range(count)))


class Task(ABC, Generic[Spec]):
    """A source of inputs that knows the right answer for each.

    The answers of an input are read at its last positions, one answer to a position. Those of a
    `sequence` are numbered on from the end of the input.
    """

    pooled: bool = False  # one answer for the whole sequence
    sequence: bool = False  # answers follow the input, and the last class ends them
    next_token: bool = False  # answers are the following tokens
    is_test: bool = False  # a test set, numbered as training is and without what that has seen
    last_answer_is_result: ClassVar[bool] = (
        False  # its last answer is the result; the others are working
    )
    writes: ClassVar[bool] = False  # it is a text
    has_open_end: ClassVar[bool] = False  # the model's own last answer stands in for the right one
    held_out_repeats: ClassVar[bool] = False  # its held-out rows are random tokens that stand twice
    has_own_split: ClassVar[bool] = False  # with `draw_from_split`, since its inputs overlap
    augmentations: tuple[str, ...] = ()  # the rearrangements that give valid inputs
    order_matters: ClassVar[bool] = True  # false where a model blind to order can solve it

    fields: tuple[tuple[str, ...], ...]  # the names of the tokens, for each field
    classes: tuple[str, ...]  # the names of the answers

    def __init__(self, spec: Spec) -> None:
        self.spec = spec

    @classmethod
    def of(cls, spec: Any) -> "Task[TaskSpec]":
        """The task for these settings, which may be of another class than this."""
        return cls(spec)

    @abstractmethod
    def draw(self, random: Random, rows: int, size: int) -> Ints:
        """Random inputs: (rows, length, fields)."""

    @abstractmethod
    def solve(self, tokens: Ints) -> Ints:
        """The answers to unpadded inputs: (rows, answers), `UNSCORED` where there is none."""

    @abstractmethod
    def needs(self, tokens: Ints) -> Ints:
        """For one input, what each answer depends on: (answers, length) of 0, `CUE`, `SOURCE`."""

    def holds_answer(self, tokens: Ints) -> NDArray[np.bool_]:
        """(answers, length): every token that a head could read an answer from."""
        held: NDArray[np.bool_] = self.needs(tokens) == SOURCE
        return held

    def every_input(self) -> Ints | None:
        """All inputs, padded, where the task is a list of them."""
        return None

    @property
    def prepared(self) -> Prepared | None:
        """Its tokens and its split, where they are worked out once from a user's data."""
        return None

    @property
    def fixed_held_out(self) -> Batch | None:
        """What models are measured on, where that is settled and need not be drawn."""
        return None

    def suggested_example(self, index: int) -> Ints | None:
        """An example to show, where the held-out ones are not fit for that."""
        return None

    def contrasts(self, tokens: Ints, answer: int) -> list[Ints] | None:
        """Second examples for patching, where they cannot be found from the right answers."""
        return None

    def default_answer_index(self, solved: Batch) -> int:
        """The one of an example's answers that is looked at first."""
        return int(solved.scored[0].argmax())

    def draw_from_split(self, random: Random, rows: int, held_out: bool) -> Ints:
        """Padded inputs for training or held out from it, for a text or a list."""
        raise NotImplementedError

    def examples_from_split(self, random: Random, rows: int, held_out: bool) -> Batch:
        """The same with their answers."""
        return self.batch(self.draw_from_split(random, rows, held_out))

    def task_for_test_set(self, other: TaskSpec) -> "Task[TaskSpec] | None":
        """A test set's task, cut and numbered as this one is; None if it does that by itself."""
        return None

    def independent_rows(self, batch: Batch) -> int:
        """How many of the rows that it is scored on are not alike."""
        return len(np.unique(fingerprints(batch.tokens)))

    def trivial_guesses(self, tokens: Ints) -> dict[str, Ints]:
        """Answers to unpadded inputs by strategies that are trivial on this task, by name."""
        return {}

    def input_problem(self, tokens: Ints) -> str:
        """Why a typed input is not one of this task's; empty if it is."""
        return ""

    @property
    def explanation(self) -> str:
        return type(self.spec).__doc__ or ""

    @property
    def notes(self) -> list[str]:
        """What the user should know about how their data was read, as sentences."""
        return []

    @property
    def example_count(self) -> int | None:
        """How many examples it has, where they can be counted."""
        inputs = self.every_input()
        return None if inputs is None else len(inputs)

    @property
    def generates(self) -> bool:
        """Whether a prompt has one right continuation, whose answers are numbered as its tokens."""
        return self.next_token

    @cached_property
    def sizes(self) -> range:
        """The sizes trained on."""
        if isinstance(self.spec, Sized):
            return range(self.spec.min_length or self.spec.size, self.spec.size + 1)
        return range(1)

    @cached_property
    def shape(self) -> Shape:
        longest = self.draw(np.random.default_rng(0), 1, self.sizes[-1])
        return Shape(
            length=longest.shape[1],
            answers=self.answer_count(longest.shape[1]),
            vocabulary=tuple(map(len, self.fields)),
            classes=len(self.classes),
            pooled=self.pooled,
            next_token=self.next_token,
            augmentations=self.augmentations,
            sequence=self.sequence,
            writes=self.writes,
            answers_are_tokens=self.fields == (self.classes,),
            padded=self.has_short_rows,
        )

    @property
    def has_short_rows(self) -> bool:
        """Whether its inputs differ in length."""
        return len(self.sizes) > 1

    def answer_count(self, length: int) -> int:
        """How many of an input's last positions have an answer."""
        return 1 if self.pooled else length

    def batch(self, tokens: Ints) -> Batch:
        """Solve inputs of any lengths."""
        shape = len(tokens), self.answer_count(tokens.shape[1])
        targets, at = np.full(shape, UNSCORED), np.zeros(shape, dtype=np.int64)
        for rows, length in rows_by_length(tokens):
            count = self.answer_count(length)
            targets[rows, :count] = self.solve(tokens[rows, :length])
            within = np.minimum(np.arange(shape[1]) + length - count, length - 1)
            at[rows] = np.arange(shape[1]) + length if self.sequence else within
        return Batch(tokens, targets, at)

    def one(self, tokens: Ints) -> Batch:
        """A single input, solved. A sequence that is known stops at its end."""
        batch = self.batch(tokens[None])
        count = (self.sequence and int(batch.scored.sum())) or None
        return Batch(batch.tokens, batch.targets[:, :count], batch.at[:, :count])

    def right_answers(self, tokens: Ints) -> Ints:
        """To show with a single input. Those that belong to tokens end at its last one."""
        answers: Ints = self.one(tokens).targets[0]
        return answers

    @property
    def rows_per_block(self) -> int:
        """Examples are made this many at a time, which costs far less than a batch at a time."""
        return max(64, min(1024, 32_768 // self.shape.length))

    def draw_any_size(self, random: Random, rows: int) -> Ints:
        """Padded inputs of all the trained sizes, from either side of the split."""
        sizes = random.integers(self.sizes[0], self.sizes[-1] + 1, size=rows)
        tokens = np.full((rows, self.shape.length, len(self.fields)), PAD, dtype=np.int64)
        for size in np.unique(sizes):
            drawn = self.draw(random, int((sizes == size).sum()), int(size))
            tokens[sizes == size, : drawn.shape[1]] = drawn
        return tokens

    def is_held_out(self, tokens: Ints) -> NDArray[np.bool_]:
        """Whether each input is kept from training.

        A hash of its tokens decides, so the split holds however small the task is and however
        long training runs. A task whose inputs overlap must override this.
        """
        return fingerprints(tokens) <= self._largest_held_out_hash

    def is_unseen(self, tokens: Ints) -> NDArray[np.bool_]:
        """Whether each input, which may be another task's, is sure not to occur in training."""
        if self._input_hashes is not None:
            return self.is_held_out(tokens) | ~np.isin(fingerprints(tokens), self._input_hashes)
        longer: NDArray[np.bool_] = (tokens[:, :, 0] != PAD).sum(axis=1) > self.shape.length
        return self.is_held_out(tokens) | longer

    @cached_property
    def _input_hashes(self) -> NDArray[np.uint64] | None:
        """The hashes of all inputs, where the task is a list of them."""
        inputs = self.every_input()
        return None if inputs is None else fingerprints(inputs)

    @cached_property
    def _largest_held_out_hash(self) -> np.uint64:
        """The largest hash that is held out. It comes from real inputs, so both sides have one."""
        if (hashes := self._input_hashes) is None:
            sample = self.batch(self.draw_any_size(np.random.default_rng(0), self.rows_per_block))
            hashes = fingerprints(sample.tokens[sample.scored.any(axis=1)])
        hashes = np.unique(hashes)
        if len(hashes) < 2:
            raise BadInputError(
                "too few inputs have an answer to hold some out. Make the task larger."
            )
        return np.uint64(hashes[max(0, round(HELD_OUT_SHARE * len(hashes)) - 1)])

    def rearrange(self, how: str, tokens: Ints, random: Random) -> Ints:
        """Unpadded inputs, each shifted, mirrored or shuffled at random."""
        rows, length, _ = tokens.shape
        order = np.broadcast_to(np.arange(length), (rows, length))
        if how == "shift":
            order = (order + random.integers(length, size=(rows, 1))) % length
        elif how == "mirror":
            order = np.where(random.random((rows, 1)) < 0.5, order, order[:, ::-1])
        else:
            order = distinct_numbers(random, rows, length, length)
        return np.take_along_axis(tokens, order[:, :, None], axis=1)

    def alternative_tokens(self, tokens: Ints, position: int) -> Ints:
        """The other tokens that may stand at a position of one input: (count, fields)."""
        return tokens_with_other_values(tokens[position], 0, range(len(self.fields[0])))

    def names(self, tokens: Ints) -> list[str]:
        return [self.fields[0][token] for token in tokens[:, 0]]

    def text(self, tokens: Ints) -> str:
        return " ".join(self.names(tokens))

    def split_typed_text(self, text: str) -> list[str]:
        """Cut typed text into tokens. Single characters need no spaces between them."""
        words = re.split(r"[\s,;]+", text.strip(" ,;\t\r\n"))
        if all(len(name) == 1 for name in self.fields[0]):
            return list("".join(words))
        return [word for word in words if word]

    def parse_token(self, word: str) -> list[int]:
        """A typed word as a number for each field."""
        return [self.token_number(word, 0)]

    def token_number(self, name: str, field: int) -> int:
        known = self.fields[field]
        for spelling in (name, name.lower()):
            if spelling in known:
                return known.index(spelling)
        raise BadInputError(
            f'"{name[:30]}" is not a token of this task. {did_you_mean(name, known)}'
        )

    def parse(self, text: str) -> Ints:
        """Read a typed input: (length, fields)."""
        words = self.split_typed_text(text[: 64 * limits.LENGTH])
        if not words:
            raise BadInputError("The example is empty. Type some tokens.")
        if len(words) > limits.LENGTH:
            raise BadInputError(f"An example may have at most {limits.LENGTH:,} tokens.")
        tokens = np.array([self.parse_token(word) for word in words], dtype=np.int64)
        if fault := self.input_problem(tokens):
            raise BadInputError(fault)
        return tokens


def tokens_with_other_values(token: Ints, field: int, values: Sequence[int] | Ints) -> Ints:
    """Copies of a token with each other value in one field."""
    changed = np.array(values, dtype=np.int64)
    changed = changed[changed != token[field]]
    copies = np.tile(token, (len(changed), 1))
    copies[:, field] = changed
    return copies


def commonest(values: Ints, count: int) -> Ints:
    """The commonest of each row's values, which lie below `count`; the least, in a tie."""
    found: Ints = count_per_row(values, count).argmax(axis=1)
    return found


def count_per_row(values: Ints, count: int) -> Ints:
    """How often each value below `count` occurs in each row."""
    cells = values + count * np.arange(len(values))[:, None]
    return np.bincount(cells.ravel(), minlength=count * len(values)).reshape(-1, count)
