"""An unexpected error goes to a log and to a quiet notice. The app carries on."""

import logging
import sys
import traceback
from contextlib import closing, suppress
from functools import partial
from logging.handlers import RotatingFileHandler
from types import TracebackType

from PySide6.QtCore import QTimer

from explorer.home import home
from widgets.kit.overlays import Notice

_LOG_BYTES = 1_000_000


class FaultReporter:
    """Install it as `sys.excepthook`, which is where Qt sends errors from slots."""

    def __init__(self, notice: Notice) -> None:
        self.notice = notice
        self._seen: set[str] = set()

    def __call__(
        self, kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        place = "".join(traceback.format_tb(trace))
        if place in self._seen:  # an error in drawing comes again with every frame
            return
        self._seen.add(place)
        details = "".join(traceback.format_exception(kind, error, trace))
        print(details, file=sys.stderr)
        with suppress(OSError):
            home().mkdir(parents=True, exist_ok=True)
            log = RotatingFileHandler(home() / "errors.log", "a", _LOG_BYTES, 1, "utf-8")
            with closing(log):
                log.setFormatter(logging.Formatter("%(asctime)s\n%(message)s"))
                log.handle(logging.makeLogRecord({"msg": details}))
        with suppress(RuntimeError):  # the window has already gone
            # Not at once: the error may have come in the middle of painting.
            QTimer.singleShot(0, self.notice, partial(self.notice.fault, details))
