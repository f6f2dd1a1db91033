"""Composing a class. Every edit is saved at once, and can be undone."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, count, takewhile
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from explorer.files.classes import save_class
from explorer.files.disk import fingerprint, refuse_to_overwrite_inputs, save_error
from explorer.files.photos import PICTURE_SUFFIXES
from explorer.files.pictures import picture_problem
from explorer.lessons.class_items import items_of
from explorer.lessons.class_slides import (
    LessonScreen,
    LessonTitle,
    PdfPage,
    Piece,
    is_of,
    lesson_of,
    screens_of,
    with_titles,
)
from explorer.lessons.classes import OpenClass, open_class, open_lesson, pdf_pages
from explorer.spec import limits
from explorer.spec.classes import UNTITLED_CLASS, Class, OwnSlide, PdfItem
from explorer.spec.problems import BadInputError, problems_in

_UNDO_DEPTH = 200
_NOT_SAVED = "Not saved."


def pieces_in(path: Path) -> list[Piece]:
    """The slides that a picture, a PDF or a lesson's file brings to a class."""
    suffix = path.suffix.lower()
    if suffix == ".pdf":
        return pdf_pages(PdfItem(pdf=str(path.absolute())))
    if suffix in (".toml", ".attx"):
        return [*screens_of(open_lesson(str(path.absolute()), path.parent))]
    if suffix not in PICTURE_SUFFIXES:
        raise BadInputError(
            f"{path.name} cannot be a slide. Add a picture, a PDF or a lesson. "
            "Slides from another program can be saved as a PDF."
        )
    if problem := picture_problem(path):
        raise BadInputError(problem)
    return [OwnSlide(slide="", image=str(path.absolute()))]


class ClassEditor:
    """Rows are indices of the class's pieces. An edit that is refused raises `BadInputError`."""

    def __init__(self, opened: OpenClass | None, own_folder: Path) -> None:
        self.open_class = opened or OpenClass(UNTITLED_CLASS, [])
        self.fault = ""  # why the last edit is not on disk, or the file is not loaded
        self._own_folder = own_folder
        self._past: list[OpenClass] = []
        self._future: list[OpenClass] = []
        self._gesture: object = None

    @property
    def pieces(self) -> Sequence[Piece]:
        return self.open_class.pieces

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def rows_of(self, pieces: Iterable[Piece]) -> list[int]:
        wanted = set(map(id, pieces))
        return [row for row, piece in enumerate(self.pieces) if id(piece) in wanted]

    def with_their_screens(self, rows: Iterable[int]) -> list[int]:
        """A lesson's title stands for all its screens."""
        chosen = set(rows)
        for title in [self.pieces[row] for row in chosen]:
            if isinstance(title, LessonTitle):
                chosen.update(i for i, x in enumerate(self.pieces) if is_of(x, title.entry.path))
        return sorted(chosen)

    def insert(self, row: int, pieces: Sequence[Piece]) -> None:
        self._edit([*self.pieces[:row], *pieces, *self.pieces[row:]])

    def move(self, rows: Sequence[int], before: int) -> list[Piece]:
        """Returns what has moved."""
        rows = self.with_their_screens(rows)
        moved = [self.pieces[row] for row in rows]
        kept = [(row, piece) for row, piece in enumerate(self.pieces) if row not in rows]
        first = [piece for row, piece in kept if row < before]
        self._edit([*first, *moved, *(piece for _, piece in kept[len(first) :])])
        return moved

    def nudge(self, rows: Sequence[int], by: int) -> list[Piece]:
        """Move them one slide on (1) or back (-1). A whole lesson passes a whole lesson."""
        rows, pieces = self.with_their_screens(rows), self.pieces
        others = range(rows[-1] + 1, len(pieces)) if by > 0 else range(rows[0] - 1, -1, -1)
        passable = [row for row in others if not isinstance(pieces[row], LessonTitle)]
        if not passable:
            return [pieces[row] for row in rows]
        passed = passable[0]
        has_title = any(isinstance(pieces[row], LessonTitle) for row in rows)
        if has_title and (lesson := lesson_of(pieces[passed])):
            *_, passed = takewhile(lambda row: is_of(pieces[row], lesson.path), passable)
        return self.move(rows, passed + 1 if by > 0 else passed)

    def remove(self, rows: Sequence[int]) -> None:
        gone = set(self.with_their_screens(rows))
        self._edit([piece for row, piece in enumerate(self.pieces) if row not in gone])

    def change(self, row: int, **fields: Any) -> None:
        """Typing in one field is undone as one edit."""
        piece = self.pieces[row]
        if isinstance(piece, OwnSlide):
            try:
                piece = piece.but(**fields)
            except ValidationError as error:
                raise BadInputError(problems_in(error)[0].message) from None
        elif isinstance(piece, LessonScreen | PdfPage):
            piece = replace(piece, **fields)
        self._edit([*self.pieces[:row], piece, *self.pieces[row + 1 :]], (row, *fields))

    def retitle(self, title: str) -> None:
        self._edit(self.pieces, "title", " ".join(title.split())[:200] or UNTITLED_CLASS)

    def save_as(self, path: Path) -> None:
        """Later edits go to that file. It may not be one that the class is made of."""
        title, pieces = self.open_class.title, self.pieces
        lessons = [entry.path for entry in self.open_class.lessons]
        refuse_to_overwrite_inputs(path, lessons)
        save_class(Class(title=title, items=tuple(items_of(pieces))), path)
        self.open_class = OpenClass(title, pieces, path.absolute(), fingerprint(path))
        self.fault = ""

    def undo(self) -> None:
        self._step(self._past, self._future)

    def redo(self) -> None:
        self._step(self._future, self._past)

    def reload(self) -> bool:
        """Take in what another program has written to the file. True if there was anything."""
        path = self.open_class.path
        if not path or fingerprint(path) in ("", self.open_class.fingerprint):
            self.fault = self.fault if self.fault.startswith(_NOT_SAVED) else ""
            return False
        try:
            theirs = open_class(path)
        except BadInputError as error:
            self.fault = f"{path.name} has changed on disk, and does not open: {error.reason}"
            return False
        self._past.append(self.open_class)
        self.open_class, self.fault, self._gesture = theirs, "", None
        return True

    def read_again(self) -> None:
        """Its lessons and pictures may have changed, or have come back."""
        if self.open_class.path and not self.fault:
            with suppress(BadInputError):  # `reload` will say why
                self.open_class = open_class(self.open_class.path)

    def _edit(self, pieces: Sequence[Piece], gesture: object = None, title: str = "") -> None:
        before, titled = self.open_class, with_titles(pieces)
        if len(titled) > limits.CLASS_SLIDES:
            raise BadInputError(f"A class may have at most {limits.CLASS_SLIDES:,} slides.")
        title = title or before.title
        if (title, titled) == (before.title, list(before.pieces)):
            return
        if before.is_shipped and title == before.title:
            title = f"My {title[0].lower()}{title[1:]}"
        if gesture is None or gesture != self._gesture:
            self._past = [*self._past[-_UNDO_DEPTH:], before]
        self._future, self._gesture = [], gesture
        self._become(title, titled)

    def _step(self, source: list[OpenClass], destination: list[OpenClass]) -> None:
        if source:
            destination.append(self.open_class)
            earlier, self._gesture = source.pop(), None
            title = self.open_class.title if earlier.is_shipped else earlier.title
            self._become(title, earlier.pieces)

    def _become(self, title: str, pieces: Sequence[Piece]) -> None:
        """A file that is shipped, read-only or changed by another program gives way to a copy."""
        before = self.open_class
        self.open_class = replace(before, title=title, pieces=pieces)
        saved, own = Class(title=title, items=tuple(items_of(pieces))), before.path
        is_ours = own and not before.is_shipped and fingerprint(own) in ("", before.fingerprint)
        for path in [own, None] if is_ours else [None]:
            try:
                path = path or self._new_file(title)
                save_class(saved, path)
            except BadInputError as error:
                self.fault = f"{_NOT_SAVED} {error}"
            else:
                self.open_class = OpenClass(title, pieces, path, fingerprint(path))
                self.fault = ""
                return

    def _new_file(self, title: str) -> Path:
        try:
            self._own_folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise save_error(self._own_folder, error) from None
        stem = re.sub(r"\W+", "-", title.lower())[:50].strip("-") or "class"
        names = chain([f"{stem}.toml"], (f"{stem}-{number}.toml" for number in count(2)))
        paths = (self._own_folder.absolute() / name for name in names)
        return next(path for path in paths if not os.path.lexists(path))
