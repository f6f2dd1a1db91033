"""Which model starts from which, and the layers that come with a start."""

from explorer.spec.constructions import constructed_model
from explorer.spec.experiment import Experiment, task_with
from explorer.spec.fields import did_you_mean
from explorer.spec.model import Model
from explorer.spec.pretrained import PretrainedVit
from explorer.spec.problems import BadInputError, Problem

# All other settings describe the network, and come with the start unless `layers` are given.
OWN_SETTINGS = (
    *("name", "colour", "visible", "only_in", "training", "changes", "votes"),
    *("dropout", "augment_shift", "augment_mirror", "augment_shuffle"),
    *("start", "found_start", "frozen", "lora", "new_tokens", "start_positions", "weights"),
)
NETWORK_SETTINGS = tuple(name for name in Model.model_fields if name not in OWN_SETTINGS)
_BLANK = Model.model_construct(layers=())


def parent_of(experiment: Experiment, model: Model, variant: str) -> tuple[Model, str] | None:
    """The model whose end this one starts from in a race, and the variant in which that trains.

    Raises `BadInputError` if there is no such model or race.
    """
    if not (model.start and model.start.is_in_experiment):
        return None
    models = {each.name: each for each in experiment.models}
    variants = {experiment.race_name: ""} | {each.name: each.name for each in experiment.variants}
    name, race = model.start.model, model.start.race
    if name not in models:
        others = [other for other in models if other != model.name]
        message = (
            f'it starts from "{name}", but there is no such model. {did_you_mean(name, others)}'
        )
        raise _refusal(experiment, model, ("start", "model"), message)
    if race and race not in variants:
        message = (
            f'it starts in "{race}", but there is no such race. {did_you_mean(race, variants)}'
        )
        raise _refusal(experiment, model, ("start", "race"), message)
    return models[name], variants[race] if race else variant


def models_in(experiment: Experiment, variant: str) -> list[Model]:
    """Those that run in a race. Raises `BadInputError` if one names no race, or none is left."""
    races = [experiment.race_name, *(each.name for each in experiment.variants)]
    for model in experiment.models:
        for race in model.races:
            if race not in races:
                message = f'there is no race "{race}". {did_you_mean(race, races)}'
                raise _refusal(experiment, model, ("only_in",), message)
    name = variant or experiment.race_name
    racing = [model for model in experiment.models if model.runs_in(name)]
    if not (racing or variant):
        message = f'no model is left in the main race, "{name}". Let this one run in every race.'
        raise _refusal(experiment, experiment.models[0], ("only_in",), message)
    return racing


def ancestors(experiment: Experiment, model: Model) -> list[Model]:
    """The model that it starts from, the one which that starts from, and so on.

    Raises `BadInputError` if they go round in a circle.
    """
    line = [model]
    while parent := parent_of(experiment, line[-1], ""):
        names = [each.name for each in line]
        if parent[0].name in names:
            circle = " starts from ".join([*names[names.index(parent[0].name) :], parent[0].name])
            message = (
                f"its start depends on itself: {circle}. Let one of them start from its seed, or "
                "from a file."
            )
            raise _refusal(experiment, parent[0], ("start",), message)
        line.append(parent[0])
    return line[1:]


def with_layers_of_start(experiment: Experiment, model: Model, variant: str = "") -> Model:
    """The model as it is built in a race. Raises `BadInputError` if its start has no layers."""
    if not model.start:
        return model
    if model.start.constructed:
        source: Model | None = _constructed(experiment, model, variant)
    elif ancestors(experiment, model) and (parent := parent_of(experiment, model, variant)):
        source = with_layers_of_start(experiment, *parent)
    elif not model.found_start or model.found_start.absence:
        reason = model.found_start.absence if model.found_start else "its start has not been read."
        raise _refusal(experiment, model, ("start",), reason)
    else:
        source = model.found_start.model and with_layers_of_start(
            experiment, model.found_start.model
        )
    if isinstance(source, PretrainedVit):
        message = f'{source.why_it_is_no_start} Make it the model of the task "pretrained".'
        raise _refusal(experiment, model, ("start",), message)
    if model.layers or model.decoder:
        if source and source.reads_own_files:
            message = f"{model.start_name} brings its own layers. Remove these."
            raise _refusal(experiment, model, ("layers",), message)
        return model
    if not source:
        return model  # a file of weights alone
    for name in NETWORK_SETTINGS:
        if getattr(model, name) not in (getattr(_BLANK, name), getattr(source, name)):
            message = (
                f"{name} comes with the start, where it is {getattr(source, name)}. Remove it, or "
                "give the model layers of its own."
            )
            raise _refusal(experiment, model, (name,), message)
    if source.lora and model.lora not in (0, source.lora):
        message = (
            f"its start has adapters of rank {source.lora}, which come with it and go on training. "
            "Remove lora, or start from a model without adapters."
        )
        raise _refusal(experiment, model, ("lora",), message)
    own = {name: getattr(model, name) for name in OWN_SETTINGS}
    return source.model_copy(update=own | {"lora": model.lora or source.lora})


def _constructed(experiment: Experiment, model: Model, variant: str) -> Model:
    """The layers of a constructed start, which follow from the sizes of the race's task."""
    assert model.start
    if model.layers or model.decoder:
        message = "a constructed start brings its own layers. Remove these."
        raise _refusal(experiment, model, ("layers",), message)
    changes = next((each.task for each in experiment.variants if each.name == variant), {})
    try:
        return constructed_model(model.start.constructed, task_with(experiment.task, changes))
    except BadInputError as error:
        context = f'in "{variant}", ' if variant else ""
        raise _refusal(experiment, model, ("start",), f"{context}{error}") from None


def as_built(experiment: Experiment, model: Model) -> Model:
    """As `with_layers_of_start`, for showing a draft: a faulty start leaves the model as it is."""
    try:
        return with_layers_of_start(experiment, model)
    except BadInputError:
        return model


def _refusal(
    experiment: Experiment, model: Model, where: tuple[str, ...], message: str
) -> BadInputError:
    names = [each.name for each in experiment.models]
    return BadInputError.of([Problem(("models", names.index(model.name), *where), message)], names)
