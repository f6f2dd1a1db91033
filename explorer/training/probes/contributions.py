"""One logit as a sum: what the embedding, each layer and each head add to it directly.

Once the norms' divisors and the pooling's weights are held at what they were in this pass, the
logit is linear in the stream. So a direction can be carried back from the read-out along the
residual path, and each part adds its dot product with that direction.
"""

import numpy as np
import torch
from torch import Tensor, nn

from explorer.analysis.questions import Contributions, SplitLogit
from explorer.nets.network import Block, Readout
from explorer.training.loaded_model import LoadedModel
from explorer.training.probes.example import forward
from explorer.training.probes.flow import wanted_class
from explorer.training.probes.inside import tensors_of


@torch.inference_mode()
def split_logit(loaded: LoadedModel, question: SplitLogit) -> Contributions:
    model, readout = loaded.spec.model, loaded.network.readout
    truth = loaded.task.one(np.array(question.example))
    _, tensors = forward(loaded, question.example, ".stream", ".mixed", ".update", ".output")
    logits = tensors["readout.logits"][0, question.answer]
    chosen = wanted_class(truth, question.answer, logits)
    embedding, *layers = model.answering_streams
    last = tensors[f"{model.streams[-1]}.output"][0]

    row = question.answer if model.decoder else int(truth.at[0, question.answer])
    if grid := model.grid_before("readout", shape := loaded.task.shape):  # perhaps a coarser one
        row = (
            grid.cell_positions(shape.cells)[question.answer]
            if shape.cells
            else min(row, len(last) - 1)
        )
    weight, bias = readout.classify.weight, readout.classify.bias
    direction = _pooling(readout, last, row, tensors) * (weight[chosen] - weight.mean(0))
    direction, biases = _before_norm(readout.norm, last, direction)
    biases += 0.0 if bias is None else float(bias[chosen] - bias.mean())

    parts, heads = dict[str, float](), dict[tuple[str, int], float]()
    for name in reversed(layers):
        block = loaded.network.get_submodule(name)
        assert isinstance(block, Block)
        update = tensors[f"{name}.update"][0]
        stream = tensors[f"{name}.stream"][0]
        around = block.shortcut(stream[None])[0] if block.shortcut else stream
        summed = update + around if block.residual else update
        direction, constant = _before_norm(block.after, summed, direction)
        parts[name], biases = float((direction * update).sum()), biases + constant
        if name in model.attention_layers:
            own = tensors_of(loaded, name, tensors)
            wanted_of_heads = direction @ own["output matrix"]  # (H, N, d)
            shares = (own["mixed"] * wanted_of_heads).sum(dim=(1, 2)).tolist()
            heads |= {(name, head): share for head, share in enumerate(shares)}
        if not block.residual:  # nothing from further down reaches the logit directly
            direction = torch.zeros_like(stream)
        elif block.shortcut:  # each of its means is linear in the tokens that it stands for
            direction = block.shortcut(torch.eye(len(stream)).to(stream)[None])[0].T @ direction
    parts[embedding] = float((direction * tensors[f"{embedding}.output"][0]).sum())
    total = float(logits[chosen] - logits.mean())
    return Contributions(chosen, total, dict(reversed(parts.items())), heads, biases)


def _pooling(readout: Readout, stream: Tensor, row: int, tensors: dict[str, Tensor]) -> Tensor:
    """(N, D): the weight with which each of the stream's numbers reaches the classifier."""
    weights = torch.zeros_like(stream)
    if readout.pool == "max":
        return weights.scatter(0, readout.norm(stream).argmax(dim=0, keepdim=True), 1)
    if readout.pool == "mean":
        return weights + 1 / len(stream)
    if readout.pool == "attention":
        return weights + tensors["readout.weights"][0].T
    weights[row] = 1
    return weights


def _before_norm(norm: nn.Module | None, x: Tensor, direction: Tensor) -> tuple[Tensor, float]:
    """direction · norm(x), as another direction · x and a constant."""
    if isinstance(norm, nn.RMSNorm):
        divisor = (x.square().mean(dim=-1, keepdim=True) + (norm.eps or 0)).sqrt()
        return direction * norm.weight / divisor, 0.0
    if not isinstance(norm, nn.LayerNorm):
        return direction, 0.0
    divisor = (x.var(dim=-1, correction=0, keepdim=True) + norm.eps).sqrt()
    scaled, constant = direction * norm.weight, float((direction * norm.bias).sum())
    return (scaled - scaled.mean(dim=-1, keepdim=True)) / divisor, constant
