"""Giving samples their rewards."""

from collections.abc import Sequence

import numpy as np

from explorer.analysis.curves import Reals
from explorer.analysis.reinforcing import Attempt
from explorer.plugins.own_reward import OwnRewardSpec, own_reward
from explorer.spec.rewards import OF_TEXT, RIGHT
from explorer.spec.run import RunSpec
from explorer.training.progress import counted

_STREAM = 104


def rewards_of(spec: RunSpec, attempts: Sequence[Attempt], step: int = 0) -> Reals:
    """Whatever a plug-in's reward draws at random depends on the seed and the step alone."""
    name = spec.training.reward
    if isinstance(spec.own_reward, OwnRewardSpec):
        definition = spec.own_reward.definition
        seeds = np.random.SeedSequence([_STREAM, spec.seed, step]).generate_state(len(attempts))
        rewards = [
            own_reward(definition, each.text, each.prompt, each.answer, int(seed))
            for each, seed in zip(counted(attempts, "rewarding sample"), seeds, strict=True)
        ]
    elif name == RIGHT:
        rewards = [attempt.rightness for attempt in attempts]
    else:
        rewards = [OF_TEXT[name](attempt.text) for attempt in attempts]
    return np.array(rewards, dtype=np.float64)
