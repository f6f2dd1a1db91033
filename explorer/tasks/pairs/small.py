"""Prompts and answers in a small model's tokens: the table's own, or those of a start."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain

from explorer.spec import limits
from explorer.spec.problems import BadInputError
from explorer.tasks.cutting import END, UNKNOWN, with_visible_spaces
from explorer.tasks.notes import quoted_list
from explorer.tasks.pairs.prepared import ANSWER, MARKS, PreparedPairs
from explorer.tasks.pairs.reading import tidied
from explorer.tasks.pairs.task import Pairs
from explorer.tasks.tables.settings import TableSettings, columns_of
from explorer.tasks.task import Ints
from explorer.tasks.texts.prepared import LentTokens
from explorer.tasks.texts.vocabulary import Vocabulary

_UNITS = {"characters": "characters", "words": "words", "bpe": "sub-words"}


class PromptsAndAnswers(Pairs):
    """A row is a newline, the prompt, the token <answer> and the answer, which <end> follows."""

    def __init__(self, spec: TableSettings, pairs: PreparedPairs, lent: LentTokens | None) -> None:
        """With a start's tokens, rows are padded to its positions, which grow if they must."""
        super().__init__(spec)
        self._lent = lent
        self.vocabulary = pairs.vocabulary
        if lent and not pairs.training:  # a test set adds no tokens
            self.vocabulary = lent.vocabulary
        elif lent:
            self.vocabulary = _with_marks(lent.vocabulary).extended(["\n".join(pairs.texts)])
        self.classes = self.vocabulary.names
        self.fields = (self.classes,)
        self.start, self.mark, self.end = map(self.vocabulary.whole.index, MARKS)
        self._use_pairs(pairs, limits.LENGTH)
        if lent and not self.is_test:
            self.longest_row = max(self.longest_row, lent.longest_row)
        self.length = self.longest_row + 1

    @cached_property
    def lent(self) -> LentTokens:
        """The tokens and positions that a model has once it is trained here."""
        length = min(self.length, limits.LENGTH)
        return LentTokens(vocabulary=self.vocabulary, length=length, longest_row=self.longest_row)

    def for_test_set(self, pairs: PreparedPairs) -> Pairs:
        return PromptsAndAnswers(self.spec, pairs, self._lent and self.lent)

    def prompt_length(self, tokens: list[int]) -> int:
        return tokens.index(self.mark) + 1 if self.mark in tokens else len(tokens)

    def prompt_tokens(self, text: str) -> list[int]:
        return [self.start, *self.vocabulary.encode(tidied(text)).tolist(), self.mark]

    def answer_tokens(self, prompt: str, answer: str) -> list[int]:
        return [*self.vocabulary.encode(answer).tolist(), self.end]

    def prompt_of(self, tokens: Sequence[int]) -> str:
        return self.vocabulary.decode([token for token in tokens[1:] if token != self.mark])

    def continuation(self, prompt: str, tokens: Sequence[int], given: int) -> str:
        return self.vocabulary.decode(tokens[given:])

    def seen(self, tokens: Sequence[int]) -> Sequence[int]:
        return tokens[-self.longest_row :]

    @cached_property
    def input_only_tokens(self) -> list[int]:
        unknown = self.vocabulary.unknown
        is_taught = any(unknown in row for row in self.training_rows)
        return [self.mark] if is_taught else [self.mark, unknown]

    def unknown_in(self, prompt: str) -> str:
        if not (strangers := self.vocabulary.unknown_pieces(tidied(prompt))):
            return ""
        return f"The model has no token for {quoted_list(strangers)}, and reads {UNKNOWN}."

    def alternative_tokens(self, tokens: Ints, position: int) -> Ints:
        """Only words or characters, since a mark would make another kind of row."""
        others = super().alternative_tokens(tokens, position)
        marks = (self.start, self.mark, self.end, self.vocabulary.unknown)
        return others[[token not in marks for token in others[:, 0]]]

    def _with_one_token_changed(self, tokens: Ints) -> list[Ints]:
        found = []
        for position in range(self.prompt_length(tokens[:, 0].tolist()) - 2, 0, -1)[:8]:
            for other in self.alternative_tokens(tokens, position)[-1:]:
                found.append(tokens.copy())
                found[-1][position] = other
        return found

    @cached_property
    def notes(self) -> list[str]:
        """With a start's tokens, only those that the race's own notes lack."""
        notes = [] if self._lent else list(self.pairs.notes)
        if not (self._lent or self.is_test):
            notes = [*self.spec.decoding_notes, *notes]
            if not self.spec.data_as_recorded():  # which knows nothing of unused columns
                notes += columns_of(self.spec).notes_on_unused_columns
        if self.vocabulary.kind != self.pairs.vocabulary.kind:
            notes.append(f"It reads the table in the {_UNITS[self.vocabulary.kind]} of its start.")
        scored = chain.from_iterable(row.pair[:2] for row in self.scored)
        if strangers := self.vocabulary.unknown_pieces("\n".join(scored)):
            notes.append(
                f"The held-out rows have rare or new tokens, which are read as {UNKNOWN} "
                f"({quoted_list(map(with_visible_spaces, strangers))})."
            )
        return notes + self.notes_on_long_rows


def _with_marks(vocabulary: Vocabulary) -> Vocabulary:
    """A start's vocabulary, with those of the marks that it lacks after its whole tokens."""
    missing = [mark for mark in MARKS if mark not in vocabulary.whole]
    if len(vocabulary.pieces) + len(missing) > limits.VOCABULARY:
        raise BadInputError(
            f"its start has no room for the tokens {ANSWER} and {END}. Give the start's text a "
            f"vocabulary of at most {limits.VOCABULARY - len(missing):,}."
        )
    return vocabulary.with_tokens(missing)
