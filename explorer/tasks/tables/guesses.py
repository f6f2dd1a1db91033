"""How a table's cells are best cut into tokens, and what kind its targets are."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from explorer.tasks.cutting import cut_cell
from explorer.tasks.tables.columns import Pair, are_labels

_SAMPLE = 2000  # rows
_SPELT_OUT = 32  # characters. An input no longer than this can be read letter by letter.
_PUNCTUATED = re.compile(r"[^\W\d_][.,;:!?](?: |$)")


class Cuts(NamedTuple):
    tokens: str
    target_tokens: str
    targets: str


def guess_cuts(pairs: Sequence[Pair], given: Cuts) -> Cuts:
    """With a choice in place of each "auto"."""
    sample = pairs[:: 1 + len(pairs) // _SAMPLE]
    inputs, targets = [pair.input for pair in sample], [pair.target for pair in sample]
    aligned = _aligned(sample, given)
    recurring = are_labels([pair.target for pair in pairs])
    kind = given.targets
    if kind == "auto":
        # A label such as "Ala" may happen to be as long as every input.
        by_chance = recurring and not _spaced(targets) and len(set(map(len, inputs))) == 1
        single = all(len(cut_cell(target, "characters")) == 1 for target in targets)
        if aligned and not by_chance and not single:
            kind = "per_position"
        else:
            kind = "per_row" if recurring or single else "sequence"
    if kind == "per_position" and aligned:
        return Cuts(*aligned, kind)
    tokens, target_tokens = _natural(inputs), _natural(targets)
    spelt = kind == "sequence" and target_tokens == "characters"
    if spelt and max(map(len, inputs)) <= _SPELT_OUT and _share_with_digits(inputs) > 0.5:
        tokens = "characters"  # as in dates and sums, whose digits must be copied one by one
    return Cuts(
        tokens if given.tokens == "auto" else given.tokens,
        target_tokens if given.target_tokens == "auto" else given.target_tokens,
        kind,
    )


def _spaced(cells: Sequence[str]) -> bool:
    return sum(" " in cell for cell in cells) >= 0.4 * len(cells)


def _share_with_digits(cells: Sequence[str]) -> float:
    return sum(any(map(str.isdigit, cell)) for cell in cells) / len(cells)


def _natural(cells: Sequence[str]) -> str:
    if not _spaced(cells):
        return "characters"
    punctuated = sum(bool(_PUNCTUATED.search(cell)) for cell in cells)
    return "words" if punctuated > 0.1 * len(cells) else "spaces"


def _aligned(pairs: Sequence[Pair], given: Cuts) -> tuple[str, str] | None:
    """The cuts under which all rows but a few slips have one target for each position."""
    slips = max(len(pairs) // 50, len(pairs) >= 8)
    spaced = _spaced([pair.input for pair in pairs])
    usual = ("spaces", "words", "characters") if spaced else ("characters",)
    for tokens in usual if given.tokens == "auto" else [given.tokens]:
        lengths = [len(cut_cell(pair.input, tokens)) for pair in pairs]
        either = ("spaces", "characters") if tokens != "words" else ("spaces",)
        for target_tokens in either if given.target_tokens == "auto" else [given.target_tokens]:
            own = (len(cut_cell(pair.target, target_tokens)) for pair in pairs)
            misfits = sum(a != b for a, b in zip(lengths, own, strict=True))
            # Words with a letter for each are taken as aligned only if every row agrees.
            if misfits <= slips * (tokens == "characters" or target_tokens == "spaces"):
                return tokens, target_tokens
    return None
