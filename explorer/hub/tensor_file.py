"""Safetensors files, one tensor at a time and without torch.

The library checks a file. But it reads bfloat16 only into torch, and writes only from memory.
"""

import json
import math
import os
import struct
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from explorer.hub.settings_file import DamagedError
from explorer.spec.problems import BadInputError

Sizes = tuple[int, ...]
_LENGTH = struct.Struct("<Q")  # of the header, which follows it
_FLOATS = {"F16": "<f2", "BF16": "<u2", "F32": "<f4", "F64": "<f8"}
_METADATA = {"format": "pt", "written_by": "Attention Explorer"}


class TensorFile:
    def __init__(self, path: Path) -> None:
        try:
            with safe_open(path, "np") as checked:
                names = checked.keys()
        except SafetensorError:
            raise DamagedError(path) from None
        with path.open("rb") as stream:
            header = json.loads(stream.read(*_LENGTH.unpack(stream.read(_LENGTH.size))))
            self._start = stream.tell()
        self.path, self._entries = path, {name: header[name] for name in names}
        self.shapes: dict[str, Sizes] = {name: tuple(header[name]["shape"]) for name in names}

    def check_is_float(self, name: str) -> None:
        if (kind := self._entries[name]["dtype"]) not in _FLOATS:
            raise BadInputError(
                f'in {self.path}, "{name[:80]}" is quantised ({kind}). Choose a copy that is not.'
            )

    def read(self, name: str) -> NDArray[np.float32]:
        self.check_is_float(name)
        entry, sizes = self._entries[name], self.shapes[name]
        offset = self._start + entry["data_offsets"][0]
        numbers = np.fromfile(self.path, _FLOATS[entry["dtype"]], math.prod(sizes), offset=offset)
        if entry["dtype"] == "BF16":  # the upper half of a float32
            numbers = np.left_shift(numbers, 16, dtype=np.uint32).view(np.float32)
        with np.errstate(over="ignore"):
            tensor = numbers.astype(np.float32, copy=False).reshape(sizes)
        if not np.isfinite(tensor).all():
            raise DamagedError(self.path)
        return tensor


def is_written_by_app(path: Path) -> bool:
    """Whether the file is there, and came from `write_tensors`."""
    try:
        with safe_open(path, "np") as file:
            return bool(file.metadata() == _METADATA)
    except (OSError, SafetensorError):
        return False


def write_tensors(
    path: Path, shapes: Mapping[str, Sizes], tensors: Iterable[NDArray[np.float32]]
) -> None:
    """In single precision. The `tensors` come in the order of their `shapes`."""
    header: dict[str, object] = {"__metadata__": _METADATA}
    end = 0
    for name, sizes in shapes.items():
        start, end = end, end + 4 * math.prod(sizes)
        header[name] = {"dtype": "F32", "shape": sizes, "data_offsets": [start, end]}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    with path.open("wb") as stream:
        stream.write(_LENGTH.pack(len(text)) + text)
        for tensor in tensors:
            stream.write(np.ascontiguousarray(tensor, "<f4").data)
        stream.flush()
        os.fsync(stream.fileno())
