"""Opening the window, and running it until it closes."""

import gc
import signal
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from explorer.analysis.plan import checked
from explorer.engine.engine import Engine
from explorer.files.classes import is_class
from explorer.files.experiments import errors_prefixed_with
from explorer.files.importing import DataFile
from explorer.files.photos import PHOTO_SIDE, PICTURE_SUFFIXES, read_photo
from explorer.files.plugins import PLUGINS
from explorer.files.presets import OPENING_LESSON, path_to_open
from explorer.files.sources import Source, is_data, is_homework, open_source
from explorer.lessons.classes import open_class
from explorer.processes.signals import ENDINGS
from explorer.processes.worker_process import WorkerProcess
from explorer.session.document import State
from explorer.session.preferences import Preferences
from explorer.session.prepared import prepared_histories
from explorer.session.published_commands import show_to_vit
from explorer.session.session import Session
from explorer.spec.edits import with_training
from explorer.spec.problems import BadInputError
from widgets.kit.application import NO_DISPLAY, application, has_display

if TYPE_CHECKING:
    from widgets.shell.window import Window


def open_window(
    argument: str | Source | None,
    engine: Engine,
    device: str | None = None,
    plugins: Sequence[Path] = (),
) -> "Window":
    """Without an argument, the opening lesson's race starts by itself. Data opens its sheet.

    A photo is shown to the published vision transformer. A class that was interrupted goes on at
    its slide, unless something else is asked for. A `Source` comes from Python, and has no file.
    """
    PLUGINS.begin(plugins, forgiving=True)
    data = homework = chosen = photo = None
    path = path_to_open(argument) if argument and isinstance(argument, str) else None
    if path and is_class(path):
        chosen, argument = open_class(path), None
    elif path and is_homework(path):
        if not path.exists():
            raise BadInputError(f"{path}: there is no such file.")
        homework, argument = path, None
    elif path and path.suffix.lower() in PICTURE_SUFFIXES and path.is_file():
        photo, argument = read_photo(path, PHOTO_SIDE), None
    elif path and is_data(path):
        with errors_prefixed_with(path):
            data, argument = DataFile.of(path), None
    is_handed = isinstance(argument, Source)
    source = argument if isinstance(argument, Source) else open_source(argument or OPENING_LESSON)
    if device:
        source = replace(
            source, experiment=checked(with_training(source.experiment, device=device))
        )
    if not has_display():
        raise BadInputError(NO_DISPLAY)
    application()
    from widgets.shell.window import Window

    experiment, preferences = source.experiment, Preferences.load()
    prepared = prepared_histories(experiment) if argument and not source.histories else []
    engine.keep_one_free = True
    session = Session(engine, State.of(source), source.histories or prepared)
    window = Window(session, preferences)
    if argument:
        window.begin(not source.histories)
    elif data:
        session.importer.begin(data)
    elif photo is not None:
        show_to_vit(session, photo, window.files.begin_untitled)
    elif homework:
        window.marking.open(homework)
    elif path and chosen:
        window.teaching.show_class(chosen, path)
    window.show()
    if is_handed:
        return window
    if not source.is_preset:
        preferences.note_recent(source.path)
    window.teaching.resume_interrupted(chosen.path if chosen else path, chosen)
    if not (path or window.teaching.has_resumed):
        session.race.play()
    return window


def finish_starting(window: "Window") -> None:
    """Let the window appear, and only then load what it draws with."""
    application().processEvents()
    window.start()
    gc.freeze()  # or every full collection would walk through the libraries, and drop frames
    gc.enable()


def run_window(
    argument: str | Source | None,
    started: Sequence[WorkerProcess],
    workers: int,
    device: str | None,
    signals: list[int],
    plugins: Sequence[Path] = (),
    shown: Callable[[], None] = lambda: None,
) -> int:
    """The rest of the `workers` start once the window has loaded, so as not to slow it.

    `signals` are those held back meanwhile, which close it as soon as it runs.
    """
    gc.disable()  # loading makes much that lasts and no garbage
    with Engine(started) as engine:
        window = open_window(argument, engine, device, plugins)
        app = application()
        from widgets.kit.desktop_application import DesktopApplication
        from widgets.shell.faults import FaultReporter

        sys.excepthook = FaultReporter(window.notice)
        if isinstance(app, DesktopApplication):
            app.file_handed.connect(window.files.open)
        finish_starting(window)
        shown()
        engine.pool.grow(workers - len(started))
        if not (window.preferences.toured or argument or window.teaching.has_resumed):
            window.show_tour()
        window.files.offer_retry()
        window.unsaved.offer()

        def stop(number: int, frame: object) -> None:
            signals.append(number)
            window.close_soon()

        for each in ENDINGS:
            signal.signal(each, stop)
        if signals:
            window.close_soon()
        app.exec()
    status = 128 + signals[0] if signals else 0
    signals.clear()
    return status
