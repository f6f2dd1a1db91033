"""Giving an experiment another task, with its models fitted to it."""

from explorer.analysis.other_races import (
    has_other_kind,
    shape_of_task,
    with_stand_ins,
    without_stand_ins,
)
from explorer.spec import fit
from explorer.spec.experiment import Experiment
from explorer.spec.model import AUGMENTATIONS, Model
from explorer.spec.shape import Shape
from explorer.spec.task import TASKS, TaskSpec


def with_task_kind(experiment: Experiment, kind: str) -> Experiment:
    """Another kind starts from its own defaults."""
    if kind == experiment.task.kind:
        return experiment
    return with_task(experiment, TASKS[kind].model_validate({}))


def with_task(experiment: Experiment, task: TaskSpec) -> Experiment:
    """Test sets, variants and augmentations were about the old kind, so they go with it."""
    if task.kind == experiment.task.kind:
        return _with_task(experiment, task)
    return with_stand_ins(_with_task(without_stand_ins(experiment), task))


def _with_task(experiment: Experiment, task: TaskSpec) -> Experiment:
    first = [] if experiment.models or task.own_model else [_first_model(task)]
    changed = experiment.but(task=task, models=[*experiment.models, *first])
    if task.kind != experiment.task.kind:
        plain = {f"augment_{name}": False for name in AUGMENTATIONS}
        changed = changed.but(
            tests=(),
            variants=[v for v in experiment.variants if not v.task or "kind" in v.task],
            models=[model.but(**plain) for model in changed.models],
        )
    if task.own_model or not (shape := shape_of(changed)):  # the models wait for the next task
        return changed
    after = bool((before := shape_of(experiment)) and before.sequence)
    elsewhere = {x.name for x in changed.variants if has_other_kind(changed, x)}

    def stays(model: Model) -> bool:
        return bool(model.start or (model.races and elsewhere.issuperset(model.races)))

    return changed.but(
        models=[
            model if stays(model) else fit.adapted_to_task(model, shape, after_sequences=after)
            for model in changed.models
        ]
    )


def _first_model(task: TaskSpec) -> Model:
    """A small model for an experiment that has none, because it only looked at a published one."""
    attention = {"kind": "attention", "causal": task.kind in ("text", "induction")}
    layers = [attention, {"kind": "mlp"}]
    return Model.model_validate({"name": "Transformer", "position": "learned", "layers": layers})


def shape_of(experiment: Experiment) -> Shape | None:
    """The shape of the experiment's task; None while the task's settings are impossible."""
    return shape_of_task(experiment.task)
