"""The menu entry on Windows: a link in the Start menu, and the user's own part of the registry."""

import ctypes
import os
import sys
import uuid
from contextlib import suppress
from pathlib import Path

from explorer.home import home
from widgets.desktop.entry import ARGUMENTS, DOCUMENT, SUFFIXES, SUMMARY, TITLE, write_icon
from widgets.kit.application import NAME

assert sys.platform == "win32"
import winreg  # noqa: E402

_CLASSES = "Software\\Classes\\"
_TYPE = "AttentionExplorer.Recording"
_KEYS = (rf"{_TYPE}\shell\open\command", rf"{_TYPE}\DefaultIcon", _TYPE, *SUFFIXES)
_SHELL_LINK, _I_SHELL_LINK, _I_PERSIST_FILE = (
    uuid.UUID(f"{number:08x}-0000-0000-c000-000000000046").bytes_le
    for number in (0x21401, 0x214F9, 0x10B)
)
_I_PROPERTY_STORE = uuid.UUID("886d8eeb-8cf2-4446-8d02-cdba1dbdcf99").bytes_le
_APP_ID_KEY = uuid.UUID("9f4c2855-9f79-4b39-a8d0-e1d42de1d5f3").bytes_le + (5).to_bytes(4, "little")
_WIDE_STRING = 31  # VT_LPWSTR
# Places in those interfaces' tables of methods.
_QUERY, _RELEASE, _SAVE, _DESCRIPTION, _ARGUMENTS, _ICON, _PATH = 0, 2, 6, 7, 11, 17, 20
_SET_VALUE, _COMMIT = 6, 7


class _TextProperty(ctypes.Structure):
    """A PROPVARIANT that holds a string."""

    _fields_ = (
        ("kind", ctypes.c_ushort),
        ("reserved", ctypes.c_ushort * 3),
        ("text", ctypes.c_wchar_p),
        ("unused", ctypes.c_void_p),
    )


def _link() -> Path:
    return Path(os.environ["APPDATA"], r"Microsoft\Windows\Start Menu\Programs", f"{TITLE}.lnk")


def add() -> Path:
    python = Path(sys.executable).with_name("pythonw.exe")  # which opens no console
    write_icon(icon := home().absolute() / "icon.ico")
    _link().parent.mkdir(parents=True, exist_ok=True)
    _write_link(_link(), python, icon)
    command = f'"{python}" {" ".join(ARGUMENTS)} "%1"'
    values = (command, str(icon), DOCUMENT, *(_TYPE for _ in SUFFIXES))
    for key, value in zip(_KEYS, values, strict=True):
        winreg.SetValue(winreg.HKEY_CURRENT_USER, _CLASSES + key, winreg.REG_SZ, value)
    _tell_the_desktop()
    return _link()


def remove() -> None:
    _link().unlink(missing_ok=True)
    (home() / "icon.ico").unlink(missing_ok=True)
    for key in (_KEYS[0], rf"{_TYPE}\shell\open", rf"{_TYPE}\shell", *_KEYS[1:]):
        with suppress(FileNotFoundError):
            winreg.DeleteKey(winreg.HKEY_CURRENT_USER, _CLASSES + key)
    _tell_the_desktop()


def _tell_the_desktop() -> None:
    ctypes.windll.shell32.SHChangeNotify(0x08000000, 0, None, None)  # "associations changed"


def _call(interface: ctypes.c_void_p, place: int, *arguments: object) -> None:
    """A COM method. A failure raises `OSError`."""
    table = ctypes.cast(interface, ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p))).contents
    kinds = [ctypes.c_void_p] * (1 + len(arguments))
    ctypes.WINFUNCTYPE(ctypes.HRESULT, *kinds)(table[place])(interface, *arguments)


def _set_app_id(link: ctypes.c_void_p) -> None:
    """The running window has the same one, so the taskbar pins this link and not Python."""
    store = ctypes.c_void_p()
    _call(link, _QUERY, _I_PROPERTY_STORE, ctypes.byref(store))
    _call(store, _SET_VALUE, _APP_ID_KEY, ctypes.byref(_TextProperty(_WIDE_STRING, text=NAME)))
    _call(store, _COMMIT)
    _call(store, _RELEASE)


def _write_link(path: Path, program: Path, icon: Path) -> None:
    link, file, com = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.oledll.ole32
    com.CoInitialize(None)
    com.CoCreateInstance(_SHELL_LINK, None, 1, _I_SHELL_LINK, ctypes.byref(link))
    _call(link, _PATH, str(program))
    _call(link, _ARGUMENTS, " ".join(ARGUMENTS))
    _call(link, _DESCRIPTION, SUMMARY)
    _call(link, _ICON, str(icon), 0)
    _set_app_id(link)
    _call(link, _QUERY, _I_PERSIST_FILE, ctypes.byref(file))
    _call(file, _SAVE, str(path), 1)
    for interface in (file, link):
        _call(interface, _RELEASE)
