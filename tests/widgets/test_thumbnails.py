"""Thumbnails whose lessons are read in the background."""

from shiboken6 import delete

from explorer.lessons.class_slides import LessonScreen
from explorer.lessons.library import catalogue
from widgets.views.classes.thumbnails import Thumbnails


def test_a_lesson_that_is_read_for_a_closed_screen_is_dropped(launch, monkeypatch):
    app, waiting = launch(), []
    app.settle()
    thumbnails = Thumbnails(app.window, app.session, 160)
    with monkeypatch.context() as patch:
        patch.setattr(app.session.background, "run", lambda *given, **_: waiting.append(given))
        thumbnails.of(LessonScreen(catalogue()[0], 0))
        app.wait(lambda: any(given[0].startswith("thumbnails") for given in waiting))
    delete(thumbnails)

    app.session.background.run(*next(x for x in waiting if x[0].startswith("thumbnails")))
    app.settle()
    assert not app.window.notice.isVisible()
