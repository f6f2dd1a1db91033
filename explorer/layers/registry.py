"""From a layer's spec to the `module.py` in its folder. `spec.layers.LAYERS` lists the kinds."""

from importlib import import_module
from types import ModuleType

from torch import Tensor, nn

from explorer.layers.recipe import Recipe
from explorer.spec.layers import LayerSpec, Place


def _module_file(layer: LayerSpec) -> ModuleType:
    return import_module("..module", type(layer).__module__)


def recipe_of(layer: LayerSpec, place: Place) -> Recipe:
    recipe: Recipe = _module_file(layer).recipe(layer, place)
    return recipe


def derived_tensors(
    layer: LayerSpec, module: nn.Module, shown: dict[str, Tensor]
) -> dict[str, Tensor]:
    """Tensors that the forward pass never forms, from the weights and from those that it showed.

    `shown` is for one example. A kind that has none of them need not define `derived`.
    """
    derive = getattr(_module_file(layer), "derived", None)
    return derive(module, shown) if derive else {}
