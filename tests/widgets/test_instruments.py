"""Inside and the lessons' panes on pictures, through the real window."""

import re

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QToolTip

from explorer.drawing.glide import Glide
from explorer.drawing.marks import Photo
from explorer.lessons.pane_fit import why_unsuited
from explorer.screens.panes import illustrate
from explorer.screens.screen import Screen
from explorer.session.focus import Asker
from explorer.spec.scene import Pane, Scene
from explorer.spec.views import PANES, VIEWS
from tests.widgets.legibility import faults
from tests.widgets.lesson_walk import SIZES, assert_described
from widgets.charts.patch_view import PatchView

RACE = """
task = { kind = "KIND" }
training = { steps = 2, seeds = 1, batch = 4 }
[[models]]
name = "CNN"
patch = 2
width = 8
layers = [{ kind = "conv", pool = 2 }, { kind = "conv" }]
[[models]]
name = "Compact"
patch = 2
width = 8
position = "learned"
layers = [{ kind = "conv", stride = 2 }, { kind = "attention", heads = 2 }]
[[lesson.scenes]]
title = "Both"
show = [{ kind = "attention", token = 0, note = "{row}" }, { kind = "field", model = "CNN" }]
"""


def spot_of(drawing, position):
    return next(x for x in drawing.spots if x.action == "point" and x.number == position)


@pytest.mark.parametrize("kind", ["shapes", "twins"])
def test_every_page_draws_a_picture_and_every_pane_that_suits_is_legible(launch, kind):
    app = launch(RACE.replace("KIND", kind))
    app.settle()
    scene, findings, asked = Scene(title=""), app.window.main_area.findings, set()
    panes = [Pane(kind=each, model=name) for each in PANES for name in ("CNN", "Compact")]

    def illustrations():
        asker = Asker(app.session.make_frame(), scene)
        found = [illustrate(pane, asker, findings, Glide()) for pane in panes]
        for probe in {*asker.requests.needed, *asker.requests.later} - asked:
            asked.add(probe)
            app.session.keep_asking(probe, True)
        return found

    illustrations()
    app.wait(lambda: all(app.session.engine.answer(probe) is not None for probe in asked))
    for pane, shown in zip(panes, illustrations(), strict=True):
        assert shown.waiting == bool(why_unsuited(app.session.experiment, scene, pane)), pane
        screen = Screen(title="", illustrations=[shown] * (1 if shown.least_width > 480 else 2))
        assert faults(screen, SIZES[0], whole=False) == [], pane
        assert_described(screen)

    app.show("inside")
    for model in ("CNN", "Compact"):
        app.session.select(model=model)
        for page in VIEWS["inside"].pages:
            app.view.enter(Scene(title="", page=page))
            app.session.request_frame()
            app.settle()
            drawings = [x.drawing for x in app.visible(PatchView, app.view)]
            has_picture = any(isinstance(mark, Photo) for x in drawings for mark in x.marks)
            assert has_picture != (model == "CNN" and page in ("habits", "positions")), page


def test_pointing_at_a_patch_lays_its_attention_over_the_picture(launch):
    app = launch(RACE.replace("KIND", "shapes"))
    app.key("F5")
    app.settle()
    assert app.screen.content.illustrations[0].note == "Patch 1,1"
    at = QPointF(*spot_of(app.screen.drawing, 6).box.centre) * app.screen.scale
    app.move(app.screen, at)
    app.settle()
    attention, field = app.screen.content.illustrations
    assert attention.note == "Patch 2,3"
    assert "After Conv 2. The mark is on patch 2,3." in field.description
    app.move(app.screen, QPointF(1, 1))
    app.settle()
    assert app.screen.content.illustrations[0].note == "Patch 1,1"

    app.key("Escape")
    app.show("inside")
    app.view.enter(Scene(title="", page="heads"))
    app.session.request_frame()
    app.settle()
    large, runs = app.view.pages["heads"].large, app.frame.selected
    weights = app.frame.answer(runs, app.frame.without_influence(runs)).weights["layers.1"][0]
    app.move(large, QPointF(*spot_of(large.drawing, 6).box.centre))
    app.settle()
    np.testing.assert_array_equal(large.picture.shading.values, weights[6])
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Left, Qt.Key.Key_Return):
        app.qtbot.keyClick(large, key)
    app.move(large, QPointF(1, 1))
    app.settle()
    np.testing.assert_array_equal(large.picture.shading.values, weights[9])


def test_a_chosen_token_keeps_its_place_in_a_model_with_other_patches(launch):
    app = launch(RACE.replace("KIND", "shapes").replace("patch = 2", "patch = 4", 1))
    app.settle()
    app.session.select(model="Compact", token=2 * 8 + 5)
    asker = Asker(app.session.make_frame(), Scene(title=""))
    assert asker.frame_for_pane(Pane(kind="field", model="CNN")).shown.token == 1 * 4 + 2
    app.session.select(model="CNN")
    assert app.session.selection.token == 1 * 4 + 2


@pytest.mark.parametrize("where", ["screen", "inside"])
def test_a_tooltip_is_of_the_map_on_show_and_a_click_keeps_the_query(launch, where):
    race = RACE.replace("KIND", "shapes").replace(', { kind = "field", model = "CNN" }', "")
    app = launch(race + '[[lesson.scenes]]\ntitle = "Next"\nshow = "attention"')
    if where == "screen":
        app.key("F5")
    else:
        app.show("inside")
        app.view.enter(Scene(title="", page="heads"))
    app.settle()
    widget = app.screen if where == "screen" else app.view.pages["heads"].large
    runs = app.frame.selected
    weights = app.frame.answer(runs, app.frame.without_influence(runs)).weights["layers.1"][0]
    scale = getattr(widget, "scale", 1)
    places = {x: QPointF(*spot_of(widget.drawing, x).box.centre) * scale for x in (3, 6, 12)}

    def read(key, query):
        app.move(widget, places[key])
        app.settle()
        assert app.frame.shown.place_in(spot_of(widget.drawing, key).grid) == query
        written = re.search(r"attention weight ([\d.]+)%", QToolTip.text())[1]
        assert written == f"{100 * weights[query, key]:.{int('.' in written)}f}"

    assert f"{weights[6, 6]:.1%}" != f"{weights[3, 6]:.1%}"
    read(3, query=3)
    read(6, query=6)
    app.click(widget, at=places[6].toPoint())
    read(12, query=6)
    app.click(widget, at=places[6].toPoint())
    read(12, query=12)
    app.click(widget, at=places[12].toPoint())
    if where == "inside":
        assert app.window.focusWidget() is widget
        app.qtbot.keyClick(widget, Qt.Key.Key_Right)
        app.settle()
        assert widget.picture.marked == 13
    else:
        app.key("Right")
        assert app.session.selection.kept is None


def test_the_panel_edits_the_model_that_a_view_has_chosen_and_names_the_usual_patch(launch):
    app = launch(RACE.replace("KIND", "shapes").replace("patch = 2\n", "", 1))
    app.show("inside")
    app.open_model(1)
    app.click("CNN", within=app.view.models)
    assert [bool(row.editor) for row in app.panel.models.rows] == [True, False]
    assert app.row("models", 0, "patch").control.text() == "usual 4"
    app.set("models", 0, "patch", 2)
    app.set("models", 0, "patch", "usual")
    assert app.session.experiment.models[0].patch == 0
