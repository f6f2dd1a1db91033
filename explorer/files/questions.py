"""What the user is asked when a file can be read in several ways, or in no good one."""

import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from explorer.files.workbooks import Sheet, first_rows
from explorer.spec.patches import Pixels
from explorer.spec.problems import BadInputError
from explorer.tasks.notes import counted
from explorer.tasks.tables import doubts
from explorer.tasks.tables.cells import INPUT_SEPARATOR, first_lines
from explorer.tasks.tables.choosing import ColumnRoles
from explorer.tasks.tables.columns import Columns
from explorer.tasks.tables.examples import Examples
from explorer.tasks.tables.names import names_an_identifier
from explorer.tasks.tables.one_column import best_text_column

MAX_ANSWERS = 4  # answers, side by side
_SAMPLE_ROWS = 3  # of each answer
_MAX_NAMED_COLUMNS = 30  # columns


@dataclass(frozen=True)
class Answer:
    """One way to read the file, which the user may choose."""

    title: str
    settings: Mapping[str, Any]
    samples: Sequence[tuple[str, str]]  # the first rows: an input, and any target
    pictures: Sequence[tuple[Pixels, str]] = ()  # or some pictures, each with its label


@dataclass(frozen=True)
class Question:
    """A question about how to read a data file, with the answers on offer."""

    text: str
    answers: Sequence[Answer]
    columns: Sequence[str] = ()  # as the settings name them

    def in_words(self, line_for: Callable[[Mapping[str, Any]], str]) -> str:
        """The question as text for a terminal. `line_for` writes what to type for an answer."""
        lines = [self.text]
        if self.columns:
            names = [f'"{name}"' for name in self.columns[:_MAX_NAMED_COLUMNS]]
            more = ", …" if self.columns[_MAX_NAMED_COLUMNS:] else ""
            lines.append(f"Its columns are {', '.join(names)}{more}.")
        for answer in self.answers:
            lines += [f"{answer.title}:", f"  {line_for(answer.settings)}"]
        if self.columns and not any("target" in answer.settings for answer in self.answers):
            both = line_for({"input": "COLUMN", "target": "COLUMN"})
            lines += ["To read two columns as tokens anyway:", f"  {both}"]
        return "\n".join(lines)


class AmbiguousDataError(BadInputError):
    """A data file can be read in several ways, and the user must say which is meant."""

    def __init__(self, file: str, question: Question, chosen: Mapping[str, Any]) -> None:
        self.file, self.question, self.chosen = file, question, chosen
        super().__init__(f"{file}: {question.in_words(self._command)}")

    @property
    def python_message(self) -> str:
        """The message with calls of `explorer.load` in place of commands."""
        return f"{self.file}: {self.question.in_words(self._call)}"

    def _call(self, settings: Mapping[str, Any]) -> str:
        options = settings_to_options({**self.chosen, **settings}).items()
        arguments = [repr(self.file), *(f"{name}={value!r}" for name, value in options)]
        return f"explorer.load({', '.join(arguments)})"

    def _command(self, settings: Mapping[str, Any]) -> str:
        words = ["attention-explorer", "train", self.file]
        for name, value in settings_to_options({**self.chosen, **settings}).items():
            for each in value if isinstance(value, list) else [value]:
                words += [f"--{name}"] if each is True else [f"--{name}", each]
        if os.name == "nt":
            return " ".join(x if x.replace("-", "").isalnum() else f'"{x}"' for x in words)
        return shlex.join(words)


def options_to_settings(
    inputs: Sequence[str],
    target: str,
    sheet: str,
    *,
    text: bool,
    answers: bool = False,
    shape: str = "",
) -> dict[str, Any]:
    """Turn the options of `train` or `explorer.load` into a task's settings."""
    if text and (target or inputs[1:]):
        raise BadInputError("a text has no target, and is at most one column.")
    if text and answers:
        raise BadInputError("a file is read as a text or as prompts and answers. Choose one.")
    given: dict[str, Any] = {"kind": "table", "input": list(inputs), "target": target}
    if shape and (inputs or text or answers):
        raise BadInputError("a shape is that of pictures, whose input is all of their pixels.")
    if shape:
        given = {"kind": "pictures", "target": target, "shape": shape}
    elif answers:
        given["targets"] = "answer"
    elif text or not (inputs or target):
        given = {"kind": "text" if text else "", "column": "".join(inputs)}
    return {name: value for name, value in (given | {"sheet": sheet}).items() if value}


def settings_to_options(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Turn a task's settings into the options of `train` or `explorer.load`."""
    found = {name: settings.get(name) for name in ("sheet", "input", "target", "shape")}
    if settings.get("kind") == "text":
        found |= {"text": True, "input": settings.get("column"), "target": None}
    elif settings.get("targets") == "answer":
        found["answers"] = True
    return {name: value for name, value in found.items() if value}


def sheet_question(sheets: Sequence[Sheet]) -> Question:
    """Ask which sheet of a workbook holds the examples."""
    answers = []
    for sheet in sheets:
        samples = [
            (INPUT_SEPARATOR.join(cells)[:200], "")
            for cells in first_rows(sheet.text, _SAMPLE_ROWS + 1)
        ]
        count = counted(sum(map(bool, sheet.text.split("\n"))), "filled row")
        answers.append(Answer(f"{sheet.name} ({count})", {"sheet": sheet.name}, samples))
    return Question("Which sheet holds the examples?", answers)


def table_or_text_question(columns: Columns, text: str) -> Question:
    """Ask whether a file with regular commas is a table or a text."""
    answers = [_table_answer(columns, columns.roles), whole_text_answer(text)]
    return Question(
        "Is this a table, or a text with regular punctuation?", answers, _column_keys(columns)
    )


def columns_question(columns: Columns, text: str) -> Question | None:
    """Ask which columns are the input and the target; None if that is clear."""
    keys = _column_keys(columns)
    if what := doubts.why_unlearnable(columns.rows, columns.evidence):
        return Question(what, [], keys)
    if reason := doubts.why_columns_are_unusable(columns):
        answers, (inputs, target) = [_text_answer(columns, text)], columns.roles
        first, second = sorted((inputs[0], target))
        is_named = any(names_an_identifier(columns.names[i], recurs=False) for i in (first, second))
        if columns.pairs and not is_named:  # such as 1, 2, 3 beside I, II, III
            answers.append(_table_answer(columns, ColumnRoles((first,), second)))
        return Question(
            f"{reason} So no input and target are left. What should be learned?", answers, keys
        )
    if columns.rivals:
        readings = [*_roles_with_inputs_joined(columns), columns.roles, *columns.rivals][
            :MAX_ANSWERS
        ]
        answers = [x for roles in readings if (x := _table_answer(columns, roles)).samples]
        has_one_input = len({roles.inputs for roles in readings}) == 1
        if has_one_input or not answers:  # perhaps there is no target at all
            answers[MAX_ANSWERS - 1 :] = [_text_answer(columns, text)]
        return Question("Which column is the input, and which the target?", answers, keys)
    return None


def text_question(text: str, column: str) -> Question | None:
    """Ask about a text that is only numbers, or a few lines over and over; None for any other."""
    if not (what := doubts.why_text_is_unlearnable(text) or doubts.repeated_lines_warning(text)):
        return None
    settings = {"kind": "text", "column": column}
    return Question(
        what, [replace(whole_text_answer(text), title="As a text anyway", settings=settings)]
    )


def misreading_question(columns: Columns, examples: Examples, text: str) -> Question | None:
    """Ask whether a table was read rightly, if its examples are very poor; else None."""
    if not (reason := doubts.misreading_warning(columns, examples)):
        return None
    answers = [_table_answer(columns, columns.roles), _text_answer(columns, text)]
    return Question(f"{reason} Is that what you mean?", answers, _column_keys(columns))


def whole_text_answer(text: str) -> Answer:
    samples = [(line[:200], "") for line in first_lines(text, _SAMPLE_ROWS + 1)]
    return Answer("All of it as a text", {"kind": "text"}, samples)


def _column_keys(columns: Columns) -> list[str]:
    return [columns.key(column) for column in range(len(columns.names))[: _MAX_NAMED_COLUMNS + 1]]


def _roles_with_inputs_joined(columns: Columns) -> list[ColumnRoles]:
    """A reading that joins all the columns that would do as the input; none if only one would."""
    target = columns.roles.target
    rivals = (x for x in (columns.roles, *columns.rivals) if x.target == target)
    inputs = tuple(sorted({column for roles in rivals for column in roles.inputs}))
    return [ColumnRoles(inputs, target)] if len(inputs) > len(columns.roles.inputs) else []


def _table_answer(columns: Columns, roles: ColumnRoles) -> Answer:
    """The answer that reads the file as a table with these columns."""
    inputs, target = roles
    title = f"{' + '.join(map(columns.title, inputs))} → {columns.title(target)}"
    rows = (row for row in columns.rows.records[:5000] if row.joined(inputs) and row.cell(target))
    samples = [(row.joined(inputs)[:200], row.cell(target)[:200]) for row in rows][:_SAMPLE_ROWS]
    settings = {"kind": "table", "input": columns.keys(inputs), "target": columns.key(target)}
    return Answer(title, settings, samples)


def _text_answer(columns: Columns, text: str) -> Answer:
    """The answer that reads the best column as a text, or the whole file if it may be no table."""
    if (
        columns.rows.separator
        and not any(columns.names)
        and not doubts.why_columns_are_unusable(columns)
    ):
        return whole_text_answer(text)
    column = best_text_column(columns.evidence)
    samples = [(row.cell(column)[:200], "") for row in columns.rows.records[: _SAMPLE_ROWS + 1]]
    settings = {"kind": "text", "column": columns.key(column)}
    return Answer(f"{columns.title(column)} as a text", settings, samples)
