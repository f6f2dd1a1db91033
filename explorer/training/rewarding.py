"""Giving samples their rewards."""

from collections.abc import Sequence

import numpy as np

from explorer.analysis.curves import Reals
from explorer.analysis.reinforcing import Attempt
from explorer.spec.rewards import OF_TEXT, RIGHT
from explorer.spec.run import RunSpec


def rewards_of(spec: RunSpec, attempts: Sequence[Attempt]) -> Reals:
    name = spec.training.reward
    if name == RIGHT:
        return np.array([attempt.rightness for attempt in attempts])
    return np.array([OF_TEXT[name](attempt.text) for attempt in attempts], dtype=np.float64)
