"""The sheets of an xlsx, xls or ods file.

A few kilobytes can describe gigabytes of cells, and the library builds them all before it returns.
So it runs in a process of its own, which is ended if it grows too large.
"""

import io
import json
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import psutil

from explorer.files import workbook_cells
from explorer.files.archives import ZIP_ERRORS
from explorer.spec import limits
from explorer.spec.problems import BadInputError

_MOST_MEMORY, _MOST_SECONDS = 250 * 10**6, 60
_TOO_LARGE = (
    f"the workbook is larger than the limit of {limits.WORKBOOK_BYTES / 1e6:g} MB or "
    f"{limits.TABLE_CELLS:,} cells, once it is unpacked. Empty cells count as far as the last "
    "filled one. Copy the rows that you need into a new workbook."
)
_DAMAGED = "the workbook cannot be read, and may be damaged. Save it again, or as CSV."
_LOCKED = "the workbook has a password. Save a copy without one."


class Sheet(NamedTuple):
    """One sheet of a workbook, with its rows as text."""

    name: str
    is_visible: bool
    text: str  # a line for each row, with a JSON list of its cells


def is_workbook(data: bytes) -> bool:
    """Whether the bytes are those of an xlsx, xls or ods file."""
    if data.startswith(b"\xd0\xcf\x11\xe0"):  # other old Office files begin so too
        return any(name.encode("utf-16-le") in data for name in ("Book", "Workbook", "Encrypted"))
    return data.startswith(b"PK") and (b"xl/workbook" in data or b".spreadsheet" in data[:200])


@lru_cache(maxsize=2)  # the import sheet tries many readings of one file
def sheets_of(data: bytes) -> list[Sheet]:
    """Read the sheets of a workbook that are not empty."""
    if data.startswith(b"PK"):
        _check_unpacked_size(data)
    status, output = _run_reader(data)
    if status:
        reasons = {workbook_cells.TOO_LARGE: _TOO_LARGE, workbook_cells.LOCKED: _LOCKED}
        raise BadInputError(reasons.get(status, _DAMAGED))
    return [Sheet(*sheet) for sheet in json.loads(output) if sheet[-1].strip()]


def first_rows(text: str, count: int) -> list[list[str]]:
    """The cells of the first rows of a sheet's text, without the blank rows."""
    return [json.loads(line) for line in islice(filter(None, text.split("\n")), count)]


def _check_unpacked_size(data: bytes) -> None:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            is_large = sum(each.file_size for each in archive.infolist()) > limits.WORKBOOK_BYTES
            is_damaged = not is_large and archive.testzip()  # which also finds an untrue size
    except ZIP_ERRORS:
        raise BadInputError(_DAMAGED) from None
    if is_large:
        raise BadInputError(_TOO_LARGE)
    if is_damaged:
        raise BadInputError(_DAMAGED)


def _run_reader(data: bytes) -> tuple[int, bytes]:
    """Run `workbook_cells.py` on the workbook, within the limits. Returns its status and output."""
    most = limits.TABLE_CELLS, limits.TABLE_BYTES
    reader = psutil.Popen(
        [sys.executable, "-P", workbook_cells.__file__, *map(str, most)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    deadline, is_ended = time.monotonic() + _MOST_SECONDS, False
    with ThreadPoolExecutor(1) as thread:
        talk = thread.submit(reader.communicate, data)
        while wait([talk], timeout=0.01).not_done:
            with suppress(psutil.Error):  # it has just ended
                family = [*reader.children(), reader]  # on Windows, python.exe may be a launcher
                memory = sum(each.memory_info().rss for each in family)
                if memory > _MOST_MEMORY or time.monotonic() > deadline:
                    is_ended = True
                    for each in family:
                        each.kill()
    output, errors = talk.result()
    if is_ended or b"limit exceeded" in errors or b"memory allocation" in errors:
        return workbook_cells.TOO_LARGE, b""
    return reader.returncode, output
