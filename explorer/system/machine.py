"""Whether torch and Qt publish the tested versions for a machine and a Python.

Run as a script, it prints what is wrong with the Python that runs it, and fails if anything is.
"""

from __future__ import annotations

import platform
import re
import sys
import sysconfig
from typing import NamedTuple

OLDEST_PYTHON = 11  # the number after "3."
_UV_ADVICE = "The uv line in the README"


class Machine(NamedTuple):
    """An operating system, a processor and a Python, which decide what can be installed."""

    system: str  # as in `sys.platform`
    processor: str  # the one that this Python was built for: "x86_64", "arm64" or another
    release: tuple[int, ...]  # of macOS, or of glibc; empty for neither
    python: tuple[int, ...]
    is_emulated: bool = False  # an Intel Python on Apple silicon
    is_usual_python: bool = True  # CPython with its global lock

    @property
    def newest_python(self) -> int:
        """The highest 3.x that works here. An older glibc gets an older Qt, for older Pythons."""
        return 13 if self.system == "linux" and self.release < (2, 34) else 14

    @property
    def why_unsupported(self) -> str:
        """Why no Python can run the tested versions here; empty if one can."""
        if self.system == "darwin":
            if self.processor != "arm64" and not self.is_emulated:
                return (
                    "It cannot run on an Intel Mac: torch is no longer built for one. "
                    "A lesson's handout opens in any browser."
                )
            if self.release < (14,) and not self.is_emulated:  # which is told an older number
                return f"The tested torch needs macOS 14. {_UV_ADVICE} takes an older one."
        elif self.system == "linux":
            least = {"x86_64": (2, 28), "arm64": (2, 39)}.get(self.processor)
            if not least:
                return f"torch is built for 64-bit x86 and Arm, and this is {self.processor}."
            if self.release < least:
                found = f"glibc {_dotted(self.release)}" if self.release else "another C library"
                return f"Qt needs glibc {_dotted(least)} here, and this Linux has {found}."
        elif self.system != "win32":
            return f"torch is built for Windows, macOS and Linux, and this is {self.system}."
        return ""

    @property
    def why_python_is_unsupported(self) -> str:
        """Why this Python cannot run the app, though another might; empty if it can."""
        if self.system == "win32" and self.processor == "arm64":
            return (
                "pip has no torch for Windows on Arm. Windows 11 can emulate the x64 one: "
                "use the portable zip, or Python's 64-bit installer in place of its ARM64 one."
            )
        if self.system == "win32" and self.processor != "x86_64":
            return "It needs a 64-bit Python, and this one has 32 bits."
        if self.is_emulated:
            return (
                f"This Python is for Intel, and torch only for Apple silicon. {_UV_ADVICE} works."
            )
        if not (3, OLDEST_PYTHON) <= self.python[:2] <= (3, self.newest_python):
            return (
                f"The tested versions need Python 3.{OLDEST_PYTHON} to 3.{self.newest_python}, "
                f"not {_dotted(self.python)}. {_UV_ADVICE} fetches one."
            )
        if not self.is_usual_python:
            return (
                f"Qt needs the usual Python, not a free-threaded one or PyPy. {_UV_ADVICE} works."
            )
        return ""


def this_machine() -> Machine:
    """Describe the machine and the Python that run this code."""
    # On Windows, `platform.machine` gives the processor even when Python is emulated.
    name = sysconfig.get_platform()[4:] if sys.platform == "win32" else platform.machine()
    processor = {"amd64": "x86_64", "aarch64": "arm64"}.get(name, name)
    if sys.maxsize < 2**32:
        processor = "32-bit"
    library, version = platform.libc_ver() if sys.platform == "linux" else ("", "")
    release = version if library == "glibc" else platform.mac_ver()[0]
    return Machine(
        sys.platform,
        processor,
        tuple(map(int, re.findall(r"\d+", release))),
        sys.version_info[:3],
        sys.platform == "darwin" and processor != "arm64" and "ARM64" in platform.version(),
        sys.implementation.name == "cpython" and not sysconfig.get_config_var("Py_GIL_DISABLED"),
    )


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


if __name__ == "__main__":
    sys.exit(this_machine().why_unsupported or this_machine().why_python_is_unsupported or None)
