"""What a card says about a model that has failed, and when it keeps quiet."""

from explorer.files.presets import presets

RACE = """
title = "Mine"
task = { kind = "shift", length = 8, distance = 4 }
training = { steps = 60, seeds = 1, learning_rate = 0.02 }
models = [{ name = "Short", width = 12, layers = [{ kind = "conv", causal = true }] }]
"""
TITLE, REMEDY = "Answer out of reach", "Set the dilation to 2"


def said_in(app, view):
    app.show(view)
    if view == "gradients":
        app.click("Norms and diagnoses")
    app.settle()
    return app.text(app.view).lower()


def test_a_card_names_the_obstacle_and_one_click_removes_it(launch):
    app = launch(RACE)
    app.settle()
    assert TITLE in app.text(app.view)
    app.rewind(20)
    assert TITLE not in app.text(app.view)
    app.rewind(60)
    app.key("F5")
    assert (TITLE in app.text(app.view), app.view.cards[0].diagnosis.remedy.isVisible()) == (
        True,
        False,
    )
    app.key("F5")
    app.click(REMEDY)
    app.settle()
    assert app.frame.models[0].value("accuracy") > 0.95
    assert TITLE not in app.text(app.view)


def test_its_lesson_opens_on_a_click_and_undo_brings_the_edits_back(launch):
    app = launch(RACE)
    app.set("training", "steps", 20)
    app.settle()
    mine = app.session.experiment
    app.click("Open the lesson “How far can a convolution see?”")
    app.wait(lambda: app.session.document.state.path == presets()["reach"])
    app.key("Ctrl+Z")
    assert app.session.experiment == mine


def test_no_view_gives_a_challenge_away(launch):
    claims = '[{ text = "Solved", figure = "score", at_least = 0.9 }]'
    app = launch(f'{RACE}lesson = {{ challenge = "x", figures.score = {{}}, claims = {claims} }}')
    app.set("training", "steps", 20)
    assert TITLE.lower() not in said_in(app, "race")
    assert "is your task" in said_in(app, "gradients")
    assert TITLE.lower() not in said_in(app, "gradients")


def test_a_lesson_tells_it_in_its_own_time_and_keeps_what_it_hides(launch):
    app = launch(
        f"""{RACE}
        [lesson]
        hide = ["models"]
        prediction = {{ question = "Will it?", options = ["Yes", "No"], after = 1 }}
        scenes = [{{ title = "Before", step = 0 }}, {{ title = "After", pace = "full" }}]
        """
    )
    assert "make your prediction" in said_in(app, "gradients")
    app.key("PgDown")
    app.key("PgDown")
    assert TITLE.lower() not in said_in(app, "race")
    app.click("Leave the scenes")
    assert TITLE.lower() in said_in(app, "race")
    assert not app.view.cards[0].diagnosis.remedy.isVisible()
