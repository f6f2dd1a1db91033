"""`check`: train lessons or a class and test their claims, or grade homework."""

import math
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from explorer.commands import check_report as report
from explorer.commands.check_sources import CheckInputs, classify_inputs
from explorer.commands.destination import checked_destination, has_contents, needs_force_error
from explorer.commands.terminal import print_json, print_lines, progress_bar
from explorer.engine.engine import Engine
from explorer.files.disk import write_atomically
from explorer.lessons.grading import HAND_IN_SECONDS, NOT_REACHED, Original, grade, homework_rows
from explorer.lessons.marks_sheet import marks_csv, why_not_to_replace
from explorer.lessons.results import CheckResult
from explorer.lessons.validate import screen_problems
from explorer.spec.edits import with_training
from explorer.spec.experiment import Experiment
from explorer.spec.lesson import Lesson
from explorer.spec.problems import BadInputError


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
    lessons = _lesson_rows(given, training)
    own = [Original.of(source) for source in given.originals.values()]
    homework, origins = homework_rows(given.hand_ins, own, training)
    if marks and not force:
        _refuse_to_lose_marks(marks, [row for row in homework if row.experiment])
    if not as_json:
        for each in given.classes:
            each.print_slides()
    replacing = bool(marks and has_contents(marks))
    interrupted, refusal = False, ""
    try:
        with Engine(workers, snapshots=False) as engine:
            for row in lessons:
                _train(engine, row, seconds or math.inf, everything=True)
                if named := given.lessons.get(row.name):  # a class names its own screens' faults
                    row.errors += [fault.describe() for fault in screen_problems(named.experiment)]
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
    passed = all(each.passed for each in [*lessons, *homework]) and all(
        x.passed for x in given.classes
    )
    skipped = [f"Skipped {name}: {why}" for name, why in given.skipped.items()]
    print_lines(skipped, sys.stderr if as_json else sys.stdout)
    if as_json:
        classes = [each.as_data() for each in given.classes]
        found = {"classes": classes, "skipped": given.skipped}
        print_json({"passed": passed} | report.as_data(lessons, homework, origins) | found)
    else:
        for row in homework:
            if NOT_REACHED in row.errors:
                print_lines(report.hand_in_lines(row))
        print_lines(report.summary_lines(lessons, homework, origins))
        print_lines(line for each in given.classes for line in each.summary_lines())
    if refusal:
        raise BadInputError(refusal)
    if interrupted:
        return 130  # what a shell reports after Ctrl+C
    return 0 if passed else 1


def _lesson_rows(given: CheckInputs, training: Mapping[str, Any]) -> list[CheckResult]:
    """A result to fill in for each lesson that is named, or that a class has and can train."""

    def row(name: str, experiment: Experiment) -> CheckResult:
        trained = with_training(experiment, **training)
        return CheckResult(name, trained, experiment.lesson or Lesson(), errors=[NOT_REACHED])

    rows = [row(name, source.experiment) for name, source in given.lessons.items()]
    by_file = {x.path.resolve(): each for x, each in zip(given.lessons.values(), rows, strict=True)}
    for checked in given.classes:
        for entry in checked.to_train:
            assert entry.experiment
            if (file := entry.path.resolve()) not in by_file:
                by_file[file] = row(file.name if entry.own else entry.name, entry.experiment)
                rows.append(by_file[file])
            checked.results.append(by_file[file])
    return rows


def _write_marks(marks: Path, homework: Sequence[CheckResult], *, force: bool) -> str:
    """Write the sheet of marks, unless that would lose earlier ones. Returns why not, or ""."""
    try:
        if not force:
            _refuse_to_lose_marks(marks, [row for row in homework if row.verdicts])
    except BadInputError as error:
        return str(error)
    write_atomically(marks, marks_csv(homework))
    return ""


def _refuse_to_lose_marks(marks: Path, graded: Sequence[CheckResult]) -> None:
    if reason := why_not_to_replace(marks, graded):
        raise needs_force_error(marks, reason)


def _train(engine: Engine, row: CheckResult, seconds: float, *, everything: bool) -> None:
    with progress_bar(row.name) as show:
        grade(engine, row, seconds, show, everything=everything)
