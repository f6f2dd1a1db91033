"""How long a turn of the page takes in a prepared class. It needs a display; Xvfb will do."""

import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtCore import QEvent, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from benchmarks.window import Row, opened, run_for, run_until
from explorer.files.presets import shipped_classes
from explorer.home import home
from explorer.lessons.class_slides import is_of, title_of
from explorer.lessons.classes import OpenClass, open_class
from explorer.screens.preparation import Preparation
from explorer.session.class_editor import ClassEditor, pieces_in
from explorer.session.prepared import to_download
from explorer.spec.classes import OwnSlide
from widgets.shell.window import Window

_DWELL = 1.0  # seconds on each slide, which is far less than a lecturer takes


def _with_own_slides(shipped: OpenClass) -> OpenClass:
    """A formula, a photograph of 12 million pixels and a PDF's page, between its lessons."""
    photo, pdf = Path(home(), "photo.jpg"), Path(home(), "page.pdf")
    noise = np.random.default_rng(0).integers(0, 255, (300, 400, 3), dtype=np.uint8)
    Image.fromarray(noise).resize((4000, 3000)).save(photo)
    Image.fromarray(noise).resize((1600, 900)).save(pdf)
    formula = OwnSlide(slide="In one line", text=r"$$z = \mathrm{softmax}(QK^\top/\sqrt{d})V$$")
    editor = ClassEditor(shipped, home())
    editor.insert(9, [formula, *pieces_in(photo), *pieces_in(pdf)])
    return editor.open_class


def _is_whole(window: Window) -> bool:
    """Every picture and claim is there. A race that is being watched has only begun."""
    session, screen = window.session, window.main_area.lesson_screen.content
    is_racing = session.playback.playing and window.player.is_watched
    has_all = not any(each.waiting for each in screen.illustrations)
    is_shown = not window.player.on_screen or (screen.count == window.player.count and has_all)
    return is_shown and (is_racing or not (session.frame_is_pending or session.playback.moving))


def _turn(window: Window, key: Qt.Key) -> float:
    """Milliseconds from the key until the whole slide has been painted."""
    before, started = window.player.count, time.perf_counter()
    QTest.keyClick(window, key)
    run_until(lambda: window.player.count != before and _is_whole(window), 1)
    QApplication.sendPostedEvents(window, QEvent.Type.UpdateRequest)  # any painting that is left
    return 1000 * (time.perf_counter() - started)


def _turns(window: Window, key: Qt.Key) -> list[tuple[float, str]]:
    found = []
    for _ in window.classes.walk.slides[1:]:
        run_for(_DWELL)
        found.append((_turn(window, key), title_of(window.classes.walk.slide)))
    return found


def _prepared(name: str) -> OpenClass:
    """Without any lesson whose pretrained model has not been downloaded."""
    editor = ClassEditor(_with_own_slides(open_class(shipped_classes()[name])), home())
    for entry in editor.open_class.lessons:
        if entry.experiment and to_download(entry.experiment):
            editor.remove([i for i, x in enumerate(editor.pieces) if is_of(x, entry.path)])
    work = Preparation([x.experiment for x in editor.open_class.lessons if x.experiment])
    with opened() as window:
        window.session.race.start_job(work)
        run_until(lambda: not work.waiting, 100)
    assert not work.errors, work.errors
    return editor.open_class


def _presented(name: str) -> Iterator[Row]:
    chosen = _prepared(name)
    with opened() as window:  # with nothing in memory, as on the day of the class
        window.teaching.start(chosen, then=window.toggle_present)
        run_until(lambda: window.presenter.on)
        size = window.screen().size()
        for way, key in (("on", Qt.Key.Key_Right), ("back", Qt.Key.Key_Left)):
            turns = _turns(window, key)
            median, (most, slowest) = statistics.median(x for x, _ in turns), max(turns)
            yield (
                f"A page {way} in `{name}`, prepared, at {size.width()}×{size.height()}",
                f"{median:.0f} ms; the slowest of {len(turns)}, “{slowest}”, {most:.0f} ms",
                "under 100 ms",
            )


def measure() -> Iterator[Row]:
    for name in ("50-minutes", "language-models"):
        yield from _presented(name)
