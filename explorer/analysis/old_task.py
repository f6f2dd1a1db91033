"""What a model's start was trained on, which is measured throughout to show what it forgets."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from explorer.analysis.new_rows import numbers_among
from explorer.spec.pretrained import PretrainedModel
from explorer.spec.run import RunSpec
from explorer.spec.task import TaskSpec
from explorer.tasks.data import held_out
from explorer.tasks.lending import names_of
from explorer.tasks.published import PublishedLanguage
from explorer.tasks.registry import task_of
from explorer.tasks.task import Batch, Ints

OLD_MEASURES = ("old_loss", "old_accuracy")
# What a published model was trained on is not at hand, so this stands in for it.
ORDINARY_ENGLISH = (
    "The town lies where the river meets the sea, and for most of its history it lived by fishing. "
    "When the railway arrived, visitors began to come for the summer, and several hotels were "
    "built along the beach. Today about twelve thousand people live there. Many of them work in "
    "the city, which is an hour away by train. The old market is still held every Saturday "
    "morning, and the council has promised to repair the harbour wall before the winter."
)
_MOST_TOKENS = 128  # of that passage


@dataclass(frozen=True)
class OldTask:
    """Either a `batch` or `why_not` is given."""

    batch: Batch | None = None  # its held-out examples, numbered as the run's own are
    why_not: str = ""  # why it cannot be measured
    is_own: bool = False  # whether the run goes on with that very task
    is_text: bool = False
    is_stand_in: bool = False  # whether the batch is the passage of ordinary English


def old_task(run: RunSpec) -> OldTask | None:
    """None if the run's weights were never trained before it."""
    holder, model = run, run.model
    while holder.parent and not holder.parent_step and holder.parent.model.start:
        holder = holder.parent  # which has only handed on its own start
    start, found = holder.model.start, holder.model.found_start
    if not start or start.constructed or run.task.own_model:
        return None
    if holder.parent:
        return _in_tokens_of(run.task, holder.parent.task)
    source = model if isinstance(model, PretrainedModel) else found and found.tokens
    if found and isinstance(found.task, TaskSpec) and source:
        return _in_tokens_of(run.task, found.task.with_tokens_of(source).with_patch(model.patch))
    if model.reads_own_files:
        return _ordinary_english(run.task)
    return OldTask(
        why_not=f"{holder.model.start_name} brings none of the data that it was trained on. To see "
        "what is forgotten, train that model in this experiment, and start from it."
    )


def task_left_behind(run: RunSpec) -> OldTask | None:
    """The old task, if the run trains on something else and so may forget it."""
    old = old_task(run) if run.training.steps else None
    return None if old and old.is_own and run.training.objective == "examples" else old


def forgetting_measure(run: RunSpec) -> str:
    """The measure that best shows what it forgets; empty if there is none."""
    old = task_left_behind(run)
    if not old or old.why_not:
        return ""
    return "old_loss" if old.is_text else "old_accuracy"


def old_task_note(run: RunSpec) -> str:
    """A sentence, if the task that it leaves behind is not measured."""
    old = task_left_behind(run)
    return f"The old task is not measured: {old.why_not}" if old and old.why_not else ""


@lru_cache(maxsize=64)
def _in_tokens_of(spec: TaskSpec, old_spec: TaskSpec) -> OldTask:
    if spec.with_own_tokens() == old_spec.with_own_tokens():
        return OldTask(held_out(spec), is_own=True, is_text=task_of(spec).writes)
    own, old, batch = task_of(spec), task_of(old_spec), held_out(old_spec)
    if not names_of(own).has_form_of(names_of(old)) or own.shape.grid != old.shape.grid:
        return OldTask(why_not="its inputs or answers have another form than the new ones.")
    tokens, targets = batch.tokens, _renumbered(batch.targets, old.classes, own.classes)
    if not own.shape.grid:
        fields = [
            _renumbered(tokens[:, :, index], names, own.fields[index])
            for index, names in enumerate(old.fields)
        ]
        tokens = np.stack(fields, axis=2)
    if ((tokens < 0) != (batch.tokens < 0)).any() or ((targets >= 0) != batch.scored).any():
        return OldTask(why_not="it has tokens that this model has not kept.")
    return OldTask(Batch(tokens, targets, batch.at), is_text=old.writes)


def _renumbered(numbers: Ints, names: tuple[str, ...], known: tuple[str, ...]) -> Ints:
    """Padding stays −1, and a name that is not known becomes that."""
    if names == known:
        return numbers
    renumbered: Ints = np.append(numbers_among(names, known), -1)[numbers]
    return renumbered


@lru_cache(maxsize=16)
def _ordinary_english(spec: TaskSpec) -> OldTask:
    task = task_of(spec)
    if not isinstance(task, PublishedLanguage) or task.absence:
        return OldTask(why_not="the published model is not on this machine.")
    row = np.array([task.start, *task.encode(ORDINARY_ENGLISH)][: min(task.context, _MOST_TOKENS)])
    batch = Batch(row[None, :-1, None], row[None, 1:], np.arange(len(row) - 1)[None])
    return OldTask(batch, is_text=True, is_stand_in=True)
