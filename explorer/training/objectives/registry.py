"""The class of each value of `Training.objective`."""

from explorer.training.objectives.examples import Examples
from explorer.training.objectives.objective import Objective
from explorer.training.objectives.preferences import Preferences
from explorer.training.objectives.reward import Reward

OBJECTIVES: dict[str, type[Objective]] = {
    "examples": Examples,
    "reward": Reward,
    "preferences": Preferences,
}
