"""Keeping a run's recorded changes in force in a network that has left the app."""

from dataclasses import dataclass
from typing import Any

from explorer.nets.context import Context
from explorer.spec.training import Intervention

_CONTEXT_PLACE = 3  # among the arguments of `Network.forward`


@dataclass(frozen=True)
class Intervene:
    """A forward pre-hook that silences heads and sets temperatures, unless a context is given."""

    intervention: Intervention

    def __call__(self, _: object, args: Any, named: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        if len(args) > _CONTEXT_PLACE:
            return args, named
        made = self.intervention
        context = Context(silenced=made.silenced, temperatures=dict(made.temperatures))
        return args, {"context": context} | named
