"""A pretrained model's tokens: from text to their numbers and back, and a name for each."""

import re
from collections.abc import Sequence
from copy import deepcopy
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from threading import Lock

from cachetools import LRUCache, cached
from tokenizers import Encoding, models
from tokenizers import Tokenizer as Cutter

from explorer.hub import folders
from explorer.hub.settings_file import SettingError
from explorer.hub.token_rules import build_tokenizer, is_byte_level
from explorer.hub.token_settings import Token, token_settings
from explorer.spec.pretrained import PretrainedModel
from explorer.spec.problems import BadInputError

_SHOWN = [*range(33, 127), *range(161, 173), *range(174, 256)]
_HIDDEN = [byte for byte in range(256) if byte not in _SHOWN]
# Byte-level vocabularies write each byte as a letter: itself if it is printable, else from 256 on.
_BYTES = {256 + place: byte for place, byte in enumerate(_HIDDEN)}
_ONE_BYTE = re.compile(r"<0x([0-9A-F]{2})>")
# What `clean_up_tokenization_spaces` joins to the word before it.
_JOINED = " .", " ?", " !", " ,", " ' ", " n't", " 'm", " 's", " 've", " 're"


class Tokenizer:
    def __init__(self, model: PretrainedModel) -> None:
        files = folders.tokenizer_files(Path(model.token_folder))
        settings = token_settings(folders.read_token_settings(model), has_rules=len(files) == 1)
        self._own, self._size = build_tokenizer(files, settings), model.vocabulary
        is_bpe = isinstance(self._own.model, models.BPE)
        self._cleans_up = settings.config.clean_up_tokenization_spaces and not is_bpe
        added = self._own.get_added_tokens_decoder()
        self.added = set(added)  # such as the end of a text
        spell = _byte_level if is_byte_level(self._own) else _piece
        self.pieces = [b""] * model.vocabulary  # a token need not be a whole character
        for piece, token in self._own.get_vocab().items():
            if token < model.vocabulary:
                self.pieces[token] = piece.encode() if token in added else spell(piece)
            elif token not in added:  # one for padding is often added, and then never read
                raise BadInputError(
                    f"{files[0]} does not fit a model of {model.vocabulary:,} tokens: it has "
                    f"{self._own.get_vocab_size():,}. Use the tokenizer that it was trained with."
                )
        named, usual = self._numbers(settings.named), self._numbers(settings.usual)
        end = named.get("eos_token", usual.get("eos_token"))
        self.ends = model.end_tokens or (() if end is None else (end,))
        # The tokenizer knows best what stood before the texts that the model was trained on.
        starts = (
            self._put_first(),
            named.get("bos_token"),
            model.start_token,
            usual.get("bos_token"),
        )
        self.start = _first_of(*starts, *self.ends)
        special = {token for token in added if added[token].special}
        self.special = special | {*named.values()}  # which stand for no text
        self.special_by_role = {k: x.content for k, x in (settings.usual | settings.named).items()}

    def _numbers(self, tokens: dict[str, Token]) -> dict[str, int]:
        """Of those that the model has."""
        numbers_by_role = {
            key: self._own.token_to_id(token.content) for key, token in tokens.items()
        }
        return {key: x for key, x in numbers_by_role.items() if x is not None and x < self._size}

    def _put_first(self) -> int | None:
        """The token that the tokenizer itself puts before each text, if there is one."""
        text = Encoding()
        text.pad(1)  # any one token will do
        marked = self._own.post_process(text)
        before = marked.ids[: marked.sequence_ids.index(0)]
        if len(before) > 1 or any(token >= self._size for token in before):
            raise SettingError(
                f"its tokenizer.json has a post_processor that puts {before} before each text, "
                'which is not one of its tokens. Set "post_processor" to null there.'
            )
        return before[0] if before else None

    def encode(self, text: str) -> list[int]:
        """Raises `BadInputError` if the model has no token for a part of the text."""
        tokens: list[int] = self._encoding(text).ids
        return tokens

    def encode_as_text(self, text: str, before: str = "", after: str = "") -> list[int]:
        """The tokens of all three. A special token counts only if `before` or `after` spells it."""
        whole, first, last = before + text + after, len(before), len(before) + len(text)
        encoding = self._encoding(whole, checked=False)
        ids, spans = encoding.ids, encoding.offsets
        marks = [place for place, token in enumerate(ids) if token in self._marks]
        # A token's span may include the spaces beside it.
        spelt = [
            x for x in marks if whole[max(first, spans[x][0]) : min(last, spans[x][1])].strip()
        ]
        if not spelt:
            return self._checked(ids)
        left = max((x for x in marks if x < spelt[0]), default=-1)
        right = min((x for x in marks if x > spelt[-1]), default=len(ids))
        start = spans[left][1] if left >= 0 else 0
        end = spans[right][0] if right < len(ids) else len(whole)
        between = self._encoding(whole[start:end], self._without_marks).ids
        return self._checked([*ids[: left + 1], *between, *ids[right:]])

    @cached_property
    def _marks(self) -> set[int]:
        """The special tokens that are looked for in a text, also those that the model lacks."""
        return {number for number, x in self._own.get_added_tokens_decoder().items() if x.special}

    @cached_property
    def _without_marks(self) -> Cutter:
        """A copy, since other threads use the original."""
        copy = deepcopy(self._own)
        copy.encode_special_tokens = True
        return copy

    def tokens_and_ends(self, text: str) -> tuple[list[int], list[int]]:
        """The text's tokens, and the place in the text at which each of them ends."""
        encoding = self._encoding(text)
        ends = list(accumulate((end for _, end in encoding.offsets), max))
        if ends:  # some tokenizers leave spaces out of their offsets
            ends[-1] = len(text)
        return encoding.ids, ends

    def _encoding(self, text: str, cutter: Cutter | None = None, checked: bool = True) -> Encoding:
        whole = text.encode(errors="replace").decode()  # half a surrogate pair is no text
        try:
            encoding = (cutter or self._own).encode(whole, add_special_tokens=False)
        except Exception:  # the library raises nothing more specific
            raise BadInputError(
                "The tokenizer has no token for a part of this text, and none for what is unknown. "
                "Keep to the words that it knows."
            ) from None
        if checked:
            self._checked(encoding.ids)
        return encoding

    def _checked(self, tokens: list[int]) -> list[int]:
        for token in tokens:
            if token >= self._size:
                raise BadInputError(
                    f'The tokenizer has the token "{self._own.id_to_token(token)}", but the model '
                    "does not. Leave it out of the text."
                )
        return tokens

    def decode(self, tokens: Sequence[int]) -> str:
        text: str = self._own.decode(list(tokens), skip_special_tokens=False)
        return text

    def added_text(self, before: Sequence[int], tokens: Sequence[int]) -> str:
        """What tokens add to those before them, which decide whether a space comes first."""
        earlier = self.decode(before)
        whole = self.decode([*before, *tokens])
        text = whole[len(earlier) :] if whole.startswith(earlier) else self.decode(tokens)
        if self._cleans_up:
            for spaced in _JOINED:
                text = text.replace(spaced, spaced.strip())
        return text


@cached(LRUCache(3), key=lambda model: (model.folder, model.stamp), lock=Lock())
def tokenizer_of(model: PretrainedModel) -> Tokenizer:
    return Tokenizer(model)


def _first_of(*starts: int | None) -> int:
    for start in starts:
        if start is not None:
            return start
    raise SettingError(
        "its files name no token of its own that begins or ends a text. Set bos_token_id in "
        "config.json to the number of the token that should stand first, such as a line break."
    )


def _byte_level(piece: str) -> bytes:
    return piece.translate(_BYTES).encode("latin-1", errors="replace")


def _piece(piece: str) -> bytes:
    byte = _ONE_BYTE.fullmatch(piece)
    return bytes.fromhex(byte[1]) if byte else piece.replace("▁", " ").encode()
