"""A user's pictures and the pages of PDFs, as bitmaps. Any thread may ask for them.

What has been read is kept until its file changes or the room is needed, so reading a page on a
background thread makes the turn to it quick. No file stays open.
"""

import base64
import io
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from cachetools import LRUCache
from PIL import Image

from explorer.drawing import theme
from explorer.drawing.bitmap import Bitmap
from explorer.files.disk import read_bytes
from explorer.files.photos import decoded_picture
from explorer.spec import limits
from explorer.spec.problems import BadInputError

FULL, THUMBNAIL = 1440, 270  # heights in pixels. A bitmap is at most twice as wide as that.

_KEPT_BYTES = 120 * 10**6
_PDFIUM = threading.Lock()  # it must never be used by two threads at once
_KEEPING = threading.Lock()
_kept: LRUCache[Hashable, Any] = LRUCache(
    _KEPT_BYTES, lambda value: len(value.pixels) if isinstance(value, Bitmap) else 10_000
)
T = TypeVar("T")


def read_picture(path: Path, height: int = FULL) -> Bitmap:
    """Upright, opaque, and no larger than a screen needs. Raises `BadInputError`."""
    with _naming("picture", path.name):
        return _picture(_stamp(path), lambda: read_bytes(path, limits.PICTURE_BYTES), height)


def picture_from(text: str, name: str, height: int = FULL) -> Bitmap:
    """The same for a file's contents in base64, as a lesson holds them."""

    def contents() -> bytes:
        with suppress(ValueError):
            return base64.b64decode(text)
        return b""

    with _naming("picture", name):
        return _picture((len(text), hash(text)), contents, height)


def picture_problem(path: Path) -> str:
    """A sentence on why it cannot be shown; empty if it can. Only the first call reads it."""
    return _problem(lambda: read_picture(path, THUMBNAIL))


def page_count(path: Path) -> int:
    """Of a PDF. Raises `BadInputError`, as do the next two."""

    def count() -> int:
        with _opened_pdf(path) as document:
            return len(document)

    with _naming("PDF", path.name):
        return _remembered((_stamp(path), "count"), count)


def read_page(path: Path, number: int, height: int = FULL) -> Bitmap:
    """Pages count from 1."""

    def render() -> Bitmap:
        with _opened_page(path, number) as page:
            across, down = page.get_size()
            scale = min(2 * height / across, height / down)
            with closing(page.render(scale, rev_byteorder=True)) as rendered:
                image = rendered.to_pil().convert("RGB")
        return Bitmap.of(image)

    with _naming("PDF", path.name):
        return _remembered((_stamp(path), "page", number, height), render)


def page_text(path: Path, number: int) -> str:
    """Its words, for those who cannot see it. A scanned page has none."""

    def extract() -> str:
        with _opened_page(path, number) as page, closing(page.get_textpage()) as words:
            return " ".join(words.get_text_bounded().split())[:5000]

    with _naming("PDF", path.name):
        return _remembered((_stamp(path), "text", number), extract)


def copy_of_pages(path: Path, numbers: Sequence[int]) -> bytes:
    """A PDF of these pages, without the document's outline, attachments or properties."""
    with _naming("PDF", path.name), _opened_pdf(path) as document:
        with closing(type(document).new()) as copy:
            copy.import_pages(document, [number - 1 for number in numbers])
            copy.save(stream := io.BytesIO())
        return stream.getvalue()


def page_problem(path: Path, number: int) -> str:
    """A sentence on why the page cannot be shown; empty if it can. The page is not drawn."""

    def check() -> None:
        count = page_count(path)
        with _naming("PDF", path.name):
            _check_page_number(number, count)

    return _problem(check)


def _problem(read: Callable[[], object]) -> str:
    try:
        read()
    except BadInputError as error:
        return str(error)
    return ""


class _MissingError(BadInputError):
    pass


@contextmanager
def _naming(noun: str, name: str) -> Iterator[None]:
    """Errors get the file's name, but not its folder, since they may be passed on."""
    try:
        yield
    except _MissingError:
        raise BadInputError(f"The {noun} {name} is missing.") from None
    except BadInputError as error:
        raise BadInputError(f"The {noun} {name} cannot be shown: {error}") from None


def _stamp(path: Path) -> Hashable:
    try:
        status = path.stat()
    except PermissionError as error:
        raise BadInputError(f"it cannot be read: {error.strerror}.") from None
    except (OSError, ValueError):
        raise _MissingError("") from None
    return path.absolute(), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _remembered(key: Hashable, make: Callable[[], T]) -> T:
    with _KEEPING:
        found: T | None = _kept.get(key)
    if found is None:
        found = make()
        with _KEEPING:
            _kept[key] = found
    return found


def _picture(key: Hashable, contents: Callable[[], bytes], height: int) -> Bitmap:
    """Why it cannot be decoded is remembered too, since a screen asks at every frame."""

    def decode() -> Bitmap | str:
        data = contents()
        try:
            return _decoded(data, height)
        except BadInputError as error:
            return str(error)

    if isinstance(found := _remembered((key, "picture", height), decode), str):
        raise BadInputError(found)
    return found


def _decoded(data: bytes, height: int) -> Bitmap:
    image = decoded_picture(data, height, paper=theme.LIGHT.card, blackboard=theme.DARK.card)
    image.thumbnail((2 * height, height), Image.Resampling.BICUBIC)
    return Bitmap.of(image)


@contextmanager
def _opened_pdf(path: Path) -> Iterator[Any]:
    try:
        if not path.is_file():
            raise BadInputError("this is not a file.")
        if path.stat().st_size > limits.PDF_BYTES:
            raise BadInputError(
                f"the file is larger than the limit of {limits.PDF_BYTES / 1e6:g} MB."
            )
        stream = path.open("rb")
    except OSError as error:
        raise BadInputError(f"it cannot be read: {error.strerror}.") from None
    with stream, _PDFIUM:
        import pypdfium2  # slow to load

        try:
            with closing(pypdfium2.PdfDocument(stream)) as document:
                yield document
        except pypdfium2.PdfiumError as error:
            if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
                raise BadInputError("it needs a password. Save a copy without one.") from None
            raise BadInputError("it is damaged, or it is no PDF. Export it again.") from None


@contextmanager
def _opened_page(path: Path, number: int) -> Iterator[Any]:
    with _opened_pdf(path) as document:
        _check_page_number(number, len(document))
        with closing(document[number - 1]) as page:
            yield page


def _check_page_number(number: int, count: int) -> None:
    if not 1 <= number <= count:
        raise BadInputError(f"there is no page {number}. It has {count}, counted from 1.")
