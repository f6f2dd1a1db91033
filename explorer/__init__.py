"""Attention Explorer without its window. The names in `__all__` are public, and all else private.

import explorer

results = explorer.train(explorer.load("why-attention"))
steps, accuracy = results.run("Attention").curve("accuracy")
"""

__all__ = [
    "BadInputError",
    "Experiment",
    "Pretrained",
    "PretrainedVision",
    "Results",
    "Run",
    "layer",
    "load",
    "pretrained",
    "reward",
    "show",
    "task",
    "train",
]

TYPE_CHECKING = False  # every worker and every launch imports this file, so it imports nothing
if TYPE_CHECKING:
    from explorer.api.experiments import BadInputError, Experiment, Results, Run, load, train
    from explorer.api.pretrained import Pretrained, PretrainedVision, pretrained
    from explorer.plugins.marks import layer, reward, show, task
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        home = "plugins.marks" if name in ("layer", "reward", "show", "task") else "api.experiments"
        home = "api.pretrained" if name.lower().startswith("pretrained") else home
        globals()[name] = getattr(import_module(f"explorer.{home}"), name)
        return globals()[name]

    def __dir__() -> "list[str]":  # an old Python reads this on its way to `system`
        return sorted({*globals(), *__all__})
