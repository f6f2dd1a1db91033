"""The lessons of a class that have been read ahead, with their prepared runs."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path

from explorer.analysis.history import History
from explorer.engine.store import Store
from explorer.files.disk import fingerprint
from explorer.files.sources import Source
from explorer.lessons.claims import assess_lesson
from explorer.lessons.library import LibraryEntry
from explorer.session import read_ahead
from explorer.session.background import Background
from explorer.session.document import State
from explorer.session.prepared import prepared_histories
from explorer.spec.problems import BadInputError

ReadLesson = tuple[Source, list[History]]


def read_lesson(path: Path) -> ReadLesson:
    """With its recorded runs, or else its prepared ones."""
    source = read_ahead.source(path)
    histories, known = source.histories or prepared_histories(source.experiment), Store()
    for history in histories:
        known.adopt(history)
    assess_lesson(source.experiment, known.history, known.answer)  # which fills its figures' caches
    return source, histories


class LessonShelf:
    def __init__(self, background: Background) -> None:
        self._background = background
        self._lessons: dict[Path, ReadLesson] = {}
        self._stand_ins: dict[Path, State] = {}
        self._unreadable: set[Path] = set()  # which are not tried again until they are needed

    def has(self, entry: LibraryEntry) -> bool:
        """Whether it has been read, and its file is still the same."""
        read = self._lessons.get(entry.path)
        return read is not None and read[0].fingerprint == fingerprint(entry.path)

    def take(self, entry: LibraryEntry) -> tuple[State, list[History]]:
        source, histories = self._lessons[entry.path]
        if stand_in := self._stand_ins.pop(entry.path, None):
            del self._lessons[entry.path]  # its file gets another try next time
        return stand_in or State.of(source), histories

    def stand_in(self, entry: LibraryEntry, state: State) -> None:
        """For a lesson whose file cannot be read, but which has been open."""
        source = Source(entry.path, state.experiment, [], state.is_preset, fingerprint(entry.path))
        self._lessons[entry.path] = source, []
        self._stand_ins[entry.path] = state

    def fetch(
        self,
        entry: LibraryEntry,
        then: Callable[[], object],
        failed: Callable[[BadInputError], object],
    ) -> None:
        """Read a lesson that is needed now."""

        def arrived(read: Future[ReadLesson]) -> None:
            try:
                self._lessons[entry.path] = read.result()
            except BadInputError as error:
                failed(error)
            else:
                then()

        doing = f"Opening {entry.title}…"
        self._background.run("lesson", doing, partial(read_lesson, entry.path), arrived)

    def keep_only(self, entries: Sequence[LibraryEntry], not_reading: Path) -> None:
        """Forget all others, and begin to read the first of these that is not there."""
        paths = [entry.path for entry in entries]
        self._lessons = {path: read for path, read in self._lessons.items() if path in paths}
        if self._background.wants("shelf"):
            return
        for path in paths:
            if path not in (*self._lessons, *self._unreadable, not_reading):
                put = partial(self._put, path)
                self._background.run("shelf", "", partial(read_lesson, path), put, waiting=False)
                return

    def forget(self) -> None:
        """For a new class, before which lessons may have been prepared."""
        self._lessons, self._unreadable = {}, set()

    def _put(self, path: Path, read: Future[ReadLesson]) -> None:
        try:
            self._lessons[path] = read.result()
        except BadInputError:
            self._unreadable.add(path)
