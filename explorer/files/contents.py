"""The settings that come from a data file itself: its text, and what it took to get at that."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from explorer.files.disk import decode, encoding_of, is_unicode, read_bytes
from explorer.files.unpacking import UnpackedFile, unpack
from explorer.spec import limits
from explorer.spec.problems import BadInputError
from explorer.tasks.notes import quoted_list
from explorer.tasks.tables.one_column import column_as_text
from explorer.tasks.tables.readers.fasta import is_fasta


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
    unpacked = unpack(path.name, read_bytes(path, limits.TEXT_BYTES), sheet)
    if not sheet and len(likely := unpacked.likely_sheets) > 1:
        names = quoted_list((each.name for each in likely), 10)
        raise BadInputError(f'the workbook has the sheets {names}. Choose one with sheet = "…".')
    if as_table or unpacked.sheets:
        check_table_size(unpacked)
    encoding = "utf-8"
    if not unpacked.sheets:
        encoding = str(settings.get("encoding") or "") or encoding_of(unpacked.data)
    text = decode(unpacked.data, encoding)
    if not as_table and (column or needs_a_column_chosen(unpacked, text)):
        text = column_as_text(text, unpacked.layout, column)[0]
    found = {"contents": text, "read_as": "" if is_unicode(unpacked.data, encoding) else encoding}
    return found | {"layout": unpacked.layout} if as_table else found
