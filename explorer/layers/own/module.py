"""A user's own module, as one of the network's layers."""

import torch
from torch import Tensor, nn

from explorer.layers.context import Context
from explorer.layers.own import calling
from explorer.layers.own.spec import OwnLayerSpec, named
from explorer.layers.recipe import Recipe
from explorer.plugins.definition import Definition, Value
from explorer.plugins.findings import ShownTensor
from explorer.plugins.marks import AddedLoss
from explorer.plugins.running import PluginError
from explorer.spec.layers import Place

_ORDINARY_MAGNITUDE = (
    100  # with inputs and weights below this, a NaN is the code's fault and not the rate's
)


class OwnLayer(nn.Module):
    """Wraps a plug-in's module so that the network can call it like a built-in layer.

    The module gets zeros at padded positions. Its `mask`, if it takes one, is true at real tokens.
    """

    def __init__(
        self,
        definition: Definition,
        width: int,
        keywords: dict[str, Value],
        shown: tuple[ShownTensor, ...],
        masked: bool,
    ) -> None:
        super().__init__()
        self.definition, self.shown, self.masked = definition, shown, masked
        self.own = calling.make_module(definition, width, keywords)

    def forward(self, x: Tensor, context: Context) -> Tensor:
        x = context.blank_padding(x)
        mask = context.real if self.masked else None
        if self.masked and mask is None:
            mask = x.new_ones(x.shape[:2], dtype=torch.bool)
        shown: dict[str, Tensor] | None = None if context.tensors is None else {}
        losses: list[AddedLoss] | None = None if context.losses is None else []
        y = calling.call_module(self.definition, self.own, x, mask, shown, losses)
        if not y.isfinite().all() and self._code_is_to_blame(x):
            raise calling.not_finite_error(self.definition, self.own, x, mask)
        error = calling.not_finite_loss_error(self.definition, losses or ())
        if error and self._code_is_to_blame(x):
            raise error
        for loss in losses or ():
            context.add_loss(loss.name, loss.tensor)
        if shown is not None:
            heads = max((each.heads for each in self.shown), default=0)
            for each in self.shown:
                context.show(named(each).name, _drawable(shown.get(each.name), each, x, heads))
        return y

    def _code_is_to_blame(self, x: Tensor) -> bool:
        """Whether inputs and weights are so small that a NaN cannot come from diverging."""
        return all((each.abs() < _ORDINARY_MAGNITUDE).all() for each in (x, *self.own.parameters()))


def arranged(tensor: Tensor, layout: str) -> Tensor:
    """Reshape a shown tensor to (B or 1, heads, rows, columns).

    Axes that come before the positions count as heads.
    """
    tensor = tensor.movedim(layout.index("b"), 0) if "b" in layout else tensor[None]
    places = [axis for axis, letter in enumerate(layout.replace("b", "", 1), 1) if letter == "p"]
    if len(places) > 1:
        tensor = tensor.movedim(tuple(places[-2:]), (-2, -1))
        return tensor.reshape(len(tensor), -1, *tensor.shape[-2:])
    if not places:
        return tensor.reshape(len(tensor), 1, -1, tensor.shape[-1] if tensor.dim() > 1 else 1)
    if places[0] == tensor.dim() - 1:
        tensor, places = tensor.movedim(-1, 1), [1]
    return tensor.reshape(
        len(tensor), tensor.shape[1 : places[0]].numel(), tensor.shape[places[0]], -1
    )


def _drawable(tensor: Tensor | None, about: ShownTensor, x: Tensor, heads: int) -> Tensor:
    """A shown tensor with the axes that the views expect. Missing and masked numbers become NaN."""
    if tensor is None or tensor.dim() != len(about.layout):
        side = x.shape[1] if "p" in about.layout else 1
        tensor = x.new_full((1, 1, side, side), torch.nan)
    else:
        tensor = arranged(tensor, about.layout).float()
    tensor = tensor.masked_fill(tensor.isinf(), torch.nan)
    return tensor[:, torch.arange(heads) % tensor.shape[1]] if about.heads else tensor[:, 0]


def recipe(layer: OwnLayerSpec, place: Place) -> Recipe:
    """How to build a plug-in's layer.

    Code that has failed its examination is refused, since it might hang the worker.
    """
    findings = layer.findings(place)
    if fault := layer.definition.absence or findings.fault:
        raise PluginError(fault)
    return Recipe(
        OwnLayer,
        definition=layer.definition,
        width=place.width,
        keywords=layer.keywords,
        shown=layer.findings().shown,
        masked=findings.takes_mask,
    )
