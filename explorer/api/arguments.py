"""Checking what a caller has passed."""

import os
from collections.abc import Collection, Mapping
from numbers import Integral
from os import PathLike
from pathlib import Path
from types import UnionType
from typing import Any

import numpy as np

from explorer.spec.fields import did_you_mean
from explorer.spec.problems import BadInputError


class NoSuchKeyError(BadInputError, KeyError):
    """For an answer that is a dict, whose callers may catch either."""

    def __init__(self, key: object, known: Collection[str]) -> None:
        super().__init__(f"there is nothing named {key!r}. {did_you_mean(str(key), known)}")

    def __str__(self) -> str:
        return str(self.args[0])  # which a KeyError would put in quotes


def expect(value: object, kind: type | UnionType, rule: str) -> None:
    if not isinstance(value, kind):
        raise BadInputError(f"{rule}. This is of the type {type(value).__name__}.")


def plain(value: Any) -> Any:
    """NumPy's numbers and paths, which notebooks are full of, as what a TOML file would hold."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return str(Path(value)) if isinstance(value, PathLike) else value


def whole_number(value: object, name: str, least: int, most: int) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise BadInputError(f"{name} is a whole number from {least:,} to {most:,}, not {value!r}.")
    return int(value)


def flag(value: object, name: str) -> bool:
    """Strictly, since any text would count as true, and "no" as well."""
    expect(value, int | np.bool_, f"{name} is True or False")
    return bool(value)


def index_among(value: object, count: int, name: str) -> int:
    """Counted from 0, or back from the end if it is negative."""
    return whole_number(value, name, -count, count - 1) % count


def one_of(value: object, choices: Collection[str], name: str) -> str:
    if not isinstance(value, str) or value not in choices:
        listed = ", ".join(f'"{choice}"' for choice in choices)
        raise BadInputError(f"{name} is one of {listed}, not {value!r}.")
    return value


def path_ending_in(path: str | PathLike[str], *suffixes: str) -> Path:
    """A file to write."""
    expect(path, str | PathLike, f'save takes a path, such as "mine{suffixes[0]}"')
    if Path(path).suffix.lower() not in suffixes:
        listed = " or ".join(filter(None, [", ".join(suffixes[:-1]), suffixes[-1]]))
        raise BadInputError(f"{Path(path)}: the name must end in {listed}.")
    return Path(os.path.expanduser(path))
