"""Any input, as a pretrained model reads it. The task brings its model, and trains nothing."""

from contextlib import suppress
from functools import cached_property
from typing import Any, Literal

import numpy as np
from pydantic import PrivateAttr, field_validator

from explorer.hub.catalogue import GPT2, hub_name
from explorer.spec.fields import setting
from explorer.spec.pretrained import PretrainedModel, PretrainedVit
from explorer.spec.problems import BadInputError, Problem
from explorer.spec.shape import Shape
from explorer.spec.task import TaskSpec
from explorer.tasks.pictures.published import PublishedPictures
from explorer.tasks.published import ANSWERS, PublishedLanguage
from explorer.tasks.task import Batch, Ints, Random, Task

REPEATED = 25  # random tokens, which stand twice in each row that heads are measured on
_ROWS = 8

# Each with a text that differs in one token and has another answer, for patching.
_EXAMPLES = {
    "When Mary and John went to the store, John gave a drink to": ("John gave", "Mary gave"),
    "Say cloud river seven glass tiger, cloud river seven glass": ("tiger", "piano"),
    "Rome is in Italy. Berlin is in Germany. Paris is in": ("Paris", "Madrid"),
    "The keys to the old wooden cabinet": ("keys", "key"),
    "Monday, Tuesday, Wednesday,": ("Wednesday", "Friday"),
    "The doctor was late, because she had lost": ("she", "he"),
}
_RIVALS = {  # by that difference: what should follow the one text, and what the other
    ("John gave", "Mary gave"): (" Mary", " John"),
    ("tiger", "piano"): (" tiger", " piano"),
    ("Paris", "Madrid"): (" France", " Spain"),
    ("keys", "key"): (" are", " is"),
    ("Wednesday", "Friday"): (" Thursday", " Saturday"),
    ("she", "he"): (" her", " his"),
}
_REQUESTS = {  # for a model that chats
    "Name three animals.": ("animals", "countries"),
    "What is the capital of France?": ("France", "Spain"),
    "Write a short poem about rain.": ("rain", "snow"),
}


class PretrainedSpec(TaskSpec):
    """Look inside GPT-2 or another published model, on any text or photo. Nothing is trained."""

    title = "Pretrained model"
    rank = 50
    kind: Literal["pretrained"] = "pretrained"
    model: str = setting(
        GPT2,
        "A name on the Hugging Face hub, or a folder. Of the GPT-2, Llama or ViT family.",
        longest=1000,
    )
    chat: bool = setting(
        True,
        "Put the prompt into the model's chat template, if it has one. Or else it is raw text.",
        label="Chat template",
    )
    # As it was on disk when the spec was made. It is compared, but never written to a file.
    _model_on_disk: PretrainedModel = PrivateAttr()

    @field_validator("model")
    @classmethod
    def _spelt_as_on_the_hub(cls, name: str) -> str:
        with suppress(BadInputError):  # `absence` says what is wrong with it
            return hub_name(name)
        return name.strip()

    def model_post_init(self, context: Any) -> None:
        from explorer.hub.folders import find_model

        self._model_on_disk = find_model(self.model)

    @property
    def own_model(self) -> PretrainedModel:
        return self._model_on_disk

    def problem(self) -> Problem | None:
        for name in ("examples", "label_noise"):
            if getattr(self, name):
                return Problem((name,), f"a pretrained model is not trained. Remove {name}.")
        return None


class Pretrained(PublishedLanguage[PretrainedSpec]):
    """Its examples are sentences, and its heads are measured on random tokens."""

    has_open_end = held_out_repeats = True

    def __init__(self, spec: PretrainedSpec) -> None:
        super().__init__(spec, spec.own_model, chats=spec.chat)

    @classmethod
    def of(cls, spec: PretrainedSpec) -> Task[TaskSpec]:
        model = spec.own_model
        return PublishedPictures(spec, model) if isinstance(model, PretrainedVit) else cls(spec)

    @cached_property
    def shape(self) -> Shape:
        return self.model.shape(self.longest_example, min(self.longest_example, ANSWERS))

    @cached_property
    def has_template(self) -> bool:
        """Whether the model could chat, even if it now reads raw text."""
        from explorer.hub.chat import Chat, chat_of

        return not self.absence and isinstance(chat_of(self.model), Chat)

    @property
    def explanation(self) -> str:
        return f"{self.model.name} predicts the next token of any text that you type."

    @property
    def characters_per_token(self) -> float:
        return 4.0  # in English

    def suggested_example(self, index: int) -> Ints:
        texts = list(self._examples)
        return self.as_example(self.prompt_tokens(texts[index % len(texts)]))

    @property
    def _examples(self) -> dict[str, tuple[str, str]]:
        return _REQUESTS if self.chat else _EXAMPLES

    def contrasts(self, tokens: Ints, answer: int) -> list[Ints]:
        """A suggested text's own comes first."""
        found = super().contrasts(tokens, answer)
        if (text := self.text(tokens)) in self._examples:
            other = text.replace(*self._examples[text])
            found.insert(0, self.as_example(self.prompt_tokens(other)))
        return [each for each in found if each.shape == tokens.shape]

    def rivals(self, first: Ints, second: Ints, position: int) -> tuple[int, int] | None:
        """Only at the end of a suggested pair, and if each word is one token of this model's."""
        text = self.text(first)
        change = self._examples.get(text)
        if not change or change not in _RIVALS or position != len(first) - 1:
            return None
        one, other = map(self.encode, _RIVALS[change])
        is_pair = self.text(second) == text.replace(*change)
        return (one[0], other[0]) if is_pair and len(one) == len(other) == 1 else None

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
