"""Refusing a run whose step this machine has no memory for, before it takes one."""

import psutil

from explorer.hub.catalogue import megabytes
from explorer.spec import memory, size
from explorer.spec.problems import BadInputError
from explorer.spec.run import RunSpec
from explorer.tasks.registry import task_of


def require_free_memory(spec: RunSpec) -> None:
    """For a run whose network is already in memory. Raises `BadInputError` with what would fit."""
    model, shape = spec.model, task_of(spec.task).shape
    if spec.training.device != "cpu" or not spec.training.steps:
        return
    room = psutil.virtual_memory().available + size.BYTES * size.total(model, shape).parameters
    if (needed := memory.bytes_needed(model, shape, spec.training.batch)) > room:
        raise BadInputError(
            f"a step would need about {megabytes(needed)} of memory, and {megabytes(room)} are "
            f"free. {memory.how_to_fit(model, shape, room)} Closing other programs helps too."
        )
