"""A sweep's runs as plain data, and what went wrong in words."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import Any

from explorer.analysis.code_notes import code_notes_on
from explorer.analysis.outcome import RunOutcome
from explorer.export.summary.rows import RefusedRow, SummaryRow
from explorer.spec.run import Entrant, entrants
from explorer.sweeps.overrides import in_words
from explorer.sweeps.sweep import Cell, Sweep

_IN_EVERY_SUMMARY = ("accuracy", "steps_to_solve", "parameters", "trainable")
_OF_ITS_START = ". The swept value is that of its start."


def run_entries(sweep: Sweep, measures: Sequence[str] = ()) -> Iterator[dict[str, Any]]:
    """The JSON entry of each run, with these measures too.

    Runs that were refused or have not ended are among them, so that the grid is whole.
    """
    for cell in sweep.all_cells:
        for entry in _cell_entries(sweep, cell, measures):
            yield entry | {"settings": cell.settings}


def _cell_entries(sweep: Sweep, cell: Cell, measures: Sequence[str]) -> Iterator[dict[str, Any]]:
    blank = dict.fromkeys([*(field.name for field in fields(RunOutcome)), *measures])

    def without_outcome(entrant: Entrant, seed: int, status: str) -> dict[str, Any]:
        names = {"model": entrant.model.name, "variant": entrant.variant or None, "seed": seed}
        return blank | names | {"status": status, "steps": 0, "tests": {}}

    for entrant in entrants(sweep.experiment) if cell.experiment is None else ():
        for spec in entrant.runs:
            yield without_outcome(entrant, spec.seed, "refused") | {"reason": cell.error}
    for result in cell.results:
        by_seed = {outcome.seed: outcome for outcome in result.outcomes}
        for spec in result.entrant.runs:
            if outcome := by_seed.get(spec.seed):
                yield outcome.as_data() | {name: outcome.value(name) for name in measures}
            else:
                yield without_outcome(result.entrant, spec.seed, "interrupted")


def summary_rows(sweep: Sweep, measures: Sequence[str] = ()) -> list[SummaryRow | RefusedRow]:
    """For the summary table, with a column for any of these measures that it would not have."""
    further = [name for name in measures if name not in _IN_EVERY_SUMMARY]
    rows: list[SummaryRow | RefusedRow] = []
    for cell in sweep.all_cells:
        labels = {path: "none" if x is None else x for path, x in cell.settings.items()}
        if cell.experiment is None:
            rows.append(RefusedRow(labels, cell.error))
        for result in cell.results:
            values = {name: result.values(name) for name in further}
            own = in_words(result.unlike_start)
            note = f"Has {own}{_OF_ITS_START}" if own else ""
            rows.append(SummaryRow(result.entrant, result.outcomes, labels, values, note))
    return rows


def faults(sweep: Sweep) -> list[str]:
    """Why each refused cell was refused, and why runs ended early."""
    found = []
    for cell in sweep.all_cells:
        reasons = cell.error.splitlines() if cell.experiment is None else []
        reasons += [o.ending for result in cell.results for o in result.outcomes if o.ending]
        found += [f"{cell.label}: {reason}" for reason in reasons]
    return found


def first_few(lines: Sequence[str], most: int) -> list[str]:
    rest = [f"And {len(lines) - most:,} more."] if len(lines) > most else []
    return [*lines[:most], *rest]


def cautions(sweep: Sweep) -> list[str]:
    """What a reader of the results could not tell from them."""
    outcomes = (outcome for result in sweep.results for outcome in result.outcomes)
    found = list(dict.fromkeys(f"Warning: {o.flaw}" for o in outcomes if o.flaw))
    for axis in sweep.axes:
        if _changes_nothing(sweep, axis.path):
            found.append(f"{axis.path} changes no run: it is overridden, or means nothing here.")
    found += _on_overrides(sweep)
    trained = [cell.experiment for cell in sweep.cells if cell.experiment]
    found += [f"Note: {note}" for note in code_notes_on(x.entrant for x in sweep.results)]
    own = sweep.experiment
    if any((len(x.tests), len(x.variants)) != (len(own.tests), len(own.variants)) for x in trained):
        found.append(f"Test sets and variants of {own.task.kind} are left out on other tasks.")
    if len({tuple(bool(model.decoder) for model in x.models) for x in trained}) > 1:
        found.append("On a task whose answer is a sequence, every model has a decoder.")
    return found


def _on_overrides(sweep: Sweep) -> list[str]:
    """Those of which the same holds share one note."""
    off_grid = {result.name for cell in sweep.off_grid for result in cell.results}
    names: dict[str, list[str]] = {}
    for name, own in sweep.overrides.items():
        if name in off_grid:
            fate = "it has no place in the grid. Tables list it once, apart"
        elif name in sweep.names:
            fate = "it stands only under that value"
        else:
            fate = "it only repeats the main race with that value, and is left out"
        names.setdefault(f"has {in_words(own)}, so {fate}.", []).append(name)
    for result in sweep.results:
        if own := result.unlike_start:
            names.setdefault(f"has {in_words(own)}{_OF_ITS_START}", []).append(result.name)
    return [
        f"{'Each of ' if len(set(each)) > 1 else ''}{', '.join(dict.fromkeys(each))} {note}"
        for note, each in names.items()
    ]


def _changes_nothing(sweep: Sweep, path: str) -> bool:
    """Whether some cells differ in this setting alone, and all of those have the same runs."""
    first_runs: dict[tuple[object, ...], object] = {}
    trained = [cell for cell in sweep.cells if cell.experiment]
    for cell in trained:
        others = tuple(value for other, value in cell.settings.items() if other != path)
        runs = [(x.runs[0].key, x.steps, len(x.runs)) for x in (r.entrant for r in cell.results)]
        if first_runs.setdefault(others, runs) != runs:
            return False
    return len(first_runs) < len(trained)
