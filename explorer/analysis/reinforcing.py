"""From the rewards of a group of samples to how hard each is pushed up or down."""

from dataclasses import dataclass

import numpy as np

from explorer.analysis.costs import is_large
from explorer.analysis.curves import Reals
from explorer.spec import size
from explorer.spec.run import RunSpec
from explorer.tasks.registry import task_of

# Side by side, they show whether a model cheats. It has one of the first two.
SAMPLE_MEASURES = ("reward", "preferred", "drift", "variety")
_GROUP = 8  # samples for each prompt, or a few more where the batch is no multiple of it
_SAMPLES, _FEW_SAMPLES = 128, 16
_ACTIVATIONS = 32_000_000  # of all the samples that are measured


@dataclass(frozen=True)
class Attempt:
    """One sample, as a reward sees it. On a task that is no text, spaces part the tokens."""

    prompt: str
    text: str
    answer: str | None  # the right one, where the task has one
    rightness: float  # from 0 to 1
    is_cut_off: bool = False  # it ran out of room before it ended


def group_sizes(batch: int) -> tuple[int, int]:
    """How many prompts a step has, and how many samples for each."""
    prompts = max(1, batch // _GROUP)
    return prompts, batch // prompts


def measured_samples(spec: RunSpec) -> int:
    """How many samples a run writes at each stop. They are written side by side, so must fit."""
    shape = task_of(spec.task).shape
    fitting = max(
        _ACTIVATIONS // size.total(spec.model, shape).activations, 2 * spec.training.batch
    )
    return min(fitting, _FEW_SAMPLES if is_large(spec.model, shape) else _SAMPLES)


def pushes(rewards: Reals, log_ratios: Reals, leash: float) -> Reals:
    """Each sample's advantage. The arrays are (groups, samples).

    A sample scores its reward less leash × log(π / π₀), as in Ouyang et al. (2022), and the scores
    are standardised within each group, as in Shao et al. (2024). A group of equal rewards has no
    better sample, and is not pushed at all: standardised, the leash alone would push at full size.
    """
    scores = rewards - leash * log_ratios
    centred = scores - scores.mean(axis=1, keepdims=True)
    spread = scores.std(axis=1, keepdims=True)
    differ = (np.ptp(rewards, axis=1, keepdims=True) > 0) & (spread != 0)
    advantages: Reals = np.divide(centred, spread, out=np.zeros_like(centred), where=differ)
    return advantages
