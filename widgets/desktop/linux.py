"""The menu entry on Linux, by the freedesktop.org specifications."""

import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from platformdirs.unix import Unix

from widgets.desktop.entry import (
    ARGUMENTS,
    DOCUMENT,
    SUFFIXES,
    SUMMARY,
    TITLE,
    write_file,
    write_icon,
)
from widgets.kit.application import NAME

_TYPE = f"application/x-{NAME}-recording"
_GLOBS = "".join(f'<glob pattern="*{suffix}"/>' for suffix in SUFFIXES)
_TYPE_FILE = f"""<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="{_TYPE}">
    <comment>{DOCUMENT}</comment>
    <icon name="{NAME}"/>
    {_GLOBS}
  </mime-type>
</mime-info>
"""


def _files() -> tuple[Path, Path, Path]:
    data = Unix().user_data_path
    return (
        data / "applications" / f"{NAME}.desktop",
        data / "mime" / "packages" / f"{NAME}.xml",
        data / "icons" / "hicolor" / "512x512" / "apps" / f"{NAME}.png",
    )


def add() -> Path:
    entry, type_file, icon = _files()
    keys = {
        "Type": "Application",
        "Name": TITLE,
        "Comment": SUMMARY,
        "Exec": " ".join([_quoted(sys.executable), *ARGUMENTS, "%f"]),
        "Icon": NAME,
        "Categories": "Education;",
        "MimeType": f"{_TYPE};",
        "StartupWMClass": NAME,
    }
    lines = ["[Desktop Entry]", *(f"{key}={value}" for key, value in keys.items()), ""]
    write_icon(icon)
    write_file(type_file, _TYPE_FILE.encode())
    write_file(entry, os.fsencode("\n".join(lines)))
    _tell_the_desktop()
    return entry


def remove() -> None:
    for file in _files():
        file.unlink(missing_ok=True)
    _tell_the_desktop()


def _quoted(argument: str) -> str:
    """Escaped twice: as an argument of Exec, and then as a value of the file."""
    escaped = re.sub(r'["`$\\]', r"\\\g<0>", argument)
    return '"' + escaped.replace("\\", "\\\\").replace("%", "%%") + '"'


def _tell_the_desktop() -> None:
    entry, type_file, _ = _files()
    folders = {
        "update-desktop-database": entry.parent,
        "update-mime-database": type_file.parents[1],
    }
    for tool, folder in folders.items():
        with suppress(FileNotFoundError):  # a system without these tools has no such lists
            subprocess.run([tool, folder], capture_output=True, check=False)
