"""One trained model, from Python."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.plan import cannot_take
from explorer.analysis.questions import ExampleResult, RunExample, example_of
from explorer.analysis.trust import NOTICEABLE
from explorer.api.arguments import expect
from explorer.api.instruments import Instruments
from explorer.api.pictures import tokens_given
from explorer.engine.race import RacedRun, start_of
from explorer.export.published import export_model
from explorer.spec.fields import did_you_mean
from explorer.spec.problems import BadInputError
from explorer.tasks.data import held_out
from explorer.tasks.pairs.task import Pairs
from explorer.tasks.pictures.task import PictureTask
from explorer.tasks.registry import task_of

if TYPE_CHECKING:
    from torch import nn

    from explorer.training.loaded_model import LoadedModel

Ints = NDArray[np.int64]


class Run(Instruments):
    """One model trained from one seed. `loss` and `accuracy` are None unless it finished."""

    _loaded: "LoadedModel | None" = None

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
        self.loss: float | None = outcome.loss
        self.character_loss: float | None = outcome.character_loss
        self.accuracy: float | None = outcome.accuracy
        self.uncertainty: float | None = outcome.uncertainty
        self.flaw: str | None = outcome.flaw
        self._spec, self._history, self._task = raced.spec, raced.history, task_of(raced.spec.task)
        self._outcome, self._step = outcome, raced.step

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

    def held_out(self) -> tuple[Ints, Ints, Ints]:
        """Tokens (rows, length, fields); the positions at which answers are read; the targets."""
        batch = held_out(self._spec.task)
        return batch.tokens.astype(np.int64), batch.at.copy(), batch.targets.copy()

    def logits(self, example: Any) -> NDArray[np.float32]:
        """(answers, classes), or just (classes,) for a picture with one label."""
        from explorer.training.probes.example import forward

        tensors = forward(self._trained(), example_of(self._tokens(example)))[1]
        logits: NDArray[np.float32] = tensors["readout.logits"][0].numpy()
        return logits[0] if self._task.shape.grid and self._task.pooled else logits

    def predict(self, example: Any) -> list[str]:
        """The trained model's answers to an example: a picture, or text as in the window."""
        best = self._run_example(example).probabilities.argmax(1)
        if self._task.sequence:  # all that it writes, however long the right answer is
            best = self._trained().whole_answer(self._task.parse(example))
        elif isinstance(task := self._task, Pairs):
            from explorer.training.probes.writing import likeliest_answer

            tokens = task.parse(example)[:, 0].tolist()
            best = likeliest_answer(self._trained(), tokens[: task.prompt_length(tokens)])
        return [self._task.classes[each] for each in best]

    def attention(self, example: Any) -> dict[str, NDArray[np.float32]]:
        """Each attention layer's weights for an example: (heads, queries, keys), NaN if masked."""
        return self._run_example(example).weights

    def weights(self) -> dict[str, NDArray[np.float32]]:
        """A copy of each trained tensor, by its name in `module().state_dict()`."""
        return {name: tensor.numpy() for name, tensor in self.module().state_dict().items()}

    def module(self) -> "nn.Module":
        """A copy of the trained network, on the CPU: logits = module(tokens, at)."""
        loaded = self._trained()
        for parameter in loaded.network.parameters():  # in training they share one vector
            parameter.data = parameter.data.clone()
        loaded.freeze()
        if loaded.intervention:
            from explorer.nets.hooks import KeepReplacing

            loaded.network.register_forward_pre_hook(
                KeepReplacing(loaded.context().replacements), with_kwargs=True
            )
        return loaded.network

    def script(self) -> str:
        """A stand-alone PyTorch script with this model, its task and a training loop."""
        from explorer.export.script import script_of

        return script_of(self._spec, self._step, start_of(self._spec, [self._history]))

    def save_adapter(self, path: str | os.PathLike[str], force: bool = False) -> None:
        """The LoRA of a tuned published model, as a folder that `peft` loads."""
        export_model(self._spec, self._snapshot, "adapter", _folder(path), force=force)

    def save_merged(self, path: str | os.PathLike[str], force: bool = False) -> None:
        """A tuned published model with its tokenizer, as a folder that `transformers` loads."""
        export_model(self._spec, self._snapshot, "merged", _folder(path), force=force)

    @property
    def _snapshot(self) -> NDArray[np.float32]:
        if self._outcome.ending:
            raise BadInputError(f"There is no trained model: {self._outcome.ending}")
        return self._history.snapshots[self._step]

    def _loaded_model(self) -> "LoadedModel":
        if self._loaded is None:
            self._loaded = self._trained()
        return self._loaded

    def _trained(self) -> "LoadedModel":
        snapshot = self._snapshot
        from explorer.training.loaded_model import on_cpu

        loaded = on_cpu(self._spec)
        loaded.load(snapshot)
        loaded.intervention = self._spec.intervention_at(self._step)
        return loaded

    def _run_example(self, example: Any) -> ExampleResult:
        question = RunExample(example_of(self._tokens(example)), influence=False)
        from explorer.training.probes.example import run_example

        return run_example(self._trained(), question)

    def _tokens(self, example: Any, start: bool | None = None) -> Ints:
        if isinstance(self._task, PictureTask):
            return tokens_given(self._task, example)
        shown = self._task.text(held_out(self._spec.task).row(0))
        expect(example, str, f'an example is one string, such as "{shown[:80]}"')
        tokens = self._task.parse(example)
        length, answers = len(tokens), self._task.answer_count(len(tokens))
        if reason := cannot_take(self._spec.model, self._spec.task, length, answers):
            raise BadInputError(f"{self.model} cannot run on this example: {reason}.")
        return tokens

    def __repr__(self) -> str:
        result = self.status if self.accuracy is None else f"accuracy {self.accuracy:.3f}"
        if self.uncertainty and self.uncertainty > NOTICEABLE:
            result += f" ± {self.uncertainty:.2f}"
        if self.flaw:
            result += f". {self.flaw}"
        return f"<Run {self._outcome.label!r}, seed {self.seed}, step {self.steps}: {result}>"


def _folder(path: str | os.PathLike[str]) -> Path:
    expect(path, str | os.PathLike, "a folder is given by its path")
    return Path(os.path.expanduser(path))
