"""The names that a task lends, and a generated task with the names of a start beside its own."""

from copy import copy

from explorer.spec.lent import LentNames
from explorer.spec.task import TaskSpec
from explorer.tasks.task import Task


def names_of(task: Task[TaskSpec]) -> LentNames:
    grid = task.shape.grid
    return LentNames.model_construct(
        fields=task.fields,
        classes=task.classes,
        length=task.shape.length,
        pooled=task.pooled,
        sequence=task.sequence,
        patches=(grid.height, grid.width, grid.channels, grid.side) if grid else None,
    )


def with_names_of_start(race: Task[TaskSpec], start: LentNames) -> Task[TaskSpec]:
    """The same examples in the same numbers, for a model that keeps all its start's rows."""
    names = names_of(race).with_those_of(start)
    task = copy(race)
    task.fields, task.classes = names.fields, names.classes
    if race.generates and (names.fields, names.classes) != (race.fields, race.classes):
        # Its answers are read again as tokens, so both need one numbering.
        task.classes = tuple(dict.fromkeys([*names.fields[0], *names.classes]))
        task.fields = (task.classes,)
    del vars(task)["shape"]
    # No input with one of the start's other tokens has a right answer, so none is made or typed.
    vars(task).update(parse=race.parse, alternative_tokens=race.alternative_tokens)
    return task
