"""The byte-pair merges of format 1. Neither their order nor the tie-break may change."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import pairwise

from explorer.tasks.texts.merges import Merge, as_characters, as_tokens


def learn_merges(words: Mapping[tuple[int, ...], int], first: int, most: int) -> list[Merge]:
    """Learn byte-pair merges from words and their counts. New tokens are numbered from `first`."""
    spelt, weights = list(map(as_characters, words)), list(words.values())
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
            spelt[index] = spelt[index].replace("".join(pair), as_characters([first + len(merges)]))
            count(index, 1)
        left, right = as_tokens("".join(pair))
        merges.append((left, right))
    return merges
