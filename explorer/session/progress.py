"""What a student has finished and answered, kept in the app's folder.

Each lesson has a file, which is read again before every change. So two windows do not undo each
other's work, and a damaged file costs only its own lesson.
"""

import hashlib
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, ValidationError

from explorer.files.disk import read_bytes
from explorer.home import home
from explorer.lessons.classes import open_lesson
from explorer.lessons.library import LibraryEntry
from explorer.session.preferences import write_at_home
from explorer.spec.problems import BadInputError

FirstTry = Literal["right", "missed", "unmarked"]

_FOLDER = "progress"
_MOST_BYTES = 1_000_000
_OVERNIGHT = timedelta(hours=12)


def now() -> datetime:
    return datetime.now(UTC)


class Answer(BaseModel):
    """How a student has fared with one question."""

    model_config = ConfigDict(extra="allow")  # a newer version's keys survive

    first_try: FirstTry
    is_done: bool = False  # answered in the end, or given up
    missed: AwareDatetime | None = None  # when it last was, until it has been put right


class Record(BaseModel):
    """One lesson or challenge."""

    model_config = ConfigDict(extra="allow")

    format: int = 1
    lesson: str  # a shipped lesson's name, a challenge's, or the path of a teacher's file
    title: str = ""
    finished: AwareDatetime | None = None
    answers: dict[str, Answer] = {}  # by the question's title


def key_of(entry: LibraryEntry) -> str:
    """A challenge goes by its name, since students save their work on it under any other."""
    if entry.lesson.challenge:
        return f"solving-{entry.lesson.challenge}"  # which no lesson is called
    return str(entry.path.absolute()) if entry.own else entry.name


class Progress:
    """All records, as they were on disk when this was made."""

    def __init__(self) -> None:
        records = map(_read, _files())
        self.records = {record.lesson: record for record in records if record}

    def is_finished(self, entry: LibraryEntry) -> bool:
        record = self.records.get(key_of(entry))
        return bool(record and record.finished)

    def questions_done(self, entry: LibraryEntry) -> int:
        """Of those that the lesson has now."""
        record = self.records.get(key_of(entry))
        return _count_done(record, entry) if record else 0

    def next_lesson(self, entries: Sequence[LibraryEntry]) -> LibraryEntry | None:
        """One whose questions were begun; else the course goes on from the last one finished."""
        course = [entry for entry in entries if not entry.own]
        for entry in course:
            if key_of(entry) in self.records and not self.is_finished(entry):
                return entry
        times = [(x and x.finished) for x in (self.records.get(key_of(e)) for e in course)]
        lessons = [(x, i) for i, x in enumerate(times) if x and not course[i].lesson.challenge]
        start = max(lessons)[1] if lessons else 0
        left = [entry for entry in course[start:] + course[:start] if not self.is_finished(entry)]
        return min(left, key=lambda entry: bool(entry.lesson.challenge), default=None)

    @property
    def missed_count(self) -> int:
        """Of the questions that are still to be put right, whether or not they are due."""
        answers = (x for record in self.records.values() for x in record.answers.values())
        return sum(answer.missed is not None for answer in answers)

    def is_due(self, record: Record, answer: Answer) -> bool:
        """A missed question comes back once another lesson is finished, or the next day."""
        if not answer.missed:
            return False
        others = (x.finished for x in self.records.values() if x.lesson != record.lesson)
        has_moved_on = any(finished and finished > answer.missed for finished in others)
        return has_moved_on or now() - answer.missed >= _OVERNIGHT

    def due_questions(self, entries: Sequence[LibraryEntry]) -> list[tuple[LibraryEntry, int]]:
        """Each with its lesson and its number there, the one that was missed first leading."""
        known, due = {key_of(entry): entry for entry in entries}, []
        for record in self.records.values():
            missed = {title: x.missed for title, x in record.answers.items() if x.missed}
            if missed and (entry := known.get(record.lesson) or _teachers_file(record.lesson)):
                for number, question in enumerate(entry.lesson.questions):
                    title = question.title
                    if title in missed and self.is_due(record, record.answers[title]):
                        due.append((missed[title], entry, number))
        return [(entry, number) for _, entry, number in sorted(due, key=lambda each: each[0])]


def note_finished(entry: LibraryEntry) -> bool:
    """False if it cannot be stored."""

    def finish(record: Record) -> None:
        record.finished = record.finished or now()

    return _change(entry, finish)


def note_first_try(entry: LibraryEntry, title: str, outcome: FirstTry) -> bool:
    """A right answer puts a miss right only once that is due: at once, it is merely remembered."""

    def note(record: Record) -> None:
        answer = record.answers.setdefault(title, Answer(first_try=outcome))
        if outcome == "missed":
            answer.missed = now()
        elif outcome == "right" and Progress().is_due(record, answer):
            answer.missed = None

    return _change(entry, note)


def note_done(entry: LibraryEntry, title: str) -> bool:
    """With its last question, a lesson is finished."""

    def note(record: Record) -> None:
        if title in record.answers:  # unless the progress has been cleared since the first try
            record.answers[title].is_done = True
        is_whole = _count_done(record, entry) == len(entry.lesson.questions)
        if is_whole and not entry.lesson.challenge:
            record.finished = record.finished or now()

    return _change(entry, note)


def clear_progress() -> None:
    """Raises `BadInputError` if something is left."""
    for path in _files("*.json*"):
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise BadInputError(f"{path}: it cannot be deleted: {error.strerror}.") from None


def _count_done(record: Record, entry: LibraryEntry) -> int:
    answers = (record.answers.get(question.title) for question in entry.lesson.questions)
    return sum(answer.is_done for answer in answers if answer)


def _teachers_file(key: str) -> LibraryEntry | None:
    with suppress(BadInputError):
        if Path(key).is_absolute():
            return open_lesson(key, Path(key).parent)
    return None


def _files(pattern: str = "*.json") -> list[Path]:
    return sorted((home() / _FOLDER).glob(pattern))


def _read(path: Path) -> Record | None:
    with suppress(BadInputError, ValidationError):
        return Record.model_validate_json(read_bytes(path, _MOST_BYTES))
    return None


def _change(entry: LibraryEntry, change: Callable[[Record], None]) -> bool:
    """A file that cannot be read is set aside, and not written over."""
    key = key_of(entry)
    is_plain = re.fullmatch(r"[a-z0-9-]{1,60}", key)
    stem = key if is_plain else hashlib.sha256(key.encode(errors="replace")).hexdigest()[:16]
    name = f"{_FOLDER}/{stem}.json"
    if not (record := _read(path := home() / name)):
        record = Record(lesson=key)
        with suppress(OSError):
            path.replace(path.with_suffix(".json.damaged"))
    record.title = entry.title
    change(record)
    return write_at_home(name, record.model_dump_json(indent=2).encode())
