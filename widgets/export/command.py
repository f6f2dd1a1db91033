"""`export` for whatever is drawn. It needs no display.

The window runs this module in a process of its own for animations and handouts, with a
recording, a destination, a seed and a scene as its arguments, so that a class is not held up.
"""

import os
import sys
from pathlib import Path

from explorer.commands.choice import choose
from explorer.commands.destination import DATA_SUFFIXES, writable
from explorer.commands.terminal import print_lines, progress_bar
from explorer.engine.engine import Engine
from explorer.files.disk import write_atomically
from explorer.spec.lesson import Scene
from explorer.spec.problems import BadInputError
from widgets.app import application

SUFFIXES = (".svg", ".pdf", ".png", ".gif", ".html", *DATA_SUFFIXES)


def run(
    argument: str,
    to: Path,
    *,
    view: str = "race",
    model: str | None = None,
    seed: int | None = None,
    step: int | None = None,
    workers: int | None = None,
    scene: Scene | None = None,
) -> int:
    choice = choose(argument, model=model, seed=seed, step=step)
    to = writable(to, SUFFIXES)
    scene = scene or Scene.model_validate(
        {"title": "", "view": view, "model": choice.entrant.model.name, "step": step}
    )
    if sys.platform == "linux":  # elsewhere there is always a display, and fonts only come with it
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    with Engine(workers) as engine, progress_bar(choice.experiment.title) as progress:
        application()
        from widgets import theme
        from widgets.export.figures import figure_of
        from widgets.export.studio import Studio

        theme.apply("light")
        studio = Studio(engine, choice.experiment, choice.source.histories, progress)
        studio.session.select(seed=choice.entrant.runs.index(choice.spec))
        if to.suffix.lower() == ".gif":
            from widgets.export.animation import gif_of

            data = gif_of(studio, scene)
        elif to.suffix.lower() == ".html":
            from widgets.export.handout import handout_of

            data = handout_of(studio, scene)
        else:
            studio.pose(scene)
            data = figure_of(studio.stage, to.suffix.lower())
        ended = [h for h in studio.session.histories if h.ended_by(studio.session.playback.front)]
    write_atomically(to, data)
    endings = [
        f"{h.spec.model.name}, seed {h.spec.seed}: {h.ending.reason}" for h in ended if h.ending
    ]
    print_lines([*endings, f"Saved {to}"], sys.stderr)
    return int(bool(endings))


if __name__ == "__main__":
    recording, destination, first_seed, posed = sys.argv[1:]
    try:
        run(
            recording,
            Path(destination),
            seed=int(first_seed),
            scene=Scene.model_validate_json(posed),
        )
    except BadInputError as error:
        sys.exit(str(error))
