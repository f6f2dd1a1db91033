"""A race's text, as a published model reads it."""

from collections.abc import Sequence
from functools import cached_property
from heapq import nlargest

from explorer.spec.pretrained import PretrainedModel
from explorer.spec.shape import Shape
from explorer.spec.task import TaskSpec
from explorer.tasks.language import Corpus, TextSpans
from explorer.tasks.notes import counted
from explorer.tasks.published import PublishedLanguage
from explorer.tasks.task import UNSCORED, Batch, Ints, Random, Task, padded_rows
from explorer.tasks.texts.passages import Passage, ScoredRows, scored_rows
from explorer.tasks.texts.tidying import lines_of

_MOST_CHARACTERS_PER_TOKEN = 12  # on average over a window; a text with more gets short windows
_MOST_TOKENS_PER_OWN = 4  # in a line, for each token that the race's own rows may have
_MEASURED_LINES = 200  # the longest; cutting every line of a book into tokens takes seconds
_LEAST_WRITTEN = 16  # tokens that a line may have while it is written


class TextInPublishedTokens(PublishedLanguage[TaskSpec], Corpus[TaskSpec]):
    """An input is the start token, and then a line or a window of running text.

    It is scored on the passages that the race's other models are scored on. The windows that it
    trains on are as long as the longest of those. Lines are whole, unless far too long.
    """

    def __init__(self, spec: TaskSpec, race: Corpus[TaskSpec], model: PretrainedModel) -> None:
        """`race` is the same text in the race's own tokens."""
        super().__init__(spec, model)
        self.race, self.by_lines, self.is_test = race, race.by_lines, race.is_test
        if self._tokenizer:
            cut = self._tokenizer.tokens_and_ends
            self._scored = scored_rows(race.passages, cut, self.context - 1, [self.start])
        else:  # a row that stands in, so that the experiment can be opened
            self._scored = ScoredRows([[self.start]], [[self.start]], [" "], 1)
        self._longest_row = self._scored.longest + 1  # with the token that its last one predicts
        if self.by_lines and self._tokenizer and not self.is_test:
            most = min(self.context, _MOST_TOKENS_PER_OWN * race.length)
            self._longest_row = max(self._longest_row, min(self._longest_line, most))
        if self.by_lines:
            self.length = min(self.context, max(self._longest_row, _LEAST_WRITTEN))

    @cached_property
    def _longest_line(self) -> int:
        """Of those that it trains on, in tokens, with the start and the line break."""
        longest = nlargest(_MEASURED_LINES, self._training_lines, key=lambda x: len(x.encode()))
        return 1 + max(len(self.encode(line + "\n")) for line in longest)

    @cached_property
    def shape(self) -> Shape:
        return self.model.shape(self._longest_row, self._longest_row)

    def task_for_test_set(self, other: TaskSpec) -> Task[TaskSpec] | None:
        tested = self.race.task_for_test_set(other)
        return (
            TextInPublishedTokens(other, tested, self.model) if isinstance(tested, Corpus) else None
        )

    # Rows

    @cached_property
    def fixed_held_out(self) -> Batch:
        return self._scored.batch(self._longest_row)

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        return self.draw_from_split(random, rows, held_out=self.is_test)

    def draw_from_split(self, random: Random, rows: int, held_out: bool) -> Ints:
        """Only the rows that are drawn are cut into tokens, since a whole book takes seconds."""
        if held_out or self.absence:
            scored = self.fixed_held_out.tokens
            return scored[random.integers(len(scored), size=rows)]
        if self.by_lines:
            lines = self._training_lines
            drawn = [self.encode(lines[i] + "\n") for i in random.integers(len(lines), size=rows)]
        else:
            text, size = self.training_text, _MOST_CHARACTERS_PER_TOKEN * self._longest_row
            starts = random.integers(max(1, len(text) - size // 3), size=rows)
            # The first token may be the end of a word, and the last one the beginning of one.
            drawn = [self.encode(text[start : start + size])[1:-1] for start in starts]
        room = self._longest_row - 1
        return padded_rows([[self.start, *tokens[:room]] for tokens in drawn], self._longest_row)

    @cached_property
    def _training_lines(self) -> list[str]:
        return lines_of(self.training_text)

    def solve(self, tokens: Ints) -> Ints:
        targets = super().solve(tokens)
        if not self.by_lines:  # a window begins anywhere, so nothing predicts its first token
            targets[:, 0] = UNSCORED
        return targets

    # Scores

    @property
    def passages(self) -> list[Passage]:
        return self.race.passages

    @property
    def characters_per_token(self) -> float:
        return self._scored.characters_per_token

    def per_character(self, loss: float) -> float:
        return loss / self.characters_per_token

    @property
    def example_count(self) -> int | None:
        return self.race.example_count

    @property
    def explanation(self) -> str:
        text = counted(self.example_count or 0, "line") if self.by_lines else "a text"
        return f"Predict the next token of {text}, in the published model's own tokens."

    @cached_property
    def notes(self) -> list[str]:
        if self.absence:
            return []
        notes = [
            f"It reads the text in its own {len(self.classes):,} tokens, with "
            f"{self.characters_per_token:.1f} characters in each. Go by the loss per character."
        ]
        if self.by_lines and not self.is_test and self._longest_line > self._longest_row:
            notes.append(f"It trains on only the first {self._longest_row:,} tokens of a line.")
        texts = {passage.text for passage in self.passages}
        if any(self.prompt_of(self.prompt_tokens(text)) != text for text in texts):
            notes.append(
                "Its tokenizer drops or changes some characters of this text, and they cost it "
                "nothing. So its loss per character is too low."
            )
        return notes

    # Writing

    @property
    def training_text(self) -> str:
        return self.race.training_text

    def answer_tokens(self, prompt: str, answer: str) -> list[int]:
        """A line that a model has written ends in its own line break, which `continuation` cuts."""
        return self.encode(answer + "\n" if self.by_lines else answer)

    def is_end(self, token: int) -> bool:
        return super().is_end(token) or (self.by_lines and b"\n" in self.pieces[token])

    def continuation(self, prompt: str, tokens: Sequence[int], given: int) -> str:
        text = super().continuation(prompt, tokens, given)
        return text.partition("\n")[0] if self.by_lines else text

    def copied(self, prompt: str, written: str, tokens: Sequence[int]) -> TextSpans:
        return self.copied_spans(prompt, written, (prompt + written).rpartition("\n")[2])
