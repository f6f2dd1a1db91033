"""While a figure is exported, widgets draw shapes instead of the pixels that they cache."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QWidget

_exporting = ContextVar("exporting", default=False)


def drawing_vectors() -> bool:
    return _exporting.get()


def blank_layer(widget: QWidget) -> QPixmap:
    """A clear pixmap to cache drawing in, as sharp as the widget's screen."""
    layer = QPixmap(widget.size() * widget.devicePixelRatioF())
    layer.setDevicePixelRatio(widget.devicePixelRatioF())
    layer.fill(Qt.GlobalColor.transparent)
    return layer


@contextmanager
def as_vectors() -> Iterator[None]:
    token = _exporting.set(True)
    try:
        yield
    finally:
        _exporting.reset(token)
