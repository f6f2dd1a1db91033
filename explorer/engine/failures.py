"""What a worker says when a piece of its work raises an error."""

import logging
import os

from explorer.plugins.running import PluginError
from explorer.spec.problems import BadInputError

# How torch says it on Linux and macOS, on Windows, and on a graphics card.
_NO_MEMORY = (
    *("can't allocate memory", "bad_alloc"),
    *("not enough memory", "bad allocation"),
    "out of memory",
)


def reason_for(error: Exception) -> str:
    """Words for a failure. Out of memory, the process ends instead, and a fresh one takes over."""
    text = str(error)
    if isinstance(error, PluginError):  # it begins with a file's name
        return text
    if isinstance(error, MemoryError) or any(words in text for words in _NO_MEMORY):
        os._exit(3)
    if isinstance(error, BadInputError):
        return text[0].upper() + text[1:]
    logging.getLogger(__name__).exception("A worker could not finish a piece of work.")
    return f"{type(error).__name__}: {text}"
