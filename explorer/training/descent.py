"""A batch's gradient: by autograd, or from a tape of it that gives the same bits sooner."""

import threading
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from explorer.nets.context import Context
from explorer.spec.run import RunSpec
from explorer.tasks.task import PAD, UNSCORED, Batch
from explorer.training.optimiser import flat_gradient
from explorer.training.subject import Subject
from explorer.training.tape import OffTapeError, Tape

_PATIENCE = 10  # steps before recording, which would delay a new run's first points
_CHECKS = 2  # plays that are compared with autograd before a tape is trusted
# In parameters and activations, of which a tape keeps some 14 bytes each. A large one saves little.
_LARGEST, _ALL_TAPES = 1_000_000, 4_000_000


class Descent(NamedTuple):
    gradient: Tensor  # one vector, laid out as the weights are
    loss: Tensor
    logits: Tensor  # (rows × answers, classes)


def descent(subject: Subject, batch: Batch, context: Context, temperature: float) -> Descent:
    logits = subject.logits(batch, context).flatten(0, 1)
    if temperature != 1:
        logits = logits / temperature
    targets = subject.tensor(batch.targets.ravel())
    loss = functional.cross_entropy(logits, targets, ignore_index=UNSCORED)
    return Descent(flat_gradient(loss, subject.parameters), loss.detach(), logits.detach())


class _Recorded:
    """One model's tape for one shape of batch, on a network of its own, so that seeds share it."""

    def __init__(self, spec: RunSpec, batch: Batch, size: int) -> None:
        self.subject, self.size, self.checks = Subject(spec), size, _CHECKS
        self.arrays = [array.copy() for array in (batch.tokens, batch.targets, batch.at)]
        self.tape: Tape | None = None
        inputs = [self.subject.weights, *map(torch.from_numpy, self.arrays)]
        with suppress(OffTapeError, RuntimeError):
            self.tape = Tape(self._by_autograd, inputs)

    def _by_autograd(self) -> Descent:
        subject = self.subject
        temperature = subject.spec.training.output_temperature
        return descent(subject, Batch(*self.arrays), subject.context(), temperature)

    def play(self, weights: Tensor, batch: Batch) -> Descent | None:
        if not self.tape:
            return None
        self.subject.weights.copy_(weights)
        for own, new in zip(self.arrays, (batch.tokens, batch.targets, batch.at), strict=True):
            np.copyto(own, new)
        try:
            self.tape.play()
            if self.checks and not all(map(torch.equal, self.tape.outputs, self._by_autograd())):
                raise OffTapeError
        except (OffTapeError, RuntimeError):  # any real fault, autograd will meet too
            self.tape = None
            return None
        self.checks = max(0, self.checks - 1)
        return Descent(*(output.clone() for output in self.tape.outputs))


class _Shelf(threading.local):
    """The tapes that some run still uses. Playing one overwrites it, so each thread has its own."""

    def __init__(self) -> None:
        self.tapes: WeakValueDictionary[object, _Recorded] = WeakValueDictionary()


_shelf = _Shelf()


class Shortcut:
    """A run's way to its tapes."""

    def __init__(self, subject: Subject) -> None:
        spec = subject.spec
        self._key = replace(spec, seed=0).key
        self._tapes: dict[object, _Recorded] = {}
        self._steps = 0
        steady = not (spec.model.dropout or spec.model.changes)
        self._suits = steady and (spec.training.device, spec.training.threads) == ("cpu", 1)

    def descent(self, subject: Subject, batch: Batch) -> Descent | None:
        """None where there is no tape, and autograd must do it."""
        self._steps += 1
        if not self._suits or self._steps <= _PATIENCE:
            return None
        if batch.tokens.shape[1] != subject.task.shape.length:
            return None
        key = self._key, batch.targets.shape, bool((batch.tokens == PAD).any())
        if key not in self._tapes:
            if not (recorded := _shelf.tapes.get(key)):
                cost = subject.cost(batch)
                size = cost.parameters + len(batch) * cost.activations
                if size > min(_LARGEST, _ALL_TAPES - sum(t.size for t in _shelf.tapes.values())):
                    return None
                recorded = _shelf.tapes[key] = _Recorded(subject.spec, batch, size)
            self._tapes[key] = recorded
        return self._tapes[key].play(subject.weights, batch)
