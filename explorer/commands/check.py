"""`check`: train lessons and test their claims, or grade a folder of homework."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from explorer.commands.terminal import print_json, print_table, progress_bar
from explorer.engine.engine import Engine
from explorer.files.experiments import load_draft, load_experiment, naming
from explorer.files.presets import is_file, presets, resolve
from explorer.lessons.claims import Verdict, figure_goals
from explorer.lessons.homework import as_graded, originals
from explorer.lessons.library import catalogue, experiment_files
from explorer.lessons.trial import all_goals, try_claims
from explorer.lessons.validate import checked_lesson
from explorer.spec.edits import with_training
from explorer.spec.experiment import Experiment
from explorer.spec.lesson import Lesson
from explorer.spec.problems import BadInputError

_WORDS = {"holds": "holds", "fails": "DOES NOT HOLD", "pending": "pending"}


@dataclass
class _Row:
    """A lesson or a student's file, and what became of it."""

    name: str
    experiment: Experiment | None  # None if it cannot be trained
    lesson: Lesson
    errors: list[str] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return not self.errors and all(verdict.status == "holds" for verdict in self.verdicts)


def run(
    sources: Sequence[str], training: Mapping[str, Any], *, workers: int | None, as_json: bool
) -> int:
    lessons, homework = _read(sources, training)
    with Engine(workers, snapshots=False) as engine:
        for row in lessons:
            _train(engine, row, everything=True)
            if not as_json:
                _print_lesson(row)
        for row in homework:
            _train(engine, row, everything=False)
    passed = all(row.passed for row in lessons + homework)
    if as_json:
        graded = [_data(row) | _student_data(row) for row in homework]
        print_json({"passed": passed, "lessons": list(map(_data, lessons)), "homework": graded})
        return 0 if passed else 1
    if lessons:
        statuses = [verdict.status for row in lessons for verdict in row.verdicts]
        print(f"{statuses.count('holds')} of {len(statuses)} claims hold.")
        if failed := [row.name for row in lessons if not row.passed]:
            print(f"Not passed: {', '.join(failed)}.")
    if homework:
        _print_homework(homework)
    return 0 if passed else 1


def _read(sources: Sequence[str], training: Mapping[str, Any]) -> tuple[list[_Row], list[_Row]]:
    """Read everything first, so that bad input is refused before any training."""
    names = sources or [entry.name for entry in catalogue() if not entry.lesson.challenge]
    folders = [Path(name).expanduser() for name in names if _is_folder(name)]
    paths = {name: resolve(name) for name in names if not _is_folder(name)}
    handed_in = {
        name: path
        for name, path in paths.items()
        if is_file(name) and _is_homework(path, beside_folder=bool(folders))
    }
    named = {name: _lesson(path) for name, path in paths.items() if name not in handed_in}
    for folder in folders:
        handed_in |= _in_folder(folder, {path.resolve() for path in paths.values()})
    lessons = [
        _Row(name, with_training(experiment, **training), lesson)
        for name, experiment in named.items()
        # Beside homework, a challenge is what that is judged against.
        if (lesson := experiment.lesson) and not (handed_in and lesson.challenge)
    ]
    challenges = originals(named.values()) if handed_in else {}
    for challenge in challenges.values():
        with_training(challenge, **training)  # a bad option is not a student's fault
    return lessons, [_submission(*item, challenges, training) for item in handed_in.items()]


def _is_folder(source: str) -> bool:
    """A lesson's name wins over a folder's, unless the folder is written with a separator."""
    is_lesson = not is_file(source) and source in presets()
    return bool(source) and not is_lesson and os.path.isdir(os.path.expanduser(source))


def _is_homework(path: Path, *, beside_folder: bool) -> bool:
    """Students' files may also be named one by one, as a shell's *.toml does."""
    if path.suffix.lower() == ".attx":
        raise BadInputError(f"{path}: check retrains from a .toml. Save the experiment as one.")
    with naming(path):
        lesson = load_draft(path).lesson
    if not (lesson and lesson.challenge):
        return False
    signed = bool(lesson.student or lesson.answer)
    return signed or (not beside_folder and lesson.challenge in presets())


def _lesson(path: Path) -> Experiment:
    experiment = load_experiment(path)
    with naming(path):
        if not (experiment.lesson and experiment.lesson.claims):
            raise BadInputError("it has no claims to check. Add [[lesson.claims]], or use train.")
        return checked_lesson(experiment)


def _in_folder(folder: Path, named: set[Path]) -> dict[str, Path]:
    paths = [path for path in experiment_files(folder, nested=True) if path.resolve() not in named]
    if not paths:
        raise BadInputError(f"{folder}: there is no homework in it: no file ends in .toml.")
    return {path.as_posix(): path for path in paths}


def _submission(
    name: str, path: Path, challenges: Mapping[str, Experiment], training: Mapping[str, Any]
) -> _Row:
    row = _Row(name, None, Lesson())
    try:
        submission = load_draft(path)
        row.lesson = submission.lesson or row.lesson
        row.experiment = with_training(as_graded(submission, challenges), **training)
    except BadInputError as error:
        row.errors += str(error).splitlines()
    return row


def _train(engine: Engine, row: _Row, *, everything: bool) -> None:
    """Train every run to its end, or only as far as the figures need."""
    if row.experiment is None:
        return
    goals = (all_goals if everything else figure_goals)(row.experiment)
    with progress_bar(row.name) as progress:
        findings, histories = try_claims(engine, row.experiment, goals, progress)
    row.verdicts = findings.verdicts
    # An earlier row may have shared a run, under another name and for more steps.
    known = {history.spec.key: history for history in histories}
    lasts = {spec.key: (spec, step) for spec, step in sorted(goals, key=lambda goal: goal[1])}
    row.errors += [
        f"{spec.model.name} {ending.status} at step {ending.step:,} (seed {spec.seed}). "
        + ending.reason
        for spec, step in lasts.values()
        if (ending := known[spec.key].ended_by(step))
    ]


def _print_lesson(row: _Row) -> None:
    title = f"{row.name}: {row.experiment.title}" if row.experiment else row.name
    lines = [[_WORDS[v.status], v.claim.basis, v.text, v.measured, v.needed] for v in row.verdicts]
    lines += [["RUN STOPPED", "", error, "", ""] for error in row.errors]
    print_table(("Verdict", "Basis", "Claim", "Measured", "Needed"), lines, title)


def _print_homework(rows: Sequence[_Row]) -> None:
    def lines(row: _Row) -> Iterator[tuple[str, ...]]:
        result = "solved" if row.passed else "not solved" if row.verdicts else "not graded"
        details = [f"{_WORDS[v.status]}: {v.text} [{v.measured}]" for v in row.verdicts]
        first, *rest = details + row.errors
        student = f"{row.lesson.student} ({row.name})" if row.lesson.student else row.name
        yield student, row.lesson.challenge, result, first, row.lesson.answer[:2000]
        yield from (("", "", "", detail, "") for detail in rest)

    columns = ("Student", "Challenge", "Result", "Verdicts", "Written answer")
    print_table(columns, (line for row in rows for line in lines(row)), "Homework")
    print(f"{sum(row.passed for row in rows)} of {len(rows)} solved.")


def _data(row: _Row) -> dict[str, Any]:
    claims = [
        {
            "text": verdict.text,
            "basis": verdict.claim.basis,
            "status": verdict.status,
            "measured": verdict.measured,
            "needed": verdict.needed,
        }
        for verdict in row.verdicts
    ]
    return {"name": row.name, "passed": row.passed, "claims": claims, "errors": row.errors}


def _student_data(row: _Row) -> dict[str, str]:
    return row.lesson.model_dump(include={"student", "challenge", "answer"})
