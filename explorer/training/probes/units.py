"""What the hidden units of a per-token MLP respond to, measured over held-out examples."""

import numpy as np
import torch
from torch import Tensor

from explorer.analysis.questions import MeasureUnits, UnitTables
from explorer.spec.problems import BadInputError
from explorer.tasks.data import held_out
from explorer.training.loaded_model import LoadedModel, to_numpy


@torch.inference_mode()
def units(loaded: LoadedModel, question: MeasureUnits) -> UnitTables:
    """Only answers that need exactly one token besides their own are counted."""
    task, tensors = loaded.task, dict[str, Tensor]()
    if task.shape.grid:
        raise BadInputError("units are tabled by two tokens' names, and patches have none.")
    batch, name = next(loaded.chunks(held_out(loaded.spec.task))), f"{question.layer}.hidden"
    loaded.logits(batch, loaded.context(tensors, name))
    hidden, symbols = to_numpy(tensors[name]), len(task.fields[0])

    counts, answers = np.zeros((symbols, symbols)), np.full((symbols, symbols), -1)
    sums = np.zeros((hidden.shape[2], symbols, symbols))
    for index in range(len(batch)):
        tokens = batch.row(index)
        needs = task.needs(tokens)
        for answer in np.flatnonzero(batch.scored[index]):
            own = batch.at[index, answer]
            others = np.setdiff1d(np.flatnonzero(needs[answer]), own)
            if len(others) == 1:
                row, column = tokens[own, 0], tokens[others[0], 0]
                target = batch.targets[index, answer]
                is_settled = not counts[row, column] or answers[row, column] == target
                answers[row, column] = target if is_settled else -1
                counts[row, column] += 1
                sums[:, row, column] += hidden[index, own]

    means = sums / np.where(counts > 0, counts, np.nan)
    overall = sums.sum(axis=(1, 2)) / max(1, counts.sum())
    spread = np.nansum(counts * (means - overall[:, None, None]) ** 2, axis=(1, 2))
    order = np.argsort(-spread, kind="stable")
    return UnitTables(order, means[order].astype(np.float32), answers)
