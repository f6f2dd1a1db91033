"""Variants with another kind of task, in which not every model can race as it is.

Such a model stays out of that race, and a *stand-in* takes its place there: a copy that is fitted
to the task, and runs in no other race. Both are ordinary models, with `only_in`.
"""

from collections.abc import Iterator

from explorer.spec import edits, fit, limits
from explorer.spec.experiment import Experiment, Variant, task_with
from explorer.spec.lineage import models_in
from explorer.spec.model import AUGMENTATIONS, Model
from explorer.spec.problems import BadInputError
from explorer.spec.shape import Shape
from explorer.spec.task import TaskSpec
from explorer.tasks.registry import task_of


def shape_of_task(task: TaskSpec) -> Shape | None:
    """None while its settings are impossible."""
    try:
        return None if task.problem() else task_of(task).shape
    except BadInputError:
        return None


def has_other_kind(experiment: Experiment, variant: Variant) -> bool:
    return bool(variant.task.get("kind", experiment.task.kind) != experiment.task.kind)


def other_shape(experiment: Experiment, variant: Variant) -> Shape | None:
    """That of the variant's task, if that is of another kind and can be trained on."""
    if not has_other_kind(experiment, variant):
        return None
    try:
        task = task_with(experiment.task, variant.task)
    except BadInputError:
        return None
    return None if task.own_model else shape_of_task(task)


def with_stand_ins(experiment: Experiment, race: str = "", model: str = "") -> Experiment:
    """For every variant and model, or for those named. Raises `BadInputError` if a race is emptied.

    A model only stays out if no copy of it would fit, or if there is no room for one.
    """
    for variant, shape in _other_races(experiment, race):
        had_models = bool(models_in(experiment, variant.name))
        for index, each in enumerate(experiment.models):
            if model in ("", each.name) and each.runs_in(variant.name):
                experiment = _with_stand_in(experiment, index, variant.name, shape)
        if had_models and not models_in(experiment, variant.name):
            raise BadInputError(
                f'No model can race in "{variant.name}" as it is. A fitted copy needs a model that '
                f"starts from its seed, and room among the {limits.MODELS} models."
            )
    return experiment


def without_stand_ins(experiment: Experiment, race: str = "") -> Experiment:
    """Undo `with_stand_ins`. A stand-in that has been edited is the user's own, and stays."""
    for variant, shape in _other_races(experiment, race):
        models, parents = list(experiment.models), _parents(experiment)
        for model in experiment.models:
            if model.runs_in(variant.name) or not model.runs_in(experiment.race_name):
                continue
            fitted = _fitted(model, shape)
            if _stays(model, fitted, shape):
                continue  # it was kept out by the user
            copies = [x for x in models if x.races == (variant.name,) and x.name not in parents]
            copy = next((x for x in copies if fitted and _is_alike(x, fitted)), None)
            if copy:
                models.remove(copy)
            models[models.index(model)] = in_races(experiment, model, {*model.races, variant.name})
        experiment = experiment.but(models=models)
    return experiment


def in_races(experiment: Experiment, model: Model, wanted: set[str]) -> Model:
    """A model of every race names none, so that it joins later ones too."""
    every = race_names(experiment)
    races = [name for name in every if name in wanted]
    if races == every:
        return model.but(only_in="")
    return model.but(only_in=races if races[1:] else races[0])


def race_names(experiment: Experiment) -> list[str]:
    return [experiment.race_name, *(variant.name for variant in experiment.variants)]


def _other_races(experiment: Experiment, race: str) -> Iterator[tuple[Variant, Shape]]:
    for variant in experiment.variants:
        if race in ("", variant.name) and (shape := other_shape(experiment, variant)):
            yield variant, shape


def _parents(experiment: Experiment) -> set[str]:
    return {x.start.model for x in experiment.models if x.start and x.start.is_in_experiment}


def _with_stand_in(experiment: Experiment, index: int, race: str, shape: Shape) -> Experiment:
    model = experiment.models[index]
    fitted = _fitted(model, shape)
    if _stays(model, fitted, shape):
        return experiment
    others = set(model.races or race_names(experiment)) - {race}
    if not others:  # it races nowhere else, so it can be fitted itself
        return edits.put(experiment, ("models", index), fitted or model)
    experiment = edits.put(experiment, ("models", index), in_races(experiment, model, others))
    if not fitted or len(experiment.models) >= limits.MODELS:
        return experiment
    name = f"{model.name[:40]}{_what_differs(model, fitted, shape)}"
    return edits.add_model(experiment, fitted.but(name=name, only_in=race))


def _fitted(model: Model, shape: Shape) -> Model | None:
    """The nearest model that can do the task without peeking. None if there is no such model."""
    if model.start and model.start.pretrained:
        return model if shape.writes else None
    if model.start or model.weights:  # whose weights were made for another task
        return None
    unknown = {f"augment_{x}": False for x in AUGMENTATIONS if x not in shape.augmentations}
    fitted = fit.adapted_to_task(model.but(**unknown), shape)
    if fit.sees_next_token(fitted, shape):
        fitted = fit.made_causal(fitted)
    is_same_kind = [x.kind for x in fitted.layers] == [x.kind for x in model.layers]
    return fitted if is_same_kind else None


def _stays(model: Model, fitted: Model | None, shape: Shape) -> bool:
    """A patch's size does no harm on sequences."""
    return fitted == (model if shape.grid else model.but(patch=0))


def _is_alike(one: Model, other: Model) -> bool:
    own = {name: getattr(one, name) for name in ("name", "colour", "visible", "only_in")}
    return one == other.model_copy(update=own)


def _what_differs(model: Model, fitted: Model, shape: Shape) -> str:
    """The end of a stand-in's name."""
    if fitted.decoder and not model.decoder:
        return " + decoder"
    if model.decoder and not fitted.decoder:
        return ", no decoder"
    if fit.sees_next_token(model, shape):
        return ", causal"
    if fitted.readout != model.readout:
        return f", {fitted.readout} read-out"
    return ", fitted"
