"""The commands and their options. Each imports what it needs when it runs, to start quickly."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from explorer.processes.signals import signals_held
from explorer.system import VERSION
from widgets.export_options import export
from widgets.options import (
    Force,
    Json,
    Plugins,
    Seed,
    Seeds,
    Source,
    Steps,
    Where,
    Workers,
    load_plugins,
)

app = typer.Typer(
    name="attention-explorer",
    help="Race small networks. With a LESSON, a FILE or nothing: the window.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
COMMANDS = (
    "open",
    "list",
    "train",
    "write",
    "check",
    "export",
    "sweep",
    "download",
    "shortcut",
    "doctor",
)


@app.command("open")
def open_window(
    source: Annotated[str | None, Argument(metavar="[LESSON|CLASS|FILE|FOLDER|ZIP]")] = None,
    workers: Workers = None,
    device: Where = None,
    plugin: Plugins = None,
) -> int:
    """Open the window. The word "open" may be left out."""
    with signals_held() as received:
        from explorer.processes.worker_process import WorkerProcess, worker_count

        # Loading torch takes longest, so the workers start before anything else is imported.
        workers = workers or worker_count(most=4)
        processes = [WorkerProcess() for _ in range(max(1, workers - 1))]
        try:
            from widgets.app import run_window

            where = device and device.value
            return run_window(source, processes, workers, where, received, plugin or [])
        finally:
            for process in processes:
                process.stop()


@app.command("list")
def list_all(plugin: Plugins = None) -> int:
    """List the lessons, classes, tasks and layers."""
    load_plugins(plugin)
    from explorer.commands.listing import run

    return run()


@app.command()
def train(
    source: Source,
    inputs: Annotated[
        list[str] | None,
        Option("--input", metavar="COLUMN", help="By name or number; repeat it to join columns."),
    ] = None,
    target: Annotated[str, Option(metavar="COLUMN", help="By name or number.")] = "",
    sheet: Annotated[str, Option(metavar="NAME", help="The sheet of a workbook.")] = "",
    text: Annotated[
        bool, Option("--text", help="Read the file, or its column --input, as a text.")
    ] = False,
    answers: Annotated[
        bool, Option("--answers", help="Read the table as prompts and their answers.")
    ] = False,
    shape: Annotated[
        str, Option(metavar="HxW", help="Read the table as pictures, such as 28x28 or 32x32x3.")
    ] = "",
    seed: Seed = None,
    seeds: Seeds = None,
    steps: Steps = None,
    workers: Workers = None,
    device: Where = None,
    json: Json = False,
    out: Annotated[Path | None, Option(metavar="FILE.attx", help="Save a recording.")] = None,
    force: Force = False,
    retrain: Annotated[
        bool, Option("--retrain", help="Start a recording's runs again, on data split anew.")
    ] = False,
    plugin: Plugins = None,
) -> int:
    """Train without a window, and print the results."""
    load_plugins(plugin)
    from explorer.commands.train import run
    from explorer.files.questions import options_to_settings

    training = {"seed": seed, "seeds": seeds, "steps": steps, "device": device and device.value}
    return run(
        source,
        training,
        chosen=options_to_settings(
            inputs or [], target, sheet, text=text, answers=answers, shape=shape
        ),
        workers=workers,
        as_json=json,
        out=out,
        force=force,
        retrain=retrain,
    )


@app.command()
def write(
    source: Source,
    model: Annotated[str | None, Option(metavar="NAME", help="The model that writes.")] = None,
    prompt: Annotated[str, Option(metavar="TEXT", help="How each sample begins.")] = "",
    samples: Annotated[int, Option(metavar="N", help="How many.")] = 10,
    temperature: Annotated[float, Option(metavar="T", help="0 always takes the likeliest.")] = 1.0,
    top_k: Annotated[int | None, Option(metavar="K", help="Draw among the K likeliest.")] = None,
    top_p: Annotated[float, Option(metavar="P", help="Draw among the likeliest share P.")] = 1.0,
    tokens: Annotated[int | None, Option(metavar="N", help="The most in each sample.")] = None,
    seed: Annotated[int, Option(metavar="N", help="The seed of the draws.")] = 0,
    workers: Workers = None,
    json: Json = False,
    plugin: Plugins = None,
) -> int:
    """Train one model on a text, or take it from a recording, and print what it writes."""
    load_plugins(plugin)
    from explorer.commands.write import run

    asked = {"prompt": prompt, "samples": samples, "seed": seed, "tokens": tokens}
    asked |= {"temperature": temperature, "top_k": top_k, "top_p": top_p}
    return run(source, asked, model=model, workers=workers, as_json=json)


@app.command()
def check(
    sources: Annotated[
        list[str] | None, Argument(metavar="[LESSON|CLASS|FILE|FOLDER|ZIP]...")
    ] = None,
    seed: Seed = None,
    seeds: Seeds = None,
    workers: Workers = None,
    json: Json = False,
    original: Annotated[
        list[Path] | None, Option(metavar="FILE", help="A challenge to judge against; repeatable.")
    ] = None,
    csv: Annotated[Path | None, Option(metavar="FILE.csv", help="Write the marks.")] = None,
    force: Force = False,
    seconds: Annotated[
        float | None,
        Option(metavar="N", help="The time limit for each; 60 for a hand-in if absent."),
    ] = None,
    plugin: Plugins = None,
) -> int:
    """Train, then test the claims: of all lessons, if none is named. A folder is homework."""
    load_plugins(plugin)
    from explorer.commands.check import run

    return run(
        sources or [],
        {"seed": seed, "seeds": seeds},
        originals=original or [],
        marks=csv,
        force=force,
        seconds=seconds,
        workers=workers,
        as_json=json,
    )


app.command()(export)


@app.command()
def sweep(
    source: Source,
    vary: Annotated[
        list[str] | None, Option(metavar="PATH=A,B,…", help="Give it once or twice.")
    ] = None,
    measure: Annotated[
        list[str] | None, Option(metavar="NAME", help="What to show, such as loss; repeatable.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Save the summary table: .md, .tex or .csv.")
    ] = None,
    force: Force = False,
    seed: Seed = None,
    seeds: Seeds = None,
    steps: Steps = None,
    workers: Workers = None,
    device: Where = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on Dask.")] = None,
    json: Json = False,
    plugin: Plugins = None,
) -> int:
    """Repeat an experiment for each value of one or two settings, or run the "atlas"."""
    load_plugins(plugin)
    from explorer.commands.sweep import run

    training = {"seed": seed, "seeds": seeds, "steps": steps, "device": device and device.value}
    return run(
        source,
        vary or [],
        training,
        shown=measure or [],
        out=out,
        force=force,
        workers=workers,
        scheduler=scheduler,
        as_json=json,
    )


@app.command()
def download(
    model: Annotated[
        str,
        Argument(metavar="[MODEL|LESSON|CLASS|FILE]", help="Such as gpt2, or a name on the hub."),
    ] = "gpt2",
    plugin: Plugins = None,
) -> int:
    """Fetch a pretrained model, so that it works with no network. It goes on where it stopped."""
    load_plugins(plugin)
    from explorer.commands.download import run

    return run(model)


@app.command()
def shortcut(
    remove: Annotated[bool, Option("--remove", help="Take it away again.")] = False,
    plugin: Plugins = None,
) -> int:
    """Add the app to the system's menu, and let it open recordings."""
    load_plugins(plugin)
    from widgets.desktop.shortcut import run

    return run(remove=remove)


@app.command()
def doctor(plugin: Plugins = None) -> int:
    """Print the versions in use, try what the app needs, and say how to mend what fails."""
    load_plugins(plugin)
    from widgets.desktop.doctor import run

    return run()


def _print_version(asked: bool) -> None:
    if asked:
        print(f"attention-explorer {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Declares the options that go before any command."""
