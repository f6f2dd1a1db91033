"""A lecturer's own class in the window: composed, presented with detours, and passed on."""

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from explorer.home import home
from explorer.lessons.class_slides import title_of
from explorer.lessons.classes import open_class
from tests.widgets.driver import LEFT, NO_KEYS, SMALL
from widgets.shell.help import Tour
from widgets.views.classes import dragging, lesson_list

LESSON = (
    SMALL
    + """
[lesson]
notes = "For the whole lesson."
takeaway = "Small networks guess."
prediction = { question = "Who learns?", options = ["Dense", "Nobody"], answer = 1, after = 1 }
figures = { dense = { model = "Dense" } }
claims = [{ text = "Dense gets {dense}.", figure = "dense", at_most = 0.6 }]
scenes = [
  { title = "Begin", show = "example", step = 0, notes = "Solve one aloud." },
  { title = "Nobody learns", show = "chart", pace = "full", claims = [0] },
  { title = "Queries and keys", show = "diagram", model = "Attention", token = 3 },
]
"""
)
CLASS = """
[class]
title = "Week 3"
items = [
  { slide = "Welcome", notes = "Breathe." }, { lesson = "experiment.toml" }, { slide = "End" },
]
"""
PREDICTION, DIAGRAM = 3, 5  # positions


@pytest.fixture
def app(launch, tmp_path):
    """On the class's page."""
    app = launch(LESSON)
    (tmp_path / "week.toml").write_text(CLASS)
    app.drop(tmp_path / "week.toml")
    return app


def go(app, *keys):
    for key in keys:
        app.key(key)
    app.settle()


def pixels(widget):
    image = widget.grab().toImage()
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)


def page_of(app):
    return app.window.teaching.gallery.page


def titles(app):
    return [title_of(tile.piece) for tile in page_of(app).grid.tiles]


def drop_before(app, row, held):
    grid = page_of(app).grid
    box = grid.visualItemRect(grid.item(row))
    at, copy = QPointF(box.left() + 8, box.center().y()), Qt.DropAction.CopyAction
    QApplication.sendEvent(grid.viewport(), QDragEnterEvent(at, copy, held, LEFT, NO_KEYS))
    QApplication.sendEvent(grid.viewport(), QDropEvent(at, copy, held, LEFT, NO_KEYS))
    app.shown()


def drag_before(app, monkeypatch, source, row):
    """The offscreen platform has no dragging, so only the way between the two ends is left out."""
    for module in (dragging, lesson_list):
        monkeypatch.setattr(module, "drag", lambda _, held, look: drop_before(app, row, held))
    source.startDrag(Qt.DropAction.CopyAction)


def test_a_class_is_composed_by_dragging_and_typing_and_saved_as_it_goes(
    launch, tmp_path, monkeypatch
):
    app = launch()
    app.menu("Lesson", "New class")
    page = page_of(app)
    app.type(page.title, "Week 3")
    app.type(page.filter, "parity")
    app.click("+ Slide")
    app.type(page.form.title, "Homework")
    app.type(page.form.text, "Prove $a^2 \\ge 0$.")
    assert titles(app)[::8] == ["Does attention always win?", "Homework"]

    page.lessons.filter("heads")
    drag_before(app, monkeypatch, page.lessons, 0)
    page.grid.select([page.grid.count() - 1])
    drag_before(app, monkeypatch, page.grid, 0)
    Image.new("RGB", (8, 8)).save(tmp_path / "figure.png")
    held = QMimeData()
    held.setUrls([QUrl.fromLocalFile(str(tmp_path / "figure.png"))])
    drop_before(app, 1, held)
    assert titles(app)[:3] == ["Homework", "figure.png", "What are several heads for?"]

    page.grid.select([2])
    QTest.keyClick(page.grid, Qt.Key.Key_Right, Qt.KeyboardModifier.AltModifier)
    assert titles(app)[2] == "Does attention always win?"
    before = titles(app)
    page.grid.select([3, 4])
    QTest.keyClick(page.grid, Qt.Key.Key_Delete)
    assert titles(app) == before[:3] + before[5:]
    app.key("Ctrl+Z")
    saved = open_class(home() / "lessons" / "week-3.toml")
    assert titles(app) == before == list(map(title_of, saved.slides))
    assert saved.slides[0].text == "Prove $a^2 \\ge 0$."
    assert f"{len(before)} slides  ·  about {round(saved.minutes)} minutes" in app.text()
    assert not app.session.document.can_undo


def test_on_a_classs_page_save_and_a_dropped_picture_are_about_the_class(app, tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "figure.png")
    app.drop(tmp_path / "figure.png")
    app.key("Ctrl+S")
    assert "saved with every edit" in app.text()
    (tmp_path / "next year").mkdir()
    app.dialog_answers += [tmp_path / "experiment.toml", tmp_path / "next year" / "copy.toml"]
    app.key("Ctrl+Shift+S")
    assert (tmp_path / "experiment.toml").read_text() == LESSON
    app.key("Ctrl+Shift+S")
    copy = open_class(tmp_path / "next year" / "copy.toml")
    assert (copy.problems, title_of(copy.slides[-1])) == ([], "figure.png")


def test_what_is_being_typed_goes_to_its_own_slide_when_another_is_chosen(app, tmp_path):
    page = page_of(app)
    page.grid.select([0])
    page.form.notes.setFocus()
    QTest.keyClicks(page.form.notes, "Smile. ")
    page.grid.select([2])
    assert page.form.notes.toPlainText() == ""
    QTest.keyClicks(page.form.notes, "Mine")
    go(app, "F5")
    slides = open_class(tmp_path / "week.toml").slides
    assert (slides[0].notes, slides[2].notes) == ("Smile. Breathe.", "Mine")


def test_problems_are_named_on_the_classs_page_and_never_on_the_projector(app, tmp_path):
    faulty = "{ lesson = 'gone' }, { slide = 'Look', text = '$\\frac{1$', image = 'gone.png' }"
    (tmp_path / "week.toml").write_text(f"[class]\nitems = [{faulty}, {{ slide = 'End' }}]")
    app.wait(lambda: "gone.png" in app.text())
    assert all(words in app.text() for words in ('no lesson "gone"', "formula", "2 slides"))
    go(app, "F5")
    assert "Look" in app.text()
    assert "gone" not in app.text()
    go(app, "Right")
    assert app.screen.content.title == "End"


@pytest.mark.parametrize("tab", ["15-minute class", "50-minute class"])
def test_f5_presents_the_class_on_show_from_its_title_with_no_glimpse_of_a_race(launch, tab):
    app = launch(None)
    app.window.show_tour()
    app.key("Ctrl+L")
    assert not app.visible(Tour)
    app.click(tab)
    QTest.keyClick(app.window, Qt.Key.Key_F5)
    assert (app.window.presenter.on, app.window.classes.walk.open_class.title) == (True, tab)
    assert (app.screen.isVisible(), app.screen.content.count[:4]) == (True, "1 / ")
    assert (app.session.playback.position, app.session.playback.playing) == (0, False)


def test_f5_on_the_opening_race_begins_its_lesson(launch):
    app = launch(None)
    QTest.keyClick(app.window, Qt.Key.Key_F5)
    assert (app.window.player.index, app.screen.isVisible()) == (0, True)


def test_after_two_detours_and_a_restart_the_slide_has_the_same_pixels(app, launch, small_runs):
    go(app, "F5", *["Right"] * DIAGRAM)
    before = pixels(app.screen)
    go(app, "F", "2")
    app.session.select(layer="layers.1")
    go(app, "F")
    assert np.array_equal(pixels(app.screen), before)
    go(app, "Ctrl+L")
    assert "Breathe" not in app.text()
    app.type(app.window.teaching.gallery.search, "several heads")
    go(app, "Right")
    assert app.frame.experiment.title == "What are several heads for?"
    go(app, "G")
    assert np.array_equal(pixels(app.screen), before)

    app = launch(None, runs=small_runs)
    app.settle()
    assert app.window.presenter.on
    assert np.array_equal(pixels(app.screen), before)


def test_a_slide_opens_from_the_page_of_a_class_that_has_changed_since_it_was_left(app, tmp_path):
    go(app, "F5", "Right", "Esc")
    (tmp_path / "week.toml").write_text(CLASS.replace('"End" },', '"End" }, { slide = "More" },'))
    go(app, "Ctrl+L")
    page_of(app).grid.select([8])
    app.click("Open this slide")
    assert (app.screen.content.title, app.screen.content.count) == ("More", "9 / 9")


def test_at_a_desk_the_arrows_lead_through_a_lesson_that_has_no_slides(launch, tmp_path):
    app = launch()
    (tmp_path / "week.toml").write_text(CLASS)
    app.drop(tmp_path / "week.toml")
    page_of(app).grid.select([1])
    app.click("Open this slide")
    go(app, "Right")
    assert app.view.isVisible()
    go(app, "Right")
    assert app.screen.content.title == "End"


def test_after_an_edit_in_the_middle_of_a_class_f5_goes_on_with_the_guesses(app):
    go(app, "F5", *["Right"] * PREDICTION, "2", "Right", "Esc", "Ctrl+L")
    page = page_of(app)
    page.grid.select([1])
    QTest.keyClick(page.grid, Qt.Key.Key_Delete)
    app.key("Ctrl+Z")
    page.grid.select([0])
    app.click("+ Slide")
    assert app.button("Go on at slide 6")
    go(app, "F5")
    assert (app.window.presenter.on, app.screen.content.title) == (True, "Nobody learns")
    assert (app.screen.content.count, app.window.player.poll.guess) == ("6 / 9", 1)
    go(app, "Esc", "Ctrl+L")
    app.click("Present from the start")
    go(app, *["Right"] * (PREDICTION + 1))
    assert (app.window.player.is_asking, app.window.player.poll.guess) == (True, None)


def test_in_present_a_number_and_enter_go_to_that_slide_and_never_to_a_view(app):
    go(app, "F5", "8")
    assert app.screen.isVisible()
    go(app, "Return")
    assert app.screen.content.title == "End"
    go(app, "9", "9", "Return")
    assert app.screen.content.title == "End"
    go(app, "Home")
    assert app.screen.content.title == "Welcome"


def test_a_class_that_is_given_up_is_offered_neither_by_g_nor_at_a_restart(app, launch):
    go(app, "F5", "Right", "Right", "Esc")
    app.key("Ctrl+N")
    assert app.button("Back to slide 3")
    app.window.teaching.upkeep.keep_place()
    app.click("Forget the way back")
    app.key("G")
    assert app.window.player.slide is None
    assert not launch(None).window.teaching.has_resumed


def test_the_overview_jumps_and_gives_no_result_away(app):
    go(app, "F5", "O")
    grid = app.window.presenter.overview.grid
    assert [tile.is_held_back for tile in grid.tiles] == [False] * 4 + [True] * 3 + [False]
    assert "Nobody" not in grid.item(4).toolTip()
    app.wait(lambda: grid.thumbnails.of(grid.tiles[2].piece))
    QTest.keyClick(grid, Qt.Key.Key_Left)
    QTest.keyClick(grid, Qt.Key.Key_End)
    assert app.window.classes.position == 0
    QTest.keyClick(grid, Qt.Key.Key_Return)
    app.shown()
    assert (grid.isVisible(), app.screen.content.title) == (False, "End")
    go(app, "O")
    app.click(grid.viewport(), at=grid.visualItemRect(grid.item(2)).center())
    assert app.screen.content.title == "Begin"
    go(app, "O", "Esc", "G")
    assert (app.window.presenter.on, app.screen.content.title) == (True, "Welcome")


def test_the_pens_marks_stay_with_their_slide_and_the_spotlight_dims_the_rest(app):
    go(app, "F5")
    area, layer = app.window.main_area, app.window.presenter.layer
    clean = pixels(area)
    go(app, "P")
    app.drag(layer, QPoint(100, 100), QPoint(200, 100), QPoint(300, 100))
    drawn = pixels(area)
    rows, columns = np.nonzero((drawn != clean).any(axis=2))
    assert (abs(rows.mean() - 100) < 2, columns.min() < 100, columns.max() > 299) == (True,) * 3
    go(app, "Right")
    assert app.window.classes.ink == []
    go(app, "Left")
    assert np.array_equal(pixels(area), drawn)
    go(app, "X", "L")
    app.move(layer, QPoint(150, 150))
    lit = pixels(area)
    assert np.array_equal(lit[140:160, 140:160], clean[140:160, 140:160])
    assert lit[-20:, -20:, :3].mean() < 0.5 * clean[-20:, -20:, :3].mean()
    go(app, "Esc")
    assert app.window.presenter.on
    assert np.array_equal(pixels(area), clean)


def test_a_show_of_hands_is_typed_in_and_returns_beside_the_result(app):
    go(app, "F5", *["Right"] * PREDICTION, "H", "1", "2", "0", "Tab", "4", "1", "Backspace", "0")
    assert (app.window.player.poll.hands, app.window.player.poll.guess) == ((120, 40), None)
    go(app, "Right")
    assert "40 of 160 hands were right: “Nobody”." in app.text().replace("\n", " ")
    go(app, "Right", "Right")
    assert all(words in app.text() for words in ("120 hands, 75%", "40 hands, 25%"))


def test_the_lecturers_screen_has_the_clock_the_number_the_next_slide_and_the_notes(
    app, monkeypatch
):
    screen = QGuiApplication.primaryScreen()
    monkeypatch.setattr(app.window.presenter, "screens", lambda: (screen, screen))
    go(app, "F5")
    notes = app.window.presenter.notes
    assert all(x in app.text(notes) for x in ("1 / 8", "0:0", "Breathe.", "Next: Small"))
    app.click("Next", notes)
    assert "For the whole lesson." in app.text(notes)
    app.click("Next", notes)
    assert all(x in app.text(notes) for x in ("3 / 8", "Solve one aloud.", "Next: Predict"))
    assert "aloud" not in app.text(app.window.main_area)
    app.wait(lambda: notes.preview.thumbnails.of(notes.preview.slide))
    app.click("Blank", notes)
    app.wait(lambda: not pixels(notes.mirror.picture)[..., :3].any())
    app.click("Blank", notes)
    app.click("Lessons", notes)
    app.wait(lambda: QApplication.focusWidget() is app.window.teaching.gallery.search)
    app.click("Lessons", notes)
    app.click("Overview", notes)
    overview = app.window.presenter.overview
    assert (overview.window(), any(x.is_held_back for x in overview.grid.tiles)) == (notes, False)
    app.click("Close the overview", notes)
    notes.activateWindow()
    app.wait(notes.isActiveWindow)
    assert QApplication.focusWidget() is notes


def test_a_class_is_exported_from_its_page_as_one_deck_and_passed_on_as_one_file(app, tmp_path):
    app.dialog_answers += [tmp_path / "deck.pdf", tmp_path / "week.attc"]
    app.choose("Export", "Slides")
    app.wait(lambda: "Saved deck.pdf" in app.text())
    pages = [page.extract_text() for page in PdfReader(tmp_path / "deck.pdf").pages]
    assert (len(pages), "Welcome" in pages[0], "Breathe" in "".join(pages)) == (8, True, False)
    app.menu("File", "Export", "The class: one file")
    before = titles(app)
    for name in ("week.toml", "experiment.toml"):
        (tmp_path / name).unlink()
    app.drop(tmp_path / "week.attc")
    assert (titles(app), page_of(app).open_class.path.is_relative_to(home())) == (before, True)
    app.click("15-minute class")
    app.choose("My classes", "Week 3")
    assert titles(app) == before
