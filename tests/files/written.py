"""Made-up examples, and the many ways in which people save them."""

import csv
import gzip
import io
import json
import random
import zipfile

import openpyxl
import xlwt

from explorer.files.importing import DataFile, read_data
from explorer.tasks.registry import task_of

NOUNS = ["mole", "wren", "stoat", "kiln", "barge", "loom", "crêpe", "anvil", "newt", "quill"]
_MOODS = {"good": ["fine", "splendid", "neat"], "poor": ["drab", "rusty", "leaky"]}
REVIEWS = [
    (f"{start} {noun} {verb} {word}", label)
    for noun in NOUNS
    for label, words in _MOODS.items()
    for start, verb, word in zip(
        ("my", "that", "well, the"), ("is", "was", "got"), words, strict=True
    )
]
random.Random(0).shuffle(REVIEWS)


def tagged_sentences(count=40):
    draw = random.Random(1)
    for _ in range(count):
        words = [
            ("the", "DET"),
            *[("old", "ADJ")] * draw.randrange(2),
            (draw.choice(NOUNS), "NOUN"),
        ]
        words += [(draw.choice(["sees", "mends", "hides"]), "VERB"), (draw.choice(NOUNS), "NOUN")]
        yield [*words, draw.choice([(".", "PUNCT"), ('"', "PUNCT"), ("#", "SYM"), (",", "PUNCT")])]


def as_csv(rows, delimiter=","):
    stream = io.StringIO()
    csv.writer(stream, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return stream.getvalue()


def as_jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def as_xlsx(hidden=(), **sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(list(row))
    book.save(stream)
    return stream.getvalue()


def as_xls(rows):
    book, stream = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Data")
    for line, row in enumerate(rows):
        for column, cell in enumerate(row):
            sheet.write(line, column, cell)
    book.save(stream)
    return stream.getvalue()


def zipped(**members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, data in members.items():
            method = zipfile.ZIP_STORED if name == "mimetype" else zipfile.ZIP_DEFLATED
            archive.writestr(name, data, method)
    return stream.getvalue()


def as_ods(rows, repeats=1):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    start = f'<table:table-row table:number-rows-repeated="{repeats}">'
    body = "".join(f"{start}{''.join(map(cell.format, row))}</table:table-row>" for row in rows)
    parts = {"content.xml": f'<table:table table:name="Data">{body}</table:table>'}
    parts["META-INF/manifest.xml"] = "<manifest:manifest/>"
    return zipped(mimetype="application/vnd.oasis.opendocument.spreadsheet", **parts)


def packed(data):
    return gzip.compress(data if isinstance(data, bytes) else data.encode())


def reading(name, data, **chosen):
    return read_data(DataFile(name, data if isinstance(data, bytes) else data.encode()), chosen)


def clear_task(name, data, **chosen):
    """The task of a file about which nothing is asked."""
    found = reading(name, data, **chosen)
    assert (found.question, found.problem) == (None, "")
    return task_of(found.task)


def used(found):
    return found.settings["input"], found.settings["target"]
