"""Low-rank adapters (LoRA; Hu et al., 2021): which maps have one, and what they cost."""

from explorer.spec.layers import Cost, LayerSpec, Place, WeightShapes

ADAPTER_SUFFIXES = (".lora_a", ".lora_b")


def is_adapter(weight: str) -> bool:
    return weight.endswith(ADAPTER_SUFFIXES)


def linear_maps(layer: LayerSpec, place: Place) -> WeightShapes:
    """The (outputs, inputs) of each map that can have an adapter, by its module's name.

    A plug-in's cannot, since its code may read a matrix without calling the map. Nor can a
    recurrent cell, whose maps are inside one kernel of torch.
    """
    if layer.version:
        return {}
    return {
        name.removesuffix(".weight"): sizes
        for name, sizes in layer.weight_shapes(place).items()
        if name.endswith(".weight") and len(sizes) == 2
    }


def adapted_shapes(layer: LayerSpec, place: Place, rank: int) -> WeightShapes:
    """A layer's weights in the network's order: an adapter follows its map's weight and bias."""
    own = layer.weight_shapes(place)
    if not rank:
        return own
    maps, shapes = linear_maps(layer, place), WeightShapes()
    for name, sizes in own.items():
        shapes[name] = sizes
        module, _, kind = name.rpartition(".")
        if module in maps and (kind == "bias" or f"{module}.bias" not in own):
            outputs, inputs = maps[module]
            shapes[f"{module}.lora_a"] = (rank, inputs)
            shapes[f"{module}.lora_b"] = (outputs, rank)
    return shapes


def adapters_cost(layer: LayerSpec, place: Place, rank: int) -> Cost:
    """What the adapters add to a layer's cost."""
    cost = Cost()
    if rank:
        for name, (outputs, inputs) in linear_maps(layer, place).items():
            uses = layer.uses_of(name, place)
            parameters = rank * (inputs + outputs)
            cost += Cost(parameters, uses * parameters, activations=uses * rank)
    return cost
