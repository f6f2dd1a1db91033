"""Activation patching: run a second example with one piece taken from the first.

The result is the share of the difference between their logits that comes back: the patched
logits' move, projected on that difference. A decoder's earlier answers are held at what it wrote
for the first example, so that only the input differs.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from explorer.analysis.history import Floats
from explorer.analysis.questions import Patched, PatchExample
from explorer.nets.hooks import Patch
from explorer.spec.model import in_decoder
from explorer.spec.problems import BadInputError
from explorer.tasks.task import Batch, Ints
from explorer.training.loaded_model import LoadedModel, to_numpy
from explorer.training.probes.example import forward
from explorer.training.probes.patching_by_blocks import patch_by_blocks
from explorer.training.progress import InParts

_BUDGET = 4 * 10**10  # of `Cost.work`, about two seconds
_MOST_OVER = 5  # times the budget
_ROUNDING = 1e-5  # equal rows of one batch may differ in their last digits, by this share


@dataclass(frozen=True)
class _Piece:
    """A range along the first axis after the rows: positions of a stream, or heads."""

    tensor: str
    start: int
    end: int


@torch.inference_mode()
def patch(loaded: LoadedModel, question: PatchExample) -> Patched | InParts[Patched]:
    model = loaded.spec.model
    if model.pretrained:
        return patch_by_blocks(loaded, question)
    first, sources = forward(loaded, question.example)
    second = Batch(np.array([question.second]), first.targets, first.at)
    logits = [sources["readout.logits"][0], loaded.logits(second)[0]]
    wanted, start = (_centred(each[question.answer]) for each in logits)
    answers = int(wanted.argmax()), int(start.argmax())
    noise = _ROUNDING * float(wanted.norm())
    if not float((difference := wanted - start).norm()) > 10 * noise:
        return Patched(answers, {}, {}, 1)

    pieces = _pieces(loaded, first, second, question.answer)
    moves = _centred(_patched(loaded, second, sources, pieces, question.answer)) - start
    moves[moves.norm(dim=1) < noise] = 0
    shares = to_numpy(moves @ difference / difference.square().sum())
    found: dict[str, Floats] = {}
    for piece, share in zip(pieces, shares, strict=True):
        blank = np.zeros(sources[piece.tensor].shape[1], dtype=np.float32)
        found.setdefault(piece.tensor, blank)[piece.start : piece.end] = share
    return Patched(
        answers,
        {name: found[f"{name}.output"] for name in model.streams},
        {name: found[f"{name}.mixed"] for name in model.attention_layers},
        max(piece.end - piece.start for piece in pieces),
    )


def _centred(logits: Tensor) -> Tensor:
    """Adding one number to all logits changes no probability, so it is no difference."""
    return logits - logits.mean(dim=-1, keepdim=True)


def _pieces(loaded: LoadedModel, first: Batch, second: Batch, answer: int) -> list[_Piece]:
    """Each head, and each position of each stream; neighbours together if that takes too long."""
    model = loaded.spec.model
    affordable = _BUDGET // loaded.cost(first).work
    spans = max(1, (affordable - len(model.heads)) // len(model.streams))
    differing = np.flatnonzero((first.tokens[0] != second.tokens[0]).any(axis=1))
    pieces = [_Piece(f"{layer}.mixed", head, head + 1) for layer, head in model.heads]
    for name in model.streams:
        if in_decoder(name):
            edges = _edges(first.at.shape[1], spans, [answer])
        else:
            edges = _edges(first.tokens.shape[1], spans, [*differing[:2], first.at[0, answer]])
        pieces += [_Piece(f"{name}.output", *span) for span in pairwise(edges.tolist())]
    if len(pieces) > _MOST_OVER * affordable:
        raise BadInputError("this model is too large to patch. Use fewer layers, heads or tokens.")
    return pieces


def _edges(length: int, spans: int, alone: Sequence[int]) -> Ints:
    """Where the spans begin and end. The positions that matter most are never joined to others."""
    even = np.linspace(0, length, min(spans, length) + 1).round().astype(np.int64)
    return np.unique([*even, *alone, *(position + 1 for position in alone)])


def _patched(
    loaded: LoadedModel,
    second: Batch,
    sources: dict[str, Tensor],
    pieces: list[_Piece],
    answer: int,
) -> Tensor:
    """The logits of the second example, in one row for each piece."""
    found, done = [], 0
    for chunk in loaded.chunks(second[np.zeros(len(pieces), dtype=np.int64)]):
        context, patches = loaded.context(), dict[str, Patch]()
        for row, piece in enumerate(pieces[done : done + len(chunk)]):
            if piece.tensor not in patches:
                source = sources[piece.tensor]
                shape = len(chunk), source.shape[1], *[1] * (source.dim() - 2)
                patches[piece.tensor] = Patch(source, source.new_zeros(shape, dtype=torch.bool))
            patches[piece.tensor].chosen[row, piece.start : piece.end] = True
        for name, each in patches.items():  # silenced heads stay silent
            context.replacements[name] = replace(each, first=context.replacements.get(name))
        found.append(loaded.logits(chunk, context)[:, answer].clone())
        done += len(chunk)
    return torch.cat(found)
