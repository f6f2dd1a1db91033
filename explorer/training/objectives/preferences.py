"""Learning from preferences: DPO (Rafailov et al., 2023), against the model of step 0.

An answer's gain is log π(answer) − log π₀(answer). The loss of a pair is
−log σ(β × (the chosen answer's gain − the rejected answer's gain)), and β is the leash.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from explorer.analysis.history import Measurement
from explorer.analysis.preferences import comparisons_of, pairs_in_a_step
from explorer.analysis.reinforcing import measured_samples
from explorer.tasks.language import Comparison, as_language
from explorer.tasks.task import Batch
from explorer.training.added_losses import added_measures, with_added_losses
from explorer.training.answers import answers_after, log_probabilities
from explorer.training.objectives.drift import measure_samples
from explorer.training.objectives.objective import Objective
from explorer.training.optimiser import Gradient, flat_gradient

_PAIRS_STREAM = 104


class Preferences(Objective):
    def gradient(self, step: int) -> tuple[Gradient | None, Measurement]:
        loaded, spec = self.loaded, self.loaded.spec
        if not (pairs := self._pairs_at(step)):  # it is still waiting for its first vote
            return None, {}
        answers = self._answers(pairs)
        temperature = spec.setting_at(step + 1, "output_temperature")
        at_start = self.log_probabilities_at_start(answers, temperature)
        context = loaded.context()
        context.losses = {}
        now = log_probabilities(loaded, answers, temperature, context)
        chosen, rejected = (now - at_start).chunk(2)
        loss = -functional.logsigmoid(spec.training.leash * (chosen - rejected)).mean()
        gradient = flat_gradient(with_added_losses(loss, context), loaded.parameters)
        return gradient, {"train_loss": loss.item(), **added_measures(context)}

    def measure(self) -> Measurement:
        measures = measure_samples(self.loaded)[1]
        if self._measured:
            parts, at_start = self._measured
            with torch.no_grad():
                now = torch.cat([log_probabilities(self.loaded, part) for part in parts])
            chosen, rejected = (now - at_start).chunk(2)
            measures["preferred"] = float((torch.sign(chosen - rejected).mean() + 1) / 2)
        return measures

    @cached_property
    def _training_pairs(self) -> list[Comparison]:
        return comparisons_of(self.loaded.spec, held_out=False)

    def _pairs_at(self, step: int) -> list[Comparison]:
        """All of them, if the batch has room; else a random choice."""
        spec, pairs = self.loaded.spec, self._training_pairs
        count = pairs_in_a_step(spec.training.batch)
        if len(pairs) <= count:
            return pairs
        random = np.random.default_rng([_PAIRS_STREAM, spec.seed, step])
        return [pairs[index] for index in random.choice(len(pairs), count, replace=False)]

    @cached_property
    def _measured(self) -> tuple[list[Batch], Tensor] | None:
        """The answers that are scored at each stop, and their log-probabilities at step 0."""
        spec = self.loaded.spec
        if not (pairs := comparisons_of(spec, held_out=True)[: 2 * measured_samples(spec)]):
            return None
        parts = list(self.loaded.chunks(self._answers(pairs)))
        return parts, torch.cat([self.log_probabilities_at_start(part) for part in parts])

    def _answers(self, pairs: Sequence[Comparison]) -> Batch:
        """The chosen answers, and then the rejected ones in the same order."""
        task = as_language(self.loaded.task)
        texts = [(x.prompt, x.chosen) for x in pairs] + [(x.prompt, x.rejected) for x in pairs]
        return answers_after([(task.prompt_tokens(x), task.answer_tokens(x, y)) for x, y in texts])
