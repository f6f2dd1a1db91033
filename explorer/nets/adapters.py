"""Low-rank adapters on a network's linear maps. No layer knows of them."""

from copy import deepcopy

import torch
from torch import Tensor, nn
from torch.nn import functional

from explorer.layers.conv.on_pictures import Filters
from explorer.spec.adapters import linear_maps
from explorer.spec.model import Model
from explorer.spec.shape import Shape


def add_adapters(network: nn.Module, model: Model, shape: Shape, seed: int) -> None:
    """Each map then computes W x + B A x (Hu et al., 2021). B is zero, so nothing changes yet."""
    random = torch.Generator().manual_seed(seed)
    for name, layer in model.named_layers.items():
        for module, (outputs, inputs) in linear_maps(layer, model.place(name, shape)).items():
            linear = network.get_submodule(f"{name}.layer.{module}")
            a = torch.empty(model.lora, inputs).uniform_(-1, 1, generator=random) / inputs**0.5
            linear.lora_a = nn.Parameter(a)
            linear.lora_b = nn.Parameter(torch.zeros(outputs, model.lora))
            linear.register_forward_hook(_add_detour)


def _add_detour(linear: nn.Module, inputs: tuple[Tensor], y: Tensor) -> Tensor:
    a, b = adapter_of(linear)
    apply = linear.slide if isinstance(linear, Filters) else functional.linear
    return y + functional.linear(apply(inputs[0], a), b)


def adapter_of(linear: nn.Module) -> tuple[Tensor, Tensor]:
    """A, of shape (rank, inputs), and B, of shape (outputs, rank)."""
    a, b = linear.lora_a, linear.lora_b
    assert isinstance(a, Tensor)
    assert isinstance(b, Tensor)
    return a, b


def adapted_maps(module: nn.Module) -> dict[str, nn.Linear]:
    """Those of its linear maps that have an adapter, by name."""
    return {
        name: part
        for name, part in module.named_modules()
        if isinstance(part, nn.Linear) and hasattr(part, "lora_a")
    }


@torch.no_grad()
def merged(module: nn.Module) -> nn.Module:
    """A copy that computes the same with W + B A as each matrix; itself, if it has no adapters."""
    if not adapted_maps(module):
        return module
    # Torch would copy the whole vector of which each weight is a view.
    weights = {id(each): nn.Parameter(each.clone()) for each in module.parameters()}
    copy = deepcopy(module, weights)
    for linear in adapted_maps(copy).values():
        a, b = adapter_of(linear)
        linear.weight.addmm_(b, a)
        b.zero_()
    return copy
