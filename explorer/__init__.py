"""Attention Explorer without its window. The names in `__all__` are public, and all else private.

import explorer

results = explorer.train(explorer.load("why-attention"))
steps, accuracy = results.run("Attention").curve("accuracy")
"""

__all__ = [
    "BadInputError",
    "Experiment",
    "Figure",
    "Pretrained",
    "PretrainedVision",
    "Results",
    "Run",
    "Summary",
    "Sweep",
    "add_loss",
    "layer",
    "load",
    "pretrained",
    "reward",
    "show",
    "sweep",
    "task",
    "train",
]

TYPE_CHECKING = False  # every worker and every launch imports this file, so it imports nothing
if TYPE_CHECKING:
    from explorer.api import BadInputError, Experiment, Results, Run, load, train
    from explorer.api.figure import Figure
    from explorer.api.pretrained import Pretrained, PretrainedVision, pretrained
    from explorer.api.summary import Summary
    from explorer.api.sweeps import Sweep, sweep
    from explorer.plugins.marks import add_loss, layer, reward, show, task
else:
    _NAMES_BY_MODULE = {
        "api": ("BadInputError", "Experiment", "Results", "Run", "load", "train"),
        "api.figure": ("Figure",),
        "api.pretrained": ("Pretrained", "PretrainedVision", "pretrained"),
        "api.summary": ("Summary",),
        "api.sweeps": ("Sweep", "sweep"),
        "plugins.marks": ("add_loss", "layer", "reward", "show", "task"),
    }

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                globals()[name] = getattr(import_module(f"explorer.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> "list[str]":  # an old Python reads this on its way to `system`
        return sorted({*globals(), *__all__})
