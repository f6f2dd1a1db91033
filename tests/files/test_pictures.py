"""Reading a user's pictures and the pages of PDFs."""

import base64
import io
import re
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pypdf
import pytest
from PIL import Image, ImageDraw
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.svg import svg_file
from explorer.files import pictures
from explorer.files.photos import PICTURE_SUFFIXES
from explorer.files.pictures import (
    page_count,
    page_problem,
    page_text,
    picture_problem,
    read_page,
    read_picture,
)
from explorer.spec import limits


def colour_at(bitmap, across=0.5, down=0.5):
    pixels = np.frombuffer(bitmap.pixels, np.uint8).reshape(bitmap.height, bitmap.width, 4)
    return pixels[int(down * bitmap.height), int(across * bitmap.width), :3].tolist()


def write_pdf(path, colours, password=""):
    """Each page has one colour on its left half, and says its number."""
    writer = pypdf.PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(name) for key, name in font.items()})
    for number, colour in enumerate(colours, 1):
        page, content = writer.add_blank_page(320, 180), DecodedStreamObject()
        content.set_data(
            f"{colour} rg 0 0 160 180 re f BT /F 12 Tf 200 20 Td (Page {number}) Tj ET".encode()
        )
        fonts = DictionaryObject({NameObject("/F"): font})
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
        page.replace_contents(content)
    if password:
        writer.encrypt(password)
    writer.write(path)
    return path


@pytest.mark.parametrize("suffix", PICTURE_SUFFIXES)
def test_each_format_is_read(tmp_path, suffix):
    Image.new("RGB", (40, 20), (200, 40, 40)).save(path := tmp_path / f"red{suffix}")
    bitmap = read_picture(path)
    assert (bitmap.width, bitmap.height) == (40, 20)
    assert colour_at(bitmap) == pytest.approx([200, 40, 40], abs=4)


def test_a_photo_stands_upright_is_scaled_down_and_passes_on_no_metadata(tmp_path):
    photo, tags = Image.new("RGB", (3200, 400), "blue"), Image.Exif()
    photo.paste("red", (0, 0, 1600, 400))
    tags[0x0112], tags[0x013B] = 6, "Ada Lovelace"  # turned to the right; the artist
    photo.save(path := tmp_path / "photo.jpg", exif=tags)
    bitmap = read_picture(path)
    assert (bitmap.width, bitmap.height) == (180, pictures.FULL)
    assert colour_at(bitmap, down=0.1) == pytest.approx([255, 0, 0], abs=4)
    drawing = Drawing()
    assert drawing.photo(Rect(0, 0, 100, 80), bitmap) == Rect(45, 0, 10, 80)
    svg = svg_file(drawing, Rect(0, 0, 100, 80))
    passed_on = base64.b64decode(re.search(rb'base64,([^"]+)', svg)[1])
    assert b"Ada" not in passed_on
    assert Image.open(io.BytesIO(passed_on)).size == (180, pictures.FULL)


@pytest.mark.parametrize(("ink", "ground"), [("black", [255, 255, 255]), ("white", [27, 33, 43])])
def test_a_transparent_figure_gets_a_ground_on_which_its_ink_shows(tmp_path, ink, ground):
    figure = Image.new("RGBA", (100, 100))
    ImageDraw.Draw(figure).line([(10, 10), (90, 10), (90, 90)], ink, 3)
    figure.save(path := tmp_path / "figure.png")
    assert colour_at(read_picture(path)) == ground


def test_deep_greys_and_a_printers_colours_look_as_they_should(tmp_path):
    Image.fromarray(np.full((8, 8), 32896, np.uint16)).save(deep := tmp_path / "deep.png")
    Image.new("CMYK", (8, 8), (255, 0, 0, 0)).save(printed := tmp_path / "cyan.jpg")
    assert colour_at(read_picture(deep)) == [128, 128, 128]
    assert colour_at(read_picture(printed)) == pytest.approx([0, 255, 255], abs=3)


def test_a_picture_is_read_once_and_again_when_it_changes(tmp_path):
    Image.new("RGB", (8, 8), "red").save(path := tmp_path / "figure.png")
    assert read_picture(path) is read_picture(path)
    Image.new("RGB", (90, 8), "blue").save(path)
    assert colour_at(read_picture(path)) == [0, 0, 255]


def png_of_size(width, height):
    """Only its header, which is all that may be looked at."""
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    chunks = (
        struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each))
        for each in (header, b"IDAT")
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunks)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (None, "is missing"),
        (b"", "is not a PNG"),
        (b'<?xml version="1.0"?><svg></svg>', "SVG is not read"),
        (b"\0\0\0\x18ftypheic", "HEIC"),
        (b"%PDF-1.4", "it is a PDF"),
        (png_of_size(20, 20), "damaged"),
        (png_of_size(9000, 9000), "80 million pixels"),
        (png_of_size(90_000, 90_000), "80 million pixels"),
    ],
    ids=range(8),
)
def test_a_picture_that_cannot_be_shown_is_named_with_the_cause(tmp_path, contents, cause):
    if contents is not None:
        (tmp_path / "figure.png").write_bytes(contents)
    problem = picture_problem(tmp_path / "figure.png")
    assert problem.startswith("The picture figure.png ")
    assert cause in problem


def test_pages_are_drawn_and_read_from_any_thread_and_their_file_is_closed(tmp_path):
    path = write_pdf(tmp_path / "week.pdf", ["1 0 0", "0 0 1"] * 4)
    with ThreadPoolExecutor(4) as threads:
        pages = list(threads.map(lambda number: read_page(path, number, 90), range(1, 9)))
    assert [colour_at(page, 0.25) for page in pages] == [[255, 0, 0], [0, 0, 255]] * 4
    assert (pages[0].width, pages[0].height, colour_at(pages[0], 0.9)) == (160, 90, [255] * 3)
    assert (page_count(path), page_text(path, 2), page_problem(path, 8)) == (8, "Page 2", "")
    assert str(path) not in [each.path for each in psutil.Process().open_files()]


def test_a_pdf_that_cannot_be_shown_is_named_with_the_cause(tmp_path, monkeypatch):
    sound = write_pdf(tmp_path / "week.pdf", ["1 0 0"])
    (tmp_path / "cut.pdf").write_bytes(sound.read_bytes()[:200])
    assert "no page 2. It has 1" in page_problem(sound, 2)
    assert "damaged" in page_problem(tmp_path / "cut.pdf", 1)
    assert "password" in page_problem(write_pdf(tmp_path / "locked.pdf", ["1 0 0"], "secret"), 1)
    assert page_problem(tmp_path / "gone.pdf", 1) == "The PDF gone.pdf is missing."
    monkeypatch.setattr(limits, "PDF_BYTES", 100)
    assert "larger than the limit" in page_problem(write_pdf(tmp_path / "big.pdf", ["1 0 0"]), 1)
