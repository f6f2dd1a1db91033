"""The measures that follow from a set-up alone, with no training."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from explorer.analysis.costs import cost_of_a_step, cost_of_its_start, parts_with_unknown_cache
from explorer.analysis.plan import cannot_test
from explorer.lessons import probed
from explorer.lessons.readings import Unit, UnmeasurableError
from explorer.spec import reach, size
from explorer.spec.fields import did_you_mean
from explorer.spec.layers import Cost
from explorer.spec.lesson import Figure
from explorer.spec.model import Model
from explorer.spec.run import Entrant
from explorer.spec.shape import Shape
from explorer.spec.weights import trainable_count
from explorer.tasks.baselines import baselines, counting_baselines
from explorer.tasks.registry import task_of
from explorer.tasks.texts.counting import ORDERS


@dataclass(frozen=True)
class FormulaMeasure:
    """A measure that follows from the set-up, without training."""

    explanation: str
    unit: Unit
    value: Callable[[Figure, Entrant], float]


def _model_and_shape(figure: Figure, entrant: Entrant) -> tuple[Model, Shape]:
    """The model and the task's shape, at the width and the length that the figure asks for."""
    shape = task_of(entrant.task).shape
    # Formulas allocate nothing, so they may go past the width that can be trained.
    model = entrant.model.model_copy(update={"width": figure.width or entrant.model.width})
    return model, size.shape_at_length(shape, figure.length) if figure.length else shape


def _cost(figure: Figure, entrant: Entrant) -> Cost:
    """The cost of the whole model, or of the one layer that the figure names."""
    costs = {part.name: part.cost for part in size.parts(*_model_and_shape(figure, entrant))}
    if figure.layer and figure.layer not in costs:
        raise UnmeasurableError(f'{entrant.model.name} has no "{figure.layer}".')
    return costs[figure.layer] if figure.layer else sum(costs.values(), Cost())


def _cache_size(figure: Figure, entrant: Entrant) -> int:
    """How many numbers the model or layer must cache in order to go on generating."""
    if any(figure.layer in ("", name) for name in parts_with_unknown_cache(entrant.model)):
        raise UnmeasurableError("What a layer of your own must keep is not known.", "(not known)")
    return _cost(figure, entrant).kept


def _cache_growth_per_token(figure: Figure, entrant: Entrant) -> float:
    longer = figure.model_copy(update={"length": _model_and_shape(figure, entrant)[1].length + 1})
    return _cache_size(longer, entrant) - _cache_size(figure, entrant)


def _spent_in_training(figure: Figure, entrant: Entrant) -> float:
    run, steps = entrant.runs[0], entrant.step_when_race_is_at(figure.step)
    return cost_of_its_start(run) + steps * cost_of_a_step(run)


def _full_map_size(figure: Figure, entrant: Entrant) -> float:
    model, shape = _model_and_shape(figure, entrant)
    return (shape.length * model.width) ** 2


def _attending_layer_count(entrant: Entrant) -> int:
    """How many layers attend with at least one head that is not silenced."""
    silenced = entrant.runs[0].intervention_at(entrant.steps).silenced
    return sum(
        layer.attends and any((name, head) not in silenced for head in range(layer.head_count))
        for name, layer in entrant.model.headed_layers.items()
    )


def why_cannot_run_test(test: str, entrant: Entrant) -> str:
    """Why the model cannot run on a test set; empty if it can."""
    tests = dict(entrant.runs[0].tests)
    if test not in tests:
        raise UnmeasurableError(f'There is no test set "{test}". {did_you_mean(test, tests)}')
    return cannot_test(entrant.model, entrant.task, tests[test])


def _counted_loss(order: str, figure: Figure, entrant: Entrant) -> float:
    if not (losses := counting_baselines(probed.text_task_of(entrant.task).spec)):
        raise UnmeasurableError("A published model's tokens are not counted. Name another model.")
    return losses[order]


FORMULAS = {
    "parameters": FormulaMeasure(
        "Parameters of the model, or of one layer; at another length or width, if given.",
        "count",
        lambda figure, entrant: _cost(figure, entrant).parameters,
    ),
    "trainable": FormulaMeasure(
        "How many of the model's parameters train.",
        "count",
        lambda _, entrant: trainable_count(entrant.model, task_of(entrant.task).shape),
    ),
    "multiply_adds": FormulaMeasure(
        "Multiply-adds for one example, in the model or one layer; at any length or width.",
        "count",
        lambda figure, entrant: _cost(figure, entrant).multiply_adds,
    ),
    "spent": FormulaMeasure(
        "Multiply-adds spent in training, up to the figure's step, with those of its start.",
        "count",
        _spent_in_training,
    ),
    "kept": FormulaMeasure(
        "The numbers that the model or one layer keeps in order to go on; at any length or width.",
        "count",
        _cache_size,
    ),
    "kept_per_token": FormulaMeasure(
        "How many more it keeps after one more token.", "count", _cache_growth_per_token
    ),
    "full_map": FormulaMeasure(
        "(length × width)²: the cost of joining every number of a sequence to every other.",
        "count",
        _full_map_size,
    ),
    "reach": FormulaMeasure(
        "How many positions back any answer can see, through a decoder or a pooling read-out too.",
        "count",
        lambda _, entrant: reach.furthest_back(entrant.model, task_of(entrant.task).shape),
    ),
    "layers": FormulaMeasure(
        "How many layers the model has, in its encoder and decoder together.",
        "count",
        lambda _, entrant: len(entrant.model.named_layers),
    ),
    "attention_layers": FormulaMeasure(
        "How many layers attend, linear or not. A window of 0, or all heads silenced, does not.",
        "count",
        lambda _, entrant: _attending_layer_count(entrant),
    ),
    "heads": FormulaMeasure(
        "How many attention heads the model has.",
        "count",
        lambda _, entrant: len(entrant.model.heads),
    ),
    "steps": FormulaMeasure(
        "How many steps the model trains.", "count", lambda _, entrant: entrant.steps
    ),
    "chance": FormulaMeasure(
        "The accuracy of a random answer.",
        "share",
        lambda _, entrant: baselines(entrant.task).chance,
    ),
    "best_guess": FormulaMeasure(
        "The accuracy of the best trivial strategy.",
        "share",
        lambda _, entrant: baselines(entrant.task).best_guess,
    ),
    **{
        f"{order}_loss": FormulaMeasure(
            f"On a text: the held-out loss from counting {counted} of tokens.",
            "number",
            partial(_counted_loss, order),
        )
        for order, counted in zip(ORDERS, ("the uses", "pairs", "triples"), strict=True)
    },
    "vocabulary": FormulaMeasure(
        "How many different tokens the task has.",
        "count",
        lambda _, entrant: sum(task_of(entrant.task).shape.vocabulary),
    ),
    "token_size": FormulaMeasure(
        "On a text: how many characters a token stands for, on average.",
        "number",
        lambda _, entrant: probed.text_task_of(entrant.task).characters_per_token,
    ),
    "can_run": FormulaMeasure(
        "1 if the model can take the inputs of a test set at all, and 0 if not.",
        "yes_no",
        lambda figure, entrant: not why_cannot_run_test(figure.test, entrant),
    ),
}
# These are the same for every model that reads the task's own tokens.
MEASURES_OF_THE_TASK = (
    *("chance", "best_guess", "vocabulary", "token_size"),
    *(f"{order}_loss" for order in ORDERS),
)
