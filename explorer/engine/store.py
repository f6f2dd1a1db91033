"""The histories and answers that are kept in memory, within a budget."""

from collections.abc import Collection, Mapping
from typing import Any

from explorer.analysis.history import History
from explorer.engine.answers import Answers
from explorer.engine.messages import Probe
from explorer.spec.run import RunSpec

SNAPSHOT_BYTES = 120 * 10**6  # shared by the runs that are wanted now
EARLIER_BYTES = 100 * 10**6  # for runs that an undo may bring back


class Store:
    """Holds histories and answers, and forgets first whatever was used longest ago."""

    def __init__(self) -> None:
        self.histories: dict[str, History] = {}  # not an LRUCache: they grow, and some must stay
        self.answers = Answers()

    def history(self, spec: RunSpec) -> History:
        history = self.histories.pop(spec.key) if spec.key in self.histories else History(spec)
        self.histories[spec.key] = history
        return history

    def attach_plugin_code(self, spec: RunSpec) -> bool:
        """True for a recorded run whose plug-in has just arrived. What failed may work now."""
        history = self.histories.get(spec.key)
        if not (history and history.spec.lacks_plugin_code) or spec.lacks_plugin_code:
            return False
        history.spec = spec
        history.retry()
        for probe in [probe for probe in self.answers if probe.key == spec.key]:
            del self.answers[probe]
        return True

    def adopt(self, history: History) -> None:
        """Take in a recorded run."""
        self.histories[history.spec.key] = history

    def answer(self, probe: Probe) -> Any:
        """None if it is not known. A prepared answer lasts as long as its run does."""
        answer = self.answers.get(probe)
        if answer is None and (history := self.histories.get(probe.key)):
            return history.prepared_answers.get((probe.step, probe.question))
        return answer

    def trim(self, wanted: Mapping[str, Collection[int]]) -> None:
        """`wanted` gives each current run's goals, whose snapshots must stay."""
        for key, steps in wanted.items():
            self.histories[key].thin(SNAPSHOT_BYTES // len(wanted), needed=steps)
        room = EARLIER_BYTES
        for key in [key for key in reversed(self.histories) if key not in wanted]:
            room -= self.histories[key].bytes + 20_000
            if room < 0:
                del self.histories[key]
