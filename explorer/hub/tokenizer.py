"""A pretrained model's tokens: from text to their numbers and back, and a name for each."""

import re
from collections.abc import Sequence
from pathlib import Path
from threading import Lock

import tokenizers
from cachetools import LRUCache, cached
from tokenizers import decoders, models, pre_tokenizers

from explorer.hub.folders import DamagedError, tokenizer_files
from explorer.spec.pretrained import PretrainedModel
from explorer.spec.problems import BadInputError

_SHOWN = [*range(33, 127), *range(161, 173), *range(174, 256)]
_HIDDEN = [byte for byte in range(256) if byte not in _SHOWN]
# Byte-level vocabularies write each byte as a letter: itself if it is printable, else from 256 on.
_BYTES = {256 + place: byte for place, byte in enumerate(_HIDDEN)}
_ONE_BYTE = re.compile(r"<0x([0-9A-F]{2})>")


class Tokenizer:
    def __init__(self, model: PretrainedModel) -> None:
        files = tokenizer_files(Path(model.folder))
        try:
            self._own = _from_merges(*files) if files[1:] else _from_file(files[0])
        except Exception:  # the library raises nothing more specific
            raise DamagedError(files[0]) from None
        self._own.no_truncation()
        self._own.no_padding()
        known = self._own.get_vocab()
        if max(known.values(), default=model.vocabulary) >= model.vocabulary:
            raise BadInputError(f"{files[0]} does not fit a model of {model.vocabulary:,} tokens.")
        self.added = set(self._own.get_added_tokens_decoder())  # such as the end of a text
        spell = _byte_level if isinstance(self._own.decoder, decoders.ByteLevel) else _piece
        self.pieces = [b""] * model.vocabulary  # a token need not be a whole character
        for piece, token in known.items():
            self.pieces[token] = piece.encode() if token in self.added else spell(piece)

    def encode(self, text: str) -> list[int]:
        whole = text.encode(errors="replace").decode()  # half a surrogate pair is no text
        found: list[int] = self._own.encode(whole, add_special_tokens=False).ids
        return found

    def decode(self, tokens: Sequence[int]) -> str:
        text: str = self._own.decode(list(tokens), skip_special_tokens=False)
        return text


@cached(LRUCache(3), key=lambda model: (model.folder, model.stamp), lock=Lock())
def tokenizer_of(model: PretrainedModel) -> Tokenizer:
    return Tokenizer(model)


def _from_file(path: Path) -> tokenizers.Tokenizer:
    return tokenizers.Tokenizer.from_str(path.read_text(encoding="utf-8-sig"))


def _from_merges(vocabulary: Path, merges: Path) -> tokenizers.Tokenizer:
    """As GPT-2's was first published."""
    made = tokenizers.Tokenizer(models.BPE.from_file(str(vocabulary), str(merges)))
    made.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    made.decoder = decoders.ByteLevel()
    made.add_special_tokens([x for x in ["<|endoftext|>"] if made.token_to_id(x) is not None])
    return made


def _byte_level(piece: str) -> bytes:
    return piece.translate(_BYTES).encode("latin-1", errors="replace")


def _piece(piece: str) -> bytes:
    byte = _ONE_BYTE.fullmatch(piece)
    return bytes.fromhex(byte[1]) if byte else piece.replace("▁", " ").encode()
