"""Testing claims while they are being written, wherever the timeline stands."""

from collections.abc import Sequence

from explorer.engine.messages import Probe
from explorer.lessons.claims import Verdict, assess_lesson
from explorer.session.session import Session
from explorer.spec.experiment import Experiment


class ClaimTrial:
    """It trains nothing. A claim is pending until the runs have reached its step once."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._asked: set[Probe] = set()

    def verdicts(self, experiments: Sequence[Experiment]) -> list[list[Verdict]]:
        """On the claims of each. Their probes are asked for until the next call."""
        engine = self._session.engine
        findings = [assess_lesson(each, engine.history, engine.answer) for each in experiments]
        before, self._asked = self._asked, {probe for each in findings for probe in each.consulted}
        for probe in before ^ self._asked:
            self._session.keep_asking(probe, probe in self._asked)
        return [each.verdicts for each in findings]

    def stop(self) -> None:
        self.verdicts([])

    def train(self) -> None:
        """To the end, at full speed."""
        self._session.race.set_pace("full")
        self._session.race.run_to(self._session.playback.total)
