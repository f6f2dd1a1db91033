"""How far a long piece of work has got. Another thread of the worker reads it and reports it."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Count = tuple[str, int, int]  # what is counted, how many are done, and of how many

# Long work, which pauses now and then: with a function that gives the answer so far, or with None
# if it has none. What the function gives may change when the work goes on.
InParts = Generator[Callable[[], Item] | None, None, Item]


class Progress:
    """The loops of one piece of work, which may take turns with other pieces."""

    def __init__(self) -> None:
        self.loops: dict[object, Count] = {}  # those under way, the outermost first
        self.rounds = 0  # of all its loops so far. While this grows, the work is not stuck.

    @property
    def count(self) -> Count | None:
        """The progress of the outermost loop that has more than one round."""
        return next((count for count in list(self.loops.values()) if count[2] > 1), None)

    @contextmanager
    def counting(self) -> Iterator[None]:
        """The `counted` loops that begin meanwhile are this work's."""
        before = _counting.set(self)
        try:
            yield
        finally:
            _counting.reset(before)


_counting: ContextVar[Progress | None] = ContextVar("counting", default=None)


def counted(items: Sequence[Item], what: str) -> Iterator[Item]:
    """The items, noted as progress such as "writing token 3 of 20"."""
    progress, loop = _counting.get() or Progress(), object()
    try:
        for done, item in enumerate(items):
            progress.loops[loop] = what, done, len(items)
            progress.rounds += 1
            yield item
    finally:
        progress.loops.pop(loop, None)


def finished(work: InParts[Item]) -> Item:
    """Do long work without a pause, and return its result."""
    while True:
        try:
            next(work)
        except StopIteration as end:
            result: Item = end.value
            return result
