"""The slides that a class is made of, with their titles, notes and teaching minutes."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from explorer.lessons import glossary
from explorer.lessons.library import LibraryEntry
from explorer.spec.classes import Item, OwnSlide
from explorer.spec.lesson import LessonQuestion, Slide, slide_title
from explorer.spec.scene import Scene

# How long a slide takes to teach. A prediction leaves time to think and to count hands.
_MINUTES = {"usual": 1.5, "title": 0.5, "setting out": 1.0, "prediction": 2.0, "findings": 1.0}


@dataclass(frozen=True)
class PdfPage:
    path: Path
    number: int  # from 1
    notes: str = ""


@dataclass(frozen=True)
class LessonTitle:
    """It stands where a class first turns to a lesson."""

    entry: LibraryEntry


@dataclass(frozen=True)
class LessonScreen:
    entry: LibraryEntry
    index: int | None  # among the lesson's slides; None for the race of one that has no slides
    notes: str = ""  # the class's, beside the scene's own

    @property
    def slide(self) -> Slide | None:
        return None if self.index is None else self.entry.lesson.screens[self.index]


@dataclass(frozen=True)
class Missing:
    """An item that cannot be shown. It stays in the class's file, and is passed over in class."""

    item: Item
    problem: str


ClassSlide = OwnSlide | PdfPage | LessonTitle | LessonScreen
Piece = ClassSlide | Missing
SlideName = tuple[str, str]


def name_of(slide: ClassSlide) -> SlideName:
    """What it is known by while other slides come and go: its file, and its part of that."""
    match slide:
        case OwnSlide():
            return slide.image, f"{slide.slide}\n{slide.text}"
        case PdfPage():
            return str(slide.path), str(slide.number)
        case LessonTitle():
            return str(slide.entry.path), "title"
        case LessonScreen():
            return str(slide.entry.path), str(slide.index)


def lesson_of(piece: Piece) -> LibraryEntry | None:
    return piece.entry if isinstance(piece, LessonScreen | LessonTitle) else None


def is_of(piece: Piece, lesson: Path) -> bool:
    return isinstance(piece, LessonScreen | LessonTitle) and piece.entry.path == lesson


def is_question(piece: Piece) -> bool:
    return isinstance(piece, LessonScreen) and isinstance(piece.slide, LessonQuestion)


def title_of(piece: Piece) -> str:
    match piece:
        case OwnSlide():
            return (
                glossary.plain(piece.slide)
                or Path(piece.image).name
                or glossary.plain(piece.text).strip().partition("\n")[0]
            )
        case PdfPage():
            return f"{piece.path.name}, page {piece.number}"
        case LessonScreen(slide=slide) if slide is not None:
            return glossary.plain(slide_title(slide))
        case LessonScreen() | LessonTitle():
            return glossary.plain(piece.entry.title)
        case Missing():
            return piece.problem


def notes_of(slide: ClassSlide) -> str:
    """What the lecturer reads beside it. A lesson's own notes go with its title."""
    if isinstance(slide, LessonTitle):
        return slide.entry.lesson.notes
    if isinstance(slide, LessonScreen) and isinstance(slide.slide, Scene):
        return "\n\n".join(filter(None, [slide.notes, slide.slide.notes]))
    return slide.notes


def minutes_of(pieces: Iterable[Piece]) -> float:
    """An estimate of how long they take to teach."""
    return sum(map(_minutes, pieces))


def minutes_text(minutes: float) -> str:
    whole = max(1, round(minutes)) if minutes else 0
    return "1 minute" if whole == 1 else f"{whole:,} minutes"


def _minutes(piece: Piece) -> float:
    match piece:
        case Missing():
            return 0.0
        case OwnSlide(minutes=float() as minutes):
            return minutes
        case LessonTitle() | OwnSlide(text="", image=""):
            return _MINUTES["title"]
        case LessonScreen(slide=str() as name):
            return _MINUTES[name]
        case LessonScreen(slide=LessonQuestion()):
            return _MINUTES["prediction"]
        case LessonScreen(slide=Scene(shows_training=False)):
            return _MINUTES["setting out"]
    return _MINUTES["usual"]


def screens_of(entry: LibraryEntry) -> list[LessonScreen]:
    """All of a lesson's, apart from its questions."""
    indices = range(len(entry.lesson.slides)) or [None]
    return [LessonScreen(entry, index) for index in indices]


def questions_of(entry: LibraryEntry) -> list[LessonScreen]:
    indices = range(len(entry.lesson.slides), len(entry.lesson.screens))
    return [LessonScreen(entry, index) for index in indices]


def with_titles(pieces: Iterable[Piece]) -> list[Piece]:
    """A title before the first screen of each lesson."""
    titled: list[Piece] = []
    begun = set[Path]()
    for piece in pieces:
        if isinstance(piece, LessonScreen) and piece.entry.path not in begun:
            begun.add(piece.entry.path)
            titled.append(LessonTitle(piece.entry))
        if not isinstance(piece, LessonTitle):
            titled.append(piece)
    return titled
