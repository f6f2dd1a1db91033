"""From a task's spec to the task."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from explorer.spec.task import TaskSpec
from explorer.tasks import lookups, next_token, sequences
from explorer.tasks.rule import Rule
from explorer.tasks.sentence import Sentence
from explorer.tasks.table import Table
from explorer.tasks.task import Task

AnyTask = Task[TaskSpec]

_TASKS: dict[str, Callable[[Any], AnyTask]] = {
    "lookup": lookups.Lookup,
    "recall": lookups.Recall,
    "questions": lookups.Questions,
    "reverse": sequences.Reverse,
    "sort": sequences.Sort,
    "shift": sequences.Shift,
    "first": sequences.First,
    "parity": sequences.Parity,
    "majority": sequences.Majority,
    "motif": sequences.Motif,
    "add": sequences.Add,
    "induction": next_token.Induction,
    "copy": next_token.Copy,
    "sentence": Sentence,
    "rule": Rule,
    "table": Table,
}


@lru_cache(maxsize=64)
def task_of(spec: TaskSpec) -> AnyTask:
    """Raises `BadInputError` for a rule or a table that cannot be read."""
    return _TASKS[spec.kind](spec)
