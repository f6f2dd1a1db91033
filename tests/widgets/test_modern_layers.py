"""Linear attention and the state space in the views."""

import re

import numpy as np
import pytest

from explorer.spec.explanation import number
from tests.widgets.test_views import visit_everything
from widgets.charts.heat_map import HeatMap

RACE = """
task = { kind = "copy", length = 3 }
training = { steps = 10, seeds = 1 }
[[models]]
name = "Mixers"
width = 8
normaliser = "rms"
layers = [
  { kind = "ssm", state = 3 },
  { kind = "linear_attention", causal = true },
  { kind = "mlp", gated = true },
]
[[models]]
name = "Grouped"
width = 8
layers = [{ kind = "attention", heads = 4, kv_heads = 1, causal = true }]
[[models]]
name = "Pair"
width = 8
layers = [{ kind = "linear_attention" }]
decoder = [{ kind = "ssm", selective = false }, { kind = "cross_attention" }]
"""


def stages_of(app, model, layer):
    app.session.select(model=model, layer=layer, head=1)
    app.window.main_area.show_page("inside", "maths")
    app.settle()
    page = app.view.pages["maths"]
    for name in page.arithmetic.stages:
        page.stages.choose(name)
        app.window.grab()
    return {
        name: [x.values for x in stage.numbers] for name, stage in page.arithmetic.stages.items()
    }


@pytest.mark.parametrize(("model", "layer"), [("Mixers", "layers.0"), ("Pair", "decoder.0")])
def test_the_state_spaces_maths_multiplies_out_both_ways(launch, model, layer):
    app = launch(RACE)
    app.settle()
    stages = stages_of(app, model, layer)
    c, state, read = stages["read"]
    matches, steps, left, weights = stages["score"]
    _, values, summed = stages["sum"]
    np.testing.assert_allclose(c.T @ state, read, atol=1e-6)
    np.testing.assert_allclose(matches * steps * left, weights, atol=1e-6)
    np.testing.assert_allclose(np.nan_to_num(weights).T @ values, summed, atol=1e-6)
    before, written, after = stages["state"]
    stays = np.vdot(after - written, before) / max(np.vdot(before, before), 1e-30)
    np.testing.assert_allclose(stays * before + written, after, atol=1e-6)


@pytest.mark.parametrize(("model", "layer"), [("Mixers", "layers.1"), ("Pair", "layers.0")])
def test_linear_attentions_maths_multiplies_out_both_ways(launch, model, layer):
    app = launch(RACE)
    app.settle()
    stages = stages_of(app, model, layer)
    query, keys, scores, weights = stages["score"]
    _, state, mixed = stages["state"]
    seen = ~np.isnan(scores)
    np.testing.assert_allclose((keys @ query.T)[seen], scores[seen], rtol=1e-5)
    np.testing.assert_allclose(scores / np.nansum(scores), weights, rtol=1e-5)
    np.testing.assert_allclose(query @ state / np.nansum(scores), mixed, atol=1e-5)


def test_every_view_takes_them_and_shows_the_map_the_state_and_what_is_kept(launch):
    app = launch(RACE)
    app.settle()
    for name in ("Pair", "Grouped", "Mixers"):
        app.session.select(model=name)
        for view, page in visit_everything(app):
            assert "Computing" not in app.text(), (name, view, page)
            # An exception's name, and not the heading "Error" of a step's first stage.
            assert not re.search(r"\wError|Error:", app.text()), (name, view, page)
            if (name, page) == ("Mixers", "mixing"):
                shapes = {x.values.shape for each in app.visible(HeatMap) for x in each.pictures}
                assert shapes >= {(6, 6), (3 * 4, 6)}
    app.show("cost")
    kept = {cells[0]: cells[1:] for _, cells in app.view.caches.rows}
    assert kept["Mixers"] == ["0", str(8 * 3 + 8 * 5)]
    assert kept["Grouped"] == ["4", "24"]


@pytest.mark.parametrize("position", ["rotary", "learned"])
def test_the_number_worked_out_in_words_is_the_one_in_the_table_of_queries(launch, position):
    app = launch(RACE.replace('name = "Grouped"', f'name = "Grouped"\nposition = "{position}"'))
    app.settle()
    stages_of(app, "Grouped", "layers.0")
    stage = app.view.pages["maths"].arithmetic.stages["project"]
    queries = stage.essentials[0]
    assert queries.marked > 0  # the first position is not turned
    assert stage.text.endswith(f" {number(queries.values[queries.marked, 0])}.")
