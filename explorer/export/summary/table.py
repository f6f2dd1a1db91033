"""What a summary says, for people and as numbers. `formats.py` and `latex.py` write it down."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from explorer.analysis.measures import measure, rounded_percent
from explorer.export.summary.measures import (
    Measures,
    best_guess,
    heading_of,
    in_order,
    measures_by_row,
)
from explorer.export.summary.notes import (
    FEW_ROWS,
    FLAWED,
    PEEKS,
    label_text,
    notes_on_table,
)
from explorer.export.summary.numbers import numbers_of
from explorer.export.summary.rows import RefusedRow, Spread, SummaryRow
from explorer.spec.experiment import Experiment
from explorer.spec.path_titles import titles_of_paths

_NOTHING = "–"
_UNAIDED = ("generated", "final")  # measures in which a model has no next token to see


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[str]
    is_number: bool = True


@dataclass(frozen=True)
class SummaryTable:
    caption: str
    columns: list[Column]
    notes: list[str]
    numbers: dict[str, list[Any]]  # the same rows for programs: a column for each number

    @property
    def lines(self) -> list[tuple[str, ...]]:
        """The cells, row by row."""
        return list(zip(*(column.cells for column in self.columns), strict=True))


def summarise(experiment: Experiment, rows: Sequence[SummaryRow | RefusedRow]) -> SummaryTable:
    """The table of these rows, in their order. It has no column that would be empty."""
    trained = [row for row in rows if isinstance(row, SummaryRow)]
    measures = measures_by_row(trained)
    race = experiment.race_name if any(row.entrant.variant for row in trained) else ""
    names = {row: _name(row, race) for row in trained}
    return SummaryTable(
        _caption(experiment.title, trained),
        _columns(rows, measures, race),
        notes_on_table(rows, measures, names),
        numbers_of(rows, measures, experiment.race_name),
    )


def _name(row: SummaryRow, race: str) -> str:
    """How a note names the row."""
    place = [f"{path} = {label_text(value)}" for path, value in row.labels.items()]
    if race:
        place.append(row.entrant.variant or race)
    return row.entrant.model.name + (f" ({', '.join(place)})" if place else "")


def _steps_text(row: SummaryRow) -> str:
    steps = {each.steps for each in row.averaged}
    if not steps:
        return ""
    return f"{min(steps):,}" if len(steps) == 1 else f"{min(steps):,} to {max(steps):,}"


def _shared_steps(rows: Sequence[SummaryRow]) -> int | None:
    """The step at which every score was measured, if there is one."""
    steps = {each.steps for row in rows for each in row.averaged}
    return steps.pop() if len(steps) == 1 else None


def _caption(title: str, rows: Sequence[SummaryRow]) -> str:
    step = _shared_steps(rows)
    said = "Held-out results" + ("" if step is None else f" at step {step:,}")
    if any(len(row.averaged) > 1 for row in rows):
        said += ": the mean ± the sample standard deviation over seeds"
    title = title.strip()
    if title and not title.endswith(tuple(".?!。")):
        title += "."
    return f"{title} {said}.".strip()


def _columns(
    rows: Sequence[SummaryRow | RefusedRow], measures: Measures, race: str
) -> list[Column]:
    trained = list(measures)
    titles = titles_of_paths(dict.fromkeys(path for row in rows for path in row.labels))
    columns = [
        Column(title, [label_text(row.labels.get(path, "")) for row in rows], is_number=False)
        for path, title in titles.items()
    ]

    def add(heading: str, cell: Callable[[SummaryRow], str], *, is_number: bool = True) -> None:
        cells = [cell(row) if isinstance(row, SummaryRow) else "" for row in rows]
        if any(cells):
            columns.append(Column(heading, [each or _NOTHING for each in cells], is_number))

    if race:
        add("Race", lambda row: row.entrant.variant or race, is_number=False)
        kinds = {row.entrant.task.kind for row in trained}
        is_named = all(
            (row.entrant.variant or race).casefold() == row.entrant.task.kind for row in trained
        )
        is_labelled = all(row.labels.get("task.kind") == row.entrant.task.kind for row in trained)
        if len(kinds) > 1 and not (is_named or is_labelled):
            add("Task", lambda row: row.entrant.task.kind, is_number=False)
    models = [row.entrant.model.name if isinstance(row, SummaryRow) else "refused" for row in rows]
    columns.append(Column("Model", models, is_number=False))
    add("Parameters", lambda row: f"{row.parameters:,}")
    if any(row.trainable != row.parameters for row in trained):
        add("Trainable", lambda row: f"{row.trainable:,}")
    add("Seeds", _seeds_text)
    if _shared_steps(trained) is None:
        add("Steps", _steps_text)
    for name in in_order(measures):
        add(heading_of(name), partial(_score_text, name, measures))
        if name == "accuracy" and len({best_guess(row, measures) for row in trained} - {None}) > 1:
            add("Best guess", lambda row: _share_text(best_guess(row, measures)))
    if any(row.steps_to_solve for row in trained):
        add("Steps to solve", _solving_text)
    return columns


def _seeds_text(row: SummaryRow) -> str:
    averaged, seeds = len(row.averaged), len(row.entrant.runs)
    return str(seeds) if averaged == seeds else f"{averaged} of {seeds}"


def _score_text(name: str, measures: Measures, row: SummaryRow) -> str:
    if name not in measures[row]:
        return ""
    if not (spread := row.spread(name)):
        return "cannot run"
    text = _spread_text(spread, is_share=measure(name).share)
    if row.peeks and name not in _UNAIDED:
        text += PEEKS
    if row.rests_on_few_rows(name):
        text += FEW_ROWS
    return text + FLAWED if row.averaged[0].flaw else text


def _spread_text(spread: Spread, *, is_share: bool) -> str:
    mean, deviation = spread.mean, spread.deviation
    if is_share:
        return _share_text(mean) + ("" if deviation is None else f" ± {100 * deviation:.1f}")
    form = ".3f"
    if not abs(mean) < 1000:
        form = ".3g"
    elif 0 < abs(mean) < 0.01:  # with two digits that are not 0, as far as six decimals give them
        form = f".{min(6, 1 - math.floor(math.log10(abs(mean))))}f"
    return f"{mean:{form}}" + ("" if deviation is None else f" ± {deviation:{form}}")


def _share_text(share: float | None) -> str:
    return "" if share is None else f"{rounded_percent(share):.1f}%"


def _solving_text(row: SummaryRow) -> str:
    if not (spread := Spread.of(row.steps_to_solve)):
        return "not solved" if row.averaged and not row.is_text else ""
    text = f"{spread.mean:,.0f}"
    if spread.deviation is not None:
        text += f" ± {spread.deviation:,.0f}"
    solved, seeds = len(row.steps_to_solve), len(row.entrant.runs)
    return text if solved == seeds else f"{text} ({solved} of {seeds})"
