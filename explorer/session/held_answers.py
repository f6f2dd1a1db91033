"""While a picture is dragged, a slow map stays on show until the next one has been worked out."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from explorer.engine.messages import Probe


class HeldAnswers:
    """The last answer to each question, whatever example and step it was asked about."""

    def __init__(self, exact: Callable[[Probe], Any]) -> None:
        self._exact = exact
        self._held: dict[object, Any] = {}

    def note(self, probes: Iterable[Probe]) -> None:
        for probe in probes:
            if (answer := self._exact(probe)) is not None:
                self._held[_kind_of(probe)] = answer

    def answer(self, probe: Probe) -> Any:
        answer = self._exact(probe)
        return self._held.get(_kind_of(probe)) if answer is None else answer


def _kind_of(probe: Probe) -> object:
    question: Any = probe.question
    if not hasattr(question, "example"):
        return probe
    return probe.key, replace(question, example=())
