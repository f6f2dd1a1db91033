"""A race's text, as a model with a small start reads it."""

from functools import cached_property
from itertools import chain

from explorer.spec import limits
from explorer.spec.task import TaskSpec
from explorer.tasks.task import Batch
from explorer.tasks.text import UNITS, Text
from explorer.tasks.texts.passages import scored_rows
from explorer.tasks.texts.recutting import recut
from explorer.tasks.texts.vocabulary import Vocabulary


class RecutText(Text[TaskSpec]):
    """The race's text in the tokens of a small start, and scored on the race's own passages.

    Its rows are at least as long as the start's were, since some weights belong to a position.
    """

    def __init__(
        self, spec: TaskSpec, race: Text[TaskSpec], tokens: Vocabulary, longest_row: int
    ) -> None:
        super().__init__(spec, recut(race.prepared, tokens, longest_row), is_test=race.is_test)
        self._race = race
        self._scored = scored_rows(race.passages, self._cut, self._longest_row)

    def _cut(self, text: str) -> tuple[list[int], list[int]]:
        tokens, ends = self.vocabulary.tokens_and_ends(text)
        return ([self.end, *tokens], [0, *ends]) if self.by_lines else (tokens, ends)

    def task_for_test_set(self, other: TaskSpec) -> Text[TaskSpec] | None:
        """Where the race's rows grow longer, its own grow in proportion."""
        if not isinstance(tested := self._race.task_for_test_set(other), Text):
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
        unit = UNITS[self.vocabulary.kind]
        notes = self._notes_on_unknown_tokens()
        is_alike = self.vocabulary.kind == self._race.vocabulary.kind == "characters"
        if is_alike and self._longest_row >= self._race.prepared.longest_row:
            return notes
        return [
            f"It reads the text in its start's {unit}s, {self._longest_row:,} at a time. "
            "Go by the loss per character.",
            *notes,
        ]
