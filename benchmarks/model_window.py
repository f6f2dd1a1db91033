"""How quick the window is with a pretrained model, and what that costs in memory."""

import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtTest import QTest

from benchmarks.model_files import fetched
from benchmarks.window import SMOOTH, Paints, Row, megabytes, opened, run_for, run_until
from explorer.hub.architecture import parameters_of
from explorer.hub.catalogue import LANGUAGE_MODELS
from explorer.session.document import State
from explorer.spec import size
from explorer.spec.experiment import Experiment
from explorer.tasks.kinds.pretrained import PretrainedSpec
from widgets.kit.controls import Button
from widgets.shell.window import Window
from widgets.views.inside.heads import HeadsPage

_TWENTY = "One day {} and the cat went down to the river to see if the old boat was still there"
_PAGES = ("heads", "maths", "lens", "patching", "embeddings")


def _open(window: Window, experiment: Experiment) -> None:
    window.session.open(State(experiment, experiment, experiment))
    window.begin(from_the_start=False)
    run_until(lambda: window.session.settled)


def _from_enter(window: Window, name: str) -> float:
    """Until the maps of a new text have been painted."""
    field, session = window.main_area.example.field, window.session
    field.setText(_TWENTY.format(name))
    started = time.perf_counter()
    QTest.keyClick(field, Qt.Key.Key_Return)
    run_until(lambda: not session.frame_is_pending, 1)
    window.repaint()
    return time.perf_counter() - started


def frames_until(
    window: Window, each_frame: Callable[[], object], done: Callable[[], object]
) -> str:
    """A frame is asked for 60 times a second, so any that is missing was held up."""
    paints, timer = Paints(window), QTimer(timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(window.toolbar.update)
    timer.timeout.connect(each_frame)
    timer.start(16)
    run_until(done, 50)
    timer.stop()
    window.removeEventFilter(paints)
    return paints.summary()


def _smoothness(window: Window) -> Iterator[tuple[str, str]]:
    session, area = window.session, window.main_area
    page = area.findChild(HeadsPage)
    assert page
    places = (QPoint(20 + 3 * n % 380, 20 + 37 * (n // 127) % 380) for n in range(10**6))
    page.silence.click()  # so that the heads are measured meanwhile
    hover = frames_until(
        window, lambda: QTest.mouseMove(page.grid, next(places)), lambda: session.settled
    )
    yield "pointing at the heads while they are measured", hover
    page.restore.click()
    area.show_page("inside", "patching")
    yield "patching", frames_until(window, lambda: None, lambda: session.settled)
    area.show_page("write", "")
    run_until(lambda: session.settled)
    on = next(each for each in area.view.findChildren(Button) if each.text() == "Write on")
    on.click()
    yield (
        "writing",
        frames_until(
            window, lambda: None, lambda: session.writing.draws > 40 or on.text() != "Stop"
        ),
    )


def _most_memory(window: Window) -> float:
    """In megabytes, over every view of the longest text that the maps take."""
    session, seen = window.session, [0.0]

    def is_settled() -> bool:
        seen.append(megabytes(window))
        return session.settled

    tokens = " ".join(["one"] * (session.task.shape.length - 8))
    for text in (_TWENTY.format("Ann"), f"{tokens} two three four five six seven eight"):
        session.examples.show_typed(text)
        for view, page in (("write", ""), ("network", ""), *(("inside", x) for x in _PAGES)):
            window.main_area.show_page(view, page)
            run_until(is_settled, 40)
    return max(seen)


def measure() -> Iterator[Row]:
    for name, offered in LANGUAGE_MODELS.items():
        task = PretrainedSpec(model=fetched(name))
        weights = size.BYTES * parameters_of(task.own_model) / 1e6
        with opened() as window:
            window.session.race.set_pace("full")
            for view in ("network", "inside", "race"):  # so that their code is not counted
                window.main_area.show_page(view, "")
                run_until(lambda: window.session.settled)
            lesson, before = window.session.experiment, megabytes(window)
            _open(window, Experiment(task=task))
            window.main_area.show_page("inside", "heads")
            run_until(lambda: window.session.settled)
            seconds = list(map(partial(_from_enter, window), ("Tom", "Sam", "Kim", "Joe", "Max")))
            said = f"{statistics.median(seconds):.2f} s (at most {max(seconds):.2f})"
            count = len(window.session.example) - 1
            yield f"{offered.title}: from Enter to all maps of {count} tokens", said, "1 s"
            for doing, frames in _smoothness(window):
                yield f"{offered.title}: frames while {doing}", frames, SMOOTH
            grown = _most_memory(window) - before
            _open(window, lesson)
            run_for(2)
            left = megabytes(window) - before
            said = f"{grown / weights:.2f}× ({grown:.0f} MB); {left:+.0f} MB on closing"
            yield f"{offered.title}: most memory, against its weights", said, "1.5×"
