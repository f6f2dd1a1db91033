"""Ranking the heads by a cell, and selecting one where its effect is shown."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from explorer.analysis.head_ranking import heads_by_weight
from tests.widgets.driver import middle

DECODER = """
task = { kind = "dates" }
training = { steps = 2, batch = 4, seeds = 1 }
[[models]]
width = 8
layers = [{ kind = "attention", heads = 4 }]
decoder = [
  { kind = "attention", heads = 2, causal = true }, { kind = "cross_attention", heads = 2 },
]
"""
PICTURES = """
task = { kind = "shapes" }
training = { steps = 2, batch = 4, seeds = 1 }
[[models]]
width = 8
layers = [{ kind = "attention", heads = 2 }, { kind = "attention", heads = 2 }]
"""


def page(app, name):
    app.window.main_area.show_page("inside", name)
    app.settle()
    return app.view.page(app.frame.selected)


def weights(app):
    runs = app.frame.selected
    return app.frame.answer(runs, app.frame.without_influence(runs)).weights


def click_cell(app, heat_map, row, column):
    app.click(heat_map, at=middle(heat_map.layouts()[0].cell(row, column)))
    app.settle()


def test_heads_without_the_cell_are_left_out_and_equal_ones_keep_their_order():
    maps = {
        "a": np.array([[[0.2, 0.8]], [[0.5, 0.5]]]),
        "b": np.array([[[1.0, np.nan]], [[0.2, 0.8]]]),
        "short": np.ones((1, 1, 1)),
    }
    assert heads_by_weight(maps, 0, 1) == [(("a", 0), 0.8), (("b", 1), 0.8), (("a", 1), 0.5)]
    assert heads_by_weight(maps, 0, -1) == heads_by_weight(maps, 1, 0) == []


def test_a_cell_ranks_the_heads_that_have_it_and_a_patched_head_is_selected(launch):
    app = launch(DECODER)
    heads = page(app, "heads")
    every = app.frame.selected.model.heads
    for _ in range(2):
        click_cell(app, heads.large, 3, 1)
        names = app.frame.shown.names
        assert f"{names[3]} at 3 → {names[1]} at 1" in heads.advice.text()
        own = weights(app)["layers.0"][:, 3, 1]
        assert heads.all.heads == [("layers.0", i) for i in np.argsort(-own)] + every[4:]
        said = [picture.caption.splitlines()[0] for picture in heads.grid.pictures]
        assert [x.split()[-1] for x in said[:4]] == [f"{x:.0%}" for x in sorted(own)[::-1]]
        assert (heads.large.pictures[0].row, heads.large.pictures[0].column) == (3, 1)
        app.key("E")
        app.settle()
        assert (heads.all.heads, heads.all.order.value) == (every, "")
    click_cell(app, heads.large, 3, 1)
    app.session.examples.show_typed("4 May 2006")
    assert app.session.selection.cell is None
    app.settle()
    click_cell(app, heads.large, 3, 1)
    click_cell(app, heads.large, 3, 1)
    assert (heads.all.heads, heads.all.order.value) == (every, "")

    click_cell(app, page(app, "patching").heads, 1, 1)
    assert page(app, "heads").one.title.text().endswith("(decoder), head 2")
    click_cell(app, heads.large, 0, 2)
    assert [x.caption.splitlines()[0] for x in heads.grid.pictures[4:6]] == ["masked"] * 2

    bars = page(app, "lens").bars
    app.click(bars, at=middle([spot for spot in bars.drawing.spots if spot.action][-2].box))
    patched = page(app, "patching").heads
    assert (patched.pictures[0].row, patched.pictures[0].column) == (2, 0)
    click_cell(app, patched, 2, 3)  # no such head
    QTest.keyClick(patched, Qt.Key.Key_Right)
    assert (app.session.selection.layer, app.session.selection.head) == ("decoder.1", 0)
    QTest.keyClick(patched, Qt.Key.Key_Return)
    assert (app.session.selection.layer, app.session.selection.head) == ("layers.0", 1)


def test_on_a_picture_the_cell_is_a_pair_of_patches(launch):
    app = launch(PICTURES)
    heads = page(app, "heads")
    app.click(heads.large, at=middle(heads.large.drawing.spots[5].box))
    app.choose(heads.all.order, "weight on a patch")
    assert heads.large.picture.picked == weights(app)["layers.0"][0, 5].argmax()
    app.click(heads.large, at=middle(heads.large.drawing.spots[14].box))
    assert (heads.large.picture.marked, heads.large.picture.picked) == (5, 14)
    ranked = [weights(app)[layer][head, 5, 14] for layer, head in heads.all.heads]
    assert ranked == sorted(ranked, reverse=True)
    assert f"weight {ranked[0]:.0%}" in [text.text for text in heads.grid.drawing.texts]
    app.click(heads.large, at=middle(heads.large.drawing.spots[5].box))
    assert (heads.large.picture.picked, heads.all.order.value) == (None, "")

    click_cell(app, page(app, "patching").heads, 1, 1)
    assert page(app, "heads").one.title.text() == "Attention 2, head 2"
