"""Lessons trained and measured before class, so that they can be replayed at once."""

import hashlib
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from explorer.analysis.history import History
from explorer.analysis.plan import checked, published_models, with_models_at_hand
from explorer.analysis.version import numbers_version
from explorer.engine.engine import Engine
from explorer.engine.messages import Goal, Probe, Unanswered
from explorer.files.own_keys import persistent_run_key, plugin_findings
from explorer.files.stored_answers import load_answers, save_answers
from explorer.home import home
from explorer.hub.catalogue import hub_name_or_empty
from explorer.lessons.claims import assess_lesson, figure_goals
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError
from explorer.spec.run import RunSpec, entrants

_KEPT_SECONDS = 90 * 24 * 3600
_ANSWERS_SUFFIX = ".answers"
_ANY_DATA = "*"  # the gallery must not wait for every lesson's plug-ins, so it takes them on trust


def _runs(experiment: Experiment) -> list[tuple[RunSpec, int]]:
    return [(spec, entrant.steps) for entrant in entrants(experiment) for spec in entrant.runs]


def _lasting_names(experiment: Experiment) -> dict[str, str]:
    """Of its runs, by their keys in this process."""
    return {spec.key: persistent_run_key(spec) for spec, _ in _runs(experiment)}


def _folder() -> Path:
    return home() / "prepared"


def _name(experiment: Experiment) -> str:
    runs = repr(sorted((persistent_run_key(spec), steps) for spec, steps in _runs(experiment)))
    return hashlib.sha256(runs.encode()).hexdigest()[:20]


def _own_data(experiment: Experiment) -> str:
    """A hash of what its plug-ins have read; `_ANY_DATA` until they have been tried out."""
    fingerprints = set[str]()
    for entrant in entrants(experiment):
        if (findings := plugin_findings(entrant.runs[0])) is None:
            return _ANY_DATA
        fingerprints.update(each.fingerprint for each in findings)
    return hashlib.sha256(repr(sorted(fingerprints)).encode()).hexdigest()[:12]


def recording_path(experiment: Experiment) -> Path:
    """Named after the runs, the data and the code, so that a replay is what training would give."""
    return _folder() / f"{_name(experiment)}-{_own_data(experiment)}-{numbers_version()}.attx"


def to_download(experiment: Experiment) -> list[str]:
    """The names on the hub of the published models that it lacks."""
    with suppress(BadInputError):
        missing = [
            hub_name_or_empty(model.source)
            for model in published_models(experiment)
            if model.absence
        ]
        return [name for name in missing if name]
    return []


def is_prepared(experiment: Experiment) -> bool:
    return not to_download(experiment) and _is_recorded(experiment)


def _is_recorded(experiment: Experiment) -> bool:
    with suppress(BadInputError, OSError):
        return _folder().is_dir() and any(_folder().glob(recording_path(experiment).name))
    return False


def prepared_histories(experiment: Experiment) -> list[History]:
    """Empty unless the lesson has been prepared and its recording is sound."""
    if not _is_recorded(experiment):
        return []
    from explorer.files.recording import load_recording

    path = recording_path(experiment)
    try:
        histories = load_recording(path).histories
    except BadInputError:
        return []
    answers = load_answers(path.with_suffix(_ANSWERS_SUFFIX))
    names = _lasting_names(experiment)
    for history in histories:
        for (run, step, question), answer in answers.items():
            if run == names.get(history.spec.key):
                history.prepared_answers[step, question] = answer
    return histories


def _clear_outdated(name: str, newest: Path) -> None:
    """This lesson's earlier recordings at once, and another version's of any after a while."""
    for path in set(_folder().glob("*.attx")) - {newest}:
        is_old = time.time() - path.stat().st_mtime > _KEPT_SECONDS
        if path.name.startswith(name) or (is_old and not path.stem.endswith(numbers_version())):
            path.unlink(missing_ok=True)
            path.with_suffix(_ANSWERS_SUFFIX).unlink(missing_ok=True)


class Preparation:
    """Trains lessons one after another beside whatever else runs, measures them, and stores each.

    It passes over a lesson whose published model has yet to be downloaded.
    """

    def __init__(self, experiments: Sequence[Experiment]) -> None:
        at_hand = [each for each in experiments if not to_download(each)]
        self.waiting = [x for x in at_hand if not _is_recorded(x) or _own_data(x) == _ANY_DATA]
        self.total = len(self.waiting)
        self.share = 0.0  # of the lesson under way
        self.errors: list[str] = []
        self.probes: list[Probe] = []  # that its figures wait for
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
            self._runs = _runs(with_models_at_hand(checked(experiment)))
            if _is_recorded(experiment):  # its plug-ins' data has turned out to be the same
                return True
            scenes = experiment.lesson.scenes if experiment.lesson else ()
            for spec, _ in self._runs:
                engine.history(spec).pinned |= {s.step for s in scenes if s.step is not None}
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
            self._store(experiment, histories)
        return not self.probes

    def _gather_answers(self, engine: Engine, experiment: Experiment) -> None:
        """One answer may lead to further probes, as when heads are silenced by their role."""
        while True:
            for probe in self.probes:
                if (answer := engine.answer(probe)) is not None:
                    self._answers[probe] = answer
            if not all(probe in self._answers for probe in self.probes):
                return
            wanted = assess_lesson(experiment, engine.history, self._answers.get).probes
            self.probes = [x for x in wanted if x.step in engine.store.histories[x.key].snapshots]
            if not self.probes:
                return

    def _store(self, experiment: Experiment, histories: list[History]) -> None:
        from explorer.files.recording import save_recording

        names = _lasting_names(experiment)
        answers = {
            (names[probe.key], probe.step, probe.question): answer
            for probe, answer in self._answers.items()
            if not isinstance(answer, Unanswered)
        }
        path = recording_path(experiment)
        path.parent.mkdir(parents=True, exist_ok=True)
        save_answers(path.with_suffix(_ANSWERS_SUFFIX), answers)
        save_recording(path, experiment, histories)
        _clear_outdated(_name(experiment), path)
