"""Writing a lesson's scenes and claims in the window."""

from explorer.drawing.glide import Glide
from explorer.lessons.pane_fit import why_unsuited
from explorer.screens.panes import illustrate
from explorer.session.focus import Asker
from explorer.spec.scene import Pane, Scene
from explorer.spec.views import PANES
from tests.widgets.driver import SMALL

LESSON = (
    SMALL
    + """
[lesson]
figures = { dense = { model = "Dense" }, quiet = { model = "Attention", measure = "silenced" } }
claims = [
  { text = "Dense gets {dense}.", figure = "dense", at_most = 0.6 },
  { text = "Silenced, Attention gets {quiet}.", figure = "quiet", at_least = 0.9 },
]
scenes = [
  { title = "First", model = "Dense", step = 0, show = "example" },
  { title = "Second", step = 0, show = "models" },
]
"""
)


def writing(launch, **options):
    app = launch(LESSON, **options)
    app.click("Lesson", app.window.side)
    app.click("Write this lesson")
    app.settle()
    return app, app.window.side.lesson.editor


def test_claims_are_judged_as_they_are_typed_wherever_the_timeline_stands(launch):
    app, editor = writing(launch)
    dense, silenced, new = (each.verdict for each in (*editor.cards, editor.new_claim))
    app.wait(lambda: silenced.status.text() == "does not hold")
    assert (app.frame.step, dense.status.text(), new.status.text()) == (0, "holds", "does not hold")
    assert dense.measured.text().startswith("Measured: ")
    assert new.measured.text() == dense.measured.text()
    app.type(editor.new_claim.value, "1%")
    app.type(editor.cards[0].bounds["at_most"].field, "1%")
    assert (dense.status.text(), new.status.text()) == ("does not hold", "holds")
    app.click("Done writing")
    assert app.session.frames.standing == []


def test_a_claim_that_is_not_known_yet_can_be_trained_for(launch):
    app, editor = writing(launch, runs=())
    assert editor.cards[0].verdict.status.text() == "pending"
    app.click("Train to see", editor.cards[0])
    app.wait(lambda: editor.cards[0].verdict.status.text() == "holds")


def test_only_pictures_that_suit_are_offered_each_with_a_model_that_has_it(launch):
    app, _ = writing(launch)
    menu = app.button("Shows").menu()
    menu.aboutToShow.emit()
    offered = [action.text() for action in menu.actions()]
    assert {"Curves over training", "A head's map (Attention)"} <= set(offered)
    assert not any(PANES[kind].title in x for kind in ("writing", "state") for x in offered)
    app.choose("Shows", "A head's map")
    app.settle()
    assert not any(each.waiting for each in app.screen.content.illustrations)


def test_a_picture_is_said_to_suit_just_when_it_can_be_drawn(launch):
    app = launch(LESSON)
    app.settle()
    scene, findings = Scene(title=""), app.window.main_area.findings
    # This one is drawn for any task, but is a single point where there is only one answer.
    kinds = [kind for kind in PANES if kind != "by_position"]
    panes = [Pane(kind=kind, model=name) for kind in kinds for name in ("Dense", "Attention")]

    def undrawn():
        asker = Asker(app.session.make_frame(), scene)
        found = [pane for pane in panes if illustrate(pane, asker, findings, Glide()).waiting]
        for probe in {*asker.requests.needed, *asker.requests.later} - {*asked}:
            asked.append(probe)
            app.session.keep_asking(probe, True)
        return found, all(app.session.engine.answer(probe) is not None for probe in asked)

    asked = []
    app.wait(lambda: undrawn()[1])
    unsuited = [pane for pane in panes if why_unsuited(app.session.experiment, scene, pane)]
    assert undrawn()[0] == unsuited != []
