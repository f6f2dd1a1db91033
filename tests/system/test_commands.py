"""The command line in a process of its own, as a shell starts it."""

import os
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from explorer.system import VERSION

MAIN = [sys.executable, str(Path(__file__).parents[2] / "main.py")]


def run(*arguments, **variables):
    ran = subprocess.run([*MAIN, *arguments], env=os.environ | variables, capture_output=True)
    return ran.returncode, ran.stdout.decode(), ran.stderr.decode()


def test_the_version_is_printed():
    status, out, _ = run("--version")
    assert (status, out.split()) == (0, ["attention-explorer", VERSION])


def test_the_doctor_lists_versions_and_finds_a_sound_machine_sound():
    status, out, _ = run("doctor")
    assert (status, out.count(" works: ")) == (0, 3), out
    assert re.search(rf"torch +{re.escape(version('torch'))}", out)
    assert "differs" not in out


def test_the_doctor_names_each_fault_with_its_advice(tmp_path):
    for name in ("torch", "PySide6"):
        (tmp_path / f"{name}.py").write_text(f"raise ImportError('no library for {name}')")
    home = tmp_path / "torch.py" / "home"
    status, out, err = run("doctor", PYTHONPATH=str(tmp_path), ATTENTION_EXPLORER_HOME=str(home))
    assert (status, out.count("FAILS"), err) == (1, 3, ""), out
    assert "no library for torch. Installing the app again" in out
    assert "no library for PySide6" in out
    assert "ATTENTION_EXPLORER_HOME" in out


def test_redirected_output_keeps_every_letter(tmp_path):
    assert "Łucja 李 √−" in run("train", str(tmp_path / "Łucja 李 √−.toml"))[2]


@pytest.mark.parametrize("line", ["list", "--version"])
def test_a_reader_that_has_gone_causes_no_traceback(line):
    reader, writer = os.pipe()
    os.close(reader)
    ran = subprocess.run([*MAIN, line], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (ran.returncode, ran.stderr) == (1, b"")


@pytest.mark.skipif(sys.platform != "win32", reason="only there does Qt use the system's ICU")
def test_another_icu_on_the_path_does_not_shadow_the_one_that_qt_needs(tmp_path):
    (tmp_path / "icuuc.dll").write_bytes(Path(sys.base_prefix, "vcruntime140.dll").read_bytes())
    for imports, shadowed in (("widgets, PySide6.QtCore", False), ("PySide6.QtCore", True)):
        script = (
            f"import _winapi, ctypes, os; os.add_dll_directory({str(tmp_path)!r})\n"
            f"import {imports}\n"
            "print(_winapi.GetModuleFileName(ctypes.WinDLL('icuuc.dll')._handle))"
        )
        command = [sys.executable, "-c", script]
        ran = subprocess.run(command, cwd=Path(MAIN[1]).parent, capture_output=True, text=True)
        # With the wrong library Windows fails the import, and Wine lets it pass.
        assert ("system32" not in ran.stdout.lower()) == shadowed
