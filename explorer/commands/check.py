"""`check`: train lessons and test their claims, or grade homework."""

import math
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from time import monotonic
from typing import Any

from explorer.commands import check_report as report
from explorer.commands.check_report import CheckResult
from explorer.commands.check_sources import CheckInputs, classify_inputs
from explorer.commands.destination import checked_destination, has_contents
from explorer.commands.marks import marks_csv, refuse_to_lose_marks
from explorer.commands.terminal import print_json, print_lines, progress_bar
from explorer.engine.batch import wait_until_idle
from explorer.engine.engine import Engine
from explorer.files.disk import write_atomically
from explorer.lessons import homework as rules
from explorer.lessons.claims import figure_goals
from explorer.lessons.hand_ins import HandIn
from explorer.lessons.trial import all_goals, train_and_assess
from explorer.spec.edits import with_training
from explorer.spec.experiment import Experiment
from explorer.spec.lesson import Lesson
from explorer.spec.problems import BadInputError

HAND_IN_SECONDS = 60.0
_NOT_REACHED = "the check was stopped before it got this far."


def run(
    sources: Sequence[str],
    training: Mapping[str, Any],
    *,
    originals: Sequence[Path] = (),
    marks: Path | None = None,
    seconds: float | None = None,
    workers: int | None = None,
    as_json: bool = False,
    force: bool = False,
) -> int:
    """Check the lessons and grade the homework. Returns the exit status: 0 if all have passed."""
    if seconds is not None and not seconds > 0:
        raise BadInputError(f"--seconds must be more than 0, not {seconds:g}.")
    given = classify_inputs(sources, originals, marks and marks.expanduser())
    marks = marks and checked_destination(marks, [".csv"], given.files)
    lessons = [
        CheckResult(name, with_training(x.experiment, **training), x.experiment.lesson or Lesson())
        for name, x in given.lessons.items()
    ]
    homework, origins = _homework_rows(given, training)
    if marks and not force:
        refuse_to_lose_marks(marks, [row for row in homework if row.experiment])
    for row in lessons + homework:
        if row.experiment:
            row.errors = [_NOT_REACHED]
    replacing = bool(marks and has_contents(marks))
    interrupted, refusal = False, ""
    try:
        with Engine(workers, snapshots=False) as engine:
            for row in lessons:
                _train(engine, row, seconds or math.inf, everything=True)
                if not as_json:
                    report.print_lesson(row)
            for row in homework:
                _train(engine, row, seconds or HAND_IN_SECONDS, everything=False)
                # After each, so that none is lost; but earlier marks give way only to a full set.
                if marks and (row is homework[-1] or not replacing):
                    refusal = _write_marks(marks, homework, force=force)
                print_lines(report.hand_in_lines(row), sys.stderr if as_json else sys.stdout)
    except KeyboardInterrupt:
        interrupted = True
        if replacing:
            print(f"{marks} keeps its earlier marks.", file=sys.stderr)
    skipped = [f"Skipped {name}: {why}" for name, why in given.skipped.items()]
    print_lines(skipped, sys.stderr if as_json else sys.stdout)
    if as_json:
        print_json(report.as_data(lessons, homework, origins) | {"skipped": given.skipped})
    else:
        for row in homework:
            if _NOT_REACHED in row.errors:
                print_lines(report.hand_in_lines(row))
        print_lines(report.summary_lines(lessons, homework, origins))
    if refusal:
        raise BadInputError(refusal)
    if interrupted:
        return 130  # what a shell reports after Ctrl+C
    return 0 if all(row.passed for row in lessons + homework) else 1


def _write_marks(marks: Path, homework: Sequence[CheckResult], *, force: bool) -> str:
    """Write the sheet of marks, unless that would lose earlier ones. Returns why not, or ""."""
    try:
        if not force:
            refuse_to_lose_marks(marks, [row for row in homework if row.verdicts])
    except BadInputError as error:
        return str(error)
    write_atomically(marks, marks_csv(homework))
    return ""


def _homework_rows(
    given: CheckInputs, training: Mapping[str, Any]
) -> tuple[list[CheckResult], dict[str, str]]:
    """A result to fill in for each hand-in, and for each challenge where its original came from."""
    if not given.hand_ins:
        return [], {}
    challenges = rules.originals(source.experiment for source in given.originals.values())
    for challenge in challenges.values():
        with_training(challenge, **training)  # a bad option is not a student's fault
    named = (each.lesson.challenge for each in given.hand_ins)
    origins = {name: report.SHIPPED_ORIGIN for name in named if name in challenges}
    origins |= {name: source.path.as_posix() for name, source in given.originals.items()}
    rows = [_hand_in_row(each, challenges, training) for each in given.hand_ins]
    for row in rows:
        row.original = origins.get(row.lesson.challenge, "")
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


def _train(engine: Engine, row: CheckResult, seconds: float, *, everything: bool) -> None:
    """Train the row's experiment, and fill in its verdicts or errors.

    With `everything`, each run goes to its end, and else only as far as the figures need.
    """
    if row.experiment is None:
        return
    goals = (all_goals if everything else figure_goals)(row.experiment)
    if seconds < math.inf:
        wait_until_idle(engine)  # starting a worker is not the student's time
    deadline = monotonic() + seconds
    try:
        with progress_bar(row.name) as show:

            def progress(done: int, total: int) -> None:
                if monotonic() > deadline and done < total:
                    raise TimeoutError
                show(done, total)

            findings, histories = train_and_assess(engine, row.experiment, goals, progress)
    except TimeoutError:
        engine.abandon()
        row.errors = [
            f"it was stopped at the time limit of {seconds:g} s. Raise it with --seconds."
        ]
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
