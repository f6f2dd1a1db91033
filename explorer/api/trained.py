"""A network with its weights, to which Python puts the same questions as the window does."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from explorer.analysis.costs import is_large
from explorer.analysis.history import Floats
from explorer.analysis.questions import Question, example_of
from explorer.api.arguments import index_among
from explorer.api.progress import progress_bar
from explorer.session.shown_example import ShownExample
from explorer.spec.run import RunSpec
from explorer.spec.task import TaskSpec
from explorer.spec.training import Intervention
from explorer.tasks.task import Ints, Task

if TYPE_CHECKING:
    from torch import nn

    from explorer.training.loaded_model import LoadedModel
    from explorer.training.progress import InParts

Answer = TypeVar("Answer")
_WORTH_A_BAR = 2.0  # seconds
_MOST_NAMED = 6  # silenced heads


class Trained:
    """What a run and a published model have in common. The instruments build on it."""

    _spec: RunSpec
    _task: Task[TaskSpec]
    _step = 0  # of its weights
    _intervention = Intervention()  # the caller's own, on top of what the experiment recorded

    @property
    def _whose(self) -> str:
        """For a figure's note, such as "Attention, seed 0, step 200, without A1 H2"."""
        model, own, parts = self._spec.model, self._intervention, [self._label]
        if len(own.silenced) > _MOST_NAMED:
            parts.append(f"without {len(own.silenced)} heads")
        elif own.silenced:
            heads = (head for head in model.heads if head in own.silenced)
            parts.append(f"without {' and '.join(map(model.head_tag, heads))}")
        parts += [f"{model.label(name)} at temperature {x:g}" for name, x in own.temperatures]
        return ", ".join(parts)

    @property
    def _label(self) -> str:
        raise NotImplementedError

    def _ask(self, question: Question[Answer]) -> Answer:
        """Through the window's probe, but in this process. Silenced heads stay silent."""
        from explorer.training import probes

        loaded = self._loaded_model()
        work = probes.begin(loaded, self._step, self._snapshot, question, self._intervention)
        with self._threads():
            return _finished_with_a_bar(work, self._whose)

    @contextmanager
    def _threads(self) -> Iterator[None]:
        """A small model gets as many as it has in a worker, and so the same last digits.

        More would only wait for each other, and for long if the cores are busy.
        """
        import torch

        callers = torch.get_num_threads()
        if not is_large(self._spec.model, self._task.shape):
            torch.set_num_threads(self._spec.training.threads)
        try:
            yield
        finally:
            torch.set_num_threads(callers)

    def _as_it_stands(self) -> "LoadedModel":
        """The shared network with all that acts on its heads, for what no question asks."""
        return self._loaded_model().under(
            self._spec.intervention_at(self._step) + self._intervention
        )

    def _keeping_intervention(self, network: "nn.Module") -> "nn.Module":
        """For a network that leaves the app: its silenced heads stay silent."""
        from explorer.nets.hooks import KeepReplacing

        if replacements := self._as_it_stands().context().replacements:
            network.register_forward_pre_hook(KeepReplacing(replacements), with_kwargs=True)
        return network

    def _shown(
        self, example: Any, answer: int | None = None, start: bool | None = None
    ) -> ShownExample:
        """A caller's example, with the answer that is followed: the task's usual one, if None."""
        shown = ShownExample(self._task, example_of(self._tokens(example, start)), None)
        if answer is None:
            return shown
        positions = shown.solved.at[0]
        token = positions[index_among(answer, len(positions), "answer")]
        return ShownExample(self._task, shown.example, int(token))

    def _tokens(self, example: Any, start: bool | None = None) -> Ints:
        """(length, fields). Raises `BadInputError` if the model cannot run on the example."""
        raise NotImplementedError

    def _loaded_model(self) -> "LoadedModel":
        """One network, which all questions share."""
        raise NotImplementedError

    @property
    def _snapshot(self) -> Floats:
        raise NotImplementedError


def _finished_with_a_bar(work: "InParts[Answer]", label: str) -> Answer:
    from explorer.training.progress import Progress

    progress, began, move_bar = Progress(), time.monotonic(), None
    with progress.counting(), ExitStack() as stack:
        while True:
            try:
                next(work)
            except StopIteration as end:
                answer: Answer = end.value
                return answer
            if progress.count and time.monotonic() > began + _WORTH_A_BAR:
                move_bar = move_bar or stack.enter_context(progress_bar(label))
                move_bar(*progress.count[1:])
