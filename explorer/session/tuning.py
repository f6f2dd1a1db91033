"""The edit that lets a trained model go on with other data, in a race of its own."""

from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, Literal

from explorer.analysis.tuning_defaults import tuning_settings, with_tuning_defaults
from explorer.files.data_files import with_present_models
from explorer.files.experiments import to_data
from explorer.spec import edits, limits
from explorer.spec.adapters import linear_maps
from explorer.spec.experiment import Experiment, Variant, task_with
from explorer.spec.lineage import NETWORK_SETTINGS
from explorer.spec.memory import USUAL_RANK
from explorer.spec.model import Model
from explorer.spec.problems import BadInputError
from explorer.spec.run import Entrant, entrants
from explorer.spec.start import Start
from explorer.spec.task import TaskSpec
from explorer.spec.training import Training
from explorer.tasks.kinds.pretrained import PretrainedSpec
from explorer.tasks.registry import task_of

Trains = Literal["all", "last", "lora", "race"]
TRAINS: dict[Trains, str] = {
    "all": "All weights",
    "last": "The last layers and the read-out",
    "lora": "LoRA: small adapters beside frozen weights",
    "race": "Race these ways, and a fresh model",
}
_NAMES = {"fresh": "From scratch", "all": "All weights", "last": "Last layers", "lora": "LoRA"}
_LEAST_STEPS, _MOST_STEPS = 60, 600
_PASSES = 30  # over the training examples; more of them would only memorise
# On few examples, the higher rate memorises them sooner, and forgets far more.
_RATE_FOR_FEW, _RATE_FOR_MANY = 3e-3, 1e-2


@dataclass(frozen=True)
class Tuning:
    """A wish to go on from one model."""

    parent: Entrant
    step: int | None = None  # of the parent; its last, if absent
    data: TaskSpec | None = None  # if absent, it goes on in its own race
    trains: Trains = "all"

    @property
    def begins_an_experiment(self) -> bool:
        """A published model that is only on show has no race that the new one could join."""
        return self.parent.task.own_model is not None


def published_parent(name: str) -> Entrant:
    """A model by its name on the hub or its folder, to go on from."""
    return entrants(Experiment(task=PretrainedSpec(model=name)))[0]


def ways_to_train(parent: Entrant) -> list[Trains]:
    """What can train of a model that starts from this one, the usual way first."""
    model, shape = parent.model, task_of(parent.task).shape
    if model.lora:  # its adapters come with it
        return ["lora"]
    if model.reads_own_files:  # too large for all of it to train
        return ["lora", "last"]
    if any(linear_maps(x, model.place(name, shape)) for name, x in model.named_layers.items()):
        return ["all", "last", "lora", "race"]
    return ["all", "last", "race"]


def go_on(experiment: Experiment, tuning: Tuning) -> Experiment:
    """Add the models, and for other data a race in which only they run. They come last."""
    parent = tuning.parent
    if tuning.begins_an_experiment:
        return _race_of_published(tuning)
    edits.refuse_to_add_to_fixed_lesson(experiment, "task")
    if (index := experiment.index_of(parent.model.name)) is None:
        raise BadInputError(f'There is no longer a model "{parent.model.name}".')
    ways: list[str] = [tuning.trains]
    if tuning.trains == "race":
        ways = ["fresh", *(way for way in ways_to_train(parent) if way != "race")]
    if (surplus := len(experiment.models) + len(ways) - limits.MODELS) > 0:
        raise BadInputError(
            f"An experiment has at most {limits.MODELS} models. Remove {surplus} first."
        )
    start = Start(model=parent.model.name, step=tuning.step)
    races = experiment.models[index].only_in
    if tuning.data:
        start = start.but(race=parent.variant or experiment.race_name)
        experiment = _with_race(experiment, tuning.data, parent)
        races = experiment.variants[-1].name
    built = parent.model
    if grid := task_of(parent.task).shape.grid:  # a fresh model gets the same network on any task
        built = built.model_copy(update={"patch": grid.side})
    for way in ways:
        name = _NAMES[way] if ways[1:] else f"{parent.model.name[:50]} tuned"
        model = Model(name=name, layers=(), start=start, only_in=races)
        experiment = _with_model(experiment, model, way, built)
    if parent.model.reads_own_files:
        usual = tuning_settings(entrants(experiment)[-1])
        return edits.put(experiment, ("models", len(experiment.models) - 1, "training"), usual)
    return _with_training_for_data(experiment) if tuning.data else experiment


def _race_of_published(tuning: Tuning) -> Experiment:
    """The model as it was published, and beside it the one that is tuned."""
    published, data = tuning.parent.task.own_model, tuning.data
    assert published
    if not data:
        raise BadInputError("Choose the data to go on with.")
    name, start = published.name[:50], Start(pretrained=published.source)
    base = Model(name=name, colour="grey", layers=(), start=start, frozen=("",))
    tuned = base.but(name=f"{name} tuned", colour="blue", frozen=(), lora=USUAL_RANK)
    if tuning.trains == "last":
        tuned = tuned.but(lora=0, frozen=_all_but_the_last_layers(published, has_new_tokens=False))
    race = Experiment(title=f"{name} on {title_of(data)}"[:200], task=data, models=(base, tuned))
    return with_tuning_defaults(with_present_models(race))


def _with_race(experiment: Experiment, data: TaskSpec, parent: Entrant) -> Experiment:
    """The models that ran in every race keep to those that there were."""
    if len(experiment.variants) >= limits.VARIANTS:
        raise BadInputError(f"An experiment has at most {limits.VARIANTS} variants. Remove one.")
    races = (experiment.race_name, *(variant.name for variant in experiment.variants))
    models = [model if model.only_in else model.but(only_in=races) for model in experiment.models]
    # A variant of the same kind has the main task's settings, except for those that it gives.
    usual = to_data(task_with(experiment.task, {"kind": data.kind}), defaults=True)
    own = to_data(data, defaults=True)
    task = {name: x for name, x in own.items() if name == "kind" or x != usual.get(name)}
    training = Training(
        **{name: getattr(parent.training, name) for name in ("seed", "seeds", "threads", "device")},
        batch=min(32, parent.training.batch),
        clip=1,
    )
    changes = {name: x for name, x in training if x != getattr(experiment.training, name)}
    for name in ("reward", "leash"):  # which have no effect on examples
        changes.pop(name, None)
    variant = Variant(name=edits.free_name(title_of(data), races), task=task, training=changes)
    return experiment.but(models=models, variants=[*experiment.variants, variant])


def title_of(data: TaskSpec) -> str:
    """A short name for a race on this data."""
    settings = vars(data)
    name = PurePath(settings.get("file", "")).stem or settings.get("corpus", "").replace("_", " ")
    return (name[:1].upper() + name[1:]).strip() or data.title


def _with_model(experiment: Experiment, model: Model, way: str, built: Model) -> Experiment:
    """`built` is its parent, with the layers that this has."""
    settings: dict[str, Any] = {"dropout": built.dropout}
    if way == "fresh":
        settings |= {name: getattr(built, name) for name in NETWORK_SETTINGS} | {"start": None}
    if way == "lora" and not built.lora:
        settings["lora"] = USUAL_RANK
    added = edits.add_model(experiment, model.but(**settings))
    if way != "last":
        return added
    name = added.models[-1].name
    has_new_tokens = any(x.model.new_tokens for x in entrants(added) if x.model.name == name)
    frozen = _all_but_the_last_layers(built, has_new_tokens=has_new_tokens)
    return edits.put(added, ("models", len(experiment.models), "frozen"), frozen)


def _all_but_the_last_layers(model: Model, *, has_new_tokens: bool) -> list[str]:
    """The last layers begin with the last that mixes positions, unless no other one does."""
    layers = list(model.named_layers)
    specs = enumerate(model.named_layers.values())
    mixing = [index for index, layer in specs if layer.head_count or layer.sees_order]
    earlier = layers[: mixing[-1] if mixing[1:] else -1]
    if model.reads_own_files:  # whose tables are far too large to train
        return ["embedding", *earlier, *(() if model.tied else ("readout.classify",))]
    if has_new_tokens or model.tied:
        return earlier
    return [name for name in model.streams if name.endswith("embedding")] + earlier


def _with_training_for_data(experiment: Experiment) -> Experiment:
    """The last race gets as many steps as its examples can fill, at one rate for all."""
    entrant = entrants(experiment)[-1]
    examples = task_of(entrant.task).example_count
    steps = _PASSES * examples // entrant.training.batch if examples else _MOST_STEPS
    steps = max(_LEAST_STEPS, min(_MOST_STEPS, round(steps, -1)))
    rate = _RATE_FOR_MANY if steps == _MOST_STEPS else _RATE_FOR_FEW
    training = experiment.variants[-1].training | {"steps": steps, "learning_rate": rate}
    return edits.put(experiment, ("variants", len(experiment.variants) - 1, "training"), training)
