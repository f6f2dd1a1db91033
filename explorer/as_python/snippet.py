"""The lines that views share: training, the model on show, and its example."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from explorer.as_python.experiment import experiment_lines
from explorer.as_python.source import Call, Name, on_one_line, statement
from explorer.figures.maps import has_blocks
from explorer.figures.plots import NO_MODELS
from explorer.session.document import State
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.shown_example import ShownExample
from explorer.spec import edits
from explorer.spec.experiment import Experiment
from explorer.spec.model import HeadName, Model
from explorer.spec.problems import BadInputError
from explorer.spec.run import Entrant, RunSpec, entrants
from explorer.tasks.data import held_out
from explorer.tasks.kinds.pretrained import Pretrained
from explorer.tasks.pictures.published import PublishedPictures
from explorer.tasks.pictures.sketches import SKETCHES

_Goal = tuple[Entrant, RunSpec, int]  # a run, and the step at which it is wanted
_NOT_YET = "The model has no weights yet. Try again when it is on screen."


class Snippet:
    """Asking for `model` or `example` adds the lines that define it, once."""

    def __init__(self, state: State, frame: Frame) -> None:
        self.frame, self._state = frame, state
        self._set_up: list[str] = []
        self._lines: list[str] = []
        self._options: dict[str, int] | None = None  # of `train`, once it has been called

    def define(self, variable: str, value: Any) -> Name:
        self._lines.append(statement(value, variable))
        return Name(variable)

    def ending_in(self, value: Any) -> str:
        paragraphs = ["import explorer"], self._set_up, [*self._lines, statement(value)]
        return "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"

    # The experiment and its runs

    @property
    def runs(self) -> ModelRuns:
        if not self.frame.selected:
            raise BadInputError(NO_MODELS)
        return self.frame.selected

    @property
    def is_published(self) -> bool:
        return self.frame.task.spec.own_model is not None

    def load(self, experiment: Experiment | None = None) -> Name:
        """The one on show, unless another is given."""
        self._set_up += experiment_lines(self._state, experiment or self.frame.experiment)
        return Name("experiment")

    def train_race(self) -> None:
        """Define `results`, with every seed of every model."""
        frame = self.frame
        goals = [
            (each, run, each.step_when_race_is_at(frame.step))
            for each in entrants(frame.experiment)
            for run in each.runs
        ]
        self._train(goals, [{}, {"steps": frame.step}])

    def train_run(self, step: int, others: Sequence[_Goal] = ()) -> None:
        """Define `results`, with no more seeds than the one on show needs."""
        entrant, spec = self.runs.entrant, self.runs.history.spec
        one_seed = {} if spec.seed == entrant.runs[0].seed else {"seed": spec.seed}
        if len(entrant.runs) > 1:
            one_seed["seeds"] = 1
        self._train([(entrant, spec, step), *others], [one_seed, one_seed | {"steps": step}])

    def _train(self, goals: Sequence[_Goal], choices: list[dict[str, int]]) -> None:
        """With the first options that end at the goals; else with the first that pass them."""
        experiment = self.frame.experiment
        ending = (x for x in choices if _last_steps(experiment, x, goals) == [g[2] for g in goals])
        passing = (x for x in choices if None not in _last_steps(experiment, x, goals))
        self._options = next(chain(ending, passing), {})
        train = Call("explorer.train", self.load(), **self._options)
        self._set_up.append(statement(train, "results"))

    @property
    def _step(self) -> int:
        runs = self.runs
        if runs.snapshot_step is None:
            raise BadInputError(runs.endings[0][1].reason if runs.endings else _NOT_YET)
        return runs.snapshot_step

    def pick_run(self) -> int:
        """Define `run`, at the end of its training. Returns that step."""
        if self._options is None:
            self.train_run(self._step)
        run, last = self._run_in_results(self.runs.entrant, self.runs.history.spec)
        self._set_up.append(statement(run, "run"))
        return last

    def others(self) -> Name | None:
        """Define the race's other runs, as they stand on screen. It comes before `model`."""
        goals = [
            (runs.entrant, runs.history.spec, runs.snapshot_step)
            for runs in self.frame.models
            if runs is not self.runs and runs.snapshot_step is not None
        ]
        if not goals:
            return None
        self.train_run(self._step, goals)
        calls = []
        for entrant, spec, step in goals:
            run, last = self._run_in_results(entrant, spec)
            calls.append(run if last == step else Call(f"{on_one_line(run)}.at", step))
        return self.define("others", calls)

    def _run_in_results(self, entrant: Entrant, spec: RunSpec) -> tuple[Call, int]:
        """With the step at which its training ends."""
        assert self._options is not None
        is_first = "seed" in self._options or spec.seed == entrant.runs[0].seed
        seed, variant = None if is_first else spec.seed, entrant.variant or None
        run = Call("results.run", entrant.model.name, seed=seed, variant=variant)
        [last] = _last_steps(self.frame.experiment, self._options, [(entrant, spec, 0)])
        return run, last or 0

    @cached_property
    def model(self) -> str:
        """The variable of the run or the published model, as it stands on screen."""
        name = self._published() if self.is_published else "run"
        if not self.is_published and self.pick_run() != self._step:
            self._set_up.append(statement(Call("run.at", self._step), name))
        own = self.frame.intervention(self.runs)
        silenced = _heads_as_given(self.runs.model, own.silenced)
        for method, value in (("silenced", silenced), ("tempered", dict(own.temperatures))):
            if value:
                self._set_up.append(statement(Call(f"{name}.{method}", value), name))
        return name

    def _published(self) -> str:
        task = self.frame.task
        assert task.spec.own_model
        self._set_up.append(
            statement(Call("explorer.pretrained", task.spec.own_model.source), "model")
        )
        if isinstance(task, Pretrained) and task.chat:
            self._set_up.append(statement(Call("model.chat"), "model"))
        return "model"

    def call(self, method: str, /, *arguments: Any, **keywords: Any) -> Call:
        return Call(f"{self.model}.{method}", *arguments, **keywords)

    # The example

    def on_example(self, method: str, /, *arguments: Any, **keywords: Any) -> Call:
        """A call of an instrument that takes the example first."""
        task = self.frame.task
        start = True if isinstance(task, Pretrained) and not task.chat else None
        return self.call(method, self.example, *arguments, **keywords, start=start)

    @cached_property
    def example(self) -> Name:
        if reason := self.frame.why_cannot_run(self.runs):
            raise BadInputError(f"{self.runs.model.name} cannot run on this example: {reason}.")
        return self.define("example", self.written(self.frame.shown))

    def written(self, shown: ShownExample) -> Any:
        """An example in its shortest form that gives the same tokens."""
        task, tokens, selection = shown.task, shown.tokens, self.frame.selection
        if isinstance(task, Pretrained):
            numbers = tokens[:, 0].tolist()
            text = task.prompt_of(numbers)
            return text if task.prompt_tokens(text) == numbers else numbers[not task.chat :]
        is_offered = shown.example == self.frame.example and not selection.typed_for(task.spec)
        if is_offered and task.shape.grid and not self.is_published:
            return self.call("example", selection.row % len(held_out(task.spec)))
        sketches = SKETCHES if isinstance(task, PublishedPictures) else ()
        for text in filter(None, [selection.text, *sketches, task.text(tokens)]):
            with suppress(BadInputError):
                if np.array_equal(task.parse(text), tokens):
                    return text
        if not task.writes:
            raise BadInputError("This example has a token that cannot be typed. Choose another.")
        return tokens[:, 0].tolist()

    def answer(self, shown: ShownExample | None = None, *, always: bool = False) -> int | None:
        """The index of the followed answer; None where the instrument would choose it anyway."""
        shown = shown or self.frame.shown
        if isinstance(shown.task, Pretrained):  # Python has an answer at every token
            from_end = shown.answer_position - len(shown.example)
            return None if from_end == -1 else from_end
        is_usual = shown.answer_index == shown.task.default_answer_index(shown.solved)
        return (
            None if shown.solved.at.size == 1 or (is_usual and not always) else shown.answer_index
        )


def _heads_as_given(model: Model, heads: Sequence[HeadName]) -> list[str] | dict[str, list[int]]:
    """In a model of blocks they go by their names, since its layers have no numbers on screen."""
    if has_blocks(model):
        return list(map(model.head_tag, heads))
    by_layer: dict[str, list[int]] = {}
    for layer, head in heads:
        by_layer.setdefault(layer, []).append(head)
    return by_layer


def _last_steps(
    experiment: Experiment, options: dict[str, int], goals: Sequence[_Goal]
) -> list[int | None]:
    """Where `train` ends each run with these options; None if they make it another run.

    They do where a schedule depends on the steps, or a model starts from the end of another.
    """
    last: dict[tuple[str, str, str], int] = {}
    with suppress(BadInputError):
        for each in entrants(edits.with_training(experiment, **options)):
            last |= {(each.variant, each.model.name, run.key): each.steps for run in each.runs}
    return [last.get((entrant.variant, entrant.model.name, run.key)) for entrant, run, _ in goals]
