"""Reading and writing text in a published model's tokens, whatever the task is."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from explorer.spec import limits
from explorer.spec.pretrained import PretrainedModel
from explorer.spec.problems import BadInputError
from explorer.spec.task import TaskSpec
from explorer.tasks.cutting import END, START, as_typed, with_visible_spaces
from explorer.tasks.language import Language
from explorer.tasks.registry import task_of
from explorer.tasks.task import UNSCORED, Batch, Ints, Spec

if TYPE_CHECKING:
    from explorer.hub.chat import Chat

ANSWERS = 8  # the last tokens of an example whose next token is read out; each is slow to read
_SLIDE = 4  # a text that has grown too long loses one part in so many, so that the cache lasts


class PublishedLanguage(Language[Spec]):
    """A text follows the start token, or stands in a chat template.

    While the model cannot run, `absence` says why.
    """

    has_start = True
    answers_read = ANSWERS

    def __init__(self, spec: Spec, model: PretrainedModel, *, chats: bool = False) -> None:
        """With `chats`, prompts go into the model's chat template, if it has one."""
        from explorer.hub.chat import chat_of
        from explorer.hub.folders import advice_for
        from explorer.hub.tokenizer import tokenizer_of

        super().__init__(spec)
        self.model, self.absence, self._tokenizer = model, model.absence, None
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
        found = chat_of(model) if chats and self._tokenizer else ""
        self.chat: Chat | None = None if isinstance(found, str) else found
        self.chat_fault = found if isinstance(found, str) else ""  # why its template is not used
        names = list(map(_name, self.pieces))
        if self.chat:  # whose special tokens keep their own names
            self.has_start, self.wraps_prompts, self.answer_separator = False, True, "\n"
            self._ends, self._special = (
                (self.chat.end, *self._ends),
                {self.chat.end, *self._special},
            )
        else:
            if self.start in self._special:
                names[self.start] = START
            for end in self._special.intersection(self._ends):  # in GPT-2, that is the start too
                names[end] = END
        self.classes = tuple(names)
        self.fields = (self.classes,)
        self.length = self.context = min(model.context, limits.LENGTH)
        self.longest_example = min(self.context, limits.PRETRAINED_EXAMPLE)

    # Text

    def encode(self, text: str) -> list[int]:
        if not self._tokenizer:
            raise BadInputError(self.absence)
        return self._tokenizer.encode(text)

    def encode_as_text(self, text: str) -> list[int]:
        """What spells a special token, such as <|endoftext|>, is cut as any other text is."""
        if not self._tokenizer:
            raise BadInputError(self.absence)
        return self._tokenizer.encode_as_text(text)

    def _given(self, prompt: str) -> list[int]:
        return self.chat.prompt_tokens(prompt) if self.chat else [self.start, *self.encode(prompt)]

    def prompt_tokens(self, text: str) -> list[int]:
        """Only the start, for a text that cannot be read. `unknown_in` says why."""
        with suppress(BadInputError):
            return self._given(text)
        return [self.start]

    def answer_tokens(self, prompt: str, answer: str) -> list[int]:
        return self.chat.answer_tokens(answer) if self.chat else self.encode(answer)

    def check_prompt(self, prompt: str) -> None:
        self._given(prompt)

    def unknown_in(self, prompt: str) -> str:
        try:
            self.check_prompt(prompt)
        except BadInputError as error:
            return f"The model reads none of this prompt. {error}"
        return ""

    def note_on(self, prompt: str) -> str:
        return self.unknown_in(prompt) or self.chat_fault

    def prompt_of(self, tokens: Sequence[int]) -> str:
        if self.chat:
            return self.chat.prompt_of(tokens)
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
        if self.chat:
            return text.removeprefix(" ")
        if prompt[-1:].isspace() and not self.prompt_of(tokens[:given])[-1:].isspace():
            return text.removeprefix(" ")  # a tokenizer of words has dropped the prompt's own
        return text

    def seen(self, tokens: Sequence[int]) -> Sequence[int]:
        slide = max(1, self.context // _SLIDE)
        return tokens[slide * -(-max(0, len(tokens) - self.context) // slide) :]

    def names(self, tokens: Ints) -> list[str]:
        if self.chat or tokens[0, 0] != self.start:  # from Python, a text may come without one
            return super().names(tokens)
        return [START, *super().names(tokens[1:])]

    def text(self, tokens: Ints) -> str:
        return self.prompt_of(tokens[:, 0].tolist()).replace("\n", with_visible_spaces("\n"))

    def parse(self, text: str) -> Ints:
        if not text:
            raise BadInputError("The example is empty. Type some text.")
        tokens = self._given(as_typed(text[: 64 * limits.LENGTH]))
        if len(tokens) > self.longest_example:
            raise BadInputError(
                f"The maps can show {self.longest_example - 1} tokens, and this text has "
                f"{len(tokens) - 1:,}. Shorten it."
            )
        return np.array(tokens, dtype=np.int64)[:, None]

    def as_example(self, tokens: Sequence[int]) -> Ints:
        """The end of a text of any length."""
        kept = [tokens[0], *tokens[1:][1 - self.longest_example :]]
        return np.array(kept, dtype=np.int64)[:, None]

    # Examples

    def solve(self, tokens: Ints) -> Ints:
        return np.hstack([tokens[:, 1:, 0], np.full((len(tokens), 1), UNSCORED)])

    def one(self, tokens: Ints) -> Batch:
        """With answers at its last few tokens only."""
        batch = self.batch(tokens[None])
        last = np.s_[:, -self.answers_read :]
        return Batch(batch.tokens, batch.targets[last], batch.at[last])

    def default_answer_index(self, solved: Batch) -> int:
        return solved.at.size - 1

    def needs(self, tokens: Ints) -> Ints:
        return np.zeros((min(len(tokens), self.answers_read), len(tokens)), dtype=np.int64)

    def contrasts(self, tokens: Ints, answer: int) -> list[Ints]:
        """With a rare token exchanged for another of its shape. Rare ones have high numbers.

        Whole words come first, since a word with another piece in it is no word.
        """
        at = int(self.one(tokens).at[0, answer])
        pieces = [*(self.pieces[token] for token in tokens[:, 0]), b""]

        def rank(place: int) -> tuple[bool, int]:
            is_word = pieces[place].startswith(b" ") and not pieces[place + 1].isalpha()
            return not is_word, -int(tokens[place, 0])

        found = []
        places = list(range(1, at + 1))
        if self.chat:  # the template is no part of the user's text
            template = set(self.prompt_tokens(""))
            places = [place for place in places if tokens[place, 0] not in template]
        for position in sorted(places, key=rank)[:8]:
            if (other := self._next_of_same_form(int(tokens[position, 0]))) is not None:
                changed = tokens.copy()
                changed[position] = other
                found.append(changed)
        return found

    def _next_of_same_form(self, token: int) -> int | None:
        count, form = len(self.pieces), _form(self.pieces[token])
        following = ((token + by) % count for by in range(1, min(count, 2000)))
        return next((other for other in following if _form(self.pieces[other]) == form), None)


def absence_of(spec: TaskSpec) -> str:
    """Why the task's published model cannot run; empty if it can, or if there is none."""
    if not (model := spec.published_model):
        return ""
    task = task_of(spec)
    return task.absence if isinstance(task, PublishedLanguage) else model.absence


def _name(piece: bytes) -> str:
    """A part of a character is shown as its bytes."""
    try:
        return with_visible_spaces(piece.decode()) or "<none>"
    except UnicodeDecodeError:
        space = with_visible_spaces(" ") if piece.startswith(b" ") else ""
        return f"{space}<{piece.removeprefix(b' ').hex()}>"


def _form(piece: bytes) -> tuple[bool, ...]:
    word = piece.lstrip()
    return word == piece, word.isalpha(), word.istitle(), word.isdigit(), len(word) > 3
