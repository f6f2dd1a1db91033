"""A batch's gradient: by autograd, or from a tape of it that gives the same bits sooner."""

import threading
from contextlib import suppress
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from explorer.layers.context import Context
from explorer.spec.run import RunSpec
from explorer.tasks.task import PAD, UNSCORED, Batch
from explorer.training.added_losses import with_added_losses
from explorer.training.loaded_model import LoadedModel
from explorer.training.optimiser import Gradient, flat_gradient
from explorer.training.tape import OffTapeError, Tape, can_record

_PATIENCE = 10  # steps before recording, which would delay a new run's first points
_CHECKS = 2  # plays that are compared with autograd before a tape is trusted
# In parameters and activations, of which a tape keeps some 7 bytes each. A large one saves little.
_LARGEST, _ALL_TAPES = 1_000_000, 4_000_000


class BatchGradient(NamedTuple):
    gradient: Gradient
    loss: Tensor  # without any that layers have added
    logits: Tensor  # (rows × answers, classes)


def batch_gradient(
    loaded: LoadedModel, batch: Batch, context: Context, temperature: float
) -> BatchGradient:
    logits = loaded.logits(batch, context).flatten(0, 1)
    if temperature != 1:
        logits = logits / temperature
    targets = loaded.tensor(batch.targets.ravel())
    if loaded.spec.model.reads_own_files:
        return _over_many_classes(loaded, logits, targets)
    log_probabilities = context.softmax(logits, torch.log_softmax)
    loss = functional.nll_loss(log_probabilities, targets, ignore_index=UNSCORED)
    gradient = flat_gradient(with_added_losses(loss, context), loaded.parameters)
    return BatchGradient(gradient, loss.detach(), logits.detach())


def _over_many_classes(loaded: LoadedModel, logits: Tensor, targets: Tensor) -> BatchGradient:
    """The loss's gradient is softmax − one-hot. Autograd would make three such large tensors."""
    with torch.no_grad():
        slopes = torch.log_softmax(logits, dim=1)
        loss = functional.nll_loss(slopes, targets, ignore_index=UNSCORED)
        shares = (targets != UNSCORED)[:, None] / (targets != UNSCORED).sum()
        slopes.exp_().mul_(shares).scatter_add_(1, targets.clamp(min=0)[:, None], -shares)
    pieces = torch.autograd.grad(logits, loaded.parameters, slopes, materialize_grads=True)
    gradient = Gradient(torch.cat([piece.flatten() for piece in pieces]))
    return BatchGradient(gradient, loss, logits.detach())


class _Recorded:
    """One model's tape for one shape of batch, on a network of its own, so that seeds share it."""

    def __init__(self, spec: RunSpec, batch: Batch, size: int) -> None:
        self.loaded, self.size, self.checks = LoadedModel(spec), size, _CHECKS
        self.loaded.freeze()
        self.arrays = [array.copy() for array in (batch.tokens, batch.targets, batch.at)]
        self.tape: Tape | None = None
        inputs = [self.loaded.weights, *map(torch.from_numpy, self.arrays)]
        with suppress(Exception):  # any real fault, autograd will meet too
            self.tape = Tape(self._by_autograd, inputs)

    def _by_autograd(self) -> tuple[Tensor, Tensor, Tensor]:
        loaded, batch = self.loaded, Batch(*self.arrays)
        temperature = loaded.spec.training.output_temperature
        gradient, loss, logits = batch_gradient(loaded, batch, loaded.fast_context(), temperature)
        if gradient.unused:  # which a tape's zeros would not tell
            raise OffTapeError
        return gradient.vector, loss, logits

    def play(self, weights: Tensor, batch: Batch) -> BatchGradient | None:
        if not self.tape:
            return None
        self.loaded.weights.copy_(weights)
        for own, new in zip(self.arrays, (batch.tokens, batch.targets, batch.at), strict=True):
            np.copyto(own, new)
        try:
            self.tape.play()
            if self.checks and not all(map(torch.equal, self.tape.outputs, self._by_autograd())):
                raise OffTapeError
        except Exception:
            self.tape = None
            return None
        self.checks = max(0, self.checks - 1)
        vector, loss, logits = (output.clone() for output in self.tape.outputs)
        return BatchGradient(Gradient(vector), loss, logits)


class _SharedTapes(threading.local):
    """The tapes that some run still uses. Playing one overwrites it, so each thread has its own."""

    def __init__(self) -> None:
        self.tapes: WeakValueDictionary[object, _Recorded] = WeakValueDictionary()


_shared = _SharedTapes()


class TapedGradients:
    """A run's way to its tapes."""

    def __init__(self, loaded: LoadedModel) -> None:
        spec = loaded.spec
        self._key = spec.unseeded_key
        self._tapes: dict[object, _Recorded] = {}
        self._steps = 0
        # A user's Python may do what no kernel shows, such as counting its calls.
        steady = not (spec.model.dropout or spec.model.changes or spec.model.plugin_versions)
        self._suits = steady and (spec.training.device, spec.training.threads) == ("cpu", 1)

    def batch_gradient(self, loaded: LoadedModel, batch: Batch) -> BatchGradient | None:
        """None where there is no tape, and autograd must do it."""
        self._steps += 1
        if not self._suits or self._steps <= _PATIENCE or not can_record():
            return None
        if batch.tokens.shape[1] != loaded.task.shape.length:
            return None
        key = self._key, batch.targets.shape, bool((batch.tokens == PAD).any())
        if key not in self._tapes:
            if not (recorded := _shared.tapes.get(key)):
                cost = loaded.cost(batch)
                size = cost.parameters + len(batch) * cost.activations
                if size > min(_LARGEST, _ALL_TAPES - sum(t.size for t in _shared.tapes.values())):
                    return None
                recorded = _shared.tapes[key] = _Recorded(loaded.spec, batch, size)
            self._tapes[key] = recorded
        return self._tapes[key].play(loaded.weights, batch)
