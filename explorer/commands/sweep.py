"""`sweep`: repeat an experiment for each value of one or two settings."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields
from functools import partial
from statistics import fmean, median_high
from typing import Any

from explorer.analysis.measures import format_value, measure
from explorer.analysis.outcome import RunOutcome
from explorer.commands.terminal import print_json, print_lines, print_table, progress_bar
from explorer.files.experiments import errors_prefixed_with
from explorer.files.sources import open_source
from explorer.spec.edits import with_training
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants
from explorer.sweeps import atlas
from explorer.sweeps.axis import Axis, parse_axis, value_text
from explorer.sweeps.cache import Cache
from explorer.sweeps.local import run_locally
from explorer.sweeps.sweep import Cell, Result, Sweep


def run(
    argument: str,
    vary: Sequence[str],
    training: Mapping[str, Any],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    as_json: bool = False,
) -> int:
    """Run the sweep and print its results. Returns the exit status: 1 if any cell has a fault."""
    cache = Cache(place=scheduler or "")
    sweep = _plan_sweep(argument, vary, training, cache)
    with progress_bar(sweep.experiment.title) as progress:
        if scheduler is None:
            run_locally(sweep, workers, progress)
        else:
            from explorer.sweeps.cluster import run_on_cluster

            run_on_cluster(sweep, scheduler, progress, _print_to_stderr)
    if sweep.cached:
        _print_to_stderr(f"Runs taken from the cache: {sweep.cached:,}.")
    if cache.save_error:
        _print_to_stderr(f"The results could not be cached: {cache.save_error}")
    if as_json:
        print_json(
            {"runs": [entry for cell in sweep.cells for entry in _json_entries(sweep, cell)]}
        )
    else:
        _print_tables(sweep)
    return int(any(any(_faults(cell)) for cell in sweep.cells))


def _print_to_stderr(text: str) -> None:
    print_lines([text], sys.stderr)


def _plan_sweep(
    argument: str, vary: Sequence[str], training: Mapping[str, Any], cache: Cache
) -> Sweep:
    """The sweep that the arguments describe. Raises `BadInputError` if no cell of it can run."""
    axes: list[Axis] = []
    if argument.lower() == atlas.ATLAS_NAME:
        experiment, axes = atlas.atlas()
    else:
        experiment = open_source(argument).experiment
    with errors_prefixed_with(argument):
        experiment = with_training(experiment, **training)
        given = [parse_axis(experiment, text) for text in vary]
        kept = [axis for axis in axes if all(axis.path != other.path for other in given)]
        sweep = Sweep(experiment, kept + given, cache)  # each cell is checked on its own
        if not sweep.total:
            first = sweep.cells[0]
            raise BadInputError(f"no cell can run. With {_cell_label(first)}: {first.error}")
    return sweep


def _cell_label(cell: Cell) -> str:
    return ", ".join(f"{path}={value_text(value)}" for path, value in cell.settings.items())


def _faults(cell: Cell) -> Iterator[str]:
    """Why the cell was refused, or why its runs ended early."""
    if cell.experiment is None:
        yield from cell.error.splitlines()
    yield from (o.ending for result in cell.results for o in result.outcomes if o.ending)


def _json_entries(sweep: Sweep, cell: Cell) -> Iterator[dict[str, Any]]:
    """The JSON entry of each run in a cell. A refused cell has them too, so the grid is whole."""
    for result in cell.results:
        yield from (outcome.as_data() | {"settings": cell.settings} for outcome in result.outcomes)
    for entrant in entrants(sweep.experiment) if cell.experiment is None else ():
        for spec in entrant.runs:
            yield dict.fromkeys(field.name for field in fields(RunOutcome)) | {
                "model": entrant.model.name,
                "variant": entrant.variant or None,
                "seed": spec.seed,
                "status": "refused",
                "steps": 0,
                "tests": {},
                "reason": cell.error,
                "settings": cell.settings,
            }


def _print_tables(sweep: Sweep) -> None:
    names = [result.name for result in next(c for c in sweep.cells if c.results).results]
    columns = [*(axis.path for axis in sweep.axes), *names]
    results = [result for cell in sweep.cells for result in cell.results]
    tables: dict[str, Callable[[Result], str]] = {
        f"{measure(x).title}: the mean over seeds (and their range)": partial(_measure_text, x)
        for result in results
        for x in result.extra_measures
    }
    tables |= {
        "Held-out accuracy: the mean over seeds (and their range)": _accuracy_text,
        "Steps to reach 99%: the median of the seeds that got there (and how many did)": (
            _steps_text
        ),
    }
    for title, describe in tables.items():
        rows = (
            [*map(value_text, cell.settings.values())]
            + ([describe(result) for result in cell.results] or ["refused"] * len(names))
            for cell in sweep.cells
        )
        print_table(columns, rows, title)
    if any(result.generated for result in results):
        print_lines(["* Judged by what it generates, since it could read the next token."])
    outcomes = (x for cell in sweep.cells for result in cell.results for x in result.outcomes)
    print_lines(dict.fromkeys(f"Warning: {outcome.flaw}" for outcome in outcomes if outcome.flaw))
    print_lines(f"{_cell_label(cell)}: {fault}" for cell in sweep.cells for fault in _faults(cell))


def _accuracy_text(result: Result) -> str:
    if not (values := result.accuracy):
        return result.outcomes[0].status
    mean, low, high = (format_value(f(values), share=True) for f in (fmean, min, max))
    text = mean + ("*" if result.generated else result.margin_text)
    text += f" ({low} to {high})" if low != high else ""
    lost = len(result.outcomes) - len(values)
    return f"{text}, {lost} ended early" if lost else text


def _measure_text(name: str, result: Result) -> str:
    if not (values := result.values(name)):
        status = result.outcomes[0].status
        return "–" if status == "finished" else status
    mean, low, high = (
        format_value(f(values), share=measure(name).share) for f in (fmean, min, max)
    )
    text = mean if low == high else f"{mean} ({low} to {high})"
    lost = len(result.outcomes) - len(values)
    return f"{text}, {lost} ended early" if lost else text


def _steps_text(result: Result) -> str:
    solved = [steps for steps in result.steps_to_solve if steps is not None]
    if not solved:
        return "never" if result.steps_to_solve else result.outcomes[0].status
    seeds = len(result.outcomes)
    return f"{median_high(solved):,}" + (f" ({len(solved)} of {seeds})" if seeds > 1 else "")
