"""How a table's cells are best cut into tokens, and what kind its targets are."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from explorer.tasks.cutting import cut_cell
from explorer.tasks.tables.cells import are_labels
from explorer.tasks.tables.columns import TextPair

_SAMPLE_ROWS = 2000
_MAX_SPELT_CHARACTERS = 32  # an input no longer than this can be read letter by letter
_MANY_VALUES = 20
_FEW_LABELS = 5
_NUMBER = re.compile(r"[$€£]?[-+]?\d+([.,]\d+)*[$€£%]?")
_ARITHMETIC = re.compile(r"(?=.*[-+*/×%^|])[\d\W]+")
_PUNCTUATED = re.compile(r"[^\W\d_][.,;:!?](?: |$)")


class Cuts(NamedTuple):
    """How inputs and targets are cut into tokens, and whether targets are labels or sequences."""

    tokens: str
    target_tokens: str
    targets: str


def guess_cuts(pairs: Sequence[TextPair], given: Cuts) -> Cuts:
    """Replace each "auto" in the given settings by a guess from the examples."""
    sample = sample_of(pairs)
    kind = _kind_of_targets(pairs, sample, given) if given.targets == "auto" else given.targets
    cuts = cuts_for(kind, sample, given)
    is_spelt = kind == "sequence" and cuts.target_tokens == "characters"
    if is_spelt and given.tokens == "auto" and all(_ARITHMETIC.fullmatch(x.input) for x in sample):
        return cuts._replace(tokens="characters")  # however long it is
    return cuts


def are_false_tags(pairs: Sequence[TextPair], given: Cuts) -> bool:
    """Whether the targets have a word for each input token, but are words of their own row.

    In "Shout cat" → "CAT! CAT!", no model could learn them as tags.
    """
    cuts = guess_cuts(pairs, given)
    if cuts.targets != "per_position" or cuts.target_tokens == "characters":
        return False
    targets = [{*cut_cell(pair.target, cuts.target_tokens)} for pair in pairs]
    rows_with = Counter(token for target in targets for token in target)
    return sum(min(rows_with[x] for x in target) == 1 for target in targets) > 0.8 * len(pairs)


def _kind_of_targets(pairs: Sequence[TextPair], sample: Sequence[TextPair], given: Cuts) -> str:
    """Guess whether the targets are "per_row", "per_position" or a "sequence"."""
    if all(len(cut_cell(pair.target, "characters")) == 1 for pair in sample):
        return "per_row"
    is_label = are_labels([pair.target for pair in pairs]) and not _are_quantities(pairs)
    aligned = aligned_cuts(sample, given)
    if aligned and not (is_label and _aligned_by_chance(sample, aligned[1])):
        return "per_position"
    return "per_row" if is_label else "sequence"


def sample_of(pairs: Sequence[TextPair]) -> Sequence[TextPair]:
    """An evenly spaced sample of the examples, large enough for a guess."""
    return pairs[:: 1 + len(pairs) // _SAMPLE_ROWS]


def _are_quantities(pairs: Sequence[TextPair]) -> bool:
    """Whether the targets are amounts to write digit by digit, and not the numbers of classes."""
    values = {pair.target for pair in pairs}
    numbers = [value for value in values if _NUMBER.fullmatch(value)]
    if len(values) <= _MANY_VALUES or len(numbers) < 0.95 * len(values):
        return False
    counting = {str(number) for number in range(round(1.2 * len(values)))}
    return not values <= counting or _share_with_digits([pair.input for pair in pairs]) > 0.5


def _aligned_by_chance(sample: Sequence[TextPair], target_tokens: str) -> bool:
    """Whether the targets are labels, such as "very good", that happen to be as long as inputs."""
    targets = {cut_cell(pair.target, target_tokens) for pair in sample}
    is_few = len(targets) <= min(_FEW_LABELS, len(sample) / 2)
    if target_tokens == "characters":
        return is_few or len(set(map(len, targets))) == 1
    # Tags are written in capitals or digits, or else turn up at several positions.
    placed = {(token, place) for target in targets for place, token in enumerate(target)}
    tokens = {token for token, _ in placed}
    return is_few and len(tokens) == len(placed) and any(map(str.islower, tokens))


def cuts_for(kind: str, sample: Sequence[TextPair], given: Cuts) -> Cuts:
    """Guess how to cut inputs and targets into tokens, once the kind of target is known."""
    if kind == "per_position" and (aligned := aligned_cuts(sample, given)):
        return Cuts(*aligned, kind)
    inputs, targets = [pair.input for pair in sample], [pair.target for pair in sample]
    tokens, target_tokens = _natural_cut(inputs), _natural_cut(targets)
    spelt = kind == "sequence" and target_tokens == "characters"
    if (
        spelt
        and max(map(len, inputs)) <= _MAX_SPELT_CHARACTERS
        and _share_with_digits(inputs) > 0.5
    ):
        tokens = "characters"  # as in dates and sums, whose digits must be copied one by one
    return Cuts(
        tokens if given.tokens == "auto" else given.tokens,
        target_tokens if given.target_tokens == "auto" else given.target_tokens,
        kind,
    )


def have_spaces(cells: Sequence[str]) -> bool:
    """Whether many of the cells have a space in them."""
    return sum(" " in cell for cell in cells) >= 0.4 * len(cells)


def _share_with_digits(cells: Sequence[str]) -> float:
    return sum(any(map(str.isdigit, cell)) for cell in cells) / len(cells)


def _natural_cut(cells: Sequence[str]) -> str:
    """The cut that suits the cells: "characters", "spaces", or "words" if they are punctuated."""
    if not have_spaces(cells):
        return "characters"
    punctuated = sum(bool(_PUNCTUATED.search(cell)) for cell in cells)
    return "words" if punctuated > 0.1 * len(cells) else "spaces"


def aligned_cuts(pairs: Sequence[TextPair], given: Cuts) -> tuple[str, str] | None:
    """The cuts that give nearly every row one target for each input token; None if none do."""
    slips = max(1, len(pairs) // 50) if len(pairs) >= 8 else 0
    spaced = have_spaces([pair.input for pair in pairs])
    usual = ("spaces", "words", "characters") if spaced else ("characters",)
    for tokens in usual if given.tokens == "auto" else [given.tokens]:
        lengths = [len(cut_cell(pair.input, tokens)) for pair in pairs]
        either = ("spaces", "characters") if tokens != "words" else ("spaces",)
        for target_tokens in either if given.target_tokens == "auto" else [given.target_tokens]:
            own = (len(cut_cell(pair.target, target_tokens)) for pair in pairs)
            misfits = sum(a != b for a, b in zip(lengths, own, strict=True))
            # Words with a letter for each are taken as aligned only if every row agrees.
            allows_slips = tokens == "characters" or target_tokens == "spaces"
            if misfits <= (slips if allows_slips else 0):
                return tokens, target_tokens
    return None
