import subprocess
import sys
from types import SimpleNamespace

import pytest

from explorer.system import libraries, machine
from explorer.system.machine import Machine

PYTHON = 3, 13, 1


@pytest.mark.parametrize(
    ("each", "words"),
    [
        (Machine("darwin", "x86_64", (14, 2), PYTHON), "Intel Mac"),
        (Machine("darwin", "arm64", (13, 6), PYTHON), "macOS 14"),
        (Machine("linux", "x86_64", (2, 17), PYTHON), "needs glibc 2.28"),
        (Machine("linux", "arm64", (2, 36), PYTHON), "needs glibc 2.39"),
        (Machine("linux", "x86_64", (), PYTHON), "another C library"),
        (Machine("linux", "32-bit", (2, 36), PYTHON), "64-bit"),
        (Machine("freebsd14", "x86_64", (), PYTHON), "freebsd14"),
    ],
)
def test_a_machine_that_cannot_work_is_told_why(each, words):
    assert words in each.why_unsupported


@pytest.mark.parametrize(
    ("each", "words"),
    [
        (Machine("win32", "arm64", (), PYTHON), "Windows on Arm"),
        (Machine("win32", "32-bit", (), PYTHON), "64-bit Python"),
        (Machine("darwin", "x86_64", (10, 16), PYTHON, is_emulated=True), "is for Intel"),
        (Machine("darwin", "arm64", (15,), (3, 9, 6)), "3.11 to 3.14, not 3.9.6"),
        (Machine("win32", "x86_64", (), (3, 15, 0)), "3.11 to 3.14, not 3.15.0"),
        (Machine("linux", "x86_64", (2, 31), (3, 14, 0)), "3.11 to 3.13"),
        (Machine("linux", "x86_64", (2, 40), PYTHON, is_usual_python=False), "free-threaded"),
    ],
)
def test_where_only_the_python_is_wrong_another_is_looked_for(each, words):
    assert each.why_unsupported == ""
    assert words in each.why_python_is_unsupported


def test_the_usual_machines_have_no_obstacle():
    for each in (
        Machine("win32", "x86_64", (), (3, 14, 2)),
        Machine("darwin", "arm64", (26, 0), (3, 11, 0)),
        Machine("linux", "x86_64", (2, 28), PYTHON),
        Machine("linux", "arm64", (2, 39), PYTHON),
    ):
        assert each.why_unsupported + each.why_python_is_unsupported == ""


def test_as_a_script_it_judges_the_python_that_runs_it():
    here = machine.this_machine()
    assert (here.system, here.processor in ("x86_64", "arm64")) == (sys.platform, True)
    ran = subprocess.run([sys.executable, "-I", machine.__file__], capture_output=True, text=True)
    assert ran.stderr.strip() == (here.why_unsupported or here.why_python_is_unsupported)
    assert bool(ran.returncode) == bool(ran.stderr)


@pytest.mark.parametrize(
    ("system", "manager", "advice"),
    [
        ("linux", "apt-get", "sudo apt-get install -y --no-install-recommends libxcb-cursor0"),
        ("linux", "dnf", "sudo dnf install -y 'libxcb-cursor.so.0()(64bit)'"),
        ("linux", "zypper", "sudo zypper install -y 'libxcb-cursor.so.0()(64bit)'"),
        ("linux", "pacman", "sudo pacman -S --needed --noconfirm xcb-util-cursor"),
        ("linux", "", "from your system's packages: libxcb-cursor.so.0"),
        ("darwin", "", "Installing the app again may mend it."),
        ("win32", "", "Installing the app again may mend it."),
    ],
)
def test_advice_on_qt_is_for_the_system_at_hand(monkeypatch, system, manager, advice):
    monkeypatch.setattr(libraries, "sys", SimpleNamespace(platform=system))
    monkeypatch.setattr(libraries, "shutil", SimpleNamespace(which=lambda name: name == manager))
    monkeypatch.setattr(libraries, "missing_libraries", lambda: ["libxcb-cursor.so.0"])
    assert libraries.advice_for_qt().endswith(advice)


def test_a_windows_without_the_cpp_runtime_is_told_where_it_is(monkeypatch):
    assert "Visual C++" not in libraries.advice_for_torch()
    monkeypatch.setattr(libraries, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(libraries, "VISUAL_CPP_LIBRARIES", ["no-such-library.dll"])
    assert "vc_redist.x64.exe" in libraries.advice_for_torch()
