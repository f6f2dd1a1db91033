"""One layer, task or reward of a user's, as plain data."""

import ast
import hashlib
from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import Literal

Family = Literal["layer", "task", "reward"]
Value = bool | int | float | str | None


@dataclass(frozen=True)
class Argument:
    """A keyword argument of the user's code, which becomes a setting with a control."""

    name: str
    type: Literal["bool", "int", "float", "str"]
    default: Value
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Definition:
    """All that is known of a user's layer, task or reward without running it, with its code."""

    family: Family
    kind: str
    name: str  # of the class or function
    help: str
    arguments: tuple[Argument, ...] | None  # None if a syntax error hides them
    file: str  # as tracebacks give it
    version: str  # a hash of the code, which is part of a run's key
    code: str | bytes = field(default="", repr=False)  # a file's text, or a pickle from Python
    exercise: str = ""
    text: str = field(default="", repr=False)  # of the file that Python imported it from, if any
    absence: str = ""  # why there is no code, if there is none
    recorded: bool = False  # it stands in for the code that a recording was made with
    revision: str = ""  # tells apart the uses of one code on different data, in one process

    @property
    def source(self) -> str:
        """The text of the file that defines it; empty if it comes from a notebook's cell."""
        return self.code if isinstance(self.code, str) else self.text

    @property
    def meaning(self) -> str:
        """A hash of the code that ignores comments, and whether its file was named or imported."""
        try:
            return version_of(ast.unparse(ast.parse(self.source))) if self.source else self.version
        except (SyntaxError, ValueError):
            return self.version

    @property
    def label(self) -> str:
        """What messages call it: its file's name, or its own name if it is in a notebook."""
        is_cell = not self.file.lower().endswith(".py") or "ipykernel" in self.file
        return self.name if is_cell else PureWindowsPath(self.file).name  # reads both separators


def version_of(code: str | bytes) -> str:
    """A short hash of some code."""
    return hashlib.sha256(code.encode() if isinstance(code, str) else code).hexdigest()[:24]
