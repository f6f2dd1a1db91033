"""Influence on a picture: how much each answer changes when a part of the picture is covered.

This is the occlusion test of Zeiler and Fergus (2014).
"""

from collections.abc import Iterator

import numpy as np
from torch import Tensor

from explorer.analysis.history import Floats
from explorer.tasks.pictures.covering import as_pictures, covered, covers_for, squares_of
from explorer.tasks.task import Batch
from explorer.training.loaded_model import LoadedModel, to_numpy
from explorer.training.progress import counted

_ROUNDING = 1e-5  # equal rows of two batches may differ in their last digits, which is no influence
_PART = 4 * 10**9  # of `Cost.work` between two pauses, unless one pass is more


def influence_so_far(loaded: LoadedModel, batch: Batch, unchanged: Tensor) -> Iterator[Floats]:
    """(answers, squares), again after each few covers. NaN where none has been yet.

    A square has the mean total variation of the covers that hide it.
    """
    task = as_pictures(loaded.task)
    squares, pixels, covers = squares_of(task), task.pixels_of(batch.tokens[0]), covers_for(task)
    sums, counts = np.zeros((len(unchanged), squares.length)), np.zeros(squares.length)
    rows = max(1, min(loaded.rows_at_once(batch), _PART // loaded.cost(batch).work))
    yield np.full(sums.shape, np.nan, dtype=np.float32)
    for start in counted(range(0, len(covers), rows), "cover"):
        boxes = covers[start : start + rows]
        pictures = np.stack([covered(task, pixels, box) for box in boxes])
        moves = np.zeros((len(boxes), len(unchanged)))
        if (differs := (pictures != pixels).any(axis=(1, 2, 3))).any():
            same = batch[np.zeros(differs.sum(), dtype=np.int64)]
            logits = loaded.logits(Batch(task.tokens_of(pictures[differs]), same.targets, same.at))
            moves[differs] = to_numpy((logits.softmax(dim=-1) - unchanged).abs().sum(dim=-1) / 2)
        moves[moves < _ROUNDING] = 0
        for box, move in zip(boxes, moves, strict=True):
            top, left, bottom, right = (edge // squares.side for edge in box)
            hidden = squares.as_map(np.arange(squares.length))[top:bottom, left:right].ravel()
            sums[:, hidden] += move[:, None]
            counts[hidden] += 1
        yield np.minimum(sums / np.where(counts > 0, counts, np.nan), 1).astype(np.float32)
