"""Curves that grow smoothly, although frames arrive only at stops."""

import math
import time

TICK_MILLISECONDS = 20
_LONGEST_WAIT = 2.0  # seconds without a new step, after which the curves rest


class Glide:
    """How far growing curves are drawn. The tip closes in on the newest step."""

    def __init__(self) -> None:
        self.tip: float | None = None
        self._goal: float | None = None
        self._arrived = self._moved = 0.0
        self._interval = 0.2  # between the last two steps, in seconds

    def aim(self, step: float | None, *, smoothly: bool) -> bool:
        """Returns whether the tip glides there. If not, it has jumped."""
        now = time.perf_counter()
        if now - self._moved > 0.1:  # it has been at rest
            self._moved = now
        if step != self._goal:
            self._interval, self._arrived = min(0.6, max(0.01, now - self._arrived)), now
        self._goal = step
        glides = smoothly and self.tip is not None and step is not None and step >= self.tip
        if not glides:
            self.tip = step
        return glides

    def move_on(self, *, smoothly: bool = True) -> bool:
        """One tick. Returns whether more are needed."""
        now = time.perf_counter()
        is_late = now > self._arrived + _LONGEST_WAIT
        if self.tip is None or self._goal is None or is_late or not smoothly:
            self.tip = self._goal
            return False
        self.tip += (self._goal - self.tip) * (
            1 - math.exp(-2 * (now - self._moved) / self._interval)
        )
        self._moved = now
        return True
