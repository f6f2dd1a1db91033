"""The shipped lessons and a teacher's own, in the order in which they are taught."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from explorer.files.classes import is_class, load_class
from explorer.files.opening import load_draft
from explorer.files.presets import COURSE, presets
from explorer.spec.classes import LessonItem, OwnSlide
from explorer.spec.experiment import Experiment
from explorer.spec.lesson import Lesson
from explorer.spec.problems import BadInputError


@dataclass(frozen=True)
class LibraryEntry:
    name: str
    path: Path
    experiment: Experiment | None = field(hash=False)  # None if the file cannot be read
    error: str
    own: bool
    part: str = ""  # of the course
    has_runs: bool = False  # as a recording, whose runs are replayed and need no preparing

    @property
    def title(self) -> str:
        return self.experiment.title if self.experiment else self.path.name

    @property
    def lesson(self) -> Lesson:
        return (self.experiment and self.experiment.lesson) or Lesson()

    @property
    def audience(self) -> str:
        """What tells apart the copies of one's own lesson, which all have one title."""
        lesson = self.lesson
        if lesson.for_students or (lesson.is_students and not lesson.has_notes):
            return "Student's answer" if lesson.student or lesson.answer else "Copy for students"
        return "Teacher's copy" if self.own and self.experiment else ""

    def matches(self, search: str) -> bool:
        """Whether each word is somewhere in what it says or in what it races."""
        lesson = self.lesson
        texts = [self.name, self.part, lesson.paper, lesson.takeaway, lesson.caveat]
        texts.append(self.audience)
        texts += [words for scene in lesson.scenes for words in (scene.title, scene.text)]
        texts += [question.title for question in lesson.questions]
        if experiment := self.experiment:
            texts += [experiment.title, experiment.description, type(experiment.task).title]
            for model in experiment.models:
                layers = (layer.title for layer in model.named_layers.values())
                texts += [model.name, model.position, *layers]
        text = " ".join(texts).casefold()
        return all(word in text for word in search.casefold().split())


def catalogue(own_folder: Path | None = None) -> list[LibraryEntry]:
    """The shipped lessons and challenges in the course's order, then the teacher's own by name."""
    entries, part, files = [], "", presets()
    for item in load_class(COURSE).items:
        if isinstance(item, OwnSlide):
            part = item.slide
        elif isinstance(item, LessonItem):
            entries.append(_entry(files[item.lesson], own=False, part=part))
    if not own_folder:
        return entries
    try:
        own = [_entry(path, own=True) for path in _toml_files(own_folder) if not is_class(path)]
    except BadInputError as error:
        own = [LibraryEntry(own_folder.name, own_folder, None, str(error), own=True)]
    return entries + sorted(own, key=lambda entry: bool(entry.error))


def best_matches(entries: Iterable[LibraryEntry], search: str) -> list[LibraryEntry]:
    """Those that match a search; first any whose name or title has all its words."""

    def is_named(entry: LibraryEntry) -> bool:
        name = f"{entry.name} {entry.title}".casefold()
        return all(word in name for word in search.casefold().split())

    return sorted((x for x in entries if x.matches(search)), key=lambda x: not is_named(x))


def own_classes(own_folder: Path) -> list[Path]:
    """The class files among the teacher's own lessons."""
    try:
        return list(filter(is_class, _toml_files(own_folder)))
    except BadInputError:
        return []  # the catalogue says why


def shipped_entry(path: Path) -> LibraryEntry:
    return _entry(path, own=False)


def course_numbers(entries: list[LibraryEntry]) -> dict[Path, tuple[int, int]]:
    """The number of each shipped lesson's part of the course, and its place in that part."""
    parts: dict[str, list[Path]] = {}
    for entry in entries:
        if not (entry.own or entry.lesson.challenge):
            parts.setdefault(entry.part, []).append(entry.path)
    return {
        path: (part, place)
        for part, paths in enumerate(parts.values(), 1)
        for place, path in enumerate(paths, 1)
    }


def _toml_files(folder: Path) -> list[Path]:
    """Those in a folder, by name, without the hidden ones that archives and editors leave."""
    try:
        if not folder.exists():
            return []
        paths = sorted(folder.iterdir(), key=lambda path: path.name.lower())
    except OSError as error:
        raise BadInputError(f"{folder}: it cannot be read: {error.strerror}.") from None
    return [
        path for path in paths if path.suffix.lower() == ".toml" and not path.name.startswith(".")
    ]


def _entry(path: Path, *, own: bool, part: str = "") -> LibraryEntry:
    try:
        return LibraryEntry(path.stem, path, load_draft(path), "", own, part)
    except BadInputError as error:
        return LibraryEntry(path.stem, path, None, str(error), own)
