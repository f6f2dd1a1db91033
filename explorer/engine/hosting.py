"""What a worker does once it holds a pretrained model: answer probes, a piece at a time."""

import time
from collections.abc import Callable
from typing import Any

import torch

from explorer.engine import messages
from explorer.engine.messages import Link, Probe
from explorer.training import probes
from explorer.training.loaded_model import LoadedModel
from explorer.training.progress import InParts

_REPORT_SECONDS = 0.1


class Hosting:
    """A long probe waits while a more urgent one is answered, and ends if it is not wanted."""

    def __init__(self, link: Link, reason: Callable[[Exception], str]) -> None:
        self.link, self.reason = link, reason
        self.work: dict[Probe, InParts[Any]] = {}
        self._answered = 0
        self._unheard: list[Probe] = []  # the last of those
        self._reported = 0.0

    def serve(self, order: messages.Hold) -> None:
        """Until the process ends. It returns only if the model cannot be loaded."""
        torch.set_num_threads(order.threads)
        try:
            loaded = LoadedModel(order.spec)
        except Exception as error:
            self.link.send(messages.Held(self.reason(error)))
            return
        self.link.send(messages.Held())
        while True:
            if isinstance(message := self.link.receive(wait=not self.work), messages.Wanted):
                self._take(loaded, message)
            elif self.work:
                self._go_on(next(iter(self.work)))

    def _take(self, loaded: LoadedModel, wanted: messages.Wanted) -> None:
        del self._unheard[: len(self._unheard) - (self._answered - wanted.heard)]
        self.work = {
            probe: self.work.get(probe) or probes.begin(loaded, probe.question)
            for probe in wanted.probes
            if probe not in self._unheard
        }

    def _go_on(self, probe: Probe) -> None:
        try:
            part = next(self.work[probe])
        except StopIteration as end:
            self._finish(probe, end.value)
        except Exception as error:
            self._finish(probe, messages.Unanswered(self.reason(error)))
        else:
            if part is not None and time.perf_counter() > self._reported + _REPORT_SECONDS:
                self._reported = time.perf_counter()
                self.link.send(messages.SoFar(probe, part))

    def _finish(self, probe: Probe, answer: Any) -> None:
        del self.work[probe]
        self._answered += 1
        self._unheard.append(probe)
        self.link.send(messages.Answered(probe, answer))
