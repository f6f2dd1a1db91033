"""Whether the cache changes what a model predicts."""

import numpy as np

from explorer.analysis.questions import CacheDifference
from explorer.spec.problems import BadInputError
from explorer.training.generation import cache_difference
from explorer.training.loaded_model import LoadedModel


def difference(loaded: LoadedModel, question: CacheDifference) -> float:
    if loaded.task.shape.grid:
        raise BadInputError("a picture is read all at once, so its model keeps no cache.")
    return cache_difference(loaded, np.array(question.example, dtype=np.int64))
