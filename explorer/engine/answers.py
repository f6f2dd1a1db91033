"""The answers to probes that are kept in memory, within a budget."""

from collections.abc import Collection, Iterator, MutableMapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from explorer.engine.messages import Probe

# Each size has a budget of its own, since the small answers often took longest.
LARGE_FROM_BYTES = 500_000
SMALL_ANSWERS_BYTES = 30 * 10**6
LARGE_ANSWERS_BYTES = 10 * 10**6
_ENTRY_BYTES = 2000  # for a probe and its place in the table
_CONTAINER_BYTES, _NUMBER_BYTES = 200, 32


class Answers(MutableMapping[Probe, Any]):
    """Whatever was used longest ago is forgotten first."""

    def __init__(self) -> None:
        self._entries: dict[Probe, tuple[Any, int]] = {}  # with their bytes, the last used last
        self._bytes = {"small": 0, "large": 0}

    def __getitem__(self, probe: Probe) -> Any:
        entry = self._entries[probe] = self._entries.pop(probe)
        return entry[0]

    def __setitem__(self, probe: Probe, answer: Any) -> None:
        self.pop(probe, None)
        size = _ENTRY_BYTES + _bytes_of(answer)
        self._entries[probe] = answer, size
        self._bytes[_size_class(size)] += size

    def __delitem__(self, probe: Probe) -> None:
        _, size = self._entries.pop(probe)
        self._bytes[_size_class(size)] -= size

    def __contains__(self, probe: object) -> bool:
        return probe in self._entries

    def __iter__(self) -> Iterator[Probe]:
        return iter(list(self._entries))  # a copy, since looking one up changes the order

    def __len__(self) -> int:
        return len(self._entries)

    def trim(self, wanted: Collection[Probe]) -> None:
        """The `wanted` ones stay, however large they are."""
        for size_class, budget in (("small", SMALL_ANSWERS_BYTES), ("large", LARGE_ANSWERS_BYTES)):
            excess, forgotten = self._bytes[size_class] - budget, []
            for probe, (_, size) in self._entries.items():
                if excess <= 0:
                    break
                if _size_class(size) == size_class and probe not in wanted:
                    forgotten.append(probe)
                    excess -= size
            for probe in forgotten:
                del self[probe]


def _size_class(size: int) -> str:
    return "large" if size >= LARGE_FROM_BYTES else "small"


def _bytes_of(value: Any) -> int:
    """Roughly. An answer may hold thousands of plain numbers, which must not make it large."""
    if value is None or isinstance(value, int | float):
        return _NUMBER_BYTES
    if isinstance(value, str):
        return len(value) + _CONTAINER_BYTES
    if isinstance(value, np.ndarray):
        return value.nbytes + _CONTAINER_BYTES
    if isinstance(value, dict):
        return sum(map(_bytes_of, value.values())) + _CONTAINER_BYTES
    if is_dataclass(value):
        parts = (getattr(value, field.name) for field in fields(value))
        return sum(map(_bytes_of, parts)) + _CONTAINER_BYTES
    return _ENTRY_BYTES
