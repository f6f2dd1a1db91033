"""Showing how far a long call has got, in whichever way suits the place where Python runs."""

import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from html import escape
from typing import Any

from explorer.api.arguments import flag
from explorer.commands import terminal
from explorer.commands.download import announced_bar
from explorer.engine.batch import Progress

_UPDATE_SECONDS = 0.25


@contextmanager
def progress_bar(label: str, shown: bool = True) -> Iterator[Progress]:
    """A bar in a notebook or on a terminal, and nothing where stderr is piped.

    It yields the function that moves the bar. `shown` is the caller's argument `progress`.
    """
    flag(shown, "progress")
    if shown and hasattr(ipython(), "kernel"):
        with _notebook_bar(label) as update:
            yield update
    elif shown and sys.stderr and sys.stderr.isatty():
        with terminal.progress_bar(label) as update:
            yield update
    else:
        yield lambda done, total: None


def download_bar(label: str) -> AbstractContextManager[Progress]:
    """As `progress_bar`, but a script always says that it uses the network."""
    return _notebook_bar(label) if hasattr(ipython(), "kernel") else announced_bar(label)


def ipython() -> Any:
    """The shell of the notebook or of the IPython that this runs in; None anywhere else."""
    module = sys.modules.get("IPython")
    return module.get_ipython() if module else None


@contextmanager
def _notebook_bar(label: str) -> Iterator[Progress]:
    """One output, which is replaced as the work goes on and left empty at its end."""
    began, updated = time.monotonic(), 0.0
    output: Any = None

    def update(done: int, total: int) -> None:
        nonlocal output, updated
        if output and time.monotonic() < updated + _UPDATE_SECONDS:
            return
        updated = time.monotonic()
        bar = _bar(label, min(done / total, 1.0) if total else 1.0, int(updated - began))
        if output:
            output.update(bar, raw=True)
        else:
            output = sys.modules["IPython.display"].display(bar, raw=True, display_id=True)

    try:
        yield update
    finally:
        if output:
            output.update({"text/html": "", "text/plain": ""}, raw=True)


def _bar(label: str, share: float, seconds: int) -> dict[str, str]:
    """By media type. With these classes, MathJax leaves a title's dollar signs alone."""
    figures = f"{int(share * 100)}%, {seconds // 60}:{seconds % 60:02}"
    return {
        "text/plain": f"{label} ({figures})",
        "text/html": (
            f'<div class="tex2jax_ignore mathjax_ignore">{escape(label)} '
            f'<progress value="{share:.3f}" style="width: 20em; vertical-align: middle">'
            f"</progress> {figures}</div>"
        ),
    }
