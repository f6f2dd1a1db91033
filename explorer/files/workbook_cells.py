"""A program that turns a workbook on its input into JSON: the rows of each sheet, as text.

`workbooks.py` runs it, and gives the most cells, and characters of a sheet, as arguments.
"""

import io
import json
import sys
from datetime import datetime, time

TOO_LARGE, LOCKED = 3, 4  # exit statuses
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
_LARGEST_EXACT_NUMBER = 1e15  # a spreadsheet rounds a longer number


def cell_text(value: object) -> str:
    """A cell's value as a spreadsheet would write it into a CSV file."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return f"{value:.15g}" if abs(value) < _LARGEST_EXACT_NUMBER else f"{value:.5E}"
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value)


def main(most_cells: int, most_characters: int) -> int:
    """Read a workbook from stdin, write its sheets to stdout, and return the exit status."""
    # Not at the top, since the app imports this file for its place and its exit statuses.
    from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

    data = sys.stdin.buffer.read()
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError:
        return LOCKED
    sheets, knows_merges = [], b"opendocument" not in data[:200]
    for about in book.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=knows_merges)
        top, left = sheet.start or (0, 0)
        if (most_cells := most_cells - (top + sheet.height) * (left + sheet.width)) < 0:
            return TOO_LARGE
        rows, lines = sheet.to_python(skip_empty_area=False), []
        for (first, column), (last, _) in sheet.merged_cell_ranges if knows_merges else ():
            for row in rows[first + 1 : last + 1] if column < left + sheet.width else ():
                row[column] = rows[first][column]  # a label beside several rows is that of each
        size = 0
        for row in rows:
            cells = [cell if isinstance(cell, str) else cell_text(cell) for cell in row]
            lines.append(_ENCODER.encode(cells) if any(cells) else "")
            if (size := size + len(lines[-1]) + 1) > most_characters + 1:
                break  # enough for the sheet to be refused, if it is the one that is chosen
        sheets.append((about.name, about.visible == SheetVisibleEnum.Visible, "\n".join(lines)))
    sys.stdout.buffer.write(json.dumps(sheets).encode())
    return 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
