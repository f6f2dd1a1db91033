"""How far a long piece of work has got. Another thread of the worker reads it and reports it."""

from collections.abc import Generator, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Count = tuple[str, int, int]  # what is counted, how many are done, and of how many

# Long work, which pauses now and then: with the answer so far, or with None if it has none.
InParts = Generator[Item | None, None, Item]

_loops: dict[object, Count] = {}  # those under way, the outermost first


def counted(items: Sequence[Item], what: str) -> Iterator[Item]:
    loop = object()
    try:
        for done, item in enumerate(items):
            _loops[loop] = what, done, len(items)
            yield item
    finally:
        _loops.pop(loop, None)


def finished(work: InParts[Item]) -> Item:
    while True:
        try:
            next(work)
        except StopIteration as end:
            found: Item = end.value
            return found


def count_so_far() -> Count | None:
    """Of the outermost loop that has more than one round."""
    return next((count for count in list(_loops.values()) if count[2] > 1), None)
