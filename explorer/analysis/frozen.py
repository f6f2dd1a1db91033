"""How much of each part of a model is frozen, in numbers and in words."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from explorer.spec import size
from explorer.spec.adapters import is_adapter
from explorer.spec.model import Model
from explorer.spec.shape import Shape
from explorer.spec.weights import part_of, trainable_count, weight_shapes

_MOST_NAMED = 6  # weights, in a description


@dataclass(frozen=True)
class Lock:
    """How much of a part, or of several together, is frozen. It is false if nothing is."""

    frozen: int = 0  # parameters
    total: int = 0
    names: tuple[str, ...] = ()  # of the frozen weights
    adapted: tuple[str, ...] = ()  # the linear maps whose adapters train, such as "query"

    def __bool__(self) -> bool:
        return self.frozen > 0

    def __add__(self, other: "Lock") -> "Lock":
        counts = self.frozen + other.frozen, self.total + other.total
        adapted = tuple(dict.fromkeys(self.adapted + other.adapted))
        return Lock(*counts, self.names + other.names, adapted)

    @property
    def is_whole(self) -> bool:
        return 0 < self.frozen == self.total

    @property
    def in_words(self) -> str:
        if self.is_whole:
            return f"Frozen: training changes none of these {self.total:,} parameters."
        if self.adapted:
            return (
                f"Its own weights are frozen. Only {self.total - self.frozen:,} parameters train, "
                f"in the adapters on {', '.join(self.adapted)}."
            )
        named = ", ".join(self.names[:_MOST_NAMED])
        if len(self.names) > _MOST_NAMED:
            named += f" and {len(self.names) - _MOST_NAMED} more"
        training = f"{self.total - self.frozen:,} of these {self.total:,} parameters"
        return f"Partly frozen: training changes only {training}.\nFrozen: {named}."


def locks_by_part(model: Model, shape: Shape) -> dict[str, Lock]:
    """For "embedding", "layers.0", …, "readout". Empty if the user has frozen nothing.

    A tied table counts for the embedding, as it does among the parameters.
    """
    is_only_looked_at = model.reads_own_files and not model.start
    if not model.freezes_weights or is_only_looked_at:
        return {}
    locks: dict[str, Lock] = {}
    for name, sizes in weight_shapes(model, shape).items():
        part, count = part_of(name), math.prod(sizes)
        if model.is_frozen(name):
            own = Lock(count, count, (name,))
        else:
            own = Lock(0, count, adapted=(name.split(".")[-2],) if is_adapter(name) else ())
        locks[part] = locks.get(part, Lock()) + own
    return locks


def joint_lock(locks: Mapping[str, Lock], parts: Iterable[str]) -> Lock:
    """The lock of these parts taken together."""
    return sum((locks[part] for part in parts if part in locks), Lock())


def parameters_in_words(model: Model, shape: Shape) -> tuple[str, str]:
    """How many it has and, if some are frozen, how many train: in full, and in short."""
    total = size.total(model, shape).parameters
    if not any(locks_by_part(model, shape).values()):
        return f"{total:,} parameters", f"{total:,} par."
    if trainable := trainable_count(model, shape):
        return f"{trainable:,} of {total:,} parameters train", f"{trainable:,} train"
    return f"{total:,} frozen parameters", "all frozen"
