"""The options of `export`, and which of the exporters they call for."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from explorer.spec.views import SceneView
from widgets.options import Force, Plugins, Workers, load_plugins


def export(
    source: Annotated[
        str,
        Argument(
            metavar="LESSON|CLASS|FILE",
            help="A lesson, a class, a .toml, an .attx, or data: a file or a folder.",
        ),
    ],
    to: Annotated[
        Path,
        Option(
            help="Ends in .svg .pdf .png .gif .html .csv .md .tex .py or .attc, or is a folder."
        ),
    ],
    view: Annotated[
        SceneView | None, Option(case_sensitive=False, help="The view to draw; race if absent.")
    ] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="The model to show.")] = None,
    seed: Annotated[int | None, Option(help="The seed to show.")] = None,
    step: Annotated[int | None, Option(min=0, help="The step to show; the last if absent.")] = None,
    workers: Workers = None,
    scenes: Annotated[bool, Option("--scenes", help="The lesson's screens, as slides.")] = False,
    summary: Annotated[
        bool,
        Option("--summary", help="For .csv: the table to hand in, as .md and .tex always are."),
    ] = False,
    adapter: Annotated[bool, Option("--adapter", help="A tuned model's LoRA, for peft.")] = False,
    merged: Annotated[bool, Option("--merged", help="A tuned model, for transformers.")] = False,
    force: Force = False,
    plugin: Plugins = None,
) -> int:
    """Write a figure, slides, a handout, the measurements, their summary, or a model."""
    load_plugins(plugin)
    if (adapter or merged or summary) and adapter + merged + summary + scenes + bool(view) > 1:
        from explorer.spec.problems import BadInputError

        raise BadInputError("Give only one of --adapter, --merged, --summary, --scenes and --view.")
    if adapter or merged:
        from explorer.commands.export import export_tuned
        from explorer.export.published import Form

        form: Form = "adapter" if adapter else "merged"
        return export_tuned(
            source, to, form, model=model, seed=seed, step=step, workers=workers, force=force
        )
    given = {
        "--view": view,
        "--model": model,
        "--seed": seed,
        "--step": step,
        "--summary": summary or None,
    }
    for_one_lesson = [name for name, value in given.items() if value is not None]
    if to.suffix.lower() == ".attc":
        from explorer.commands import export_class

        options = [*for_one_lesson, "--scenes"] if scenes else for_one_lesson
        return export_class.run(source, to, options=options, force=force)
    from explorer.commands.export import DATA_SUFFIXES, run
    from explorer.files.classes import is_class
    from explorer.files.presets import lesson_or_file_path

    if is_class(path := lesson_or_file_path(source)):
        from widgets.export.command import run_class

        return run_class(path, to, options=for_one_lesson, workers=workers, force=force)
    if summary or (to.suffix.lower() in DATA_SUFFIXES and not scenes):
        return run(
            source,
            to,
            model=model,
            seed=seed,
            step=step,
            workers=workers,
            summary=summary,
            force=force,
        )
    from widgets.export.command import run as draw

    return draw(
        source,
        to,
        view=view or "race",
        model=model,
        seed=seed,
        step=step,
        workers=workers,
        scenes=scenes,
        force=force,
    )
