"""Beside a class's overview: the selected slide, and the fields in which it is written."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QLineEdit

from explorer.files.photos import PICTURE_SUFFIXES
from explorer.lessons.class_slides import LessonScreen, LessonTitle, Missing, Piece, minutes_of
from explorer.session.session import Session
from explorer.spec.classes import OwnSlide
from explorer.spec.scene import Scene
from explorer.spec.shortening import shortened
from widgets.kit.controls import Button, Label
from widgets.kit.layouts import STRETCH, Box, column, row
from widgets.kit.text_entry import ProseField
from widgets.views.classes.preview import Preview

PICTURE_PATTERNS = " ".join(f"*{suffix}" for suffix in PICTURE_SUFFIXES)
_TEXT = "Text. “- ” begins a bullet, and a formula stands between dollars: $\\sqrt{d}$"
_HELP = (
    "Drag a slide to move it, or a lesson's title to move the whole lesson. Delete removes it, "
    "and Undo brings it back. Double-click a slide to open it.\n\n"
    "A lesson that you write and save with File → Save in my lessons heads the list."
)


class _Field(ProseField):
    typed = Signal(str, str)  # its key, and the text

    def __init__(self, key: str, name: str, hint: str = "") -> None:
        super().__init__(name, hint)
        self._key = key

    def commit(self) -> None:
        self.typed.emit(self._key, self.toPlainText())


class SlideForm(Box):
    edited = Signal(str, str)  # a key of the slide, and what was typed or chosen for it
    opened = Signal()
    removed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.preview, self.about = Preview(session), Label("", "small", wrap=True)
        self.title = _Field("slide", "The slide's title")
        self.text = _Field("text", "The slide's text", _TEXT)
        self.notes = _Field("notes", "Your notes", "Your notes, which the class never sees")
        self.title.setFixedHeight(34)
        self.fields = self.title, self.text, self.notes
        for field in self.fields:
            field.typed.connect(self.edited)
        self.picture = Button("Picture…", self._choose_picture, tip="Choose a picture")
        self.no_picture = Button("", self._drop_picture, icon="close", tip="Remove the picture")
        self.minutes = QLineEdit()
        self.minutes.setAccessibleName("Minutes")
        self.minutes.setFixedWidth(46)
        self.minutes.editingFinished.connect(self._set_minutes)
        minutes = self.minutes, Label("min", "muted")
        self._own = Box(row(self.picture, self.no_picture, STRETCH, *minutes, spacing=3))
        self.open = Button("Open this slide", self.opened.emit)
        self.remove = Button("Remove", self.removed.emit)
        body = self.preview, self.title, (self.text, 300), self._own, (self.notes, 200), self.about
        self.setLayout(column(*body, STRETCH, row(self.open, STRETCH, self.remove)))
        self.setFixedWidth(290)
        self._image = ""

    def flush(self) -> None:
        for field in self.fields:
            field.flush()

    def show_piece(self, piece: Piece | None, selected: int, *, keeps_text: bool = False) -> None:
        """`keeps_text` while the fields are what the piece has just come from."""
        slide = None if isinstance(piece, Missing) else piece
        own = piece if isinstance(piece, OwnSlide) else None
        self.preview.show_slide(slide)
        self.preview.setVisible(slide is not None)
        self.about.show_text(_about(piece), "bad" if isinstance(piece, Missing) else "small")
        for widget in (self.title, self.text, self._own):
            widget.setVisible(own is not None)
        has_notes = slide is not None and not isinstance(slide, LessonTitle)
        self.notes.setVisible(has_notes)
        self.open.setVisible(slide is not None)
        self.remove.setVisible(selected > 0)
        if not keeps_text:
            self.title.show_text(own.slide if own else "")
            self.text.show_text(own.text if own else "")
            self.notes.show_text(getattr(slide, "notes", ""))
        if own:
            self._image = own.image
            self.picture.show_text(shortened(Path(own.image).name, 20) or "Picture…")
            self.no_picture.setVisible(bool(own.image))
            self.minutes.setPlaceholderText(f"{minutes_of([own.but(minutes=None)]):g}")
            if not self.minutes.isModified():
                self.minutes.setText("" if own.minutes is None else f"{own.minutes:g}")

    def _choose_picture(self) -> None:
        kinds = f"Pictures ({PICTURE_PATTERNS});;All files (*)"
        if name := QFileDialog.getOpenFileName(self, "Choose a picture", self._image, kinds)[0]:
            self.edited.emit("image", name)

    def _drop_picture(self) -> None:
        self.edited.emit("image", "")

    def _set_minutes(self) -> None:
        if self.minutes.isModified():
            self.minutes.setModified(False)
            self.edited.emit("minutes", self.minutes.text())


def _about(piece: Piece | None) -> str:
    match piece:
        case None:
            return _HELP
        case Missing():
            return piece.problem
        case LessonTitle():
            return "A lesson begins with its title. Moving or removing it takes its screens along."
        case LessonScreen(slide=Scene(notes=notes)) if notes:
            return f"The lesson's notes: {shortened(notes, 400)}"
    return ""
