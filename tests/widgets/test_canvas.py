"""The canvas in the window: its pointer and keys, in Race, in other views and in Present."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from tests.widgets.legibility import faults
from widgets.export.figures import figure_of
from widgets.views.example.canvas import PictureCanvas
from widgets.views.race.card import Card

RACE = """
task = { kind = "shapes" }
training = { steps = 5, seeds = 1 }
models = [
  { name = "Dense", width = 4, layers = [{ kind = "dense", hidden = 4 }] },
  { name = "Convolution", width = 4, patch = 2, layers = [{ kind = "conv", pool = 2 }] },
  { name = "Transformer", width = 4, layers = [{ kind = "attention" }] },
]
"""
SCENES = """
[lesson]
scenes = [
  { title = "One", text = "Drag it.", show = "answers", example = "EXAMPLE" },
  { title = "Two", text = "Drag it.", show = ["example", "answers"] },
  { title = "Three", text = "Drag it.", show = ["answers", "chart"] },
]
"""


def drag(app, *places, **more):
    (canvas,) = app.visible(PictureCanvas)
    app.drag(canvas, *(canvas.point_of(place).toPoint() for place in places), **more)
    return canvas


def shows(app, text):
    task = app.frame.task
    return np.array_equal(app.frame.shown.pixels, task.pixels_of(task.parse(text)))


def test_the_cards_follow_the_cup_and_never_wait_in_words(launch):
    app = launch(RACE)
    app.settle()
    app.session.examples.show_typed("cup at 1, 1")
    app.settle()
    bars = []

    def look():
        app.shown()
        assert "…" not in "".join(app.text(card) for card in app.visible(Card))
        bars.append([[x.tip for x in card.picture.answer.drawing.spots] for card in app.view.cards])

    canvas = drag(app, (3.5, 3.5), (5.5, 6.5), (9.5, 11.5), between=look)
    assert shows(app, "cup at 7, 9")
    assert all(before != after for before, after in zip(*bars, strict=True))
    assert canvas.width() > 200
    assert not app.visible(QLineEdit, app.window.main_area)
    assert [card.picture.heads.isVisible() for card in app.view.cards] == [False, False, True]

    QTest.keyClick(canvas, Qt.Key.Key_Left, Qt.KeyboardModifier.ShiftModifier)
    app.shown()
    assert shows(app, "cup at 7, 8")
    app.key("Ctrl+Z")
    assert shows(app, "cup at 7, 9")
    app.show("network")
    drag(app, (9.5, 11.5), (3.5, 11.5))
    assert shows(app, "cup at 1, 9")
    app.click("Back to the untouched")
    assert shows(app, "cup at 1, 1")


def test_the_cup_can_be_dragged_on_the_lecturers_own_screen(launch, monkeypatch):
    app = launch(RACE + SCENES.replace("EXAMPLE", "cup at 1, 1"))
    monkeypatch.setattr(app.window.presenter, "screens", lambda: (app.window.screen(),) * 2)
    app.key("F5")
    app.settle()
    canvas = app.window.presenter.notes.mirror.canvas.picture
    app.wait(canvas.isVisible)
    app.drag(canvas, *(canvas.point_of(place).toPoint() for place in ((3.5, 3.5), (8.5, 5.5))))
    assert shows(app, "cup at 6, 3")
    assert app.screen.canvas.picture.example.pixels is canvas.example.pixels


def test_a_worst_picture_and_a_dropped_photo_become_the_example(launch, tmp_path):
    app = launch(RACE)
    app.show("beyond")
    app.settle()
    worst = app.view.pictures
    assert worst.wall.drawing.texts[0].text.count(", not ") == 1
    worst.wall.clicked.emit(1)
    app.settle()
    assert (app.session.view, app.frame.example) == ("race", worst.mistakes[1].example)

    (tmp_path / "damaged.png").write_bytes(b"nothing")
    app.drop(tmp_path / "damaged.png")
    assert "damaged.png cannot be read" in app.text()
    assert app.frame.example == worst.mistakes[1].example
    Image.new("RGB", (640, 480), (90, 90, 90)).save(tmp_path / "grey.png")
    app.drop(tmp_path / "grey.png")
    assert (app.frame.shown.pixels == 90).all()
    assert "No right answer is known" in app.text()


@pytest.mark.parametrize(
    ("task", "before", "after"),
    [
        ('"shapes", shuffled = true', "cup at 1, 1", "cup at 1, 9"),
        ('"twins"', "cup . key / . fish . / tree . cup", ". cup key / . fish . / tree . cup"),
    ],
    ids=["shuffled", "twins"],
)
def test_the_lecturer_drags_on_legible_screens_and_keeps_the_arrows(launch, task, before, after):
    app = launch(RACE.replace('"shapes"', task) + SCENES.replace("EXAMPLE", before))
    app.key("F5")
    app.settle()
    assert app.screen.canvas.hint.isVisible()
    assert b"Drag it<" not in figure_of(app.screen, ".svg")
    drag(app, (3.5, 3.5), (3.5, 11.5))
    assert shows(app, after)
    app.key("Ctrl+Z")
    assert shows(app, before)
    for title in ("One", "Two", "Three"):
        app.settle()
        assert (app.screen.content.title, len(app.visible(PictureCanvas))) == (title, 1)
        for size in (QSize(1280, 720), QSize(1024, 768)):
            assert faults(app.screen.content, size) == []
        app.key("Right")


def test_a_photo_can_be_pasted_or_chosen(launch, tmp_path):
    app = launch(RACE)
    image = QImage(64, 48, QImage.Format.Format_RGB32)
    image.fill(0x505050)
    QApplication.clipboard().setImage(image)
    app.key("Ctrl+V")
    app.wait(lambda: app.frame and (app.frame.shown.pixels == 0x50).all())
    QApplication.clipboard().clear()
    Image.new("L", (64, 48), 200).save(tmp_path / "light.png")
    app.dialog_answers.append(tmp_path / "light.png")
    app.click("Photo…")
    app.wait(lambda: (app.frame.shown.pixels == 200).all())


def test_a_diagnosis_leaves_a_small_cards_map_its_room_and_offers_its_remedy(launch):
    app = launch(RACE.replace("steps = 5", "steps = 5, learning_rate = 1e-6"))
    app.window.resize(1280, 720)
    app.settle()
    card = app.view.cards[0]
    assert card.diagnosis.isVisible()
    assert min(each.picture.map.place.height for each in app.view.cards) >= 80
    before = app.session.experiment
    app.choose(card.diagnosis.menu, card.diagnosis.remedy.accessibleName())
    assert app.session.experiment != before


def test_each_models_name_stands_just_above_its_large_answers_on_twins(launch):
    example = "cup . key / . fish . / tree . cup"
    app = launch(RACE.replace("shapes", "twins") + SCENES.replace("EXAMPLE", example))
    app.key("F5")
    app.settle()
    drawing = app.screen.content.drawing(1280, 720)
    name = next(text for text in drawing.texts if text.text == "Dense")
    answers = [text for text in drawing.texts if text.text in ("twin", "alone")]
    assert min(text.box.top for text in answers) - name.box.bottom < 100  # one cell's picture
    assert np.median([text.size for text in answers]) >= 22
