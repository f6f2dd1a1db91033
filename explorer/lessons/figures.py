"""What a lesson's figures can measure, and how each is read from a model's runs."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from explorer.analysis.history import History
from explorer.analysis.measures import (
    ADDED_LOSS,
    MEASURES,
    PART_GRADIENT,
    PART_MOVED,
    TEST,
    TEST_NEW,
    measure,
)
from explorer.analysis.outcome import SOLVED, accuracy_measure_for, steps_to_solve
from explorer.lessons import probed, stepped
from explorer.lessons.formulas import FORMULAS, why_cannot_run_test
from explorer.lessons.probed import Ask
from explorer.lessons.readings import PendingError, Reading, Unit, UnmeasurableError
from explorer.spec.fields import did_you_mean
from explorer.spec.lesson import Figure
from explorer.spec.pretrained import PretrainedVit
from explorer.spec.run import Entrant, RunSpec


@dataclass(frozen=True)
class ProbedMeasure:
    """A measure that puts questions to one run's weights."""

    explanation: str
    unit: Unit
    value: Callable[[Figure, RunSpec, Ask], float]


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
    "least_reach": ProbedMeasure(
        "On pictures: the shortest reach of any head, in pixels.", "count", probed.least_reach
    ),
    "most_reach": ProbedMeasure("The longest.", "count", probed.most_reach),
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
    "ends_in": ProbedMeasure(
        "The share of those samples that end in `answer`.", "share", probed.ending_sample_share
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
    "neighbour_share": ProbedMeasure(
        "On pictures: the share of places whose most similar position vector is a neighbour's.",
        "share",
        probed.neighbour_share,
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
# And where it is looked at on pictures, which have no right answers.
_WITHOUT_LABELS = ("probability", "lens", "patched", "least_reach", "most_reach", "neighbour_share")
_TRAINING_BATCH_MEASURES = ("train_accuracy", "train_loss", "gradient")


def recorded_name(figure: Figure) -> str:
    """The name in a history of what the figure reads; empty if it is not read from there."""
    if figure.measure == "test_accuracy" or (figure.measure == "accuracy" and figure.test):
        return TEST + figure.test
    if figure.measure == "new_positions":
        return TEST_NEW + figure.test
    if figure.measure == "gradient" and figure.layer:
        return PART_GRADIENT + figure.layer
    if figure.measure == "moved" and figure.layer:
        return PART_MOVED + figure.layer
    prefixed = figure.measure.startswith((TEST, TEST_NEW, PART_GRADIENT, PART_MOVED, ADDED_LOSS))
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
    allowed = _WITHOUT_LABELS if isinstance(entrant.model, PretrainedVit) else _WITHOUT_A_RACE
    if entrant.task.own_model and figure.measure not in (*allowed, *FORMULAS):
        raise UnmeasurableError(f"A pretrained model has no figure {figure.measure}.")
    tested = name.startswith((TEST, TEST_NEW))
    if tested and (reason := why_cannot_run_test(name.partition(":")[2], entrant)):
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
