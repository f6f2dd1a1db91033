"""Unsaved edits, kept on disk so that they outlive a crash: a file for each experiment."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from pydantic import BaseModel, ValidationError

from explorer.analysis import plan
from explorer.files import migrate
from explorer.files.data_files import with_present_models
from explorer.files.disk import read_bytes
from explorer.files.experiments import to_data
from explorer.files.opening import with_starts_read
from explorer.files.recorded_data import with_recorded_data
from explorer.files.sources import is_recording, open_source
from explorer.home import home
from explorer.session.document import Document, State
from explorer.session.preferences import write_at_home
from explorer.spec import limits
from explorer.spec.experiment import FORMAT, Experiment, read_experiment
from explorer.spec.model import Model
from explorer.spec.problems import BadInputError

# Three experiments, each with a table for its task, every test set and every variant.
_MOST_BYTES = 6 * (1 + limits.TEST_SETS + limits.VARIANTS) * limits.TEXT_BYTES
_SHARED = True


class _Stored(BaseModel):
    format: int = 1  # that of its experiments
    draft: dict[str, Any]
    experiment: dict[str, Any]
    original: dict[str, Any]
    path: Path | None = None
    is_preset: bool = False
    fingerprint: str = ""
    contents: str = ""  # of the draft's task, for each of the three that has `_SHARED` in its place
    as_recorded: bool = True  # whether it trains on the prepared data of the recording at `path`


@dataclass(frozen=True)
class Draft:
    file: Path
    state: State
    written: float  # seconds since the epoch


class Drafts:
    """Each file is named after the process that wrote it, so running copies leave each other's."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self._kept: dict[Path, State] = {}  # by file: the state that this copy last wrote there
        self._failed: set[Path] = set()  # where that write did not succeed

    @property
    def outdated(self) -> bool:
        wanted = self.document.unsaved_states
        return list(map(id, wanted)) != list(map(id, self._kept.values()))

    def keep(self) -> bool:
        """Store all that is unsaved, and remove what no longer is. False if a write failed."""
        wanted = {_file(state): state for state in self.document.unsaved_states}
        for file in self._kept.keys() - wanted.keys():
            _remove(file)
        # The latest is written last, so that it is the first to be offered.
        stored = {
            file: (self._kept.get(file) is state and file not in self._failed)
            or _write(file, state)
            for file, state in reversed(wanted.items())
        }
        self._kept, self._failed = wanted, {file for file in wanted if not stored[file]}
        return not self._failed

    def waiting(self) -> list[Draft]:
        """All that could be restored, the latest first: not the open one, nor another copy's."""
        files: list[Path] = []
        with suppress(OSError):
            files = list((home() / "drafts").glob("*.json"))
        others = [f for f in files if f != _file(self.document.state) and not _is_in_use(f)]
        readable = [draft for file in others if (draft := self._read(file))]
        return sorted(readable, key=lambda draft: -draft.written)

    def adopt(self, draft: Draft) -> None:
        """Once its state is the document's, its earlier file can go."""
        if self.keep() and draft.file not in self._kept:
            _remove(draft.file)

    def discard(self, draft: Draft) -> None:
        if draft.state.identity != self.document.state.identity:
            self.document.left.pop(draft.state.identity, None)
            self._kept.pop(draft.file, None)
            _remove(draft.file)

    def _read(self, file: Path) -> Draft | None:
        """Read a draft; None if it is damaged. The file stays, as a newer release may read it."""
        with suppress(OSError, BadInputError, ValidationError):
            return Draft(file, self._kept.get(file) or _state_in(file), file.stat().st_mtime)
        return None


def _owner(process: psutil.Process) -> str:
    """Its hash tells a process from a later one of the same number, whatever the clock does."""
    return f"{process.pid}-{abs(hash(process))}"


def _file(state: State) -> Path:
    return home() / "drafts" / f"{_owner(psutil.Process())}-{state.identity}.json"


def _is_in_use(file: Path) -> bool:
    """Whether another copy of the app wrote it, and is still running."""
    with suppress(psutil.Error, ValueError):
        process = psutil.Process(int(file.stem.partition("-")[0]))
        alive = process.pid != os.getpid() and process.status() != psutil.STATUS_ZOMBIE
        earlier_release = f"{process.pid}-{int(process.create_time())}-"
        return alive and f"{file.stem}-".startswith((f"{_owner(process)}-", earlier_release))
    return False


def _remove(file: Path) -> None:
    with suppress(OSError):
        file.unlink()


def _write(file: Path, state: State) -> bool:
    experiments = {key: to_data(getattr(state, key)) for key in ("draft", "experiment", "original")}
    contents = experiments["draft"]["task"].get("contents", "")  # which may be megabytes
    for task in (experiment["task"] for experiment in experiments.values()):
        if task.get("contents") == contents:
            task["contents"] = _SHARED
    place = {"path": state.path, "is_preset": state.is_preset, "fingerprint": state.fingerprint}
    as_recorded = state.draft.task.recorded_data is not None
    stored = _Stored(
        format=FORMAT, **experiments, **place, contents=contents, as_recorded=as_recorded
    )
    return write_at_home(f"drafts/{file.name}", stored.model_dump_json().encode())


def _state_in(file: Path) -> State:
    stored = _Stored.model_validate_json(read_bytes(file, _MOST_BYTES))
    for task in (x.get("task") for x in (stored.draft, stored.experiment, stored.original)):
        if isinstance(task, dict) and task.get("contents") is _SHARED:
            task["contents"] = stored.contents
    recording = _recorded_experiment(stored.path)
    recorded = recording.task.recorded_data if recording else None

    def experiment(data: dict[str, Any], *, as_recorded: bool) -> Experiment:
        restored = read_experiment(data)
        restored = restored if stored.format == FORMAT else migrate.current_experiment(restored)
        restored = with_starts_read(_with_starts_of(recording, restored), Path.cwd())
        return with_recorded_data(with_present_models(restored), recorded if as_recorded else None)

    original = _runnable(experiment(stored.original, as_recorded=True))
    draft = experiment(stored.draft, as_recorded=stored.as_recorded)
    running = plan.checked(_runnable(experiment(stored.experiment, as_recorded=stored.as_recorded)))
    problems = plan.problems(draft)
    place = stored.path, stored.is_preset
    identity = re.sub(r"^\d+-\d+-", "", file.stem)  # what follows its owner, if anything does
    return State(draft, running, original, *place, tuple(problems), stored.fingerprint, identity)


def _with_starts_of(recording: Experiment | None, experiment: Experiment) -> Experiment:
    """A start that came in a recording has no file of its own."""
    if not recording:
        return experiment
    from explorer.files.recorded_starts import file_starts, with_file_starts

    return with_file_starts(experiment, file_starts(recording))


def _runnable(experiment: Experiment) -> Experiment:
    """A start's file may have gone or changed since. The draft still names it, and says so."""
    if any(model.start and model.start.file for model in experiment.models) and plan.problems(
        experiment
    ):
        return experiment.but(models=[_without_start(model) for model in experiment.models])
    return experiment


def _without_start(model: Model) -> Model:
    """Nor does it keep what needs its start's layers or tokens."""
    if not model.start:
        return model
    votes = None if model.votes is None else ()
    return model.but(start=None, found_start=None, frozen=(), weights={}, lora=0, votes=votes)


def _recorded_experiment(path: Path | None) -> Experiment | None:
    """Without its data and starts, its runs would not be the draft's, and Save would drop them."""
    if path and is_recording(path):
        with suppress(BadInputError):
            return open_source(path).experiment
    return None
