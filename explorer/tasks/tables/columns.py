"""Which columns of a table are the input and the target, and the examples that they give."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from explorer.spec.fields import canonical_word, did_you_mean
from explorer.spec.problems import BadInputError
from explorer.spec.shortening import shortened
from explorer.tasks.notes import left_out_notes, quoted_list
from explorer.tasks.tables.cells import ROUNDED_NUMBER, Record, Rows
from explorer.tasks.tables.choosing import ColumnRoles, likeliest_roles
from explorer.tasks.tables.evidence import ColumnEvidence, are_numbers, column_evidence
from explorer.tasks.tables.names import JOINED_COLUMN_NAMES, names_rejected_answers

_MISSING_VALUE = re.compile(r"N/?A|NaN|null|None|#.+", re.IGNORECASE)  # in a column of numbers
_WHOLE_NUMBER = re.compile(r"-?\d+(\.0+)?")


class TextPair(NamedTuple):
    """One example as text, before it is cut into tokens."""

    line: int
    input: str
    target: str


@dataclass(frozen=True)
class Columns:
    """A table's rows, with the choice of input and target columns and the evidence for it."""

    rows: Rows  # under the header
    roles: ColumnRoles
    rivals: Sequence[ColumnRoles] = ()  # which the evidence suits about as well
    evidence: Sequence[ColumnEvidence] = field(default=(), repr=False)
    rejected: int | None = None  # the column of worse answers, where targets are answers

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each column; empty for a column that has none."""
        return self.rows.names or ()

    @property
    def used(self) -> tuple[int, ...]:
        """The columns that are read."""
        both = (*self.roles.inputs, self.roles.target)
        return both if self.rejected is None else (*both, self.rejected)

    @property
    def usable(self) -> list[Record]:
        """The rows that have both an input and a target, and are not damaged."""
        return self._usable_rows_and_notes[0]

    @property
    def notes(self) -> list[str]:
        """Sentences on the rows that were left out.

        They name no unused column, so a recording may keep them.
        """
        return [*self.rows.notes, *self._usable_rows_and_notes[1]]

    @cached_property
    def pairs(self) -> list[TextPair]:
        """The input and the target of each usable row."""
        inputs, target = self.roles
        pairs = [TextPair(row.line, row.joined(inputs), row.cell(target)) for row in self.usable]
        if self._target_is_numeric and all(_WHOLE_NUMBER.fullmatch(pair.target) for pair in pairs):
            # pandas writes 7.0 for 7, once a cell of the column is empty.
            return [pair._replace(target=pair.target.partition(".")[0]) for pair in pairs]
        return pairs

    @cached_property
    def _target_is_numeric(self) -> bool:
        return bool(self.evidence) and are_numbers(self.evidence[self.roles.target].cells)

    @cached_property
    def _usable_rows_and_notes(self) -> tuple[list[Record], list[str]]:
        (inputs, target), separator = self.roles, self.rows.separator
        usable, empty, wide, rounded = [], [], [], []
        for row in self.rows.records:
            given, answer = row.joined(inputs), row.cell(target)
            if len(row.cells) > len(self.names) and separator not in ("\t", ""):
                wide.append(row.line)
            elif not (given and answer) or (
                self._target_is_numeric and _MISSING_VALUE.fullmatch(answer)
            ):
                empty.append(row.line)
            elif ROUNDED_NUMBER.fullmatch(given) or ROUNDED_NUMBER.fullmatch(answer):
                rounded.append(row.line)
            else:
                usable.append(row)
        return usable, [
            *left_out_notes(empty, "without an input or a target"),
            *left_out_notes(
                wide, f'with more cells than columns, as an unquoted "{separator}" gives'
            ),
            *left_out_notes(rounded, "that a spreadsheet has rounded to a form like 1.2E+11"),
        ]

    @property
    def notes_on_unused_columns(self) -> list[str]:
        """A sentence on the columns that are not used, if there are any."""
        names = [name or str(number) for number, name in enumerate(self.names, 1)]
        inputs, target = self.roles
        said = []
        if unused := [name for i, name in enumerate(names) if i not in self.used]:
            source, goal = quoted_list(names[i] for i in inputs), quoted_list([names[target]])
            said.append(
                f"The input is {_column_or_columns(inputs)} {source}, and the target {goal}."
            )
            said.append(f"Not used: {_column_or_columns(unused)} {quoted_list(unused, 6)}.")
        if self.rivals:
            said.append("Other columns would fit as well, so set `input` and `target`.")
        return [" ".join(said)] if said else []

    def key(self, column: int) -> str:
        """How a setting names this column."""
        return column_key(self.names, column)

    def keys(self, columns: Sequence[int]) -> str | list[str]:
        """These columns as the setting `input` names them: one name, or a list of several."""
        return list(map(self.key, columns)) if columns[1:] else self.key(columns[0])

    def title(self, column: int) -> str:
        """This column's name as the user is shown it."""
        return column_title(self.names, column)


def _column_or_columns(columns: Sequence[object]) -> str:
    return "column" if len(columns) == 1 else "columns"


def column_key(names: Sequence[str], column: int) -> str:
    """How a setting names a column: by its name if that is unmistakable, or by its number."""
    name = names[column]
    unique = _name_counts(tuple(names))[canonical_word(name)] == 1
    return name if 0 < len(name) <= 60 and unique and not name.isdecimal() else str(column + 1)


@lru_cache(maxsize=1)
def _name_counts(names: tuple[str, ...]) -> Counter[str]:
    return Counter(map(canonical_word, names))


def column_title(names: Sequence[str], column: int) -> str:
    """A column's name for display: cut short if it is long, and "column 3" if it has none."""
    name = names[column] or f"column {column + 1}"
    return shortened(name, 40)


def column_named(names: Sequence[str], key: str, role: str) -> int:
    """The index of the column that a setting names, by its name or by its number from 1."""
    if key.isdecimal() and 1 <= int(key) <= len(names):
        return int(key) - 1
    if canonical_word(key) in (known := list(map(canonical_word, names))):
        return known.index(canonical_word(key))
    options = [*filter(None, names), *(str(number + 1) for number in range(len(names)))]
    raise BadInputError(f'there is no column "{key}" for the {role}. {did_you_mean(key, options)}')


def find_columns(rows: Rows, inputs: Sequence[str], target: str) -> Columns:
    """Find the input and target columns that the settings name, and guess any that they do not."""
    names = rows.names or ()
    if len(names) < 2 and rows.separator:
        shown = "a tab" if rows.separator == "\t" else f'"{rows.separator}"'
        raise BadInputError(
            f"no line has two cells with {shown} between them. "
            "Choose another separator, or read the file as a text."
        )
    if len(names) < 2:
        raise BadInputError("it has no two columns for an input and a target. Read it as a text.")
    given = tuple(dict.fromkeys(column_named(names, key, "input") for key in inputs))
    goal = column_named(names, target, "target") if target else None
    if goal in given or len(given) == len(names):
        raise BadInputError("the input and the target are the same column. Choose two.")
    evidence = column_evidence(rows)
    best, *rivals = likeliest_roles(rows, evidence, given, goal)
    return Columns(rows, best, rivals, evidence)


def with_instruction(columns: Columns) -> Columns:
    """With the instruction before its input, which a prompt needs even if all have the same."""
    names, (inputs, target) = [name.lower() for name in columns.names], columns.roles
    for first, second in JOINED_COLUMN_NAMES:
        if [names[i] for i in inputs] == [second] and first in names and first != names[target]:
            return replace(columns, roles=ColumnRoles((names.index(first), *inputs), target))
    return columns


def with_rejected_column(columns: Columns, key: str) -> Columns:
    """With the column of worse answers that the key names, or else one that is named so."""
    if not key:
        free = (i for i in range(len(columns.names)) if i not in columns.used)
        named = (i for i in free if names_rejected_answers(columns.names[i]))
        return replace(columns, rejected=next(named, None))
    if (rejected := column_named(columns.names, key, "rejected answers")) in columns.used:
        raise BadInputError(
            f'the column "{key}" is the input or the target, and cannot hold the rejected answers '
            "too. Name three columns, as input, target and rejected."
        )
    return replace(columns, rejected=rejected)
