"""A published vision transformer in the real window, from a dropped photo on."""

from unittest.mock import patch

import numpy as np
import pytest
from PIL import Image

import explorer
from explorer.drawing.marks import Rectangle
from explorer.drawing.short_forms import percent
from explorer.files.opening import load_experiment
from explorer.hub.catalogue import VIT
from explorer.spec.views import VIEWS
from tests.tiny import experiment_on, tiny, tiny_vit
from tests.widgets.driver import middle
from widgets.export.figures import figure_of
from widgets.views.inside.answer import AnswerPage


@pytest.fixture
def photo(tmp_path):
    pixels = np.random.default_rng(0).integers(256, size=(60, 80, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(tmp_path / "photo.png")
    return tmp_path / "photo.png"


def test_a_dropped_photo_offers_it_and_is_shown_once_it_has_arrived(launch, hub, photo):
    tiny_vit(hub.folder / VIT)
    app = launch()
    before = app.session.experiment
    app.drop(photo)
    app.wait(lambda: "It is downloaded once" in app.text())
    assert (hub.requests, app.session.experiment) == ([], before)
    app.click("Download (346 MB)")
    app.wait(lambda: not app.session.why_published_models_cannot_run)
    app.settle()
    assert app.visible(AnswerPage)
    task = app.frame.task
    with Image.open(photo) as opened:  # the tiny one is smaller than that which was expected
        expected = task.fitted(np.array(opened.resize((224, 224), Image.Resampling.BILINEAR)))
    np.testing.assert_array_equal(app.frame.shown.pixels, expected)
    app.key("Ctrl+Z")
    assert app.session.experiment == before


def test_a_photo_on_the_command_line_opens_it_and_downloads_nothing_unasked(launch, hub, photo):
    tiny_vit(hub.folder / VIT)
    app = launch(photo)
    app.shown()
    assert app.session.experiment.task.model == VIT
    assert not any("safetensors" in str(request) for request in hub.requests)
    before = app.session.examples.canvas.sheet.pixels
    with Image.open(photo) as opened:
        expected = opened.resize((224, 224), Image.Resampling.BILINEAR)
    np.testing.assert_array_equal(before, expected)
    app.click("Download")
    app.wait(lambda: not app.session.why_published_models_cannot_run)
    app.settle()
    assert app.visible(AnswerPage)


def test_its_page_shows_the_models_own_numbers_and_is_saved(launch, tmp_path, photo):
    model = explorer.pretrained(tiny_vit(tmp_path / "model"))
    app = launch(experiment_on("model"))
    app.drop(photo)
    app.settle()
    (page,), task = app.visible(AnswerPage), app.frame.task
    odds = np.exp(model.logits(photo)) / np.exp(model.logits(photo)).sum()
    said = [text.text for text in page.labels.drawing.texts]
    assert said[:2] == [task.classes[odds.argmax()], percent(odds.max())]
    assert np.isfinite(page.covering.picture.shading.values).all()

    spot = next(spot for spot in page.reach.drawing.spots if spot.number == 5)
    app.click(page.reach, at=middle(spot.box))
    app.settle()
    weights, token = model.attention(photo)["layers.2"][1], app.frame.selection.token
    assert task.grid.name(token) == "3,4"
    np.testing.assert_allclose(page.head.picture.shading.values, weights[token], atol=1e-5)
    places = np.argwhere(np.ones((4, 6))) * 8
    distances, shares = np.linalg.norm(places[:, None] - places, axis=2), weights[1:, 1:]
    reach = np.mean(np.average(distances, axis=1, weights=shares))
    assert spot.tip == f"Head 1.1\nreach {reach:.0f} pixels"
    ring = [mark for mark in page.reach.drawing.marks if isinstance(mark, Rectangle)][-1]
    assert ring.box.centre == pytest.approx(spot.box.centre)
    assert app.window.main_area.capture()["page"] == "answer"
    assert b"by their reach" in figure_of(app.window.main_area, ".svg")

    with patch.object(app.session.engine, "ask"):  # so that the answer is late
        app.session.examples.canvas.shuffle()
        app.wait(lambda: "Its answer (computing…)" in app.text())
    app.session.request_frame()
    app.settle()
    assert "computing…" not in app.text()

    shown = app.session.example
    for name in ("mine.toml", "mine.attx"):
        app.window.files.save_to(tmp_path / name)
        app = launch(tmp_path / name)
        app.settle()
        assert (app.session.example, app.frame.selection.head) == (shown, 1)
    assert load_experiment(tmp_path / "mine.toml").task.own_model.name == "model"


def test_every_page_works_and_what_is_for_language_models_gives_way(launch, tmp_path):
    tiny_vit(tmp_path / "model")
    app = launch(experiment_on("model"))
    assert list(app.window.main_area.heading.views.tabs.buttons) == ["network", "inside"]
    assert not app.panel.pretrained.tune.isVisible()
    for name in VIEWS:
        app.session.select(view=name)
        assert app.session.view == ("network" if name == "network" else "inside")
    for page in VIEWS["inside"].pages:
        app.window.main_area.show_page("inside", page)
        app.settle()
        assert "Computing" not in app.text(), page
    app.window.commands["tune"].trigger()
    app.wait(lambda: "can be looked at but not raced or tuned" in app.text())
    app.key("Escape")
    app.panel.pretrained._use(str(tiny(tmp_path / "gpt2")))
    app.settle()
    app.show("inside")
    assert (app.view.tabs.value, "answer" in app.view.tabs.buttons) == ("heads", False)
