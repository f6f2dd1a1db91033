"""Learning from a reward: REINFORCE (Williams, 1992), on a leash to the model of step 0.

The loss is −mean(push × log π(sample)), over samples that the model itself has just written.
"""

import numpy as np
import torch

from explorer.analysis.history import Measurement
from explorer.analysis.reinforcing import pushes
from explorer.training.added_losses import added_measures, with_added_losses
from explorer.training.answers import log_probabilities
from explorer.training.attempts import training_attempts
from explorer.training.objectives.drift import measure_samples
from explorer.training.objectives.objective import Objective
from explorer.training.optimiser import Gradient, flat_gradient
from explorer.training.rewarding import rewards_of


class Reward(Objective):
    def gradient(self, step: int) -> tuple[Gradient | None, Measurement]:
        loaded, spec = self.loaded, self.loaded.spec
        batch, attempts, size = training_attempts(loaded, step)
        rewards = rewards_of(spec, attempts, step).reshape(-1, size)
        temperature = spec.setting_at(step + 1, "output_temperature")
        leash, at_start = spec.training.leash, torch.zeros((), device=loaded.device)
        if leash:
            at_start = self.log_probabilities_at_start(batch, temperature)
        context = loaded.context()
        context.losses = {}
        now = log_probabilities(loaded, batch, temperature, context)
        log_ratios = (now.detach() - at_start).cpu().numpy().reshape(-1, size)
        push = pushes(rewards, log_ratios.astype(np.float64), leash)
        if not (push.any() or context.losses):
            return None, {}
        loss = -(loaded.tensor(push.ravel().astype(np.float32)) * now).mean()
        gradient = flat_gradient(with_added_losses(loss, context), loaded.parameters)
        return gradient, added_measures(context)

    def measure(self) -> Measurement:
        attempts, measures = measure_samples(self.loaded)
        return {"reward": float(rewards_of(self.loaded.spec, attempts).mean())} | measures
