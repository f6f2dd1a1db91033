"""What stands in a model's way, in plain words, with the evidence and an edit that should help."""

from collections.abc import Sequence
from dataclasses import replace

from explorer.analysis.diagnoses import design, learning, paths, pictures, preferences, rewards
from explorer.analysis.diagnoses.case import Case, Diagnosis, Remedy
from explorer.analysis.history import Floats, History
from explorer.spec import fit
from explorer.spec.lineage import NETWORK_SETTINGS
from explorer.spec.model import Model
from explorer.spec.shape import Shape

__all__ = ["SOLVED", "Diagnosis", "Remedy", "diagnose", "sees_the_answer"]

SOLVED = learning.SOLVED


def diagnose(
    histories: Sequence[History],
    model: Model,
    step: int,
    by_distance: Floats | None,
    *,
    finished: bool = False,
) -> list[Diagnosis]:
    """For one model's seeds at a step, the surest first. `by_distance` answers `InputGradient`.

    Until training has `finished`, only what can be proved or measured is named.
    """
    case = Case(histories, model, step, by_distance)
    return [_with_workable_remedy(each, case) for each in _diagnoses(case, finished=finished)]


def sees_the_answer(model: Model, shape: Shape) -> Diagnosis | None:
    """It needs no training to be seen, and the scores would only hide it."""
    found = paths.peeking(model, shape)
    return found and replace(found, remedy=found.remedy and _without_start(found.remedy, model))


def _diagnoses(case: Case, *, finished: bool) -> list[Diagnosis]:
    if certain := learning.diverged(case) or paths.peeking(case.model, case.task.shape):
        return [certain]
    if case.training.objective == "reward":
        return list(filter(None, [rewards.collapsed(case) or rewards.nothing_to_reinforce(case)]))
    if case.training.objective == "preferences":  # all that follows goes by right answers
        return list(filter(None, [preferences.tuned_too_long(case)]))
    if "train_accuracy" not in case.now or case.now.get("accuracy", 1) >= SOLVED:
        return []
    if case.task.shape.grid:
        unseen = pictures.out_of_reach(case)
    else:
        unseen = paths.out_of_reach(case) or paths.blind_to_order(case)
    measured = [unseen, learning.memorising(case)]
    if not measured[-1]:  # a model that has fitted its examples had gradient enough
        measured += [learning.exploding(case), learning.saturated(case)]
    if faults := list(filter(None, measured)):
        return faults
    is_judged = finished and case.step > 0
    if is_judged and (setting := learning.unusual_setting(case)):
        return [setting]
    if vanishing := learning.vanishing(case):
        return [vanishing]
    return _likely_causes(case) if is_judged else []


def _likely_causes(case: Case) -> list[Diagnosis]:
    """A design that does not suit the task is only suspected, so success speaks against it."""
    if case.task.writes:  # no model names most of a text's next tokens
        return []
    if learning.is_solved_within_noise(case):
        return []
    if nearly := learning.unsteady(case) or learning.uneven_seeds(case):
        return [nearly]
    unsuited = pictures.unsuited(case) if case.task.shape.grid else design.unsuited(case)
    improving = learning.still_improving(case)
    likely = [improving, unsuited] if learning.is_about_to_solve(case) else [unsuited, improving]
    return list(filter(None, likely)) or [learning.not_known(case)]


def _with_workable_remedy(diagnosis: Diagnosis, case: Case) -> Diagnosis:
    """A remedy that would leave the model unable to train is not offered."""
    if not (remedy := diagnosis.remedy):
        return diagnosis
    if not case.training.steps:  # every remedy counts on training, and some give up set weights
        return replace(diagnosis, remedy=None)
    if fit.obstacles(case.model.but(**remedy.model), case.task.shape, case.training.batch):
        return replace(diagnosis, remedy=None)
    return replace(diagnosis, remedy=_without_start(remedy, case.model))


def _without_start(remedy: Remedy, model: Model) -> Remedy | None:
    """Given weights fit only their own layers, so a remedy that changes those must give them up."""
    if not (model.start or model.weights) or remedy.model.keys().isdisjoint(NETWORK_SETTINGS):
        return remedy
    if model.reads_own_files:
        return None
    from_seed = {name: getattr(model, name) for name in NETWORK_SETTINGS}
    from_seed |= {"start": None, "found_start": None, "frozen": (), "weights": {}}
    text = f"{remedy.text}, from random weights"
    return replace(remedy, text=text, model=from_seed | remedy.model)
