"""From a class's slides back to the items of its file, in as few as will do."""

from collections.abc import Iterable, Sequence

from explorer.files.pictures import page_count
from explorer.lessons.class_slides import LessonScreen, LessonTitle, Missing, PdfPage, Piece
from explorer.lessons.classes import matching_screens, screen_titles
from explorer.spec.classes import Item, LessonItem, OwnSlide, PdfItem
from explorer.spec.problems import BadInputError


def items_of(pieces: Iterable[Piece]) -> list[Item]:
    """A whole lesson or PDF is named as such, so that the class follows when it is changed."""
    return [_item_of(run) for run in _runs(pieces)]


def _runs(pieces: Iterable[Piece]) -> list[list[Piece]]:
    runs: list[list[Piece]] = []
    for piece in pieces:
        if isinstance(piece, LessonTitle):
            continue
        if runs and _continues(runs[-1][-1], piece):
            runs[-1].append(piece)
        else:
            runs.append([piece])
    return runs


def _continues(before: Piece, piece: Piece) -> bool:
    """An item's notes are for its first slide, so a slide with notes begins an item."""
    if isinstance(before, LessonScreen) and isinstance(piece, LessonScreen):
        is_same_lesson = before.entry.path == piece.entry.path
        return is_same_lesson and not piece.notes and piece.index is not None
    if isinstance(before, PdfPage) and isinstance(piece, PdfPage):
        return before.path == piece.path and not piece.notes
    return False


def _item_of(run: Sequence[Piece]) -> Item:
    first = run[0]
    if isinstance(first, Missing):
        return first.item
    if isinstance(first, LessonScreen):
        return _lesson_item(first, [x.index for x in run if isinstance(x, LessonScreen)])
    if isinstance(first, PdfPage):
        return _pdf_item(first, [x.number for x in run if isinstance(x, PdfPage)])
    assert isinstance(first, OwnSlide)
    return first


def _lesson_item(first: LessonScreen, indices: list[int | None]) -> LessonItem:
    """Screens are named by title, which stays right when the lesson's scenes are reordered."""
    entry, titles = first.entry, screen_titles(first.entry.lesson)
    screens: list[int | str] = []
    if indices != list(range(len(entry.lesson.slides))):
        for index in (index for index in indices if index is not None):
            is_clear = titles[index] and matching_screens(entry.lesson, titles[index]) == [index]
            screens.append(titles[index] if is_clear else index + 1)
    name = str(entry.path) if entry.own else entry.name
    return LessonItem(lesson=name, screens=tuple(screens), notes=first.notes)


def _pdf_item(first: PdfPage, numbers: list[int]) -> PdfItem:
    try:
        is_whole = numbers == list(range(1, page_count(first.path) + 1))
    except BadInputError:  # it has gone since the class was opened
        is_whole = False
    return PdfItem(pdf=str(first.path), pages=() if is_whole else tuple(numbers), notes=first.notes)
