"""The tokens of a text: which there are, and the way from text to their numbers and back."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from explorer.tasks import cutting
from explorer.tasks.cutting import UNKNOWN
from explorer.tasks.texts.merges import Merge, learn_merges, merged

Tokens = NDArray[np.int16]
_CHUNK = 50_000  # characters that are cut at once, so that another thread is never kept waiting
_TEACHING_WORDS = 8000  # the commonest, from which merges are learned
_SUB_WORDS = r" ?\w{1,24}|\X"  # merges stay within these


def chunks(text: str) -> Iterator[str]:
    """Each ends at a line's end, or else before a space, if there is one near."""
    start = 0
    while start < len(text):
        near = start + _CHUNK, start + _CHUNK + 1000
        end = text.find("\n", *near) + 1 or max(text.find(" ", *near), near[0])
        yield text[start:end]
        start = end


class Vocabulary:
    """Learned from the training text alone. The last token stands for all that have none."""

    def __init__(self, text: str, kind: str, most: int) -> None:
        self.kind = kind
        self.merges: list[Merge] = []
        counts: Counter[str] = Counter()
        self._letters: Counter[str] = Counter()
        for chunk in chunks(text):
            counts.update(self._cut(chunk))
        for piece, count in counts.items():
            for letter in cutting.characters(piece):
                self._letters[letter] += count
        if kind == "words":  # those seen once teach the model how often to expect a new one
            plain = Counter({w: n for w, n in counts.items() if n > 1 or len(w) == 1})
        else:
            plain = self._letters
        ranked = sorted(plain.keys() - {"\n"}, key=lambda piece: (-plain[piece], piece))
        self.pieces = sorted({*ranked[: most - 2], *"\n" * ("\n" in plain)})
        self._numbers = {piece: number for number, piece in enumerate(self.pieces)}
        if kind == "bpe":
            words = {self._spelt(word): n for word, n in counts.most_common(_TEACHING_WORDS)}
            words = {word: n for word, n in words.items() if -1 not in word}
            self.merges = learn_merges(words, len(self.pieces), most - 1 - len(self.pieces))
            for left, right in self.merges:
                self.pieces.append(self.pieces[left] + self.pieces[right])
        self.unknown = len(self.pieces)
        self.newline = self._numbers.get("\n")
        self.pieces.append(UNKNOWN)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(map(cutting.visible, self.pieces))

    def _cut(self, text: str) -> list[str]:
        if self.kind == "bpe":
            return cutting.pattern(_SUB_WORDS).findall(text)
        return cutting.running_words(text) if self.kind == "words" else cutting.characters(text)

    def _spelt(self, word: str, unknown: int = -1) -> tuple[int, ...]:
        return tuple(self._numbers.get(letter, unknown) for letter in cutting.characters(word))

    def encode(self, text: str) -> Tokens:
        encoded, known = [np.empty(0, np.int16)], dict[str, list[int]]()
        for pieces in map(self._cut, chunks(text)):
            if self.kind == "bpe":
                new = list({*pieces} - known.keys())
                spelt = [self._spelt(piece, self.unknown) for piece in new]
                known |= zip(new, merged(spelt, len(self._numbers), self.merges), strict=True)
                numbers = list(chain.from_iterable(map(known.__getitem__, pieces)))
            else:
                numbers = [self._numbers.get(piece, self.unknown) for piece in pieces]
            encoded.append(np.array(numbers, np.int16))
        return np.concatenate(encoded)

    def spelt_out(self, tokens: Sequence[int]) -> list[str]:
        """The text of each token. Joined, they are the whole text."""
        pieces = [self.pieces[token] for token in tokens]
        return cutting.spaced_words(pieces) if self.kind == "words" else pieces

    def decode(self, tokens: Sequence[int]) -> str:
        return "".join(self.spelt_out(tokens))

    def strangers(self, text: str) -> list[str]:
        """The words or characters of a text that have no token."""
        cut = cutting.running_words if self.kind == "words" else cutting.characters
        return [x for chunk in chunks(text) for x in cut(chunk) if x not in self._numbers]

    def as_known(self, text: str) -> str:
        """Typed text, with other capitals where only those are known, as in a list of names."""

        def known(piece: str) -> str:
            spellings = (piece, piece.lower(), piece.capitalize())
            return next((each for each in spellings if each in self._numbers), piece)

        if self.kind == "words":
            text = cutting.pattern(" +").sub(" ", text).strip(" ")
        cut = cutting.pattern(r"\w+" if self.kind == "words" else r"\X")
        return cut.sub(lambda match: known(match[0]), text)

    def spelling_loss(self, text: str) -> float:
        """The nats that it would take to spell out the text's unknown tokens, from letter counts.

        Without them, a vocabulary would seem the better, the more of the text it gave up on.
        """
        total, letters = self._letters.total() + len(self._letters) + 1, self._letters
        strangers = Counter(self.strangers(text))
        loss = sum(
            count * math.log(total / (letters[letter] + 1))
            for piece, count in strangers.items()
            for letter in cutting.characters(piece)
        )
        if self.kind == "words" and strangers:  # and to say where each ends
            mean = sum(len(word) * count for word, count in strangers.items()) / strangers.total()
            loss += strangers.total() * (math.log(mean + 1) + mean * math.log(1 + 1 / mean))
        return loss
