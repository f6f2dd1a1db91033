"""Working out which of a file's old keys and list items the new values continue.

A save knows only the old text and the new values, and not the edits that lay between them.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from explorer.spec.fields import canonical_word, with_canonical_keys, with_canonical_kind

_NAMING_KEYS = ("name", "title")  # of a model, a variant, a test set, a scene
_ALIKE = 0.5  # the similarity above which two values are one value that has been edited
_BARELY_ALIKE = 0.01
_MOST_ITEMS_COMPARED = 100  # the items of a longer list are known by their places
_SAME_NAME = 2.0  # outweighs any similarity
_SAME_PLACE = 0.001  # decides only between equal items


class MatchedList(list[Any]):
    """New items, with the index of the old item that each continues, or None for an added one."""

    def __init__(self, items: Sequence[Any], old_indices: list[int | None]) -> None:
        super().__init__(items)
        self.old_indices = old_indices


def spelt_as_before(data: Any, complete: Any, old: Any) -> Any:
    """`data` with its keys spelt as in `old`, and with the defaults that `old` spells out.

    `complete` is `data` with all its defaults. Each list that `old` has too is a `MatchedList`.
    """
    if isinstance(data, dict) and isinstance(old, dict):
        respelt = {
            canonical_word(".".join(keys)): (keys, value)
            for keys, value in _every_setting(old)
            if keys[0] not in complete
        }
        table: dict[str, Any] = {}
        for key, complete_value in complete.items():
            keys, old_value = respelt.get(key, ((key,), old.get(key)))
            if key in data or old_value is not None:
                value = data.get(key, {} if isinstance(complete_value, dict) else complete_value)
                _set_nested(table, keys, spelt_as_before(value, complete_value, old_value))
        return table
    if isinstance(data, list) and isinstance(old, list):
        indices = match_items(old, data, complete)
        old_items = [None if index is None else old[index] for index in indices]
        items = [spelt_as_before(*each) for each in zip(data, complete, old_items, strict=True)]
        return MatchedList(items, indices)
    return data


def renamed_keys(old: dict[str, Any], new: dict[str, Any]) -> dict[str, str]:
    """The new name of each key whose table or list now stands, unchanged, under another name."""
    added = [key for key in new if key not in old]
    renamed = {}
    for key, value in old.items():
        if key not in new and value and isinstance(value, dict | list):
            name = next((name for name in added if new[name] == value), None)
            if name is not None:
                renamed[key] = name
                added.remove(name)
    return renamed


def match_items(old: list[Any], new: list[Any], complete: list[Any]) -> list[int | None]:
    """For each new item, the index of the old one that it continues; None if it has been added.

    The most similar pairs are matched first. Among equals, those that keep their order win.
    """
    is_tensor = len(old) == len(new) and _is_numeric(old) and _is_numeric(new)
    if old == new or is_tensor or max(len(old), len(new)) > _MOST_ITEMS_COMPARED:
        return [index if index < len(old) else None for index in range(len(new))]
    scores = [[_similarity(x, *each) for each in zip(new, complete, strict=True)] for x in old]
    for index in range(min(len(old), len(new))):
        if len(old) == len(new) and scores[index][index] >= 1:
            scores[index][index] += _SAME_PLACE
    in_order = _pairs_in_order(scores, len(new))
    pairs = product(range(len(old)), range(len(new)))
    matches: list[int | None] = [None] * len(new)
    for i, j in sorted(pairs, key=lambda p: (-scores[p[0]][p[1]], p not in in_order)):
        is_edited_in_place = scores[i][j] > 0 and (i, j) in in_order
        is_recognised = scores[i][j] > _BARELY_ALIKE
        if (is_recognised or is_edited_in_place) and matches[j] is None and i not in matches:
            matches[j] = i
    return matches


def _pairs_in_order(scores: list[list[float]], columns: int) -> set[tuple[int, int]]:
    """The pairs of an old and a new index with the highest total score, of which no two cross."""
    rows = len(scores)
    best = [[0.0] * (columns + 1) for _ in range(rows + 1)]  # the total from these indices on
    for i, j in product(reversed(range(rows)), reversed(range(columns))):
        best[i][j] = max(scores[i][j] + best[i + 1][j + 1], best[i + 1][j], best[i][j + 1])
    pairs, i, j = set(), 0, 0
    while i < rows and j < columns:
        if best[i][j] == scores[i][j] + best[i + 1][j + 1]:
            pairs.add((i, j))
            i, j = i + 1, j + 1
        elif best[i][j] == best[i + 1][j]:
            i += 1
        else:
            j += 1
    return pairs


def _similarity(old: Any, new: Any, complete: Any) -> float:
    """1 for the same value, and 0 for one that cannot be an edit of the old one."""
    if isinstance(new, dict):
        table = old if isinstance(old, dict) else {"kind": old}  # a pane may be just its kind
        return _table_similarity(with_canonical_keys(with_canonical_kind(table)), new, complete)
    if old == new:
        return 1.0
    if isinstance(old, list) and isinstance(new, list) and old and new and not _is_numeric(new):
        pairs = list(zip(new, complete, strict=True))
        total = sum(max(min(1.0, _similarity(x, *pair)) for pair in pairs) for x in old)
        return total / max(len(old), len(new))
    if isinstance(old, str) and isinstance(new, str):
        if canonical_word(old) == canonical_word(new):
            return 1.0
        old_words, new_words = set(old.split()), set(new.split())
        shared = len(old_words & new_words) / max(1, len(old_words | new_words))
        if shared > _ALIKE:
            return shared
    return _BARELY_ALIKE


def _table_similarity(old: dict[str, Any], new: dict[str, Any], complete: dict[str, Any]) -> float:
    """Tables of different kinds are never the same. Those of different names must be much alike."""
    new, complete = with_canonical_keys(new), with_canonical_keys(complete)
    if "kind" in old and old["kind"] != complete.get("kind"):
        return 0.0
    scores = {
        key: _similarity(value, new.get(key, complete.get(key)), complete.get(key))
        for key, value in old.items()
    }
    similarity = sum(scores.values()) / max(1, len(old.keys() | new.keys()))
    for key in _NAMING_KEYS:
        if key in old and "kind" not in old:
            if old[key] == complete.get(key):
                return _SAME_NAME + similarity
            # A new model takes the colour that a removed one has left free.
            others = [score for name, score in scores.items() if name not in (key, "colour")]
            if others and max(scores[key], sum(others) / len(others)) <= _ALIKE:
                return 0.0
    return max(similarity, _BARELY_ALIKE)


def _is_numeric(value: Any) -> bool:
    """Whether it is a number, or nested lists of numbers."""
    if isinstance(value, list):
        return all(map(_is_numeric, value))
    return isinstance(value, int | float)


def _every_setting(table: dict[str, Any]) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Those of the tables within it too, since a weight's dotted name may lack its quotes."""
    for key, value in table.items():
        yield (key,), value
        if isinstance(value, dict):
            for keys, inner in _every_setting(value):
                yield (key, *keys), inner


def _set_nested(table: dict[str, Any], keys: Sequence[str], value: Any) -> None:
    for key in keys[:-1]:
        table = table.setdefault(key, {})
    table[keys[-1]] = value
