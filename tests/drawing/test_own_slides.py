"""A lecturer's own slides: how they are laid out, and what is named before the class."""

from dataclasses import replace
from itertools import combinations

import pytest
from PIL import Image

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Photo, Rectangle, Text, Typeset
from explorer.lessons.class_slides import PdfPage
from explorer.lessons.classes import open_class
from explorer.screens.class_screens import class_problems, fit_problem, screen_of
from explorer.screens.own_words import BACK_ROW
from explorer.spec.classes import OwnSlide
from tests.files.test_pictures import write_pdf

POINTS = r"""Each token asks, and every other answers:
- A query $q_i$ meets each key $k_j$, and a long point goes on in the next line of its own column
  - and their product is the score
- The weights add up to 1
$$z = \mathrm{softmax}\left(\frac{QK^\top}{\sqrt{d}}\right) V$$"""


def marks_of(slide, kinds, width=1280):
    drawing = replace(screen_of(slide), count="3 / 20").drawing(width, 720)
    return [mark for mark in drawing.marks if isinstance(mark, kinds)]


@pytest.mark.parametrize("width", [960, 1280])
@pytest.mark.parametrize("shape", [None, (300, 200), (100, 300), (900, 100)])
@pytest.mark.parametrize("text", ["", "One short sentence.", POINTS])
def test_all_of_a_slide_is_on_the_page_large_and_apart(tmp_path, text, shape, width):
    if shape:
        Image.new("RGB", shape).save(tmp_path / "figure.png")
    image = str(tmp_path / "figure.png") if shape else ""
    slide = OwnSlide(slide="Attention costs $n^2$", text=text, image=image)
    *words, count = sorted(marks_of(slide, Text, width), key=lambda mark: mark.text == "3 / 20")
    marks = marks_of(slide, Text | Typeset | Photo, width)
    assert (count.text, fit_problem(slide)) == ("3 / 20", "")
    assert all(Rect(30, 20, width - 60, 690).encloses(mark.box) for mark in marks)
    assert all(mark.size >= BACK_ROW and not mark.cut for mark in words)
    assert not any(
        a.box.adjusted(1, 1, -1, -1).intersects(b.box) for a, b in combinations(marks, 2)
    )
    assert sum(isinstance(mark, Typeset) for mark in marks) == (4 if text == POINTS else 1)
    if shape:
        [photo] = (mark.box for mark in marks if isinstance(mark, Photo))
        assert photo.width / photo.height == pytest.approx(shape[0] / shape[1])
        assert max(photo.width, photo.height) > 400


def test_points_get_bullets_and_numbers_and_hang_from_them():
    slide = OwnSlide(slide="", text="- One\n  - Inner\n2. Two\n-3 is no point")
    texts = {mark.text: mark.box.left for mark in marks_of(slide, Text)}
    assert len(marks_of(slide, Rectangle)) == 2
    assert texts["-3 is no point"] <= texts["2."] < texts["One"] < texts["Inner"]


def test_a_page_of_a_pdf_fills_the_screen_and_is_read_out(tmp_path):
    page = PdfPage(write_pdf(tmp_path / "week.pdf", ["1 0 0", "0 0 1"]), 2)
    assert [mark.box for mark in marks_of(page, object)] == [Rect(0, 0, 1280, 720)]
    assert [mark.box for mark in marks_of(page, object, 960)] == [Rect(0, 90, 960, 540)]
    assert "Page 2" in screen_of(page).description
    page.path.unlink()
    assert marks_of(page, object) == []


def test_each_fault_is_named_before_the_class_and_none_on_the_projector(tmp_path):
    (tmp_path / "mine.toml").write_text(
        """
        task = { kind = "copy" }
        models = [{ name = "Only", layers = [{ kind = "mlp" }] }]
        lesson.scenes = [{ title = "Cut", image = "a.png" }, { title = "Kept", image = "b.png" }]
        """
    )
    long = "\\n".join(f"- Point {number}" for number in range(30))
    (tmp_path / "week.toml").write_text(
        rf"""[class]
        items = [
          {{ slide = "Gone", text = "Its words stay.", image = "gone.png" }},
          {{ slide = "Bad", text = 'So $\sofmax(x)$.' }},
          {{ slide = "Long", text = "{long}" }},
          {{ slide = "Wide", text = '${" + ".join(["xyz"] * 30)}$' }},
          {{ lesson = "mine.toml", screens = ["Kept"] }},
        ]"""
    )
    opened = open_class(tmp_path / "week.toml")
    problems = sorted(class_problems(opened))
    assert [problem.partition(". ")[0].rstrip(".") for problem in problems] == [
        "Slide 1: the picture gone.png is missing",
        r"Slide 2: the formula $\sofmax(x)$ is bad: there is no command \sofmax",
        "Slide 3: its text does not fit",
        "Slide 4: a formula fits only in type too small for the back row",
        "Slide 6: the picture b.png is missing",
    ]
    gone, bad, cut = ([x.text for x in marks_of(slide, Text)] for slide in opened.slides[:3])
    assert gone == ["3 / 20", "Gone", "Its words stay."]
    assert bad == ["3 / 20", "Bad", r"So $\sofmax(x)$."]
    assert 10 < len(cut) < 30
    assert max(mark.box.bottom for mark in marks_of(opened.slides[2], Text)) < 720
