"""Finding what one text has word for word from another, or from itself."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.tasks.texts.vocabulary import chunks

Flags = NDArray[np.bool_]
Hashes = NDArray[np.uint64]

PASSAGE = 32  # letters and digits. Fewer may agree by chance.
_LONG_PASSAGE = 100
_SHORTEST_PIECE = 32  # characters between two copies, for them to be kept
_AT_ONCE = 200_000  # runs, so that little memory is needed
_BASE = 0x9E3779B97F4A7C15
_SIEVE_BITS = 24


def run_hashes(values: NDArray[Any], size: int) -> Iterator[Hashes]:
    """A hash of every run of `size` neighbouring values, in order and some at a time."""
    longest = min(len(values), _AT_ONCE + size - 1)
    powers = np.cumprod(np.full(longest, _BASE, dtype=np.uint64))
    inverses = np.cumprod(np.full(longest, pow(_BASE, -1, 2**64), dtype=np.uint64))
    for start in range(0, len(values) - size + 1, _AT_ONCE):
        part = values[start : start + longest].astype(np.uint64) + np.uint64(1)
        sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(part * powers[: len(part)])])
        yield (sums[size:] - sums[:-size]) * inverses[: len(part) - size + 1] * powers[0]


def _concatenated(hashes: Iterable[Hashes]) -> Hashes:
    return np.concatenate([np.empty(0, np.uint64), *hashes])


def occur_among(wanted: Hashes, among: Iterable[Hashes]) -> Flags:
    """Whether each is among the others, which may be far more."""
    shift = np.uint64(64 - _SIEVE_BITS)
    distinct, places = np.unique(wanted, return_inverse=True)
    sieve, found = np.zeros(2**_SIEVE_BITS, np.bool_), np.zeros(len(distinct), np.bool_)
    sieve[distinct >> shift] = True
    for hashes in among:
        likely = hashes[sieve[hashes >> shift]]
        at = np.searchsorted(distinct, likely).clip(max=len(distinct) - 1)
        found[at[distinct[at] == likely]] = True
    return found[places]


def _letters(text: str) -> tuple[NDArray[np.uint32], Flags]:
    """The codes of its letters and digits in lower case, and which of its characters those are."""
    lower = {ord(letter): ord(letter.lower()[0]) for letter in set(text) if letter.isalnum()}
    table = np.zeros(0x110000, np.uint32)
    table[list(lower)] = list(lower.values())
    codes, are_letters = [np.empty(0, np.uint32)], [np.empty(0, np.bool_)]
    for chunk in chunks(text):
        own = table[np.frombuffer(chunk.encode("utf-32-le", "replace"), "<u4")]
        codes.append(own[own > 0])
        are_letters.append(own > 0)
    return np.concatenate(codes), np.concatenate(are_letters)


def _characters_in_runs(begins: Flags, size: int, are_letters: Flags) -> Flags:
    """Which characters lie in a run of `size` letters that begins at one of the flagged ones."""
    changes = np.zeros(len(are_letters) + 1, np.int32)
    if begins.any():
        places, first = np.flatnonzero(are_letters), np.flatnonzero(begins)
        changes[places[first]] += 1
        changes[places[first + size - 1] + 1] -= 1
    return np.cumsum(changes[:-1], dtype=np.int32) > 0


def copied_from(source: str, text: str) -> Flags:
    """For each character: is it in a passage of the source, capitals and punctuation apart?"""
    codes, are_letters = _letters(text)
    found = occur_among(
        _concatenated(run_hashes(codes, PASSAGE)), run_hashes(_letters(source)[0], PASSAGE)
    )
    return _characters_in_runs(found, PASSAGE, are_letters)


def repeated_in(text: str) -> Flags:
    """For each character: is it in a long passage that came earlier too?"""
    codes, are_letters = _letters(text)
    hashes = _concatenated(run_hashes(codes, _LONG_PASSAGE))
    again = np.ones(len(hashes), np.bool_)
    again[np.unique(hashes, return_index=True)[1]] = False
    return _characters_in_runs(again, _LONG_PASSAGE, are_letters)


def pieces_without(text: str, unwanted: Flags) -> list[str]:
    if not unwanted.any():
        return [text]
    edges = np.flatnonzero(np.diff(unwanted, prepend=True, append=True)).reshape(-1, 2)
    pieces = (text[start:end].strip() for start, end in edges.tolist())
    return [piece for piece in pieces if len(piece) >= _SHORTEST_PIECE]
