import csv
import io
import os
import re
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image, ImageChops
from pypdf import PdfReader
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication, QMenu

from explorer.files.seal import has_valid_checksum
from explorer.spec.views import SCENE_VIEWS
from tests.widgets.driver import SMALL
from widgets.export.figures import dressed

MAIN = Path(__file__).parents[2] / "main.py"
NAME = '<b>=1+1"'
HOSTILE = SMALL.replace('name = "Attention"', f"name = '{NAME}'").replace(
    '"Small"', '"<script>x</script>"'
)
LESSON = f"""
[lesson]
notes = "Only for the teacher."
figures = {{ score = {{ model = '{NAME}' }} }}
claims = [{{ text = "It gets {{score}}.", figure = "score", at_least = 0.01 }}]
scenes = [{{ title = "A & B", text = "<i>Look</i>", view = "inside", step = 20 }}]
"""


def svg_texts(data):
    root = ElementTree.fromstring(data)
    tags = {element.tag.rpartition("}")[2] for element in root.iter()}
    assert not tags & {"b", "script"}
    return [element.text for element in root.iter("{http://www.w3.org/2000/svg}text")], tags


def export(app, entry, path):
    app.dialog_answers.append(path)
    app.menu("File", "Export", entry)
    app.wait(path.exists)
    return path.read_bytes()


def test_a_chart_alone_is_vectors_with_its_legend_and_axes(launch, tmp_path):
    app = launch(HOSTILE)
    app.settle()
    chart = app.view.charts[1]
    app.dialog_answers.append(tmp_path / "chart.svg")
    app.window.exporter.offer_figure(chart.canvas, QPoint(9, 9))
    menu = QApplication.activePopupWidget()
    assert isinstance(menu, QMenu)
    menu.actions()[1].trigger()
    menu.close()
    texts, tags = svg_texts((tmp_path / "chart.svg").read_bytes())
    assert {"Held-out accuracy", "Dense", NAME, "step", "100%", "chance"} <= set(texts)
    assert "log x" not in texts
    assert "image" not in tags
    assert chart.log_x.isVisible()


@pytest.mark.parametrize("view", SCENE_VIEWS)
def test_each_view_exports_with_users_text_as_text(launch, tmp_path, view):
    app = launch(HOSTILE)
    app.settle()
    app.show(view)
    texts, _ = svg_texts(export(app, "This view as", tmp_path / "view.svg"))
    assert {"<script>x</script>", "step 40 of 40"} <= set(texts)
    assert any(NAME in text for text in texts)


@pytest.mark.parametrize(("kind", "has_cues"), [("lookup", True), ("reverse", False)])
def test_a_heads_key_names_only_the_dots_on_its_map(launch, tmp_path, kind, has_cues):
    app = launch(f"""
        task = {{ kind = "{kind}" }}
        training = {{ steps = 10, seeds = 1 }}
        models = [{{ layers = [{{ kind = "attention" }}] }}]
    """)
    app.show("inside")
    app.settle()
    texts, _ = svg_texts(export(app, "This view as", tmp_path / "heads.svg"))
    assert "where the answer is" in texts
    assert ("also needed" in texts) == has_cues


def test_pdf_png_clipboard_csv_and_script_from_the_window(launch, tmp_path):
    app = launch(HOSTILE)
    app.settle()
    pdf = export(app, "This view as", tmp_path / "view.pdf")
    assert pdf.startswith(b"%PDF")
    assert b"/Font" in pdf
    assert b"/Subtype /Image" not in pdf
    png = Image.open(io.BytesIO(export(app, "This view as", tmp_path / "view.png")))
    assert png.size == (3 * app.window.main_area.width(), 3 * app.window.main_area.height())
    app.menu("File", "Export", "Copy this view")
    assert QApplication.clipboard().image().width() == png.width
    QApplication.clipboard().clear()
    table = export(app, "Measurements", tmp_path / "runs.csv").decode("utf-8-sig")
    assert {row["model"] for row in csv.DictReader(io.StringIO(table))} == {"Dense", NAME}
    assert repr(NAME) in export(app, "The selected model", tmp_path / "model.py").decode()


def test_signs_between_digits_can_be_copied_from_a_figure(launch, tmp_path):
    title = "GPT-2 (fine): 3+4=7 at 10:30, loss -0.5"
    app = launch(SMALL.replace("Small", title))
    app.settle()
    pdf = export(app, "This view as", tmp_path / "view.pdf")
    assert title in " ".join(
        PdfReader(io.BytesIO(pdf), strict=True).pages[0].extract_text().split()
    )
    assert title in svg_texts(svg := export(app, "This view as", tmp_path / "view.svg"))[0]
    assert has_valid_checksum(pdf, ".pdf")
    assert has_valid_checksum(svg, ".svg")


def test_a_gif_is_made_beside_the_window_and_moves(launch, tmp_path):
    app = launch(HOSTILE)
    app.click("Pause")
    step = app.frame.step
    with Image.open(io.BytesIO(export(app, "This view over", tmp_path / "a b.gif"))) as gif:
        first = gif.convert("RGB")
        gif.seek(gif.n_frames - 1)
        assert gif.n_frames == 9
        assert ImageChops.difference(first, gif.convert("RGB")).getbbox()
    app.wait(lambda: "Saved a b.gif" in app.text())
    assert app.frame.step == step


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_a_handout_needs_no_display_and_nothing_outside_itself(tmp_path):
    (tmp_path / "lesson.toml").write_text(HOSTILE + LESSON)
    bare = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "QT_QPA_PLATFORM")}
    command = [sys.executable, MAIN, "export", "lesson.toml", "--to", "handout.html", "--seed", "1"]
    done = subprocess.run(command, cwd=tmp_path, env=bare, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    page = Page((tmp_path / "handout.html").read_text(encoding="utf-8"))
    names = [tag for tag, _ in page.tags]
    assert names.count("script") == 1
    assert not {"i", "link"} & set(names)
    assert NAME not in (tmp_path / "handout.html").read_text(encoding="utf-8")
    for text in (NAME, "<i>Look</i>", "A & B", "holds"):
        assert text in page.text
    assert re.search(r"It gets \d+%\.", page.text)
    assert "Only for the teacher" not in page.text
    images = [attributes for tag, attributes in page.tags if tag in ("img", "image")]
    assert all(image.get("src", image.get("href")).startswith("data:image/") for image in images)
    assert {attributes["max"] for tag, attributes in page.tags if tag == "input"} == {"8"}
    assert len({each["data-map"] for _, each in page.tags if "data-map" in each}) >= 9


def test_a_figure_has_a_white_ground_no_boxes_around_its_captions_and_named_heads(launch, tmp_path):
    app = launch()
    app.settle()
    area = app.window.main_area
    with dressed(area):
        field, tab = area.example.field, app.view.pages.buttons["influence"]
        edges = [w.mapTo(area, QPoint(x, 0)) for w in (field, tab) for x in (20, 30)]
    png = Image.open(io.BytesIO(export(app, "This view as", tmp_path / "view.png"))).convert("RGB")
    for point in [QPoint(2, 2), *edges]:
        assert png.getpixel((3 * point.x(), 3 * point.y() + 1)) == (255, 255, 255)
    texts, _ = svg_texts(export(app, "This view as", tmp_path / "view.svg"))
    assert {"Head 1", "Head 2", "Influence", field.text()} <= set(texts)


def test_an_unknown_format_is_refused_before_training(tmp_path):
    command = [sys.executable, MAIN, "export", "reach", "--to", tmp_path / "slide.pptx"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert ".svg" in done.stderr
    assert "Traceback" not in done.stderr


def test_the_summary_is_of_the_step_on_show(launch, tmp_path):
    app = launch(HOSTILE)
    app.settle()
    app.rewind(20)
    entry = "File", "Export", f"Summary table at step {app.frame.step}"
    app.menu(*entry, "Copy as Markdown")
    assert f"at step {app.frame.step}:" in QApplication.clipboard().text()
    QApplication.clipboard().clear()
    app.dialog_answers.append(path := tmp_path / "summary.csv")
    app.menu(*entry, "Save")
    means = [float(row["loss_mean"]) for row in csv.DictReader(io.StringIO(path.read_text()))]
    assert 0 < app.frame.step < 40
    assert means == pytest.approx([runs.value("loss") for runs in app.frame.models])
