"""The diagnoses that the window may give: none that would spoil a lesson or a challenge."""

from dataclasses import replace
from functools import cache

from explorer.analysis.diagnoses import SOLVED, Diagnosis, diagnose
from explorer.analysis.questions import InputGradient
from explorer.files.presets import presets
from explorer.session.compound_edits import has_fixed_task
from explorer.session.document import State
from explorer.session.frame import Frame, ProbeRequests
from explorer.session.model_runs import ModelRuns
from explorer.spec.lesson import Lesson

_GRADIENT_PASSES = 96  # of `InputGradient`: 32 examples, forwards and backwards


def why_withheld(frame: Frame) -> str:
    """Empty if diagnoses may be given."""
    lesson = frame.experiment.lesson or Lesson()
    if lesson.challenge:
        return "In a challenge, finding what stands in the way is your task."
    if lesson.prediction and frame.step == 0:
        return "Diagnoses wait until training has begun, so that you can make your prediction."
    return ""


def has_failed(runs: ModelRuns) -> bool:
    """Whether it has trained to its last step without solving the task. Only examples ask that."""
    if runs.entrant.training.objective != "examples":
        return False
    accuracy = runs.value("accuracy") if runs.step == runs.entrant.steps else None
    return bool(runs.entrant.steps) and accuracy is not None and accuracy < SOLVED


def request_evidence(requests: ProbeRequests, frame: Frame, runs: ModelRuns) -> None:
    """For a view that would not ask for it otherwise. A text does not say where its answers lie."""
    if has_failed(runs) and not (why_withheld(frame) or runs.task.writes):
        requests.add(frame, runs, InputGradient(), _GRADIENT_PASSES)


def diagnoses_of(state: State, frame: Frame, runs: ModelRuns) -> list[Diagnosis]:
    """At the step on show, with only the remedies and lessons that can be offered here."""
    if why_withheld(frame) or (runs.step is None and not runs.endings):
        return []
    step = runs.target if runs.endings else runs.step or 0
    by_distance = frame.answer(runs, InputGradient())
    finished = step == runs.entrant.steps
    found = diagnose(runs.track.histories, runs.model, step, by_distance, finished=finished)
    return [_as_offered(each, state) for each in found]


def _as_offered(diagnosis: Diagnosis, state: State) -> Diagnosis:
    """A remedy keeps to what the panel lets the user change, and no lesson links to itself."""
    hidden, remedy = (state.experiment.lesson or Lesson()).hide, diagnosis.remedy
    if remedy:
        parts = {
            "training" if name in ("training", "changes") else "models" for name in remedy.model
        }
        if not parts.isdisjoint(hidden) or (remedy.task and has_fixed_task(state.experiment)):
            remedy = None
    is_open = state.is_preset and state.path and state.path.stem == diagnosis.lesson
    lesson = diagnosis.lesson if diagnosis.lesson in _shipped_names() and not is_open else ""
    return replace(diagnosis, remedy=remedy, lesson=lesson)


@cache
def _shipped_names() -> frozenset[str]:
    return frozenset(presets())
