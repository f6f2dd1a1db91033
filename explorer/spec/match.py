"""Resize a model to a number of parameters."""

import math
from bisect import bisect_left
from collections.abc import Callable

from explorer.spec import limits, size
from explorer.spec.layers import LayerSpec
from explorer.spec.model import Model
from explorer.spec.shape import Shape


def match_size(model: Model, shape: Shape, parameters: int) -> Model:
    """The model with the nearest count: all widths scaled together, then hidden units trimmed."""
    turns, layers = model.position == "rotary", model.headed_layers.values()
    turned = (4 if shape.grid else 2) if turns else 1  # numbers that rotary positions need together
    unit = math.lcm(*(x.head_count * (turned if x.uses_relative_positions else 1) for x in layers))

    def nearest(build: Callable[[int], Model], options: range) -> Model:
        def excess(option: int) -> int:
            return size.total(build(option), shape).parameters - parameters

        above = bisect_left(options, 0, key=excess)
        return build(min(options[max(0, above - 1) : above + 1], key=lambda o: abs(excess(o))))

    widths = range(unit, max(unit, limits.WIDTH) + 1, unit)
    scaled = nearest(lambda width: _resized(model, width, width / model.width), widths)
    return nearest(lambda share: _resized(scaled, scaled.width, share / 500), range(250, 1001))


def _resized(model: Model, width: int, hidden_factor: float) -> Model:
    def scale(layer: LayerSpec) -> LayerSpec:
        if (hidden := getattr(layer, "hidden", None)) is None:
            return layer
        return layer.but(hidden=min(limits.HIDDEN, max(1, round(hidden * hidden_factor))))

    layers, decoder = tuple(map(scale, model.layers)), tuple(map(scale, model.decoder))
    return model.but(width=width, layers=layers, decoder=decoder)
