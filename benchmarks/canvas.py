"""How soon all models' answers follow a cup that is dragged. It needs a display."""

import statistics
import time
from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from benchmarks.window import Row, opened, run_for, run_until
from explorer.files.sources import open_source
from explorer.session.document import State
from widgets.shell.window import Window
from widgets.views.example.canvas import PictureCanvas

_MOVES = 40


def measure(lesson: str = "cup") -> Iterator[Row]:
    for place in ("Race", "a screen"):
        with opened() as window:
            session, player = window.session, window.player
            session.open(State.of(open_source(lesson)))
            window.begin(from_the_start=False)
            if place == "a screen":
                kinds = [[pane.kind for pane in scene.show] for scene in player.lesson.scenes]
                player.go_to_scene(next(i for i, each in enumerate(kinds) if "answers" in each))
            session.race.set_pace("full")
            session.race.play()
            run_until(lambda: window.session.frame and window.session.frame.step > 0)
            yield _row(f"{place}, while training", _drag(window, while_playing=True))
            run_until(lambda: window.session.settled)
            yield _row(f"{place}, paused", _drag(window, while_playing=False))


def _row(case: str, delays: list[float]) -> Row:
    usual, longest = 1000 * statistics.median(delays), 1000 * max(delays)
    measured = f"{usual:.0f} ms; at most {longest:.0f}"
    return f"From a move of the cup to all models' answers: {case}", measured, "100 ms"


def _drag(window: Window, *, while_playing: bool) -> list[float]:
    """Row by row, so that no picture comes twice."""
    canvas = next(each for each in window.findChildren(PictureCanvas) if each.isVisible())
    window.session.examples.show_typed("cup at 1, 1")
    run_for(0.3)
    places = [(3.5 + move // 8, 3.5 + move % 8) for move in range(_MOVES + 1)]
    first, *others = (canvas.point_of(place).toPoint() for place in places)
    QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=first)
    delays: list[float] = []
    for point in others:
        run_for(0.03)
        if delays and while_playing and not window.session.playback.playing:
            break
        started, before = time.perf_counter(), window.session.example
        QTest.mouseMove(canvas, point)
        assert window.session.example != before
        run_until(lambda: _is_shown(window), every=1)
        QApplication.processEvents()
        delays.append(time.perf_counter() - started)
    QTest.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=others[-1])
    return delays


def _is_shown(window: Window) -> bool:
    """During a drag, a frame is shown only with the answers of all models."""
    frame = window.session.frame
    return bool(frame and frame.example == window.session.example)
