"""The length and the vocabulary that an import proposes, so that rare rows cannot slow training."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from explorer.spec import limits
from explorer.tasks.cutting import characters, running_words
from explorer.tasks.pairs.reading import Pair
from explorer.tasks.tables.examples import Row
from explorer.tasks.texts.tidying import lines_of
from explorer.tasks.texts.vocabulary import Kind, learn_vocabulary

_SMALL_VOCABULARY = 300  # no token of so few is given up


def length_for_lines(text: str, tokens: Kind) -> int:
    """The `length` setting for a text read by lines: enough tokens for nearly every line."""
    items = lines_of(text[:200_000].strip()) or ["?"]
    vocabulary = learn_vocabulary(["\n".join(items[:500])], tokens, 256)
    lengths = [len(vocabulary.encode(item)) for item in items[:: 1 + len(items) // 300]]
    return int(min(256, max(32, 1.2 * np.quantile(lengths, 0.99) + 2)))


def sizes_for_rows(rows: Sequence[Row]) -> dict[str, int]:
    """The settings `length` and `vocabulary`, where a limit is worth having."""
    sizes, lengths = {}, [max(len(row.input), len(row.target)) for row in rows]
    # Every row is padded to the longest, so a few very long ones would slow all training.
    if max(lengths) > max(32, 1.5 * (usual := int(np.quantile(lengths, 0.99)))):
        sizes["length"] = max(usual, 16)
    if most := _vocabulary_without_singletons(rows):
        sizes["vocabulary"] = most
    return sizes


def sizes_for_pairs(pairs: Sequence[Pair], tokens: Kind) -> dict[str, int]:
    """The setting `length`, if a few long rows would slow a small model, which pads all to them."""
    cut = running_words if tokens == "words" else characters
    marks = 2  # before the prompt, and before the answer
    lengths = [marks + len(cut(x.prompt)) + max(len(cut(y)) for y in x[1:]) for x in pairs]
    usual = max(32, int(np.quantile(lengths, 0.99, method="higher")))
    return {"length": usual} if max(lengths) > 1.5 * usual and usual < limits.LENGTH else {}


def _vocabulary_without_singletons(rows: Sequence[Row]) -> int:
    """The size of a vocabulary without the tokens that occur once; 0 to keep them.

    They train the unknown token, which is all that a held-out row's new word can be read as.
    """
    counts = Counter(name for row in rows for name in row.input)
    kept = {name for name, count in counts.items() if count > 1}
    if len(counts) <= _SMALL_VOCABULARY or len(kept) >= min(len(counts), limits.VOCABULARY):
        return 0
    apart = {tuple(name if name in kept else "" for name in row.input) for row in rows}
    return len(kept) + 1 if len(apart) > 0.95 * len(rows) else 0
