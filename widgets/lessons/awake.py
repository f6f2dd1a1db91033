"""Keeping the screen awake during a class. Where the system offers no way, nothing happens."""

import os
import subprocess
import sys
from contextlib import suppress

_ES_CONTINUOUS, _ES_SYSTEM_AND_DISPLAY = 0x80000000, 0x00000003
_SERVICE, _PATH = "org.freedesktop.ScreenSaver", "/org/freedesktop/ScreenSaver"
_CONNECTION = "attention-explorer-awake"


class Awake:
    """Each way ends with this process at the latest, so a crash cannot leave the screen on."""

    def __init__(self) -> None:
        self.held = False
        self._caffeinate: subprocess.Popen[bytes] | None = None

    def hold(self, on: bool) -> None:
        if on == self.held:
            return
        self.held = on
        with suppress(OSError, ImportError):
            if sys.platform == "win32":
                import ctypes

                state = _ES_CONTINUOUS | (_ES_SYSTEM_AND_DISPLAY if on else 0)
                ctypes.windll.kernel32.SetThreadExecutionState(state)
            elif sys.platform == "darwin":
                if self._caffeinate:
                    self._caffeinate.terminate()
                    self._caffeinate.wait()
                command = ["caffeinate", "-di", "-w", str(os.getpid())]
                self._caffeinate = subprocess.Popen(command) if on else None
            elif address := os.environ.get("DBUS_SESSION_BUS_ADDRESS"):
                _inhibit(address, on)


def _inhibit(address: str, on: bool) -> None:
    """The desktop lifts an inhibition when the connection that asked for it closes."""
    from PySide6.QtDBus import QDBusConnection, QDBusMessage

    if on:
        message = QDBusMessage.createMethodCall(_SERVICE, _PATH, _SERVICE, "Inhibit")
        message.setArguments(["Attention Explorer", "Presenting"])
        QDBusConnection.connectToBus(address, _CONNECTION).send(message)
    else:
        QDBusConnection.disconnectFromBus(_CONNECTION)
