"""Keeping the screen awake during a class. Where the system offers no way, nothing happens."""

from contextlib import ExitStack


class KeepAwake:
    def __init__(self) -> None:
        self.held = False
        self._holding = ExitStack()

    def hold(self, on: bool) -> None:
        self._holding.close()
        self.held = on
        if on:
            from wakepy import keep  # not at the top, where every launch would wait for it

            self._holding.enter_context(keep.presenting(on_fail="pass"))
