"""The line of a plug-in that a worker is at, in a file that outlasts a crash or a kill."""

import mmap
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

VARIABLE = "ATTENTION_EXPLORER_TRAIL"  # names the file, in a worker's environment
_BYTES = 1024


@cache
def _shared() -> mmap.mmap | None:
    if name := os.environ.get(VARIABLE):
        with suppress(OSError), open(name, "x+b") as file:
            file.truncate(_BYTES)
            return mmap.mmap(file.fileno(), _BYTES)
    return None


@contextmanager
def tracing_lines(file: str, label: str, doing: str = "") -> Iterator[None]:
    """Note each line of this file as it runs. Outside a worker, a debugger is left in peace."""
    if (shared := _shared()) is None:
        yield
        return

    def note(place: str) -> None:
        if place and doing:
            place += f", {doing}"
        shared[:] = place.encode()[-_BYTES:].ljust(_BYTES, b"\0")

    def follow(frame: FrameType, event: str, _: object) -> Any:
        if frame.f_code.co_filename != file:
            return None
        if event == "line":
            note(f"{label}, line {frame.f_lineno}")
        return follow

    before = sys.gettrace()
    note(label)
    sys.settrace(follow)
    try:
        yield
    finally:
        sys.settrace(before)
        note("")


def read(path: Path) -> str:
    """Such as "mine.py, line 12"; empty if the worker is in no plug-in."""
    with suppress(OSError):
        return path.read_bytes().rstrip(b"\0").decode(errors="replace")
    return ""
