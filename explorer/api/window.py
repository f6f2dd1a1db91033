"""Opening an experiment and its runs in the window, which is a process of its own.

They go through a pipe, as a run goes to a worker. So a notebook's own layers come along, though no
file holds their code, and nothing is left on disk.
"""

import pickle
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

from explorer.analysis.history import History
from explorer.files.own_kinds import plugin_specs
from explorer.files.plugins import KINDS
from explorer.processes.worker_process import child_environment
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError

_OPENED = "open"  # the line with which the window says so
# A go-between that ends at once leaves the window nobody's child. A kernel that is restarted ends
# its children, and one that goes on would have to wait for them.
_GO_BETWEEN = """
import os, subprocess, sys
window = subprocess.Popen(
    sys.argv[1:], stdin=sys.stdin, stdout=sys.stdout, stderr=subprocess.DEVNULL,
    start_new_session=True, creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
)
os._exit(0)
"""
_WINDOW = ("-P", "-m", "widgets.from_python")


def open_in_window(experiment: Experiment, histories: Sequence[History]) -> None:
    """Returns once the window is on screen. Raises `BadInputError` if it cannot open."""
    known = (spec.definition for kinds in KINDS.values() for spec in kinds.own.values())
    # Those that were trained come first, in case a cell has defined them anew since.
    definitions = [*(spec.definition for spec in plugin_specs(experiment)), *known]
    handed = pickle.dumps((experiment, list(histories), definitions))
    command = [sys.executable, "-I", "-c", _GO_BETWEEN, sys.executable, *_WINDOW]
    pipe, said = subprocess.PIPE, []
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=child_environment()) as process:
        assert process.stdin
        assert process.stdout
        with suppress(OSError), process.stdin:  # if it has given up already, it says why
            process.stdin.write(handed)
        for line in process.stdout:
            said.append(line.decode(errors="replace").strip())
            if said[-1] == _OPENED:
                return
    reason = " ".join(said[-3:]) or "The window could not start."
    raise BadInputError(
        f'{reason} Save a recording with save("mine.attx"), and open that in the app on a '
        "computer with a screen."
    )
