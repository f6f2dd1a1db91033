"""From the question on show and the student's attempt at it, to its screen."""

from dataclasses import replace

from explorer.drawing.glide import Glide
from explorer.lessons import glossary
from explorer.lessons.answering import answer_key, meets_goals
from explorer.lessons.claims import PENDING, Findings, Verdict, step_of_claim
from explorer.screens.panes import illustrate
from explorer.screens.question_screens import (
    ActivityScreen,
    ChoiceScreen,
    Goal,
    Link,
    QuestionScreen,
    ShownOption,
)
from explorer.session.focus import Asker
from explorer.session.frame import Frame, ProbeRequests
from explorer.session.lesson_player import LessonPlayer
from explorer.session.scene_words import progress_of
from explorer.spec.lesson import LessonQuestion
from explorer.spec.shortening import shortened

_PENDING = "It is marked as soon as the run has been measured."
_UNMARKED = "This run did not come out as the lesson expects, so the question is not marked."
_FALLS_SHORT = "This is the lesson’s solution, but in this run it falls short."


def compose_question(
    player: LessonPlayer, question: LessonQuestion, frame: Frame, findings: Findings
) -> tuple[QuestionScreen, ProbeRequests]:
    asking, questions = player.questions, player.lesson.questions
    screen = QuestionScreen(
        title=findings.fill(question.title),
        text=asking.fault or findings.fill(question.text),
        place=f"Question {questions.index(question) + 1} of {len(questions)}",
        lesson_title=player.session.experiment.title,
        count=player.count,
        links=_links(player, question),
    )
    if not (scene := asking.scene):
        return screen, ProbeRequests()
    step, goal = progress_of(scene, frame)
    if question.is_activity:  # a start that they rest on may train for longer
        due = (step_of_claim(frame.experiment, each.claim) for each in findings.verdicts)
        goal = min(goal, max(due, default=0) or goal)
    if step < goal and (question.is_activity or findings.figures):
        screen = replace(screen, step=f"step {step:,} of {goal:,}")
    if not question.is_activity:
        return _choice(screen, player, question, findings), ProbeRequests()
    asker = Asker(frame, scene, acted=player.setter.has_applied_intervention)
    shown = [illustrate(pane, asker, findings, Glide()) for pane in scene.show]
    screen = replace(screen, illustrations=shown)
    return _activity(screen, player, question, findings), asker.requests


def _links(player: LessonPlayer, question: LessonQuestion) -> list[Link]:
    links, can_reveal = [], player.questions.has_something_to_reveal
    if see := player.settling_title:
        links.append(Link(f"See “{shortened(glossary.plain(see), 44)}”", "Enter", "see"))
    if can_reveal:
        links.append(
            Link("Show a solution" if question.is_activity else "Show the answer", "A", "reveal")
        )
    if not (can_reveal and player.is_presenting):
        links.append(Link("Skip" if can_reveal else "Go on", "→", "onward"))
    return links


def _keys(player: LessonPlayer, own: str) -> str:
    if player.is_presenting and player.questions.has_something_to_reveal:
        return f"{own} → shows the answer."
    return own


def _choice(
    screen: QuestionScreen, player: LessonPlayer, question: LessonQuestion, findings: Findings
) -> ChoiceScreen:
    attempt, key = player.questions.attempt, answer_key(question, findings)
    revealed = key.right if attempt.is_revealed else frozenset()
    marked = {*attempt.picked, *revealed} if key.right else set()
    options = [
        ShownOption(
            findings.fill(option.text),
            findings.fill(option.why),
            glossary.without_stars(option.see or question.see),
            index in key.right,
            index in marked,
        )
        for index, option in enumerate(question.options)
    ]
    current, feedback = attempt.picked[-1] if attempt.picked else min(revealed, default=None), ""
    if key.right and current is not None:
        feedback = options[current].why
    elif attempt.picked or attempt.is_revealed:
        feedback = _PENDING if key.is_pending else _UNMARKED
    screen = replace(screen, keys=_keys(player, f"Keys 1 to {len(options)} choose."))
    return ChoiceScreen(
        **vars(screen),
        options=options,
        current=current,
        feedback=feedback,
        was_picked=bool(attempt.picked),
    )


def _activity(
    screen: QuestionScreen, player: LessonPlayer, question: LessonQuestion, findings: Findings
) -> ActivityScreen:
    asking, is_met = player.questions, meets_goals(findings)
    feedback = asking.refusal
    if is_met and not feedback:
        feedback = findings.fill(question.why) or "You have done it."
    elif asking.has_solution_failed(findings):
        feedback = _FALLS_SHORT
    lacks_head = any(dial.value is None for dial in asking.dials)
    goals = [_goal(verdict, lacks_head=lacks_head) for verdict in findings.verdicts]
    keys = "Click a value, or press its knob’s number."
    if not all(dial.values for dial in asking.dials):
        keys = "Click the text to change it. Enter tries it."
    screen = replace(screen, keys=_keys(player, keys))
    return ActivityScreen(
        **vars(screen),
        dials=asking.dials,
        goals=goals,
        feedback=feedback,
        is_met=is_met and not asking.refusal,
    )


def _goal(verdict: Verdict, *, lacks_head: bool) -> Goal:
    """A goal that compares two figures also says by how much they differ now."""
    needed = f"Needs {verdict.needed}."
    if verdict.text.endswith(PENDING):  # or the two would read as one broken sentence
        needed = f"(needs {verdict.needed})"
    elif (verdict.claim.minus or verdict.claim.over) and ": " in verdict.measured:
        now = verdict.measured.rpartition(": ")[2]
        comparison = "difference" if verdict.claim.minus else "ratio"
        needed = f"The {comparison} must be {verdict.needed}, and is {now}."
    return Goal("" if lacks_head else verdict.status, verdict.text, needed)
