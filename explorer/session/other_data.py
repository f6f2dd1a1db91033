"""The data with which a trained model could go on, in the settings that suit that model."""

from contextlib import suppress
from typing import Any

from explorer.files.importing import DataFile, read_data
from explorer.spec.experiment import task_with
from explorer.spec.problems import BadInputError
from explorer.spec.run import Entrant
from explorer.spec.task import TASKS, FromFile, OnPictures, TaskSpec
from explorer.tasks.kinds.table import TableSpec
from explorer.tasks.kinds.text import TextSpec
from explorer.tasks.registry import task_of
from explorer.tasks.text import Text

_SHARED_SETTINGS = ("symbols", "letters")


def built_in_texts(parent: Entrant) -> list[TaskSpec]:
    """Those that it was not trained on. A decoder's encoder would read a text's answers."""
    if parent.model.decoder or isinstance(parent.task, OnPictures):
        return []
    texts: list[TaskSpec] = [
        TextSpec(corpus="names", tokens="characters"),
        TextSpec.model_validate({"corpus": "stories", "tokens": "words"} | _cut_as(parent)),
        TableSpec.model_validate({"corpus": "story_questions", "targets": "answer"}),
    ]
    own = vars(parent.task)
    return [x for x in texts if own.get("contents") or vars(x)["corpus"] != own.get("corpus")]


def other_tasks(parent: Entrant) -> list[TaskSpec]:
    """One of each kind that needs no file, as like the parent's task as its settings allow."""
    if parent.model.reads_own_files:  # which reads only text
        return []
    kinds = (
        kind
        for kind, spec in TASKS.items()
        if kind not in (parent.task.kind, "pretrained")
        and not issubclass(spec, FromFile)
        and issubclass(spec, OnPictures) == isinstance(parent.task, OnPictures)
    )
    tasks = [_task_like(parent.task, kind) for kind in kinds]
    # Only a decoder writes sequences. Whether a plug-in's task has them is slow to find out.
    return [x for x in tasks if parent.model.decoder or x.version or not task_of(x).sequence]


def _task_like(old: TaskSpec, kind: str) -> TaskSpec:
    task = task_with(old, {"kind": kind})
    wanted = {name: x for name, x in old if name in _SHARED_SETTINGS}
    if not task_of(old).writes:  # some weights belong to a position
        wanted["length"] = task_of(old).shape.length
    for name, value in wanted.items():
        with suppress(BadInputError):
            if not (task.version or (changed := task_with(task, {name: value})).problem()):
                task = changed
    return task


def choices_for(parent: Entrant, data: DataFile, given: dict[str, Any]) -> dict[str, Any]:
    """A model that writes reads a file in its own kind of tokens, and a table as prompts."""
    if not task_of(parent.task).writes:
        return {}
    is_table = read_data(data, given).settings.get("kind") == "table"
    return {"targets": "answer"} if is_table else _cut_as(parent)


def _cut_as(parent: Entrant) -> dict[str, Any]:
    task = task_of(parent.task)
    return {"tokens": task.vocabulary.kind} if isinstance(task, Text) else {}
