"""From a layer's spec to the `module.py` in its folder. `spec.layers.LAYERS` lists the kinds."""

from importlib import import_module
from types import ModuleType

from torch import Tensor, nn

from explorer.layers.recipe import Recipe
from explorer.spec.layers import LayerSpec, Place


def _module_file(layer: LayerSpec) -> ModuleType:
    return import_module("..module", type(layer).__module__)


def recipe_of(layer: LayerSpec, place: Place) -> Recipe:
    """The recipe that builds the torch module of a layer, at its place in a model."""
    recipe: Recipe = _module_file(layer).recipe(layer, place)
    return recipe


def derived_tensors(
    layer: LayerSpec, module: nn.Module, shown: dict[str, Tensor]
) -> dict[str, Tensor]:
    """Tensors for the views that a forward pass never forms, such as a convolution's mixing map.

    They are computed from the weights and from `shown`, the named tensors of one example. A kind of
    layer that has none need not define `derived`.
    """
    derive = getattr(_module_file(layer), "derived", None)
    return derive(module, shown) if derive else {}
