"""Whether the parts of an experiment fit together, decided before anything is trained."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from explorer.analysis.objectives import objective_problems
from explorer.analysis.starts import snapshot_layout, weight_problems
from explorer.spec import fit, limits, size
from explorer.spec.experiment import Experiment, task_with, training_with
from explorer.spec.layers import Cost
from explorer.spec.model import Model
from explorer.spec.pretrained import PretrainedModel
from explorer.spec.problems import BadInputError, CannotTestError, Problem
from explorer.spec.run import Entrant, RunSpec, entrants, tested_task
from explorer.spec.task import Sized, TaskSpec
from explorer.spec.weights import count
from explorer.tasks.data import held_out, tested_task_of
from explorer.tasks.published import absence_of
from explorer.tasks.registry import task_of
from explorer.tasks.scoring import TEST_ROWS


def problems(experiment: Experiment) -> list[Problem]:
    """Everything that keeps the experiment from running; empty if it can."""
    faults = [*_repeated_names(experiment), *_task_problems(experiment.task)]
    if not faults:
        faults = list(_override_problems(experiment))
    if faults:
        return faults
    try:
        racing = [each for each in entrants(experiment) if not each.task.own_model]
    except BadInputError as error:
        return list(error.problems)
    names, memory = [model.name for model in experiment.models], 0
    for entrant in racing:
        for name, layer in entrant.model.named_layers.items():
            layer.examine(entrant.model.place(name, task_of(entrant.task).shape))
    for entrant in racing:
        shape = task_of(entrant.task).shape
        index = names.index(entrant.model.name)
        obstacles = _unread_task(entrant) or fit.obstacles(
            entrant.model, shape, entrant.training.batch
        )
        for problem in obstacles or _run_problems(entrant.runs[0]):
            if not any(known.where == ("models", index, *problem.where) for known in faults):
                context = f'in "{entrant.variant}", ' if entrant.variant else ""
                faults.append(Problem(("models", index, *problem.where), context + problem.message))
        if entrant.task.version and shape.sequence and not entrant.model.decoder:
            faults.append(
                Problem(("task", "kind"), task_of(entrant.task).notes[0])
            )  # the likelier slip
        # Each run is held by its worker, as a checkpoint, and as a few snapshots.
        layout = snapshot_layout(entrant.runs[0])
        state = size.state_bytes(Cost(parameters=count(layout.shapes)), count(layout.trainable))
        memory += 3 * len(entrant.runs) * state
    if not faults and memory > limits.EXPERIMENT_MEMORY_BYTES:
        most = max(len(each.runs) for each in racing) * limits.EXPERIMENT_MEMORY_BYTES // memory
        remedy = f"Use fewer seeds: {most} would fit." if most else "Use fewer or smaller models."
        message = (
            f"all runs together would need about {memory / 1e9:,.1f} GB of memory, and the limit "
            f"is {limits.EXPERIMENT_MEMORY_BYTES / 1e9:g} GB. {remedy} Freezing more of their "
            "weights helps too."
        )
        faults.append(Problem(("training", "seeds"), message))
    return faults


def _run_problems(spec: RunSpec) -> list[Problem]:
    return [*weight_problems(spec), *objective_problems(spec)]


def _unread_task(entrant: Entrant) -> list[Problem]:
    """A published model's weights belong to its own tokens, into which only a text can be cut."""
    if not entrant.model.reads_own_files or entrant.task.published_model:
        return []
    message = (
        f'a published model reads only text, and the task is "{entrant.task.kind}". Use '
        'kind = "text", or another start.'
    )
    return [Problem(("start",), message)]


def checked(experiment: Experiment) -> Experiment:
    """The experiment itself, if it can run."""
    if faults := problems(experiment):
        raise BadInputError.of(faults, [model.name for model in experiment.models])
    return experiment


def published_models(experiment: Experiment) -> list[PretrainedModel]:
    """Those that its races look at or start from, whether or not they are on this machine."""
    return [model for each in entrants(experiment) if (model := each.task.published_model)]


def why_published_models_cannot_run(experiment: Experiment) -> dict[str, str]:
    """Why each published model that cannot run cannot, by its name on the hub or its folder."""
    return _reasons_by_source(each.task for each in entrants(experiment))


def _reasons_by_source(tasks: Iterable[TaskSpec]) -> dict[str, str]:
    needing = [(task.published_model, absence_of(task)) for task in tasks]
    return {model.source: reason for model, reason in needing if model and reason}


def require_models(runs: Iterable[RunSpec]) -> None:
    """Raise `BadInputError` if a run's published model is missing, and say how to get it."""
    if missing := _reasons_by_source(run.task for run in runs):
        from explorer.hub.folders import how_to_get

        raise BadInputError("\n".join(why + how_to_get(name) for name, why in missing.items()))


def with_models_at_hand(experiment: Experiment) -> Experiment:
    """The experiment itself, if it lacks no published model. For callers without a window."""
    require_models(each.runs[0] for each in entrants(experiment))
    return experiment


def cannot_test(model: Model, trained: TaskSpec, tested: TaskSpec) -> str:
    """Why a model trained on one task cannot run on another's examples; empty if it can."""
    try:
        held_out(trained, tested, TEST_ROWS)
    except BadInputError as error:
        return str(error)
    shape = tested_task_of(trained, tested).shape
    return cannot_take(model, trained, shape.length, shape.answers)


def lengths_tested(run: RunSpec) -> dict[str, int]:
    """Each test set's longest input as the run meets it, by name. One that is refused has none."""
    lengths = {}
    for name, tested in run.tests:
        with suppress(CannotTestError):
            lengths[name] = tested_task_of(run.task, tested).shape.length
    return lengths


def cannot_take(model: Model, trained: TaskSpec, length: int, answers: int) -> str:
    """Why a trained model cannot run on an input of this length; empty if it can."""
    shape = task_of(trained).shape
    if reason := fit.cannot_run(model, shape, length, answers):
        return reason
    cost = size.total(model, size.shape_at_length(shape, length, answers))
    if size.training_bytes(cost, 1) > limits.RUN_BYTES:
        return f"{length} positions would need too much memory"
    return ""


@lru_cache(maxsize=16)
def task_at_other_sizes(spec: TaskSpec) -> list[TaskSpec]:
    """The task from half its size to four times, wherever it exists."""
    if not isinstance(spec, Sized):
        return []
    sizes = []
    for wanted in sorted(
        {round(spec.size * times) for times in (0.5, 0.75, 1, 1.25, 1.5, 2, 3, 4)}
    ):
        with suppress(BadInputError):
            resized = tested_task(spec, {spec.size_field: wanted})
            if not any(_task_problems(resized, trained=spec)):
                sizes.append(resized)
    return sizes


def _repeated_names(experiment: Experiment) -> Iterator[Problem]:
    lists: dict[str, Sequence[str]] = {
        "models": [model.name for model in experiment.models],
        "tests": [test.name for test in experiment.tests],
        "variants": [variant.name for variant in experiment.variants],
    }
    for table, names in lists.items():
        counts: Counter[str] = Counter([experiment.race_name] if table == "variants" else [])
        for index, name in enumerate(names):
            counts[name] += 1
            if counts[name] > 1 or not name.strip():
                fault = f'"{name}" is taken' if name.strip() else "the name is blank"
                yield Problem((table, index, "name"), f"{fault}. Give each its own name.")


def _task_problems(spec: TaskSpec, *, trained: TaskSpec | None = None) -> Iterator[Problem]:
    """With a task that is `trained` on, `spec` is one of its test sets."""
    if problem := spec.problem():
        yield problem.under("task")
        return
    try:
        if trained:
            with suppress(CannotTestError):  # its score says why
                tested_task_of(trained, spec).shape  # noqa: B018
            return
        held_out(spec)
        if spec.examples > (most := limits.EXAMPLE_TOKENS // task_of(spec).shape.length):
            message = f"at this length, examples must be at most {most:,} (the limit), or 0."
            yield Problem(("task", "examples"), message)
    except BadInputError as error:
        if spec.version:  # the message has its own place, in the user's code
            yield Problem(("task", "kind"), str(error))
            return
        field = next((f for f in ("rule", "file") if hasattr(spec, f)), spec.size_field or "kind")
        source = f"{name}, " if (name := getattr(spec, "file", "")) else ""
        yield Problem(("task", field), f"{source}{error}", getattr(error, "column", None))


def _override_problems(experiment: Experiment) -> Iterator[Problem]:
    for index, model in enumerate(experiment.models):
        try:
            training_with(experiment.training, model.training)
        except BadInputError as error:
            yield from (problem.under("models", index) for problem in error.problems)
    tasks: list[TaskSpec] = [experiment.task]
    for index, variant in enumerate(experiment.variants):
        try:
            training_with(experiment.training, variant.training)
            task = task_with(experiment.task, variant.task)
            if not (faults := list(_task_problems(task))):
                tasks.append(task)
            if not (experiment.models or task.own_model):
                faults.append(Problem(("task", "kind"), "this task needs models. Add [[models]]."))
        except BadInputError as error:
            faults = list(error.problems)
        yield from (problem.under("variants", index) for problem in faults)
    for index, test in enumerate(experiment.tests):
        if experiment.task.own_model:
            yield Problem(("tests", index), "a pretrained model has no test sets. Remove it.")
        for task in (task for task in tasks if task.kind == experiment.task.kind):
            try:
                faults = list(_task_problems(tested_task(task, test.task), trained=task))
            except BadInputError as error:
                faults = list(error.problems)
            yield from (problem.under("tests", index) for problem in faults)
