"""Patching a pretrained model, where running all of it for each piece would take minutes.

Nothing before the first differing token can differ, and nothing below a patch. So each pass starts
at the patched layer, with the keys and values of the shared beginning from a cache.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from explorer.analysis.history import Floats
from explorer.analysis.questions import Patched, PatchExample
from explorer.layers.context import Context
from explorer.nets.hooks import Patch
from explorer.training.loaded_model import LoadedModel
from explorer.training.progress import InParts

_SPANS = 16  # of a stream's positions; in a longer text, neighbours are patched together
_TOKENS_AT_ONCE = 128


@torch.inference_mode()
def patch_by_blocks(loaded: LoadedModel, question: PatchExample) -> InParts[Patched]:
    model, length = loaded.spec.model, len(question.example)
    end = int(loaded.task.one(np.array(question.example)).at[0, question.answer]) + 1
    first, second = (torch.tensor([x[:end]])[:, :, 0] for x in (question.example, question.second))
    shared = [*(first == second)[0, :-1].tolist(), False].index(False)
    passes = _Passes(loaded, first, second, shared)
    answers = int(passes.wanted.argmax()), int(passes.start.argmax())
    if torch.equal(first, second) or torch.equal(passes.wanted, passes.start):
        return Patched(answers, {}, {}, 1)
    # Among 50,000 logits, the difference as a whole would be mostly about unlikely tokens.
    direction = (difference := passes.wanted - passes.start) - difference.mean()
    if by_lead := answers[0] != answers[1]:
        direction = torch.zeros_like(direction)
        direction[answers[0]], direction[answers[1]] = 1, -1
    direction /= direction @ difference

    even = np.linspace(0, end - shared, min(_SPANS, end - shared) + 1).round().astype(np.int64)
    spans = list(pairwise(np.unique([*even, 1, end - shared - 1]).tolist()))
    streams = {name: np.zeros(length, dtype=np.float32) for name in model.milestones}
    heads = {
        name: np.zeros(x.heads, dtype=np.float32) for name, x in model.attention_layers.items()
    }
    for values in (*(each[shared:end] for each in streams.values()), *heads.values()):
        values[:] = np.inf

    def so_far() -> Patched:
        copies = ({name: x.copy() for name, x in each.items()} for each in (streams, heads))
        return Patched(answers, next(copies), next(copies), max(b - a for a, b in spans), by_lead)

    def fill(values: Floats, tensor: str, pieces: list[tuple[int, int]]) -> Iterator[Patched]:
        rows = max(1, _TOKENS_AT_ONCE // (end - shared))
        for part in (pieces[at : at + rows] for at in range(0, len(pieces), rows)):
            shares = (passes.patched(tensor, part) - passes.start) @ direction
            for (start, stop), share in zip(part, shares.tolist(), strict=True):
                values[start:stop] = share
            yield so_far()

    for name in reversed(model.streams):  # the last layers are the quickest, and often the answer
        if name in streams:
            yield from fill(streams[name][shared:], f"{name}.output", spans)
        if name in heads:
            pieces = [(head, head + 1) for head in range(len(heads[name]))]
            yield from fill(heads[name], f"{name}.mixed", pieces)
    return so_far()


class _Passes:
    """Of both texts from their first difference on, and of the second with a patch."""

    def __init__(self, loaded: LoadedModel, first: Tensor, second: Tensor, shared: int) -> None:
        self._loaded, self._shared, self._cache = loaded, shared, dict[str, Tensor]()
        if shared:
            loaded.network.encode(first[:, :shared], replace(loaded.context(), cache=self._cache))
        self._sources, self._own = dict[str, Tensor](), dict[str, Tensor]()
        self.wanted = self._whole(first[:, shared:], self._sources)
        self.start = self._whole(second[:, shared:], self._own)

    def _context(self, rows: int, tensors: dict[str, Tensor] | None = None) -> Context:
        cache = {name: kept.expand(rows, -1, -1, -1) for name, kept in self._cache.items()}
        context = self._loaded.context(tensors, ".output", ".mixed")
        return replace(context, cache=cache, offset=self._shared)

    def _whole(self, tokens: Tensor, tensors: dict[str, Tensor]) -> Tensor:
        return self._read_out(self._loaded.network.encode(tokens, self._context(1, tensors)))[0]

    def _read_out(self, stream: Tensor) -> Tensor:
        logits: Tensor = self._loaded.network.readout(stream[:, -1:], None, Context())[:, 0]
        return logits

    def patched(self, tensor: str, pieces: list[tuple[int, int]]) -> Tensor:
        """The logits, in a row for each range of the tensor's positions or heads."""
        streams, (part, _, own) = self._loaded.spec.model.streams, tensor.rpartition(".")
        source, context = self._sources[tensor], self._context(len(pieces))
        places = torch.arange(source.shape[1])
        chosen = torch.stack([(start <= places) & (places < stop) for start, stop in pieces])
        chosen = chosen.view(*chosen.shape, *[1] * (source.dim() - 2))
        below = streams.index(part) - (own == "mixed")  # the last stream that is not run again
        x = self._own[f"{streams[below]}.output"].expand(len(pieces), -1, -1)
        if own == "mixed":  # silenced heads stay silent
            context.replacements[tensor] = Patch(source, chosen, context.replacements.get(tensor))
        else:
            x = Patch(source, chosen)(x)
        for index, block in list(enumerate(self._loaded.network.layers))[below:]:
            context.layer = f"layers.{index}"
            x = block(x, context)
            for name in ("keys", "values"):  # no further token follows
                (context.cache or {}).pop(f"{context.layer}.{name}", None)
        return self._read_out(x)
