"""One example: the answers, the attention weights, and the influence map."""

from collections.abc import Generator
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
import torch
from torch import Tensor

from explorer.analysis.costs import is_large
from explorer.analysis.history import Floats
from explorer.analysis.questions import Example, ExampleResult, RunExample, example_of
from explorer.spec.task import TaskSpec
from explorer.tasks.registry import task_of
from explorer.tasks.task import SWAPS, Batch, Ints
from explorer.training.generation import continuation
from explorer.training.loaded_model import LoadedModel, to_numpy
from explorer.training.probes.covering import influence_so_far
from explorer.training.probes.gradient import logits_for_gradients
from explorer.training.progress import InParts, finished

_INFLUENCE_BUDGET = 2 * 10**10  # multiply-adds, about a second
_ROUNDING = 1e-5  # equal rows of one batch may differ in their last digits, which is no influence


def forward(
    loaded: LoadedModel, example: Example, *wanted: str, for_gradients: bool = False
) -> tuple[Batch, dict[str, Tensor]]:
    """The example as the model answers it unaided, and some named tensors of that pass.

    They are the read-out's, and those whose names begin or end as one of `wanted`.
    """
    batch = loaded.free_running(loaded.task.one(np.array(example)))
    tensors: dict[str, Tensor] = {}
    context = loaded.context(tensors, "readout.", *wanted)
    if for_gradients:
        logits_for_gradients(loaded, batch, context)
    else:
        with torch.no_grad():
            loaded.logits(batch, context)
    return batch, tensors


def run_example(loaded: LoadedModel, question: RunExample) -> ExampleResult:
    return finished(run_example_in_parts(loaded, question))


@torch.inference_mode()
def run_example_in_parts(loaded: LoadedModel, question: RunExample) -> InParts[ExampleResult]:
    model, shape = loaded.spec.model, loaded.task.shape
    # Each part of an answer is sent whole, and a large model's attention takes 20 MB.
    is_in_parts = question.influence and shape.grid is not None
    layers = () if is_in_parts and is_large(model, shape) else model.attention_layers
    wanted = (".logits", ".weights") if layers else ()
    batch, tensors = forward(loaded, question.example, *wanted)
    probabilities = tensors["readout.logits"][0].softmax(dim=-1)
    weights = {}
    for layer in layers:
        masked = tensors.pop(f"{layer}.logits")[0] == -torch.inf
        weights[layer] = to_numpy(tensors.pop(f"{layer}.weights")[0].masked_fill(masked, torch.nan))
    generated: tuple[int, ...] = ()
    if loaded.task.generates:
        generated = tuple(continuation(loaded, loaded.task.batch(batch.tokens))[0].tolist())
    result = ExampleResult(to_numpy(probabilities), weights, None, generated)
    if is_in_parts:
        for influence in influence_so_far(loaded, batch, probabilities):
            result = replace(result, influence=influence)
            yield partial(replace, result)
    elif question.influence:
        result = replace(result, influence=(yield from _influence(loaded, batch, question)))
    return result


def _influence(
    loaded: LoadedModel, batch: Batch, question: RunExample
) -> Generator[None, None, Floats]:
    """The mean total variation of each answer when one token is swapped for a few valid others.

    A decoder's earlier answers are held at what it wrote for the unchanged input.
    """
    tokens = batch.tokens[0]
    affordable = SWAPS * len(tokens)
    if question.quick:
        affordable = max(8, _INFLUENCE_BUDGET // loaded.cost(batch).work)
    swaps = max(1, min(SWAPS, affordable // len(tokens)))
    positions = np.arange(len(tokens))
    if affordable < len(tokens):
        needs = loaded.task.needs(tokens)[min(question.answer, batch.at.shape[1] - 1)]
        spread = np.random.default_rng(0).random(len(tokens))
        positions = np.argsort(spread - needs)[:affordable]

    rows, shares = _swapped(loaded.spec.task, example_of(tokens), tuple(positions.tolist()), swaps)
    same = np.zeros(len(rows), dtype=np.int64)
    unchanged, moves = None, []
    for chunk in loaded.chunks(Batch(rows, batch.targets[same], batch.at[same])):
        probabilities = loaded.logits(chunk).softmax(dim=-1)
        if unchanged is None:
            unchanged = probabilities[0]
        moves.append((probabilities - unchanged).abs().sum(dim=-1) / 2)
        yield None
    distances = to_numpy(torch.cat(moves)[1:])
    distances[distances < _ROUNDING] = 0

    influence = np.full((batch.at.shape[1], len(tokens)), np.nan, dtype=np.float32)
    influence[:, positions] = np.minimum(distances.T @ shares, 1)
    return influence


@lru_cache(maxsize=4)  # the same example is asked about for every model and step
def _swapped(
    spec: TaskSpec, example: Example, positions: tuple[int, ...], swaps: int
) -> tuple[Ints, Floats]:
    """The example, then its copies with one swap; and each copy's share in each position's mean."""
    tokens = np.array(example)
    rows, columns = [tokens], []
    for column, position in enumerate(positions):
        for token in _spaced(task_of(spec).alternative_tokens(tokens, position), swaps):
            rows.append(tokens.copy())
            rows[-1][position] = token
            columns.append(column)
    own = np.eye(len(positions), dtype=np.float32)[columns]
    return np.stack(rows), own / np.maximum(own.sum(axis=0), 1)


def _spaced(options: Ints, count: int) -> Ints:
    """At most `count` of the options, spread from the first to the last.

    Both ends matter where an answer depends on a token's size, as in sorting.
    """
    if len(options) <= count:
        return options
    return options[np.linspace(0, len(options) - 1, count).round().astype(np.int64)]
