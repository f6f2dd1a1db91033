"""Adding a model that learns from votes, and casting and removing those."""

from collections.abc import Sequence

from explorer.spec import edits
from explorer.spec.experiment import Experiment, training_with
from explorer.spec.lineage import with_layers_of_start
from explorer.spec.memory import USUAL_RANK
from explorer.spec.model import Model
from explorer.spec.problems import BadInputError
from explorer.spec.start import Start
from explorer.spec.votes import DOZEN, MOST_VOTES, Vote

# A race's own settings are made for many examples, and would soon wreck a model on a dozen pairs.
_TUNING = {"optimiser": "adamw", "learning_rate": 1e-3, "warmup": 0, "schedule": "constant"}
_TUNING |= {"batch": 32, "weight_decay": 0}
_TUNING_STEPS, _LEASH = 20, 0.3


def add_voted_model(experiment: Experiment, index: int, variant: str) -> Experiment:
    """Add a model to one race that starts where this one ends, and waits for its votes."""
    edits.refuse_to_add_to_fixed_lesson(experiment, "training")
    parent = experiment.models[index]
    built = with_layers_of_start(experiment, parent, variant)
    training = {"objective": "preferences", "leash": _LEASH, "steps": 0}
    variants = {each.name: each.training for each in experiment.variants}
    shared = training_with(experiment.training, variants.get(variant, {}))
    training |= {name: x for name, x in _TUNING.items() if x != getattr(shared, name)}
    training |= {name: x for name, x in parent.training.items() if name in ("seed", "seeds")}
    if built.reads_own_files:
        training |= {"seeds": 1, "batch": 8}
    model = Model(
        name=f"{parent.name[:50]} voted",
        layers=(),
        start=Start(model=parent.name),
        only_in=(variant or experiment.race_name) if experiment.variants else "",
        lora=built.lora or (USUAL_RANK if built.reads_own_files else 0),
        training=training,
        votes=(),
    )
    return edits.add_model(experiment, model)


def cast(experiment: Experiment, index: int, vote: Vote) -> Experiment:
    """Add a vote. With the twelfth, a model that has been waiting is tuned."""
    votes = experiment.models[index].votes or ()
    if len(votes) >= MOST_VOTES:
        raise BadInputError(f"A model has at most {MOST_VOTES} votes. Remove one first.")
    experiment = with_votes(experiment, index, [*votes, vote])
    return tune(experiment, index) if len(votes) + 1 == DOZEN else experiment


def is_waiting(experiment: Experiment, model: Model) -> bool:
    """Whether it has been given no steps in which to learn from its votes."""
    return not training_with(experiment.training, model.training).steps


def tune(experiment: Experiment, index: int) -> Experiment:
    """Give a waiting model its steps."""
    if not is_waiting(experiment, experiment.models[index]):
        return experiment
    return edits.put(experiment, ("models", index, "training", "steps"), _TUNING_STEPS)


def with_votes(experiment: Experiment, index: int, votes: Sequence[Vote]) -> Experiment:
    models = list(experiment.models)
    models[index] = models[index].but(votes=votes)
    return experiment.but(models=models)


def with_ballots_of(source: Experiment, experiment: Experiment) -> Experiment:
    """The experiment with the votes that have been cast on the ballots of another's lesson.

    Those are the audience's answers, and so no change to the lesson's set-up.
    """
    for scene in source.lesson.scenes if source.lesson else ():
        theirs, own = source.index_of(scene.ballot_model), experiment.index_of(scene.ballot_model)
        if theirs is None or own is None:
            continue
        votes = source.models[theirs].votes
        if votes is not None and experiment.models[own].votes not in (None, votes):
            experiment = with_votes(experiment, own, votes)
    return experiment
