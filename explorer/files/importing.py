"""Taking in a table, a text or pictures. Each guess is written down as a setting."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import Any

from explorer.files import questions
from explorer.files.contents import (
    check_table_size,
    check_text_size,
    data_in,
    needs_a_column_chosen,
)
from explorer.files.disk import decode, encoding_of, is_unicode
from explorer.files.picture_sets.folders import Progress, read_folder
from explorer.files.picture_sets.pixel_tables import PixelReading, read_pixel_table
from explorer.files.plugins import refuse_plugin_as_data
from explorer.files.questions import Question
from explorer.files.sizes import length_for_lines, sizes_for_pairs, sizes_for_rows
from explorer.files.suffixes import suffix_of
from explorer.files.table_or_text import SOURCE_SUFFIXES, is_running_text, table_or_text
from explorer.files.unpacking import UnpackedFile, unpack
from explorer.spec import limits
from explorer.spec.experiment import task_with
from explorer.spec.problems import BadInputError
from explorer.spec.task import TABLE_SUFFIXES, TaskSpec
from explorer.tasks.kinds.table import TableSpec, read_table
from explorer.tasks.kinds.text import TextSpec
from explorer.tasks.pairs.preparing import kind_of_tokens
from explorer.tasks.pairs.reading import read_pairs
from explorer.tasks.pictures.stored import STORED_PICTURES
from explorer.tasks.tables import doubts
from explorer.tasks.tables.cells import Rows
from explorer.tasks.tables.columns import Columns, with_rejected_column
from explorer.tasks.tables.evidence import column_evidence
from explorer.tasks.tables.guesses import are_false_tags, guess_cuts
from explorer.tasks.tables.header import rows_under_header
from explorer.tasks.tables.layouts import Layout, guess_layout, rows_of
from explorer.tasks.tables.names import names_answers
from explorer.tasks.tables.one_column import column_as_text, only_column_name
from explorer.tasks.tables.readers.separated import guess_separator
from explorer.tasks.tables.settings import columns_of
from explorer.tasks.texts.tidying import without_gutenberg_licence

PASTED_FILE_NAME = "Pasted text"


@dataclass(frozen=True)
class DataFile:
    """The name and the bytes of a data file, or of text that was pasted."""

    file: str
    data: bytes
    is_folder: bool = False  # of pictures, which are read later

    @classmethod
    def of(cls, path: Path) -> "DataFile":
        """Read the file at this path."""
        if os.path.isdir(path):
            return cls(os.path.abspath(path), b"", is_folder=True)
        return cls(os.path.abspath(path), data_in(path))

    @classmethod
    def pasted(cls, text: str) -> "DataFile":
        """Treat pasted text as a file."""
        data = text[: limits.TEXT_BYTES + 1].encode(errors="replace")
        if len(data) > limits.TEXT_BYTES:
            raise BadInputError(f"it is larger than the limit of {limits.TEXT_BYTES / 1e6:g} MB.")
        return cls(PASTED_FILE_NAME, data)

    @property
    def name(self) -> str:
        return PurePath(self.file).name


@dataclass
class Reading:
    """How an import would read a data file: the task's settings, as far as they are worked out.

    With a `problem`, they make no task. With a `question`, they are only the likeliest guess, on
    which no race may start.
    """

    settings: dict[str, Any] = field(default_factory=dict)
    encoding: str = ""  # none for a workbook
    sheets: tuple[str, ...] = ()
    text: str = ""
    layout: Layout = "auto"  # that it has, if it is a table or one column of a table
    names: tuple[str, ...] = ()  # of the columns that it has
    columns: Columns | None = None
    pixels: PixelReading | None = None  # if it is a table of pixels
    question: Question | None = None
    problem: str = ""

    @property
    def task(self) -> TaskSpec:
        """The task that the settings describe. Raises `BadInputError` if there is a problem."""
        if self.problem:
            raise BadInputError(self.problem)
        return task_with(TextSpec(), {"contents": self.text} | self.settings)


def read_data(
    data: DataFile, chosen: Mapping[str, Any] | None = None, progress: Progress | None = None
) -> Reading:
    """Work out how to read a data file, and guess every setting that the user has not `chosen`."""
    reading = Reading({"file": data.file, **(chosen or {})})
    try:
        if data.is_folder:
            _read_folder(data, reading, progress)
        elif data.data.startswith(STORED_PICTURES.encode()):  # an experiment's own copy
            reading.settings |= {"kind": "pictures", "contents": data.data.decode(errors="replace")}
        else:
            _read(data, reading)
    except BadInputError as error:
        reading.problem = str(error)
    return reading


def _read_folder(data: DataFile, reading: Reading, progress: Progress | None) -> None:
    settings = reading.settings
    if settings.setdefault("kind", "pictures") != "pictures" or settings.keys() & {
        "target",
        "shape",
        "sheet",
    }:
        raise BadInputError("a folder is read as pictures, and has no columns, sheets or shape.")
    settings |= read_folder(Path(data.file), progress)


def _read_as_pixels(reading: Reading) -> bool:
    """Fill in the settings of a table of pixels, if it is one and nothing else was chosen."""
    settings = reading.settings
    if suffix_of(settings["file"]) in SOURCE_SUFFIXES and "kind" not in settings:
        return False
    # A target alone is the label of whatever the table holds.
    has_only_target = "target" in settings and settings.keys().isdisjoint({"input", "targets"})
    if settings.get("kind", "pictures") == "pictures" or has_only_target:
        reading.pixels = read_pixel_table(reading.text, settings)
    if reading.pixels:
        settings |= {"kind": "pictures"} | reading.pixels.settings
        reading.question = reading.pixels.question
    return bool(reading.pixels)


def _read(data: DataFile, reading: Reading) -> None:
    """Fill in the reading step by step, so that the settings found before a fault are kept."""
    settings = reading.settings
    unpacked = unpack(data.name, data.data, str(settings.get("sheet", "")))
    if unpacked.sheets:
        reading.sheets = tuple(sheet.name for sheet in unpacked.sheets)
        if "sheet" not in settings and len(unpacked.likely_sheets) > 1:
            reading.question = questions.sheet_question(unpacked.likely_sheets)
            raise BadInputError(reading.question.text)
        if unpacked.sheets[1:]:
            settings["sheet"] = unpacked.sheet
    _decode(unpacked, reading)
    refuse_plugin_as_data(data.name, reading.text)
    if _read_as_pixels(reading):
        return
    check_text_size(unpacked)
    text = without_gutenberg_licence(reading.text)
    kind = "table" if unpacked.layout != "auto" else table_or_text(suffix_of(data.name), text)
    reading.layout = settings.get("layout") or unpacked.layout
    if reading.layout == "auto" and kind != "text":
        reading.layout = "separated" if "separator" in settings else guess_layout(reading.text)
    is_guessed = "kind" not in settings
    if is_guessed:
        is_text = kind == "text" or _has_one_column(unpacked, reading)
        settings["kind"] = "text" if is_text else "table"
    if settings["kind"] != "text" or unpacked.sheets:
        _check_size(unpacked, reading)
    if settings["kind"] == "text":
        _read_as_text(unpacked, reading, is_guessed=is_guessed)
        if is_guessed:
            reading.question = questions.text_question(reading.text, settings.get("column", ""))
    else:
        _read_as_table(reading)
        if is_guessed and kind == "unclear" and reading.columns:
            reading.question = questions.table_or_text_question(reading.columns, reading.text)


def _first_rows(reading: Reading) -> Rows:
    """The first rows of a file that is too large to be read whole."""
    with suppress(BadInputError):
        beginning = reading.text[:300_000].rpartition("\n")[0]
        return rows_under_header(rows_of(beginning, reading.layout), None, [])
    return Rows([], ())


def _has_one_column(unpacked: UnpackedFile, reading: Reading) -> bool:
    if reading.layout == "separated":
        return False
    if len(unpacked.data) > limits.TABLE_BYTES:
        return len(_first_rows(reading).names or ()) == 1
    return len(_column_names(reading)) <= 1


def _check_size(unpacked: UnpackedFile, reading: Reading) -> None:
    """Refuse a table that is too large, with a better reason if it is also of no use."""
    if len(unpacked.data) > limits.TABLE_BYTES:
        rows = _first_rows(reading)
        if rows.names and (what := doubts.why_unlearnable(rows, column_evidence(rows))):
            raise BadInputError(what)
    check_table_size(unpacked)


def _decode(unpacked: UnpackedFile, reading: Reading) -> None:
    """Fill in the reading's text and encoding."""
    data, encoding = unpacked.data, reading.settings.pop("encoding", "")
    if not unpacked.sheets:
        reading.encoding = encoding or encoding_of(data, any_language=True)
        if not is_unicode(data, reading.encoding):
            reading.settings |= {"encoding": reading.encoding, "read_as": reading.encoding}
        elif data.isascii() and not reading.encoding.lower().startswith("utf-16"):
            reading.encoding = "utf-8"
    reading.text = decode(data, reading.encoding or "utf-8")
    if not reading.text.strip():
        raise BadInputError("it is empty.")


def _column_names(reading: Reading) -> tuple[str, ...]:
    if reading.layout == "auto":
        return ()
    return rows_under_header(rows_of(reading.text, reading.layout), None, []).names or ()


def _read_as_text(unpacked: UnpackedFile, reading: Reading, *, is_guessed: bool) -> None:
    """Fill in the settings of a text task."""
    settings = reading.settings
    settings.pop("targets", None)  # which was chosen in case the file is a table
    # Braces and tags are seldom what is meant, whereas commas may be.
    has_markup = reading.layout in ("json", "conll") and "column" not in settings
    with suppress(BadInputError):  # the whole file can still be read
        reading.names = _column_names(reading)
    if is_guessed and suffix_of(settings["file"]) in TABLE_SUFFIXES:
        settings["column"] = only_column_name(reading.text)
    if (
        settings.get("column")
        or (has_markup and reading.names)
        or needs_a_column_chosen(unpacked, reading.text)
    ):
        column = settings.get("column", "")
        reading.text, settings["column"] = column_as_text(reading.text, unpacked.layout, column)
    text = without_gutenberg_licence(reading.text)
    is_code = suffix_of(settings["file"]) in SOURCE_SUFFIXES
    by = settings.setdefault("by", "stream" if is_code or is_running_text(text) else "lines")
    tokens = settings.setdefault("tokens", "characters")
    settings.setdefault("length", length_for_lines(text, tokens) if by == "lines" else 64)


def _read_as_table(reading: Reading) -> None:
    """Fill in the settings of a table task, and a question if its columns are unclear."""
    settings = reading.settings
    is_settled = bool(settings.get("input") and settings.get("target"))
    if reading.layout == "auto" and is_settled and "separator" not in settings:
        has_separator = guess_separator(reading.text)[1] >= 0.3
        reading.layout = "separated" if has_separator else "first_word"
    if reading.layout in ("auto", "separated"):
        reading.layout = "separated"
        settings.setdefault(
            "separator", guess_separator(without_gutenberg_licence(reading.text))[0]
        )
    else:
        settings["layout"] = reading.layout
    spec = _table_spec(reading)
    reading.columns = columns = columns_of(spec)
    reading.names = columns.names
    if rows_of(spec.contents, spec.layout, spec.separator).names is None:
        settings["header"] = columns.rows.has_header
    inputs, target = columns.roles
    settings |= {"input": columns.keys(inputs), "target": columns.key(target)}
    reading.question = None if is_settled else questions.columns_question(columns, reading.text)
    # From here on it is the task's own reading, which is then not worked out a second time.
    reading.columns = columns = columns_of(_table_spec(reading))
    if "targets" not in settings and _looks_like_answers(columns, spec):
        settings["targets"] = "answer"
    if settings.get("targets") == "answer":
        _read_as_answers(reading)
        return
    cuts = guess_cuts(columns.pairs, spec.cuts) if columns.pairs else spec.cuts
    settings |= cuts._asdict() | {"clashes": spec.clashes}
    if cuts.targets == "per_row":
        del settings["target_tokens"]
    examples = read_table(_table_spec(reading)).examples
    if not (is_settled or reading.question):
        reading.question = questions.misreading_question(columns, examples, reading.text)
    settings |= sizes_for_rows(examples.rows) | settings


def _looks_like_answers(columns: Columns, spec: TableSpec) -> bool:
    if columns.pairs and with_rejected_column(columns, "").rejected is not None:
        # Beside labels, such a column is likelier to say whether the row was rejected.
        has_labels = guess_cuts(columns.pairs, spec.cuts).targets == "per_row"
        return not has_labels or names_answers(columns.names[columns.roles.target])
    return len(columns.pairs) > doubts.TOO_FEW_EXAMPLES and are_false_tags(columns.pairs, spec.cuts)


def _read_as_answers(reading: Reading) -> None:
    """Fill in the settings of a table of prompts and answers, once its columns are known."""
    settings, spec = reading.settings, _table_spec(reading)
    reading.columns = columns = columns_of(spec)
    if columns.rejected is not None:
        settings["rejected"] = columns.key(columns.rejected)
    if pairs := read_pairs(spec)[0]:
        settings["tokens"] = tokens = kind_of_tokens(pairs, spec.tokens)
        settings |= sizes_for_pairs(pairs, tokens) | settings


def _table_spec(reading: Reading) -> TableSpec:
    spec = task_with(TableSpec(), reading.settings | {"contents": reading.text})
    assert isinstance(spec, TableSpec)
    return spec
