"""Predicting the next token of a text."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np

from explorer.spec import limits
from explorer.spec.fields import setting
from explorer.spec.problems import BadInputError
from explorer.spec.task import TABLE_SUFFIXES, FromFile, TaskSpec
from explorer.tasks.cutting import NEWLINE, UNKNOWN, as_typed, characters
from explorer.tasks.language import Language, Stretches
from explorer.tasks.notes import counted, quoted
from explorer.tasks.task import PAD, UNSCORED, Ints, Random, Task
from explorer.tasks.texts.corpora import corpus
from explorer.tasks.texts.split import Parts, split, tidied
from explorer.tasks.texts.vocabulary import Tokens, Vocabulary, chunks

_USUAL_SUB_WORDS = 512
_LITTLE_TEXT = 10_000  # tokens
_COPIED = 30  # characters of running text that must agree with the training text
_UNITS = {"characters": "character", "words": "word", "bpe": "sub-word"}


class TextSpec(FromFile):
    """Predict each next token of a text. A model that can do that can write."""

    title = "Text"
    rank = 16
    most_bytes = limits.TEXT_BYTES

    kind: Literal["text"] = "text"
    corpus: Literal["names", "stories"] = setting(
        "names", "The text, if there is no file: first names, or short stories.", when=("file", "")
    )
    by: Literal["lines", "stream"] = setting(
        "lines", "Whether each line is an item by itself, or the text runs on.", label="Read by"
    )
    tokens: Literal["characters", "words", "bpe"] = setting(
        "characters", "What a token is. BPE learns sub-words, by joining the commonest pairs."
    )
    length: int = setting(
        64,
        "The most tokens that a model sees at once.",
        2,
        limits.LENGTH,
        slider=(4, 256),
        log=True,
    )
    vocabulary: int = setting(
        0,
        f"The most different tokens; rarer ones become {UNKNOWN}. "
        f"Automatic is {_USUAL_SUB_WORDS} for BPE, and else the limit.",
        0,
        limits.VOCABULARY,
        slider=(32, limits.VOCABULARY),
        log=True,
        off="auto",
        advanced=True,
    )


@dataclass(frozen=True, eq=False)
class _Encoded:
    parts: Parts
    vocabulary: Vocabulary
    sides: tuple[Tokens, Tokens]  # for training, and held out


@lru_cache(maxsize=6)  # shared by the tasks that differ only in their other settings
def _encoded(text: str, by: str, tokens: str, most: int) -> _Encoded:
    parts = split(text, by)
    usual = _USUAL_SUB_WORDS if tokens == "bpe" else limits.VOCABULARY
    vocabulary = Vocabulary(parts.training, tokens, max(3, most or usual))
    sides = vocabulary.encode(parts.training), vocabulary.encode(parts.held_out)
    return _Encoded(parts, vocabulary, sides)


def _source(spec: TextSpec) -> str:
    return spec.contents if spec.file or spec.contents else corpus(spec.corpus)


class Text(Language[TextSpec]):
    """An input is a line after its newline, or a window of running text.

    A line's last answer is the next newline. A row of the full length may go on, so its last
    position has no answer.
    """

    splits_itself = True

    def __init__(self, spec: TextSpec, trained: "Text | None" = None) -> None:
        """A test set takes its tokens from the text that was `trained` on."""
        super().__init__(spec)
        self._is_test = bool(trained)
        if trained:
            self._own: _Encoded = trained._tested_on(_source(spec), spec.by)
        else:
            self._own = _encoded(_source(spec), spec.by, spec.tokens, spec.vocabulary)
        self.vocabulary, self.by_lines = self._own.vocabulary, spec.by == "lines"
        self.has_start = self.by_lines
        self.training, self.held_out = self._own.sides
        self.classes = self.vocabulary.names
        self.fields = (self.classes,)
        # Lines begin and end with a newline. Running text has no such token, and no end.
        self.end = (self.vocabulary.newline or 0) if self.by_lines else UNSCORED
        if self.by_lines:
            bounds = (np.flatnonzero(side == self.end) for side in self._own.sides)
            self._lengths = np.concatenate([np.diff(each).astype(np.int32) for each in bounds])
            self.length = min(spec.length, int(self._lengths.max()) + 1)
        else:
            self.length = min(spec.length, *map(len, self._own.sides))
            if self.length < 2:
                raise BadInputError("the text has too few tokens to hold some out.")
        self._longest_row = self.length - (self.by_lines and self._lengths.max() < spec.length)

    def _tested_on(self, text: str, by: str) -> _Encoded:
        """Of this task's own text, the held-out part; of any other, all that training lacks."""
        own = self._own
        if text == _source(self.spec):
            if by != self.spec.by:
                raise BadInputError("it is split in another way, so training has seen most of it")
            return own
        text = tidied(text, by)
        if by == "lines":
            seen = set(own.parts.training.split("\n"))
            text = "".join(f"\n{line}" for line in text.split("\n") if line not in seen) + "\n"
        elif text in own.parts.training or own.parts.training in text:
            raise BadInputError("training has seen this text")
        if len(text) < 2 or (by == "lines" and own.vocabulary.newline is None):
            raise BadInputError("it has no line that training does not")
        sides = own.sides[0], own.vocabulary.encode(text)
        return _Encoded(Parts(own.parts.training, text), own.vocabulary, sides)

    def tested_on(self, other: Task[TaskSpec]) -> Task[TaskSpec]:
        return Text(other.spec, self) if isinstance(other, Text) else other

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        return self.draw_side(random, rows, held_out=False)

    def draw_side(self, random: Random, rows: int, held_out: bool) -> Ints:
        """Held-out rows never overlap, so there may be fewer than were asked for."""
        text = self.held_out if held_out else self.training
        if self.by_lines:
            bounds = np.flatnonzero(text == self.end)
            count = len(bounds) - 1
        else:
            count = len(text) // self.length if held_out else len(text) - self.length + 1
        chosen = random.permutation(count)[:rows] if held_out else random.integers(count, size=rows)
        starts = bounds[chosen] if self.by_lines else chosen * (self.length if held_out else 1)
        ends = bounds[chosen + 1] if self.by_lines else starts + self.length
        at = starts[:, None] + np.arange(self._longest_row)
        tokens = np.where(at < ends[:, None], text.take(at, mode="clip"), PAD)
        return tokens[:, :, None].astype(np.int64)

    def solve(self, tokens: Ints) -> Ints:
        last = self.end if tokens.shape[1] < self.length else UNSCORED
        return np.hstack([tokens[:, 1:, 0], np.full((len(tokens), 1), last)])

    def needs(self, tokens: Ints) -> Ints:
        return np.zeros((len(tokens), len(tokens)), dtype=np.int64)

    @property
    def example_count(self) -> int:
        """Lines; or the windows that running text would fill."""
        if self.by_lines:
            return len(self._lengths)
        return sum(len(side) // self.length for side in self._own.sides)

    def seen(self, tokens: Sequence[int]) -> Sequence[int]:
        """Those that a writing model is given: its line, as far back as it has learned to look."""
        last = tokens[1 - self.length :]
        return last[max((i for i, token in enumerate(last) if token == self.end), default=0) :]

    @cached_property
    def unwritable(self) -> list[int]:
        unknown = self.vocabulary.unknown
        return [] if (self.training == unknown).any() else [unknown]

    @property
    def beginning(self) -> str:
        """Of the whole text, as it was understood."""
        return tidied(_source(self.spec)[:3000], self.spec.by).lstrip("\n")

    @property
    def training_text(self) -> str:
        return self._own.parts.training

    @cached_property
    def characters_per_token(self) -> float:
        held_out = self._own.parts.held_out
        return sum(len(characters(chunk)) for chunk in chunks(held_out)) / len(self.held_out)

    @cached_property
    def _spelling_loss(self) -> float:
        return self.vocabulary.spelling_loss(self._own.parts.held_out) / len(self.held_out)

    def per_character(self, loss: float) -> float:
        """A held-out loss per token, as one that other kinds of token can be compared with."""
        return (loss + self._spelling_loss) / self.characters_per_token

    @property
    def explanation(self) -> str:
        unit, total = _UNITS[self.spec.tokens], len(self.training) + len(self.held_out)
        what = f"{self.example_count:,} lines" if self.by_lines else "running text"
        kept = "A tenth of the lines" if self.by_lines else "The last tenth"
        return (
            f"Predict the next {unit} of {what}: {total:,} tokens, "
            f"{len(self.classes) - 1:,} different. {kept} is held out."
        )

    @cached_property
    def notes(self) -> list[str]:
        notes = self.spec.decoding_notes
        if self.spec.file.lower().endswith(TABLE_SUFFIXES):
            notes.append(
                "This file is read as a text, with any header and separators that it has. "
                "A table needs two filled columns."
            )
        if len(self.training) < _LITTLE_TEXT and not self._is_test:
            notes.append(
                f"With only {len(self.training):,} tokens to train on, a model will soon know "
                "them by heart, and its held-out loss will rise."
            )
        if self.by_lines and (long := int((self._lengths >= self.length).sum())):
            notes.append(
                f"Cut {counted(long, 'line')} of {len(self._lengths):,} to the first "
                f"{self.length:,} tokens. Raise the length to keep more."
            )
        if share := float((self.held_out == self.vocabulary.unknown).mean()):
            strangers = quoted(self.vocabulary.strangers(self._own.parts.held_out))
            notes.append(
                f"{max(share, 0.001):.1%} of the held-out tokens are rare or new ({strangers}), "
                f"and are read as {UNKNOWN}."
                + " That is easy to predict, so go by the loss per character."
                * (share > 0.1)
            )
        return notes

    def text(self, tokens: Ints) -> str:
        text = self.vocabulary.decode(tokens[:, 0].tolist())
        return (text.removeprefix("\n") if self.by_lines else text).replace("\n", NEWLINE)

    def prompt_tokens(self, text: str) -> list[int]:
        """What a model is given. Writing starts after a newline, where the text has one."""
        vocabulary = self.vocabulary
        text = unicodedata.normalize("NFC", text.replace("\r\n", "\n"))
        tokens: list[int] = []
        for part in text.split(UNKNOWN):
            tokens += [*vocabulary.encode(vocabulary.as_known(part)).tolist(), vocabulary.unknown]
        if self.by_lines or not text:
            start = int(self.training[0]) if vocabulary.newline is None else vocabulary.newline
            tokens.insert(0, start)
        return tokens[:-1] or [int(self.training[0])]

    def prompt_of(self, tokens: Sequence[int]) -> str:
        return self.vocabulary.decode(tokens[self.by_lines :])

    def continuation(self, prompt: str, tokens: Sequence[int], given: int) -> str:
        written = "".join(self.vocabulary.spelt_out(tokens)[given:])
        has_space = prompt.endswith(" ") and self.vocabulary.kind == "words"
        return written.removeprefix(" ") if has_space else written

    def copied(self, prompt: str, written: str, tokens: Sequence[int]) -> Stretches:
        text = prompt + written
        if self.by_lines:
            line = "".join(self.vocabulary.spelt_out(tokens)).rpartition("\n")[2]
            return ((text.rfind("\n") + 1, len(text)),) * (f"\n{line}\n" in self.training_text)
        found: list[tuple[int, int]] = []
        for end in range(max(_COPIED, len(prompt) + 1), len(text) + 1, 5):
            if text[end - _COPIED : end] in self.training_text:
                joins = found and found[-1][1] >= end - _COPIED
                found.append((found.pop()[0] if joins else end - _COPIED, end))
        return tuple(found)

    def unknown_in(self, prompt: str) -> str:
        vocabulary = self.vocabulary
        if not (
            strangers := vocabulary.strangers(vocabulary.as_known(prompt.replace(UNKNOWN, "")))
        ):
            return ""
        return f"The model has no token for {quoted(strangers)}, and reads {UNKNOWN}."

    def parse(self, text: str) -> Ints:
        if not text.strip():
            raise BadInputError("The example is empty. Type some text.")
        tokens = self.prompt_tokens(as_typed(text[: 64 * limits.LENGTH]))
        if len(tokens) > limits.LENGTH:
            raise BadInputError(f"An example may have at most {limits.LENGTH:,} tokens.")
        return np.array(tokens, dtype=np.int64)[:, None]
