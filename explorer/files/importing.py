"""Taking in a table or a text. Each guess is written down as a setting that can be changed."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

import numpy as np

from explorer.files.disk import decode, encoding_of, is_unicode, read_bytes
from explorer.spec import limits
from explorer.spec.experiment import task_with
from explorer.spec.problems import BadInputError
from explorer.spec.task import TABLE_SUFFIXES, TaskSpec
from explorer.tasks.kinds.table import TableSpec, columns_of
from explorer.tasks.kinds.text import TextSpec
from explorer.tasks.tables.cells import likeliest_separator
from explorer.tasks.tables.columns import Columns
from explorer.tasks.tables.examples import Row, tidy
from explorer.tasks.tables.guesses import Cuts, guess_cuts
from explorer.tasks.texts.tidying import book_within
from explorer.tasks.texts.vocabulary import learn_vocabulary

PASTED = "Pasted text"
_EXPERIMENT = re.compile(
    r"""^\s*(\[\[?\s*["']?(task|models)\b.*\]|["']?(task|models)["']?\s*(=\s*[{[]|\.\w+\s*=))""",
    re.IGNORECASE | re.MULTILINE,
)
_CONFIGS = ("config.json", "adapter_config.json")
_SMALL_VOCABULARY = 300  # no token of so few is given up


@dataclass(frozen=True)
class Data:
    """A file's bytes, or what was pasted."""

    file: str
    data: bytes

    @classmethod
    def of(cls, path: Path) -> "Data":
        return cls(os.path.abspath(path), read_bytes(path, limits.TEXT_BYTES))

    @classmethod
    def pasted(cls, text: str) -> "Data":
        data = text[: limits.TEXT_BYTES + 1].encode(errors="replace")
        if len(data) > limits.TEXT_BYTES:
            raise BadInputError(f"it is larger than the limit of {limits.TEXT_BYTES / 1e6:g} MB.")
        return cls(PASTED, data)

    @property
    def name(self) -> str:
        return PurePath(self.file).name


@dataclass(frozen=True)
class Reading:
    """The settings as far as they could be worked out. With a `problem`, they make no task."""

    settings: dict[str, Any]
    encoding: str
    text: str = ""
    columns: Columns | None = None
    problem: str = ""

    @property
    def task(self) -> TaskSpec:
        if self.problem:
            raise BadInputError(self.problem)
        return task_with(TextSpec(), self.settings | {"contents": self.text})


def model_folder(path: Path) -> Path | None:
    """That of a pretrained model, which its settings or its weights stand for too."""
    folder = path.parent if path.name in _CONFIGS or path.suffix == ".safetensors" else path
    return folder if any(os.path.isfile(folder / name) for name in _CONFIGS) else None


def is_data(path: Path) -> bool:
    """All but experiments, recordings and models. An editor may have added .txt to the first."""
    if path.suffix.lower() in (".toml", ".attx") or model_folder(path):
        return False
    if path.suffix.lower() in TABLE_SUFFIXES:
        return True
    try:
        return not _EXPERIMENT.search(decode(read_bytes(path, limits.EXPERIMENT_BYTES)))
    except BadInputError:
        return True


def read_data(data: Data, chosen: Mapping[str, Any] | None = None) -> Reading:
    """Whatever setting is not `chosen` is guessed."""
    settings = {"file": data.file, **(chosen or {})}
    encoding = settings.pop("encoding", "") or encoding_of(data.data, any_language=True)
    if not is_unicode(data.data, encoding):
        settings |= {"encoding": encoding, "read_as": encoding}
    elif data.data.isascii() and not encoding.lower().startswith("utf-16"):
        encoding = "utf-8"
    text, columns = "", None
    try:
        text = decode(data.data, encoding)
        if not text.strip():
            raise BadInputError("it is empty.")
        separator, agreement = likeliest_separator(book_within(text))
        is_table = agreement >= _agreement_needed(data, separator, text)
        if settings.setdefault("kind", "table" if is_table else "text") == "text":
            return Reading(_text_settings(book_within(text), settings), encoding, text)
        settings.setdefault("separator", separator)
        if len(data.data) > limits.TABLE_BYTES:
            raise BadInputError(
                f"the table is larger than the limit of {limits.TABLE_BYTES / 1e6:g} MB. "
                "Save a part of its rows."
            )
        spec = task_with(TableSpec(), settings | {"contents": text})
        assert isinstance(spec, TableSpec)
        columns = columns_of(spec)
        _fill_table_settings(spec, columns, settings)
    except BadInputError as error:
        return Reading(settings, encoding, text, columns, str(error))
    return Reading(settings, encoding, text, columns)


def _agreement_needed(data: Data, separator: str, text: str) -> float:
    """Prose has commas too, so a file whose name does not say "table" needs more evidence."""
    if PurePath(data.file).suffix.lower() in TABLE_SUFFIXES:
        return 0.3
    has_header = re.search(rf"(?im)^\W*(input|text)\W*{re.escape(separator)}", text[:2000])
    return 0.6 if separator == "\t" or has_header else 0.9


def _text_settings(text: str, settings: dict[str, Any]) -> dict[str, Any]:
    lines = [line.strip() for line in text[:200_000].strip().split("\n")]
    items = [line for line in lines if line]
    # Prose has paragraphs, or long lines, or lines that break off in the middle of a sentence.
    paragraphs = 0.05 < 1 - len(items) / len(lines) < 0.45 and np.mean([*map(len, items)]) > 20
    broken = sum(len(line) > 50 and line[-1].isalpha() for line in items) > 0.3 * len(items)
    wrapped = broken and 0.1 < np.mean([line[0].isupper() for line in items]) < 0.6
    longest = float(np.quantile([*map(len, items)], 0.99))
    runs_on = paragraphs or wrapped or longest > 200 or len(set(items)) < 10
    by = settings.setdefault("by", "stream" if runs_on else "lines")
    tokens = settings.setdefault("tokens", "characters")
    if by == "lines":
        vocabulary = learn_vocabulary(["\n".join(items[:500])], tokens, 256)
        lengths = [len(vocabulary.encode(item)) for item in items[:: 1 + len(items) // 300]]
        settings.setdefault("length", int(min(256, max(32, 1.2 * np.quantile(lengths, 0.99) + 2))))
    settings.setdefault("length", 64)
    return settings


def _fill_table_settings(spec: TableSpec, columns: Columns, settings: dict[str, Any]) -> None:
    settings["header"] = columns.header
    settings["input"], settings["target"] = map(columns.key, (columns.input, columns.target))
    cuts = Cuts(spec.tokens, spec.target_tokens, spec.targets)
    cuts = guess_cuts(columns.pairs, cuts) if columns.pairs else cuts
    settings |= cuts._asdict() | {"clashes": spec.clashes}
    if cuts.targets == "per_row":
        del settings["target_tokens"]
    rows = tidy(columns, cuts, spec.length, spec.clashes).rows
    lengths = [max(len(row.input), len(row.target)) for row in rows]
    # Every row is padded to the longest, so a few very long ones would slow all training.
    if max(lengths) > max(32, 1.5 * (usual := int(np.quantile(lengths, 0.99)))):
        settings.setdefault("length", max(usual, 16))
    if most := _worth_keeping(list(rows)):
        settings.setdefault("vocabulary", most)


def _worth_keeping(rows: list[Row]) -> int:
    """The size of a vocabulary without the tokens that occur once; 0 to keep them.

    They train the unknown token, which is all that a held-out row's new word can be read as.
    """
    counts = Counter(name for row in rows for name in row.input)
    kept = {name for name, count in counts.items() if count > 1}
    if len(counts) <= _SMALL_VOCABULARY or len(kept) >= min(len(counts), limits.VOCABULARY):
        return 0
    apart = {tuple(name if name in kept else "" for name in row.input) for row in rows}
    return len(kept) + 1 if len(apart) > 0.95 * len(rows) else 0
