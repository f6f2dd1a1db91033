"""Any text, as a pretrained model reads it. The task brings its model along, and trains nothing."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Literal

import numpy as np
from pydantic import PrivateAttr, field_validator

from explorer.hub.catalogue import GPT2, hub_name
from explorer.spec import limits
from explorer.spec.fields import setting
from explorer.spec.model import Shape
from explorer.spec.pretrained import PretrainedModel
from explorer.spec.problems import BadInputError, Problem
from explorer.spec.task import TaskSpec
from explorer.tasks.cutting import END, START, as_typed, visible
from explorer.tasks.language import Language
from explorer.tasks.registry import task_of
from explorer.tasks.task import UNSCORED, Batch, Ints, Random

ANSWERS = 8  # the last tokens of an example whose next token is read out; each is slow to read
REPEATED = 25  # random tokens, which stand twice in each row that heads are measured on
_ROWS = 8
_SLIDE = 4  # a text that has grown too long loses one part in so many, so that the cache lasts

# Each with a text that differs in one token and has another answer, for patching.
_EXAMPLES = {
    "When Mary and John went to the store, John gave a drink to": ("John gave", "Mary gave"),
    "Say cloud river seven glass tiger, cloud river seven glass": ("tiger", "piano"),
    "Rome is in Italy. Berlin is in Germany. Paris is in": ("Paris", "Madrid"),
    "The keys to the old wooden cabinet": ("keys", "key"),
    "Monday, Tuesday, Wednesday,": ("Wednesday", "Friday"),
    "The doctor was late, because she had lost": ("she", "he"),
}


class PretrainedSpec(TaskSpec):
    """Look inside GPT-2 or another published model, on any text. Nothing is trained."""

    title = "Pretrained model"
    rank = 50
    kind: Literal["pretrained"] = "pretrained"
    model: str = setting(
        GPT2,
        "A name on the Hugging Face hub, or a folder. Of the GPT-2 or the Llama family.",
        longest=1000,
    )
    # As it was on disk when the spec was made. It is compared, but never written to a file.
    _found: PretrainedModel = PrivateAttr()

    @field_validator("model")
    @classmethod
    def _spelt_as_on_the_hub(cls, name: str) -> str:
        with suppress(BadInputError):  # `absence` says what is wrong with it
            return hub_name(name)
        return name.strip()

    def model_post_init(self, context: Any) -> None:
        from explorer.hub.folders import found

        self._found = found(self.model)

    @property
    def own_model(self) -> PretrainedModel:
        return self._found

    def problem(self) -> Problem | None:
        for name in (name for name in ("examples", "label_noise") if getattr(self, name)):
            return Problem((name,), f"a pretrained model is not trained. Remove {name}.")
        return None


class Pretrained(Language[PretrainedSpec]):
    """While its model cannot run, it has only the start token, and `absence` says why."""

    has_start = True

    def __init__(self, spec: PretrainedSpec) -> None:
        from explorer.hub.folders import advice_for
        from explorer.hub.tokenizer import tokenizer_of

        super().__init__(spec)
        self.model = model = spec.own_model
        self.absence, self._tokenizer = model.absence, None
        try:
            self._tokenizer = None if model.absence else tokenizer_of(model)
        except BadInputError as error:
            advice = advice_for(model.hub_name, error)
            self.absence = f"{model.name} cannot be used: {error}{advice}"
        self.pieces, self.start = [b""] * model.vocabulary, 0
        self._ends: tuple[int, ...] = ()
        self._special: set[int] = set()
        if own := self._tokenizer:
            self.pieces, self.start, self._ends = own.pieces, own.start, own.ends
            self._special = own.special
        names = list(map(_name, self.pieces))
        if self.start in self._special:
            names[self.start] = START
        for end in self._special.intersection(self._ends):  # in GPT-2, that is the start too
            names[end] = END
        self.classes = tuple(names)
        self.fields = (self.classes,)
        self.length = min(model.context, limits.LENGTH)

    @cached_property
    def shape(self) -> Shape:
        length = min(self.length, limits.PRETRAINED_EXAMPLE)
        return self.model.shape(length, self.answer_count(length))

    @property
    def explanation(self) -> str:
        return f"{self.model.name} predicts the next token of any text that you type."

    # Text

    def encode(self, text: str) -> list[int]:
        if not self._tokenizer:
            raise BadInputError(self.absence)
        return self._tokenizer.encode(text)

    def prompt_tokens(self, text: str) -> list[int]:
        """Only the start, for a text that cannot be read. `unknown_in` says why."""
        with suppress(BadInputError):
            return [self.start, *self.encode(text)]
        return [self.start]

    def check_prompt(self, prompt: str) -> None:
        self.encode(prompt)

    def unknown_in(self, prompt: str) -> str:
        try:
            self.check_prompt(prompt)
        except BadInputError as error:
            return f"The model reads none of this prompt. {error}"
        return ""

    def prompt_of(self, tokens: Sequence[int]) -> str:
        return self._tokenizer.decode(tokens[1:]) if self._tokenizer else ""

    def is_end(self, token: int) -> bool:
        return token in self._ends

    def without_end(self, written: Sequence[int]) -> Sequence[int]:
        """Writing may also stop at a token of text, such as a line break, which then stays."""
        is_mark = written and self.is_end(written[-1]) and written[-1] in self._special
        return written[:-1] if is_mark else written

    def continuation(self, prompt: str, tokens: Sequence[int], given: int) -> str:
        if not self._tokenizer:
            return ""
        text = self._tokenizer.added_text(tokens[1:given], tokens[given:])
        if prompt[-1:].isspace() and not self.prompt_of(tokens[:given])[-1:].isspace():
            return text.removeprefix(" ")  # a tokenizer of words has dropped the prompt's own
        return text

    def seen(self, tokens: Sequence[int]) -> Sequence[int]:
        slide = max(1, self.length // _SLIDE)
        return tokens[slide * -(-max(0, len(tokens) - self.length) // slide) :]

    @property
    def characters_per_token(self) -> float:
        return 4.0  # in English

    def names(self, tokens: Ints) -> list[str]:
        return [START, *super().names(tokens[1:])]

    def text(self, tokens: Ints) -> str:
        return self.prompt_of(tokens[:, 0].tolist()).replace("\n", visible("\n"))

    def parse(self, text: str) -> Ints:
        if not text:
            raise BadInputError("The example is empty. Type some text.")
        tokens = [self.start, *self.encode(as_typed(text[: 64 * limits.LENGTH]))]
        if len(tokens) > self.shape.length:
            raise BadInputError(
                f"The maps can show {self.shape.length - 1} tokens, and this text has "
                f"{len(tokens) - 1:,}. Shorten it."
            )
        return np.array(tokens, dtype=np.int64)[:, None]

    def as_example(self, tokens: Sequence[int]) -> Ints:
        """The end of a text of any length."""
        return np.array([tokens[0], *tokens[1:][1 - self.shape.length :]], dtype=np.int64)[:, None]

    # Examples

    def answer_count(self, length: int) -> int:
        return min(length, ANSWERS)

    def default_answer_index(self, solved: Batch) -> int:
        return solved.at.size - 1

    def solve(self, tokens: Ints) -> Ints:
        following = np.hstack([tokens[:, 1:, 0], np.full((len(tokens), 1), UNSCORED)])
        return following[:, -ANSWERS:]

    def needs(self, tokens: Ints) -> Ints:
        return np.zeros((self.answer_count(len(tokens)), len(tokens)), dtype=np.int64)

    def suggested_example(self, index: int) -> Ints:
        return self.as_example(self.prompt_tokens(list(_EXAMPLES)[index % len(_EXAMPLES)]))

    def contrasts(self, tokens: Ints, answer: int) -> list[Ints]:
        """With a rare token exchanged for another of its shape. Rare ones have high numbers.

        Whole words come first, since a word with another piece in it is no word.
        """
        text, at = self.text(tokens), len(tokens) - self.answer_count(len(tokens)) + answer
        found = []
        if text in _EXAMPLES:
            found.append(self.as_example(self.prompt_tokens(text.replace(*_EXAMPLES[text]))))
        pieces = [*(self.pieces[token] for token in tokens[:, 0]), b""]

        def rank(place: int) -> tuple[bool, int]:
            is_word = pieces[place].startswith(b" ") and not pieces[place + 1].isalpha()
            return not is_word, -int(tokens[place, 0])

        for position in sorted(range(1, at + 1), key=rank)[:8]:
            own, count = int(tokens[position, 0]), len(self.pieces)
            others = ((own + by) % count for by in range(1, min(count, 2000)))
            for other in (x for x in others if _form(self.pieces[x]) == _form(self.pieces[own])):
                found.append(changed := tokens.copy())
                changed[position] = other
                break
        return [each for each in found if each.shape == tokens.shape]

    def draw(self, random: Random, rows: int, size: int) -> Ints:
        """Different random tokens, twice. Only looking back can predict the second copy."""
        added = {self.start, *(self._tokenizer.added if self._tokenizer else ())}
        among = [token for token, piece in enumerate(self.pieces) if piece and token not in added]
        count = min(REPEATED, (self.length - 1) // 2, len(among))
        blocks = np.array([random.choice(among, count, replace=False) for _ in range(rows)])
        start = np.full((rows, 1), self.start)
        return np.hstack([start, blocks, blocks]).astype(np.int64)[:, :, None]

    @cached_property
    def fixed_held_out(self) -> Batch:
        tokens = self.draw(np.random.default_rng(0), _ROWS, 0)
        at = np.arange((tokens.shape[1] + 1) // 2, tokens.shape[1] - 1)  # within the second copy
        return Batch(tokens, tokens[:, at + 1, 0], np.tile(at, (_ROWS, 1)))


def absence_of(spec: TaskSpec) -> str:
    """Why the task's pretrained model cannot run; empty if it can, or there is none."""
    task = task_of(spec) if spec.own_model else None
    return task.absence if isinstance(task, Pretrained) else ""


def _name(piece: bytes) -> str:
    """A part of a character is shown as its bytes."""
    try:
        return visible(piece.decode()) or "<none>"
    except UnicodeDecodeError:
        return visible(" ") * piece.startswith(b" ") + f"<{piece.removeprefix(b' ').hex()}>"


def _form(piece: bytes) -> tuple[bool, ...]:
    word = piece.lstrip()
    return word == piece, word.isalpha(), word.istitle(), word.isdigit(), len(word) > 3
