"""Comparing a student's attention with the built-in layer, and naming the slip."""

from collections.abc import Collection
from contextlib import suppress
from itertools import combinations

import torch
from torch import Tensor

from explorer.layers.attention.module import Attention, join_heads, split_heads
from explorer.layers.attention.scores import Dot
from explorer.layers.context import Context
from explorer.layers.positions import Rotary
from explorer.plugins.examiner import Request
from explorer.plugins.findings import Comparison
from explorer.plugins.running import PluginError
from explorer.spec.fields import did_you_mean
from explorer.training.examining.trial import Trial

EXERCISES = ("attention", "causal", "heads", "rotary")
_LENGTH = 6
# The student's name for each stage, in order, and the built-in layer's.
_STAGES = {
    "queries": "queries",
    "keys": "keys",
    "values": "values",
    "scores": "scaled",
    "weights": "weights",
    "mixed": "mixed",
    "joined": "joined",
    "output": "output",
}
KNOWN_MISTAKES = {
    "unscaled": "The scores are not divided by √d.",
    "by d": "The scores are divided by d, and should be by √d.",
    "by width": "The scores are divided by the root of the width. d is one head's share of it.",
    "swapped": "Queries and keys have changed places: the rows should be the queries.",
    "down": "The softmax runs along the wrong axis: each row should sum to 1, so use dim=-1.",
    "across heads": "The softmax runs along the wrong axis, across the heads. Use dim=-1.",
    "no mask": "Nothing is masked yet: each token still sees the later ones.",
    "mask after": "The mask comes after the softmax, so the rows no longer sum to 1. Mask first.",
    "zeros": "Masked scores are 0, and exp(0) is 1. They should be −∞.",
    "past": "The mask hides the past, and should hide the future.",
    "diagonal": "The mask hides each token from itself too. Start one above the diagonal: triu(1).",
    "inputs": "The weights blend the inputs, and should blend the values.",
    "split": "A reshape mixes up the heads. Split the last axis first, and then transpose.",
    "interleaved": "A reshape mixes up the heads: each should take d neighbouring numbers.",
    "join": "A reshape mixes up the heads when they are joined. Transpose back first.",
    "unturned": "Nothing is turned yet.",
    "queries only": "Only the queries are turned. The keys must be turned too.",
    "values too": "The values are turned too. Only queries and keys should be.",
    "halves": "You pair the two halves, as Llama does. That works too, but here neighbours pair.",
    "backwards": "The pairs turn the other way round. That works too, but check the sines' signs.",
}


def reference_attention(exercise: str, width: int, heads: int) -> Attention:
    """The built-in layer that an exercise is compared with, with weights that give uneven maps."""
    torch.manual_seed(0)
    relative = Rotary(10_000.0) if exercise == "rotary" else None
    layer = Attention(
        width, heads, Dot(), scaled=True, causal=exercise == "causal", relative=relative
    )
    for parameter in layer.parameters():
        parameter.data *= 2
    return layer


def stages_with_mistakes(
    layer: Attention, x: Tensor, mistakes: Collection[str]
) -> dict[str, Tensor]:
    """The tensor of each stage, as a student would get it who had made just these mistakes."""
    rows, length, width = x.shape
    size, positions = width // layer.heads, torch.arange(length)

    def split(y: Tensor) -> Tensor:
        if "interleaved" in mistakes:
            return y.view(rows, length, size, -1).permute(0, 3, 1, 2)
        return (
            y.view(rows, -1, length, size) if "split" in mistakes else split_heads(y, layer.heads)
        )

    def turn(y: Tensor) -> Tensor:
        if not layer.relative or "unturned" in mistakes:
            return y
        order = torch.arange(size)
        order = order.view(2, -1).T.flatten() if "halves" in mistakes else order
        turned = layer.relative.turn(
            y[..., order], -positions if "backwards" in mistakes else positions
        )
        return turned[..., order.argsort()]

    assert layer.key
    q, k, v = turn(split(layer.query(x))), split(layer.key(x)), split(layer.value(x))
    if "queries only" not in mistakes:
        k = turn(k)
    if "values too" in mistakes:
        v = turn(v)
    divisors = {"unscaled": 1, "by d": size, "by width": width**0.5}
    scores = k @ q.mT if "swapped" in mistakes else q @ k.mT
    scores = scores / next(
        (divisors[mistake] for mistake in mistakes if mistake in divisors), size**0.5
    )
    ahead = positions - positions[:, None]
    hidden = ahead >= 0 if "diagonal" in mistakes else ahead > 0
    if not layer.causal or "no mask" in mistakes:
        hidden = torch.zeros_like(hidden)
    if "past" in mistakes:
        hidden = hidden.T
    axis = -1
    if "down" in mistakes:
        axis = -2
    elif "across heads" in mistakes:
        axis = 1
    if "mask after" in mistakes:
        weights = scores.softmax(axis).masked_fill(hidden, 0)
    else:
        weights = scores.masked_fill(hidden, 0 if "zeros" in mistakes else -torch.inf).softmax(axis)
    mixed = weights @ (split(x) if "inputs" in mistakes else v)
    joined = mixed.reshape(x.shape) if "join" in mistakes else join_heads(mixed)
    stages = q, k, v, scores, weights, mixed, joined, layer.output(joined)
    return dict(zip(_STAGES, stages, strict=True))


@torch.no_grad()
def compare(trial: Trial, request: Request) -> Comparison | None:
    """Compare a student's layer with the built-in one, as far as its code runs.

    None if it agrees so far, but is not finished.
    """
    if (exercise := request.definition.exercise) not in EXERCISES:
        said = f'there is no exercise "{exercise}". {did_you_mean(exercise, EXERCISES)}'
        raise PluginError.at(request.definition, None, said)
    heads = request.settings.get("heads", 1)
    if not (isinstance(heads, int) and heads > 0 and trial.width % heads == 0):
        return None
    layer, x = reference_attention(exercise, trial.width, heads), trial.input(2, _LENGTH)
    weights, own = layer.state_dict(), trial.module.state_dict()
    if missing := [n for n in weights if n not in own or own[n].shape != weights[n].shape]:
        name = missing[0].partition(".")[0]
        return Comparison(
            verdict=f"To be compared, it must keep self.{name} = nn.Linear(width, width)."
        )
    trial.module.load_state_dict(weights, strict=False)
    trial.module.eval()
    context, yours = Context(tensors={}), dict[str, Tensor]()
    context.show("output", layer(x, context))
    context.show("joined", join_heads((context.tensors or {})[".mixed"]))
    theirs = {name: (context.tensors or {})[f".{own}"] for name, own in _STAGES.items()}
    with suppress(PluginError):
        yours["output"] = trial(x, yours)
    reached = [name for name in _STAGES if name in yours]
    if not reached or _are_close(yours[last := reached[-1]], theirs[last]):
        agrees = Comparison(
            verdict="Agrees with the built-in layer on the same weights.", agrees=True
        )
        return agrees if "output" in yours else None
    stage = next(name for name in reached if not _are_close(yours[name], theirs[name]))
    guesses = (mistakes for count in (1, 2) for mistakes in combinations(KNOWN_MISTAKES, count))
    mistakes = next(
        (s for s in guesses if _are_close(yours[last], stages_with_mistakes(layer, x, s)[last])), ()
    )
    return _difference(
        stage, yours[stage], theirs[stage], [KNOWN_MISTAKES[mistake] for mistake in mistakes]
    )


def _are_close(yours: Tensor, theirs: Tensor) -> bool:
    """Whether two tensors agree. A single head needs no axis of its own."""
    return yours.squeeze(1).shape == theirs.squeeze(1).shape and torch.allclose(
        yours.squeeze(1).float(), theirs.squeeze(1), rtol=1e-4, atol=1e-4, equal_nan=True
    )


def _difference(stage: str, yours: Tensor, theirs: Tensor, mistakes: list[str]) -> Comparison:
    """Describe the first stage that differs, with both maps of the head that differs most."""
    verdict = f"The first stage that differs from the built-in layer: {stage}."
    if yours.dim() < 2 or yours.squeeze(1).shape != theirs.squeeze(1).shape:
        wanted = tuple(theirs.squeeze(1).shape)
        shapes = (
            f"For 2 examples of {_LENGTH} tokens its shape is {tuple(yours.shape)}, not {wanted}."
        )
        return Comparison(verdict=f"{verdict} {shapes}")
    yours, theirs = (each[0].float().reshape(-1, *each.shape[-2:]) for each in (yours, theirs))
    head = int((yours - theirs).nan_to_num(1e9).abs().sum(dim=(1, 2)).argmax())
    return Comparison(
        verdict=" ".join([verdict, *mistakes]),
        stage=f"{stage}, head {head + 1}" if len(yours) > 1 else stage,
        yours=yours[head].nan_to_num(torch.nan, torch.nan, torch.nan).tolist(),
        built_in=theirs[head].tolist(),
    )
