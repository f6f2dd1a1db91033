"""Qt must show marks as the layouts have measured them, and as the SVG writer writes them."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QByteArray, QSize
from PySide6.QtGui import QFontMetricsF, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from explorer.drawing.bitmap import Bitmap
from explorer.drawing.formula import typeset
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing, Group
from explorer.drawing.picture import Picture
from explorer.drawing.svg import svg_file
from explorer.drawing.text import width_of
from explorer.files.pictures import read_page
from widgets.export.pdf import pdf_of
from widgets.kit import theme
from widgets.kit.painting import paint


@pytest.mark.parametrize("size", [9, 13, 40])
@pytest.mark.parametrize("bold", [False, True])
def test_qt_sets_words_as_wide_as_they_were_measured(qapp, size, bold):
    metrics = QFontMetricsF(theme.font(size, bold=bold, scaled=False))
    for text in ("AVATAR To Wave", "fine office: 3+4=7 -> 10:30", "Größe −0.25 × 100%"):
        measured = width_of(text, size, bold=bold)
        assert metrics.horizontalAdvance(text) == pytest.approx(measured, abs=0.5)


def pixels(draw):
    image = QImage(200, 100, QImage.Format.Format_RGB32)
    image.fill(theme.colour("card"))
    with QPainter(image) as painter:
        draw(painter)
    return np.array(image.constBits(), dtype=int).reshape(100, 200, 4)


def test_the_svg_of_a_drawing_looks_as_it_is_painted(qapp):
    inner, drawing = Drawing(), Drawing()
    inner.cells(Rect(0, 0, 20, 20), Picture(np.array([[0, 1], [0.5, 0.2]])))
    inner.area([(22, 0), (40, 0), (30, 20)], "orange")
    drawing.marks.append(Group(inner.marks, (10, 10), 2, opacity=0.7))
    drawing.line([(10, 60), (90, 90)], "blue", 4, dashed=True)
    drawing.rectangle(Rect(110, 10, 80, 30), "good_fill", "good", 8, 2)
    typeset(r"\frac{<query:q>}{\sqrt{d}}").draw(drawing, (120, 50), 1)
    drawing.photo(Rect(160, 50, 30, 40), Bitmap.of(Image.new("RGB", (90, 60), "red")))
    renderer = QSvgRenderer(QByteArray(svg_file(drawing, Rect(0, 0, 200, 100))))
    painted, written = (
        pixels(lambda painter: paint(painter, drawing.marks)),
        pixels(renderer.render),
    )
    assert (painted.min(axis=2) < 200).mean() > 0.1
    assert (abs(painted - written).max(axis=2) > 60).mean() < 0.002


def test_a_picture_and_a_formula_look_in_a_pdf_as_they_are_painted(qapp, tmp_path):
    drawing = Drawing()
    drawing.text((10, 10), "Words before it", 12)
    typeset(r"\mathrm{softmax}(QK)").draw(drawing, (10, 40), 1)
    drawing.photo(Rect(150, 10, 40, 40), Bitmap.of(Image.new("RGB", (90, 60), "red")))
    (path := tmp_path / "page.pdf").write_bytes(pdf_of([drawing], QSize(200, 100)))
    page = read_page(path, 1, 100)
    printed = np.frombuffer(page.pixels, np.uint8).reshape(page.height, page.width, 4).astype(int)
    painted = pixels(lambda painter: paint(painter, drawing.marks))
    printed_ink, painted_ink = ((255 - each[40:, :140, 1]).sum() for each in (printed, painted))
    assert printed_ink == pytest.approx(painted_ink, rel=0.15)
    assert printed[30, 170, :3].tolist() == [255, 0, 0]
