"""The measured time of a training step at another size."""

import math
import time

import torch

from explorer.analysis.costs import shape_at
from explorer.analysis.questions import Stopwatch
from explorer.nets.build import build
from explorer.spec import fit, size
from explorer.training.loaded_model import LoadedModel
from explorer.training.optimiser import Optimiser, flat_gradient, flatten

_MOST_MULTIPLY_ADDS = 2 * 10**9  # for the forward pass of a batch
_MOST_BYTES = 300 * 10**6
_SECONDS = 0.03


def stopwatch(loaded: LoadedModel, question: Stopwatch) -> float:
    training = loaded.spec.training
    model = loaded.spec.model.but(width=question.width)
    shape = shape_at(loaded.task.shape, question.length)
    cost, rows = size.total(model, shape), training.batch
    too_large = size.training_bytes(cost, rows) > _MOST_BYTES
    if too_large or rows * cost.multiply_adds > _MOST_MULTIPLY_ADDS:
        return math.nan
    if fit.obstacles(model, shape, rows):
        return math.nan
    network = build(model, shape, 0).to(loaded.device)
    for name, parameter in network.named_parameters():
        parameter.requires_grad_(not model.is_frozen(name))
    if not (parameters := [each for each in network.parameters() if each.requires_grad]):
        return math.nan
    optimiser = Optimiser(flatten(parameters), training)
    numbers = shape.grid.numbers if shape.grid else len(shape.vocabulary)
    tokens = torch.zeros(rows, shape.length, numbers, dtype=torch.long)
    tokens = tokens.to(loaded.device)
    answers = tokens.new_zeros(rows, shape.answers)
    times: list[float] = []
    while len(times) < 2 or sum(times[1:]) < _SECONDS:  # the first step pays for allocations
        started = time.perf_counter()
        loss = network(tokens, answers, answers).logsumexp(dim=-1).mean()
        optimiser.update(flat_gradient(loss, parameters), 1e-6, len(times))
        optimiser.weights[0].item()  # waits for a graphics card to finish
        times.append(time.perf_counter() - started)
    return min(times[1:])
