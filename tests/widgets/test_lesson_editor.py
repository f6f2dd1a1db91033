"""Writing a lesson's scenes and claims in the window."""

from PIL import Image
from PySide6.QtTest import QTest

from explorer.drawing.glide import Glide
from explorer.drawing.marks import Photo, Typeset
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


def marks(app, kind):
    return [mark for mark in app.screen.drawing.marks if isinstance(mark, kind)]


def test_a_scene_moves_with_its_notes_and_stays_on_show_through_undo(launch):
    app, editor = writing(launch)
    player = app.window.player
    app.field("Your notes").setFocus()
    QTest.keyClicks(app.field("Your notes"), "Go slowly")  # and no pause before the click
    app.click("Move scene down", editor.scene_cards[0])
    app.settle()
    assert [(x.title, x.notes) for x in player.lesson.scenes] == [
        ("Second", ""),
        ("First", "Go slowly"),
    ]
    assert (player.index, app.screen.content.title) == (1, "First")
    assert app.field("Scene title").toPlainText() == "Second"
    assert not editor.scene_cards[1].arrows[1].isEnabled()
    app.session.undo()
    app.settle()
    assert (player.index, app.screen.content.title) == (0, "First")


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


def test_a_scene_gets_a_picture_and_a_formula_and_plays_on_without_them(launch, tmp_path):
    app, editor = writing(launch)
    Image.new("RGB", (60, 40), "red").save(picture := tmp_path / "figure.png")
    (tmp_path / "words.png").write_text("No picture")
    app.dialog_answers += [tmp_path / "words.png", picture]
    app.choose("Shows", "A picture from a file")
    assert "The picture words.png cannot be shown" in app.text(editor)
    app.choose("Shows", "A picture from a file")
    app.type(app.field("What you say"), r"It is $\sqrt{d}$.")
    app.settle()
    assert (len(marks(app, Photo)), len(marks(app, Typeset))) == (1, 1)
    assert "A picture: figure" in app.screen.content.description
    app.choose("Shows", "The task's example")
    app.settle()
    assert marks(app, Photo)[0].box.height > 300
    picture.unlink()
    app.type(app.field("Title"), r"Why $\sqr{d}$?")
    app.settle()
    assert "The picture figure.png is missing." in app.text(editor)
    assert r"there is no command \sqr" in app.text(editor)
    assert (marks(app, Photo), app.screen.content.title) == ([], "First")
