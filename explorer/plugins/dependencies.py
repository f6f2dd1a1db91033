"""The files that a plug-in reads and the modules that it imports, which decide its numbers too."""

import hashlib
import importlib
import importlib.util
import os
import stat
import sys
import sysconfig
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

# Python itself, the folder of its packages, this package, and the files that the system makes up.
_LIBRARIES = (
    Path(sysconfig.get_path("stdlib")),
    Path(np.__file__).parents[1],
    Path(__file__).parents[1],
    Path("/proc"),
    Path("/sys"),
)
_digests: dict[str, tuple[tuple[int, ...], str]] = {}  # by path, with the file's size and times
_user_modules: set[str] = set()  # the names of the user's modules that plug-ins have imported


class FileRead(NamedTuple):
    """A file that a plug-in has opened, with a hash of its contents."""

    path: str  # absolute. "folder/*.txt" stands for the names of such files.
    digest: str | None  # None if the plug-in also writes it, so that it is none of its inputs


def digest_of(path: str) -> str:
    """A hash of a file's contents, or of the names that match a pattern. Empty if there is none."""
    file = Path(path)
    with suppress(OSError, ValueError):
        if file.stem == "*":
            names = sorted(each.name for each in file.parent.glob(file.name))
            return hashlib.sha256(repr(names).encode()).hexdigest()
        status = file.stat()
        if stat.S_ISREG(status.st_mode):
            stamp = status.st_size, status.st_mtime_ns, status.st_ctime_ns
            if path not in _digests or _digests[path][0] != stamp:
                with file.open("rb") as stream:
                    _digests[path] = stamp, hashlib.file_digest(stream, "sha256").hexdigest()
            return _digests[path][1]
    return ""


def files_have_changed(digests: Mapping[str, str]) -> bool:
    """Whether any of these files no longer has the hash that is given for it."""
    return any(digest_of(path) != digest for path, digest in digests.items())


@cache
def is_library(path: str) -> bool:
    """Whether a file belongs to Python, a package or the system, and so is not the user's."""
    file = Path(path)
    if {"site-packages", "dist-packages"}.intersection(file.parts):
        return True
    return any(file.is_relative_to(folder) for folder in _LIBRARIES)


class ReadListener:
    """Reports each file that Python opens for a plug-in. Only the examiner has one."""

    def __init__(self, report: Callable[[FileRead], None]) -> None:
        self._report = report
        self._seen: set[str] = set()
        self._listed: set[str] = set()
        sys.addaudithook(self._on_audit_event)

    def begin(self, plugin: str) -> None:
        """Start listening afresh, for the plug-in in this file, which is itself never reported."""
        self._seen, self._listed = {plugin}, set()

    def _on_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "sqlite3.connect", "os.listdir", "os.scandir"):
            return
        given = arguments[0] or "."
        if not self._seen or not isinstance(given, str | bytes | os.PathLike):
            return
        path = os.path.abspath(os.fsdecode(given))
        by_import = sys._getframe(1).f_code.co_filename.startswith("<frozen importlib")
        if is_library(path) or _is_library_loading():
            return
        if event in ("os.listdir", "os.scandir"):
            if not by_import:
                self._listed.add(path)
        elif event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            self._seen.add(path)
            self._report(FileRead(path, None))
        elif by_import and path.endswith(".pyc"):
            with suppress(ValueError):  # it has no source
                self._report_once(importlib.util.source_from_cache(path))
        else:
            self._report_once(path)
            if (folder := os.path.dirname(path)) in self._listed:
                self._report_once(os.path.join(folder, f"*{Path(path).suffix}"))

    def _report_once(self, path: str) -> None:
        if path not in self._seen and not is_library(path):
            self._seen.add(path)  # first, since taking its digest opens it again
            self._report(FileRead(path, digest_of(path)))


def _is_library_loading() -> bool:
    """Whether a package is being imported. What it reads then is not the user's data."""
    frame: Any = sys._getframe()
    while frame and frame.f_code.co_name != "<module>":
        if frame.f_globals.get("__name__") == "importlib.metadata":  # it searches all of sys.path
            return True
        frame = frame.f_back
    if not frame or frame.f_globals.get("__name__") == "__main__":
        return False
    return is_library(frame.f_code.co_filename)


@contextmanager
def tracking_imports() -> Iterator[None]:
    """Note the user's own modules that are imported meanwhile, for `forget_imports`."""
    count = len(sys.modules)
    try:
        yield
    finally:
        if len(sys.modules) > count:
            for name, module in list(sys.modules.items())[count:]:
                file = str(getattr(module, "__file__", ""))
                if os.path.isabs(file) and file.endswith(".py") and not is_library(file):
                    _user_modules.add(name)


def forget_imports() -> None:
    """Unload the user's modules, so that the next plug-in sees any edits to them."""
    while _user_modules:
        sys.modules.pop(_user_modules.pop(), None)
    importlib.invalidate_caches()
