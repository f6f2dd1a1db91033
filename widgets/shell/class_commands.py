"""Classes in the window: the gallery, and starting a class or going on with it."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from explorer.files.disk import same_file
from explorer.files.photos import PICTURE_SUFFIXES
from explorer.lessons.classes import OpenClass, open_class
from explorer.lessons.library import LibraryEntry
from explorer.session.class_player import ClassPlayer
from explorer.session.saved_place import SavedPlace
from explorer.spec.problems import BadInputError
from widgets.shell.class_upkeep import ClassUpkeep
from widgets.shell.files import Files
from widgets.shell.progress_commands import ask_to_clear_progress, save_progress
from widgets.shell.save_dialog import ask_to_save
from widgets.shell.unsaved_work import UnsavedWork

if TYPE_CHECKING:
    from widgets.views.classes.page import ClassPage
    from widgets.views.lessons.gallery import Gallery

Handler = Callable[[], object]


class ClassCommands(QObject):
    entered = Signal()  # a class has been started or resumed, and its slide is ready
    present_wanted = Signal()
    export_wanted = Signal(object, str)  # a class's file, and the suffix to export it with
    exercise_chosen = Signal(object)

    def __init__(
        self,
        classes: ClassPlayer,
        files: Files,
        unsaved: UnsavedWork,
        show_page: Callable[[QWidget | None], object],
    ) -> None:
        """`show_page` puts a page in the place of the experiment, or the experiment back."""
        super().__init__(files)
        self.classes, self.session = classes, classes.session
        self._files, self._unsaved, self._show_page = files, unsaved, show_page
        self.gallery: Gallery | None = None
        self.has_resumed = False  # an interrupted class, at the launch
        self.upkeep = ClassUpkeep(self, classes)
        classes.tell = files.notice.tell
        files.class_given.connect(self.open)

    # The gallery

    @property
    def shows_gallery(self) -> bool:
        return bool(self.gallery and self.gallery.isVisible())

    @property
    def class_on_show(self) -> OpenClass | None:
        return self.gallery.open_class if self.gallery else None

    @property
    def _class_in_use(self) -> OpenClass | None:
        """The one whose page is on show, or else whose slide is."""
        walk = self.classes.walk
        is_under_way = walk.is_chosen and self.classes.position is not None
        return self.class_on_show or (walk.open_class if is_under_way else None)

    @property
    def class_to_export(self) -> Path | None:
        return shown.path if (shown := self._class_in_use) and shown.slides else None

    @property
    def class_title(self) -> str:
        """For the window, while a class's page or one of its own slides hides the experiment."""
        hides_experiment = self.class_on_show or self.classes.player.cover
        return shown.title if hides_experiment and (shown := self._class_in_use) else ""

    def with_class_page(self, handlers: dict[str, Handler]) -> dict[str, Handler]:
        """While a class's page is on show, Undo and Save are about the class."""

        def either(for_class: Callable[["ClassPage"], object], usual: Handler) -> None:
            if self.gallery and self.class_on_show:
                for_class(self.gallery.page)
            else:
                usual()

        own: dict[str, Callable[[ClassPage], object]] = {
            "undo": lambda page: page.undo(),
            "redo": lambda page: page.redo(),
            "save": self._save,
            "save_as": self._save_as,
        }
        return handlers | {name: partial(either, own[name], handlers[name]) for name in own}

    def _save(self, page: "ClassPage") -> None:
        path = page.open_class.path
        if path and not (page.open_class.is_shipped or page.editor.fault):
            self._files.notice.tell(f"A class is saved with every edit. This one is {path}.")
        else:
            self._save_as(page)

    def _save_as(self, page: "ClassPage") -> None:
        stem = Path.cwd() / (page.open_class.path or Path("class")).stem
        if path := ask_to_save(self._files.window, "Save the class", stem, {".toml": "Class"}):
            page.save_as(path)
            self._files.preferences.note_recent(path)

    def add_to_class(self, paths: list[Path]) -> bool:
        """Pictures and PDFs that are dropped anywhere on a class's page join the class."""
        are_slides = all(path.suffix.lower() in (".pdf", *PICTURE_SUFFIXES) for path in paths)
        if not (self.gallery and self.class_on_show and are_slides):
            return False
        self.gallery.page.add_files(paths)
        return True

    def toggle_gallery(self) -> None:
        if self.shows_gallery:
            self._show_page(None)
        else:
            self.show_gallery()

    def show_gallery(self) -> "Gallery":
        gallery = self.gallery = self.gallery or self._make_gallery()
        self._show_page(gallery)
        gallery.reload()
        return gallery

    def _make_gallery(self) -> "Gallery":
        from widgets.views.lessons.gallery import Gallery

        gallery = Gallery(self.session, self._files.preferences)
        gallery.lessons.chosen.connect(self._open_lesson)
        gallery.lessons.exercise_chosen.connect(self.exercise_chosen)
        gallery.progress.lesson_wanted.connect(self._open_lesson)
        gallery.progress.question_wanted.connect(self._review)
        gallery.progress.save_wanted.connect(self._save_progress)
        gallery.progress.clear_wanted.connect(self._clear_progress)
        gallery.class_wanted.connect(self.open)
        gallery.closed.connect(self.toggle_gallery)
        gallery.page.shown.connect(self._follow_page)
        gallery.page.changed.connect(self._follow_edit)
        gallery.page.started.connect(self._open_slide)
        gallery.page.resumed.connect(self._present_from_place)
        gallery.page.presented.connect(self._present_from_start)
        gallery.page.exported.connect(self._export)
        return gallery

    def _open_lesson(self, entry: LibraryEntry) -> None:
        self._files.open(entry.path)

    def _review(self, entry: LibraryEntry, number: int) -> None:
        self.classes.review(entry, number, self._arrive, afterwards=self.show_gallery)

    def _save_progress(self) -> None:
        save_progress(self._files)

    def _clear_progress(self) -> None:
        if self.gallery:
            ask_to_clear_progress(self._files, then=self.gallery.show_progress)

    def new(self) -> None:
        self.show_gallery().new_class()

    def open(self, path: Path) -> None:
        """Its page comes first, since that names its problems."""

        def show(opened: Future[OpenClass]) -> None:
            self._files.attempt(lambda: self.show_class(opened.result(), path))

        self.session.background.run(
            "open", f"Opening {path.name}…", partial(open_class, path), show
        )
        self.session.wake()

    def show_class(self, opened: OpenClass, given: Path) -> None:
        if self.classes.player.is_presenting:
            self.start(opened)
            return
        self.show_gallery().show_class(opened)
        if not opened.is_shipped:
            self._files.preferences.note_recent(given)

    def _follow_edit(self, before: OpenClass) -> None:
        if self.gallery:
            self.classes.take_up(self.gallery.page.open_class, before.path)
            self._offer_place()

    def _export(self, suffix: str) -> None:
        if (shown := self.class_on_show) and shown.path:
            self.export_wanted.emit(shown.path, suffix)

    # Starting

    def start(self, chosen: OpenClass, then: Callable[[], object] | None = None) -> None:
        self.classes.start(chosen, 0, partial(self._arrive, then))

    def _open_slide(self, position: int) -> None:
        """In a class that is under way, its guesses and its ink are kept."""
        if shown := self.class_on_show:
            if self._is_under_way(shown):
                self.classes.go_back(partial(self.classes.jump, position, self._arrive))
            else:
                self.classes.start(shown, position, self._arrive)

    def _arrive(self, then: Callable[[], object] | None = None) -> None:
        self._show_page(None)
        self.entered.emit()
        if then:
            then()

    def _is_under_way(self, shown: OpenClass) -> bool:
        walk = place.walk if (place := self.classes.place) else None
        return bool(walk and walk.is_chosen and shown.path and walk.open_class.path == shown.path)

    # The place

    def _saved_place_in(self, shown: OpenClass) -> SavedPlace | None:
        saved = SavedPlace.load()
        is_its = saved and shown.path and same_file(saved.file, shown.path)
        return saved if saved and is_its and not saved.is_last else None

    def _follow_page(self) -> None:
        if self.gallery and (shown := self.gallery.page.open_class).path:
            self.classes.take_up(shown, shown.path)  # it has been read anew, and may have changed
        self._offer_place()

    def _offer_place(self) -> None:
        if self.gallery:
            self.upkeep.keep_place()
            saved = self._saved_place_in(self.gallery.page.open_class)
            is_waiting = bool(saved and saved.began and saved.is_interrupted)
            self.gallery.page.show_place(saved.position if saved else None, is_waiting=is_waiting)

    def start_or_go_on(self, shown: OpenClass, then: Callable[[], object]) -> None:
        """A class that was left in the middle of being presented goes on, with its guesses."""
        self.upkeep.keep_place()
        saved = self._saved_place_in(shown)
        if saved and saved.position and saved.began and saved.is_interrupted:
            self._go_on(then)
        else:
            self.start(shown, then)

    def _present_from_start(self) -> None:
        if shown := self.class_on_show:
            self.start(shown, self.present_wanted.emit)

    def _present_from_place(self) -> None:
        self._go_on(self.present_wanted.emit)

    def _go_on(self, then: Callable[[], object]) -> None:
        if not (shown := self.class_on_show):
            return
        if self._is_under_way(shown):
            self.classes.go_back(partial(self._arrive, then))
        elif saved := self._saved_place_in(shown):
            self._files.attempt(partial(self.resume, saved, shown, then))

    def resume_interrupted(self, wanted: Path | None, chosen: OpenClass | None) -> None:
        """At a launch, which may have named the file that is `wanted`."""
        saved = SavedPlace.load()
        if not (saved and saved.is_interrupted) or (wanted and not same_file(wanted, saved.file)):
            return

        def arrive() -> None:
            if saved.presenting:
                self.present_wanted.emit()
            else:
                self._files.notice.tell("This is where you left off. F5 presents from here.")

        with suppress(BadInputError):  # its file has gone, and the app opens as it usually does
            self.resume(saved, chosen, arrive)
            self.has_resumed = True

    def resume(
        self, saved: SavedPlace, chosen: OpenClass | None, then: Callable[[], object] | None = None
    ) -> None:
        """Raises `BadInputError` if its file no longer opens."""
        drafts = self._unsaved.drafts
        waiting = drafts.waiting() if saved.draft else []
        draft = next((each for each in waiting if each.state.identity == saved.draft), None)
        place = saved.place_in(chosen, draft.state if draft else None)

        def arrive() -> None:
            if draft:
                drafts.adopt(draft)
            self._arrive(then)

        saved.resume(self.classes, place, arrive)
