"""A module's construction as a value, so that it can be carried out or printed as code."""

from collections.abc import Callable
from functools import partial
from typing import Any

from torch import nn

from explorer.spec.layers import Place

_ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "relu": nn.ReLU,
    "gelu": nn.GELU,
    "gelu_tanh": partial(nn.GELU, approximate="tanh"),  # GPT-2's
    "silu": nn.SiLU,
    "tanh": nn.Tanh,
    "none": nn.Identity,
}


class Recipe:
    """A call of a module's constructor that has not been made yet."""

    def __init__(self, module: Callable[..., nn.Module], **arguments: Any) -> None:
        self.module, self.arguments = module, arguments

    def make(self) -> Any:
        """Build the module, after building any recipes among its arguments."""

        def made(value: Any) -> Any:
            if isinstance(value, list):
                return [made(item) for item in value]
            return value.make() if isinstance(value, Recipe) else value

        return self.module(**{name: made(value) for name, value in self.arguments.items()})


def activation_recipe(place: Place) -> Recipe:
    """The recipe of the activation function that the model around a layer uses."""
    return Recipe(_ACTIVATIONS[place.activation])
