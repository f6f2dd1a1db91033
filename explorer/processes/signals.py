"""Holding back Ctrl+C where an interrupt would do harm: while Qt loads, or before a save."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

ENDINGS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def signals_held() -> Iterator[list[int]]:
    """Lists the signals that arrive. One that is still in the list at the end is raised then."""
    received: list[int] = []
    before = [signal.signal(each, lambda number, _: received.append(number)) for each in ENDINGS]
    try:
        yield received
    finally:
        for each, handler in zip(ENDINGS, before, strict=True):
            signal.signal(each, handler)
        if received:
            signal.raise_signal(received[0])
