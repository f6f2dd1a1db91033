"""A prepared text as a task: its rows, its notes, and writing in its tokens."""

import unicodedata
from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from explorer.spec import limits
from explorer.spec.problems import BadInputError
from explorer.tasks.cutting import NEWLINE, UNKNOWN, as_typed, characters, with_visible_spaces
from explorer.tasks.data import draw_of_text
from explorer.tasks.language import Corpus, TextSpans
from explorer.tasks.notes import counted, quoted_list
from explorer.tasks.scoring import HELD_OUT_ROWS, TEST_ROWS
from explorer.tasks.task import PAD, UNSCORED, Ints, Random, Spec
from explorer.tasks.texts.passages import Passage, passages_of_rows
from explorer.tasks.texts.prepared import PreparedText, line_lengths
from explorer.tasks.texts.vocabulary import chunks

_LITTLE_TEXT = 10_000  # tokens
UNITS = {"characters": "character", "words": "word", "bpe": "sub-word"}


class Text(Corpus[Spec]):
    """An input is a line after its newline, or a window of running text.

    A line's last answer is the next newline. A row of the full length may go on, so its last
    position has no answer.
    """

    def __init__(self, spec: Spec, own: PreparedText, *, is_test: bool = False) -> None:
        super().__init__(spec)
        self._prepared, self.is_test = own, is_test
        self.vocabulary, self.by_lines = own.vocabulary, own.by == "lines"
        self.has_start = self.by_lines
        self.training, self.held_out = own.training, own.held_out
        self.stretches, self.windows = own.stretches, own.windows
        self.length, self._longest_row = own.length, own.longest_row
        self.classes = self.vocabulary.names
        self.fields = (self.classes,)
        # Lines begin and end with a newline. Running text has no such token, and no end.
        self.end = (self.vocabulary.newline or 0) if self.by_lines else UNSCORED

    @property
    def prepared(self) -> PreparedText:
        return self._prepared

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        return self.draw_from_split(random, rows, held_out=self.is_test)

    def draw_from_split(self, random: Random, rows: int, held_out: bool) -> Ints:
        text = self.held_out if held_out else self.training
        starts, ends = self.draw_spans(random, rows, held_out)
        at = starts[:, None] + np.arange(self._longest_row)
        tokens = np.where(at < ends[:, None], text.take(at, mode="clip"), PAD)
        return tokens[:, :, None].astype(np.int64)

    def draw_spans(self, random: Random, rows: int, held_out: bool) -> tuple[Ints, Ints]:
        """Where rows begin and end. Held-out ones never overlap, so there may be too few."""
        if self.by_lines:
            bounds = np.flatnonzero((self.held_out if held_out else self.training) == self.end)
            count = len(bounds) - 1
            lines = random.permutation(count) if held_out else random.integers(count, size=rows)
            starts, ends = bounds[lines[:rows]], bounds[lines[:rows] + 1]
        elif held_out:
            starts, ends = self.windows[random.permutation(len(self.windows))[:rows]].T
        else:  # any window that lies within one stretch
            firsts, lasts = self.stretches[:, 0], self.stretches[:, 1] - self.length
            totals = np.cumsum(lasts - firsts + 1)
            chosen = random.integers(totals[-1], size=rows)
            stretch = np.searchsorted(totals, chosen, side="right")
            starts = lasts[stretch] + 1 - (totals[stretch] - chosen)
            ends = starts + self.length
        return starts, ends

    @cached_property
    def passages(self) -> list[Passage]:
        random, rows = draw_of_text(self, TEST_ROWS if self.is_test else HELD_OUT_ROWS)
        return passages_of_rows(self.prepared, *self.draw_spans(random, rows, held_out=True))

    @property
    def has_short_rows(self) -> bool:
        return self.by_lines or bool(np.diff(self.windows).min() < self.length)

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
        return len(self.training) // self.length + len(self.windows)

    @cached_property
    def _lengths(self) -> Ints:
        return np.concatenate([line_lengths(x, self.end) for x in (self.training, self.held_out)])

    def seen(self, tokens: Sequence[int]) -> Sequence[int]:
        """Those that a writing model is given: its line, as far back as it has learned to look."""
        last = tokens[1 - self.length :]
        return last[max((i for i, token in enumerate(last) if token == self.end), default=0) :]

    @cached_property
    def input_only_tokens(self) -> list[int]:
        unknown = self.vocabulary.unknown
        return [] if (self.training == unknown).any() else [unknown]

    @property
    def training_text(self) -> str:
        return self.prepared.training_text

    @cached_property
    def characters_per_token(self) -> float:
        pieces = chain.from_iterable(map(chunks, self.prepared.held_out_parts))
        return sum(len(characters(piece)) for piece in pieces) / len(self.held_out)

    @cached_property
    def _spelling_loss(self) -> float:
        """For each held-out token."""
        strangers = map(self.vocabulary.unknown_pieces, self.prepared.held_out_parts)
        return self.vocabulary.spelling_loss(chain.from_iterable(strangers)) / len(self.held_out)

    def per_character(self, loss: float) -> float:
        return (loss + self._spelling_loss) / self.characters_per_token

    @property
    def explanation(self) -> str:
        unit, total = UNITS[self.vocabulary.kind], len(self.training) + len(self.held_out)
        what = f"{self.example_count:,} lines" if self.by_lines else "running text"
        blocks = "" if self.by_lines else f", in {counted(len(self.prepared.blocks), 'block')}"
        return (
            f"Predict the next {unit} of {what}: {total:,} tokens, "
            f"{len(self.classes) - 1:,} different. A tenth is held out{blocks}."
        )

    @cached_property
    def notes(self) -> list[str]:
        notes = list(self.prepared.notes)
        if len(self.training) < _LITTLE_TEXT and not self.is_test:
            notes.append(
                f"With only {len(self.training):,} tokens to train on, a model will soon know "
                "them by heart, and its held-out loss will rise."
            )
        if self.by_lines and (long := int((self._lengths >= self.length).sum())):
            notes.append(
                f"Cut {counted(long, 'line')} of {len(self._lengths):,} to the first "
                f"{self.length:,} tokens. Raise the length to keep more."
            )
        if not self.by_lines and (longest := int(np.diff(self.windows).max())) < self.length:
            notes.append(
                f"The text is short, so the held-out windows have at most {longest:,} tokens."
            )
        return notes + self._notes_on_unknown_tokens()

    def _notes_on_unknown_tokens(self) -> list[str]:
        if not (share := float((self.held_out == self.vocabulary.unknown).mean())):
            return []
        found = chain(*map(self.vocabulary.unknown_pieces, self.prepared.held_out_parts))
        note = (
            f"{max(share, 0.001):.1%} of the held-out tokens are rare or new "
            f"({quoted_list(map(with_visible_spaces, found))}), and are read as {UNKNOWN}."
        )
        if share > 0.1:
            note += " That is easy to predict, so go by the loss per character."
        return [note]

    def text(self, tokens: Ints) -> str:
        text = self.vocabulary.decode(tokens[:, 0].tolist())
        return (text.removeprefix("\n") if self.by_lines else text).replace("\n", NEWLINE)

    def prompt_tokens(self, text: str) -> list[int]:
        """What a model is given. Writing starts after a newline, where the text has one."""
        vocabulary = self.vocabulary
        text = unicodedata.normalize("NFC", text.replace("\r\n", "\n"))
        tokens: list[int] = []
        for part in text.split(UNKNOWN):
            tokens += vocabulary.encode(vocabulary.respell_to_known(part)).tolist()
            tokens.append(vocabulary.unknown)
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

    def copied(self, prompt: str, written: str, tokens: Sequence[int]) -> TextSpans:
        last_line = "".join(self.vocabulary.spelt_out(tokens)).rpartition("\n")[2]
        return self.copied_spans(prompt, written, last_line)

    def unknown_in(self, prompt: str) -> str:
        vocabulary = self.vocabulary
        known = vocabulary.respell_to_known(prompt.replace(UNKNOWN, ""))
        if not (strangers := vocabulary.unknown_pieces(known)):
            return ""
        return f"The model has no token for {quoted_list(strangers)}, and reads {UNKNOWN}."

    def parse(self, text: str) -> Ints:
        if not text.strip():
            raise BadInputError("The example is empty. Type some text.")
        tokens = self.prompt_tokens(as_typed(text[: 64 * limits.LENGTH]))
        if len(tokens) > limits.LENGTH:
            raise BadInputError(f"An example may have at most {limits.LENGTH:,} tokens.")
        return np.array(tokens, dtype=np.int64)[:, None]
