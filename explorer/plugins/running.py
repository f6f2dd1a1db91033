"""Running a user's code, so that whatever goes wrong in it is told with its line."""

import os
import pickle
import random
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from explorer.plugins import marks
from explorer.plugins.definition import Definition
from explorer.plugins.dependencies import forget_imports, tracking_imports
from explorer.plugins.reading import syntax_error_message
from explorer.processes import trail
from explorer.spec.problems import BadInputError
from explorer.spec.shortening import shortened

_MAX_MESSAGE_CHARACTERS = 300
PICKLED_OBJECTS: dict[str, Any] = {}  # what was last pickled here, by its version
_uses_originals = ContextVar("uses_originals", default=False)


class PluginError(BadInputError):
    """A mistake in a plug-in's code. The message begins with its file and line."""

    @classmethod
    def at(
        cls, definition: Definition, line: int | None, message: str, doing: str = ""
    ) -> "PluginError":
        """An error at a line of the plug-in, with the message tidied and cut to length."""
        message = shortened(" ".join(message.split()).rstrip("."), _MAX_MESSAGE_CHARACTERS)
        ending = "" if message.endswith(("?", "…")) else "."
        place = f"{definition.label}, line {line}" if line else definition.label
        if doing:
            place += f", {doing}"
        return cls(f"{place}: {message}{ending}")


@contextmanager
def running_plugin(
    definition: Definition, *, trace_lines: bool = True, doing: str = ""
) -> Iterator[None]:
    """Wraps a call into a plug-in, and turns any error in it into a `PluginError` with its line.

    With `trace_lines`, the line is known even after a crash, but plain Python is 30 times slower.
    `doing` follows the line in any message.
    """
    following = (
        trail.tracing_lines(definition.file, definition.label, doing)
        if trace_lines
        else nullcontext()
    )
    try:
        with following, tracking_imports():
            yield
    except PluginError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == definition.file]
        message = _describe(error, definition)
        raise PluginError.at(definition, lines[-1] if lines else None, message, doing) from error


def _describe(error: BaseException, definition: Definition) -> str:
    if isinstance(error, ImportError) and (neighbour := _neighbour(error, definition)):
        return (
            f"a plug-in cannot import the files beside it, such as {neighbour}. Copy what it "
            "needs into this file, or add the folder to the environment variable PYTHONPATH"
        )
    message = str(error) if isinstance(error, NotImplementedError | BadInputError) else ""
    return message or f"{type(error).__name__}: {error}".rstrip(": ")


def _neighbour(error: ImportError, definition: Definition) -> str:
    """The file or folder beside the plug-in that it has failed to import; empty if it is none."""
    if not (isinstance(error, ModuleNotFoundError) and error.name):
        return ""
    names = f"{error.name}.py", error.name
    return next((x for x in names if os.path.exists(Path(definition.file).parent / x)), "")


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the global generators of Python, NumPy and torch, and put them back afterwards."""
    before = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    torch = sys.modules.get("torch")  # which the window's process must not import
    try:
        with torch.random.fork_rng(devices=[]) if torch else nullcontext():
            if torch:
                torch.default_generator.manual_seed(seed)
            yield
    finally:
        random.setstate(before[0])
        np.random.set_state(before[1])  # noqa: NPY002


@contextmanager
def original_classes() -> Iterator[None]:
    """Within this, a notebook's layer is of the notebook's own class, unless that has changed.

    Anywhere else it is a copy, so that a later cell cannot change what a trained model computes.
    """
    token = _uses_originals.set(True)
    try:
        yield
    finally:
        _uses_originals.reset(token)


def load_plugin(definition: Definition) -> Any:
    """The class or function that the plug-in defines."""
    original = PICKLED_OBJECTS.get(definition.version) if _uses_originals.get() else None
    return original or run_plugin(definition)


@lru_cache(maxsize=32)
def run_plugin(definition: Definition) -> Any:
    """Run the plug-in's code, and return the class or function that it defines."""
    if definition.absence:
        raise PluginError(definition.absence)
    forget_imports()
    if isinstance(definition.code, bytes):
        with running_plugin(definition), seeded(0):
            return pickle.loads(definition.code)
    if error := syntax_error_message(definition.code, definition.label):
        raise PluginError(f"{error}.")
    module, found = ModuleType(f"explorer_plugin_{definition.version}"), marks.Marks()
    module.__file__, sys.modules[module.__name__] = definition.file, module
    token = marks.active_marks.set(found)
    try:
        with running_plugin(definition), seeded(0):
            exec(compile(definition.code, definition.file, "exec"), vars(module))
    finally:
        marks.active_marks.reset(token)
    if (definition.family, definition.kind) not in found:
        message = f'"{definition.kind}" must be marked with explorer.{definition.family}'
        raise PluginError.at(definition, None, message)
    return found[definition.family, definition.kind].made
