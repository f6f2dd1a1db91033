"""One passage through a class: its slides, and what has happened on them so far."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from explorer.drawing.geometry import Point
from explorer.lessons.class_slides import (
    ClassSlide,
    LessonScreen,
    LessonTitle,
    Missing,
    Piece,
    SlideName,
    is_of,
    lesson_of,
    name_of,
    screens_of,
)
from explorer.lessons.classes import OpenClass, matching_screens, screen_titles
from explorer.lessons.library import LibraryEntry
from explorer.session.bookmark import Bookmark
from explorer.session.document import State
from explorer.session.poll import Poll
from explorer.spec.experiment import Experiment

Stroke = tuple[Point, ...]  # of the pen, in shares of the screen's width and height


class Visit(NamedTuple):
    """A lesson as a class last saw it."""

    state: State | None = None
    presented: Experiment | None = None  # as the class first saw it
    poll: Poll = Poll()


def path_of(state: State) -> Path:
    """What an open experiment is known by in a class. One without a file has a stand-in."""
    return state.path or Path(state.identity)


def entry_of(state: State) -> LibraryEntry:
    path = path_of(state)
    return LibraryEntry(path.stem, path, state.experiment, "", own=not state.is_preset)


@dataclass(eq=False)
class Walk:
    """A lesson that is opened by itself is walked as a class of that one lesson."""

    open_class: OpenClass
    is_chosen: bool  # whether the user has started it as a class
    position: int = 0  # of the slide that was last on show
    began: float | None = None  # when it was first presented, in seconds since the epoch
    seen: set[SlideName] = field(default_factory=set)
    left: dict[SlideName, Bookmark] = field(default_factory=dict)  # each slide as → left it
    visits: dict[Path, Visit] = field(default_factory=dict)
    ink: dict[SlideName, list[Stroke]] = field(default_factory=dict)

    @classmethod
    def through(cls, entry: LibraryEntry) -> "Walk":
        return cls(OpenClass(entry.title, screens_of(entry)), is_chosen=False)

    @property
    def slides(self) -> list[ClassSlide]:
        return self.open_class.slides

    @property
    def slide(self) -> ClassSlide:
        return self.slides[self.position]

    @property
    def is_one_lesson(self) -> bool:
        return not self.is_chosen and self.open_class.path is None

    def entry_at(self, path: Path) -> LibraryEntry | None:
        return next((entry for entry in self.open_class.lessons if entry.path == path), None)

    def find(self, name: SlideName, near: int) -> int | None:
        """The position of a slide, which a class may have more than once."""
        found = [i for i, slide in enumerate(self.slides) if name_of(slide) == name]
        return min(found, key=lambda position: abs(position - near), default=None)

    def find_screen(self, path: Path, index: int | None) -> int | None:
        return self.find((str(path), str(index)), self.position)

    def position_of(self, slide: ClassSlide, near: int) -> int:
        """Of a slide from an earlier version of the class; of a neighbour, if it has gone."""
        if 0 <= near < len(self.slides) and self.slides[near] is slide:
            return near
        entry = (lesson := lesson_of(slide)) and self.entry_at(lesson.path)
        same = _in_lesson(slide, entry) if entry else slide
        found = (
            None if same is None or isinstance(same, Missing) else self.find(name_of(same), near)
        )
        return min(near, len(self.slides) - 1) if found is None else found

    def ink_at(self, position: int) -> list[Stroke]:
        """Two slides that are alike, such as two blank ones, each have their own."""
        file, part = name = name_of(self.slides[position])
        earlier = sum(name_of(slide) == name for slide in self.slides[:position])
        return self.ink.setdefault((file, f"{part}\n{earlier}"), [])

    def take_up(self, changed: OpenClass) -> None:
        """Go on in another version of the class, at the same slide if it still has that."""
        slide, self.open_class = self.slide, changed
        self.position = self.position_of(slide, self.position)

    def take_up_lesson(self, entry: LibraryEntry) -> None:
        """Follow a lesson whose scenes have been edited."""
        pieces = self.open_class.pieces
        own = [
            (place, piece)
            for place, piece in enumerate(pieces)
            if isinstance(piece, LessonScreen) and is_of(piece, entry.path)
        ]
        if not own:
            return
        (first, screen), last = own[0], own[-1][0]
        followed = [_in_lesson(piece, entry) for piece in pieces]
        if list(pieces[first : last + 1]) == screens_of(screen.entry):  # the class has all of it
            followed[first : last + 1] = screens_of(entry)
        if kept := [piece for piece in followed if piece is not None]:
            self.take_up(replace(self.open_class, pieces=kept))

    def is_held_back(self, position: int) -> bool:
        """Whether the slide would give away a prediction that the class has yet to pass."""
        slide = self.slides[position]
        if not isinstance(slide, LessonScreen) or name_of(slide) in self.seen:
            return False
        slides = slide.entry.lesson.slides
        if slide.index is None or "prediction" not in slides[: slide.index]:
            return False
        asked = self.find_screen(slide.entry.path, slides.index("prediction"))
        return asked is not None and asked >= self.position


class Place:
    """A slide of a class, as it stood. It follows that slide when the class is edited."""

    def __init__(self, walk: Walk, position: int, bookmark: Bookmark | None = None) -> None:
        """Without a `bookmark`, the slide is entered afresh."""
        self.walk, self.bookmark = walk, bookmark
        self._slide, self._near = walk.slides[position], position

    @property
    def position(self) -> int:
        return self.walk.position_of(self._slide, self._near)

    @property
    def is_last(self) -> bool:
        return self.position + 1 == len(self.walk.slides)


def _in_lesson(piece: Piece, new: LibraryEntry) -> Piece | None:
    """A chosen screen is found again by its title, or else by its place if it was retitled."""
    if not is_of(piece, new.path):
        return piece
    if not isinstance(piece, LessonScreen):
        return LessonTitle(new)
    old = piece.entry
    if piece.index is None:
        return screens_of(new)[0]
    matches = matching_screens(new.lesson, screen_titles(old.lesson)[piece.index])
    if len(matches) == 1:
        return replace(piece, entry=new, index=matches[0])
    is_as_long = len(new.lesson.screens) == len(old.lesson.screens)
    return replace(piece, entry=new) if is_as_long else None
