"""Predicting the next token of a text."""

from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Literal, Self

from explorer.spec import limits
from explorer.spec.fields import setting
from explorer.spec.lent import Lent
from explorer.spec.pretrained import PretrainedModel
from explorer.spec.problems import CannotTestError
from explorer.spec.task import TABLE_SUFFIXES, Column, FromFile, StartTokens, TaskSpec
from explorer.tasks.cutting import UNKNOWN
from explorer.tasks.language import Corpus
from explorer.tasks.published_text import TextInPublishedTokens
from explorer.tasks.recipes import cached_by_data_recipe, cached_per_test_set
from explorer.tasks.recut_text import RecutText
from explorer.tasks.text import Text
from explorer.tasks.texts.corpora import corpus
from explorer.tasks.texts.lines import lines_test, prepare_lines
from explorer.tasks.texts.prepared import LentTokens, PreparedText
from explorer.tasks.texts.running import prepare_running, running_test
from explorer.tasks.texts.tidying import tidied, without_gutenberg_licence

_USUAL_SUB_WORDS = 512
_ONLY_THE_BOOK = "Only the book is read, without Project Gutenberg's header and licence."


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

    def with_tokens_of(self, source: PretrainedModel | Lent) -> Self:
        differs = isinstance(source, LentTokens) and source.digest != _own_tokens(self).digest
        if differs or isinstance(source, PretrainedModel):
            return self.model_copy(update={"start_tokens": StartTokens.of(source)})
        return self.with_own_tokens()

    def tokens_to_lend(self) -> LentTokens:
        source = self.start_tokens and self.start_tokens.source
        return _extended_tokens(self) if isinstance(source, LentTokens) else _own_tokens(self)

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


@lru_cache(maxsize=32)
def _extended_tokens(spec: TextSpec) -> LentTokens:
    """Those of its start, and one for whatever else the training text has."""
    start, text = spec.start_tokens and spec.start_tokens.source, _prepared(spec)
    assert isinstance(start, LentTokens)
    vocabulary, longest_row = start.vocabulary, start.longest_row
    if vocabulary != text.vocabulary:  # which has left out its rarest words on purpose
        vocabulary = vocabulary.extended([text.training_text])
    if text.by == "lines":  # which would be cut short, whereas running text only has other windows
        longest_row = max(longest_row, text.longest_row)
    length = max(start.length, longest_row)
    return LentTokens(vocabulary=vocabulary, length=length, longest_row=longest_row)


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


class PlainText(Text[TextSpec]):
    """A file or a built-in text, in tokens of its own."""

    @classmethod
    def of(cls, spec: TextSpec) -> Corpus[TaskSpec]:
        race = PlainText(spec.with_own_tokens(), _prepared(spec))
        source = spec.start_tokens and spec.start_tokens.source
        if isinstance(source, PretrainedModel):
            return TextInPublishedTokens(spec, race, source)
        if isinstance(source, LentTokens):
            tokens = spec.tokens_to_lend()
            return RecutText(spec, race, tokens.vocabulary, tokens.longest_row)
        return race

    def task_for_test_set(self, other: TaskSpec) -> "PlainText | None":
        """It takes its tokens from the text that is trained on."""
        if not isinstance(other, TextSpec):
            return None
        return PlainText(other, _prepared_test(self.spec, other), is_test=True)

    @property
    def beginning(self) -> str:
        """Of the whole text, as it was understood."""
        return tidied(without_gutenberg_licence(self.spec.source)[:3000], self.spec.by).lstrip("\n")

    @cached_property
    def notes(self) -> list[str]:
        notes = list(self.spec.decoding_notes)
        if self.spec.column:
            notes.append(f'Only the field "{self.spec.column}" is read, a line for each entry.')
        elif self.spec.file.lower().endswith(TABLE_SUFFIXES):
            notes.append(
                "This file is read as a text, with any header and separators that it has. "
                "A table needs two filled columns."
            )
        return notes + super().notes
