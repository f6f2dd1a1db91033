import configparser
import json
import os
import plistlib
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

from explorer.spec.problems import BadInputError
from widgets.desktop import linux, mac, shortcut

ROOT = Path(__file__).parents[2]
posix = pytest.mark.skipif(sys.platform == "win32", reason="the entry runs a POSIX program")


@pytest.fixture
def python(tmp_path, monkeypatch):
    """A stand-in at an awkward path, which prints its arguments."""
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "home" / "data"))
    program = tmp_path / "Zoë's 100% $HOME" / "python"
    program.parent.mkdir()
    program.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    program.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(program))
    return program


@posix
def test_the_linux_entry_names_the_program_its_icon_and_recordings(python, tmp_path):
    parser = configparser.ConfigParser(interpolation=None)
    parser.read(linux.add())
    entry, data = parser["Desktop Entry"], tmp_path / "home" / "data"
    line = entry["Exec"].replace("\\\\", "\\").replace("%f", "a.attx").replace("%%", "%")
    assert subprocess.getoutput(line).splitlines() == ["-P", "-m", "widgets", "a.attx"]
    with Image.open(*data.rglob(f"{entry['Icon']}.png")) as icon:
        assert icon.size == (512, 512)
    (kind,) = ElementTree.parse(*data.glob("mime/packages/*.xml")).getroot()
    patterns = [glob.get("pattern") for glob in kind[-2:]]
    assert (f"{kind.get('type')};", patterns) == (entry["MimeType"], ["*.attx", "*.attc"])
    linux.remove()
    linux.remove()
    assert not list(data.rglob("*attention-explorer*.*"))


@posix
def test_the_mac_bundle_starts_the_program_and_claims_recordings(python):
    contents = mac.add() / "Contents"
    about = plistlib.loads((contents / "Info.plist").read_bytes())
    line = shlex.join([str(contents / "MacOS" / about["CFBundleExecutable"]), "a b.attx"])
    assert subprocess.getoutput(line).splitlines() == ["-P", "-m", "widgets", "a b.attx"]
    assert about["CFBundleDocumentTypes"][0]["CFBundleTypeExtensions"] == ["attx", "attc"]
    with Image.open(contents / "Resources" / about["CFBundleIconFile"]) as icon:
        assert icon.format == "ICNS"
    mac.remove()
    assert not contents.exists()


@pytest.mark.skipif(sys.platform != "win32", reason="needs Windows' shell and registry")
def test_the_windows_link_leads_to_python_and_recordings_open_with_it(tmp_path, monkeypatch):
    import winreg

    from PySide6.QtCore import QFileInfo

    from widgets.desktop import windows

    monkeypatch.setenv("APPDATA", str(tmp_path / "Zoë Ж"))
    monkeypatch.setattr(windows, "_CLASSES", classes := "Software\\AttentionExplorerTests\\")
    link, python = windows.add(), Path(sys.executable).with_name("pythonw.exe")
    assert Path(QFileInfo(str(link)).symLinkTarget()) == python
    assert "-P -m widgets".encode("utf-16-le") in link.read_bytes()

    def stored(key):
        return winreg.QueryValue(winreg.HKEY_CURRENT_USER, classes + key)

    assert stored(rf"{stored('.attx')}\shell\open\command") == f'"{python}" -P -m widgets "%1"'
    assert stored(".attc") == stored(".attx")
    with Image.open(stored(rf"{stored('.attx')}\DefaultIcon")) as icon:
        assert icon.format == "ICO"
    windows.remove()
    assert not link.exists()
    winreg.DeleteKey(winreg.HKEY_CURRENT_USER, classes[:-1])  # which fails unless it is empty


def test_qt_knows_the_menu_entry_and_the_files_that_a_mac_would_send_again(tmp_path):
    """Qt drops a file-open event at the start if the file is among its arguments."""
    (launcher := tmp_path / "launcher").write_text(
        f"import json, sys; sys.path.insert(0, {str(ROOT)!r})\n"
        "from widgets.kit.application import application\n"
        "print(json.dumps([application().desktopFileName(), application().arguments()]))"
    )
    command = [sys.executable, str(launcher), "a.toml", "--plugin", "mine.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    entry, arguments = json.loads(done.stdout)
    assert f"{entry}.desktop" == linux._files()[0].name
    assert {str(launcher), "a.toml", str(tmp_path / "a.toml"), "mine.py"} <= set(arguments)


def test_no_entry_is_made_for_a_checkout_that_is_not_installed(monkeypatch):
    monkeypatch.setattr(shortcut, "distributions", lambda name: [])
    monkeypatch.setattr(shortcut.system, "add", pytest.fail)
    with pytest.raises(BadInputError, match="scripts/run shortcut"):
        shortcut.run()


def test_a_double_click_on_a_damaged_recording_says_so_in_a_box(tmp_path):
    (tmp_path / "talk.attx").write_text("half a download")
    script = (
        "import ctypes, runpy, sys, widgets.command_line\n"
        "if sys.platform == 'win32':\n"
        "    ctypes.windll.user32.MessageBoxW = lambda _, text, *rest: print(text)\n"
        "else:\n"
        "    import explorer.files.sources\n"
        "    from PySide6.QtWidgets import QMessageBox\n"
        "    QMessageBox.exec = lambda box: print(box.text())\n"
        "runpy.run_module('widgets', run_name='__main__')\n"
    )
    command, variables = [sys.executable, "-c", script, "talk.attx"], {"PYTHONPATH": str(ROOT)}
    ran = subprocess.run(command, cwd=tmp_path, env=os.environ | variables, capture_output=True)
    assert ran.returncode == 2
    assert b"talk.attx: " in ran.stdout
