"""Lessons trained before class, so that they can be replayed at once."""

import hashlib
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from explorer.analysis.history import History
from explorer.analysis.plan import checked
from explorer.analysis.version import numbers_version
from explorer.engine.engine import Engine
from explorer.engine.messages import Goal
from explorer.files.own_keys import persistent_run_key, plugin_findings
from explorer.home import home
from explorer.hub.catalogue import on_hub
from explorer.lessons.claims import figure_goals
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError
from explorer.spec.run import RunSpec, entrants
from explorer.tasks.kinds.pretrained import PretrainedSpec

_KEPT_SECONDS = 90 * 24 * 3600
_ANY_DATA = "*"  # the gallery must not wait for every lesson's plug-ins, so it takes them on trust


def _runs(experiment: Experiment) -> list[tuple[RunSpec, int]]:
    trained = (entrant for entrant in entrants(experiment) if not entrant.model.pretrained)
    return [(spec, entrant.steps) for entrant in trained for spec in entrant.runs]


def _folder() -> Path:
    return home() / "prepared"


def _name(experiment: Experiment) -> str:
    runs = repr(sorted((persistent_run_key(spec), steps) for spec, steps in _runs(experiment)))
    return hashlib.sha256(runs.encode()).hexdigest()[:20]


def _own_data(experiment: Experiment) -> str:
    """A hash of what its plug-ins have read; `_ANY_DATA` until they have been tried out."""
    fingerprints = set[str]()
    for entrant in entrants(experiment):
        if (found := plugin_findings(entrant.runs[0])) is None:
            return _ANY_DATA
        fingerprints.update(each.fingerprint for each in found)
    return hashlib.sha256(repr(sorted(fingerprints)).encode()).hexdigest()[:12]


def recording_path(experiment: Experiment) -> Path:
    """Named after the runs, the data and the code, so that a replay is what training would give."""
    return _folder() / f"{_name(experiment)}-{_own_data(experiment)}-{numbers_version()}.attx"


def to_download(experiment: Experiment) -> list[str]:
    """The names on the hub of the pretrained models that it lacks."""
    names: list[str] = []
    with suppress(BadInputError):
        for task in (entrant.task for entrant in entrants(experiment)):
            if isinstance(task, PretrainedSpec) and task.own_model.absence:
                names += filter(None, [on_hub(task.model)])
    return names


def is_prepared(experiment: Experiment) -> bool:
    return not (_needs_training(experiment) or to_download(experiment))


def _needs_training(experiment: Experiment) -> bool:
    with suppress(BadInputError):
        return bool(_runs(experiment)) and not _is_recorded(experiment)
    return True


def _is_recorded(experiment: Experiment) -> bool:
    with suppress(BadInputError, OSError):
        return _folder().is_dir() and any(_folder().glob(recording_path(experiment).name))
    return False


def prepared_histories(experiment: Experiment) -> list[History]:
    """Empty unless the lesson has been prepared and its recording is sound."""
    if _is_recorded(experiment):
        from explorer.files.recording import load_recording

        with suppress(BadInputError):
            return load_recording(recording_path(experiment)).histories
    return []


def _clear_outdated(name: str, newest: Path) -> None:
    """This lesson's earlier recordings at once, and another version's of any after a while."""
    for path in set(_folder().glob("*.attx")) - {newest}:
        is_old = time.time() - path.stat().st_mtime > _KEPT_SECONDS
        if path.name.startswith(name) or (is_old and not path.stem.endswith(numbers_version())):
            path.unlink(missing_ok=True)


class Preparation:
    """Trains lessons one after another beside whatever else runs, and stores each."""

    def __init__(self, experiments: Sequence[Experiment]) -> None:
        self.waiting = [x for x in experiments if _needs_training(x) or _own_data(x) == _ANY_DATA]
        self.total = len(self.waiting)
        self.share = 0.0  # of the lesson under way
        self.errors: list[str] = []
        self._runs: list[tuple[RunSpec, int]] = []

    def stop(self) -> None:
        self.waiting = []

    def advance(self, engine: Engine) -> list[tuple[RunSpec, Goal]]:
        while self.waiting:
            try:
                if goals := self._goals(engine, self.waiting[0]):
                    return goals
            except (BadInputError, OSError) as error:
                self.errors.append(f"{self.waiting[0].title}: {error}")
            self.waiting, self._runs = self.waiting[1:], []
        return []

    def _goals(self, engine: Engine, experiment: Experiment) -> list[tuple[RunSpec, Goal]]:
        if not self._runs:
            self._runs = _runs(checked(experiment))
            if _is_recorded(experiment):  # its plug-ins' data has turned out to be the same
                return []
            scenes = experiment.lesson.scenes if experiment.lesson else ()
            for spec, _ in self._runs:
                engine.history(spec).pinned |= {s.step for s in scenes if s.step is not None}
            for spec, step in figure_goals(experiment):
                engine.history(spec).pinned.add(step)
        histories = [engine.history(spec) for spec, _ in self._runs]
        done = sum(min(steps, engine.progress(spec)) for spec, steps in self._runs)
        self.share = done / max(1, sum(steps for _, steps in self._runs))
        if not all(h.has(steps) for h, (_, steps) in zip(histories, self._runs, strict=True)):
            return [(spec, Goal(steps, last=True)) for spec, steps in self._runs]
        for history in histories:
            if history.ending and history.ending.status == "failed":
                raise BadInputError(f"{history.spec.model.name} failed. {history.ending.reason}")
        from explorer.files.recording import save_recording

        path = recording_path(experiment)
        path.parent.mkdir(parents=True, exist_ok=True)
        save_recording(path, experiment, histories)
        _clear_outdated(_name(experiment), path)
        return []
