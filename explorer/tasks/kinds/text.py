"""Predicting the next token of a text."""

import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import chain
from typing import Literal, Self

import numpy as np

from explorer.spec import limits
from explorer.spec.fields import setting
from explorer.spec.prepared import Prepared
from explorer.spec.pretrained import PretrainedModel
from explorer.spec.problems import BadInputError, CannotTestError
from explorer.spec.task import TABLE_SUFFIXES, Column, FromFile, StartTokens, TaskSpec
from explorer.tasks.cutting import NEWLINE, UNKNOWN, as_typed, characters, with_visible_spaces
from explorer.tasks.data import draw_of_text
from explorer.tasks.language import Corpus, TextSpans
from explorer.tasks.notes import counted, quoted_list
from explorer.tasks.published_text import TextInPublishedTokens
from explorer.tasks.recipes import cached_by_data_recipe, cached_per_test_set
from explorer.tasks.scoring import HELD_OUT_ROWS, TEST_ROWS
from explorer.tasks.task import PAD, UNSCORED, Batch, Ints, Random
from explorer.tasks.texts.corpora import corpus
from explorer.tasks.texts.lines import lines_test, prepare_lines
from explorer.tasks.texts.passages import Passage, passages_of_rows, scored_rows
from explorer.tasks.texts.prepared import LentTokens, PreparedText, line_lengths
from explorer.tasks.texts.recutting import recut
from explorer.tasks.texts.running import prepare_running, running_test
from explorer.tasks.texts.tidying import tidied, without_gutenberg_licence
from explorer.tasks.texts.vocabulary import Vocabulary, chunks

_USUAL_SUB_WORDS = 512
_LITTLE_TEXT = 10_000  # tokens
_ONLY_THE_BOOK = "Only the book is read, without Project Gutenberg's header and licence."
_UNITS = {"characters": "character", "words": "word", "bpe": "sub-word"}


class TextSpec(FromFile):
    """Predict each next token of a text. A model that can do that can write."""

    title = "Text"
    rank = 16
    data_origin = (*FromFile.data_origin, "column")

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
    column: Column = ""  # of a table, whose cells are then the text's lines

    def with_tokens_of(self, source: PretrainedModel | Prepared) -> Self:
        differs = isinstance(source, LentTokens) and source.digest != _own_tokens(self).digest
        if differs or isinstance(source, PretrainedModel):
            return self.model_copy(update={"start_tokens": StartTokens.of(source)})
        return self.with_own_tokens()

    def tokens_to_lend(self) -> Prepared:
        source = self.start_tokens and self.start_tokens.source
        return source if isinstance(source, LentTokens) else _own_tokens(self)

    def data_as_prepared(self, tested: TaskSpec | None = None) -> PreparedText | None:
        """In the race's own tokens, from which those of any start follow."""
        if tested is None:
            return _prepared(self)
        if isinstance(tested, TextSpec):
            with suppress(CannotTestError):
                return _prepared_test(self.with_own_tokens(), tested)
        return None

    @property
    def most_tokens(self) -> int:
        usual = _USUAL_SUB_WORDS if self.tokens == "bpe" else limits.VOCABULARY
        return max(3, self.vocabulary or usual)

    @property
    def is_built_in(self) -> bool:
        return not (self.file or self.contents)

    @property
    def source(self) -> str:
        return corpus(self.corpus) if self.is_built_in else self.contents


@lru_cache(maxsize=4)
def _tidy(source: str, by: str) -> str:
    return tidied(without_gutenberg_licence(source), by)


def _prepared(spec: TextSpec) -> PreparedText:
    recorded = spec.data_as_recorded()
    return recorded if isinstance(recorded, PreparedText) else _prepare(spec)


def _own_tokens(spec: TextSpec) -> LentTokens:
    return LentTokens.of(_prepared(spec))


@cached_by_data_recipe(12)
def _prepare(spec: TextSpec) -> PreparedText:
    settings = _tidy(spec.source, spec.by), spec.tokens, spec.most_tokens, spec.length
    if spec.by == "lines":
        prepared = prepare_lines(*settings)
    else:
        prepared = prepare_running(*settings, may_repeat=spec.is_built_in)
    if without_gutenberg_licence(spec.source) is spec.source:
        return prepared
    return prepared.model_copy(update={"notes": (_ONLY_THE_BOOK, *prepared.notes)})


@cached_per_test_set
def _prepared_test(spec: TextSpec, tested: TextSpec) -> PreparedText:
    """Of the task's own text, the held-out part; of any other, all that training lacks."""
    if isinstance(recorded := spec.data_as_recorded(tested), PreparedText):
        return recorded
    is_own = tested.source == spec.source
    if is_own and tested.by != spec.by:
        raise CannotTestError("it is split in another way, so training has seen most of it")
    text = None if is_own else _tidy(tested.source, tested.by)
    prepare = lines_test if tested.by == "lines" else running_test
    return prepare(_prepared(spec), text, tested.length)


class Text(Corpus[TextSpec]):
    """An input is a line after its newline, or a window of running text.

    A line's last answer is the next newline. A row of the full length may go on, so its last
    position has no answer.
    """

    @classmethod
    def of(cls, spec: TextSpec) -> Corpus[TaskSpec]:
        race = Text(spec.with_own_tokens(), _prepared(spec))
        source = spec.start_tokens and spec.start_tokens.source
        if isinstance(source, PretrainedModel):
            return TextInPublishedTokens(spec, race, source)
        if isinstance(source, LentTokens):
            return RecutText(spec, race, source.vocabulary, source.longest_row)
        return race

    def __init__(self, spec: TextSpec, own: PreparedText, *, is_test: bool = False) -> None:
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

    def task_for_test_set(self, other: TaskSpec) -> "Text | None":
        """It takes its tokens from the text that is trained on."""
        if not isinstance(other, TextSpec):
            return None
        return Text(other, _prepared_test(self.spec, other), is_test=True)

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
    def beginning(self) -> str:
        """Of the whole text, as it was understood."""
        return tidied(without_gutenberg_licence(self.spec.source)[:3000], self.spec.by).lstrip("\n")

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
        unit, total = _UNITS[self.vocabulary.kind], len(self.training) + len(self.held_out)
        what = f"{self.example_count:,} lines" if self.by_lines else "running text"
        blocks = "" if self.by_lines else f", in {counted(len(self.prepared.blocks), 'block')}"
        return (
            f"Predict the next {unit} of {what}: {total:,} tokens, "
            f"{len(self.classes) - 1:,} different. A tenth is held out{blocks}."
        )

    @cached_property
    def notes(self) -> list[str]:
        notes = [*self.spec.decoding_notes, *self.prepared.notes]
        if self.spec.column:
            notes.append(f'Only the field "{self.spec.column}" is read, a line for each entry.')
        elif self.spec.file.lower().endswith(TABLE_SUFFIXES):
            notes.append(
                "This file is read as a text, with any header and separators that it has. "
                "A table needs two filled columns."
            )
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


class RecutText(Text):
    """The race's text in the tokens of a small start, and scored on the race's own passages.

    Its rows are as long as the start's were, since some weights belong to a position.
    """

    def __init__(self, spec: TextSpec, race: Text, tokens: Vocabulary, longest_row: int) -> None:
        super().__init__(spec, recut(race.prepared, tokens, longest_row), is_test=race.is_test)
        self._race = race
        self._scored = scored_rows(race.passages, self._cut, self._longest_row)

    def _cut(self, text: str) -> tuple[list[int], list[int]]:
        tokens, ends = self.vocabulary.tokens_and_ends(text)
        return ([self.end, *tokens], [0, *ends]) if self.by_lines else (tokens, ends)

    def task_for_test_set(self, other: TaskSpec) -> Text | None:
        """Where the race's rows grow longer, its own grow in proportion."""
        if not (tested := self._race.task_for_test_set(other)):
            return None
        longer = self._longest_row * tested.prepared.longest_row // self._race.prepared.longest_row
        longest_row = min(max(self._longest_row, longer), limits.LENGTH)
        return RecutText(tested.spec, tested, self.vocabulary, longest_row)

    @cached_property
    def fixed_held_out(self) -> Batch:
        return self._scored.batch(self._longest_row)

    @cached_property
    def characters_per_token(self) -> float:
        return self._scored.characters_per_token

    @cached_property
    def _spelling_loss(self) -> float:
        tokens, pieces = chain.from_iterable(self._scored.targets), self._scored.pieces
        strangers = [
            piece.removeprefix(" ") or piece  # without the space between two words
            for token, piece in zip(tokens, pieces, strict=True)
            if token == self.vocabulary.unknown
        ]
        return self.vocabulary.spelling_loss(strangers) / len(pieces)

    @cached_property
    def notes(self) -> list[str]:
        """Only those that the race's own notes lack."""
        unit = _UNITS[self.vocabulary.kind]
        return [
            f"It reads the text in the {len(self.classes) - 1:,} {unit}s of its start, "
            f"{self._longest_row:,} at a time. Go by the loss per character.",
            *self._notes_on_unknown_tokens(),
        ]
