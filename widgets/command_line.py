"""Starting from a terminal: finding the command, and turning its end into an exit status."""

import errno
import os
import sys
from io import TextIOWrapper

import typer

from widgets.subcommands import COMMANDS, app


def main(arguments: list[str] | None = None) -> None:
    """Exit status: 0 for success, 1 if a claim or a run failed, 2 for bad input."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            # Into a file or a pipe, Windows would use a code page that lacks √ and most names.
            keep = sys.platform != "win32" or "PYTHONIOENCODING" in os.environ
            stream.reconfigure(encoding=None if keep else "utf-8", errors="replace")
    sys.exit(_run(arguments or sys.argv[1:]))


def _with_command(arguments: list[str]) -> list[str]:
    """A first word that is no command, option or file must be a lesson, which is opened."""
    if arguments[:1] == ["--plugin"] and (rest := _with_command(arguments[2:])) and arguments[1:]:
        return [rest[0], *arguments[:2], *rest[1:]]  # it may stand before the command too
    word = arguments[0] if arguments else "-"
    if word.lower() in COMMANDS:
        return [word.lower(), *arguments[1:]]
    if word in ("-h", "--help", "help"):
        return ["--help"]
    if word == "--version":
        return [word]
    if not word.startswith("-"):
        from explorer.files.presets import path_to_open, presets, shipped_classes
        from explorer.spec.fields import did_you_mean
        from explorer.spec.problems import BadInputError

        try:
            path_to_open(word)
        except BadInputError:
            hint = did_you_mean(word, [*COMMANDS, *presets(), *shipped_classes()])
            raise BadInputError(f'there is no command or lesson "{word}". {hint}') from None
    return ["open", *arguments]


def _is_closed_pipe(error: Exception) -> bool:
    """Windows calls writing to one an invalid argument."""
    nameless = isinstance(error, OSError) and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or (sys.platform == "win32" and nameless)


def _run(arguments: list[str]) -> int:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # idle threads would spin beside the workers
    try:
        arguments = _with_command(arguments)
        status = int(app(arguments, prog_name="attention-explorer", standalone_mode=False) or 0)
        print(end="", flush=True)  # now, since at exit a closed pipe cannot be caught
        return status
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except Exception as error:
        from explorer.spec.problems import BadInputError

        if _is_closed_pipe(error):  # the reader, such as `head`, has seen enough
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 1  # as Typer and Rich do, and an unfinished check must not pass for a success
        if isinstance(error, BadInputError):
            print(error, file=sys.stderr)
        elif show_usage := getattr(error, "show", None):
            show_usage()
        else:
            raise
        return 2
