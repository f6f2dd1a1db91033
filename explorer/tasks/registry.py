"""From a task's spec to the task. `spec.task.TASKS` lists the kinds."""

import sys
from functools import lru_cache

from explorer.spec.task import TaskSpec
from explorer.tasks.task import Task


@lru_cache(maxsize=512)  # a sweep goes round its 256 cells once for each seed
def task_of(spec: TaskSpec) -> Task[TaskSpec]:
    """Made by the first `Task` class that is defined in the same file as the spec.

    Raises `BadInputError` for a rule or a table that cannot be read.
    """
    home = type(spec).__module__
    classes = (x for x in vars(sys.modules[home]).values() if isinstance(x, type))
    own = next(x for x in classes if issubclass(x, Task) and x.__module__ == home)
    return own.of(spec)
