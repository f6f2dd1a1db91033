"""What a scene may say so far: no result is stated before its picture bears it out."""

from typing import NamedTuple

from explorer.lessons.claims import PLACEHOLDER, Findings
from explorer.session.frame import Frame
from explorer.session.lesson_player import LessonPlayer
from explorer.spec.scene import Scene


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
    step, goal = progress_of(scene, frame)
    own = [verdict for index, verdict in enumerate(findings.verdicts) if index in scene.claims]
    if step >= goal and not any(verdict.status == "fails" for verdict in own):
        return final
    has_later_figures = step < goal and bool(PLACEHOLDER.search(scene.text))
    keeps_text = (player.is_watched or step >= goal) and not has_later_figures
    return Words(findings.fill(frame.experiment.title), final.text if keeps_text else "")
