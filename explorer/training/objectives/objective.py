"""What a run asks of its objective."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from typing import ClassVar

from torch import Tensor

from explorer.analysis.history import Measurement
from explorer.spec.training import Intervention
from explorer.tasks.task import Batch
from explorer.training.answers import log_probabilities
from explorer.training.loaded_model import LoadedModel
from explorer.training.optimiser import Gradient


class Learner(LoadedModel, ABC):
    """A model in training, which remembers where it began."""

    @abstractmethod
    def as_started(self) -> AbstractContextManager[None]:
        """The network with its weights of step 0, for which no gradient is computed."""


class Objective(ABC):
    """It gives each step's gradient. The run clips that, and updates the weights."""

    # Without dropout, a model gives an answer the same probability each time that it is asked.
    uses_dropout: ClassVar[bool] = False

    def __init__(self, loaded: Learner) -> None:
        self.loaded = loaded

    @abstractmethod
    def gradient(self, step: int) -> tuple[Gradient | None, Measurement]:
        """For the update that follows `step`; None if there is to be no update at all.

        The measures are averaged over the steps between two stops.
        """

    def measure(self) -> Measurement:
        """What it adds to the held-out measures of a stop."""
        return {}

    def log_probabilities_at_start(self, answers: Batch, temperature: float = 1) -> Tensor:
        """(rows,). Ask for these before the present ones, since it swaps the weights."""
        with self.loaded.as_started():
            return log_probabilities(self.loaded.under(Intervention()), answers, temperature)
