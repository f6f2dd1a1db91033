"""Weights that are written by hand: whole tensors, rows of them, or single numbers."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import BeforeValidator

from explorer.spec.start import explained_error, plain_name

Index = tuple[int, ...]
_INDEXED = re.compile(r"(.*?)\s*\[\s*(\d{1,9}(?:\s*,\s*\d{1,9})*)\s*\]", re.ASCII)
_LARGEST = float(np.finfo(np.float32).max)


class Entry(NamedTuple):
    """One line of a model's `weights`. A single number fills all that the index covers."""

    name: str  # of the tensor
    at: Index  # empty for all of it
    numbers: Any

    @property
    def key(self) -> str:
        """As in a file, and as in torch: "readout.classify.weight[2, 0]"."""
        return f"{self.name}{list(self.at)}" if self.at else self.name


def entries(weights: Mapping[str, Any]) -> list[Entry]:
    """In the order in which they apply: tensors, then rows, then single numbers."""
    every = [Entry(*_name_and_index(key), numbers) for key, numbers in weights.items()]
    return sorted(every, key=lambda entry: len(entry.at))


def written_tensors(weights: Mapping[str, Any]) -> list[str]:
    """The names of the tensors in which anything is written."""
    return list(dict.fromkeys(_name_and_index(key)[0] for key in weights))


def without_tensor(weights: Mapping[str, Any], name: str) -> dict[str, Any]:
    return {key: numbers for key, numbers in weights.items() if _name_and_index(key)[0] != name}


def plain_key(given: str) -> str:
    """In the one spelling under which a model keeps it."""
    return Entry(*_name_and_index(plain_name(given)), None).key


def _name_and_index(key: str) -> tuple[str, Index]:
    if match := _INDEXED.fullmatch(key):
        return match[1], tuple(map(int, match[2].split(",")))
    return key, ()


def _entries_by_key(table: Any, prefix: str = "") -> Any:
    """A dotted key without quotes makes tables within tables, and means the same tensor."""
    if not isinstance(table, Mapping):
        return table
    found: dict[str, Any] = {}
    for given, value in table.items():
        key = plain_key(f"{prefix}{given}")
        if "[" in _name_and_index(key)[0]:
            raise explained_error(
                f'"{key[:80]}" has an index that cannot be read. Count from 0, and write a row '
                "as [2] or one weight as [2, 0]."
            )
        if isinstance(value, Mapping):
            added = _entries_by_key(value, f"{key}.")
        else:
            added = {key: _numbers(key, value)}
        if repeated := added.keys() & found.keys():
            raise explained_error(f'"{min(repeated)}" is given twice. Remove one of them.')
        found |= added
    return found


def _numbers(key: str, value: Any) -> Any:
    """The same numbers in nested lists, if they form a tensor."""
    cells = np.array(value, dtype=object)
    for cell in cells.flat:
        if isinstance(cell, list | tuple):
            message = f'the rows of "{key}" differ in length. Give each the same count.'
            raise explained_error(message)
        if isinstance(cell, bool) or not isinstance(cell, int | float):
            raise explained_error(f'"{key}" must hold only numbers, not {str(cell)[:40]!r}.')
        if not abs(cell) <= _LARGEST:
            raise explained_error(f'"{key}" must hold finite numbers below 3.4e38, not {cell:.3g}.')
    return cells.tolist()


WrittenWeights = Annotated[dict[str, Any], BeforeValidator(_entries_by_key)]
