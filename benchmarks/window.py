"""How quick the real window is, with real workers. It needs a display; Xvfb will do."""

import itertools
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer

from explorer.analysis import cadence
from explorer.engine.engine import Engine
from explorer.files import starters
from explorer.files.presets import presets
from explorer.session import model_commands
from explorer.session.document import State
from explorer.session.saved_place import SavedPlace
from explorer.spec import edits
from explorer.spec.templates import template
from explorer.spec.views import SCENE_VIEWS
from widgets.app import finish_starting, open_window
from widgets.shell.window import Window

Row = tuple[str, str, str]
SMOOTH = "30 a second; 99% of gaps under 50 ms"
_LAUNCH = """
import main, time, widgets.app as app
def finish_starting(window, finish_starting=app.finish_starting):
    app.application().processEvents()
    print(time.time(), flush=True)
    draw = window.main_area.show_frame
    def show_frame(frame):
        draw(frame)
        if any(runs.step is not None for runs in frame.models):
            print(time.time(), flush=True)
            window.close()
    window.main_area.show_frame = show_frame
    finish_starting(window)
app.finish_starting = finish_starting
main.main()
"""


class Paints(QObject):
    """When the window was painted."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.times: list[float] = []
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.UpdateRequest:
            self.times.append(time.perf_counter())
        return False

    def summary(self) -> str:
        # Paints closer together than a screen can show count as one.
        times = np.array(self.times)
        gaps = np.diff(times[np.unique(times // (1 / 60), return_index=True)[1]])
        return f"{1 / gaps.mean():.0f} a second; 99% under {1000 * np.quantile(gaps, 0.99):.0f} ms"


def run_until(done: Callable[[], object], every: int = 5) -> None:
    """Run the event loop, and call `done` every so many milliseconds until it says so."""
    loop, timer = QEventLoop(), QTimer(timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: loop.quit() if done() else None)
    timer.start(every)
    loop.exec()
    timer.stop()


def run_for(seconds: float) -> None:
    end = time.perf_counter() + seconds
    run_until(lambda: time.perf_counter() > end, max(1, int(100 * seconds)))


@contextmanager
def opened() -> Iterator[Window]:
    """On the opening race, even if the last window was closed in the middle of a class."""
    SavedPlace.forget()
    with Engine() as engine:
        window = open_window(None, engine)
        window.resize(1280, 720)
        finish_starting(window)
        run_until(lambda: window.session.playback.position > 0)
        yield window
        window.close()
        window.deleteLater()


def processes(window: Window) -> list[psutil.Process]:
    return [psutil.Process(), *map(psutil.Process, window.session.engine.pids)]


def megabytes(window: Window) -> float:
    """Libraries that the processes share are counted once, where the system tells."""
    found = (process.memory_full_info() for process in processes(window))
    return float(sum(getattr(memory, "pss", memory.rss) for memory in found)) / 1e6


def race() -> Iterator[Row]:
    with opened() as window:
        paints, started = Paints(window), time.perf_counter()
        run_until(lambda: not window.session.playback.playing, 50)
        yield "Frames in the opening race", paints.summary(), SMOOTH
        yield (
            "The opening race at the pace watch",
            f"{time.perf_counter() - started:.0f} s",
            "15 to 30 s",
        )
        yield "Memory of all processes at its end", f"{megabytes(window):,.0f} MB", "under 1 GB"
        run_until(lambda: window.session.settled)
        run_for(1)
        before = sum(sum(process.cpu_times()[:2]) for process in processes(window))
        run_for(10)
        used = sum(sum(process.cpu_times()[:2]) for process in processes(window)) - before
        yield "CPU of all processes when finished", f"{used / 10:.1%} of a core", "under 1%"


def network() -> Iterator[Row]:
    for size in ((1280, 720), (1920, 1080)):
        with opened() as window:
            window.resize(*size)
            window.player.show_view("network")
            run_for(0.5)
            paints = Paints(window)
            run_until(lambda: not window.session.playback.playing, 50)
            yield f"Frames in the Network view, {size[0]}×{size[1]}", paints.summary(), SMOOTH


def screens() -> Iterator[Row]:
    for size in ((1280, 720), (1920, 1080)):
        with opened() as window:
            window.toggle_present()
            window.showNormal()
            window.resize(*size)
            window.player.begin()
            window.player.go_to_scene(3)
            run_for(0.5)
            paints = Paints(window)
            run_until(lambda: not window.session.playback.playing, 50)
            yield f"Frames of a screen's chart, {size[0]}×{size[1]}", paints.summary(), SMOOTH


def launch() -> Iterator[Row]:
    root, samples = Path(__file__).parents[1], []
    for _ in range(5):
        started = time.time()
        subprocess.run([sys.executable, "-c", "import torch"], check=True)
        torch, started = time.time() - started, time.time()
        marks = subprocess.check_output([sys.executable, "-c", _LAUNCH], cwd=root).split()
        samples.append([torch, *(float(mark) - started for mark in marks[:2])])
    torch, window, point = np.median(samples, axis=0)
    for name, seconds, target in (("window", window, "0.6×"), ("first point", point, "1.3×")):
        measured = f"{seconds / torch:.2f}× ({seconds:.2f} s against {torch:.2f} s)"
        yield f"From launch to the {name}, against importing torch", measured, target


def edit() -> Iterator[Row]:
    with opened() as window:
        session, delays = window.session, []

        def drawn() -> bool:
            frame = session.frame
            return bool(frame and frame.experiment is session.experiment and frame.models[3].steps)

        for hidden in range(40, 55):
            run_for(0.5)
            started = time.perf_counter()
            session.edit(partial(edits.apply, values={"models.Attention.layers.1.hidden": hidden}))
            run_until(drawn, 1)
            delays.append(1000 * (time.perf_counter() - started))
        measured = f"{statistics.median(delays):.0f} ms (at most {max(delays):.0f})"
        yield "From an edit to the new run's first point", measured, "under 150 ms"


def saving() -> Iterator[Row]:
    with opened() as window:
        session, delays, keys = window.session, [], set[str]()
        kind, path = starters.create_starter_plugin("layer")
        window.own_code.reload()
        model_commands.add_layer(session, 3, kind, "layers.0")

        def drawn() -> bool:
            runs = session.frame.models[3] if session.frame else None
            is_new = runs and runs.model.plugin_versions and runs.history.spec.key not in keys
            return bool(is_new and runs and runs.steps)

        started = 0.0
        for number in range(10):
            run_until(drawn, 1)
            delays.append(time.perf_counter() - started if number else 0.0)
            assert session.frame
            keys.add(session.frame.models[3].history.spec.key)
            run_for(0.5)
            started = time.perf_counter()
            path.write_text(f"{path.read_text('utf-8')}# {number}\n", encoding="utf-8")
        measured = f"{statistics.median(delays[1:]):.2f} s (at most {max(delays):.2f})"
        yield "From saving a plug-in to the new run's first point, during a race", measured, "5 s"


def _stretch(window: Window, steps: int) -> None:
    """Repeat the real measurements out to `steps`: drawing costs the same whatever they are."""
    session, stops = window.session, cadence.STOPS[: cadence.stops_before(steps) + 1]
    for history in session.histories:
        known = sorted(history.measurements)
        for stop, source in zip(stops[len(known) :], itertools.cycle(known), strict=False):
            history.record(stop, history.measurements[source], history.snapshots[known[-1]])
    session.edit(partial(edits.with_training, steps=steps))
    session.race.show_as_it_was(steps)


def _scrub(window: Window) -> tuple[str, float, float]:
    """Drag the timeline to and fro for five seconds, at the rate of a mouse."""
    timeline, session = window.toolbar.timeline, window.session
    paints, started, frames = Paints(window), time.perf_counter(), set()

    def drag() -> bool:
        elapsed = time.perf_counter() - started
        timeline.setValue(round(timeline.maximum() * abs(1 - 2 * (elapsed % 1))))
        frames.add(session.frame)
        return elapsed > 5

    timeline.setSliderDown(True)
    run_until(drag, 16)
    timeline.setSliderDown(False)
    summary, waits = paints.summary(), []
    paints.deleteLater()
    for stop in session.playback.stops()[-5:]:
        run_until(lambda: session.settled)
        session.engine.store.answers.clear()
        started = time.perf_counter()
        session.race.rewind(stop)
        run_until(lambda: not session.frame_is_pending, 1)
        waits.append(1000 * (time.perf_counter() - started))
    return summary, len(frames) / 5, statistics.median(waits)


def drawing() -> Iterator[Row]:
    with opened() as window:
        session = window.session
        experiment = edits.with_training(session.experiment, seeds=5, steps=100).but(lesson=None)
        for name in ("Transformer", "gMLP", "Compact transformer", "Causal transformer"):
            experiment = edits.add_model(experiment, template(name))
        session.open(State(experiment, experiment, experiment))
        session.race.show_as_it_was(100)
        for steps in (100, 100_000):
            run_until(lambda: session.settled)
            _stretch(window, steps)
            for view in SCENE_VIEWS:
                window.player.show_view(view)
                run_until(lambda: session.settled)
                summary, rate, wait = _scrub(window)
                measured = f"{summary}; {rate:.0f} new steps a second, each within {wait:.0f} ms"
                yield f"Dragging through {steps:,} steps, 8 × 5 runs: {view}", measured, SMOOTH


def switching(minutes: float = 30) -> Iterator[Row]:
    with opened() as window:
        end, samples = time.perf_counter() + 60 * minutes, []
        for path in itertools.cycle(presets().values()):
            window.files.open(path)
            for _ in range(4):
                window.classes.move(1)
                window.session.race.set_pace("full")
                run_for(0.5)
            samples.append(megabytes(window))
            if time.perf_counter() > end:
                break
        peaks = ", ".join(f"{part.max():,.0f}" for part in np.array_split(np.array(samples), 5))
        yield (
            f"Peak memory in each fifth of {minutes:g} minutes of switching",
            f"{peaks} MB",
            "level",
        )
