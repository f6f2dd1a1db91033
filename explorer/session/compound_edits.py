"""Edits that take more than setting one value, so that one click leaves a sensible experiment."""

from functools import partial
from pathlib import Path
from typing import Any

from explorer.analysis.diagnoses import Remedy
from explorer.analysis.other_races import with_stand_ins
from explorer.analysis.other_task import shape_of, with_task
from explorer.analysis.tuning_defaults import with_adapters_ready
from explorer.files.data_files import put_and_forget_contents
from explorer.files.opening import with_files_read
from explorer.files.recorded_data import with_recorded_data
from explorer.hub.catalogue import title_of
from explorer.session import variant_edits
from explorer.session.reward_edits import with_suited_reward
from explorer.spec import edits, fit, limits, size
from explorer.spec.experiment import Experiment, task_with
from explorer.spec.lineage import as_built
from explorer.spec.match import match_size
from explorer.spec.model import Model
from explorer.spec.problems import BadInputError, Problem, Where
from explorer.spec.start import Start
from explorer.spec.task import TASKS, Sized, TaskSpec
from explorer.spec.weight_edits import with_start
from explorer.tasks.kinds.table import TableSpec

_CORPUS_TOKENS = {"names": "characters", "stories": "words"}
_GUESSED_CUTS = ("targets", "tokens", "target_tokens", "length", "vocabulary")


def set_value(experiment: Experiment, where: Where, value: Any) -> Experiment:
    if where == ("task", "kind"):
        return change_task(experiment, value)
    # No number changes which models fit, and a slider must not wait for its task to be made.
    if where[0] == "variants" and where[2:3] == ("task",) and type(value) not in (int, float):
        edit = partial(_set_value, where=where, value=value)
        return variant_edits.with_models_following(experiment, int(where[1]), edit)
    return _set_value(experiment, where, value)


def _set_value(experiment: Experiment, where: Where, value: Any) -> Experiment:
    changed = put_and_forget_contents(experiment, where, value)
    if where[-1] == "file" or "start" in where:
        changed = with_files_read(changed, Path.cwd())
    if where[-2:] == ("training", "objective") and value == "reward":
        changed = with_suited_reward(changed, where[:-1])
    if where == ("task", "targets"):
        changed = with_task(experiment, changed.task)
        if value == "answer":
            changed = changed.but(
                models=[x if x.start else fit.made_causal(x) for x in changed.models]
            )
    if where[0] == "models" and where[2:] == ("lora",):
        changed = with_adapters_ready(experiment, changed, int(where[1]))
    is_races_corpus = where[-2:] == ("task", "corpus") and where[0] != "tests"
    if is_races_corpus and value not in (None, edits.value_at(experiment, where)):
        changed = edits.put(changed, (*where[:-1], "tokens"), _CORPUS_TOKENS[value])
    return changed


def choose_start(experiment: Experiment, index: int, start: Start | None) -> Experiment:
    """A file that cannot be started from is refused, so that the model keeps its layers."""
    changed = with_files_read(with_start(experiment, index, start), Path.cwd())
    held_start = changed.models[index].found_start
    if held_start and held_start.absence:
        raise BadInputError.of([Problem(("start",), held_start.absence)])
    return changed


def add_published_model(experiment: Experiment, name: str) -> Experiment:
    """Add a frozen model under its own title. `name` is its name on the hub."""
    added = edits.add_model(experiment, Model(name=title_of(name), layers=()))
    return choose_start(added, len(experiment.models), Start(pretrained=name))


def change_task(experiment: Experiment, kind: str) -> Experiment:
    """Switch to another kind of task, with its defaults. Choosing Text again drops the file."""
    if kind == experiment.task.kind and not (kind == "text" and vars(experiment.task)["file"]):
        return experiment
    return with_task(experiment, TASKS[kind].model_validate({}))


def use_data(experiment: Experiment, task: TaskSpec) -> Experiment:
    """Race the experiment's own models on an imported task."""
    if has_fixed_task(experiment):
        raise BadInputError("This lesson has fixed its task. Start a new race for other data.")
    if isinstance(task, TableSpec) and task.targets != "answer":
        # What was guessed suits models without a start. One that writes needs answers.
        unguessed = {name: TableSpec.model_fields[name].default for name in _GUESSED_CUTS}
        tried = with_task(experiment, task.but(**unguessed))
        if isinstance(tried.task, TableSpec) and tried.task.targets == "answer":
            return tried
    return with_task(experiment, task)


def use_pictures_in(experiment: Experiment, where: Where, pictures: TaskSpec) -> Experiment:
    """Give a test set or a variant the imported pictures. `where` is its table of settings."""
    names = ("contents", *pictures.data_origin)
    read = {name: value for name, value in pictures if name in names and value}
    own = {name: x for name, x in edits.value_at(experiment, where).items() if name not in names}
    return set_value(experiment, where, own | read)


def split_anew(experiment: Experiment) -> Experiment:
    """Drop a recording's prepared data, so that its models train again on today's split."""
    return with_recorded_data(experiment, None)


def has_fixed_task(experiment: Experiment) -> bool:
    lesson = experiment.lesson
    return bool(lesson and (lesson.challenge or "task" in lesson.hide))


def add_suited_model(experiment: Experiment, model: Model) -> Experiment:
    """On a text it is made causal, and for sequences it gets a decoder."""
    if shape := shape_of(experiment):
        model = fit.made_causal(model) if shape.writes else fit.adapted_to_task(model, shape)
    added = edits.add_model(experiment, model)
    return with_stand_ins(added, model=added.models[-1].name)


def match_sizes(experiment: Experiment, index: int) -> Experiment:
    """Resize the other models to the parameter count of this one. Given weights fix a size."""
    if (shape := shape_of(experiment)) is None:
        raise BadInputError("Sizes depend on the task. Mend its settings first.")
    chosen = experiment.models[index]
    wanted = size.total(as_built(experiment, chosen), shape).parameters
    models = [
        model
        if model is chosen or model.start or model.weights
        else match_size(model, shape, wanted)
        for model in experiment.models
    ]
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
    changes = {task.size_field: _doubled(experiment, task)} if isinstance(task, Sized) else {}
    return variant_edits.with_variant(experiment, changes)


def _doubled(experiment: Experiment, task: Sized) -> int:
    most = edits.setting_at(experiment, ("task", task.size_field)).most or limits.LENGTH
    return min(2 * task.size, int(most))


def _named_after_new_layer(experiment: Experiment, index: int, before: Model) -> Experiment:
    """Or "Dense" would win a race only because it has been given attention."""
    old = {layer.kind for layer in before.named_layers.values()}
    added = [x for x in experiment.models[index].named_layers.values() if x.kind not in old]
    if not (added and old):
        return experiment
    wanted = f"{before.name[:40]} + {added[0].short or added[0].title}"
    name = edits.free_name(wanted, (model.name for model in experiment.models))
    return edits.rename(experiment, ("models", index), name)


def with_remedy(experiment: Experiment, remedy: Remedy, name: str, variant: str = "") -> Experiment:
    """For the model of that name. A setting of the task is changed where its race gets it from."""
    if (index := experiment.index_of(name)) is None:
        raise BadInputError(f'There is no longer a model "{name}".')
    before = experiment.models[index]
    experiment = edits.put(experiment, ("models", index), dict(before) | remedy.model)
    experiment = _named_after_new_layer(experiment, index, before)
    for place, race in enumerate(experiment.variants):
        if race.name == variant and remedy.task:
            return edits.put(experiment, ("variants", place, "task"), race.task | remedy.task)
    return experiment.but(task=task_with(experiment.task, remedy.task))
