"""Experiments and their runs, from Python."""

from collections.abc import Mapping, Sequence
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import PositiveInt, TypeAdapter, ValidationError

from explorer.analysis.history import History
from explorer.analysis.plan import checked
from explorer.analysis.task_report import has_recorded_flaw
from explorer.api.arguments import expect, path_ending_in, plain
from explorer.api.dicts import experiment_of
from explorer.api.progress import progress_bar
from explorer.api.run import Run
from explorer.api.summary import Summary
from explorer.api.table import Table, run_row
from explorer.engine.race import RacedRun, race
from explorer.export.summary.rows import rows_of
from explorer.export.table import measurements_csv
from explorer.files.data_files import put_and_forget_contents
from explorer.files.disk import same_file
from explorer.files.experiments import save_experiment, to_data, to_toml
from explorer.files.opening import with_files_read
from explorer.files.own_kinds import with_current_plugins
from explorer.files.plugins import PLUGINS
from explorer.files.questions import AmbiguousDataError, options_to_settings
from explorer.files.recorded_data import with_recorded_data
from explorer.files.recording import SUFFIX, load_recording, save_recording
from explorer.files.replacing import describe_lost_runs
from explorer.files.sources import open_source
from explorer.spec import edits
from explorer.spec import experiment as private
from explorer.spec.fields import canonical_word, did_you_mean
from explorer.spec.problems import BadInputError, Where
from explorer.spec.run import entrants

__all__ = ["BadInputError", "Experiment", "Results", "Run", "load", "train"]


class Experiment:
    """A task, the models that race on it, and their training. It comes from `load`."""

    def __init__(
        self, spec: private.Experiment, recorded: Sequence[History] = (), source: Path | None = None
    ) -> None:
        self._spec, self._recorded, self._source = spec, recorded, source

    @property
    def title(self) -> str:
        return self._spec.title

    @property
    def models(self) -> list[str]:
        """The models' names."""
        return list(dict.fromkeys(each.model.name for each in entrants(self._spec)))

    def get(self, path: str) -> Any:
        """The value at a path such as "task.pairs", as plain data."""
        return to_data(edits.value_at(self._spec, _locate(self._spec, path)))

    def change(self, values: Mapping[str, Any]) -> "Experiment":
        """A copy with the values at some paths replaced, such as {"task.pairs": 8}."""
        expect(values, Mapping, 'change takes a dict, such as {"task.pairs": 8}')
        PLUGINS.reload()
        spec = with_current_plugins(self._spec)
        for path, value in values.items():
            spec = put_and_forget_contents(spec, _locate(spec, path), plain(value))
        return Experiment(checked(with_files_read(spec, Path.cwd())), self._recorded, self._source)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a .toml file."""
        save_experiment(self._spec, path_ending_in(path, ".toml"))

    def __repr__(self) -> str:
        return f"<Experiment {self.title!r}: {', '.join(self.models)}>"

    def __str__(self) -> str:
        return to_toml(self._spec, Path.cwd())


class Results:
    """Every run of an experiment. It comes from `train`."""

    def __init__(
        self, spec: private.Experiment, raced: Sequence[RacedRun], source: Path | None
    ) -> None:
        self._spec, self._histories = spec, [run.history for run in raced]
        self._raced, self._source = raced, source
        self.runs: list[Run] = [Run(run) for run in raced]
        # Training it further goes on from here.
        self.experiment = Experiment(spec, self._histories, source)

    def run(self, model: str, seed: int | None = None, variant: str | None = None) -> Run:
        """One run: of the model's first seed and in the main race, unless others are given."""
        expect(seed, Real | None, "seed is one whole number, such as 0")
        main = self._spec.race_name
        wanted = {"model": model, "variant": variant, "seed": seed}
        names = [
            {"model": r.model, "variant": r.variant or main, "seed": r.seed} for r in self.runs
        ]
        runs = list(zip(names, self.runs, strict=True))
        for field, value in wanted.items():
            known = dict.fromkeys(str(name[field]) for name, _ in runs)
            runs = [(name, run) for name, run in runs if value in (None, name[field])]
            if not runs:
                hint = did_you_mean(str(value), known)
                raise BadInputError(f'there is no run with the {field} "{value}". {hint}')
        return runs[0][1]

    def table(self) -> Table:
        """A row for each run, with the columns of `train --json`."""
        race_name = self._spec.race_name
        return Table.of_rows(run_row(run.outcome.as_data(), race_name) for run in self._raced)

    def summary(self) -> Summary:
        """The table to hand in: a row for each model and race, with its seeds averaged."""
        rows = rows_of((run.entrant, run.outcome) for run in self._raced)
        return Summary(self._spec, rows, filter(None, [self._source]))

    def csv(self) -> str:
        """All measurements, one number to a row."""
        return measurements_csv(self._spec, self._histories)

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write a recording (.attx). The one that these came from loses runs only by `force`."""
        target = path_ending_in(path, SUFFIX)
        is_source = self._source is not None and same_file(target, self._source)
        if (
            is_source
            and not force
            and (lost := describe_lost_runs(load_recording(target), self._spec))
        ):
            raise BadInputError(
                f"{target} was left as it is: it holds {lost} that these results lack. "
                "Choose another name, or replace it with force=True."
            )
        save_recording(target, self._spec, self._histories)

    def __repr__(self) -> str:
        lines = [f"<Results of {self._spec.title!r}>", *map(repr, self.runs)]
        if has_recorded_flaw(self._spec):
            lines.append("The recorded split is flawed. train(…, retrain=True) uses a sound one.")
        return "\n".join(lines)


def load(
    lesson_or_path: str | PathLike[str] | Mapping[str, Any],
    *,
    input: str | int | Sequence[str | int] = (),
    target: str | int = "",
    sheet: str | int = "",
    text: bool = False,
    answers: bool = False,
    shape: str | Sequence[int] = "",
) -> Experiment:
    """A lesson by its name, an experiment (.toml, or a dict), a recording (.attx), or data.

    The other arguments say how a data file is read: its columns and its sheet, each by name or by
    number from 1; or that it is a `text`, all of it or the column `input`; or that its rows are
    prompts and `answers`, or pictures of a `shape`. A folder is read as pictures.
    """
    rule = "an experiment is given by a lesson's name, a path or a dict"
    expect(lesson_or_path, str | PathLike | Mapping, rule)
    expect(input, str | int | list | tuple, "input is a column's name or number, or a list of them")
    inputs = [str(each) for each in ([input] if isinstance(input, str | int) else input)]
    expect(shape, str | list | tuple, "shape is that of one picture, such as (28, 28)")
    written = shape if isinstance(shape, str) else "x".join(map(str, shape))
    chosen = options_to_settings(
        inputs, str(target), str(sheet), text=text, answers=answers, shape=written
    )
    PLUGINS.reload()
    if isinstance(lesson_or_path, Mapping):
        if chosen:
            raise BadInputError(
                'columns and sheets are chosen only for a data file. A dict has them in its "task".'
            )
        return Experiment(experiment_of(lesson_or_path))
    try:
        source = open_source(
            lesson_or_path if isinstance(lesson_or_path, str) else Path(lesson_or_path), chosen
        )
    except AmbiguousDataError as unclear:
        raise BadInputError(unclear.python_message) from None
    return Experiment(source.experiment, source.histories, source.path.absolute())


def train(
    experiment: Experiment | Results | str | PathLike[str] | Mapping[str, Any],
    *,
    steps: int | None = None,
    seed: int | None = None,
    seeds: int | None = None,
    device: str | None = None,
    workers: int | None = None,
    retrain: bool = False,
    progress: bool = True,
) -> Results:
    """Train every run in worker processes, and wait. Recorded runs go on from where they were.

    With `retrain` they start again, on data that is prepared and split anew.
    """
    try:
        workers = TypeAdapter(PositiveInt | None).validate_python(plain(workers))
    except ValidationError:
        message = f"workers must be at least 1, and a whole number, not {workers!r}."
        raise BadInputError(message) from None
    if isinstance(experiment, Results):
        experiment = experiment.experiment
    given = experiment if isinstance(experiment, Experiment) else load(experiment)
    expect(retrain, bool, "retrain is True or False")
    if retrain:
        given = Experiment(with_recorded_data(given._spec, None), (), given._source)
    values = plain({"steps": steps, "seed": seed, "seeds": seeds, "device": device})
    PLUGINS.reload()
    spec = checked(edits.with_training(with_current_plugins(given._spec), **values))
    with progress_bar("Training", progress) as update:
        raced = race(spec, given._recorded, workers=workers, snapshots=True, progress=update)
    return Results(spec, raced, given._source)


def _locate(spec: private.Experiment, path: str) -> Where:
    """A single word such as "models" means that whole table or list."""
    expect(path, str, 'a path is a string, such as "task.pairs"')
    return edits.locate(spec, path) if "." in path else (canonical_word(path),)
