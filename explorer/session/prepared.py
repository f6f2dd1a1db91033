"""Lessons trained and measured before class, so that they can be replayed at once."""

import hashlib
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from explorer.analysis.history import History
from explorer.analysis.plan import published_models
from explorer.analysis.version import numbers_version
from explorer.engine.messages import Probe, Unanswered
from explorer.files.own_keys import persistent_run_key, plugin_findings
from explorer.files.stored_answers import load_answers, save_answers
from explorer.home import home
from explorer.hub.folders import name_to_download
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError
from explorer.spec.run import RunSpec, entrants

_KEPT_SECONDS = 90 * 24 * 3600
_ANSWERS_SUFFIX = ".answers"
_ANY_DATA = "*"  # the gallery must not wait for every lesson's plug-ins, so it takes them on trust


def runs_of(experiment: Experiment) -> list[tuple[RunSpec, int]]:
    return [(spec, entrant.steps) for entrant in entrants(experiment) for spec in entrant.runs]


def _lasting_names(experiment: Experiment) -> dict[str, str]:
    """Of its runs, by their keys in this process."""
    return {spec.key: persistent_run_key(spec) for spec, _ in runs_of(experiment)}


def _folder() -> Path:
    return home() / "prepared"


def _name(experiment: Experiment) -> str:
    runs = repr(sorted((persistent_run_key(spec), steps) for spec, steps in runs_of(experiment)))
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
            name_to_download(model.source)
            for model in published_models(experiment)
            if model.absence
        ]
        return [name for name in dict.fromkeys(missing) if name]
    return []


def is_prepared(experiment: Experiment) -> bool:
    return not to_download(experiment) and is_recorded(experiment)


def is_recorded(experiment: Experiment) -> bool:
    with suppress(BadInputError, OSError):
        return _folder().is_dir() and any(_folder().glob(recording_path(experiment).name))
    return False


def prepared_histories(experiment: Experiment) -> list[History]:
    """Empty unless the lesson has been prepared and its recording is sound."""
    if not is_recorded(experiment):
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


def needs_preparing(experiment: Experiment) -> bool:
    """Also while it is not known whether its plug-ins' data is still the same."""
    return not is_recorded(experiment) or _own_data(experiment) == _ANY_DATA


def store_prepared(
    experiment: Experiment, histories: list[History], answered: Mapping[Probe, Any]
) -> None:
    from explorer.files.recording import save_recording

    names = _lasting_names(experiment)
    answers = {
        (names[probe.key], probe.step, probe.question): answer
        for probe, answer in answered.items()
        if not isinstance(answer, Unanswered)
    }
    path = recording_path(experiment)
    path.parent.mkdir(parents=True, exist_ok=True)
    save_answers(path.with_suffix(_ANSWERS_SUFFIX), answers)
    save_recording(path, experiment, histories)
    _clear_outdated(_name(experiment), path)
