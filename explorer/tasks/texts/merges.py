"""Byte-pair encoding (Sennrich et al., 2016): join the commonest pair of tokens, again and again.

Recorded weights depend on these merges, so neither the order nor the tie-break may change. Each
token is written as one character, which makes a merge a `str.replace`.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

_FIRST_CODE = 0x100
_APART = "\0"
Merge = tuple[int, int]


def _spelt(tokens: Sequence[int]) -> str:
    return "".join([chr(_FIRST_CODE + token) for token in tokens])


def learn_merges(words: Mapping[tuple[int, ...], int], first: int, most: int) -> list[Merge]:
    """From words and their counts. The merged tokens are numbered from `first`."""
    spelt, weights = list(map(_spelt, words)), list(words.values())
    counts: Counter[tuple[str, str]] = Counter()
    found_in: defaultdict[tuple[str, str], set[int]] = defaultdict(set)

    def count(index: int, sign: int) -> None:
        for pair in pairwise(spelt[index]):
            counts[pair] += sign * weights[index]
            found_in[pair].add(index)
            if not counts[pair]:
                del counts[pair]

    for index in range(len(spelt)):
        count(index, 1)
    merges: list[Merge] = []
    while len(merges) < most and (top := max(counts.values(), default=0)) > 1:
        pair = min(pair for pair, times in counts.items() if times == top)
        for index in found_in.pop(pair):
            count(index, -1)
            spelt[index] = spelt[index].replace("".join(pair), _spelt([first + len(merges)]))
            count(index, 1)
        merges.append((ord(pair[0]) - _FIRST_CODE, ord(pair[1]) - _FIRST_CODE))
    return merges


def merged(words: Sequence[Sequence[int]], first: int, merges: Sequence[Merge]) -> list[list[int]]:
    """Each word after all the merges, in the order in which they were learned."""
    text = _APART.join(map(_spelt, words))
    for token, pair in enumerate(merges, first):
        text = text.replace(_spelt(pair), _spelt([token]))
    return [[ord(code) - _FIRST_CODE for code in word] for word in text.split(_APART)][: len(words)]
