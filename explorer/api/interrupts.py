"""Ctrl+C, or a notebook's stop button, during training: the work ends, and what there is stays.

In IPython the call returns, so that its result is assigned. A script gets its `KeyboardInterrupt`,
or it would go on to write partial numbers over its finished ones.
"""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from explorer.api.progress import ipython
from explorer.engine.batch import Stopped

_stopped_cell = threading.Event()  # set from an interrupt until the end of its cell


@contextmanager
def interrupts_held() -> Iterator[Stopped]:
    """Yields whether an interrupt has come. If one has, `hand_back` must follow.

    In a cell that was interrupted before, this raises, so that one interrupt ends a whole loop.
    """
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield lambda: False  # signals are another thread's, or the caller handles them
        return
    if _stopped_cell.is_set():
        message = "This cell was interrupted, so it trains nothing more."
        interrupt = KeyboardInterrupt(message)
        vars(interrupt)["_render_traceback_"] = lambda: [message]  # all that IPython shows of it
        raise interrupt
    received: list[int] = []
    signal.signal(signal.SIGINT, lambda number, frame: received.append(number))
    try:
        yield lambda: bool(received)
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def hand_back(results: object, message: str) -> None:
    """After an interrupt: say the message and return in IPython, and raise anywhere else."""
    if not (shell := ipython()):
        interrupt = KeyboardInterrupt(f"{message} Catch this to get its `.results`.")
        vars(interrupt)["results"] = results
        raise interrupt

    def forget(*_: object) -> None:
        shell.events.unregister("post_run_cell", end_cell)
        shell.events.unregister("pre_run_cell", forget)
        _stopped_cell.clear()

    def end_cell(result: Any) -> None:
        """The cell counts as interrupted, so that "Run all" goes no further."""
        forget()
        if result and result.success:
            result.error_in_exec = KeyboardInterrupt(message)

    print(message, file=sys.stderr, flush=True)
    _stopped_cell.set()
    shell.events.register("post_run_cell", end_cell)
    shell.events.register("pre_run_cell", forget)  # if no cell had called, but a button, say
