"""Which tokens a head looks for, and what it copies, measured over held-out examples.

Measuring, and not multiplying the head's matrices with the embedding, is right for a head in any
layer and with any score. A token with several fields counts under each of them.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from explorer.analysis.questions import HeadHabits, MeasureHabits
from explorer.spec import limits
from explorer.spec.model import in_decoder
from explorer.tasks.data import held_out
from explorer.tasks.task import Batch
from explorer.training.loaded_model import LoadedModel, to_numpy
from explorer.training.probes.inside import tensors_of
from explorer.training.probes.picture_heads import habits_on_pictures


@torch.inference_mode()
def habits(loaded: LoadedModel, question: MeasureHabits) -> HeadHabits:
    model, name, head = loaded.spec.model, question.layer, question.head
    if grid := model.grid_before(name, loaded.task.shape):
        return habits_on_pictures(loaded, question, grid)
    batch, tensors = next(loaded.chunks(held_out(loaded.spec.task))), dict[str, Tensor]()
    loaded.logits(batch, loaded.context(tensors))
    query_names, queries = _entries(loaded, batch, answers=in_decoder(name))
    key_names, keys = _entries(loaded, batch, answers=not model.keys_are_tokens(name))

    seen = (tensors[f"{name}.logits"][:, head] > -torch.inf).to(keys)
    weights = (queries.mT @ tensors[f"{name}.weights"][:, head] @ keys).sum(dim=0)
    looks_for = weights / (queries.mT @ seen @ keys).sum(dim=0)

    copies = None
    if name in model.answering_streams:
        totals = (keys.mT @ tensors[f"{name}.values"][:, head]).sum(dim=0)
        values = totals / keys.sum(dim=(0, 1))[:, None]
        written = values @ tensors_of(loaded, name, tensors)["output matrix"][head].T
        readout = loaded.network.readout
        if isinstance(readout.norm, nn.LayerNorm):
            written = written - written.mean(dim=1, keepdim=True)
        if isinstance(readout.norm, nn.LayerNorm | nn.RMSNorm):
            written = written * readout.norm.weight  # its divisor would only scale the picture
        logits = written @ readout.classify.weight[: limits.DRAWN_VOCABULARY].T
        logits = logits - logits.mean(dim=1, keepdim=True)
        copies = to_numpy(logits - logits.nanmean(dim=0))
    return HeadHabits(query_names, key_names, to_numpy(looks_for), copies, len(batch))


def _entries(loaded: LoadedModel, batch: Batch, *, answers: bool) -> tuple[list[str], Tensor]:
    """The vocabulary, and (B, N, entries) with a 1 for each entry that a position holds."""
    task, most = loaded.task, limits.DRAWN_VOCABULARY
    if answers:  # each position of a decoder is given the answer before it
        names = ["start", *task.classes]
        rows = np.pad(batch.targets[:, :-1] + 1, ((0, 0), (1, 0)))[:, :, None]
    else:
        names = [name for field in task.fields for name in field]
        starts = np.cumsum([0, *task.shape.vocabulary[:-1]])
        rows = np.where(batch.tokens >= 0, batch.tokens + starts, most)
    held = functional.one_hot(loaded.tensor(rows.clip(max=most)), most + 1).sum(dim=2)
    return names[:most], held[:, :, : min(most, len(names))].float()
