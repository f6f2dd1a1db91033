"""The shipped lessons and a teacher's own, in the order in which they are taught."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from explorer.files.opening import load_draft
from explorer.files.presets import presets
from explorer.spec.experiment import Experiment
from explorer.spec.lesson import Lesson, SuggestedClass
from explorer.spec.problems import BadInputError

SUGGESTED_CLASSES: dict[SuggestedClass, str] = {
    15: "15-minute class",
    50: "50-minute class",
    "language": "Language models",
}


@dataclass(frozen=True)
class LibraryEntry:
    name: str
    path: Path
    experiment: Experiment | None  # None if the file cannot be read
    error: str
    own: bool

    @property
    def lesson(self) -> Lesson:
        return (self.experiment and self.experiment.lesson) or Lesson()

    @property
    def audience(self) -> str:
        """What tells apart the copies of one's own lesson, which all have one title."""
        lesson = self.lesson
        if lesson.for_students or (lesson.is_students and not lesson.notes):
            return "Student's answer" if lesson.student or lesson.answer else "Copy for students"
        return "Teacher's copy" if self.own and self.experiment else ""

    def matches(self, search: str) -> bool:
        """Whether each word is somewhere in what it says or in what it races."""
        lesson = self.lesson
        texts = [self.name, lesson.theme, lesson.paper, lesson.takeaway, lesson.caveat]
        texts.append(self.audience)
        texts += [words for scene in lesson.scenes for words in (scene.title, scene.text)]
        if experiment := self.experiment:
            texts += [experiment.title, experiment.description, type(experiment.task).title]
            for model in experiment.models:
                layers = (layer.title for layer in model.named_layers.values())
                texts += [model.name, model.position, *layers]
        text = " ".join(texts).casefold()
        return all(word in text for word in search.casefold().split())


def catalogue(own_folder: Path | None = None) -> list[LibraryEntry]:
    """The shipped lessons and challenges by their `order`, then the teacher's own by theirs."""
    entries = [_entry(path, own=False) for path in presets().values()]
    if own_folder:
        try:
            entries += [_entry(path, own=True) for path in _experiment_files(own_folder)]
        except BadInputError as error:
            entries.append(LibraryEntry(own_folder.name, own_folder, None, str(error), own=True))
    return sorted(entries, key=lambda e: (e.own, bool(e.error), e.lesson.order, e.name.lower()))


def lessons_of_class(
    entries: Iterable[LibraryEntry], suggested: SuggestedClass
) -> list[LibraryEntry]:
    """The lessons of a suggested class."""
    return [entry for entry in entries if suggested in entry.lesson.classes]


def course_numbers(entries: Iterable[LibraryEntry]) -> dict[Path, tuple[int, int]]:
    """Each shipped lesson's part of the course, which is its theme, and its place in that part."""
    parts: dict[str, list[Path]] = {}
    for entry in entries:
        if not (entry.own or entry.lesson.challenge):
            parts.setdefault(entry.lesson.theme, []).append(entry.path)
    return {
        path: (part, place)
        for part, paths in enumerate(parts.values(), 1)
        for place, path in enumerate(paths, 1)
    }


def _experiment_files(folder: Path) -> list[Path]:
    """The TOML files in a folder, without the hidden ones that archives and editors leave."""
    try:
        if not folder.exists():
            return []
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise BadInputError(f"{folder}: it cannot be read: {error.strerror}.") from None
    return [
        path for path in paths if path.suffix.lower() == ".toml" and not path.name.startswith(".")
    ]


def _entry(path: Path, *, own: bool) -> LibraryEntry:
    try:
        return LibraryEntry(path.stem, path, load_draft(path), "", own)
    except BadInputError as error:
        return LibraryEntry(path.stem, path, None, str(error), own)
