"""The steps at which every run is measured: its stops.

They thin out as training goes on, and do not depend on how long it will last.
"""

from bisect import bisect_left, bisect_right

from explorer.spec import limits

_SPACING = (
    (0, 200, 5),
    (200, 400, 10),
    (400, 1000, 20),
    (1000, 3000, 50),
    (3000, 10_000, 100),
    (10_000, 100_000, 500),
    (100_000, 2 * limits.STEPS, 5000),
)
STOPS = tuple(step for span in _SPACING for step in range(*span))
_RANKS = {step: rank for rank, step in enumerate(STOPS)}


def is_stop(step: int) -> bool:
    return step in _RANKS


def stop_after(step: int, count: int = 1) -> int:
    return STOPS[bisect_right(STOPS, step) + count - 1]


def stops_before(step: int) -> int:
    return bisect_left(STOPS, step)


def permanence(step: int) -> int:
    """Snapshots with less of this are dropped first, so thinned runs keep the same steps."""
    rank = _RANKS.get(step)
    if rank is None:
        return 0
    return (rank & -rank).bit_length() if rank else 64
