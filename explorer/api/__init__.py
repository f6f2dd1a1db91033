"""The public Python interface. It wraps the private classes, so that those stay free to change."""

from explorer.api.experiments import Experiment, Results, Run

__all__ = ["Experiment", "Results", "Run"]  # a user's pickles may name them as being here
