"""Writing a layer, a task and an exercise, with the window open throughout."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from explorer.files.plugins import plugin_folder
from explorer.spec import edits, fit
from explorer.spec.views import VIEWS
from tests.plugins import sources
from tests.plugins.sources import BODY_LINE, MISTAKES, RUNNING_MEAN, SOLUTIONS
from tests.widgets.driver import SMALL
from widgets.charts.heat_map import HeatMap
from widgets.views.panel.model_editor import ModelEditor

NOT_HERE = "\nimport builtins; builtins.a_plugin_ran = True\n"


def save(app, path, source):
    """As editors do, by replacing the file."""
    before = app.session.document.state
    (draft := path.with_name(".draft")).write_text(source + NOT_HERE, encoding="utf-8")
    draft.replace(path)
    app.wait(lambda: app.session.document.state is not before)
    app.settle()


def scores(app):
    return [runs.value("loss") for runs in app.frame.models]


def test_a_layer_is_written_broken_in_every_way_and_mended(launch, edited):
    app = launch(SMALL.replace('"lookup"\npairs = 3', '"reverse"\nlength = 8'))
    app.settle()
    before = scores(app)
    app.choose("+ Add layer", "Your own…", within=app.open_model(0))
    app.wait(lambda: edited)
    app.settle()
    (path,) = edited
    assert path == plugin_folder() / "my_layer.py"
    assert app.row("models", 0, "layers", 1, "fade").value == 0.8
    assert (scores(app)[0] != before[0], scores(app)[1]) == (True, before[1])

    good = sources.layer(RUNNING_MEAN, "gain: float = 1.0")  # under another name, too
    from_the_template = scores(app)[0]
    save(app, path, good)
    mine = app.frame.models[0]
    assert mine.ghost_curve("loss").mean[-1] == from_the_template != mine.value("loss")
    assert "Its <b>help</b>." in app.text(app.panel)
    assert "(measured)" in app.text(app.view.cards[0])
    app.set("models", 0, "layers", 1, "gain", 3)
    app.settle()
    healthy = scores(app)

    for steps, (body, line, words) in enumerate(MISTAKES.values(), 41):
        save(app, path, sources.layer(body, "gain: float = 1.0"))
        card = app.text(app.view.cards[0])
        assert f"my_layer.py, line {BODY_LINE + line}: " in card
        assert words in card
        assert body.splitlines()[line] in card
        app.set("training", "steps", steps)
        app.settle()
        assert app.frame.models[1].step == steps
        assert app.frame.models[0].ghost_curve("loss").mean[-1] == healthy[0]
    for view in VIEWS:
        app.show(view)
        app.settle()
    app.show("race")
    app.set("training", "steps", 40)
    save(app, path, good)
    assert scores(app) == healthy
    assert app.row("models", 0, "layers", 1, "gain").value == 3
    app.click("Edit my_layer.py")
    app.wait(lambda: len(edited) == 2)

    app.key("Ctrl+Z")  # an earlier state, whose code is gone, gets the present code
    app.settle()
    assert app.frame.models[0].step == 47
    path.unlink()
    app.wait(lambda: 'The layer "mine" needs its plug-in' in app.text(app.view.cards[0]))


def test_what_it_shows_is_drawn_and_peeking_is_flagged(launch, edited):
    app = launch(SMALL.replace('"lookup"\npairs = 3', '"copy"\nlength = 3'))
    app.session.edit(lambda x: x.but(models=[x.models[0].but(layers=())]))
    app.show("network")
    app.click("Your own…")
    app.wait(lambda: edited)
    app.settle()
    app.button("My layer", app.view.kinds)
    weights = app.view.canvas.diagram.values("layers.0", "shown weights")
    np.testing.assert_allclose(weights[1], [0.8 / 1.8, 1 / 1.8, 0, 0, 0, 0], rtol=1e-6)
    app.show("inside")
    app.settle()
    drawn = [picture.values for each in app.visible(HeatMap) for picture in each.pictures]
    assert any(np.array_equal(values, weights) for values in drawn)
    app.show("cost")
    assert "are measured" in app.text()
    app.show("race")
    app.click("Attention weights")
    app.settle()
    assert np.array_equal(app.view.cards[0].map.pictures[0].values, weights)
    assert "should predict" not in app.text()
    save(app, edited[0], edited[0].read_text("utf-8").replace(".tril()", ""))
    card = app.text(app.view.cards[0])
    assert "my_layer.py, line " in card
    assert card.count("the token that it should predict") == 1
    assert "Make every layer causal" not in app.text()


def test_nothing_is_said_of_a_layer_before_it_has_been_tried_out(launch, edited):
    app = launch(SMALL.replace('"lookup"\npairs = 3', '"copy"\nlength = 3'))
    app.session.edit(lambda x: x.but(models=[x.models[0].but(layers=())]))
    editor = ModelEditor(app.session, 0)
    app.show("network")
    app.click("Your own…")
    app.wait(lambda: edited)
    app.settle()
    draft, shape = app.session.experiment, app.frame.task.shape
    editor.show_draft(draft, shape)
    assert "parameters" in editor.summary.text()
    untried = edits.put(draft, ("models", 0, "layers", 0, "fade"), 0.123)
    assert not fit.sees_next_token(untried.models[0], shape)
    editor.show_draft(untried, shape)
    assert "not known until" in editor.summary.text()
    assert editor.caution.text() == editor.layers.cards[0].sizes.text() == ""


def test_a_task_is_written_broken_and_mended(launch, edited):
    app = launch()
    app.choose(app.panel.task.kind, "Your own…")
    app.wait(lambda: edited and app.frame.task.spec.kind == "my_task")
    app.settle()
    assert app.row("task", "length").value == 12
    save(app, edited[0], sources.task("return x, x[::-1]"))
    first = scores(app)
    assert app.frame.shown.solved.targets[0].tolist() == [x for (x,) in app.frame.example][::-1]
    save(app, edited[0], sources.task("return x, y"))
    assert "my_task.py, line 5: NameError" in app.text(app.panel)
    assert scores(app) == first
    save(app, edited[0], sources.task("return x, x"))
    assert "NameError" not in app.text(app.panel)
    assert app.frame.models[0].ghost_curve("loss").mean[-1] == first[0] != scores(app)[0]


def test_an_exercise_shows_two_maps_until_it_agrees_and_then_keeps_pace(launch, edited):
    app = launch()
    app.window.preferences.pace = "full"
    app.menu("Lesson", "Coding exercises", "2")
    app.wait(lambda: edited)
    app.set("training", "steps", 20)
    app.settle()
    assert '"weights" is still "..."' in app.text(app.view.cards[0])
    save(app, edited[0], sources.exercise("my_causal", "scores.softmax(-1).tril()"))
    yours, built_in = app.view.cards[0].map.pictures
    assert (yours.title, built_in.title) == ("Yours: weights", "Built in: weights")
    assert yours.values[0, 0] < built_in.values[0, 0] == 1
    assert "The mask comes after the softmax" in app.text()
    save(app, edited[0], sources.exercise("my_causal", *SOLUTIONS["my_causal"]))
    assert "Agrees with the built-in layer" in app.text()
    assert scores(app)[0] == pytest.approx(scores(app)[1], rel=1e-3)
    app.key("Ctrl+L")
    app.click("Write the causal mask", app.window.teaching.gallery)
    app.wait(lambda: len(edited) == 2)
    assert "-1e9" in edited[1].read_text("utf-8")


def test_a_recording_shows_its_curves_without_the_plugin_that_lies_beside_it(launch, edited):
    app = launch()
    Path("mine.py").write_text(sources.layer() + sources.task("return x, x") + NOT_HERE)
    race = SMALL.replace('"lookup"\npairs = 3', '"my_rule"')
    Path("race.toml").write_text(race.replace('"dense", hidden = 8', '"mine"'))
    command = ["train", "race.toml", "--plugin", "mine.py", "--out", "race.attx", "--workers", "1"]
    main = Path(__file__).parents[2] / "main.py"
    subprocess.run([sys.executable, main, *command], check=True, capture_output=True)
    app.drop(Path("race.toml").absolute())
    assert 'unknown kind "mine"' in app.text()
    app.drop(Path("race.attx").absolute())
    app.settle()
    assert 'The layer "mine" needs the plug-in mine.py' in app.text(app.window.notice)
    assert [runs.curve("loss").x[-1] for runs in app.frame.models] == [40, 40]
    for view in VIEWS:
        app.show(view)
        app.settle()
    assert all(runs.value("loss") and not runs.endings for runs in app.frame.models)

    app.show("race")
    recorded = scores(app)
    Path("mine.py").rename(plugin_folder() / "mine.py")
    app.wait(lambda: app.view.cards[0].map.pictures)
    assert scores(app) == recorded
    app.wait(app.window.notice.isHidden)


def test_the_window_opens_on_a_syntax_error_and_keeps_the_settings_that_it_hides(launch, edited):
    (path := plugin_folder() / "mine.py").parent.mkdir(parents=True)
    path.write_text(sources.layer("return (", "gain: float = 1.0"))
    app = launch(SMALL.replace('"dense", hidden = 8', '"mine", gain = 3'))
    app.settle()
    assert f"mine.py, line {BODY_LINE}: SyntaxError" in app.text(app.view.cards[0])
    app.window.files.offer_retry()
    assert app.window.notice.isHidden()
    save(app, path, sources.layer(arguments="gain: float = 1.0"))
    assert app.frame.models[0].model.layers[0].gain == 3
    assert app.frame.models[0].step == 40
    assert not app.session.document.unsaved
