"""Some pages of a PDF as a file of their own, with nothing in it of the other pages."""

import io
import logging
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from PIL import Image
from pypdf import PageObject, PdfReader, PdfWriter
from pypdf.generic import DictionaryObject, NameObject, StreamObject

from explorer.drawing.bitmap import Bitmap
from explorer.files.pictures import THUMBNAIL, copy_of_pages, read_page

_DRAWABLE = ("/XObject", "/Pattern", "/Shading", "/ExtGState")  # the resources that hold content
_NAME = re.compile(rb"/[^\s\0()<>\[\]{}/%]*")
logging.getLogger("pypdf").addHandler(logging.NullHandler())  # it would print what it mends


def write_excerpt(source: Path, numbers: Sequence[int], path: Path) -> bool:
    """Write the pages with these numbers. Raises `BadInputError` if they cannot be read.

    Returns False if they had to be written as pictures, because a copy would look different. That
    happens with hidden layers, which a copy would show.
    """
    copy = copy_of_pages(source, numbers)
    with suppress(Exception):  # pypdf raises many kinds
        path.write_bytes(_without_unused_resources(copy))
        pairs = enumerate(numbers, 1)
        if all(_small_page(path, new) == _small_page(source, old) for new, old in pairs):
            return True
    first, *others = (_image_of(read_page(source, number)) for number in numbers)
    first.save(path, "PDF", save_all=True, append_images=others, quality=92, title="")
    return False


def _small_page(path: Path, number: int) -> bytes:
    return read_page(path, number, THUMBNAIL).pixels


def _image_of(bitmap: Bitmap) -> Image.Image:
    return Image.frombytes("RGB", (bitmap.width, bitmap.height), bitmap.pixels, "raw", "RGBX")


def _without_unused_resources(data: bytes) -> bytes:
    """Many programs give all pages one list of pictures, which a copy of any page takes along."""
    pages, seen = list(PdfReader(io.BytesIO(data)).pages), dict[int, Any]()
    for page in pages:
        contents = page.get_contents()
        _keep_named_resources(page, contents.get_data() if contents is not None else b"")
        _prune_below(page, seen)
    # pypdf also copies what a stream referred to when it was unpacked. A second copy drops that.
    return _file_of(PdfReader(io.BytesIO(_file_of(pages))).pages)


def _file_of(pages: Iterable[PageObject]) -> bytes:
    writer = PdfWriter()
    for page in pages:
        writer.add_page(page)
    writer.metadata = None
    writer.write(stream := io.BytesIO())
    return stream.getvalue()


def _prune_below(value: Any, seen: dict[int, Any]) -> None:
    """Forms, patterns and fonts have resources too, which may be that same list."""
    value = value.get_object()
    if id(value) in seen or not isinstance(value, dict | list):
        return
    seen[id(value)] = value  # kept alive, so that no other object gets its id
    if isinstance(value, StreamObject) and "/Resources" in value:
        _keep_named_resources(value, value.get_data())
    elif isinstance(value, DictionaryObject) and "/CharProcs" in value:
        glyphs: Any = value["/CharProcs"]
        _keep_named_resources(value, b" ".join(glyphs[name].get_data() for name in glyphs))
    inner = (
        [x for key, x in value.items() if key != "/Parent"] if isinstance(value, dict) else value
    )
    for each in inner:
        _prune_below(each, seen)


def _keep_named_resources(owner: Any, contents: bytes) -> None:
    if "/Resources" not in owner:
        return
    names = {NameObject.read_from_stream(io.BytesIO(x), None) for x in set(_NAME.findall(contents))}
    resources = DictionaryObject(owner["/Resources"])
    for kind in _DRAWABLE:
        if kind in resources:
            listed: Any = resources[kind]
            used = {name: each for name, each in listed.items() if name in names}
            resources[NameObject(kind)] = DictionaryObject(used)
    owner[NameObject("/Resources")] = resources
