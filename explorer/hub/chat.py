"""A prompt and its answer in a model's chat template, as tokens."""

from collections.abc import Sequence
from pathlib import Path
from threading import Lock

from cachetools import LRUCache, cached

from explorer.hub import folders
from explorer.hub.catalogue import title_of
from explorer.hub.chat_template import ChatTemplate, read_template
from explorer.hub.token_settings import TOKENIZER_CONFIG
from explorer.hub.tokenizer import Tokenizer, tokenizer_of
from explorer.spec.pretrained import PretrainedModel
from explorer.spec.problems import BadInputError

_STAND_IN = "Prompt7c1e"


class Chat:
    """The tokens are those of `transformers`, except that a user's text has no special ones."""

    def __init__(self, template: ChatTemplate, tokenizer: Tokenizer) -> None:
        self._template, self._tokenizer = template, tokenizer
        closing = [x for x in tokenizer.encode(template.after_answer) if x in tokenizer.added]
        self.end = (*closing, *tokenizer.ends, tokenizer.start)[0]  # of the assistant's turn
        # Decoding may change the spaces around special tokens.
        decoded = tokenizer.decode(self.prompt_tokens(_STAND_IN))
        self._before, _, self._after = decoded.partition(_STAND_IN)

    def prompt_tokens(self, prompt: str) -> list[int]:
        template = self._template
        text = prompt.strip() if template.trims else prompt
        tokens = self._tokenizer.encode_as_text(text, template.before, template.after)
        return tokens or [self._tokenizer.start]

    def answer_tokens(self, answer: str) -> list[int]:
        """With the end of the turn. They are cut in their place, since that decides on spaces."""
        template = self._template
        opening = template.before + _STAND_IN + template.after
        text = template.before_answer + (answer.strip() if template.trims else answer)
        given = self._tokenizer.encode(opening)
        whole = self._tokenizer.encode_as_text(text, opening)
        if whole[: len(given)] != given:  # the answer would merge with the prompt's last token
            return [*self._tokenizer.encode_as_text(text), self.end]
        return [*whole[len(given) :], self.end]

    def prompt_of(self, tokens: Sequence[int]) -> str:
        """What the user said, without the template or the answer."""
        text = self._tokenizer.decode(tokens).removeprefix(self._before)
        return text.rpartition(self._after)[0] if self._after and self._after in text else text


@cached(LRUCache(3), key=lambda model: (model.folder, model.stamp), lock=Lock())
def chat_of(model: PretrainedModel) -> Chat | str:
    """Or else why its template cannot be used, which is empty if it has none."""
    folder, tokenizer = Path(model.token_folder), tokenizer_of(model)
    config = folders.read_settings(folder).get(TOKENIZER_CONFIG, {})
    try:
        template = read_template(folder, config, tokenizer.special_by_role)
        return Chat(template, tokenizer) if template else ""
    except (BadInputError, OSError) as error:
        return (  # not by its name in a race, since all models of this folder share the result
            f"The chat template of {title_of(model.source)} cannot be used: "
            f"{str(error).rstrip('.')}. So it reads prompts as raw text."
        )
