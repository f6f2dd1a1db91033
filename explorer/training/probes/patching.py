"""Activation patching: run a second example with one piece taken from the first.

The result is the share of the difference between their logits that comes back. Where the two get
different answers, only the lead of the one over the other counts (Wang et al., 2022), since among
many classes the whole difference is mostly about unlikely ones. A decoder's earlier answers are
held at what it wrote for the first example, so that only the input differs.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from explorer.analysis.questions import PatchExample, PatchingResult
from explorer.layers.context import Context
from explorer.nets.hooks import Patch
from explorer.spec import fit, size
from explorer.spec.model import in_decoder
from explorer.spec.patches import PatchGrid
from explorer.tasks.pictures.covering import as_pictures, squares_of
from explorer.tasks.task import Batch, Ints
from explorer.training.loaded_model import LoadedModel, to_numpy
from explorer.training.progress import InParts, counted

_BUDGET = 4 * 10**10  # of `Cost.work`, about two seconds
_LEAST_SPANS = 16  # of a stream's positions, however long that takes
_ROWS, _TOKENS = 16, 128  # a pass may always take so many: it reads all weights, however few it has
_ROUNDING = 1e-5  # equal rows of one batch may differ in their last digits, by this share


@dataclass(frozen=True)
class _Piece:
    """Some of a part's heads ("mixed"), or of the positions of its "output"."""

    part: str
    kind: str
    places: list[int]

    @property
    def tensor(self) -> str:
        return f"{self.part}.{self.kind}"


@torch.inference_mode()
def patch(loaded: LoadedModel, question: PatchExample) -> InParts[PatchingResult]:
    model, passes = loaded.spec.model, _Passes(loaded, question)
    answers = int(passes.wanted.argmax()), int(passes.start.argmax())
    difference, noise = passes.wanted - passes.start, _ROUNDING * float(passes.wanted.abs().max())
    direction = difference - difference.mean()  # adding one number to all logits changes nothing
    if not float(direction.norm()) > 10 * noise:
        return PatchingResult(answers, {}, {}, 1)
    lead = torch.zeros_like(difference)
    one, other = question.between or answers
    lead[one] += 1
    lead[other] -= 1
    by_lead = abs(float(lead @ difference)) > 100 * noise
    if question.between and not by_lead:
        return PatchingResult(answers, {}, {}, 1)
    direction = lead if by_lead else direction / direction.norm()

    pieces = passes.pieces()
    result = PatchingResult(
        answers,
        {name: np.zeros(passes.length_of(name), dtype=np.float32) for name in model.probed_streams},
        {name: np.zeros(x.heads, dtype=np.float32) for name, x in model.attention_layers.items()},
        max(len(piece.places) for piece in pieces),
        (float(lead @ passes.wanted), float(lead @ passes.start)) if by_lead else None,
        question.between,
    )

    def enter(piece: _Piece, share: float) -> None:
        if piece.kind == "mixed":
            result.heads[piece.part][piece.places] = share
        else:
            result.streams[piece.part][passes.shared :][piece.places] = share

    for piece in pieces:
        enter(piece, np.inf)
    for chunk in passes.chunks(pieces):
        moves = (passes.patched(chunk) - passes.start) @ direction
        moves[moves.abs() < noise] = 0
        for piece, share in zip(chunk, to_numpy(moves / (difference @ direction)), strict=True):
            enter(piece, share)
        yield lambda: result
    return result


class _ReadOnlyCache(dict[str, Tensor]):
    """No further token follows a pass, so it need keep nothing."""

    def __setitem__(self, name: str, tensor: Tensor) -> None:
        pass


class _Passes:
    """Both examples' passes, and the second's with patches. What cannot differ is not run again.

    That is all below a patch. In a model that does not look ahead, it is also the beginning that
    the examples share, and nothing after the answer matters.
    """

    def __init__(self, loaded: LoadedModel, question: PatchExample) -> None:
        self._loaded, self._answer, self._length = loaded, question.answer, len(question.example)
        model, task = loaded.spec.model, loaded.task
        self._is_quick = question.quick or task.shape.grid is not None
        first = loaded.free_running(task.one(np.array(question.example)))
        second = Batch(np.array([question.second]), first.targets, first.at)
        self.answers, self.shared = first.at.shape[1], 0
        self._cache: dict[str, Tensor] | None = None
        if not (model.decoder or task.shape.cells):  # the other answers need not be read out
            only = np.s_[:, question.answer, None]
            first, second = (Batch(x.tokens, x.targets[only], x.at[only]) for x in (first, second))
            self._answer = 0
        self._rows = loaded.rows_at_once(first)
        shape = size.shape_at_length(task.shape, len(question.example))
        if not (model.decoder or task.pooled or shape.grid) and fit.can_cache(model, shape):
            first, second = self._from_first_difference(first, second)
        self._first, self._second = first, second
        self._sources, self._own = dict[str, Tensor](), dict[str, Tensor]()
        self.wanted = loaded.logits(first, self._context(1, self._sources))[0, self._answer]
        self.start = loaded.logits(second, self._context(1, self._own))[0, self._answer]

    def _from_first_difference(self, first: Batch, second: Batch) -> list[Batch]:
        """The examples from there to the answer. The tokens before go into the cache."""
        last = int(first.at[0, 0])
        same = (first.tokens[0, :last] == second.tokens[0, :last]).all(axis=1)
        self.shared = [*same.tolist(), False].index(False)
        if self.shared:
            self._cache = {}
            beginning = self._loaded.tensor(first.tokens[:, : self.shared])
            self._loaded.network.encode(
                beginning, replace(self._loaded.context(), cache=self._cache)
            )
        return [
            Batch(each.tokens[:, self.shared : last + 1], each.targets, each.at - self.shared)
            for each in (first, second)
        ]

    def _context(self, rows: int, tensors: dict[str, Tensor] | None = None) -> Context:
        context = self._loaded.context(tensors, ".output", ".mixed")
        if self._cache is not None:
            context.offset = self.shared
            context.cache = _ReadOnlyCache(
                {name: kept.expand(rows, *kept.shape[1:]) for name, kept in self._cache.items()}
            )
        return context

    def length_of(self, stream: str) -> int:
        if grid := self._loaded.spec.model.grid_after(stream, self._loaded.task.shape):
            return grid.length
        return self.answers if in_decoder(stream) else self._length

    def pieces(self) -> list[_Piece]:
        """Each head, and each position of each stream; neighbours together if that takes too long.

        The last layers come first, since they are the quickest and often hold the answer.
        """
        model, first = self._loaded.spec.model, self._first
        affordable = _BUDGET // self._loaded.cost(first).work - len(model.heads)
        spans = max(_LEAST_SPANS, affordable // len(model.probed_streams))
        if not self._is_quick:
            spans = max(self._length, self.answers)
        pieces = []
        for name in reversed(model.streams):
            if name in model.probed_streams:
                pieces += [_Piece(name, "output", places) for places in self._groups(name, spans)]
            if layer := model.attention_layers.get(name):
                pieces += [_Piece(name, "mixed", [head]) for head in range(layer.heads)]
        return pieces

    def _groups(self, stream: str, most: int) -> list[list[int]]:
        """The positions of a stream that are patched together."""
        first, task = self._first, self._loaded.task
        if grid := self._loaded.spec.model.grid_after(stream, task.shape):
            return _squares(grid, squares_of(as_pictures(task)).side, most)
        if in_decoder(stream):
            edges = _edges(self.answers, most, [self._answer])
        else:
            differing = np.flatnonzero((first.tokens[0] != self._second.tokens[0]).any(axis=1))
            edges = _edges(first.tokens.shape[1], most, [*differing[:2], first.at[0, self._answer]])
        return [list(range(*span)) for span in pairwise(edges.tolist())]

    def chunks(self, pieces: list[_Piece]) -> Iterator[list[_Piece]]:
        """The pieces to patch, in groups that one forward pass can take."""
        rows = max(self._rows, min(_ROWS, _TOKENS // self._first.tokens.shape[1]))
        for start in counted(range(0, len(pieces), rows), "part"):
            yield pieces[start : start + rows]

    def patched(self, pieces: list[_Piece]) -> Tensor:
        """The second example's logits, in one row for each piece. The last piece lies lowest."""
        context, patches = self._context(len(pieces)), dict[str, Patch]()
        for row, piece in enumerate(pieces):
            if piece.tensor not in patches:
                source = self._sources[piece.tensor]
                shape = len(pieces), source.shape[1], *[1] * (source.dim() - 2)
                chosen = source.new_zeros(shape, dtype=torch.bool)
                silence = context.replacements.get(piece.tensor)  # silenced heads stay silent
                patches[piece.tensor] = Patch(source, chosen, silence)
            patches[piece.tensor].chosen[row, piece.places] = True
        context.replacements.update(patches)
        batch = self._second[np.zeros(len(pieces), dtype=np.int64)]
        if self._loaded.spec.model.decoder:
            return self._loaded.logits(batch, context)[:, self._answer]
        return self._from_below(pieces[-1], batch, context)[:, self._answer]

    def _from_below(self, lowest: _Piece, batch: Batch, context: Context) -> Tensor:
        """The logits of a pass that begins at the last stream which no patch has changed."""
        network, streams = self._loaded.network, self._loaded.spec.model.streams
        skipped = streams.index(lowest.part) - (1 if lowest.kind == "mixed" else 0)
        context.layer = streams[skipped]
        x = self._own[f"{context.layer}.output"].expand(len(batch), -1, -1)
        x = context.show("output", x)
        for name in streams[skipped + 1 :]:
            context.layer = name
            x = network.get_submodule(name)(x, context)
        context.layer = "readout"
        logits: Tensor = network.readout(x, self._loaded.tensor(batch.at), context)
        return logits


def _edges(length: int, spans: int, alone: Sequence[int]) -> Ints:
    """Where the spans begin and end. The positions that matter most are never joined to others."""
    even = np.linspace(0, length, min(spans, length) + 1).round().astype(np.int64)
    return np.unique(np.clip([*even, *alone, *(position + 1 for position in alone)], 0, length))


def _squares(grid: PatchGrid, least_side: int, most: int) -> list[list[int]]:
    """A picture's tokens in at most so many squares, and the class token alone.

    Tokens smaller than the task's usual patch are joined, since one pixel alone says little.
    """
    step = max(1, least_side // grid.side)
    while (coarse := grid.coarser(step)).rows * coarse.columns > most:
        step += 1
    holders = np.array([coarse.position_of(position, grid) for position in range(grid.length)])
    return [np.flatnonzero(holders == square).tolist() for square in range(coarse.length)]
