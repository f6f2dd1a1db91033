"""`export` for whatever is drawn. It needs no display.

The window runs this module in a process of its own for animations, slides and handouts, with
a recording, a destination, a seed's index and a scene as its arguments, so that no class waits.
"""

import os
import sys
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
from explorer.files.disk import write_atomically
from explorer.files.seal import with_checksum
from explorer.files.sources import open_source
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError
from explorer.spec.run import racing_entrants
from explorer.spec.scene import Scene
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
    if suffix == ".gif":
        racing_entrants(experiment)
    if sys.platform == "linux":  # elsewhere there is always a display, and fonts only come with it
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    with Engine(workers) as engine, progress_bar(experiment.title) as progress:
        application()
        from widgets.export.deck import deck_of
        from widgets.export.figures import figure_of
        from widgets.export.handout import handout_of, with_screens
        from widgets.export.offscreen import FIGURE, SLIDE, OffscreenArea
        from widgets.kit import style_sheet

        style_sheet.apply("light")
        if suffix == ".html":
            experiment = with_screens(experiment, scene)
        offscreen = OffscreenArea(
            engine, experiment, recorded, progress, SLIDE if is_deck else FIGURE
        )
        offscreen.session.select(seed=seed_index)
        if suffix == ".gif":
            from widgets.export.animation import gif_of

            data = gif_of(offscreen, scene)
        elif suffix == ".html":
            data = handout_of(offscreen, scene.step)
        elif is_deck:
            data = deck_of(offscreen, scene.step)
        else:
            offscreen.show_scene(scene)
            data = figure_of(offscreen.main_area, suffix)
        models = offscreen.session.frame.all_models if offscreen.session.frame else []
    write_atomically(to, with_checksum(data, suffix))
    endings = [
        f"{runs.model.name}, seed {seed}: {ending.reason}"
        for runs in models
        for seed, ending in runs.endings
    ]
    warn_of_flaws(experiment, sys.stderr)
    print_lines([*endings, f"Saved {to}"], sys.stderr)
    return int(bool(endings))


if __name__ == "__main__":
    recording, destination, index, scene_json = sys.argv[1:]
    try:
        source, shown = open_source(recording), Scene.model_validate_json(scene_json)
        draw(source.experiment, source.histories, shown, int(index), Path(destination), scenes=True)
    except BadInputError as error:
        sys.exit(str(error))
