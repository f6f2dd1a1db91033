"""Generating token by token, with a cache of what each layer has made of the earlier ones."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from explorer.analysis.costs import is_large
from explorer.layers.context import Context
from explorer.spec import fit
from explorer.tasks.task import PAD, UNSCORED, Batch, Ints
from explorer.training.loaded_model import LoadedModel
from explorer.training.progress import counted

PIECE = 64  # tokens of a long prompt that a large model reads at once, to spare memory


def read_into_cache(
    loaded: LoadedModel, tokens: Sequence[int], context: Context, known: int = 0
) -> None:
    """One text's tokens, of which the context's cache has the first so many."""
    for start in range(known, len(tokens), PIECE):
        piece = loaded.tensor(np.array([tokens[start : start + PIECE]]))
        loaded.network.encode(piece, replace(context, tensors=None, offset=start))


class Predictor:
    """The logits of the next token, for rows that grow.

    Only the new tokens are computed, as long as each row begins as it did the time before. A model
    that looks ahead has no cache, since each new token changes what it makes of the earlier ones.
    """

    def __init__(self, loaded: LoadedModel, *, cached: bool = True) -> None:
        self._loaded, self._context = loaded, loaded.context()
        self._cached = cached and fit.can_cache(loaded.spec.model, loaded.task.shape)
        self._shares_prompt = self._cached and is_large(loaded.spec.model, loaded.task.shape)
        self._seen: Ints = np.empty((0, 0), dtype=np.int64)

    @property
    def kept(self) -> int:
        """The numbers in the cache, for each row."""
        return sum(tensor[0].numel() for tensor in (self._context.cache or {}).values())

    def after(self, rows: Ints) -> Tensor:
        """(rows, length) tokens, or with fields, give (rows, classes)."""
        loaded, known = self._loaded, self._seen.shape[1]
        goes_on = known < rows.shape[1] and np.array_equal(rows[:, :known], self._seen)
        if not (self._cached and goes_on):
            self._context, known = replace(self._context, cache={} if self._cached else None), 0
        is_shared = not known and (rows == rows[0]).all() and len(rows) * rows.shape[1] > PIECE
        if self._shares_prompt and is_shared:  # all rows begin alike, which is read only once
            read_into_cache(loaded, rows[0, :-1].tolist(), self._context)
            known, everyone = rows.shape[1] - 1, torch.zeros(len(rows), dtype=torch.long)
            self._context = self._context.select_rows(everyone)
        self._context.offset, self._seen = known, rows.copy()
        new = loaded.tensor(rows[:, known:])
        at = new.new_full((len(new), 1), new.shape[1] - 1)
        logits: Tensor = loaded.network(new, at, None, self._context)[:, 0]
        return logits

    def keep_rows(self, going: np.typing.NDArray[np.bool_]) -> None:
        """The others have ended."""
        self._seen = self._seen[going]
        self._context = self._context.select_rows(self._loaded.tensor(going))


@torch.inference_mode()
def continuation(loaded: LoadedModel, batch: Batch, *, cached: bool = True) -> Ints:
    """Next-token answers, each from the prompt and the model's own earlier answers alone.

    The prompt ends at a row's first scored answer.
    """
    answers = np.full_like(batch.targets, UNSCORED)
    started = np.cumsum(batch.scored, axis=1) > 0
    lengths = (batch.tokens[:, :, 0] != PAD).sum(axis=1)
    if loaded.spec.model.decoder:
        return _through_decoder(loaded, batch, started, lengths)
    most = loaded.rows_at_once(batch)
    for start in range(0, len(batch), most):
        part, predictor = slice(start, start + most), Predictor(loaded, cached=cached)
        tokens, at, asked = batch.tokens[part].clip(min=0), batch.at[part], started[part]
        for position in counted(np.unique(at[asked]).tolist(), "writing token"):
            best = predictor.after(tokens[:, : position + 1]).argmax(dim=-1).cpu().numpy()
            rows, columns = np.nonzero(asked & (at == position))
            answers[start + rows, columns] = best[rows]
            if len(fed := rows[position + 1 < lengths[part][rows]]):
                tokens[fed, position + 1, 0] = best[fed]
    return answers


def _through_decoder(
    loaded: LoadedModel, batch: Batch, started: np.typing.NDArray[np.bool_], lengths: Ints
) -> Ints:
    """Its encoder reads the growing input anew for each token."""
    tokens, answers = batch.tokens.copy(), np.full_like(batch.targets, UNSCORED)
    for index in counted(np.flatnonzero(started.any(axis=0)).tolist(), "writing token"):
        at = batch.at[:, index]
        seen = np.arange(at.max() + 1)[None, :, None] <= at[:, None, None]
        prompt = np.where(seen, tokens[:, : at.max() + 1], PAD)
        so_far = Batch(prompt, answers[:, : index + 1], batch.at[:, : index + 1])
        best = [loaded.logits(chunk)[:, -1].argmax(dim=-1) for chunk in loaded.chunks(so_far)]
        answers[:, index] = np.where(started[:, index], torch.cat(best).cpu().numpy(), UNSCORED)
        fed = started[:, index] & (at + 1 < lengths)
        tokens[fed, at[fed] + 1, 0] = answers[fed, index]
    return answers


@torch.inference_mode()
def cache_difference(loaded: LoadedModel, tokens: Ints) -> float:
    """The most that a logit differs with the cache and without, along one input."""
    cached, plain = Predictor(loaded), Predictor(loaded, cached=False)
    prefixes = (tokens[None, :count] for count in range(1, len(tokens) + 1))
    return max(float((cached.after(rows) - plain.after(rows)).abs().max()) for rows in prefixes)
