"""The libraries that pip cannot install, and what to do about one that is missing."""

from __future__ import annotations

import ctypes
import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

# Those that Qt needs on Linux, with Debian's and Arch's package. RPM finds one by its own name.
QT_LIBRARIES = {
    "libEGL.so.1": ("libegl1", "libglvnd"),
    "libGL.so.1": ("libgl1", "libglvnd"),
    "libdbus-1.so.3": ("libdbus-1-3", "dbus"),
    "libfontconfig.so.1": ("libfontconfig1", "fontconfig"),
    "libglib-2.0.so.0": ("libglib2.0-0", "glib2"),
    "libxkbcommon.so.0": ("libxkbcommon0", "libxkbcommon"),
    "libxkbcommon-x11.so.0": ("libxkbcommon-x11-0", "libxkbcommon-x11"),
    "libxcb-cursor.so.0": ("libxcb-cursor0", "xcb-util-cursor"),
    "libxcb-icccm.so.4": ("libxcb-icccm4", "xcb-util-wm"),
    "libxcb-keysyms.so.1": ("libxcb-keysyms1", "xcb-util-keysyms"),
    "libxcb-shape.so.0": ("libxcb-shape0", "libxcb"),
}
VISUAL_CPP_LIBRARIES = (
    "vcruntime140.dll",
    "vcruntime140_1.dll",
    "msvcp140.dll",
)  # which torch needs
APT_INSTALL = ["apt-get", "install", "-y", "--no-install-recommends"]
_FONT_FOLDERS = ("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts")
_REINSTALL_ADVICE = "Installing the app again may mend it."


def missing_libraries(names: Sequence[str] = tuple(QT_LIBRARIES)) -> list[str]:
    """Those of the named shared libraries that cannot be loaded."""
    absent = []
    for name in names:
        try:
            ctypes.CDLL(name)
        except OSError:
            absent.append(name)
    return absent


def has_font() -> bool:
    """Whether Linux has a font. The app carries one, but Qt needs another to fall back on."""
    folders = (Path(os.path.expanduser(folder)) for folder in _FONT_FOLDERS)
    return any(any(folder.rglob("*.[ot]t[fc]")) for folder in folders)


def install_command(libraries: Sequence[str], *, font: bool = False) -> list[str]:
    """The Linux command that installs these libraries, and the Inter font if `font` is set.

    Empty if nothing is wanted, or the package manager is unknown.
    """
    if not libraries and not font:
        return []
    debian, arch = ([QT_LIBRARIES[name][column] for name in libraries] for column in (0, 1))
    rpm = [f"{name}()(64bit)" for name in libraries]
    for command, packages, inter in (
        (APT_INSTALL, debian, "fonts-inter"),
        (["dnf", "install", "-y"], rpm, "rsms-inter-fonts"),
        (["zypper", "install", "-y"], rpm, "inter-fonts"),
        (["pacman", "-S", "--needed", "--noconfirm"], arch, "inter-font"),
    ):
        if shutil.which(command[0]):
            wanted = [*packages, inter] if font else packages
            return [*command, *dict.fromkeys(wanted)]
    return []


def sudo_command_line(command: Sequence[str]) -> str:
    """An install command as the user would type it, with sudo."""
    refresh = "sudo apt-get update && " if command[0] == "apt-get" else ""
    return f"{refresh}sudo {shlex.join(command)}"


def how_to_install(libraries: Sequence[str], *, font: bool = False) -> str:
    """A message that tells the user how to install the missing libraries or font."""
    if command := install_command(libraries, font=font):
        line = sudo_command_line(command)
        return f"The window needs some system packages. Install them with:\n  {line}"
    needs = ", ".join([*libraries, "a font"] if font else libraries)
    return f"The window needs these from your system's packages: {needs}"


def advice_for_qt() -> str:
    """What to tell the user when Qt does not load, or cannot open the display."""
    if sys.platform != "linux":
        return _REINSTALL_ADVICE
    if absent := missing_libraries():
        return how_to_install(absent)
    return "Its libraries are all there. Check DISPLAY, WAYLAND_DISPLAY and QT_QPA_PLATFORM."


def advice_for_torch() -> str:
    """What to tell the user when torch does not load."""
    if sys.platform == "win32" and missing_libraries(VISUAL_CPP_LIBRARIES):
        return (
            "Microsoft's Visual C++ runtime is missing. Install it from "
            "https://aka.ms/vs/17/release/vc_redist.x64.exe, or use the portable zip, which has it."
        )
    return _REINSTALL_ADVICE
