"""Grading hand-ins against their originals. `check` and the window both mark by this code."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any

from explorer.analysis.code_notes import code_notes
from explorer.engine.batch import Progress, wait_until_idle
from explorer.engine.engine import Engine
from explorer.files.experiments import errors_prefixed_with
from explorer.files.sources import Source, open_source
from explorer.lessons import homework as rules
from explorer.lessons.claims import figure_goals
from explorer.lessons.hand_ins import HandIn
from explorer.lessons.question_check import check_question
from explorer.lessons.results import CheckResult
from explorer.lessons.trial import all_goals, train_and_assess
from explorer.lessons.validate import checked_lesson
from explorer.spec.edits import with_training
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError

HAND_IN_SECONDS = 60.0
SHIPPED_ORIGIN = "shipped with the app"
NOT_REACHED = "the check was stopped before it got this far."


@dataclass(frozen=True)
class Original:
    """A teacher's own challenge, which hand-ins are judged against."""

    experiment: Experiment
    origin: str  # where it came from, as the report names it
    path: Path | None = None

    @classmethod
    def of(cls, source: Source) -> "Original":
        """Raises `BadInputError` if the source is no challenge."""
        original = cls(source.experiment, source.path.as_posix(), source.path)
        if not original.challenge:
            raise BadInputError(f"{source.path}: it is no challenge. Give it one in [lesson].")
        return original

    @property
    def challenge(self) -> str:
        return self.experiment.lesson.challenge if self.experiment.lesson else ""


def open_lesson(name: str | Path) -> Source:
    """Open a lesson, and refuse one that has no claims or has a fault."""
    source = open_source(name)
    with errors_prefixed_with(source.path):
        refuse_unless_checkable(source.experiment)
    return source


def refuse_unless_checkable(experiment: Experiment) -> None:
    """Raise `BadInputError` if the experiment has no claims, or its lesson has a fault."""
    if not (experiment.lesson and experiment.lesson.claims):
        raise BadInputError("it has no claims to check. Add [[lesson.claims]], or use train.")
    checked_lesson(experiment)


def homework_rows(
    hand_ins: Sequence[HandIn], own: Sequence[Original], training: Mapping[str, Any]
) -> tuple[list[CheckResult], dict[str, str]]:
    """A result to fill in for each hand-in, and for each challenge where its original came from."""
    if not hand_ins:
        return [], {}
    challenges = rules.originals(original.experiment for original in own)
    for challenge in challenges.values():
        with_training(challenge, **training)  # a bad option is not a student's fault
    named = (each.lesson.challenge for each in hand_ins)
    origins = {name: SHIPPED_ORIGIN for name in named if name in challenges}
    origins |= {original.challenge: original.origin for original in own}
    rows = [_hand_in_row(each, challenges, training) for each in hand_ins]
    for row in rows:
        row.original = origins.get(row.lesson.challenge, "")
        if row.experiment:
            row.errors = [NOT_REACHED]
    return rows, origins


def _hand_in_row(
    hand_in: HandIn, challenges: Mapping[str, Experiment], training: Mapping[str, Any]
) -> CheckResult:
    """The result to fill in for one hand-in, with the experiment to grade or why there is none."""
    row = CheckResult(hand_in.name, None, hand_in.lesson, errors=hand_in.error.splitlines())
    if hand_in.experiment and not row.errors:
        try:
            graded = rules.experiment_to_grade(hand_in.experiment, challenges)
            row.experiment = with_training(graded, **training)
            row.notes += rules.notes_on_ignored_changes(
                hand_in.experiment, challenges[row.lesson.challenge]
            )
        except BadInputError as error:
            row.errors += str(error).splitlines()
    row.notes += [f"Also handed in: {name}" for name in hand_in.attachments]
    return row


def grade(
    engine: Engine, row: CheckResult, seconds: float, show: Progress, *, everything: bool
) -> None:
    """Train the row's experiment within the time limit, and fill in its verdicts or errors.

    With `everything`, each run goes to its end, and else only as far as the figures need. The
    lesson's questions are then tried out too.
    """
    if row.experiment is None:
        return
    row.notes += code_notes(row.experiment)
    goals = (all_goals if everything else figure_goals)(row.experiment)
    if seconds < math.inf:
        wait_until_idle(engine)  # starting a worker is not the student's time
    deadline = monotonic() + seconds

    def progress(done: int, total: int) -> None:
        if monotonic() > deadline and done < total:
            raise TimeoutError
        show(done, total)

    try:
        findings, histories = train_and_assess(engine, row.experiment, goals, progress)
        for question in row.lesson.questions if everything else ():
            row.questions.append(check_question(engine, row.experiment, question, progress))
    except TimeoutError:
        engine.abandon()
        row.errors = [f"it was stopped at the time limit of {seconds:g} s, which you can raise."]
        row.timed_out = True
        return
    # An earlier row may have shared a run, under another name and for more steps.
    known = {history.spec.key: history for history in histories}
    lasts = {spec.key: (spec, step) for spec, step in sorted(goals, key=lambda goal: goal[1])}
    ended = [
        (spec, end) for spec, step in lasts.values() if (end := known[spec.key].ended_by(step))
    ]
    row.errors = [
        f"{spec.model.name} {end.status} at step {end.step:,} (seed {spec.seed}). {end.reason}"
        for spec, end in ended
    ]
    if everything or all(end.status == "diverged" for _, end in ended):
        row.verdicts = findings.verdicts  # a failure is this machine's, and costs no student a mark
