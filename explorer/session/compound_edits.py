"""Edits that take more than setting one value, so that one click leaves a sensible experiment."""

from pathlib import Path
from typing import Any

from explorer.analysis.diagnoses import Diagnosis
from explorer.files.experiments import with_tables
from explorer.spec import edits, limits, size
from explorer.spec.experiment import Experiment, task_with
from explorer.spec.match import match_size
from explorer.spec.model import AUGMENTATIONS, Shape
from explorer.spec.problems import BadInputError, Where
from explorer.spec.task import Sized
from explorer.tasks.registry import task_of


def set_value(experiment: Experiment, where: Where, value: Any) -> Experiment:
    if where == ("task", "kind"):
        return change_task(experiment, value)
    changed = edits.put(experiment, where, value)
    if where[-1] == "file":  # the old file's contents must go with its name
        changed = with_tables(edits.put(changed, (*where[:-1], "contents"), ""), Path.cwd())
    return changed


def change_task(experiment: Experiment, kind: str) -> Experiment:
    """Test sets, variants and augmentations were about the old task, so they go with it."""
    if kind == experiment.task.kind:
        return experiment
    plain = {f"augment_{name}": False for name in AUGMENTATIONS}
    return experiment.but(
        task=task_with(experiment.task, {"kind": kind}),
        tests=(),
        variants=[v for v in experiment.variants if not v.task or "kind" in v.task],
        models=[model.but(**plain) for model in experiment.models],
    )


def use_table(experiment: Experiment, path: Path) -> Experiment:
    if experiment.lesson and (experiment.lesson.challenge or "task" in experiment.lesson.hide):
        raise BadInputError("This lesson has fixed its task. Start a new experiment for a table.")
    return set_value(change_task(experiment, "table"), ("task", "file"), str(path))


def shape_of(experiment: Experiment) -> Shape | None:
    """None while the task's settings are impossible."""
    try:
        return None if experiment.task.problem() else task_of(experiment.task).shape
    except BadInputError:
        return None


def match_sizes(experiment: Experiment, index: int) -> Experiment:
    """Resize the other models to the parameter count of this one."""
    if (shape := shape_of(experiment)) is None:
        raise BadInputError("Sizes depend on the task. Mend its settings first.")
    chosen = experiment.models[index]
    wanted = size.total(chosen, shape).parameters
    models = [m if m is chosen else match_size(m, shape, wanted) for m in experiment.models]
    return experiment.but(models=models)


def add_test_set(experiment: Experiment) -> Experiment:
    """The likeliest one: what the task suggests, or else longer inputs."""
    task, taken = experiment.task, [test.name for test in experiment.tests]
    options = [option for option in task.likely_tests() if option[0] not in taken]
    if isinstance(task, Sized):
        options.append(("Longer", {task.size_field: _doubled(experiment, task)}))
    name, changes = options[0] if options else ("Test", {})
    return edits.append(
        experiment, ("tests",), {"name": edits.free_name(name, taken), "task": changes}
    )


def add_variant(experiment: Experiment) -> Experiment:
    task = experiment.task
    taken = [experiment.race_name, *(variant.name for variant in experiment.variants)]
    changes = {task.size_field: _doubled(experiment, task)} if isinstance(task, Sized) else {}
    variant = {"name": edits.free_name("Larger" if changes else "Variant", taken), "task": changes}
    return edits.append(experiment, ("variants",), variant)


def _doubled(experiment: Experiment, task: Sized) -> int:
    most = edits.setting_at(experiment, ("task", task.size_field)).most or limits.LENGTH
    return min(2 * task.size, int(most))


def remedy(experiment: Experiment, name: str, diagnosis: Diagnosis) -> Experiment:
    if (index := experiment.index_of(name)) is None:
        raise BadInputError(f'There is no longer a model "{name}".')
    for field, value in diagnosis.model_changes.items():
        experiment = edits.put(experiment, ("models", index, field), value)
    return experiment.but(task=task_with(experiment.task, diagnosis.task_changes or {}))
