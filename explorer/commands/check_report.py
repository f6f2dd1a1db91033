"""What `check` found, as text and as JSON."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from explorer.commands.terminal import print_lines, print_table
from explorer.lessons.results import STATUS_WORDS, CheckResult, tally
from explorer.spec.shortening import shortened

_ANSWER_CHARACTERS = 2000  # that are printed


def print_lesson(row: CheckResult) -> None:
    """Print a lesson's claims and their verdicts as a table."""
    title = f"{row.name}: {row.experiment.title}" if row.experiment else row.name
    lines = [
        [STATUS_WORDS[v.status], v.claim.basis, v.text, v.measured, v.needed] for v in row.verdicts
    ]
    lines += [["RUN STOPPED", "", error, "", ""] for error in row.errors]
    if lines:
        print_table(("Verdict", "Basis", "Claim", "Measured", "Needed"), lines, title)
    else:
        print_lines([title, "It trains, and has no claims to test.", ""])
    print_lines(f"Note: {note}" for note in row.notes)
    if row.questions:
        lines = [["works" if x.works else "FAILS", x.title, x.measured] for x in row.questions]
        print_table(("Verdict", "Question", "Measured"), lines, f"{row.name}: its questions")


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
        if questions := [question for row in lessons for question in row.questions]:
            working = sum(question.works for question in questions)
            yield f"{working} of {len(questions)} questions work."
        if failed := [row.name for row in lessons if not row.passed]:
            yield f"Not passed: {', '.join(failed)}."
    if homework:
        for challenge, origin in originals.items():
            own = [row for row in homework if row.lesson.challenge == challenge]
            yield f"Original of {challenge}: {origin}. Solved by {sum(r.passed for r in own)}."
        if any(row.lesson.challenge and not row.original for row in homework):
            yield "For a challenge of your own, name its file with --original."
        yield tally(homework)
    if any(row.timed_out for row in (*lessons, *homework)):
        yield "Raise the time limit with --seconds."


def as_data(
    lessons: Sequence[CheckResult], homework: Sequence[CheckResult], originals: Mapping[str, str]
) -> dict[str, Any]:
    """The lessons and hand-ins, as `check --json` prints them."""
    graded = [
        _data(row)
        | row.lesson.model_dump(include={"student", "challenge", "answer"})
        | {"result": row.result, "original": row.original or None}
        for row in homework
    ]
    return {
        "lessons": [
            _data(row) | {"questions": list(map(asdict, row.questions))} for row in lessons
        ],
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
    said = {"errors": row.errors, "notes": row.notes}
    return {"name": row.name, "passed": row.passed, "claims": claims} | said
