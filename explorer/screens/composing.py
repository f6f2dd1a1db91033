"""From the slide that a lesson is at, to all that its screen says and shows."""

import re
from dataclasses import replace

from explorer.analysis.task_report import has_recorded_flaw
from explorer.drawing.glide import Glide
from explorer.lessons import glossary
from explorer.lessons.claims import Findings, Verdict, figures_named_in, step_of_claim
from explorer.lessons.prediction import Marking, mark_prediction, result_scene
from explorer.lessons.readings import UnmeasurableError
from explorer.screens.ballot_screen import BallotScreen
from explorer.screens.bookends import ClosingScreen, EvidenceScreen, PredictionScreen
from explorer.screens.class_screens import screen_of
from explorer.screens.hands import hands_sentence
from explorer.screens.panes import illustrate
from explorer.screens.question_composing import compose_question
from explorer.screens.scene_picture import with_own_picture
from explorer.screens.screen import Screen, Statement
from explorer.screens.task_panes import illustrate_example
from explorer.session.focus import Asker
from explorer.session.frame import Frame, ProbeRequests
from explorer.session.lesson_player import LessonPlayer
from explorer.session.scene_words import final_words, progress_of, words_so_far
from explorer.spec.lesson import Claim
from explorer.spec.scene import Scene

BASIS = {"theorem": "Theorem", "observed": "Observed at this size and budget"}
_FLAWED = "These scores may mislead: the recording's split is flawed. Retrain it."
_CHANGED = "The set-up has been changed, so the words may not fit."
_NUMBER = re.compile(r"\d+(?:[,.]\d+)*%?")


def evidence(verdict: Verdict, *, changed: bool) -> str:
    if not verdict.measured:
        return f"Needs {verdict.needed}"
    lead = "The set-up has changed. Measured now" if changed else "Measured"
    return f"{lead}: {verdict.measured.rstrip('.')}; needs {verdict.needed}"


def what_goal_leaves_unsaid(verdict: Verdict, findings: Findings) -> str:
    """The evidence for a challenge's claim, without the numbers that its own words give."""
    claim, unsaid = verdict.claim, []
    tests_one_value = not (claim.minus or claim.over or claim.across == "every_seed")
    is_quoted = tests_one_value and claim.figure in figures_named_in(claim.text)
    has_no_value = isinstance(findings.figures.get(claim.figure), UnmeasurableError)
    if verdict.measured and (has_no_value or not is_quoted):
        unsaid.append(f"Measured: {verdict.measured.rstrip('.')}.")
    if not set(_NUMBER.findall(verdict.needed)) <= set(_NUMBER.findall(claim.text)):
        unsaid.append(f"Needs {verdict.needed}.")
    return " ".join(unsaid)


def basis_of(claim: Claim, findings: Findings) -> str:
    """Why a challenge's claim holds is for the student to say."""
    argument = "" if findings.are_goals else findings.fill(claim.argument)
    return f"{BASIS[claim.basis]}. {argument}".strip()


def compose(
    player: LessonPlayer, frame: Frame, findings: Findings, glide: Glide | None = None
) -> tuple[Screen, ProbeRequests]:
    """The screen as far as it is known, and the probes that it rests on."""
    if player.cover:
        return replace(screen_of(player.cover), count=player.count), ProbeRequests()
    if question := player.question:
        return compose_question(player, question, frame, findings)
    document = player.session.document
    names = [model.name for model in document.state.draft.models]
    faults = [*filter(None, [document.refusal]), *document.problems]
    screen = Screen(
        title=findings.fill(frame.experiment.title),
        footnotes=glossary.footnotes(frame.experiment, player.index or 0, player.screens_before),
        count=player.count,
        warning=faults[0].describe(names, with_path=False) if faults else _caution(player),
    )
    if player.question_left is not None:
        screen = replace(screen, count="→ the question")
    if scene := player.scene:
        asker = Asker(frame, scene, acted=player.setter.has_applied_intervention, has_canvas=True)
        ballot = player.ballot
        pointed = ballot.pointed if ballot else None
        shown = [illustrate(x, asker, findings, glide or Glide(), pointed) for x in scene.show]
        screen = _with_scene_words(screen, player, scene, frame, findings)
        screen = with_own_picture(replace(screen, illustrations=shown), scene)
        return BallotScreen.of(screen, ballot) if ballot else screen, asker.requests
    if player.slide == "prediction":
        return _prediction(screen, player, frame, findings), ProbeRequests()
    closing = _closing(screen, player, findings)
    if player.aside == "evidence":
        screen = replace(screen, footnotes=[glossary.SEED_TERM] if player.session.trains else [])
        return EvidenceScreen(**vars(screen), closing=closing), ProbeRequests()
    return closing, ProbeRequests()


def _caution(player: LessonPlayer) -> str:
    if not player.changed:
        return _FLAWED if has_recorded_flaw(player.session.experiment) else ""
    return f"{_CHANGED} R restores it." if player.restoring_would_fit else _CHANGED


def _statement(player: LessonPlayer, findings: Findings, verdict: Verdict) -> Statement:
    claim, measured = verdict.claim, evidence(verdict, changed=player.changed)
    theorem = " A theorem." if claim.basis == "theorem" else ""
    argument = basis_of(claim, findings)
    return Statement(verdict.status, verdict.text, f"{measured}.{theorem}", argument)


def _with_scene_words(
    screen: Screen, player: LessonPlayer, scene: Scene, frame: Frame, findings: Findings
) -> Screen:
    step, goal = progress_of(scene, frame)
    own = [findings.verdicts[i] for i in scene.claims if 0 <= i < len(findings.verdicts)]
    statements = [_in_scene(player, findings, verdict, step) for verdict in own]
    hands = player.poll.hands_for(player.option_count)
    if any(hands) and scene is result_scene(player.lesson):
        marking = _marking(player, findings)
        answer = marking.answer if marking and step >= goal else None
        statements.append(Statement("", hands_sentence(_options(player, findings), hands, answer)))
    trains = scene.shows_training and any(runs.entrant.steps for runs in frame.models)
    has_start = any(runs.model.start and runs.entrant.steps for runs in frame.models)
    reached = f"step {step:,}" if step or goal or has_start else "untrained"
    if step < goal:
        reached += f" of {goal:,}"
    title, text = words_so_far(player, scene, frame, findings)
    return replace(
        screen,
        title=title,
        text=text,
        words_to_come=final_words(scene, findings),
        statements=statements,
        step=reached if trains else "",
    )


def _in_scene(player: LessonPlayer, findings: Findings, verdict: Verdict, step: int) -> Statement:
    """Words that do not fit the picture come with their own step, or with what was measured."""
    statement = _statement(player, findings, verdict)
    if statement.status == "pending":
        return replace(statement, secret=player.would_give_prediction_away)
    text = statement.text
    if step < (own_step := step_of_claim(player.session.experiment, verdict.claim)):
        text = f"At step {own_step:,}: {text}"
    if statement.status == "fails" and findings.are_goals:
        text = f"{text} {what_goal_leaves_unsaid(verdict, findings)}".strip()
    elif statement.status == "fails":
        text = f"{text} {statement.evidence}"
    return replace(statement, text=text)


def _options(player: LessonPlayer, findings: Findings) -> list[str]:
    asked = player.lesson.prediction
    return [glossary.without_stars(findings.fill(x)) for x in asked.options] if asked else []


def _question(player: LessonPlayer, findings: Findings) -> str:
    return findings.fill(asked.question) if (asked := player.lesson.prediction) else ""


def _guess(player: LessonPlayer) -> int | None:
    guess = player.poll.guess
    return guess if guess is not None and guess < player.option_count else None


def _marking(player: LessonPlayer, findings: Findings) -> Marking | None:
    if not (asked := player.lesson.prediction):
        return None
    return mark_prediction(asked, _guess(player), findings, changed=player.changed)


def _prediction(screen: Screen, player: LessonPlayer, frame: Frame, findings: Findings) -> Screen:
    if not player.screens_before:  # no scene has set out the task
        task = replace(illustrate_example(frame), note=frame.task.explanation, note_colour="muted")
        screen = replace(screen, illustrations=[task])
    return PredictionScreen(
        **vars(screen),
        question=_question(player, findings),
        options=_options(player, findings),
        guess=_guess(player),
        hands=player.poll.hands_for(player.option_count),
        counting=player.poll.counting,
        is_in_hall=player.is_presenting,
    )


def _closing(screen: Screen, player: LessonPlayer, findings: Findings) -> ClosingScreen:
    """The sentence to take home waits until the claims have been measured."""
    lesson, fill = player.lesson, findings.fill
    is_early = any(verdict.status == "pending" for verdict in findings.verdicts)
    return ClosingScreen(
        **vars(replace(screen, text="" if is_early else fill(lesson.takeaway))),
        question=_question(player, findings),
        options=_options(player, findings),
        guess=_guess(player),
        hands=player.poll.hands_for(player.option_count),
        marking=_marking(player, findings),
        claims=[_statement(player, findings, verdict) for verdict in findings.verdicts],
        caveat=fill(lesson.caveat),
        tries=[fill(each.text) for each in lesson.tries],
        paper=lesson.paper,
        has_questions=bool(lesson.questions),
    )
