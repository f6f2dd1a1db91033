"""What has become of a model's writing: how far it has drifted, and how varied it still is."""

import torch

from explorer.analysis.history import Measurement
from explorer.analysis.reinforcing import Attempt, measured_samples
from explorer.spec.training import Intervention
from explorer.tasks.task import Batch
from explorer.training.answers import log_chances
from explorer.training.attempts import held_out_attempts
from explorer.training.objectives.objective import Learner


def measure_samples(loaded: Learner) -> tuple[list[Attempt], Measurement]:
    """Samples for held-out prompts, with their `drift` and `variety`."""
    batch, attempts, _ = held_out_attempts(loaded, measured_samples(loaded.spec))
    drift = sum(_divergence(loaded, part) for part in loaded.chunks(batch)) / len(batch)
    variety = len({attempt.text for attempt in attempts}) / len(attempts)
    return attempts, {"drift": drift, "variety": variety}


@torch.no_grad()
def _divergence(loaded: Learner, samples: Batch) -> float:
    """KL(π ‖ π₀) of each next token, summed along the samples.

    Its mean is the KL of whole samples, with far less noise than their log ratios have.
    """
    scored = loaded.tensor(samples.scored)
    with loaded.as_started():
        at_start = log_chances(loaded, loaded.under(Intervention()).logits(samples)[scored])
    now = log_chances(loaded, loaded.logits(samples)[scored])
    return float((now.exp() * (now - at_start)).sum(dim=-1).clamp(min=0).sum())
