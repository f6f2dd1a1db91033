"""Hashes of inputs, by which a task holds some out."""

import hashlib

import numpy as np
from numpy.typing import NDArray


def fingerprints(tokens: NDArray[np.int64]) -> NDArray[np.uint64]:
    """A hash of each row, the same on every machine and with any amount of padding (−1)."""
    flat = (tokens.reshape(len(tokens), tokens.shape[1] * tokens.shape[2]) + 1).astype(np.uint64)
    weights = _scramble(np.arange(1, flat.shape[1] + 1, dtype=np.uint64))
    return _scramble((flat * weights).sum(axis=1, dtype=np.uint64))


def _scramble(x: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The SplitMix64 mixing function."""
    x = x * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


def text_hash(text: str) -> int:
    """A 64-bit hash of a text, which is the same in every process."""
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest())
