"""Packing a class into one file, for a colleague or another laptop."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from explorer.analysis.plan import published_models
from explorer.files.class_archive import MISSING, safe_name, write_archive
from explorer.files.classes import save_class
from explorer.files.data_files import change_each_published_name
from explorer.files.disk import save_error
from explorer.files.own_kinds import plugin_specs
from explorer.files.pdf_excerpt import write_excerpt
from explorer.files.pictures import page_count, read_picture
from explorer.files.presets import names_a_file
from explorer.files.recording import save_recording
from explorer.files.scene_pictures import scene_picture_problem
from explorer.files.sources import open_source
from explorer.hub.catalogue import is_folder
from explorer.lessons.classes import open_lesson
from explorer.lessons.library import LibraryEntry
from explorer.spec.classes import Class, Item, LessonItem, OwnSlide, PdfItem
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError


def save_class_archive(packed: Class, path: Path, folder: Path | None = None) -> list[str]:
    """Write the class as an .attc, and return sentences on what is in it and what is not.

    The class names its files by absolute paths. `folder` is that of its own file, if it has one.
    Raises `BadInputError` only if the archive cannot be written. Any thread may call it.
    """
    try:
        with tempfile.TemporaryDirectory(prefix="attention-explorer-") as scratch:
            packer = _Packer(Path(scratch), packed.items, folder or path.parent)
            items = tuple(map(packer.pack, packed.items))
            save_class(packed.but(items=items), Path(scratch, f"{safe_name(path.stem)}.toml"))
            write_archive(Path(scratch), path)
    except OSError as error:
        raise save_error(path, error) from None
    saved = f"Saved {path.name}, with your notes. It is for a colleague, and not for students."
    return [saved, *dict.fromkeys(packer.remarks)]


class _Packer:
    """Writes the files of a class's items into a folder, each once."""

    def __init__(self, top: Path, items: Sequence[Item], folder: Path) -> None:
        self.remarks: list[str] = []
        self._top, self._items, self._folder = top, items, folder
        self._copies: dict[tuple[str, Path], str] = {}  # by the kind of file, and its original

    def pack(self, item: Item) -> Item:
        """The item as the archive has it. What is missing here is named as missing there."""
        key = {OwnSlide: "image", PdfItem: "pdf", LessonItem: "lesson"}[type(item)]
        try:
            if isinstance(item, LessonItem):
                return item.but(lesson=self._lesson(open_lesson(item.lesson, self._folder)))
            if isinstance(item, PdfItem):
                return self._pages(item)
            return item.but(image=self._picture(Path(item.image))) if item.image else item
        except BadInputError as error:
            self.remarks.append(f"Left out: {error}")
        name = getattr(item, key)
        if isinstance(item, LessonItem) and not names_a_file(name):
            return item.but(lesson=safe_name(name))  # a newer app may have such a lesson
        return item.but(**{key: str(self._top / MISSING / safe_name(Path(name).name))})

    def _new_file(self, kind: str, original: Path, suffix: str) -> Path:
        """It keeps its name, in a folder of its own, since two originals may share that."""
        folder = self._top / kind / str(len(self._copies) + 1)
        folder.mkdir(parents=True, exist_ok=True)
        return folder / f"{safe_name(original.stem)}{suffix}"

    def _picture(self, path: Path) -> str:
        """As the bare pixels that a slide shows, so no camera's or editor's data comes along."""
        if ("pictures", path) not in self._copies:
            shown = read_picture(path)
            image = Image.frombytes("RGB", (shown.width, shown.height), shown.pixels, "raw", "RGBX")
            image.save(copy := self._new_file("pictures", path, ".png"))
            self._copies["pictures", path] = str(copy)
        return self._copies["pictures", path]

    def _pages(self, item: PdfItem) -> PdfItem:
        path = Path(item.pdf)
        every = range(1, page_count(path) + 1)
        users = (x for x in self._items if isinstance(x, PdfItem) and x.pdf == item.pdf)
        kept = sorted({number for x in users for number in x.pages or every if number in every})
        for number in item.pages:
            if number not in every:
                self.remarks.append(f"Left out: {path.name} has no page {number}.")
        if not kept:
            return item.but(pdf=str(self._top / MISSING / safe_name(path.name)))
        if ("pdfs", path) not in self._copies:
            copy = self._new_file("pdfs", path, ".pdf")
            if not write_excerpt(path, kept, copy):
                self.remarks.append(
                    f"The pages of {path.name} went in as pictures, since a copy looks different."
                )
            self._copies["pdfs", path] = str(copy)
        pages = [kept.index(number) + 1 if number in kept else number for number in item.pages]
        return item.but(pdf=self._copies["pdfs", path], pages=pages)

    def _lesson(self, entry: LibraryEntry) -> str:
        if entry.experiment:
            self._remark_on_needs(entry.name, entry.experiment)
        if not entry.own:
            return entry.name
        if ("lessons", entry.path) not in self._copies:
            source = open_source(entry.path)
            experiment, runs = source.experiment, source.histories
            if any(is_folder(model.source) for model in published_models(experiment)):
                # No way to that folder may be named, and its runs would not open without it.
                experiment, runs = change_each_published_name(experiment, _beside), []
            copy = self._new_file("lessons", entry.path, ".attx")
            try:
                save_recording(copy, experiment, runs)
            except BadInputError as error:
                reason = error.reason.splitlines()[0]
                raise BadInputError(f"The lesson {entry.path.name}: {reason}") from None
            self._copies["lessons", entry.path] = str(copy)
        return self._copies["lessons", entry.path]

    def _remark_on_needs(self, lesson: str, experiment: Experiment) -> None:
        for scene in experiment.lesson.scenes if experiment.lesson else ():
            if problem := scene_picture_problem(scene):
                self.remarks.append(f"Left out of {lesson}: {problem}")
        for spec in plugin_specs(experiment):
            self.remarks.append(
                f"Not in it: the plug-in {spec.definition.label}, which {lesson} needs. Pass it on "
                "by itself."
            )
        for model in published_models(experiment):
            remedy = "Prepare downloads it."
            if is_folder(model.source):
                remedy = "Pass its folder on by itself, and choose it again in that lesson."
            self.remarks.append(
                f"Not in it: the pretrained model {model.name}, which {lesson} needs. {remedy}"
            )


def _beside(name: str) -> str:
    return f"./{Path(name).name}" if is_folder(name) else name
