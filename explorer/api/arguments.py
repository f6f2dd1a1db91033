"""Checking what a caller has passed."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from types import UnionType
from typing import Any

import numpy as np

from explorer.spec.problems import BadInputError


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
