"""A user's own reward, from a plug-in: its spec, and calling it on one sample."""

import inspect
import math
import sys
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import Any

from explorer.plugins.definition import Definition
from explorer.plugins.own_spec import OwnSpec
from explorer.plugins.running import PluginError, load_plugin, running_plugin, seeded
from explorer.spec.rewards import RewardSpec
from explorer.spec.shortening import shortened

_LARGEST = 1e30  # the squares of larger rewards could overflow when they are standardised


class OwnRewardSpec(OwnSpec, RewardSpec):
    """Each plug-in's reward has a subclass."""

    def examine(self) -> None:
        """Only to learn which files it reads. A fault is left for its runs, and stops no other."""
        self.findings_at((0, 0))


def own_reward(
    definition: Definition, text: str, prompt: str, answer: str | None, seed: int
) -> float:
    """Raises `PluginError`, with the line and the sample, unless the code gives a finite number."""
    function = load_plugin(definition)
    sample = f"on the sample {shortened(text, 40)!r}"

    def call() -> Any:
        named = inspect.signature(function).parameters
        extra = {name: x for name, x in (("prompt", prompt), ("answer", answer)) if name in named}
        with seeded(seed):
            return function(text, **extra)

    with running_plugin(definition, doing=sample):
        given = call()
        reward = _as_number(given)
    if abs(reward) <= _LARGEST:
        return reward
    message = f"it gave {shortened(repr(given), 40)}, and a reward must be a finite number"
    raise PluginError.at(definition, _line_of_return(definition, call), message, sample)


def _as_number(given: Any) -> float:
    """NaN for what is no number, such as a text of digits."""
    if hasattr(given, "__float__") and not isinstance(given, str) and not getattr(given, "ndim", 0):
        with suppress(TypeError, ValueError, OverflowError):
            return float(given)
    return math.nan


def _line_of_return(definition: Definition, call: Callable[[], Any]) -> int | None:
    """Call it once more, to see where in its file it returns."""
    lines: list[int | None] = [None]

    def follow(frame: FrameType, event: str, _: object) -> Any:
        if event == "return" and frame.f_code.co_filename == definition.file:
            lines.append(frame.f_lineno)
        return follow

    before = sys.gettrace()
    sys.settrace(follow)
    try:
        with suppress(Exception, SystemExit):
            call()
    finally:
        sys.settrace(before)
    return lines[-1]
