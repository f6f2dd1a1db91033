"""Experiments and their runs, from Python."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import PositiveInt, TypeAdapter, ValidationError

from explorer.analysis.code_notes import code_notes
from explorer.analysis.history import History
from explorer.analysis.plan import checked
from explorer.analysis.task_report import has_recorded_flaw
from explorer.api.answers.cost import Cost
from explorer.api.arguments import expect, flag, path_ending_in, plain
from explorer.api.dicts import experiment_of
from explorer.api.experiment_figure import experiment_figure, title_of
from explorer.api.figure import Drawable, Figure
from explorer.api.frames import frame_of_race
from explorer.api.interrupts import hand_back, interrupts_held
from explorer.api.plugin_files import load_plugins
from explorer.api.progress import progress_bar
from explorer.api.race_figure import race_figure
from explorer.api.run import Run
from explorer.api.summary import Summary
from explorer.api.table import Table, run_row
from explorer.api.window import open_in_window
from explorer.commands.terminal import print_lines
from explorer.engine.race import RacedRun, as_far_as_all_got, race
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
from explorer.files.replacing import describe_further_runs, describe_lost_runs
from explorer.files.sources import open_source
from explorer.spec import edits
from explorer.spec import experiment as private
from explorer.spec.fields import canonical_word, did_you_mean
from explorer.spec.problems import BadInputError, Where
from explorer.spec.run import entrants

__all__ = ["BadInputError", "Experiment", "Results", "Run", "load", "train"]


class Experiment(Drawable):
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

    def cost(self, length: int | None = None, width: int | None = None) -> Cost:
        """By formula: at the task's length and each model's width, unless others are given."""
        return Cost(entrants(self._spec), length, width, self._spec.race_name)

    def figure(self, variant: str | None = None) -> Figure:
        """An example of its task, and its models. Of the main race, unless another is named."""
        races = [each.variant for each in entrants(self._spec)]
        return experiment_figure(self._spec, _races_named(variant, races, self._spec)[0])

    def save(self, path: str | PathLike[str]) -> None:
        """Write a .toml file, or its figure as an .svg file."""
        target = path_ending_in(path, ".toml", ".svg")
        if target.suffix.lower() == ".svg":
            self.figure().save(target)
        else:
            save_experiment(self._spec, target)

    def open(self) -> None:
        """Open it in the window, with any runs that it carries. Python goes on meanwhile."""
        PLUGINS.reload()
        open_in_window(with_current_plugins(self._spec, recorded_too=False), self._recorded)

    def __repr__(self) -> str:
        return f"<Experiment {self.title!r}: {', '.join(self.models)}>"

    def __str__(self) -> str:
        return to_toml(self._spec, Path.cwd())


class Results(Drawable):
    """Every run of an experiment. It comes from `train`."""

    def __init__(
        self, spec: private.Experiment, raced: Sequence[RacedRun], source: Path | None
    ) -> None:
        self._spec, self._histories = spec, [run.history for run in raced]
        self._raced, self._source = raced, source
        self.runs: list[Run] = [Run(run) for run in raced]
        # Training it further goes on from here.
        self.experiment = Experiment(spec, self._histories, source)
        self.interrupted: bool = any(run.interrupted for run in raced)

    def run(self, model: str, seed: int | None = None, variant: str | None = None) -> Run:
        """One run: of the model's first seed and in the main race, unless others are given."""
        expect(model, str | None, "model is the name of one model")
        expect(variant, str | None, "variant is the name of one race")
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

    def cost(self, length: int | None = None, width: int | None = None) -> Cost:
        """As its experiment's."""
        return self.experiment.cost(length, width)

    def csv(self) -> str:
        """All measurements, one number to a row."""
        shortest_first = sorted(self._raced, key=lambda run: run.step)
        reported = (
            History(run.spec, {s: x for s, x in run.history.measurements.items() if s <= run.step})
            for run in shortest_first
        )
        return measurements_csv(self._spec, reported)

    def figure(
        self,
        measure: str | None = None,
        variant: str | None = None,
        *,
        against: str = "steps",
        log: bool = False,
    ) -> Figure:
        """The curves of one measure: usually the accuracy, and in every race unless one is named.

        They are drawn `against` "steps", "multiply-adds" or "seconds". `log` is for the y axis.
        """
        races = _races_named(variant, [run.entrant.variant for run in self._raced], self._spec)
        frames = [frame_of_race(self._spec, self._raced, each) for each in races]
        title = title_of(self._spec) + (" (interrupted)" if self.interrupted else "")
        return race_figure(frames, title, measure, against, log=log, remark=self._interruption())

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write a recording (.attx), or the figure (.svg).

        Only with `force` does the recording that these came from lose runs, or any recording to
        results that were interrupted.
        """
        target = path_ending_in(path, SUFFIX, ".svg")
        if target.suffix.lower() == ".svg":
            self.figure().save(target)
            return
        if not flag(force, "force") and (lost := self._runs_lost_in(target)):
            raise BadInputError(
                f"{target} was left as it is: it holds {lost} that these results lack. "
                "Choose another name, or replace it with force=True."
            )
        save_recording(target, self._spec, self._histories)

    def open(self) -> None:
        """Open them in the window. Python goes on meanwhile."""
        open_in_window(self._spec, self._histories)

    def _runs_lost_in(self, target: Path) -> str:
        if self.interrupted:
            with suppress(BadInputError):  # no recording is there
                return describe_further_runs(load_recording(target), self._histories)
        if self._source is not None and same_file(target, self._source):
            return describe_lost_runs(load_recording(target), self._spec)
        return ""

    def _interruption(self) -> str:
        """In words; empty if there was none."""
        if not (cut := [run for run in self._raced if run.interrupted]):
            return ""
        step = max(run.step for run in cut)
        last = max(run.entrant.steps for run in cut if run.step == step)
        return f"Training was interrupted at step {step:,} of {last:,}."

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the networks that its runs have loaded."""
        return Results, (self._spec, self._raced, self._source)

    def __repr__(self) -> str:
        lines = [f"<Results of {self._spec.title!r}>", *map(repr, self.runs)]
        if self.interrupted:
            lines.append(self._interruption())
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
    plugins: Sequence[str | PathLike[str]] = (),
) -> Experiment:
    """A lesson by its name, an experiment (.toml, or a dict), a recording (.attx), or data.

    The other arguments say how a data file is read: its columns and its sheet, each by name or by
    number from 1; or that it is a `text`, all of it or the column `input`; or that its rows are
    prompts and `answers`, or pictures of a `shape`. A folder is read as pictures.
    `plugins` are files with layers, tasks or rewards, beside those in the plug-in folder.
    """
    rule = "an experiment is given by a lesson's name, a path or a dict"
    expect(lesson_or_path, str | PathLike | Mapping, rule)
    expect(input, str | int | list | tuple, "input is a column's name or number, or a list of them")
    inputs = [str(each) for each in ([input] if isinstance(input, str | int) else input)]
    expect(shape, str | list | tuple, "shape is that of one picture, such as (28, 28)")
    written = shape if isinstance(shape, str) else "x".join(map(str, shape))
    text, answers = flag(text, "text"), flag(answers, "answers")
    chosen = options_to_settings(
        inputs, str(target), str(sheet), text=text, answers=answers, shape=written
    )
    load_plugins(plugins)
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

    With `retrain` they start again, on data that is prepared and split anew. After an interrupt, a
    notebook gets the results so far, and a script a `KeyboardInterrupt` that has them as `results`.
    """
    try:
        workers = TypeAdapter(PositiveInt | None).validate_python(plain(workers))
    except ValidationError:
        message = f"workers must be at least 1, and a whole number, not {workers!r}."
        raise BadInputError(message) from None
    if isinstance(experiment, Results):
        experiment = experiment.experiment
    given = experiment if isinstance(experiment, Experiment) else load(experiment)
    if flag(retrain, "retrain"):
        given = Experiment(with_recorded_data(given._spec, None), (), given._source)
    values = plain({"steps": steps, "seed": seed, "seeds": seeds, "device": device})
    PLUGINS.reload()
    spec = checked(edits.with_training(with_current_plugins(given._spec), **values))
    print_lines([f"Note: {note}" for note in code_notes(spec)], sys.stderr)
    with interrupts_held() as stopped, progress_bar("Training", progress) as update:
        raced = race(
            spec, given._recorded, workers=workers, snapshots=True, progress=update, stopped=stopped
        )
    endings = ((run.entrant.model.name, run.history.ended_by(run.step)) for run in raced)
    failures = (f"{name} failed. {x.reason}" for name, x in endings if x and x.status == "failed")
    print_lines(dict.fromkeys(failures), sys.stderr)
    if not stopped():
        return Results(spec, raced, given._source)
    results = Results(spec, as_far_as_all_got(raced), given._source)
    message = "Training had just finished when it was interrupted."
    if results.interrupted:
        message = f"{results._interruption()} explorer.train(results) goes on from there."
    hand_back(results, message)
    return results


def _races_named(variant: str | None, races: Sequence[str], spec: private.Experiment) -> list[str]:
    """Of `races`, in which the main one is empty: the one that is named, or else all."""
    expect(variant, str | None, "variant is the name of one race")
    by_name = {each or spec.race_name: each for each in races}
    if variant is None:
        return list(by_name.values())
    if variant not in by_name:
        raise BadInputError(f'there is no race "{variant}". {did_you_mean(variant, by_name)}')
    return [by_name[variant]]


def _locate(spec: private.Experiment, path: str) -> Where:
    """A single word such as "models" means that whole table or list."""
    expect(path, str, 'a path is a string, such as "task.pairs"')
    return edits.locate(spec, path) if "." in path else (canonical_word(path),)
