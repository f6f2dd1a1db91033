"""One layer's tensors and parameters, and the position scheme, as pictures."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from explorer.nets.attention import Attention
from explorer.nets.feedforward import Conv, Dense, Gate
from explorer.nets.positions import Rotary, Shaw
from explorer.nets.recurrent import Recurrent
from explorer.results.history import Floats
from explorer.results.questions import Inside, Positions
from explorer.training.probes.look import forward
from explorer.training.subject import Subject, to_numpy

_PER_HEAD = ("queries", "keys", "values", "scores", "scaled", "logits", "weights", "mixed")


@torch.inference_mode()
def inside(subject: Subject, question: Inside) -> dict[str, Floats]:
    _, tensors = forward(subject, question.example)
    prefix = f"{question.layer}."
    own = {name.removeprefix(prefix): t for name, t in tensors.items() if name.startswith(prefix)}
    found = {name: own[name][0] for name in ("stream", "input", "update", "output")}
    found["probabilities"] = tensors["readout.logits"][0].softmax(dim=-1)
    layer = subject.network.get_submodule(f"{question.layer}.layer")
    if isinstance(layer, Attention):
        found |= _head(layer, own, question.head)
    elif isinstance(layer, Recurrent):
        found["states"] = own["states"][0]
        start = own.get("start", torch.zeros_like(found["states"][:1]))
        previous = torch.cat([start, found["states"][:-1]])
        found |= _gates(layer.rightwards, found["input"], previous)
    else:
        found["mixing"] = _fixed_mixing(layer, *found["input"].shape)
        found |= {"gate": own["gate"][0]} if "gate" in own else {}
    return {name: to_numpy(tensor) for name, tensor in found.items()}


def _head(layer: Attention, own: dict[str, Tensor], head: int) -> dict[str, Tensor]:
    found = {name: own[name][0, head] for name in _PER_HEAD}
    if "bias" in own:
        found["bias"] = own["bias"].expand_as(own["scores"])[0, head]
    for name in ("query", "key", "value"):
        if (linear := getattr(layer, name)) is not None:
            found[f"{name} matrix"] = linear.weight.chunk(layer.heads)[head]
    if layer.key is None:
        del found["keys"]
    return found


def _fixed_mixing(layer: nn.Module, length: int, width: int) -> Tensor:
    """[i, j] is the size of the weights that lead from position j to position i."""
    if isinstance(layer, Gate):
        w = layer.w[:length, :length]
        return (w.tril() if layer.causal else w).abs()
    if isinstance(layer, Dense):
        # The norm of each block of W₂W₁, found without forming that (N·D)² product.
        up = layer.up.weight.T.reshape(-1, width, layer.up.out_features)[:length]
        down = layer.down.weight.view(-1, width, layer.up.out_features)[:length]
        return torch.stack([(up @ block.T).square().sum(dim=(1, 2)).sqrt() for block in down])
    if isinstance(layer, Conv):
        mixing = layer.mix.weight.new_zeros(length, length)
        norms = layer.mix.weight.view(width, -1, width).square().sum(dim=(0, 2)).sqrt()
        outputs = torch.arange(length)
        for tap, norm in zip(layer.taps, norms, strict=True):
            inputs = (outputs + tap) % length if layer.circular else outputs + tap
            within = (inputs >= 0) & (inputs < length)
            mixing[outputs[within], inputs[within]] += norm
        return mixing
    return torch.eye(length)


def _gates(cell: nn.Module, x: Tensor, previous: Tensor) -> dict[str, Tensor]:
    """Torch keeps the gates to itself, so they are worked out from its weights and states."""
    weights = dict(cell.named_parameters())
    drive = functional.linear(x, weights["weight_ih_l0"], weights["bias_ih_l0"])
    drive = drive + functional.linear(previous, weights["weight_hh_l0"], weights["bias_hh_l0"])
    names = {nn.LSTM: ("input", "forget", "", "output"), nn.GRU: ("reset", "update", "")}
    gates = zip(names.get(type(cell), ("",)), torch.split(drive, x.shape[1], 1), strict=True)
    return {f"{name} gate": gate.sigmoid() for name, gate in gates if name}


@torch.inference_mode()
def positions(subject: Subject, question: Positions) -> dict[str, Floats]:
    network, model = subject.network, subject.spec.model
    places = torch.arange(subject.task.shape.length, device=subject.device)
    layers = (m for m in network.modules() if isinstance(m, Attention) and m.relative is not None)
    attention = next(layers, None)
    found: dict[str, Tensor] = {}
    if network.embedding.position:
        found["encoding"] = network.embedding.position(places)
    elif attention and (relative := attention.relative):
        size = model.width // attention.heads
        distances = torch.arange(1 - len(places), len(places), device=subject.device)
        if isinstance(relative, Rotary):  # what becomes of the same vector at each position
            same = subject.weights.new_tensor([1.0, 0.0]).repeat(len(places), size // 2)
            found["encoding"] = relative.turn(same, places)
        elif isinstance(relative, Shaw):
            found["vectors"] = relative.table
        elif (bias := relative.bias(subject.weights, distances[None])) is not None:
            found["bias"] = bias[:, 0].masked_fill((distances > 0) & attention.causal, torch.nan)
    if "encoding" in found:
        unit = functional.normalize(found["encoding"], dim=-1)
        found["similarity"] = unit @ unit.T
    return {name: to_numpy(tensor) for name, tensor in found.items()}
