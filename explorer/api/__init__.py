"""The public Python interface. It wraps the private classes, so that those stay free to change."""

from explorer.api.experiments import Experiment, load
from explorer.api.results import Results
from explorer.api.run import Run
from explorer.api.training import train
from explorer.spec.problems import BadInputError

# A user's imports and pickles may name them as being here.
__all__ = ["BadInputError", "Experiment", "Results", "Run", "load", "train"]
