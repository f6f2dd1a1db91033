"""Noticing that another program has changed the open experiment's files."""

import os
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer, Signal

_QUIET_MILLISECONDS = 250  # an editor may save in several moves


class FileWatch(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._paths: list[Path] = []
        self._timer = QTimer(self, singleShot=True, interval=_QUIET_MILLISECONDS)
        self._timer.timeout.connect(self._report)
        self._watcher = QFileSystemWatcher(self)
        self._watcher.fileChanged.connect(self.look_soon)
        self._watcher.directoryChanged.connect(self._look_for_missing)

    def set_paths(self, paths: list[Path]) -> None:
        if paths != self._paths:
            self._paths = paths
            self._attach()

    def look_soon(self) -> None:
        self._timer.start()

    def stop(self) -> None:
        self.set_paths([])
        self._timer.stop()

    def _attach(self) -> None:
        """Many editors replace a file, which ends its watch. Its folder tells when it is back."""
        if watched := self._watcher.files() + self._watcher.directories():
            self._watcher.removePaths(watched)
        wanted = {str(each) for path in self._paths for each in (path, path.parent)}
        if existing := list(filter(os.path.exists, wanted)):
            self._watcher.addPaths(existing)

    def _look_for_missing(self) -> None:
        if set(self._paths) - set(map(Path, self._watcher.files())):
            self.look_soon()

    def _report(self) -> None:
        self._attach()
        self.changed.emit()
