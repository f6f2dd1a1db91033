"""What a lesson's figures can measure, and how each is read from a model's runs."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from explorer.analysis.costs import multiply_adds_per_step, parts_with_unknown_cache
from explorer.analysis.history import History
from explorer.analysis.measures import MEASURES, PART_GRADIENT, TEST, TEST_NEW, measure
from explorer.analysis.outcome import SOLVED, accuracy_measure_for, steps_to_solve
from explorer.analysis.plan import cannot_test
from explorer.lessons import probed, stepped
from explorer.lessons.probed import Ask
from explorer.lessons.readings import PendingError, Reading, Unit, UnmeasurableError
from explorer.spec import reach, size
from explorer.spec.fields import did_you_mean
from explorer.spec.layers import Cost
from explorer.spec.lesson import Figure
from explorer.spec.model import Model, Shape
from explorer.spec.run import Entrant, RunSpec
from explorer.tasks.baselines import baselines, counting_baselines
from explorer.tasks.registry import task_of
from explorer.tasks.texts.counting import ORDERS


@dataclass(frozen=True)
class FormulaMeasure:
    """A measure that follows from the set-up, without training."""

    explanation: str
    unit: Unit
    value: Callable[[Figure, Entrant], float]


@dataclass(frozen=True)
class ProbedMeasure:
    """A measure that puts questions to one run's weights."""

    explanation: str
    unit: Unit
    value: Callable[[Figure, RunSpec, Ask], float]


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
    shape, batch = task_of(entrant.task).shape, entrant.training.batch
    return due_step(figure, entrant) * multiply_adds_per_step(entrant.model, shape, batch)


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


def _why_cannot_run_test(test: str, entrant: Entrant) -> str:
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
    "multiply_adds": FormulaMeasure(
        "Multiply-adds for one example, in the model or one layer; at any length or width.",
        "count",
        lambda figure, entrant: _cost(figure, entrant).multiply_adds,
    ),
    "spent": FormulaMeasure(
        "Multiply-adds spent in training, up to the figure's step.", "count", _spent_in_training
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
        lambda figure, entrant: not _why_cannot_run_test(figure.test, entrant),
    ),
}

PROBED_MEASURES = {
    "silenced": ProbedMeasure(
        "Held-out accuracy with the heads of a role, a layer or a number silenced.",
        "share",
        probed.silenced_accuracy,
    ),
    "others_silenced": ProbedMeasure(
        "The same with as many other heads of the same layers silenced; the mean of three draws.",
        "share",
        probed.others_silenced_accuracy,
    ),
    "role_count": ProbedMeasure("How many heads have a role.", "count", probed.role_count),
    "probability": ProbedMeasure(
        "The probability of `answer` on `example`; of the model's own answer, if none is given.",
        "share",
        probed.probability,
    ),
    "lens": ProbedMeasure(
        "The probability that the lens gives the answer to `example`, after `layer`.",
        "share",
        probed.lens_probability,
    ),
    "patched": ProbedMeasure(
        "The most that one head brings back of the difference between `example` and `second`.",
        "share",
        probed.best_patched_share,
    ),
    "role_weight": ProbedMeasure(
        "The most attention that any head pays to a role's keys, such as the previous token.",
        "share",
        probed.role_weight,
    ),
    "overlap": ProbedMeasure(
        "The most attention that any head pays to the inputs that hold the answers.",
        "share",
        probed.best_source_attention,
    ),
    "finds": ProbedMeasure(
        "The share of queries that pay those inputs over half of it, in the best head.",
        "share",
        probed.best_source_hit_rate,
    ),
    "input_gradient": ProbedMeasure(
        "The gradient at a distance from the last answer, relative to that at the answer itself.",
        "fraction",
        probed.input_gradient,
    ),
    "source_influence": ProbedMeasure(
        "How far answers move when the token that holds them is swapped, on one example.",
        "share",
        probed.source_influence,
    ),
    "future_influence": ProbedMeasure(
        "The most that any answer moves when a later token is swapped, on one example.",
        "share",
        probed.future_influence,
    ),
    "variety": ProbedMeasure(
        "How many of 200 samples differ, as a share. They are drawn as `sampling` says.",
        "share",
        probed.distinct_sample_share,
    ),
    "copied": ProbedMeasure(
        "The share of those samples that copy the training text.",
        "share",
        probed.copied_sample_share,
    ),
    "garbled": ProbedMeasure(
        "The share of those samples with three characters in a row that training never has.",
        "share",
        probed.garbled_sample_share,
    ),
    "cache_difference": ProbedMeasure(
        "The most that a logit differs with a cache and without, on one example.",
        "fraction",
        probed.cache_difference,
    ),
    "plane_share": ProbedMeasure(
        "The share of the token embeddings' variance that their picture in a plane keeps.",
        "share",
        probed.plane_share,
    ),
    "wave_share": ProbedMeasure(
        "On clock sums: the share of that variance in the three strongest waves round the clock.",
        "share",
        probed.wave_share,
    ),
    "order_influence": ProbedMeasure(
        "How far the last answer moves when the tokens before it are reversed, on one example.",
        "share",
        probed.order_influence,
    ),
    "loss_drop": ProbedMeasure(
        "By how much one step on the answer to `example` lowers that answer's loss.",
        "number",
        stepped.loss_drop,
    ),
    "moved": ProbedMeasure(
        "The share of the weights that train which that step changes.", "share", stepped.moved_share
    ),
    "nudge_difference": ProbedMeasure(
        "How far a nudge's slope is from the steepest weight's gradient there, relative to it.",
        "fraction",
        stepped.nudge_difference,
    ),
}

MEASURE_EXPLANATIONS: dict[str, str] = {
    **{name: f"{found.title}. {found.explanation}" for name, found in MEASURES.items()},
    "test_accuracy": "Accuracy on the test set named by `test`.",
    "new_positions": "Accuracy on that test set, past the trained length only.",
    "steps_to_solve": f"The first stop at which held-out accuracy is {SOLVED:.0%} or more.",
    **{name: formula.explanation for name, formula in FORMULAS.items()},
    **{name: probe.explanation for name, probe in PROBED_MEASURES.items()},
}
MEASURES_NEEDING_TEST_SET = ("test_accuracy", "new_positions", "can_run")
_SCORE_MEASURES = (
    "accuracy",
    "loss",
    "character_loss",
    "whole",
    "forced",
    "silenced",
    "train_accuracy",
    "train_loss",
)
# Those that mean something where a model is only looked at, on a typed text and on random tokens.
_WITHOUT_A_RACE = (
    "accuracy", "silenced", "others_silenced", "role_count", "role_weight", "probability", "lens",
    "patched",
)  # fmt: skip
_TRAINING_BATCH_MEASURES = ("train_accuracy", "train_loss", "gradient")


def recorded_name(figure: Figure) -> str:
    """The name in a history of what the figure reads; empty if it is not read from there."""
    if figure.measure == "test_accuracy" or (figure.measure == "accuracy" and figure.test):
        return TEST + figure.test
    if figure.measure == "new_positions":
        return TEST_NEW + figure.test
    if figure.measure == "gradient" and figure.layer:
        return PART_GRADIENT + figure.layer
    prefixed = figure.measure.startswith((TEST, TEST_NEW, PART_GRADIENT))
    return figure.measure if prefixed or figure.measure in MEASURES else ""


def unit_of(figure: Figure) -> Unit:
    """The unit in which a figure is written, such as "share" or "count"."""
    if figure.over:
        return "times"
    if known := FORMULAS.get(figure.measure) or PROBED_MEASURES.get(figure.measure):
        return known.unit
    if name := recorded_name(figure):
        return "share" if measure(name).share else "number"
    return "count"


def due_step(figure: Figure, entrant: Entrant) -> int:
    """The step at which a figure is measured: its own, or the run's last if that comes first."""
    return entrant.step_when_race_is_at(figure.step)


def check_measurable(figure: Figure, entrant: Entrant) -> None:
    """Raise `UnmeasurableError` for a figure that no amount of training could give."""
    name = recorded_name(figure)
    if not name and figure.measure not in MEASURE_EXPLANATIONS:
        hint = did_you_mean(figure.measure, MEASURE_EXPLANATIONS)
        raise UnmeasurableError(f'There is no measure "{figure.measure}". {hint}')
    if entrant.task.own_model and figure.measure not in (*_WITHOUT_A_RACE, *FORMULAS):
        raise UnmeasurableError(f"A pretrained model has no figure {figure.measure}.")
    tested = name.startswith((TEST, TEST_NEW))
    if tested and (reason := _why_cannot_run_test(name.partition(":")[2], entrant)):
        raise UnmeasurableError(f"{entrant.model.name} cannot run: {reason}.", "(cannot run)")


def check_score_is_earned(figure: Figure, entrant: Entrant) -> None:
    """Raise `UnmeasurableError` if a student's model could meet a bound by cheating or by luck."""
    is_score = figure.measure in _SCORE_MEASURES or recorded_name(figure).startswith(
        (TEST, TEST_NEW)
    )
    if is_score and accuracy_measure_for(entrant.runs[0]) == "generated":
        message = "The model can see the token that it should predict. Make every layer causal."
        raise UnmeasurableError(message, "(not counted)")
    if figure.measure in _TRAINING_BATCH_MEASURES and entrant.steps < (figure.step or 0):
        message = f"A run that ends early could end on a lucky batch. Train {figure.step:,} steps."
        raise UnmeasurableError(message, "(not counted)")


def read_histories(figure: Figure, histories: Sequence[History], step: int) -> Reading:
    """Read a figure that training records, for each seed. No run may have ended before `step`."""
    if any(step not in history.measurements for history in histories):
        raise PendingError
    if figure.measure == "steps_to_solve":
        firsts = (steps_to_solve(history, step) for history in histories)
        solved = np.array([math.inf if first is None else first for first in firsts], dtype=float)
        return Reading(np.minimum(solved, step), solved, "count")
    name = recorded_name(figure)
    if any(name not in history.measurements[step] for history in histories):
        title = measure(name).title.lower()
        raise UnmeasurableError(f"This model and task have no such figure: {title}.")
    values = [history.measurements[step][name] for history in histories]
    return Reading.of(values, "share" if measure(name).share else "number")
