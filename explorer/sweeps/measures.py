"""What a sweep can show of its runs, and how one model's seeds are put into words."""

import math
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from explorer.analysis.measures import (
    MEASURES,
    PART_GRADIENT,
    PART_MOVED,
    TEST,
    TEST_NEW,
    Measure,
    format_value,
    measure,
)
from explorer.analysis.reinforcing import SAMPLE_MEASURES
from explorer.analysis.trust import held_out_uncertainty_text
from explorer.spec.fields import did_you_mean
from explorer.spec.problems import BadInputError
from explorer.sweeps.sweep import Result, Sweep
from explorer.tasks.pairs.task import Pairs
from explorer.tasks.registry import task_of

SOLVE = "steps_to_solve"
NEVER = "never"  # in place of the steps to solve
_OF_THE_RUN = {
    SOLVE: Measure("Steps to solve", "The steps until the held-out accuracy first reached 99%."),
    "parameters": Measure("Parameters", "How many the model has."),
    "trainable": Measure("Trainable parameters", "How many of the parameters train."),
}
_ALWAYS = ("accuracy", SOLVE, "loss", "parameters")
_ACCURACIES = ("accuracy", "generated", "forced", "final", "train_accuracy")
_LOSSES = ("loss", "train_loss")
PER_TOKEN = (*_LOSSES, "accuracy", "train_accuracy")
_HIGHER_IS_BETTER = (*_ACCURACIES, "whole", "old_accuracy", "reward", "preferred")
_LOWER_IS_BETTER = (*_LOSSES, "character_loss", "old_loss", SOLVE, "seconds")
_FLATTERED = (*PER_TOKEN, "character_loss", "whole", SOLVE)  # if a model sees ahead


def is_of_a_part(name: str) -> bool:
    return name.startswith((PART_GRADIENT, PART_MOVED))


def about(name: str) -> Measure:
    if is_of_a_part(name):
        whole = measure(name)
        return Measure(f"{whole.title}: {name.partition(':')[2]}", whole.explanation, whole.share)
    return _OF_THE_RUN.get(name) or measure(name)


def better(name: str) -> Literal["higher", "lower", ""]:
    """Empty where neither is, as for a gradient's norm."""
    if name in _HIGHER_IS_BETTER or name.startswith((TEST, TEST_NEW)):
        return "higher"
    return "lower" if name in _LOWER_IS_BETTER else ""


def leading_measures(sweep: Sweep) -> list[str]:
    """What is shown unless something else is asked for. The first says most."""
    results = sweep.results
    has_answers = any(isinstance(task_of(result.entrant.task), Pairs) for result in results)
    special: tuple[str, ...] = (*SAMPLE_MEASURES, "whole") if has_answers else SAMPLE_MEASURES
    if has_mixed_tokens(sweep):
        special = (*special, "character_loss")
    measured = _measured(sweep)
    return [*(name for name in special if name in measured), "accuracy", SOLVE]


def has_mixed_tokens(sweep: Sweep) -> bool:
    """Whether its texts are cut in several ways, so that scores for each token do not compare."""
    return len({x.baselines.chance for x in sweep.results if task_of(x.entrant.task).writes}) > 1


def _measured(sweep: Sweep) -> dict[str, float]:
    """Its keys are the names of all that any run has measured."""
    found: dict[str, float] = {}
    for result in sweep.results:
        for outcome in result.outcomes:
            found |= outcome.measured
    return found


def measures_of(sweep: Sweep | None) -> list[str]:
    """All that any run has so far, with the leading ones first."""
    if not sweep:
        return list(_ALWAYS)
    outcomes = [outcome for result in sweep.results for outcome in result.outcomes]
    measured = _measured(sweep)
    names = [*leading_measures(sweep), *_ALWAYS]
    if any(outcome.trainable != outcome.parameters for outcome in outcomes):
        names.append("trainable")
    names += [name for name in MEASURES if name in measured]
    if any(outcome.seconds is not None for outcome in outcomes):
        names.append("seconds")
    return list(dict.fromkeys([*names, *measured]))


def require_measure(sweep: Sweep, name: str, *, is_over: bool = True) -> None:
    """Raise `BadInputError` unless a run has it. Before the sweep is over, one might yet."""
    known = measures_of(sweep)
    if name in (*known, *_OF_THE_RUN):
        return
    if name in MEASURES or ":" in name:
        if is_over:
            raise BadInputError(
                f'no run of this sweep has the measure "{name}". Use one of: {", ".join(known)}.'
            )
        return
    hint = did_you_mean(name, known if is_over else dict.fromkeys([*known, *MEASURES]))
    raise BadInputError(f'there is no measure "{name}". {hint}')


def level_name(name: str) -> str:
    """What the level that needs no learning is called; empty for a measure without one."""
    return "best guess" if name in _ACCURACIES else "chance" if name in _LOSSES else ""


def level(result: Result, name: str) -> float:
    """What the measure would be on its task without any learning; NaN if that is unknown."""
    if name in _ACCURACIES:
        return result.baselines.best_guess
    # The training loss of any other objective is no loss on examples.
    if name == "loss" or (name in _LOSSES and result.entrant.training.objective == "examples"):
        return -math.log(result.baselines.chance)
    return math.nan


def is_starred(result: Result, name: str) -> bool:
    """Whether the number needs a footnote, because the model can see the next token."""
    return result.generated and name in _FLATTERED


def star_note(name: str) -> str:
    if name in ("accuracy", SOLVE):
        return "* It can see the next token, so only what it generates is scored."
    return "* It can see the next token, so this flatters it."


@dataclass(frozen=True)
class Reading:
    """One measure of one model in one cell, over its seeds."""

    mean: float  # NaN if no seed has it
    text: str  # the mean, or why there is none
    ends: tuple[str, str] | None = None  # the lowest and the highest, if they differ
    counted: str = ""  # such as "2 of 3", if some seeds have ended without it


def reading_of(result: Result, name: str) -> Reading:
    """The mean of the seeds that have it: for the steps to solve, of those that got there."""
    if not (values := result.values(name)):
        statuses = [outcome.status for outcome in result.outcomes]
        if "finished" in statuses:
            if name == "accuracy" and result.generated:  # on a text, which has no right sequel
                return Reading(math.nan, "peeks*")
            tested = result.outcomes[0].tests.get(name.partition(":")[2])
            if name.startswith((TEST, TEST_NEW)) and tested and tested.cannot_run:
                return Reading(math.nan, "cannot run")
            return Reading(math.nan, NEVER if name == SOLVE else "–")
        return Reading(math.nan, statuses[0] if statuses else "")
    mean = fmean(values)
    text, low, high = (number_text(x, name) for x in (mean, min(values), max(values)))
    if is_starred(result, name):
        text += "*"
    elif name == "accuracy":
        text += held_out_uncertainty_text(mean, result.entrant.task)
    ended = len(result.outcomes)
    counted = f"{len(values)} of {ended}" if len(values) < ended else ""
    return Reading(mean, text, (low, high) if low != high else None, counted)


def number_text(value: float, name: str) -> str:
    if name in _OF_THE_RUN:
        return f"{value:,.0f}"
    return format_value(value, share=about(name).share)
