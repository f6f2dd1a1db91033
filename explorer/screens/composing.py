"""From the slide that a lesson is at, to all that its screen says and shows."""

from dataclasses import replace

from explorer.analysis.task_report import has_recorded_flaw
from explorer.drawing.glide import Glide
from explorer.lessons import glossary
from explorer.lessons.claims import Findings, Verdict
from explorer.lessons.prediction import mark_prediction
from explorer.screens.bookends import ClosingScreen, EvidenceScreen, PredictionScreen
from explorer.screens.panes import illustrate
from explorer.screens.screen import Screen, Statement
from explorer.screens.task_panes import example_table, illustrate_table
from explorer.session.focus import Asker
from explorer.session.frame import Frame, ProbeRequests
from explorer.session.lesson_player import LessonPlayer
from explorer.spec.lesson import Claim
from explorer.spec.scene import Scene

BASIS = {"theorem": "Theorem", "observed": "Observed at this size and budget"}
_FLAWED = "These scores may mislead: the recording's split is flawed. Retrain it."
_CHANGED = "The set-up has been changed, so the words may not fit."


def evidence(verdict: Verdict, *, changed: bool) -> str:
    if not verdict.measured:
        return f"Needs {verdict.needed}"
    lead = "The set-up has changed. Measured now" if changed else "Measured"
    return f"{lead}: {verdict.measured.rstrip('.')}; needs {verdict.needed}"


def basis_of(claim: Claim, findings: Findings) -> str:
    """Why a challenge's claim holds is for the student to say."""
    argument = "" if findings.are_goals else findings.fill(claim.argument)
    return f"{BASIS[claim.basis]}. {argument}".strip()


def _statement(player: LessonPlayer, findings: Findings, verdict: Verdict) -> Statement:
    claim, measured = verdict.claim, evidence(verdict, changed=player.changed)
    theorem = " A theorem." if claim.basis == "theorem" else ""
    argument = basis_of(claim, findings)
    return Statement(verdict.status, verdict.text, f"{measured}.{theorem}", argument)


def _in_scene(player: LessonPlayer, statement: Statement) -> Statement:
    """Words that do not describe the runs come with what was measured instead."""
    if statement.status == "pending":
        return replace(statement, secret=player.would_give_prediction_away)
    if statement.status == "fails":
        return replace(statement, text=f"{statement.text} {statement.evidence}")
    return statement


def _caution(player: LessonPlayer) -> str:
    if not player.changed:
        return _FLAWED if has_recorded_flaw(player.session.experiment) else ""
    return f"{_CHANGED} R restores it." if player.restoring_would_fit else _CHANGED


def compose(
    player: LessonPlayer, frame: Frame, findings: Findings, glide: Glide | None = None
) -> tuple[Screen, ProbeRequests]:
    """The screen as far as it is known, and the probes that it rests on."""
    lesson, slide, index, fill = player.lesson, player.slide, player.index or 0, findings.fill
    document = player.session.document
    names = [model.name for model in document.state.draft.models]
    faults = [*filter(None, [document.refusal]), *document.problems]
    screen = Screen(
        title=fill(frame.experiment.title),
        footnotes=glossary.footnotes(frame.experiment, index),
        count=f"{index + 1} / {len(player.slides)}",
        warning=faults[0].describe(names, with_path=False) if faults else _caution(player),
    )
    statements = [_statement(player, findings, verdict) for verdict in findings.verdicts]
    if isinstance(slide, Scene):
        asker, goal = (
            Asker(frame, slide, acted=player.has_applied_intervention),
            player.session.playback.limit,
        )
        shown = [illustrate(pane, asker, findings, glide or Glide()) for pane in slide.show]
        own = [statements[i] for i in slide.claims if 0 <= i < len(statements)]
        last = max((runs.entrant.steps for runs in frame.models), default=goal)
        step = min(
            (runs.step or 0 for runs in frame.models if runs.catching_up),
            default=min(frame.step, last),
        )
        reached = f"step {step:,}" if step or goal else "untrained"
        if step < min(goal, last):
            reached += f" of {min(goal, last):,}"
        screen = replace(
            screen,
            title=fill(slide.title),
            text=fill(slide.text),
            statements=[_in_scene(player, each) for each in own],
            illustrations=shown,
            step=reached if slide.shows_training and player.session.trains else "",
        )
        return screen, asker.requests
    asked = lesson.prediction
    question = fill(asked.question) if asked else ""
    options = [glossary.without_stars(fill(option)) for option in asked.options] if asked else []
    guess = player.guess if player.guess is not None and player.guess < len(options) else None
    if slide == "prediction":
        task = replace(
            illustrate_table(example_table(frame.shown)),
            note=frame.task.explanation,
            note_colour="muted",
        )
        if index == 0:  # no scene has set it out
            screen = replace(screen, illustrations=[task])
        return PredictionScreen(
            **vars(screen), question=question, options=options, guess=guess
        ), ProbeRequests()
    closing = ClosingScreen(
        **vars(replace(screen, text=fill(lesson.takeaway))),
        question=question,
        options=options,
        guess=guess,
        marking=mark_prediction(asked, guess, findings, changed=player.changed) if asked else None,
        claims=statements,
        caveat=fill(lesson.caveat),
        tries=[fill(each.text) for each in lesson.tries],
        paper=lesson.paper,
    )
    if player.aside == "evidence":
        screen = replace(screen, footnotes=[glossary.SEED_TERM] if player.session.trains else [])
        return EvidenceScreen(**vars(screen), closing=closing), ProbeRequests()
    return closing, ProbeRequests()
