"""`sweep`: repeat an experiment for each value of one or two settings."""

import sys
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from explorer.commands.destination import checked_destination, refuse_to_lose_summary
from explorer.commands.terminal import print_json, print_lines, print_table, progress_bar
from explorer.export.summary.formats import FORMATS, summary_file
from explorer.export.summary.table import summarise
from explorer.files.disk import write_atomically
from explorer.files.experiments import errors_prefixed_with
from explorer.files.sources import open_source
from explorer.spec.edits import with_training
from explorer.sweeps import atlas, measures, report
from explorer.sweeps.axis import parse_axis, read_axes, value_text
from explorer.sweeps.cache import Cache
from explorer.sweeps.local import run_locally
from explorer.sweeps.measures import SOLVE
from explorer.sweeps.sweep import Cell, Sweep


def run(
    argument: str,
    vary: Sequence[str],
    training: Mapping[str, Any],
    *,
    shown: Sequence[str] = (),
    out: Path | None = None,
    force: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    as_json: bool = False,
) -> int:
    """Run the sweep and print its results. Returns the exit status: 1 if any cell has a fault.

    `shown` names the measures, if not the usual ones. The summary table is written to `out`.
    """
    cache = Cache(place=scheduler or "")
    sweep, inputs = _plan_sweep(argument, vary, training, cache)
    for name in shown:
        measures.require_measure(sweep, name, is_over=False)
    if out:
        out = checked_destination(out, FORMATS, inputs)
        if not force:
            refuse_to_lose_summary(out, [result.entrant for result in sweep.results])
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
    for name in shown:
        measures.require_measure(sweep, name)
    if as_json:
        print_json({"runs": list(report.run_entries(sweep, shown))})
    else:
        for name in dict.fromkeys(shown) or measures.leading_measures(sweep):
            _print_measure(sweep, name)
        print_lines([*report.cautions(sweep), *report.faults(sweep)])
    if out:
        table = summarise(sweep.experiment, report.summary_rows(sweep, shown))
        write_atomically(out, summary_file(table, out.suffix.lower()))
        _print_to_stderr(f"Saved the summary as {out}")
    return int(bool(report.faults(sweep)))


def _print_to_stderr(text: str) -> None:
    print_lines([text], sys.stderr)


def _plan_sweep(
    argument: str, vary: Sequence[str], training: Mapping[str, Any], cache: Cache
) -> tuple[Sweep, list[Path]]:
    """The sweep that the arguments describe, and the files that it is read from.

    Raises `BadInputError` if no cell of it can run.
    """
    is_atlas = argument.lower() == atlas.ATLAS_NAME
    if is_atlas:
        experiment, inputs = atlas.atlas()[0], []
    else:
        source = open_source(argument)
        experiment, inputs = source.experiment, source.files
    with errors_prefixed_with(argument):
        experiment = with_training(experiment, **training)
        axes = read_axes(experiment, [partial(parse_axis, text=text) for text in vary])
        sweep = Sweep(experiment, atlas.with_atlas_axis(axes) if is_atlas else axes, cache)
        sweep.require_runs()
    return sweep, inputs


def _print_measure(sweep: Sweep, measure: str) -> None:
    """A table with a row for each cell. Where the tasks' best guesses differ, it has them too."""
    names = sweep.names
    columns = [*(axis.path for axis in sweep.axes), *names]
    rows = [
        [*map(value_text, cell.settings.values()), *(_text(cell, x, measure) for x in names)]
        for cell in sweep.all_cells
    ]
    levels = [_level_text(cell, measure) for cell in sweep.all_cells]
    if len(set(levels) - {""}) > 1:
        columns.append(measures.level_name(measure))
        rows = [[*row, level] for row, level in zip(rows, levels, strict=True)]
    over = "the seeds that reached 99%" if measure == SOLVE else "seeds"
    title = f"{measures.about(measure).title}: the mean over {over} (and their range)"
    print_table(columns, rows, title)
    if any(measures.is_starred(result, measure) for result in sweep.results):
        print_lines([measures.star_note(measure), ""])


def _text(cell: Cell, name: str, measure: str) -> str:
    if not (result := cell.result(name)):
        return "–" if cell.experiment else "refused"
    reading = measures.reading_of(result, measure)
    spread = f" ({' to '.join(reading.ends)})" if reading.ends else ""
    return reading.text + spread + (f", {reading.counted} seeds" if reading.counted else "")


def _level_text(cell: Cell, measure: str) -> str:
    """Variants may have levels of their own."""
    levels = (measures.level(result, measure) for result in cell.results)
    return ", ".join(dict.fromkeys(measures.number_text(x, measure) for x in levels if x >= 0))
