"""Heat maps in words: where their largest numbers are."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from explorer.drawing.picture import Picture
from explorer.screens.descriptions.phrases import answer, listing, sentences, token_name
from explorer.spec.explanation import number
from explorer.tasks.notes import counted

_MOST_ROWS = 4  # that are read out one by one
_EVEN = 0.8  # a row is even if its smallest number is this share of its largest
_WORTH_NAMING = 0.1  # of the largest number
_PATTERN = 0.7  # the share of rows that must follow one


def _figure(picture: Picture, value: float) -> str:
    return f"{value:.0%}" if picture.share or picture.scale == "unit" else number(value)


def _largest(values: NDArray[np.floating], most: int) -> list[int]:
    """The places of the numbers furthest from zero, counted along the rows."""
    sizes = np.where(np.isfinite(values), abs(values), 0).ravel()
    order = np.argsort(-sizes, kind="stable")[:most].tolist()
    return [index for index in order if sizes[index] > _WORTH_NAMING * sizes.max()]


def describe_row(
    picture: Picture, values: NDArray[np.floating], who: str, names: Sequence[str], most: int = 2
) -> str:
    """What `who` reads most: by influence, if that is the picture's quantity, else by weight."""
    known, by_influence = values[np.isfinite(values)], picture.quantity == "influence"
    if not known.any():
        return f"{who} {'depends on no token' if by_influence else 'gives no weight to any token'}"
    if len(known) > 1 and known.min() >= _EVEN * known.max() > 0:
        verb = "depends about equally on" if by_influence else "gives about equal weight to"
        return f"{who} {verb} {len(known)} tokens ({_figure(picture, float(known.mean()))} each)"
    places = (
        f"{token_name(names, index)} ({_figure(picture, float(values[index]))})"
        for index in _largest(values, most)
    )
    verb = "depends most on" if by_influence else "gives most weight to"
    return f"{who} {verb} {', then '.join(places)}"


def _own_row(picture: Picture, row: int, most: int) -> str:
    is_whole = len(picture.values) == picture.values.shape[1]  # so that a row is a position
    name = (
        token_name(picture.rows, row) if is_whole or not picture.rows else f"“{picture.rows[row]}”"
    )
    who = f"The answer at {name}" if picture.quantity == "influence" else f"The token {name}"
    return describe_row(picture, picture.values[row], who, picture.columns, most)


def _pattern(picture: Picture) -> str:
    """A diagonal or a column on which most rows have their largest number."""
    sizes = np.where(np.isfinite(picture.values), abs(picture.values), 0)
    rows, columns = sizes.shape
    peaks, own = sizes.argmax(axis=1).tolist(), range(columns - rows, columns)
    found = Counter[str]()
    for peak, position in zip(peaks, own, strict=True):
        away = counted(abs(peak - position), "place")
        side = "earlier" if peak < position else "later"
        found["at its own position" if peak == position else f"{away} {side}"] += 1
        found[f"at {token_name(picture.columns, peak)}"] += 1
        found["at the mirrored position"] += rows == columns and peak == columns - 1 - position
    where, count = found.most_common(1)[0]
    if count < _PATTERN * rows or not sizes.any():
        return ""
    return f"In {count} of the {rows} rows, the strongest cell is {where}"


def describe_links(picture: Picture) -> str:
    """Of a map from token to token: its followed row, or else its rows in brief."""
    if picture.wrapped:
        names = [name for row in picture.texts or () for name in row if name]
        said = describe_row(picture, picture.values.ravel(), "The answer", names, 3)
        return sentences(said, answer(picture.chips[-1] if picture.chips else None))
    count, row = len(picture.values), picture.row
    pattern = _pattern(picture) if count > _MOST_ROWS else ""
    if row is not None and row < count:
        chip = picture.chips[row] if row < len(picture.chips) else None
        return sentences(_own_row(picture, row, 2), answer(chip), pattern)
    rows = range(count) if count <= _MOST_ROWS else [count - 1]
    return sentences(pattern, *(_own_row(picture, each, 1) for each in rows))


def describe_map(picture: Picture) -> str:
    rows, columns = picture.values.shape
    if picture.wrapped:
        return sentences("A map of influence", describe_links(picture))
    size = f"A map of {counted(rows, 'row')} and {counted(columns, 'column')}"
    if picture.quantity == "influence" or "weight" in picture.quantity:
        return sentences(size, describe_links(picture))
    return sentences(size, describe_peaks(picture))


def describe_peaks(picture: Picture) -> str:
    """Of any map: the cells that stand out."""
    cells = [divmod(index, picture.values.shape[1]) for index in _largest(picture.values, 3)]
    if not cells:
        return "No cell differs from zero"
    said = (
        f"{picture.row_name(row)}, {picture.column_name(column)}"
        f" ({_figure(picture, float(picture.values[row, column]))})"
        for row, column in cells
    )
    return f"The strongest: {'; '.join(said)}"


def describe_reach(picture: Picture) -> str:
    """Of a map of which positions can be read."""
    counts = np.count_nonzero(picture.values, axis=1)
    low, high, all_of = counts.min(), counts.max(), picture.values.shape[1]
    many = f"{low}" if low == high else f"from {low} to {high}"
    return f"A map in which each position can read {many} of the {all_of} positions."


def describe_heads(pictures: Sequence[Picture]) -> str:
    return " ".join(f"{picture.title}: {describe_links(picture)}" for picture in pictures)


def describe_messages(picture: Picture) -> str:
    return sentences("Lines from the tokens, as thick as their weights", describe_links(picture))


def describe_state(picture: Picture) -> str:
    """A column is the state after one token."""
    changes = np.linalg.norm(np.diff(picture.values, axis=1, prepend=0), axis=0)
    tokens = (
        f"{token_name(picture.columns, index)} (by {number(changes[index])})"
        for index in _largest(changes, 3)
    )
    return sentences(
        f"A map of {len(picture.values)} numbers of the state, after each of "
        f"{counted(len(changes), 'token')}",
        f"They change most at {listing(tokens)}",
    )
