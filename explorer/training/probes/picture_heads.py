"""What a head can do on a picture: its roles there, its reach, and where it usually looks."""

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from explorer.analysis.history import Floats
from explorer.analysis.questions import HeadHabits, MeasureHabits
from explorer.spec.layers import steps_apart
from explorer.spec.patches import PatchGrid
from explorer.spec.problems import BadInputError
from explorer.spec.scene import FINDS_THE_ANSWER, NEIGHBOURS
from explorer.tasks.data import held_out
from explorer.tasks.pictures.covering import as_pictures
from explorer.tasks.task import Batch
from explorer.training.loaded_model import LoadedModel, to_numpy

Cells = NDArray[np.bool_]


def patterns_on_picture(loaded: LoadedModel, example: Batch, grid: PatchGrid) -> dict[str, Cells]:
    """For each description, the (query, key) cells that fit it in a layer that reads this grid."""
    apart, (rows, columns) = steps_apart(grid), grid.places().T
    among_patches = {
        "itself": apart == 0,
        NEIGHBOURS: apart == 1,
        "same row": (rows[:, None] == rows) & (apart > 0),
        "same column": (columns[:, None] == columns) & (apart > 0),
    }
    patterns = {name: np.pad(cells, (grid.first, 0)) for name, cells in among_patches.items()}
    if grid.class_token:
        positions = np.arange(grid.length)
        patterns["class token"] = (positions == 0) & (positions[:, None] > 0)
    task = as_pictures(loaded.task)
    if task.cells:
        sources = np.zeros((grid.length, grid.length), dtype=np.bool_)
        queries = grid.cell_positions(task.cells)
        for answer, token in np.argwhere(task.holds_answer(example.row(0))).tolist():
            sources[queries[answer], grid.position_of(token, task.grid)] = True
        patterns[FINDS_THE_ANSWER] = sources
    return patterns


def mean_reach(weights: Floats, grid: PatchGrid) -> Floats:
    """For each head of (rows, heads, queries, keys): how many pixels away a patch looks.

    It is the distance between the middles of two patches, averaged with the attention weights
    (Dosovitskiy et al., 2021). The class token lies nowhere, so only the weight on patches counts.
    """
    middles = grid.places() * grid.side
    distances = np.linalg.norm(middles[:, None] - middles, axis=2).astype(np.float32)
    on_patches = weights[:, :, grid.first :, grid.first :]
    by_query = (on_patches * distances).sum(axis=3) / np.maximum(on_patches.sum(axis=3), 1e-30)
    reach: Floats = by_query.mean(axis=(0, 2))
    return reach


def habits_on_pictures(loaded: LoadedModel, question: MeasureHabits, grid: PatchGrid) -> HeadHabits:
    """Patches have no vocabulary, so its queries and keys are the places."""
    if loaded.task.has_open_end:
        raise BadInputError("habits are means over a task's own pictures, and this has none.")
    batch, tensors = next(loaded.chunks(held_out(loaded.spec.task))), dict[str, Tensor]()
    name = f"{question.layer}.weights"
    loaded.logits(batch, loaded.context(tensors, name))
    places = [grid.name(position) for position in range(grid.length)]
    mean = to_numpy(tensors[name][:, question.head].mean(dim=0))
    return HeadHabits(places, places, mean, None, len(batch))
