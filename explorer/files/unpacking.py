"""From a data file's bytes to those of its text: out of a .gz, or from one sheet of a workbook."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

from explorer.files.picture_sets.pixel_columns import size_limit
from explorer.files.suffixes import suffix_of
from explorer.files.table_or_text import table_or_text
from explorer.files.workbooks import Sheet, first_rows, is_workbook, sheets_of
from explorer.spec import limits
from explorer.spec.fields import canonical_word, did_you_mean
from explorer.spec.problems import BadInputError
from explorer.spec.task import TABLE_SUFFIXES
from explorer.tasks.tables.doubts import TOO_FEW_EXAMPLES
from explorer.tasks.tables.layouts import Layout, rows_of

_LAYOUTS: dict[str, Layout] = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".conll", ".conllu", ".conllx", ".iob", ".iob2"), "conll"),
    **dict.fromkeys((".fasta", ".fna", ".faa"), "fasta"),
}
WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods")
DATA_SUFFIXES = (*TABLE_SUFFIXES, *_LAYOUTS, *WORKBOOK_SUFFIXES, ".gz")
DATA_PATTERNS = " ".join(f"*{x}" for x in (*DATA_SUFFIXES, ".txt", ".md", ".fa", ".dict", ".py"))
_UNREADABLE_FORMATS = {  # by how they begin
    rb"(\xef\xbb\xbf)?version https://git-lfs": (
        "a Git LFS pointer, which only says where the data is. Fetch that with `git lfs pull`, "
        "or download the file itself"
    ),
    rb"(\.\./)*(\.git)?/annex/objects/": "a git-annex pointer. Fetch the data with `git annex get`",
    rb"PK\x03\x04.*(word/|opendocument)|\xd0\xcf\x11\xe0": "a document. Save it as plain text",
    rb"PK\x03\x04|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar[\0 ]": (
        "an archive. Unpack it, and open one of its files"
    ),
    rb"PAR1\x15|ARROW1\0|SQLite format 3|\x89HDF|\x93NUMPY|\x80[\x02-\x05]": (
        "data in a binary format that the app does not read. Save it as CSV or JSON Lines"
    ),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": (
        "a picture. To learn from pictures, open a folder with a folder for each class"
    ),
}
_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html|table)", re.IGNORECASE)


@dataclass(frozen=True)
class UnpackedFile:
    """The bytes of a data file's text, after it was taken out of a .gz or a workbook."""

    data: bytes
    layout: Layout = "auto"  # as far as the file's name or kind says it
    sheets: Sequence[Sheet] = ()  # those of a workbook that are not empty
    sheet: str = ""  # the name of the one that `data` is

    @property
    def likely_sheets(self) -> list[Sheet]:
        """The sheets that may hold examples."""
        return _likely_sheets(self.sheets)


def unpack(name: str, data: bytes, sheet: str = "") -> UnpackedFile:
    """Take a data file's text out of a .gz or a workbook, and refuse formats that are not read.

    Without a `sheet`, the first that may hold examples is taken.
    """
    if data.startswith(b"\x1f\x8b"):
        data = _gunzipped(data)
    if is_workbook(data) or (
        data.startswith(b"PK\x03\x04") and suffix_of(name) in WORKBOOK_SUFFIXES
    ):
        if not (sheets := sheets_of(data)):
            raise BadInputError("the workbook is empty.")
        chosen = _sheet_named(sheets, sheet) if sheet else _likely_sheets(sheets)[0]
        return UnpackedFile(
            _with_csv_lines_split(chosen.text).encode(errors="replace"), "json", sheets, chosen.name
        )
    for beginning, what in _UNREADABLE_FORMATS.items():
        if re.match(beginning, data[:4000], re.DOTALL):
            raise BadInputError(f"this is {what}.")
    if suffix_of(name) in DATA_SUFFIXES and _WEB_PAGE.match(data[:1000]):
        raise BadInputError(
            "this is a web page under the name of a data file. Download the raw file, or open "
            "this one in a spreadsheet and save it as CSV."
        )
    return UnpackedFile(data, _LAYOUTS.get(suffix_of(name), "auto"))


def _gunzipped(data: bytes) -> bytes:
    try:
        stream = gzip.GzipFile(fileobj=io.BytesIO(data))
        unpacked = stream.read(limits.TEXT_BYTES)
        most = size_limit(unpacked)
        unpacked += stream.read(most - len(unpacked) + 1)
    except (OSError, EOFError, zlib.error):
        raise BadInputError("this compressed file is damaged, or was cut short.") from None
    if len(unpacked) > most:
        raise BadInputError(
            f"it is larger than the limit of {most / 1e6:g} MB, once it is unpacked."
        )
    return unpacked


def _with_csv_lines_split(text: str) -> str:
    """Split a sheet's rows into cells, if each is a whole line of CSV in one cell.

    A spreadsheet that expects semicolons opens a file with commas so.
    """
    sample = first_rows(text, 200)
    if any(row[1:] for row in sample) or len(text) > limits.TABLE_BYTES:
        return text
    if table_or_text("", "\n".join(row[0].replace("\n", " ") for row in sample)) != "table":
        return text
    lines = (json.loads(line)[0].replace("\n", " ") if line else "" for line in text.split("\n"))
    rows = rows_of("\n".join(lines))
    if not rows.separator:
        return text
    return "\n".join(json.dumps(row.cells, ensure_ascii=False) for row in rows.records)


def _likely_sheets(sheets: Sequence[Sheet]) -> list[Sheet]:
    """The sheets that may hold examples: not the hidden ones, nor those with only a few rows."""
    visible = [sheet for sheet in sheets if sheet.is_visible] or list(sheets)
    return [sheet for sheet in visible if sheet.text.count("\n[") >= TOO_FEW_EXAMPLES] or visible


def _sheet_named(sheets: Sequence[Sheet], key: str) -> Sheet:
    """The sheet with this name, or with this number counted from 1."""
    for sheet in sorted(sheets, key=lambda sheet: sheet.name != key):
        if canonical_word(sheet.name) == canonical_word(key):
            return sheet
    if key.isdecimal() and 1 <= int(key) <= len(sheets):
        return sheets[int(key) - 1]
    names = [sheet.name for sheet in sheets]
    raise BadInputError(
        f'there is no sheet "{key}" with anything on it. {did_you_mean(key, names)}'
    )
