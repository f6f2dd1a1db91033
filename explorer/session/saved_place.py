"""The place in a class, kept on disk so that a restart comes back to it."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from explorer.files.disk import read_bytes
from explorer.home import home
from explorer.lessons.class_slides import SlideName, lesson_of, name_of
from explorer.lessons.classes import OpenClass, open_class, open_lesson
from explorer.session.class_player import ClassPlayer
from explorer.session.document import State
from explorer.session.poll import Poll
from explorer.session.preferences import write_at_home
from explorer.session.walk import Place, Stroke, Visit, Walk
from explorer.spec.problems import BadInputError

_FILE = "place.json"
_MOST_BYTES = 20_000_000
_RECENT_SECONDS = 3 * 3600  # longer than a class with its break, and shorter than a night


class SavedPlace(BaseModel):
    format: Literal[1] = 1  # the place of a later release is passed over
    file: Path  # of the class, or of a lesson that is presented by itself
    is_class: bool
    slide: SlideName
    position: int  # which serves if the slide has been edited since
    is_last: bool = False
    presenting: bool = False
    began: float | None = None
    step: int | None = None  # None while it was training
    example: int | None = None  # the number of one that was chosen with E
    draft: str = ""  # the identity of the lesson's unsaved edits
    polls: dict[Path, tuple[int | None, tuple[int, ...]]] = {}
    ink: list[tuple[SlideName, list[Stroke]]] = []
    written: float = 0.0

    @classmethod
    def of(cls, place: Place, *, presenting: bool) -> "SavedPlace | None":
        """None unless it is in a class that has a file, or a lesson that has been presented."""
        walk, left = place.walk, place.bookmark
        slide = walk.slides[place.position]
        entry = lesson_of(slide)
        file = walk.open_class.path if walk.is_chosen else entry and entry.path
        if not (file and file.is_absolute() and (walk.is_chosen or walk.began)):
            return None
        saved = cls(
            file=file,
            is_class=walk.is_chosen,
            slide=name_of(slide),
            position=place.position,
            is_last=place.is_last,
            presenting=presenting,
            began=walk.began,
            polls={path: (x.poll.guess, x.poll.hands) for path, x in walk.visits.items()},
            ink=[(name, list(strokes)) for name, strokes in walk.ink.items() if strokes],
        )
        if left and left.index is not None:
            saved.step = None if left.stand.playing else left.stand.position
            saved.example = None if left.selection.typed else left.selection.row
            saved.draft = left.state.identity if left.state.edited else ""
        return saved

    @classmethod
    def load(cls) -> "SavedPlace | None":
        with suppress(BadInputError, ValidationError):
            return cls.model_validate_json(read_bytes(home() / _FILE, _MOST_BYTES))
        return None

    @staticmethod
    def forget() -> None:
        with suppress(OSError):
            (home() / _FILE).unlink()

    def store(self) -> None:
        stamped = self.model_copy(update={"written": time.time()})
        write_at_home(_FILE, stamped.model_dump_json().encode())

    @property
    def is_interrupted(self) -> bool:
        """Whether a class is probably still waiting for its lecturer."""
        is_recent = 0 <= time.time() - self.written < _RECENT_SECONDS
        return is_recent and (self.presenting or not self.is_last)

    def place_in(self, chosen: OpenClass | None, edits: State | None) -> Place:
        """Raises `BadInputError` if its file no longer opens, or has no slides."""
        if self.is_class:
            walk = Walk(chosen or open_class(self.file), is_chosen=True)
        else:
            walk = Walk.through(open_lesson(str(self.file), self.file.parent))
        if not walk.slides:
            raise BadInputError(f"{self.file.name} has no slides.")
        walk.began, walk.ink = self.began if self.is_interrupted else None, dict(self.ink)
        for path, (guess, hands) in self.polls.items():
            walk.visits[path] = Visit(poll=Poll(guess, hands))
        if edits and edits.path:
            poll = walk.visits.get(edits.path, Visit()).poll
            walk.visits[edits.path] = Visit(edits, edits.original, poll)
        found = walk.find(self.slide, self.position)
        nearest = min(max(0, self.position), len(walk.slides) - 1) if self.is_class else 0
        return Place(walk, nearest if found is None else found)

    def resume(self, classes: ClassPlayer, place: Place, then: Callable[[], object]) -> None:
        """Without the wait that the class has sat through once."""

        def as_it_stood() -> None:
            session = classes.session
            if classes.player.scene and name_of(classes.walk.slide) == self.slide:
                if self.example is not None:
                    with session.study.scene_acting():
                        session.select(typed=None, row=max(0, self.example))
                session.race.set_pace("full")
                session.race.run_to(session.playback.limit if self.step is None else self.step)
            then()

        classes.resume(place, as_it_stood)
