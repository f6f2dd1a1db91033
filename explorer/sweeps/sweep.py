"""The grid of a sweep, which fills as its runs finish."""

import itertools
import math
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from explorer.analysis.outcome import accuracy_measure_for
from explorer.analysis.plan import checked
from explorer.engine.batch import Progress
from explorer.engine.engine import Engine
from explorer.engine.messages import Goal
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError
from explorer.spec.run import Entrant, RunSpec, racing_entrants
from explorer.sweeps.axis import Axis, Value, value_text, with_settings
from explorer.sweeps.cache import Cache
from explorer.sweeps.job import Job, JobOutcome
from explorer.sweeps.overrides import own_values
from explorer.tasks.baselines import Baselines, baselines

MAX_CELLS = 256
MAX_RUNS = 10_000
_RUNS_PER_WORKER = 2  # so that a worker has the next one at hand


@dataclass
class Result:
    """How one model has done in one cell, over the seeds that have ended so far."""

    entrant: Entrant
    baselines: Baselines  # of its task
    outcomes: list[JobOutcome] = field(default_factory=list)  # in the order of the seeds
    # Its own values of swept settings, where the cell's value is only that of its start.
    unlike_start: dict[str, Value] = field(default_factory=dict)

    @cached_property
    def name(self) -> str:
        variant = self.entrant.variant
        return self.entrant.model.name + (f" ({variant})" if variant else "")

    @property
    def complete(self) -> bool:
        """Whether every seed has ended."""
        return len(self.outcomes) == len(self.entrant.runs)

    @cached_property
    def generated(self) -> bool:
        """Whether `accuracy` is that of generation, as the model could read the next token."""
        return accuracy_measure_for(self.entrant.runs[0]) == "generated"

    def values(self, measure: str) -> list[float]:
        """A measure at the last step, for each seed that has it."""
        name = "generated" if measure == "accuracy" and self.generated else measure
        return [value for o in self.outcomes if (value := o.value(name)) is not None]


@dataclass
class Cell:
    """One combination of the swept values, with its results."""

    settings: dict[str, Value]
    experiment: Experiment | None  # None if these values were refused
    error: str = ""  # why they were, or why a run failed; a run that diverged is a result
    results: list[Result] = field(default_factory=list)  # for each model, then each variant

    @property
    def label(self) -> str:
        return ", ".join(f"{path}={value_text(value)}" for path, value in self.settings.items())

    def result(self, name: str) -> Result | None:
        """None in a refused cell, and for a model or variant that has not the cell's values."""
        return next((result for result in self.results if result.name == name), None)


class Sweep:
    """A grid of experiments, which fills with results as its runs finish.

    Call `advance` often, and give what it returns to `Engine.want`.
    """

    probes = ()  # as a job, it only trains

    def __init__(
        self,
        experiment: Experiment,
        axes: Sequence[Axis],
        cache: Cache | None = None,
        planning: Progress = lambda done, total: None,
    ) -> None:
        """The cells come row by row: the last axis changes fastest. Cached runs are filled in."""
        _check_axes(axes)
        self.experiment, self.axes, self.cache = experiment, tuple(axes), cache
        paths = [axis.path for axis in axes]
        grid = list(itertools.product(*(axis.values for axis in axes)))
        self.cells: list[Cell] = []
        for row in grid:
            planning(len(self.cells), len(grid))
            self.cells.append(_cell(experiment, dict(zip(paths, row, strict=True))))
        # By a result's name, the values that it has in place of the swept ones.
        self.overrides: dict[str, dict[str, Value]] = {}
        self.off_grid: list[Cell] = []  # for results whose own values are those of no cell
        self._file_under_own_values()
        self.done = 0  # of the runs, counted for each cell in which they appear
        self.total = sum(len(r.entrant.runs) for r in self.results)
        self.cached = 0  # how many of the different runs were found in the cache
        if self.total > MAX_RUNS:
            raise BadInputError(
                f"the sweep has {self.total:,} runs, and the limit is {MAX_RUNS:,}. "
                "Use fewer values or seeds."
            )
        # Every cell gets its first seed before any gets its second, so the picture shows early.
        places = [(cell, result) for cell in self.all_cells for result in cell.results]
        runs = [(n, spec, at) for at in places for n, spec in enumerate(at[1].entrant.runs)]
        self._places: defaultdict[str, list[tuple[Cell, Result]]] = defaultdict(list)
        jobs: dict[str, Job] = {}  # a model that the settings leave alone trains only once
        for _, spec, place in sorted(runs, key=lambda run: run[0]):
            job = Job.of(spec)
            jobs.setdefault(job.key, job)
            self._places[job.key].append(place)
        self._waiting: deque[Job] = deque()
        self._running: list[Job] = []
        for job in jobs.values():
            if cache and (outcome := cache.get(job)):
                self.cached += 1
                self._record_outcome(job, outcome)
            else:
                self._waiting.append(job)

    def _file_under_own_values(self) -> None:
        """Take each result out of the cells whose values it overrides, and keep it once."""
        for cell in self.cells:
            for result in list(cell.results):
                assert cell.experiment is not None
                own, result.unlike_start = own_values(
                    cell.experiment, cell.settings, result.entrant
                )
                if own:
                    cell.results.remove(result)
                    self.overrides[result.name] = own
                    self._keep_off_grid(result, replace(cell, settings=cell.settings | own))
        for cell in self.cells:  # a variant that sets the cell's value may be the main race again
            main = [_runs_of(x) for x in cell.results if not x.entrant.variant]
            cell.results = [
                x
                for x in cell.results
                if not (x.entrant.variant and x.name in self.overrides and _runs_of(x) in main)
            ]

    def _keep_off_grid(self, result: Result, own: Cell) -> None:
        """Unless the grid has a cell with its values, which then has the result already."""
        if any(x.experiment and x.settings == own.settings for x in self.cells):
            return
        home = next((x for x in self.off_grid if x.settings == own.settings), None)
        if home is None:
            self.off_grid.append(replace(own, results=[result]))
        elif not home.result(result.name):
            home.results.append(result)

    @property
    def all_cells(self) -> list[Cell]:
        return [*self.cells, *self.off_grid]

    @property
    def finished(self) -> bool:
        return self.done == self.total

    @property
    def results(self) -> list[Result]:
        return [result for cell in self.all_cells for result in cell.results]

    @property
    def names(self) -> list[str]:
        """Of the models in each race. Not every cell need have them all."""
        return list(dict.fromkeys(result.name for result in self.results))

    def require_runs(self) -> None:
        """Raise `BadInputError` if every cell was refused."""
        if not self.total:
            first = self.cells[0]
            raise BadInputError(f"no cell can run. With {first.label}: {first.error}")

    def advance(self, engine: Engine) -> list[tuple[RunSpec, Goal]]:
        """Collect the runs that have ended, and return the few to train now: none once finished."""
        for job in list(self._running):
            if (history := engine.history(job)).has(job.steps):
                self._running.remove(job)
                self.finish(job, job.outcome(history))
        threads = max(1, _RUNS_PER_WORKER * len(engine.pids))
        while self._waiting and sum(job.training.threads for job in self._running) < threads:
            self._running.append(self._waiting.popleft())
        return [(job, Goal(job.steps)) for job in self._running]

    def jobs(self) -> list[Job]:
        """The runs that are neither cached nor begun, for a caller that will `finish` them."""
        return list(self._waiting)

    def finish(self, job: Job, outcome: JobOutcome) -> None:
        """Cache a run's outcome, and enter it in every cell that has the run."""
        if self.cache:
            self.cache.put(job, outcome)
        self._record_outcome(job, outcome)

    def _record_outcome(self, job: Job, outcome: JobOutcome) -> None:
        for cell, result in self._places.pop(job.key, ()):
            entrant = result.entrant
            named = replace(outcome, model=entrant.model.name, variant=entrant.variant or None)
            result.outcomes = sorted([*result.outcomes, named], key=lambda o: o.seed)
            if outcome.status == "failed":
                cell.error = cell.error or named.ending
            self.done += 1


def _runs_of(result: Result) -> tuple[object, ...]:
    entrant = result.entrant
    return entrant.model.name, entrant.steps, [run.key for run in entrant.runs]


def _check_axes(axes: Sequence[Axis]) -> None:
    if not 1 <= len(axes) <= 2:
        raise BadInputError(
            f"a sweep varies one or two settings, not {len(axes)}. Try --vary task.length=8,16,32."
        )
    if len({axis.path for axis in axes}) < len(axes):
        raise BadInputError(f"{axes[0].path} is varied twice. Give all its values at once.")
    if not 1 <= (cells := math.prod(len(axis.values) for axis in axes)) <= MAX_CELLS:
        raise BadInputError(
            f"the sweep has {cells:,} cells. Use values for 1 to {MAX_CELLS} cells."
        )


def _cell(experiment: Experiment, settings: dict[str, Value]) -> Cell:
    """The cell with these settings, or with the reason why they are refused."""
    try:
        changed = checked(with_settings(experiment, settings))
        trained = racing_entrants(changed)
    except BadInputError as error:
        return Cell(settings, None, str(error))
    return Cell(settings, changed, results=[Result(x, baselines(x.task)) for x in trained])
