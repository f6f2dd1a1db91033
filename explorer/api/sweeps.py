"""Sweeps, from Python."""

import sys
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import islice
from os import PathLike
from typing import Any

from explorer.api.arguments import expect, path_ending_in, plain, whole_number
from explorer.api.experiments import Experiment, load
from explorer.api.figure import FIGURE_SUFFIXES, Drawable, Figure
from explorer.api.interrupts import hand_back, interrupts_held
from explorer.api.progress import progress_bar
from explorer.api.results import Results
from explorer.api.summary import Summary
from explorer.api.table import Table, run_row
from explorer.commands.terminal import print_lines
from explorer.export.summary.formats import FORMATS
from explorer.figures.sweep_page import SweepPage
from explorer.figures.sweeps import SweepFigure
from explorer.files.own_kinds import with_current_plugins
from explorer.files.plugins import PLUGINS
from explorer.spec import edits
from explorer.spec.fields import did_you_mean
from explorer.spec.problems import BadInputError
from explorer.sweeps import atlas, measures, report
from explorer.sweeps import sweep as private
from explorer.sweeps.axis import Axis, AxisReader, axis_of, read_axes, value_text
from explorer.sweeps.cache import Cache
from explorer.sweeps.cluster import address_of, run_on_cluster
from explorer.sweeps.local import run_locally

_EXAMPLE = '{"task.pairs": [2, 4, 8]}'
_MOST_FAULTS = 6


class Sweep(Drawable):
    """An experiment's results for each value of one or two settings. It comes from `sweep`."""

    def __init__(self, grid: private.Sweep, swept: Experiment) -> None:
        self._grid, self._swept = grid, swept

    @property
    def settings(self) -> dict[str, list[Any]]:
        """The swept paths, each with its values."""
        return {axis.path: list(axis.values) for axis in self._grid.axes}

    @property
    def measures(self) -> list[str]:
        """The names of all that `figure` can show."""
        return measures.measures_of(self._grid)

    @property
    def interrupted(self) -> bool:
        """Whether some runs are missing, because it was stopped."""
        return not self._grid.finished

    def table(self) -> Table:
        """A row for each run: its settings, the columns of the JSON, and its other measures."""
        # Seconds are left out, so that the same sweep always gives the same table.
        further = [x for x in self.measures if x not in ("accuracy", "seconds")]
        race_name = self._grid.experiment.race_name
        entries = report.run_entries(self._grid, further)
        return Table.of_rows(each.pop("settings") | run_row(each, race_name) for each in entries)

    def summary(self, *measures: str) -> Summary:
        """The table to hand in, with the seeds averaged, and a column for any further measures."""
        rows = report.summary_rows(self._grid, [self._measure(name) for name in measures])
        return Summary(self._grid.experiment, rows, filter(None, [self._swept._source]))

    def figure(self, measure: str | None = None, *, only: str | None = None) -> Figure:
        """As in the window: maps, and a chart of one setting's numbers. Or `only` one of them."""
        name = self.measures[0] if measure is None else self._measure(measure)
        if not (only is None or (isinstance(only, str) and only in ("chart", "map"))):
            raise BadInputError(f'only is "chart" or "map", not {only!r}.')
        if only == "chart" and len(self._grid.axes) > 1:
            raise BadInputError("a chart shows one setting, and this sweep has two. Use its maps.")
        shown = SweepFigure(self._grid, name)
        has_chart = shown.suits_a_chart if only is None else only == "chart"
        page = SweepPage(shown, has_chart=has_chart, has_maps=only != "chart")
        notes = [*shown.notes(has_maps=only != "chart"), *self._unfinished()]
        if len(tasks := shown.task_titles) == 1:
            notes.insert(0, f"Task: {tasks[0]}.")
        return Figure(page.draw, shown.title, *page.size, " ".join(notes))

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write its figure, or its summary (.md, .tex or .csv) as `Summary.save` does."""
        target = path_ending_in(path, *FIGURE_SUFFIXES, *FORMATS)
        if target.suffix.lower() in FORMATS:
            self.summary().save(target, force=force)
        else:
            self.figure().save(target)

    def cell(self, settings: Mapping[str, Any], model: str | None = None) -> Experiment:
        """The experiment with these swept values. Training it gives the same runs, with weights.

        The atlas has more models than one race can, so its cell has eight, with `model` among them.
        """
        example = str(self._grid.cells[0].settings)
        expect(settings, Mapping, f"cell takes a value for each swept path, such as {example}")
        swept = self._grid.experiment
        given = {}
        for path, value in settings.items():
            expect(path, str, f"a path is a string, as in {example}")
            given[edits.path_of(swept, edits.locate(swept, path))] = plain(value)
        if set(given) != set(self.settings):
            raise BadInputError(f"cell takes a value for each swept path, such as {example}.")
        wanted = {axis.path: _swept_value(axis, given[axis.path]) for axis in self._grid.axes}
        cell = next(each for each in self._grid.cells if each.settings == wanted)
        if cell.experiment is None:
            raise BadInputError(f"{cell.label} was refused: {cell.error}")
        names = [each.name for each in cell.experiment.models]
        if not (model is None or (isinstance(model, str) and model in names)):
            raise BadInputError(f'there is no model "{model}". {did_you_mean(str(model), names)}')
        race = atlas.race_with_model(cell.experiment, names.index(model) if model else 0)
        return Experiment(race, self._swept._recorded, self._swept._source)

    def _measure(self, name: str) -> str:
        expect(name, str, f"a measure is one of these names: {', '.join(self.measures)}")
        measures.require_measure(self._grid, name)
        return name

    def _unfinished(self) -> list[str]:
        grid = self._grid
        return [] if grid.finished else [f"Interrupted after {grid.done:,} of {grid.total:,} runs."]

    def __repr__(self) -> str:
        grid = self._grid
        axes = " by ".join(f"{axis.path} = {', '.join(axis.labels)}" for axis in grid.axes)
        heading = f"<Sweep of {grid.experiment.title!r} over {axes}: {grid.total:,} runs>"
        return "\n".join([heading, *self._unfinished(), *_faults(grid)])


def sweep(
    experiment: Experiment | Results | str | PathLike[str] | Mapping[str, Any],
    settings: Mapping[str, Iterable[Any]] | None = None,
    *,
    steps: int | None = None,
    seed: int | None = None,
    seeds: int | None = None,
    device: str | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    progress: bool = True,
) -> Sweep:
    """Train an experiment for each value of one or two settings, as {"task.pairs": [2, 4, 8]}.

    `scheduler` is a Dask scheduler's address, or a `distributed.Client`. Finished runs are kept on
    disk. An interrupt hands back those that there are, as `train` does.
    """
    workers = None if workers is None else whole_number(workers, "workers", 1, 256)
    cache = Cache(place="" if scheduler is None else address_of(scheduler))
    is_atlas = isinstance(experiment, str) and experiment.lower() == atlas.ATLAS_NAME
    readers = _axis_readers({} if settings is None else settings, is_atlas=is_atlas)
    if isinstance(experiment, Results):
        experiment = experiment.experiment
    elif is_atlas:
        experiment = Experiment(atlas.atlas()[0])
    given = experiment if isinstance(experiment, Experiment) else load(experiment)
    values = plain({"steps": steps, "seed": seed, "seeds": seeds, "device": device})
    PLUGINS.reload()
    spec = edits.with_training(with_current_plugins(given._spec), **values)
    axes = read_axes(spec, readers)
    grid = private.Sweep(spec, atlas.with_atlas_axis(axes) if is_atlas else axes, cache)
    grid.require_runs()
    with interrupts_held() as stopped, progress_bar("Sweep", progress) as update:
        if scheduler is None:
            run_locally(grid, workers, update, stopped)
        else:
            run_on_cluster(grid, scheduler, update, _say, stopped)
    if cache.save_error:
        _say(f"The results could not be cached: {cache.save_error}")
    _say(*report.cautions(grid), *_faults(grid))
    swept = Sweep(grid, given)
    if stopped():
        done = f"{grid.done:,} of {grid.total:,} runs"
        hand_back(swept, f"Interrupted after {done}. The same call goes on from there.")
    return swept


def _faults(grid: private.Sweep) -> list[str]:
    """The table has them all."""
    return report.first_few(report.faults(grid), _MOST_FAULTS)


def _say(*lines: str) -> None:
    print_lines(lines, sys.stderr)


def _axis_readers(settings: Mapping[str, Iterable[Any]], *, is_atlas: bool) -> list[AxisReader]:
    expect(settings, Mapping, f"sweep takes a dict of paths and their values, such as {_EXAMPLE}")
    if not (0 if is_atlas else 1) <= len(settings) <= 2:
        raise BadInputError(
            f"a sweep varies one or two settings, such as {_EXAMPLE}, not {len(settings)}."
        )
    readers: list[AxisReader] = []
    for path, given in settings.items():
        expect(path, str, f"a path is a string, as in {_EXAMPLE}")
        values = plain(given)
        if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
            raise BadInputError(f"{path} takes a list of values, such as [{values!r}].")
        values = plain(list(islice(values, private.MAX_CELLS + 1)))
        if not 1 <= len(values) <= private.MAX_CELLS:
            raise BadInputError(f"{path} takes from 1 to {private.MAX_CELLS} values.")
        readers.append(partial(axis_of, path=path, values=values))
    return readers


def _swept_value(axis: Axis, given: object) -> object:
    """A fraction need only be right to the digits that a figure gives it."""
    texts = [value_text(value) for value in axis.values]
    if isinstance(given, str | int | float | None):
        if given in axis.values:
            return given
        for names in (texts, axis.labels):
            if value_text(given) in names:
                return axis.values[names.index(value_text(given))]
    raise BadInputError(f"{axis.path} was swept over {', '.join(texts)}, and not {given!r}.")
