"""From a task's spec to the task. `spec.task.TASKS` lists the kinds."""

import sys
from functools import lru_cache

from explorer.spec.lent import LentNames
from explorer.spec.task import TaskSpec
from explorer.tasks.lending import names_of, with_names_of_start
from explorer.tasks.task import Task


@lru_cache(maxsize=512)  # a sweep goes round its 256 cells once for each seed
def task_of(spec: TaskSpec) -> Task[TaskSpec]:
    """Made by the first `Task` class that is defined in the same file as the spec.

    Raises `BadInputError` for a rule or a table that cannot be read.
    """
    home = type(spec).__module__
    classes = (x for x in vars(sys.modules[home]).values() if isinstance(x, type))
    own = next(x for x in classes if issubclass(x, Task) and x.__module__ == home)
    task = own.of(spec)
    if spec.start_names and not (task.prepared or task.writes):  # those see to it themselves
        return with_names_of_start(task, spec.start_names)
    return task


@lru_cache(maxsize=512)
def names_to_lend(spec: TaskSpec) -> LentNames:
    return names_of(task_of(spec))
