"""What the views say of plug-ins, tables and medians is what is known of them."""

import json

from explorer.files.plugins import plugin_folder
from explorer.lessons.claims import assess_lesson
from explorer.session.compound_edits import add_test_set
from tests.plugins import sources
from tests.strategies import LINES
from tests.widgets.lesson_walk import walk

OWN = """
task = { kind = "my_rule", length = 8 }
training = { steps = 10, seeds = 1 }
models = [
  { name = "Mine", width = 8, layers = [{ kind = "mine" }, { kind = "gru" }] },
  { name = "Other", width = 8, layers = [{ kind = "gru" }] },
]
lesson.figures.whole = { model = "Mine", measure = "kept_per_token" }
lesson.figures.gru = { model = "Mine", measure = "kept", layer = "layers.1" }
"""
MEDIAN = """
task = { kind = "shift", length = 6, distance = 1 }
training = { steps = 10, seeds = 3 }
models = [{ width = 4, layers = [{ kind = "conv" }] }]
[lesson]
figures.it = {}
claims = [{ text = "It gets {it}.", figure = "it", at_least = 0, across = "median" }]
scenes = [{ title = "Both", show = ["chart", "bars"], claims = [0] }]
"""


def test_nothing_unknown_is_stated_of_a_plugin(launch):
    plugin_folder().mkdir(parents=True)
    path = plugin_folder() / "mine.py"
    path.write_text(sources.layer(sources.RUNNING_MEAN) + sources.task("return x, x[::-1]"))
    app = launch(OWN)
    app.show("beyond")
    app.settle()
    for _, (_, score, effect) in app.view.rearranged.grid.rows:
        assert score.endswith("/8 → ?")
        assert effect != "followed"
    assert "no known answers" in app.text()
    assert "add a test set" in app.view.by_length.plot.note

    app.session.edit_and_train(add_test_set)
    app.settle()
    curve, runs = app.view.by_length.plot.series[0].curve, app.frame.models[0]
    assert curve.x.tolist() == [8, 16]
    assert curve.mean.tolist() == [runs.value("accuracy"), runs.value("test:Longer")]
    assert app.view.by_position.plot.series[0].curve.x.max() == 15

    app.show("cost")
    app.choose("Quantity", "Numbers kept")
    app.settle()
    kept = {cells[0]: cells[1:] for _, cells in app.view.caches.rows}
    assert kept == {"Mine": ["not known", "not known"], "Other": ["0", "8"]}
    assert [series.name for series in app.view.formulas["length"].plot.series] == ["Other"]
    findings = assess_lesson(app.session.experiment, app.session.engine.history, lambda _: None)
    assert findings.fill("{whole}, {gru}") == "(not known), 8"


def test_a_slide_draws_the_median_where_its_claim_tests_that(launch):
    app = launch(MEDIAN)
    next(screen for screen in walk(app) if screen.title == "Both")
    for history, score in zip(app.session.histories, (0.13, 0.91, 0.97), strict=True):
        history.measurements[10]["accuracy"] = score
    app.session.request_frame()
    app.settle()
    app.screen.grab()
    texts = [text.text for text in app.screen.drawing.texts]
    assert texts.count("91%") == 2
    assert not any("67%" in text for text in texts)


def test_beyond_training_shows_a_test_text_that_could_not_be_trained_on_by_itself(launch):
    """It is a single line, so nothing could be held out of it."""
    app = launch(
        f'task = {{ kind = "text", contents = {json.dumps(LINES)} }}\n'
        'tests = [{ name = "Long", task = { contents = "abcabcabc" } }]\n'
        "training = { steps = 5, seeds = 1 }\n"
        'models = [{ width = 8, layers = [{ kind = "gru" }] }]'
    )
    app.show("beyond")
    app.settle()
    assert app.view.by_length.plot.series[0].curve.x.tolist() == [5, 10]
