"""`export` for whatever is drawn. It needs no display.

The window runs this module in a process of its own for animations, slides and handouts, so that
no class waits. Its arguments are a class and a destination; or a recording, a destination, a
seed's index and a scene.
"""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from explorer.analysis.history import History
from explorer.analysis.plan import with_models_at_hand
from explorer.commands.choice import choose_run
from explorer.commands.destination import (
    DATA_SUFFIXES,
    checked_destination,
    refuse_to_overwrite_edited,
)
from explorer.commands.flaws import warn_of_flaws
from explorer.commands.terminal import print_lines, progress_bar
from explorer.engine.engine import Engine
from explorer.files.classes import files_of_class
from explorer.files.disk import write_atomically
from explorer.files.seal import with_checksum
from explorer.files.sources import open_source
from explorer.lessons.class_slides import screens_of
from explorer.lessons.classes import OpenClass, open_class
from explorer.lessons.library import LibraryEntry
from explorer.lessons.validate import lesson_problems
from explorer.screens.class_screens import class_problems
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError
from explorer.spec.run import racing_entrants
from explorer.spec.scene import Scene
from widgets.export.default_screens import with_screens
from widgets.export.page import Staging
from widgets.kit.application import application

SUFFIXES = (".svg", ".pdf", ".png", ".gif", ".html", *DATA_SUFFIXES)
SCENE_SUFFIXES = (".pdf", ".html")


def run(
    argument: str,
    to: Path,
    *,
    view: str = "race",
    model: str | None = None,
    seed: int | None = None,
    step: int | None = None,
    workers: int | None = None,
    scenes: bool = False,
    force: bool = False,
) -> int:
    choice = choose_run(argument, model=model, seed=seed, step=step)
    to = checked_destination(to, SCENE_SUFFIXES if scenes else SUFFIXES, choice.source.files)
    if not force:
        refuse_to_overwrite_edited(to)
    scene = Scene.model_validate(
        {"title": "", "view": view, "model": choice.entrant.model.name, "step": step}
    )
    seed_index = choice.entrant.runs.index(choice.spec)
    return draw(
        choice.experiment, choice.source.histories, scene, seed_index, to, workers, scenes=scenes
    )


def run_class(
    path: Path,
    to: Path,
    *,
    options: Sequence[str] = (),
    workers: int | None = None,
    force: bool = False,
) -> int:
    """`options` names those that were given, and that only one lesson has a use for."""
    if options:
        raise BadInputError(
            f"{options[0]} is for one lesson, and {path.name} is a class. "
            f"Leave out {options[0]}, or export one of its lessons."
        )
    if to.suffix.lower() not in SCENE_SUFFIXES:
        raise BadInputError(
            f"{to}: a class is exported as slides (.pdf), as a handout (.html) or whole (.attc). "
            "For anything else, export one of its lessons."
        )
    shown = open_class(path)
    to = checked_destination(to, SCENE_SUFFIXES, files_of_class(path))
    if not force:
        refuse_to_overwrite_edited(to)
    _warn(class_problems(shown))
    if not shown.slides:
        raise BadInputError(f"{path}: the class has no slide that can be shown.")

    def stage(entry: LibraryEntry) -> Staging:
        source = open_source(entry.path)
        return Staging(source.experiment, source.histories)

    return _export_pages(shown, stage, to, workers, strict=False)


def draw(
    experiment: Experiment,
    recorded: list[History],
    scene: Scene,
    seed_index: int,
    to: Path,
    workers: int | None = None,
    *,
    scenes: bool = False,
) -> int:
    """With `scenes`, a PDF is the lesson's slides instead of one figure."""
    suffix = to.suffix.lower()
    is_deck = scenes and suffix == ".pdf"
    if is_deck and not (experiment.lesson and experiment.lesson.slides):
        raise BadInputError("This experiment has no scenes. Leave out --scenes to draw a view.")
    with_models_at_hand(experiment)
    if not is_deck and suffix != ".html":
        return _export_view(Staging(experiment, recorded, seed_index), scene, to, workers)
    _warn([fault.describe() for fault in lesson_problems(experiment)])
    experiment = experiment if is_deck else with_screens(experiment, scene)
    entry = LibraryEntry(experiment.title, Path(), experiment, "", own=True)
    alone = OpenClass(experiment.title, screens_of(entry))
    _warn(alone.problems)
    staging = Staging(experiment, recorded, seed_index, scene.step)
    return _export_pages(alone, lambda _: staging, to, workers, strict=True)


def _start_qt() -> None:
    if sys.platform == "linux":  # elsewhere there is always a display, and fonts only come with it
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    application()
    from widgets.kit import style_sheet

    style_sheet.apply("light")


def _export_view(staging: Staging, scene: Scene, to: Path, workers: int | None) -> int:
    experiment, suffix = staging.experiment, to.suffix.lower()
    if suffix == ".gif":
        racing_entrants(experiment)
    with Engine(workers) as engine, progress_bar(experiment.title) as progress:
        _start_qt()
        from widgets.export.figures import figure_of
        from widgets.export.offscreen import OffscreenArea

        offscreen = OffscreenArea(engine, experiment, staging.recorded, progress)
        offscreen.session.select(seed=staging.seed_index)
        if suffix == ".gif":
            from widgets.export.animation import gif_of

            data = gif_of(offscreen, scene)
        else:
            offscreen.show_scene(scene)
            data = figure_of(offscreen.main_area, suffix)
    return _save(to, data, [experiment], offscreen.endings)


def _export_pages(
    shown: OpenClass,
    stage: Callable[[LibraryEntry], Staging],
    to: Path,
    workers: int | None,
    *,
    strict: bool,
) -> int:
    """As slides or as a handout. Unless `strict`, a lesson that fails leaves its pages blank."""
    is_deck = to.suffix.lower() == ".pdf"
    with Engine(workers) as engine:
        _start_qt()
        from widgets.export.deck import deck_of
        from widgets.export.handout import MOMENTS, handout_of
        from widgets.export.paging import PageMaker

        # A class's deck keeps to its slides, since a lecturer may have to teach from it.
        questions = not (is_deck and shown.path)
        maker = PageMaker(engine, 1 if is_deck else MOMENTS, strict=strict, questions=questions)
        pages = maker.pages_of(shown, stage)
    _warn(maker.problems)
    data = (deck_of if is_deck else handout_of)(shown.title, pages)
    return _save(to, data, maker.experiments, maker.endings)


def _warn(problems: Sequence[str]) -> None:
    print_lines((f"Warning: {problem}" for problem in problems), sys.stderr)


def _save(to: Path, data: bytes, experiments: Sequence[Experiment], endings: list[str]) -> int:
    write_atomically(to, with_checksum(data, to.suffix.lower()))
    for experiment in experiments:
        warn_of_flaws(experiment, sys.stderr)
    print_lines([*endings, f"Saved {to}"], sys.stderr)
    return int(bool(endings))


def _for_the_window(named: str, destination: str, *choices: str) -> None:
    """The window has asked before replacing a file."""
    if not choices:
        run_class(Path(named), Path(destination), force=True)
        return
    source, seed_index = open_source(named), int(choices[0])
    scene = Scene.model_validate_json(choices[1])
    draw(source.experiment, source.histories, scene, seed_index, Path(destination), scenes=True)


if __name__ == "__main__":
    try:
        _for_the_window(*sys.argv[1:])
    except BadInputError as error:
        sys.exit(str(error))
