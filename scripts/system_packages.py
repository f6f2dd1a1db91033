"""Installing what pip cannot and a bare Linux lacks: Qt's libraries, a font, venv, a browser."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from explorer.system import libraries
from explorer.system.libraries import APT_INSTALL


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


def install_qt_requirements() -> bool:
    """Install the libraries and the font that the window needs. Returns whether it has them all."""
    if sys.platform != "linux":
        return True
    wants_font = not libraries.has_font()
    if command := libraries.install_command(libraries.missing_libraries(), font=wants_font):
        _install(command)
    missing, has_font = libraries.missing_libraries(), libraries.has_font()
    if missing or not has_font:
        say(libraries.how_to_install(missing, font=not has_font))
    return has_font and not missing


def install_browser() -> None:
    """Install Chromium for the handout's tests, which are skipped where there is none."""
    if sys.platform == "linux" and not shutil.which("chromium") and shutil.which("apt-get"):
        _install([*APT_INSTALL, "chromium"])


def install_venv(python: str) -> None:
    """Install the venv module, which Debian and Ubuntu leave out of their Python."""
    command = [*APT_INSTALL, f"{Path(python).resolve().name}-venv"]
    if shutil.which("apt-get") and not _install(command):
        line = libraries.sudo_command_line(command)
        sys.exit(f"This Python cannot make a virtual environment. Add that:\n  {line}")


def _install(command: Sequence[str]) -> bool:
    """Run an install command, if the user may do so without a password. Returns if it worked."""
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
