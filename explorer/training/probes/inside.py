"""One layer's tensors and parameters, and the position scheme, as pictures."""

import torch
from torch import Tensor
from torch.nn import functional

from explorer.analysis.history import Floats
from explorer.analysis.questions import Inside, Positions
from explorer.layers.positions import Relative, Rotary, Shaw
from explorer.layers.registry import derived_by
from explorer.spec.explanation import LINKS
from explorer.training.loaded_model import LoadedModel, to_numpy
from explorer.training.probes.example import forward

_OF_EVERY_BLOCK = ("stream", "input", "update", "output")


@torch.inference_mode()
def inside(loaded: LoadedModel, question: Inside) -> dict[str, Floats]:
    """The tensors that the layer's explanation lists; of one head, where it has heads."""
    _, tensors = forward(loaded, question.example)
    layer, prefix = loaded.spec.model.named_layers[question.layer], f"{question.layer}."
    own = {
        name.removeprefix(prefix): t[0] for name, t in tensors.items() if name.startswith(prefix)
    }
    module = loaded.network.get_submodule(f"{question.layer}.layer")
    links = torch.from_numpy(layer.links(len(own["input"])))
    own = {LINKS.name: links} | derived_by(layer, module, own) | own
    found = {name: own[name] for name in _OF_EVERY_BLOCK}
    found["probabilities"] = tensors["readout.logits"][0].softmax(dim=-1)
    for each in (each for each in layer.explanation().tensors if each.name in own):
        by_head = each.axes[0] == "head"
        found[each.name] = own[each.name][question.head] if by_head else own[each.name]
    return {name: to_numpy(tensor) for name, tensor in found.items()}


@torch.inference_mode()
def positions(loaded: LoadedModel, question: Positions) -> dict[str, Floats]:
    network, model = loaded.network, loaded.spec.model
    places = torch.arange(loaded.task.shape.length, device=loaded.device)
    schemes = (
        (layer, part)
        for name, layer in model.attention_layers.items()
        for part in network.get_submodule(name).modules()
        if isinstance(part, Relative)
    )
    found: dict[str, Tensor] = {}
    if network.embedding.position:
        found["encoding"] = network.embedding.position(places)
    elif first := next(schemes, None):
        layer, relative = first
        distances = torch.arange(1 - len(places), len(places), device=loaded.device)
        if isinstance(relative, Rotary):  # what becomes of the same vector at each position
            pairs = model.width // layer.heads // 2
            same = loaded.weights.new_tensor([1.0, 0.0]).repeat(len(places), pairs)
            found["encoding"] = relative.turn(same, places)
        elif isinstance(relative, Shaw):
            found["vectors"] = relative.table
        elif (bias := relative.bias(loaded.weights, distances[None])) is not None:
            masked = (distances > 0) & getattr(layer, "causal", False)
            found["bias"] = bias[:, 0].masked_fill(masked, torch.nan)
    if "encoding" in found:
        unit = functional.normalize(found["encoding"], dim=-1)
        found["similarity"] = unit @ unit.T
    return {name: to_numpy(tensor) for name, tensor in found.items()}
