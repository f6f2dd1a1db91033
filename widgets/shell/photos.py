"""A photo that is dropped, pasted or chosen becomes the example of the open task of pictures."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QBuffer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QFileDialog, QWidget

from explorer.files.photos import PHOTO_SIDE, PICTURE_SUFFIXES, decoded_picture, read_photo
from explorer.files.picture_sets.folders import UNPACKED_SIDE
from explorer.hub.catalogue import OFFERED, VIT, megabytes
from explorer.hub.folders import is_downloaded
from explorer.session.published_commands import show_to_vit
from explorer.session.session import Session
from explorer.spec.experiment import Experiment
from explorer.spec.patches import Pixels
from explorer.spec.problems import BadInputError
from explorer.tasks.kinds.pictures import Pictures
from widgets.kit.overlays import Notice

PICTURE_PATTERNS = " ".join(f"*{suffix}" for suffix in PICTURE_SUFFIXES)


def is_photo(path: Path) -> bool:
    """Also one of a kind that is not read, which is then refused as a picture."""
    return path.suffix.lower() in (*PICTURE_SUFFIXES, ".heic", ".avif") and not path.is_dir()


def _decoded(data: bytes) -> Pixels:
    try:
        return np.array(decoded_picture(data, PHOTO_SIDE))
    except BadInputError as error:
        raise BadInputError(f"The picture cannot be read: {error}") from None


class Photos:
    def __init__(
        self, window: QWidget, session: Session, notice: Notice, begin: Callable[[Experiment], None]
    ) -> None:
        self.window, self.session, self.notice, self._begin = window, session, notice, begin
        self._folder = Path.home()

    def choose(self) -> None:
        kinds = f"Pictures ({PICTURE_PATTERNS});;All files (*)"
        if name := QFileDialog.getOpenFileName(self.window, "Photo", str(self._folder), kinds)[0]:
            self._folder = Path(name).parent
            self.open(Path(name))

    def choose_folder(self) -> None:
        """To train on. It has a folder of pictures for each class."""
        title = "A folder with a folder of pictures for each class"
        if name := QFileDialog.getExistingDirectory(self.window, title, str(self._folder)):
            self._folder = Path(name).parent
            self.session.importer.open(Path(name))

    def open(self, path: Path) -> None:
        """One of a folder's own pictures is read as the folder was, so the task knows it again."""
        is_folder = isinstance(self.session.task, Pictures)
        self._read(partial(read_photo, path, UNPACKED_SIDE if is_folder else PHOTO_SIDE))

    def paste(self, image: QImage) -> None:
        file = QBuffer()
        image.save(file, "PNG", 90)  # type: ignore[call-overload]
        self._read(partial(_decoded, bytes(file.data().data())))

    def _read(self, read: Callable[[], Pixels]) -> None:
        self.session.background.run("open", "Reading the picture…", read, self._show_when_read)
        self.session.wake()

    def _show_when_read(self, reading: Future[Pixels]) -> None:
        try:
            pixels = reading.result()
        except BadInputError as error:
            self.notice.tell(str(error), stay=True)
            return
        if self.session.examples.canvas.is_in_use:
            self.session.examples.canvas.show_picture(pixels)
        else:
            self._without_picture_task(pixels)

    def _without_picture_task(self, pixels: Pixels) -> None:
        """Nothing is opened or downloaded until the offer is accepted."""
        vit, label = OFFERED[VIT], "Open it"
        words = (
            f"The open experiment does not use pictures. {vit.title}, a published vision "
            "transformer, can say what your photo shows."
        )
        if not is_downloaded(VIT):
            label = f"Download ({megabytes(vit.bytes)})"
            words += " It is downloaded once, and the photo stays on this machine."
        self.notice.tell(words, {label: partial(self._accept_vit, pixels)})

    def _accept_vit(self, pixels: Pixels) -> None:
        show_to_vit(self.session, pixels, self._begin)
        if not is_downloaded(VIT):
            self.session.downloads.begin(VIT)
