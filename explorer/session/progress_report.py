"""A student's progress as plain text, to hand in."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from explorer.lessons.glossary import plain
from explorer.lessons.library import LibraryEntry
from explorer.session.progress import Answer, Progress, Record, key_of, now


def report_of(progress: Progress, entries: Sequence[LibraryEntry], student: str) -> str:
    """The lessons that have been begun, in the order of `entries` and then any others."""
    known = {key_of(entry): entry for entry in entries}
    keys = dict.fromkeys(key for key in (*known, *progress.records) if key in progress.records)
    answers = [x for record in progress.records.values() for x in record.answers.values()]
    right = sum(answer.first_try == "right" for answer in answers)
    lines = [
        "Progress in Attention Explorer",
        f"Student: {_one_line(student)}",
        f"Saved: {_day(now())}",
        *totals_of(progress, entries),
        f"Questions right without help: {right} of {len(answers)} tried",
        "This is the student's own record. It is no proof.",
    ]
    for key in keys:
        lines += ["", *_lesson_lines(progress.records[key], known.get(key))]
    return "\n".join(lines) + "\n"


def totals_of(progress: Progress, entries: Sequence[LibraryEntry]) -> Iterator[str]:
    for label, is_challenge in (("Lessons finished", False), ("Challenges solved", True)):
        own = [x for x in entries if not x.own and bool(x.lesson.challenge) == is_challenge]
        yield f"{label}: {sum(map(progress.is_finished, own))} of {len(own)}"


def _lesson_lines(record: Record, entry: LibraryEntry | None) -> Iterator[str]:
    name = entry.name if entry and not entry.own else "a teacher's own"
    word = "Solved" if entry and entry.lesson.challenge else "Finished"
    yield f"{_one_line(plain(record.title))} ({name})"
    yield f"  {word} on {_day(record.finished)}" if record.finished else "  Not finished"
    questions = entry.lesson.questions if entry else ()
    activities = {question.title for question in questions if question.is_activity}
    for title in dict.fromkeys([*(question.title for question in questions), *record.answers]):
        outcome = _outcome(record.answers.get(title), is_activity=title in activities)
        yield f"  - {outcome}: {_one_line(plain(title))}"


def _outcome(answer: Answer | None, *, is_activity: bool) -> str:
    """An activity is for trying things out, so it counts unless the student gives up."""
    if answer is None:
        return "Not tried"
    if answer.first_try == "right":
        right = "Done without the solution" if is_activity else "Right at the first try"
        return f"{right}, and missed later" if answer.missed else right
    if not answer.missed:
        is_put_right = answer.first_try == "missed"
        return "Missed, and right when it came back" if is_put_right else "Not marked"
    if is_activity:
        return "Asked for the solution"
    return "Missed, and then saw the answer" if answer.is_done else "Missed, and left"


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _day(moment: datetime) -> str:
    return moment.astimezone().date().isoformat()
