"""Voting through the window's own keys and controls."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from tests.session.test_voting import LESSON
from tests.widgets.legibility import faults
from tests.widgets.lesson_walk import SIZES
from widgets.shell.clicker import Clicker
from widgets.views.race.card_heading import CardHeading


def test_a_clicker_votes_after_a_pause_and_never_on_a_blank_screen(launch):
    app = launch(LESSON)
    player, clicker = app.window.player, app.window.findChild(Clicker)
    clicker.choosing.setInterval(10**6)
    app.key("F5")
    app.key("PgDown")
    app.settle()
    voting, pair = player.ballot.voting, player.ballot.voting.pair
    app.key("PgDown")
    assert (app.screen.content.pointed, clicker.choosing.isActive()) == ("right", True)
    assert [faults(app.screen.content, size) for size in SIZES] == [[]] * len(SIZES)
    clicker.choosing.timeout.emit()
    assert [vote.chosen for vote in voting.votes] == [pair.right]
    for key in ("B", "PgDown", "Left", "Esc"):
        app.key(key)
    clicker.choosing.timeout.emit()
    app.settle()
    app.key("1")
    app.settle()
    assert (len(voting.votes), player.is_presenting) == (2, True)
    app.click_text("←← Take back")
    assert len(voting.votes) == 1
    for _ in range(3):
        app.key("Right")
    assert (player.index, len(voting.votes)) == (2, 1)


def test_write_goes_on_with_votes_which_can_be_seen_and_removed(launch):
    app = launch(LESSON.partition('[[models]]\nname = "Class"')[0])
    app.settle()
    app.show("write")
    app.click("Go on with votes")
    app.settle()
    app.click("Right")
    app.settle()
    QTest.keyClick(app.window.focusWidget(), Qt.Key.Key_Left)
    app.settle()
    first, second = app.session.experiment.models[1].votes
    assert f"1. “{first.chosen}”" in app.text()
    assert f"over “{first.rejected}”" in app.text()
    app.click("Remove vote 1")
    app.click("Tune now")
    app.settle()
    assert app.session.experiment.models[1].votes == (second,)
    assert "After 1 vote" in app.view.voting.samples.accessibleDescription()
    app.show("race")
    assert "preferred 100%" in app.visible(CardHeading)[1].accessibleName()


def test_the_lecturers_screen_has_buttons_for_a_ballot(launch, monkeypatch):
    app, screen = launch(LESSON), QGuiApplication.primaryScreen()
    monkeypatch.setattr(app.window.presenter, "screens", lambda: (screen, screen))
    app.key("F5")
    notes = app.window.presenter.notes
    assert "Skip" not in app.text(notes)
    app.click("Next", notes)
    app.settle()
    pair = app.window.player.ballot.voting.pair
    app.click("Left", notes)
    assert app.session.experiment.models[1].votes == (pair.vote(for_left=True),)
