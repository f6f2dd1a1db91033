"""A network with its weights, to which Python puts the same questions as the window does."""

from typing import TYPE_CHECKING, Any, TypeVar

from explorer.analysis.history import Floats
from explorer.analysis.questions import Question, example_of
from explorer.api.arguments import index_among
from explorer.session.shown_example import ShownExample
from explorer.spec.run import RunSpec
from explorer.spec.task import TaskSpec
from explorer.spec.training import Intervention
from explorer.tasks.task import Ints, Task

if TYPE_CHECKING:
    from explorer.training.loaded_model import LoadedModel

Answer = TypeVar("Answer")


class Trained:
    """What a run and a published model have in common. The instruments build on it."""

    _spec: RunSpec
    _task: Task[TaskSpec]
    _step = 0  # of its weights
    _intervention = Intervention()  # the caller's own, on top of what the experiment recorded

    def _ask(self, question: Question[Answer]) -> Answer:
        """Through the window's probe, but in this process. Silenced heads stay silent."""
        from explorer.training import probes

        loaded = self._loaded_model()
        return probes.answer(loaded, self._step, self._snapshot, question, self._intervention)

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
