"""The public Python interface. It wraps the private classes, so that those stay free to change."""

from explorer.api.experiments import BadInputError, Experiment, Results, Run, load, train

# A user's imports and pickles may name them as being here.
__all__ = ["BadInputError", "Experiment", "Results", "Run", "load", "train"]
