"""One trained model, from Python."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from explorer.analysis import trust
from explorer.analysis.history import Measurement
from explorer.analysis.outcome import accuracy_measure_for
from explorer.analysis.plan import cannot_take
from explorer.analysis.whole_questions import LayerTensors, MeasureHeldOut
from explorer.api.answers.attention import Attention
from explorer.api.arguments import expect, flag, index_among, whole_number
from explorer.api.figure import Drawable, Figure
from explorer.api.frames import frame_of_run
from explorer.api.instruments import Instruments
from explorer.api.pictures import tokens_given
from explorer.api.race_figure import race_figure
from explorer.api.token_numbers import are_numbers, token_numbers
from explorer.api.training_views import TrainingViews
from explorer.engine.race import RacedRun, reach, start_of
from explorer.export.published import Form, export_model
from explorer.plugins.running import original_classes
from explorer.spec.fields import did_you_mean
from explorer.spec.problems import BadInputError
from explorer.spec.training import Intervention
from explorer.tasks.data import held_out
from explorer.tasks.pairs.task import Pairs
from explorer.tasks.pictures.task import PictureTask
from explorer.tasks.registry import task_of

if TYPE_CHECKING:
    from torch import nn

    from explorer.training.loaded_model import LoadedModel

Ints = NDArray[np.int64]


class Run(Instruments, TrainingViews, Drawable):
    """One model trained from one seed. `loss` and `accuracy` are None if it ended early."""

    def __init__(self, raced: RacedRun) -> None:
        outcome = raced.outcome
        self.model: str = outcome.model
        self.variant: str | None = outcome.variant
        self.seed: int = outcome.seed
        self.status: str = outcome.status
        self.reason: str | None = outcome.reason
        self.steps: int = outcome.steps
        self.parameters: int = outcome.parameters
        self.trainable: int = outcome.trainable
        self.flaw: str | None = outcome.flaw
        self._spec, self._history, self._task = raced.spec, raced.history, task_of(raced.spec.task)
        self._raced, self._outcome, self._step = raced, outcome, raced.step
        self._loaded: LoadedModel | None = None
        self._measured: Measurement | None = None  # under the caller's intervention

    @property
    def loss(self) -> float | None:
        return self._score("loss")

    @property
    def character_loss(self) -> float | None:
        return self._score("character_loss")

    @property
    def accuracy(self) -> float | None:
        return self._score("accuracy")

    @property
    def uncertainty(self) -> float | None:
        accuracy = self.accuracy
        return None if accuracy is None else trust.uncertainty(accuracy, self._spec.task)

    def _score(self, name: str) -> float | None:
        """As training measured it; or, with heads silenced since, measured again in that way."""
        recorded: float | None = getattr(self._outcome, name)
        if recorded is None or not self._intervention:
            return recorded
        if self._measured is None:
            self._measured = self._ask(MeasureHeldOut())
        return self._measured[name]

    @property
    def classes(self) -> list[str]:
        """The names of the answers, in the order of the logits."""
        return list(self._task.classes)

    @property
    def measures(self) -> list[str]:
        """The names that `curve` takes."""
        return sorted(set().union(*self._history.measurements.values()))

    def curve(self, measure: str = "accuracy") -> tuple[Ints, NDArray[np.float64]]:
        """The steps at which something was measured, and its values there."""
        expect(measure, str, 'curve takes the name of one measure, such as "loss"')
        if self.measures and measure not in self.measures:
            raise BadInputError(
                f'"{measure}" was not measured. {did_you_mean(measure, self.measures)}'
            )
        measured = self._history.reported(self._step)
        steps = [step for step in measured if measure in measured[step]]
        values = [measured[step][measure] for step in steps]
        return np.array(steps, dtype=np.int64), np.array(values, dtype=np.float64)

    def figure(
        self, measure: str | None = None, *, against: str = "steps", log: bool = False
    ) -> Figure:
        """The curve of one measure, as `Results.figure` draws it."""
        remark = ""
        if self._intervention:
            remark = f"This is its training, before its heads were changed. {self._whose}"
            remark += f", has an accuracy of {self.accuracy:.1%}."
        frame = frame_of_run(self, self._history)
        return race_figure([frame], self._label, measure, against, log=log, remark=remark)

    def held_out(self) -> tuple[Ints, Ints, Ints]:
        """Tokens (rows, length, fields); the positions at which answers are read; the targets."""
        batch = held_out(self._spec.task)
        return batch.tokens.astype(np.int64), batch.at.copy(), batch.targets.copy()

    def example(self, index: int = 0) -> str:
        """One of the held-out examples, as a text that the other methods take."""
        rows = held_out(self._spec.task)
        tokens = self._task.suggested_example(index := index_among(index, len(rows), "index"))
        return self._task.text(rows.row(index) if tokens is None else tokens)

    def at(self, step: int) -> "Run":
        """The same run at an earlier step. One whose weights were not kept is trained again."""
        step = whole_number(step, "step", 0, self._step)
        [history] = reach([(self._spec, step)], [self._history], snapshots=True)
        earlier = Run(RacedRun(self._raced.entrant, self._spec, step, history))
        earlier._intervention = self._intervention
        return earlier

    def logits(self, example: Any) -> NDArray[np.float32]:
        """(answers, classes), or just (classes,) for a picture with one label."""
        logits = self._ask(LayerTensors(self._shown(example).example, ()))["readout.logits"]
        return logits[0] if self._task.shape.grid and self._task.pooled else logits

    def predict(self, example: Any) -> list[str]:
        """The trained model's answers to an example: a picture, or text as in the window."""
        tokens = self._tokens(example)
        if self._task.sequence:  # all that it writes, however long the right answer is
            best = self._as_it_stands().whole_answer(tokens)
        elif isinstance(task := self._task, Pairs):
            from explorer.training.probes.writing import likeliest_answer

            given = tokens[:, 0].tolist()
            best = likeliest_answer(self._as_it_stands(), given[: task.prompt_length(given)])
        else:
            best = np.atleast_2d(self.logits(example)).argmax(axis=1)
        return [self._task.classes[each] for each in best]

    def attention(self, example: Any) -> Attention:
        """Each layer's map from token to token: (heads, queries, keys), with NaN where masked."""
        return self._attention(example)

    def module(self) -> "nn.Module":
        """A copy of the trained network, on the CPU: logits = module(tokens, at)."""
        with original_classes():
            loaded = self._fresh_model()
        for parameter in loaded.network.parameters():  # in training they share one vector
            parameter.data = parameter.data.clone()
        loaded.freeze()
        return self._keeping_intervention(loaded.network)

    def script(self) -> str:
        """A stand-alone PyTorch script with this model, its task and a training loop."""
        self._refuse_if_changed("The script")
        from explorer.export.script import script_of

        return script_of(self._spec, self._step, start_of(self._spec, [self._history]))

    def save_adapter(self, path: str | os.PathLike[str], force: bool = False) -> None:
        """The LoRA of a tuned published model, as a folder that `peft` loads."""
        self._refuse_if_changed("The adapter")
        self._export("adapter", path, force)

    def save_merged(self, path: str | os.PathLike[str], force: bool = False) -> None:
        """A tuned published model with its tokenizer, as a folder that `transformers` loads."""
        self._refuse_if_changed("The folder")
        self._export("merged", path, force)

    def _export(self, form: Form, path: str | os.PathLike[str], force: bool) -> None:
        expect(path, str | os.PathLike, "a folder is given by its path")
        folder = Path(os.path.expanduser(path))
        export_model(self._spec, self._snapshot, form, folder, force=flag(force, "force"))

    @property
    def _snapshot(self) -> NDArray[np.float32]:
        if self._outcome.ending:
            raise BadInputError(f"There is no trained model: {self._outcome.ending}")
        return self._history.snapshots[self._step]

    @property
    def _label(self) -> str:
        when = "interrupted at step" if self._raced.interrupted else "step"
        return f"{self._outcome.label}, seed {self.seed}, {when} {self.steps:,}"

    def _loaded_model(self) -> "LoadedModel":
        if self._loaded is None:
            self._loaded = self._fresh_model()
        return self._loaded

    def _fresh_model(self) -> "LoadedModel":
        snapshot = self._snapshot
        from explorer.training.loaded_model import on_cpu

        loaded = on_cpu(self._spec)
        loaded.load(snapshot)
        return loaded

    def _under(self, intervention: Intervention) -> Self:
        other = super()._under(intervention)
        other._loaded, other._measured = self._loaded_model(), None
        return other

    def _refuse_if_changed(self, what: str) -> None:
        if self._intervention:
            raise BadInputError(
                f"{what} would be the model as it was trained, without these changes to its heads. "
                "Take it from the run itself, or use module()."
            )

    def _tokens(self, example: Any, start: bool | None = None) -> Ints:
        if start is not None:
            raise BadInputError("start= is for a published model. A run reads as it was trained.")
        if isinstance(self._task, PictureTask):
            return tokens_given(self._task, example)
        if self._task.writes and are_numbers(example):  # elsewhere, tokens may be named 1, 2, 3
            tokens = token_numbers(example, self._task.shape.vocabulary[0])
        else:
            expect(example, str, f'an example is one string, such as "{self.example()[:80]}"')
            tokens = self._task.parse(example)
        length, answers = len(tokens), self._task.answer_count(len(tokens))
        if reason := cannot_take(self._spec.model, self._spec.task, length, answers):
            raise BadInputError(f"{self.model} cannot run on this example: {reason}.")
        return tokens

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the weights, and not the network that has been built from them."""
        return vars(self) | {"_loaded": None}

    def __repr__(self) -> str:
        result = self.status if self.accuracy is None else f"accuracy {self.accuracy:.3f}"
        if self.uncertainty and self.uncertainty > trust.NOTICEABLE:
            result += f" ± {self.uncertainty:.2f}"
        if self._raced.interrupted and self.accuracy is not None:
            result = f"interrupted, {result}"
        if self.status == "failed":
            result += f". {self.reason}"
        if self.accuracy is not None and accuracy_measure_for(self._spec) == "generated":
            result += ", but it can see the next token"
        if self.flaw:
            result += f". {self.flaw}"
        where = f"seed {self.seed}, step {self.steps}{self._whose.removeprefix(self._label)}"
        return f"<Run {self._outcome.label!r}, {where}: {result}>"
