"""Every run of an experiment, from Python."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

from explorer.analysis.history import History
from explorer.analysis.task_report import has_recorded_flaw
from explorer.api.answers.cost import Cost
from explorer.api.arguments import expect, flag, one_of, path_ending_in
from explorer.api.experiment_figure import title_of
from explorer.api.experiments import Experiment, races_named
from explorer.api.figure import FIGURE_SUFFIXES, Drawable, Figure
from explorer.api.frames import frame_of_race
from explorer.api.race_figure import race_figure
from explorer.api.run import Run
from explorer.api.summary import Summary
from explorer.api.table import Table, run_row
from explorer.api.window import open_in_window
from explorer.engine.race import RacedRun
from explorer.export.summary.rows import rows_of
from explorer.export.table import measurements_csv
from explorer.files.disk import same_file
from explorer.files.recording import SUFFIX, load_recording, save_recording
from explorer.files.replacing import describe_further_runs, describe_lost_runs
from explorer.spec import experiment as private
from explorer.spec.fields import did_you_mean
from explorer.spec.problems import BadInputError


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

    def summary(self, *measures: str) -> Summary:
        """The table to hand in, with the seeds averaged, and a column for any further measures."""
        known = sorted({name for run in self.runs for name in run.measures})
        further = [one_of(name, known, "a measure") for name in measures]
        rows = []
        for row in rows_of((run.entrant, run.outcome) for run in self._raced):
            seeds = [outcome.seed for outcome in row.averaged]
            own = (x for x in self._raced if x.entrant is row.entrant and x.spec.seed in seeds)
            lasts = [run.history.measurements[run.step] for run in own]
            values = {name: [last[name] for last in lasts if name in last] for name in further}
            rows.append(replace(row, further=values))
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
        compare: bool = False,
    ) -> Figure:
        """The curves of one measure: usually the accuracy, and in every race unless one is named.

        They are drawn `against` "steps", "multiply-adds" or "seconds". `log` is for the y axis.
        `compare` puts a chart of the last scores in each race above them.
        """
        races = races_named(variant, [run.entrant.variant for run in self._raced], self._spec)
        frames = [frame_of_race(self._spec, self._raced, each) for each in races]
        title = title_of(self._spec) + (" (interrupted)" if self.interrupted else "")
        return race_figure(
            frames, title, measure, against, log=log, compare=compare, remark=self._interruption()
        )

    def save(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Write a recording (.attx), or the figure.

        Only with `force` does the recording that these came from lose runs, or any recording to
        results that were interrupted.
        """
        target = path_ending_in(path, SUFFIX, *FIGURE_SUFFIXES)
        if target.suffix.lower() in FIGURE_SUFFIXES:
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
