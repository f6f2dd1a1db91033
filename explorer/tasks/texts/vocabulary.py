"""The tokens of a text: which there are, and the way from text to their numbers and back."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from explorer.spec import limits
from explorer.tasks import cutting
from explorer.tasks.cutting import UNKNOWN
from explorer.tasks.texts.merges import Merge, learn_merges, merged

Kind = Literal["characters", "words", "bpe"]
MergeLearner = Callable[[Mapping[tuple[int, ...], int], int, int], list[Merge]]
Tokens = NDArray[np.int16]
_NO_TOKENS = np.empty(0, np.int16)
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


def _cut(text: str, kind: str) -> list[str]:
    if kind == "bpe":
        return cutting.unicode_regex(_SUB_WORDS).findall(text)
    return cutting.running_words(text) if kind == "words" else cutting.characters(text)


def learn_vocabulary(
    parts: Iterable[str], kind: Kind, most: int, learn: MergeLearner = learn_merges
) -> "Vocabulary":
    """Of at most so many tokens, from the training text alone."""
    counts: Counter[str] = Counter()
    for chunk in chain.from_iterable(map(chunks, parts)):
        counts.update(_cut(chunk, kind))
    letters: Counter[str] = Counter()
    for piece, count in counts.items():
        for letter in cutting.characters(piece):
            letters[letter] += count
    if kind == "words":  # those seen once teach the model how often to expect a new one
        plain = Counter({w: n for w, n in counts.items() if n > 1 or len(w) == 1})
    else:
        plain = letters
    ranked = sorted(plain.keys() - {"\n"}, key=lambda piece: (-plain[piece], piece))
    whole = tuple(sorted({*ranked[: most - 2], *plain.keys() & {"\n"}}))
    unmerged = Vocabulary(kind, whole, (), dict(letters))
    if kind != "bpe":
        return unmerged
    words = {unmerged.spelt(word): n for word, n in counts.most_common(_TEACHING_WORDS)}
    words = {word: n for word, n in words.items() if unmerged.unknown not in word}
    return replace(unmerged, merges=tuple(learn(words, len(whole), most - 1 - len(whole))))


@dataclass(frozen=True)
class Vocabulary:
    """First come the whole tokens, then one for each merge. The last stands for all others."""

    kind: Kind
    whole: tuple[str, ...]
    merges: tuple[Merge, ...]
    letters: dict[str, int]  # how often each character occurs in the training text

    @cached_property
    def pieces(self) -> list[str]:
        """The text of each token."""
        pieces = list(self.whole)
        for left, right in self.merges:
            pieces.append(pieces[left] + pieces[right])
        return [*pieces, UNKNOWN]

    @property
    def unknown(self) -> int:
        return len(self.whole) + len(self.merges)

    @property
    def newline(self) -> int | None:
        return self._numbers.get("\n")

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {piece: number for number, piece in enumerate(self.whole)}

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(map(cutting.with_visible_spaces, self.pieces))

    def extended(self, parts: Iterable[str]) -> "Vocabulary":
        """With a token for each word or character of these texts that has none, up to the limit.

        Every token keeps its name, and the merges stay as they are. Numbers may change.
        """
        counts = Counter(chain.from_iterable(map(self.unknown_pieces, parts)))
        ranked = sorted(counts, key=lambda piece: (piece != "\n", -counts[piece], piece))
        return self.with_tokens(sorted(ranked[: max(0, limits.VOCABULARY - len(self.pieces))]))

    def with_tokens(self, added: Sequence[str]) -> "Vocabulary":
        """With these after its whole tokens."""

        def moved(token: int) -> int:
            return token if token < len(self.whole) else token + len(added)

        merges = tuple((moved(left), moved(right)) for left, right in self.merges)
        return replace(self, whole=(*self.whole, *added), merges=merges)

    def spelt(self, word: str) -> tuple[int, ...]:
        """Letter by letter."""
        return tuple(self._numbers.get(letter, self.unknown) for letter in cutting.characters(word))

    def encode(self, text: str) -> Tokens:
        return self.encode_all([text])[0]

    def encode_all(self, parts: Iterable[str]) -> list[Tokens]:
        known: dict[str, list[int]] = {}
        return [
            np.concatenate([_NO_TOKENS, *(self._encoded(x, known) for x in chunks(part))])
            for part in parts
        ]

    def _encoded(self, chunk: str, known: dict[str, list[int]]) -> Tokens:
        """`known` collects the sub-words of each word, so that none is worked out twice."""
        pieces, numbers, unknown = _cut(chunk, self.kind), self._numbers, self.unknown
        if self.kind != "bpe":
            return np.array([numbers.get(piece, unknown) for piece in pieces], np.int16)
        if new := list({*pieces} - known.keys()):
            spelt = list(map(self.spelt, new))
            known |= zip(new, merged(spelt, len(self.whole), self.merges), strict=True)
        return np.array(list(chain.from_iterable(map(known.__getitem__, pieces))), np.int16)

    def tokens_and_ends(self, text: str) -> tuple[list[int], list[int]]:
        """Its tokens, and the place in the text at which each of them ends."""
        tokens: list[int] = self.encode(text).tolist()
        pieces = [piece for chunk in chunks(text) for piece in _cut(chunk, self.kind)]
        if self.kind == "bpe":
            letters = chain.from_iterable(map(cutting.characters, pieces))
            strangers = (letter for letter in letters if letter not in self._numbers)
            pieces = [next(strangers) if x == self.unknown else self.pieces[x] for x in tokens]
        ends, place = [], 0
        for piece in pieces:  # the space between two words belongs to neither
            place = text.index(piece, place) + len(piece)
            ends.append(place)
        return tokens, ends

    def spelt_out(self, tokens: Sequence[int]) -> list[str]:
        """The text of each token. Joined, they are the whole text."""
        pieces = [self.pieces[token] for token in tokens]
        return cutting.spaced_words(pieces) if self.kind == "words" else pieces

    def decode(self, tokens: Sequence[int]) -> str:
        return "".join(self.spelt_out(tokens))

    def unknown_pieces(self, text: str) -> list[str]:
        """The words or characters of a text that have no token."""
        cut = cutting.running_words if self.kind == "words" else cutting.characters
        return [x for chunk in chunks(text) for x in cut(chunk) if x not in self._numbers]

    def respell_to_known(self, text: str) -> str:
        """Typed text, spelt as the tokens are: a list of names may have no capitals."""
        if self.kind == "words":
            text = cutting.unicode_regex(" +").sub(" ", text).strip(" ")
        return cutting.respell_to_known(text, self._numbers, by_words=self.kind == "words")

    def spelling_loss(self, unknown_pieces: Iterable[str]) -> float:
        """The nats that it would take to spell out these unknown tokens, from letter counts.

        Without them, a vocabulary would seem the better, the more of the text it gave up on.
        """
        letters = Counter(self.letters)
        total = letters.total() + len(letters) + 1
        strangers = Counter(unknown_pieces)
        loss = sum(
            count * math.log(total / (letters[letter] + 1))
            for piece, count in strangers.items()
            for letter in cutting.characters(piece)
        )
        if self.kind == "words" and strangers:  # and to say where each ends
            mean = sum(len(word) * count for word, count in strangers.items()) / strangers.total()
            loss += strangers.total() * (math.log(mean + 1) + mean * math.log(1 + 1 / mean))
        return loss
