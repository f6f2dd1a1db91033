"""The settings that come from a data file itself: its text, and what it took to get at that."""

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from explorer.files.disk import decode, encoding_of, is_unicode, read_bytes
from explorer.files.picture_sets.folders import read_folder
from explorer.files.picture_sets.pixel_columns import size_limit
from explorer.files.picture_sets.pixel_tables import check_label_column, read_pixel_table
from explorer.files.unpacking import UnpackedFile, unpack
from explorer.spec import limits
from explorer.spec.problems import BadInputError
from explorer.tasks.notes import quoted_list
from explorer.tasks.tables.one_column import column_as_text
from explorer.tasks.tables.readers.fasta import is_fasta


def data_in(path: Path) -> bytes:
    """A data file's bytes, if it is within the limit for its kind."""
    limit = limits.TEXT_BYTES
    with suppress(OSError, ValueError):  # reading explains these
        if path.is_file() and path.stat().st_size > limit:
            with path.open("rb") as stream:
                limit = size_limit(stream.read(limits.EXPERIMENT_BYTES))
    return read_bytes(path, limit)


def check_text_size(unpacked: UnpackedFile) -> None:
    """Raise `BadInputError` if only a table of pixels could be so large."""
    if len(unpacked.data) > limits.TEXT_BYTES:
        raise BadInputError(f"it is larger than the limit of {limits.TEXT_BYTES / 1e6:g} MB.")


def check_table_size(unpacked: UnpackedFile) -> None:
    """Raise `BadInputError` if the file is too large to be read as a table."""
    if len(unpacked.data) > limits.TABLE_BYTES:
        raise BadInputError(
            f"the table is larger than the limit of {limits.TABLE_BYTES / 1e6:g} MB. "
            "Save a part of its rows."
        )


def needs_a_column_chosen(unpacked: UnpackedFile, text: str) -> bool:
    """Whether the file is a workbook or FASTA, of which only one column can be read as a text."""
    return bool(unpacked.sheets) or is_fasta(text)


def contents_of(path: Path, settings: Mapping[str, Any], *, as_table: bool) -> dict[str, Any]:
    """Read the data file that an experiment names, and return the settings that come from it.

    They are `contents` and `read_as`, and for a table the `layout` that its suffix implies.
    """
    sheet, column = (str(settings.get(name) or "") for name in ("sheet", "column"))
    unpacked = _unpacked(path, sheet)
    check_text_size(unpacked)
    if as_table or unpacked.sheets:
        check_table_size(unpacked)
    text, read_as = _decoded(unpacked, str(settings.get("encoding") or ""))
    if not as_table and (column or needs_a_column_chosen(unpacked, text)):
        text = column_as_text(text, unpacked.layout, column)[0]
    found = {"contents": text, "read_as": read_as}
    return found | {"layout": unpacked.layout} if as_table else found


def pictures_in(
    path: Path, settings: Mapping[str, Any], *, borrows_target: bool = False
) -> dict[str, Any]:
    """The same for the task `pictures`. What an import would ask about must be settled.

    With `borrows_target`, the column of labels was chosen for another file.
    """
    if os.path.isdir(path):
        return read_folder(path) | {"read_as": ""}
    if not os.path.exists(path):
        raise BadInputError("there is no such file or folder.")
    chosen = (str(settings.get(name) or "") for name in ("sheet", "encoding", "target", "shape"))
    return _pictures_in_table(path, path.stat().st_mtime_ns, borrows_target, *chosen)


@lru_cache(maxsize=4)  # the window looks again whenever the file may have changed
def _pictures_in_table(
    path: Path,
    _changed_at: int,
    borrows_target: bool,
    sheet: str,
    encoding: str,
    target: str,
    shape: str,
) -> dict[str, Any]:
    text, read_as = _decoded(_unpacked(path, sheet), encoding)
    if borrows_target and target:
        check_label_column(text, target)
    reading = read_pixel_table(text, {"kind": "pictures", "target": target, "shape": shape})
    assert reading
    if reading.question:
        line = 'target = "{target}", shape = "{shape}"'.format_map
        raise BadInputError(reading.question.in_words(line))
    return {name: reading.settings[name] for name in ("contents", "reading_notes")} | {
        "read_as": read_as
    }


def _unpacked(path: Path, sheet: str) -> UnpackedFile:
    unpacked = unpack(path.name, data_in(path), sheet)
    if not sheet and len(likely := unpacked.likely_sheets) > 1:
        names = quoted_list((each.name for each in likely), 10)
        raise BadInputError(f'the workbook has the sheets {names}. Choose one with sheet = "…".')
    return unpacked


def _decoded(unpacked: UnpackedFile, encoding: str) -> tuple[str, str]:
    """Its text, and the encoding that it had unless that is beyond doubt."""
    encoding = "utf-8" if unpacked.sheets else encoding or encoding_of(unpacked.data)
    return decode(unpacked.data, encoding), "" if is_unicode(unpacked.data, encoding) else encoding
