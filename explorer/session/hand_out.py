"""Saving a copy for students. A challenge is first trained, to find what in it solves it."""

from pathlib import Path

from explorer.analysis.plan import with_models_at_hand
from explorer.engine.engine import Engine
from explorer.engine.messages import Goal, Probe
from explorer.lessons.claims import assess_lesson, figure_goals
from explorer.lessons.homework import check_fit_for_students, save_student_copy, student_copy
from explorer.lessons.readings import PendingError
from explorer.lessons.solutions import without_solutions
from explorer.session.session import Session
from explorer.spec.experiment import Experiment
from explorer.spec.run import RunSpec


class HandOut:
    """Makes the students' copy of an experiment, whatever is edited or opened meanwhile."""

    probes = ()  # as a job, it only trains

    def __init__(self, session: Session, path: Path) -> None:
        """Raises `BadInputError` if the lesson has a fault."""
        check_fit_for_students(experiment := session.experiment)
        if experiment.lesson and experiment.lesson.challenge:
            with_models_at_hand(experiment)
        self.session, self.path = session, path
        self._copy = student_copy(experiment, path.absolute().parent)
        self._earlier = session.document.state.original, session.document.first_of_challenge
        self._goals: dict[tuple[str, int], RunSpec] = {}
        self._probes: set[Probe] = set()

    def advance(self, engine: Engine) -> list[tuple[RunSpec, Goal]]:
        return [(spec, Goal(step)) for (_, step), spec in self._goals.items()]

    def try_to_save(self) -> str | None:
        """What to tell the teacher; None while it is still training. Raises `BadInputError`."""
        try:
            return self._save()
        except PendingError:
            if self not in self.session.runs.jobs:
                self.session.race.start_job(self)
            return None

    def stop(self) -> None:
        """Call it once the copy has been saved or refused."""
        self.session.race.stop_job(self)
        for probe in self._probes:
            self.session.keep_asking(probe, False)

    def _save(self) -> str:
        copy, lacks, changes = self._copy, "your notes", list[str]()
        if copy.lesson and copy.lesson.challenge:
            copy, changes = without_solutions(copy, self._earlier, self._is_solved)
            lacks = "your notes, answer or solution"
        save_student_copy(copy, self.path)
        return " ".join([f"Saved {self.path.name}, without {lacks}.", *changes])

    def _is_solved(self, challenge: Experiment) -> bool:
        """Raises `PendingError`, and asks for what is missing, if that is not known yet."""
        engine = self.session.engine
        findings = assess_lesson(challenge, engine.history, engine.answer)
        statuses = {verdict.status for verdict in findings.verdicts}
        if "fails" in statuses or "pending" not in statuses:
            return "fails" not in statuses
        self._goals |= {(spec.key, step): spec for spec, step in figure_goals(challenge)}
        for probe in set(findings.probes) - self._probes:
            self._probes.add(probe)
            self.session.keep_asking(probe, True)
        raise PendingError
