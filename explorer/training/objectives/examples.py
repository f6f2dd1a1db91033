"""Learning from examples: the cross-entropy of the task's right answers."""

from functools import cached_property

import numpy as np
import torch

from explorer.analysis.history import Measurement
from explorer.tasks.data import training_batch
from explorer.tasks.task import Batch
from explorer.training.added_losses import added_measures
from explorer.training.batch_gradient import BatchGradient, TapedGradients, batch_gradient
from explorer.training.objectives.objective import Objective
from explorer.training.optimiser import Gradient

_DROPOUT_STREAM = 100


def _without_unscored_columns(batch: Batch) -> Batch:
    """For a causal model. With 50,000 classes, each answer costs as much as five blocks."""
    columns, last = batch.scored.any(axis=0), int(batch.at[batch.scored].max())
    at = np.minimum(batch.at[:, columns], last)
    return Batch(batch.tokens[:, : last + 1], batch.targets[:, columns], at)


class Examples(Objective):
    uses_dropout = True

    @cached_property
    def taped(self) -> TapedGradients:
        return TapedGradients(self.loaded)

    def gradient(self, step: int) -> tuple[Gradient, Measurement]:
        spec = self.loaded.spec
        rows = spec.training.batch
        batch = training_batch(spec.task, spec.seed, step, rows, spec.model.augmentations)
        if spec.model.reads_own_files:
            batch = _without_unscored_columns(batch)
        found, added = self.taped.batch_gradient(self.loaded, batch), Measurement()
        if not found:
            found, added = self._by_autograd(batch, step)
        gradient, loss, logits = found
        right = logits.cpu().numpy().argmax(axis=1) == batch.targets.ravel()
        return gradient, {
            "train_loss": loss.item(),
            "train_accuracy": int(np.count_nonzero(right)) / int(np.count_nonzero(batch.scored)),
            **added,
        }

    def _by_autograd(self, batch: Batch, step: int) -> tuple[BatchGradient, Measurement]:
        spec, context = self.loaded.spec, self.loaded.fast_context()
        context.losses = {}
        if spec.model.dropout:
            stream = np.random.SeedSequence([_DROPOUT_STREAM, spec.seed, step])
            context.random = torch.Generator().manual_seed(int(stream.generate_state(1)[0]))
        temperature = spec.setting_at(step + 1, "output_temperature")
        return batch_gradient(self.loaded, batch, context, temperature), added_measures(context)
