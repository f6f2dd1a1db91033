"""Format 1 kept each snapshot as one vector, with its weights in the network's order."""

import numpy as np

from explorer.analysis.history import Floats
from explorer.analysis.starts import shapes_of
from explorer.files.recorded_weights import MisfitError, Tensors, average_count, named_tensors
from explorer.spec.run import RunSpec
from explorer.spec.weights import count


def with_names(vectors: Tensors, spec: RunSpec) -> Tensors:
    """Raises `MisfitError`, or what the readers do if the file is damaged."""
    unread, parameters = dict(vectors), count(shapes_of(spec))

    def take(name: str, *rows: int) -> Floats:
        array = unread.pop(name)
        if array.shape != (*rows, parameters) or array.dtype != np.float32:
            raise MisfitError(f'"{name[:80]}" is not the {parameters:,} numbers of its model')
        return array

    checkpoint = None
    if "weights" in unread:
        checkpoint = take("weights"), take("optimiser", average_count(spec))
    snapshots = {int(name.removeprefix("snapshot.")): take(name) for name in list(unread)}
    return named_tensors(spec, snapshots, checkpoint)
