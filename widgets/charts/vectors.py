"""While a figure is exported, widgets draw shapes instead of the pixels that they cache."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_exporting = ContextVar("exporting", default=False)


def drawing_vectors() -> bool:
    return _exporting.get()


@contextmanager
def as_vectors() -> Iterator[None]:
    token = _exporting.set(True)
    try:
        yield
    finally:
        _exporting.reset(token)
