"""Prepare: training lessons before class, and working out all that their screens will show."""

from collections.abc import Sequence
from typing import Any

from explorer.analysis.plan import checked, with_models_at_hand
from explorer.engine.engine import Engine
from explorer.engine.messages import Goal, Probe
from explorer.engine.store import Store
from explorer.lessons.claims import assess_lesson, figure_goals
from explorer.screens.rehearsal import Rehearsal
from explorer.session.prepared import (
    is_recorded,
    needs_preparing,
    runs_of,
    store_prepared,
    to_download,
)
from explorer.spec.experiment import Experiment
from explorer.spec.lesson import Lesson
from explorer.spec.problems import BadInputError
from explorer.spec.run import RunSpec


class Preparation:
    """Trains lessons one after another beside whatever else runs, measures them, and stores each.

    It passes over a lesson whose published model has yet to be downloaded.
    """

    def __init__(self, experiments: Sequence[Experiment]) -> None:
        at_hand = [each for each in experiments if not to_download(each)]
        self.waiting = [x for x in at_hand if needs_preparing(x)]
        self.total = len(self.waiting)
        self.share = 0.0  # of the lesson under way
        self.errors: list[str] = []
        self.probes: list[Probe] = []  # that its figures and screens wait for
        self._runs: list[tuple[RunSpec, int]] = []
        self._answers: dict[Probe, Any] = {}

    def stop(self) -> None:
        self.waiting, self.probes = [], []

    def advance(self, engine: Engine) -> list[tuple[RunSpec, Goal]]:
        while self.waiting:
            try:
                if not self._finish(engine, self.waiting[0]):
                    return [(spec, Goal(steps, last=True)) for spec, steps in self._runs]
            except (BadInputError, OSError) as error:
                self.errors.append(f"{self.waiting[0].title}: {error}")
            self.waiting, self.probes = self.waiting[1:], []
            self._runs, self._answers = [], {}
        return []

    def _finish(self, engine: Engine, experiment: Experiment) -> bool:
        """Store the lesson if all of it is known. False while there is work left."""
        if not self._runs:
            self._runs = runs_of(with_models_at_hand(checked(experiment)))
            if is_recorded(experiment):  # its plug-ins' data has turned out to be the same
                return True
            scenes = experiment.lesson.scenes if experiment.lesson else ()
            for spec, _ in self._runs:
                engine.history(spec).pinned |= {0, *(scene.step or 0 for scene in scenes)}
            for spec, step in figure_goals(experiment):
                engine.history(spec).pinned.add(step)
        histories = [engine.history(spec) for spec, _ in self._runs]
        done = sum(min(steps, engine.progress(spec)) for spec, steps in self._runs)
        self.share = done / max(1, sum(steps for _, steps in self._runs))
        if not all(h.has(steps) for h, (_, steps) in zip(histories, self._runs, strict=True)):
            return False
        for history in histories:
            if history.ending and history.ending.status == "failed":
                raise BadInputError(f"{history.spec.model.name} failed. {history.ending.reason}")
        self._gather_answers(engine, experiment)
        if not self.probes:
            store_prepared(experiment, histories, self._answers)
        return not self.probes

    def _gather_answers(self, engine: Engine, experiment: Experiment) -> None:
        """One answer may lead to further probes, as when heads are silenced by their role."""
        while True:
            for probe in self.probes:
                if (answer := engine.answer(probe)) is not None:
                    self._answers[probe] = answer
            if not all(probe in self._answers for probe in self.probes):
                return
            self.probes = self._missing_probes(engine, experiment)
            if not self.probes:
                return

    def _missing_probes(self, engine: Engine, experiment: Experiment) -> list[Probe]:
        """Of its claims and of all its screens."""
        known = Store()
        known.histories = {spec.key: engine.history(spec).copy() for spec, _ in self._runs}
        for history in known.histories.values():
            history.prepared_answers = {}
        known.answers.update(self._answers)
        lesson = experiment.lesson or Lesson()
        claims = assess_lesson(experiment, known.history, self._answers.get).probes
        claims = [probe for probe in claims if probe.step in known.histories[probe.key].snapshots]
        screens = Rehearsal(experiment, known).missing_probes(range(len(lesson.slides)))
        return list(dict.fromkeys([*claims, *screens]))
