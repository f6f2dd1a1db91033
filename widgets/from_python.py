"""The window that `open()` starts from Python. What it shows comes through standard input.

Until it is on screen, whatever it has to say goes to the caller through standard output.
"""

import os
import pickle
import sys
from contextlib import suppress
from pathlib import Path

from explorer.processes.signals import signals_held
from explorer.processes.worker_process import WorkerProcess, worker_count
from explorer.spec.problems import BadInputError
from widgets.kit.application import has_display


def main() -> int:
    silent = sys.stderr
    sys.stderr = caller = open(os.dup(1), "w", encoding="utf-8", errors="replace")  # noqa: SIM115
    os.dup2(2, 1)

    def tell_caller() -> None:
        sys.stderr = silent
        with suppress(OSError), caller:  # it may have been interrupted meanwhile
            print("\nopen", file=caller)

    if not has_display():
        print("There is no display for the window here.", file=caller)
        return 2
    with signals_held() as received:
        workers = worker_count(most=4)
        first = WorkerProcess()  # loading torch takes longest
        from explorer.files.plugins import PLUGINS
        from explorer.files.sources import Source
        from widgets.app import run_window

        experiment, histories, definitions = pickle.load(sys.stdin.buffer)
        PLUGINS.take_over(definitions)
        source = Source(Path(), experiment, histories, False, "", is_data=True)  # it has no file
        try:
            return run_window(source, [first], workers, None, received, shown=tell_caller)
        except BadInputError as error:
            print(error, file=sys.stderr)
            return 2
        finally:
            first.stop()


if __name__ == "__main__":
    sys.exit(main())
