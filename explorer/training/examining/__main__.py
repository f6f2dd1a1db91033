"""The examiner's entry point, `python -m explorer.training.examining`.

It starts as a worker does.
"""

import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from functools import partial

from explorer.plugins.dependencies import ReadListener
from explorer.plugins.examiner import CALL_TIMEOUT_SECONDS, IMPORT_TIMEOUT_SECONDS, Request
from explorer.plugins.findings import Findings, RewardFindings
from explorer.plugins.own_reward import own_reward
from explorer.plugins.running import PluginError, run_plugin
from explorer.processes.connection import Connection


def _examine(request: Request, allow: Callable[[float], None]) -> Findings:
    from explorer.training.examining import layer, task

    allow(IMPORT_TIMEOUT_SECONDS)
    # So that it reads its files again, and keeps nothing from the last request.
    run_plugin.cache_clear()
    with redirect_stdout(sys.stderr):
        run_plugin(request.definition)
    if request.definition.family == "reward":
        allow(CALL_TIMEOUT_SECONDS)
        with suppress(PluginError), redirect_stdout(sys.stderr):  # its real samples may suit it
            own_reward(request.definition, "anna", "", "anna", seed=0)
        return RewardFindings()
    if request.definition.family == "task":
        return task.examine(request, allow)
    return layer.examine(request, allow)


def main() -> None:
    """Answer requests until the app closes the connection."""
    connection = Connection()

    def allow(seconds: float) -> None:
        """Tell the app how long the next call may take before it counts as a hang."""
        connection.send(float(seconds), wait=True)

    with suppress(Exception):  # the first request meets it again, and says so
        from explorer.training.examining.layer import warm_up

        warm_up()
    listener = ReadListener(partial(connection.send, wait=True))
    while True:
        request: Request = connection.receive(wait=True)
        with suppress(OSError):  # a notebook may have changed its folder since this started
            os.chdir(request.folder)
        listener.begin(request.definition.file)
        try:
            connection.send(_examine(request, allow))
        except PluginError as error:
            may_be_transient = isinstance(error.__cause__, ImportError | OSError | MemoryError)
            connection.send(request.failure(str(error), may_be_transient=may_be_transient))
        except Exception as error:
            said = f"it could not be tried out: {type(error).__name__}: {error}"
            connection.send(request.failure(str(PluginError.at(request.definition, None, said))))


if __name__ == "__main__":
    main()
