"""What a script must know of a model's weights, unless they all come from its seed and train."""

import pprint
from dataclasses import dataclass

from explorer.analysis.history import Floats
from explorer.export.script.text import WIDTH, base64_lines
from explorer.nets.adapters import adapted_maps
from explorer.spec.problems import BadInputError
from explorer.spec.run import RunSpec
from explorer.spec.weights import listed_name
from explorer.spec.written import entries
from explorer.training.loaded_model import on_cpu, to_numpy

MOST_START_PARAMETERS = 2_000_000  # each takes over five characters


@dataclass(frozen=True)
class WeightsCode:
    """Each with the name of its weight."""

    start: dict[str, str]  # the numbers as base64, in lines
    written: list[tuple[str, str, str]]  # with an index, and the numbers as a nested list
    frozen: list[str]
    adapted: list[str]  # the linear maps that have an adapter

    def __bool__(self) -> bool:
        return bool(self.start or self.written or self.frozen)


def weights_code(spec: RunSpec, first: Floats | None) -> WeightsCode:
    """`first` is the run's snapshot at step 0, which a model with a start needs."""
    model = spec.model
    if not (model.start or model.weights or model.freezes_weights):
        return WeightsCode({}, [], [], [])
    loaded = on_cpu(spec)
    parameters = dict(loaded.network.named_parameters())
    written = [
        (
            listed_name(model, name),
            str(list(at)) if at else "[...]",
            pprint.pformat(numbers, width=WIDTH - 12, compact=True),
        )
        for name, at, numbers in entries(model.weights)
    ]
    whole = {listed_name(model, name) for name in model.weights}
    start = {}
    if model.start and not model.start.random:
        assert first is not None, "a script holds the weights that its model starts from"
        if len(first) > MOST_START_PARAMETERS:
            raise BadInputError(
                f"A script holds the weights that its model starts from, and {len(first):,} are "
                f"over the limit of {MOST_START_PARAMETERS:,}. Use run.module() in Python instead."
            )
        loaded.load(first)
        start = {
            name: base64_lines(to_numpy(x).astype("<f4").tobytes())
            for name, x in parameters.items()
            if name not in whole
        }
    frozen = [name for name in parameters if model.is_frozen(name)]
    return WeightsCode(start, written, frozen, list(adapted_maps(loaded.network)))
