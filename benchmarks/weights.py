"""How soon the window follows a weight that is written by hand. It needs a display."""

import statistics
import time
from collections.abc import Iterator

from PySide6.QtWidgets import QApplication

from benchmarks.window import Row, opened, run_for, run_until
from explorer.files.sources import open_source
from explorer.session.document import State
from explorer.session.hand_weights import write_weights
from widgets.shell.window import Window

_CASES = (  # a lesson, one of its models, and a tensor of that
    ("puzzle-induction", "Yours", "layers.0.layer.query.weight"),
    ("why-attention", "Attention", "layers.0.layer.query.weight"),
    ("why-attention", "Dense", "layers.0.layer.up.weight"),
)


def measure() -> Iterator[Row]:
    for lesson, model, tensor in _CASES:
        with opened() as window:
            session = window.session
            session.open(State.of(open_source(lesson)))
            window.begin(from_the_start=False)
            session.race.set_pace("full")
            session.race.play()
            session.select(model=model)
            window.main_area.show_page("inside", "mixing")
            run_until(lambda: window.session.settled)
            delays = [_seconds_to_follow(window, tensor, weight / 10) for weight in range(40)]
            usual, longest = 1000 * statistics.median(delays), 1000 * max(delays)
            measured = f"{usual:.0f} ms; at most {longest:.0f}"
            yield f"From a weight to its map and accuracy: {model}, {lesson}", measured, "100 ms"


def _seconds_to_follow(window: Window, tensor: str, weight: float) -> float:
    run_for(0.1)
    session, started = window.session, time.perf_counter()
    write_weights(session, tensor, {(0, 0): weight})

    def is_drawn() -> bool:
        frame = session.frame
        if not (frame and frame.experiment.models == session.experiment.models):
            return False
        return bool(session.frames.settled and frame.selected and frame.selected.steps)

    run_until(is_drawn, every=1)
    QApplication.processEvents()
    return time.perf_counter() - started
