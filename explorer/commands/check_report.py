"""What `check` found, as text and as JSON."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from explorer.commands.terminal import print_table
from explorer.lessons.claims import Verdict
from explorer.spec.experiment import Experiment
from explorer.spec.lesson import Lesson
from explorer.spec.shortening import shortened

SHIPPED_ORIGIN = "shipped with the app"
_STATUS_WORDS = {"holds": "holds", "fails": "DOES NOT HOLD", "pending": "pending"}
_ANSWER_CHARACTERS = 2000  # that are printed


@dataclass
class CheckResult:
    """A lesson or a student's hand-in, and what became of it."""

    name: str
    experiment: Experiment | None  # None if it cannot be trained
    lesson: Lesson
    original: str = ""  # where the challenge that a hand-in is judged against came from
    notes: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)  # none, unless it has been judged

    @property
    def claims_held(self) -> int:
        return sum(verdict.status == "holds" for verdict in self.verdicts)

    @property
    def passed(self) -> bool:
        return not self.errors and self.claims_held == len(self.verdicts) > 0

    @property
    def result(self) -> str:
        """The grade in words: "solved", "not solved" or "not graded"."""
        if not self.verdicts:
            return "not graded"
        return "solved" if self.passed else "not solved"

    @property
    def details(self) -> list[str]:
        """A line for each verdict, error and note."""
        verdicts = (
            f"{_STATUS_WORDS[v.status]}: {v.text} [{v.measured.rstrip('.')}; needs {v.needed}]"
            for v in self.verdicts
        )
        return [*verdicts, *self.errors, *self.notes]


def print_lesson(row: CheckResult) -> None:
    """Print a lesson's claims and their verdicts as a table."""
    title = f"{row.name}: {row.experiment.title}" if row.experiment else row.name
    lines = [
        [_STATUS_WORDS[v.status], v.claim.basis, v.text, v.measured, v.needed] for v in row.verdicts
    ]
    lines += [["RUN STOPPED", "", error, "", ""] for error in row.errors]
    print_table(("Verdict", "Basis", "Claim", "Measured", "Needed"), lines, title)


def hand_in_lines(row: CheckResult) -> Iterator[str]:
    """The report on one student's hand-in, line by line."""
    lesson = row.lesson
    student = f"{lesson.student} ({row.name})" if lesson.student else row.name
    yield "  ".join(filter(None, [student, lesson.challenge, row.result]))
    yield from (f"    {detail}" for detail in row.details)
    if answer := lesson.answer:
        yield f"    Answer: {shortened(answer, _ANSWER_CHARACTERS)}"
    yield ""


def summary_lines(
    lessons: Sequence[CheckResult], homework: Sequence[CheckResult], originals: Mapping[str, str]
) -> Iterator[str]:
    """The totals that end the report."""
    if lessons:
        claims = sum(len(row.lesson.claims) for row in lessons)
        yield f"{sum(row.claims_held for row in lessons)} of {claims} claims hold."
        if failed := [row.name for row in lessons if not row.passed]:
            yield f"Not passed: {', '.join(failed)}."
    if homework:
        for challenge, origin in originals.items():
            own = [row for row in homework if row.lesson.challenge == challenge]
            yield f"Original of {challenge}: {origin}. Solved by {sum(r.passed for r in own)}."
        ungraded = sum(not row.verdicts for row in homework)
        solved = f"{sum(row.passed for row in homework)} of {len(homework)} solved."
        yield f"{solved} {ungraded} not graded." if ungraded else solved


def as_data(
    lessons: Sequence[CheckResult], homework: Sequence[CheckResult], originals: Mapping[str, str]
) -> dict[str, Any]:
    """All results, as the value that `check --json` prints."""
    graded = [
        _data(row)
        | row.lesson.model_dump(include={"student", "challenge", "answer"})
        | {"result": row.result, "original": row.original or None, "notes": row.notes}
        for row in homework
    ]
    return {
        "passed": all(row.passed for row in (*lessons, *homework)),
        "lessons": list(map(_data, lessons)),
        "homework": graded,
        "originals": dict(originals),
    }


def _data(row: CheckResult) -> dict[str, Any]:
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
