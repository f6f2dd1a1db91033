"""What pip cannot install and a bare Linux lacks: Qt's libraries, a font, venv, a browser."""

from __future__ import annotations

import ctypes
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

# Debian's package for each library. Systems with RPM install a library by its own name.
LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
}
FONT_FOLDERS = ("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts")
_APT = ["apt-get", "install", "-y", "--no-install-recommends"]


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def succeeds(command: Sequence[str], *, quiet: bool = False, cwd: Path | None = None) -> bool:
    """Run a command with its output on stderr, since stdout is for the app's results."""
    output = subprocess.DEVNULL if quiet else 2
    try:
        status = subprocess.call(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, cwd=cwd
        )
    except OSError:
        return False
    return status == 0


def provide_for_qt() -> bool:
    """True if the window has all that it needs. Commands without a window work regardless."""
    if sys.platform != "linux":
        return True
    if command := _install_command(_missing_libraries(), font=not _has_font("Inter*")):
        _install(command)
    missing, has_font = _missing_libraries(), _has_font("*")
    if not missing and has_font:
        return True
    if command := _install_command(missing, font=not has_font):
        say(f"The window needs some system packages. Install them with:\n  {_line(command)}")
    else:
        needs = missing if has_font else [*missing, "a font"]
        say(f"The window needs these from your system's packages: {', '.join(needs)}")
    return False


def provide_browser() -> None:
    """For the handout's tests, which are skipped where there is none."""
    if sys.platform == "linux" and not shutil.which("chromium") and shutil.which("apt-get"):
        _install([*_APT, "chromium"])


def provide_venv(python: str) -> None:
    """Debian and Ubuntu ship Python without the part that makes virtual environments."""
    command = [*_APT, f"{Path(python).resolve().name}-venv"]
    if shutil.which("apt-get") and not _install(command):
        sys.exit(f"This Python cannot make a virtual environment. Add that:\n  {_line(command)}")


def _missing_libraries() -> list[str]:
    missing = []
    for name in LIBRARIES:
        try:
            ctypes.CDLL(name)
        except OSError:
            missing.append(name)
    return missing


def _has_font(name: str) -> bool:
    folders = (Path(os.path.expanduser(folder)) for folder in FONT_FOLDERS)
    return any(any(folder.rglob(f"{name}.[ot]t[fc]")) for folder in folders)


def _install_command(libraries: Sequence[str], *, font: bool) -> list[str]:
    """Empty if nothing is wanted, or the system's package manager is not one of these."""
    if not libraries and not font:
        return []
    if shutil.which("apt-get"):
        return [*_APT, *(LIBRARIES[name] for name in libraries), *["fonts-inter"] * font]
    if shutil.which("dnf"):
        provided = (f"{name}()(64bit)" for name in libraries)
        return ["dnf", "install", "-y", *provided, *["rsms-inter-fonts"] * font]
    return []


def _line(command: Sequence[str]) -> str:
    refresh = "sudo apt-get update && " if command[0] == "apt-get" else ""
    return f"{refresh}sudo {shlex.join(command)}"


def _install(command: Sequence[str]) -> bool:
    """Only with a right that the user already has: no password is ever asked for."""
    if sys.platform == "win32":
        return False
    prefix = [] if os.geteuid() == 0 else ["sudo", "-n"]
    if prefix and not succeeds([*prefix, "true"], quiet=True):
        return False
    say(f"Installing system packages: {shlex.join(command)}")
    prefix += ["env", "DEBIAN_FRONTEND=noninteractive"]
    if command[0] == "apt-get":
        succeeds([*prefix, "apt-get", "update", "-q"])
    return succeeds([*prefix, *command])
