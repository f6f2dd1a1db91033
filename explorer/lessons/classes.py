"""Opening a class: from its file to its slides, and to what is wrong with them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from explorer.drawing.formula import formula_problems
from explorer.files.classes import class_file, is_class, load_class
from explorer.files.disk import fingerprint
from explorer.files.pictures import page_count, page_problem, picture_problem
from explorer.files.presets import is_shipped, lesson_or_file_path, names_a_file
from explorer.files.sources import is_data, open_source
from explorer.lessons import glossary
from explorer.lessons.class_slides import (
    ClassSlide,
    LessonScreen,
    LessonTitle,
    Missing,
    PdfPage,
    Piece,
    minutes_of,
    screens_of,
    with_titles,
)
from explorer.lessons.library import LibraryEntry, shipped_entry
from explorer.lessons.validate import screen_problems
from explorer.spec import limits
from explorer.spec.classes import LessonItem, OwnSlide, PdfItem
from explorer.spec.experiment import Experiment
from explorer.spec.fields import did_you_mean
from explorer.spec.lesson import Lesson, LessonQuestion, slide_title
from explorer.spec.problems import BadInputError, Where
from explorer.spec.scene import Scene
from explorer.spec.shortening import shortened


@dataclass(frozen=True, eq=False)
class OpenClass:
    title: str
    pieces: Sequence[Piece]  # its slides, and among them what is missing
    path: Path | None = None  # None until it is saved
    fingerprint: str = ""  # of the file, taken before it was read

    @cached_property
    def slides(self) -> list[ClassSlide]:
        """Those that can be shown."""
        return [piece for piece in self.pieces if not isinstance(piece, Missing)]

    @cached_property
    def lessons(self) -> list[LibraryEntry]:
        """Each once, in the order in which they first appear."""
        screens = (piece for piece in self.pieces if isinstance(piece, LessonScreen))
        return list({screen.entry.path: screen.entry for screen in screens}.values())

    @property
    def to_prepare(self) -> list[Experiment]:
        return [x.experiment for x in self.lessons if x.experiment and not x.has_runs]

    @property
    def minutes(self) -> float:
        return minutes_of(self.pieces)

    @property
    def is_shipped(self) -> bool:
        return bool(self.path and is_shipped(self.path))

    def screens_before(self, position: int) -> list[int]:
        """The screens of a slide's lesson that the class shows before it, by their indices."""
        slide = self.slides[position]
        if not isinstance(slide, LessonScreen):
            return []
        earlier = (x for x in self.slides[:position] if isinstance(x, LessonScreen))
        own = (x.index for x in earlier if x.entry.path == slide.entry.path)
        return [index for index in own if index is not None]

    @cached_property
    def problems(self) -> list[str]:
        """What the lecturer should know before the class. None of it stops the class."""
        found = [piece.problem for piece in self.pieces if isinstance(piece, Missing)]
        for number, slide in enumerate(self.slides, 1):
            found += [f"Slide {number}: {problem}" for problem in slide_problems(slide)]
        return list(dict.fromkeys(found))


def open_class(path: Path) -> OpenClass:
    """Raises `BadInputError` only if the class's own file cannot be read."""
    path = class_file(path)
    seen = fingerprint(path)
    written = load_class(path)
    entries: dict[str, LibraryEntry] = {}
    pieces: list[Piece] = []
    for item in written.items:
        try:
            if isinstance(item, LessonItem):
                if item.lesson not in entries:
                    entries[item.lesson] = open_lesson(item.lesson, path.parent)
                pieces += _chosen_screens(item, entries[item.lesson])
            elif isinstance(item, PdfItem):
                pieces += pdf_pages(item)
            else:
                pieces.append(_unless_empty(item))
        except BadInputError as error:
            pieces.append(Missing(item, str(error)))
        if len(pieces) > limits.CLASS_SLIDES:
            raise BadInputError(
                f"{path}: a class may have at most {limits.CLASS_SLIDES:,} slides (the limit)."
            )
    return OpenClass(written.title, with_titles(pieces), path.absolute(), seen)


def _unless_empty(slide: OwnSlide) -> OwnSlide:
    """Raises `BadInputError` if it has nothing to show but a picture that is missing."""
    is_only_picture = slide.image and not (slide.slide + slide.text).strip()
    if is_only_picture and (problem := picture_problem(Path(slide.image))):
        raise BadInputError(problem)
    return slide


def open_lesson(name: str, folder: Path) -> LibraryEntry:
    """By its file, or by its name: a shipped lesson's, or else that of a file in the folder."""
    try:
        path = lesson_or_file_path(name)
    except BadInputError as error:
        if not (path := folder / f"{name}.toml").is_file():
            raise BadInputError(str(error)[0].upper() + str(error)[1:]) from None
    if is_class(path) or (is_data(path) and path.exists()):
        raise BadInputError(f"{path.name} is no lesson. Name an experiment or a recording.")
    if is_shipped(path) and not names_a_file(name):
        return shipped_entry(path)
    try:
        source = open_source(path)
    except BadInputError as error:
        reason = error.reason.splitlines()[0]
        raise BadInputError(f"The lesson {path.name} does not open: {reason}") from None
    own, has_runs = not is_shipped(path), bool(source.histories)
    return LibraryEntry(path.stem, path.absolute(), source.experiment, "", own, has_runs=has_runs)


def screen_titles(lesson: Lesson) -> list[str]:
    """By which a class names them."""
    return [glossary.without_stars(slide_title(slide)) for slide in lesson.screens]


def matching_screens(lesson: Lesson, title: str) -> list[int]:
    """The indices of those that have this title, in any letter case."""

    def plain(text: str) -> list[str]:
        return glossary.without_stars(text).casefold().split()

    return [i for i, own in enumerate(screen_titles(lesson)) if plain(own) == plain(title)]


def _chosen_screens(item: LessonItem, entry: LibraryEntry) -> Iterator[Piece]:
    if not item.screens:
        first, *others = screens_of(entry)
        yield from (LessonScreen(entry, first.index, item.notes), *others)
    for place, wanted in enumerate(item.screens):
        notes = "" if place else item.notes
        try:
            yield LessonScreen(entry, _index_of(wanted, entry), notes)
        except BadInputError as error:
            yield Missing(item.but(screens=[wanted], notes=notes), str(error))


def _index_of(wanted: int | str, entry: LibraryEntry) -> int:
    titles = screen_titles(entry.lesson)
    if isinstance(wanted, int):
        if 1 <= wanted <= len(titles):
            return wanted - 1
        raise BadInputError(
            f"The lesson {entry.name} has no screen {wanted}. It has {len(titles)}, counted from 1."
        )
    matches, title = matching_screens(entry.lesson, wanted), shortened(wanted, 80)
    if len(matches) > 1:
        raise BadInputError(
            f'The lesson {entry.name} has {len(matches)} screens "{title}". Give the number of one.'
        )
    if not matches:
        hint = did_you_mean(wanted, titles)
        raise BadInputError(f'The lesson {entry.name} has no screen "{title}". {hint}')
    return matches[0]


def pdf_pages(item: PdfItem) -> list[Piece]:
    """Raises `BadInputError` if the file cannot be read."""
    path = Path(item.pdf)
    count = page_count(path)
    pages: list[Piece] = []
    for place, number in enumerate(item.pages or range(1, min(count, limits.CLASS_SLIDES + 1) + 1)):
        notes = "" if place else item.notes
        if problem := page_problem(path, number):
            pages.append(Missing(item.but(pages=[number], notes=notes), problem))
        else:
            pages.append(PdfPage(path, number, notes))
    return pages


def slide_problems(slide: ClassSlide) -> list[str]:
    """Of one that is shown all the same, without the part that is at fault."""
    if isinstance(slide, OwnSlide):
        picture = picture_problem(Path(slide.image)) if slide.image else ""
        found = [*formula_problems(slide.slide), *formula_problems(slide.text)]
        return [picture[0].lower() + picture[1:], *found] if picture else found
    if isinstance(slide, PdfPage) or not (slide.entry.own and slide.entry.experiment):
        return []
    parts = _parts_shown(slide)
    faults = screen_problems(slide.entry.experiment)
    return [x.message for x in faults if any(x.where[: len(part)] == part for part in parts)]


def _parts_shown(slide: LessonTitle | LessonScreen) -> list[Where]:
    """The places in the lesson's file that a slide takes its words and pictures from."""
    if isinstance(slide, LessonTitle):
        return [("title",), ("description",)]
    if isinstance(scene := slide.slide, Scene):
        number = next(i for i, each in enumerate(slide.entry.lesson.scenes) if each is scene)
        return [("lesson", "scenes", number), *(("lesson", "claims", i) for i in scene.claims)]
    if isinstance(question := slide.slide, LessonQuestion):
        return [("lesson", "questions", slide.entry.lesson.questions.index(question))]
    if slide.slide == "findings":
        return [("lesson", key) for key in ("takeaway", "caveat", "claims", "tries")]
    return [("lesson", "prediction")]
