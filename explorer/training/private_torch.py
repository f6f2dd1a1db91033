"""Torch's private calls make a step quicker, and any release may change them.

So each is tried on a small case before its first use. If that fails, public calls do its work.
"""

from collections.abc import Callable
from functools import cache

import torch

given_up: list[str] = []  # what this process does the slower way


def trial(name: str) -> Callable[[Callable[[], bool]], Callable[[], bool]]:
    """For a function that says whether a private call gives the right result. It runs once."""

    def decorate(works: Callable[[], bool]) -> Callable[[], bool]:
        @cache
        def tried() -> bool:
            try:
                if works():
                    return True
            except Exception:  # of whatever kind a changed interface raises
                pass
            given_up.append(name)
            return False

        return tried

    return decorate


def remark() -> str:
    """Tell the user which private calls of torch were given up; empty while none was."""
    if not given_up:
        return ""
    return (
        f"torch {torch.__version__} differs from the tested versions, so training uses only its "
        "public calls in places, and is slower. The results are as good."
    )
