"""One layer's tensors and parameters."""

import torch
from torch import Tensor

from explorer.analysis.costs import is_large
from explorer.analysis.history import Floats
from explorer.analysis.questions import Inside
from explorer.analysis.whole_questions import LayerTensors
from explorer.layers.registry import derived_tensors
from explorer.nets.adapters import merged
from explorer.spec import limits
from explorer.spec.explanation import LINKS
from explorer.training.loaded_model import LoadedModel, to_numpy
from explorer.training.probes.example import forward

_OF_EVERY_BLOCK = ("stream", "input", "update", "output")


def tensors_of(loaded: LoadedModel, part: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """All that a layer shows or derives for a pass's first row, by their own names."""
    layer, prefix = loaded.spec.model.named_layers[part], f"{part}."
    own = {
        name.removeprefix(prefix): t[0] for name, t in tensors.items() if name.startswith(prefix)
    }
    module = merged(loaded.network.get_submodule(f"{part}.layer"))
    grid = loaded.spec.model.grid_before(part, loaded.task.shape)
    links = torch.from_numpy(layer.links_on(grid) if grid else layer.links(len(own["stream"])))
    return {LINKS.name: links} | derived_tensors(layer, module, own) | own


@torch.inference_mode()
def inside(loaded: LoadedModel, question: Inside) -> dict[str, Floats]:
    """The tensors that the layer's explanation lists; of one head, where it has heads."""
    _, tensors = forward(loaded, question.example, f"{question.layer}.")
    layer = loaded.spec.model.named_layers[question.layer]
    own = tensors_of(loaded, question.layer, tensors)
    pictures = {name: own[name] for name in _OF_EVERY_BLOCK}
    if loaded.task.shape.grid:  # what is drawn of a layer that has no map of its own
        pictures[LINKS.name] = own[LINKS.name]
    pictures["probabilities"] = tensors["readout.logits"][0].softmax(dim=-1)
    for each in layer.explanation().tensors:
        if each.name not in own:
            continue
        by_head = each.axes[0] == "head"
        pictures[each.name] = own[each.name][question.head] if by_head else own[each.name]
        if each.axes == ("unit", "unit") and is_large(loaded.spec.model, loaded.task.shape):
            pictures[each.name] = pictures[each.name][: limits.DRAWN_UNITS, : limits.DRAWN_UNITS]
    return {name: to_numpy(tensor) for name, tensor in pictures.items()}


@torch.inference_mode()
def layer_tensors(loaded: LoadedModel, question: LayerTensors) -> dict[str, Floats]:
    prefixes = (f"{layer}." for layer in question.layers)
    _, tensors = forward(loaded, question.example, "embedding.output", *prefixes)
    whole = {name: each[0] for name, each in tensors.items() if name.endswith("embedding.output")}
    for layer in question.layers:
        own = tensors_of(loaded, layer, tensors)
        listed = (each.name for each in loaded.spec.model.named_layers[layer].explanation().tensors)
        names = dict.fromkeys([*_OF_EVERY_BLOCK[:2], *listed, *_OF_EVERY_BLOCK[2:]])
        whole |= {f"{layer}.{name}": own[name] for name in names if name in own}
    whole["readout.logits"] = tensors["readout.logits"][0]
    parameters = {each.untyped_storage().data_ptr() for each in loaded.network.parameters()}
    return {
        name: _read_only(each)
        if each.untyped_storage().data_ptr() in parameters
        else to_numpy(each)
        for name, each in whole.items()
    }


def _read_only(tensor: Tensor) -> Floats:
    view: Floats = tensor.detach().numpy()
    view.flags.writeable = False
    return view
