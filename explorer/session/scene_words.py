"""What a scene may say so far: none gives the prediction away before its picture does."""

from typing import NamedTuple

from explorer.lessons.claims import Findings, figures_named_in, step_of_claim
from explorer.lessons.formulas import FORMULAS
from explorer.session.frame import Frame
from explorer.session.lesson_player import LessonPlayer
from explorer.spec.lesson import Lesson
from explorer.spec.scene import Scene

_PANES_THAT_COMPARE = ("answers", "bars", "by_position", "chart", "writing")


class Progress(NamedTuple):
    """How far the picture has got towards the step that a scene is about."""

    step: int
    goal: int


class Words(NamedTuple):
    title: str
    text: str


def progress_of(scene: Scene, frame: Frame) -> Progress:
    last = max((runs.entrant.steps for runs in frame.models), default=frame.total)
    behind = (runs.step or 0 for runs in frame.models if runs.catching_up)
    goal = last if scene.step is None else min(scene.step, last)
    return Progress(min(behind, default=min(frame.step, last)), goal)


def final_words(scene: Scene, findings: Findings) -> Words:
    return Words(findings.fill(scene.title), findings.fill(scene.text))


def words_so_far(player: LessonPlayer, scene: Scene, frame: Frame, findings: Findings) -> Words:
    """The lesson's question stands in for a title that is held back.

    The text of the scene in which the class watches training says what to watch for, and stays.
    """
    final, lesson = final_words(scene, findings), player.lesson
    states_results = bool(lesson.claims or lesson.prediction) and not lesson.challenge
    if not (states_results and scene.shows_training):
        return final
    question, (step, goal) = findings.fill(frame.experiment.title), progress_of(scene, frame)
    own = [verdict for index, verdict in enumerate(findings.verdicts) if index in scene.claims]
    fails = any(verdict.status == "fails" for verdict in own)
    if step >= goal:
        return Words(question, final.text) if fails else final
    quoted = (lesson.figures.get(name) for name in figures_named_in(scene.text))
    quotes_results = any(figure and figure.measure not in FORMULAS for figure in quoted)
    if not (fails or quotes_results or _would_give_prediction_away(lesson, scene, frame, step)):
        return final
    if player.is_watched and not quotes_results:
        return Words(question, final.text)
    return Words(question, f"Watch it train. This screen’s own words follow at step {goal:,}.")


def _would_give_prediction_away(lesson: Lesson, scene: Scene, frame: Frame, step: int) -> bool:
    """Not once that is settled, nor in a scene about other models. With none, any result would."""
    if not (asked := lesson.prediction):
        return True
    deciding = [x for i, x in enumerate(lesson.claims) if i in asked.claims or not asked.claims]
    if deciding and all(step >= step_of_claim(frame.experiment, claim) for claim in deciding):
        return False
    if not deciding or scene.claims or any(x.races or x.variant or x.figures for x in scene.show):
        return True
    names = {name for claim in deciding for name in (claim.figure, claim.minus, claim.over)}
    first = frame.experiment.models[0].name
    predicted = {figure.model or first for name, figure in lesson.figures.items() if name in names}
    drawn = {pane.model or scene.model for pane in scene.show}
    if "" in drawn or any(pane.kind in _PANES_THAT_COMPARE for pane in scene.show):
        drawn = {runs.model.name for runs in frame.models}
    return bool(predicted & drawn)
