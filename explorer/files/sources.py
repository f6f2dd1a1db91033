"""Whatever a user may name to be opened: a lesson, an experiment, a recording, or data."""

import gc
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from explorer.analysis.history import History
from explorer.analysis.plan import checked
from explorer.files import presets
from explorer.files.class_archive import is_class_archive
from explorer.files.classes import is_class
from explorer.files.data_files import input_file_paths
from explorer.files.disk import decode, fingerprint, read_bytes
from explorer.files.experiments import errors_prefixed_with
from explorer.files.importing import DataFile, read_data
from explorer.files.opening import load_experiment
from explorer.files.picture_sets.folders import holds_pictures
from explorer.files.proposals import proposed_race
from explorer.files.questions import AmbiguousDataError
from explorer.files.suffixes import suffix_of
from explorer.files.table_or_text import SOURCE_SUFFIXES
from explorer.files.unpacking import DATA_SUFFIXES, WORKBOOK_SUFFIXES
from explorer.hub.folders import name_to_download
from explorer.spec import limits
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError
from explorer.tasks.kinds.pretrained import PretrainedSpec

_EXPERIMENT = re.compile(
    r"""^\s*(\[\[?\s*["']?(task|models)\b.*\]|["']?(task|models)["']?\s*(=\s*[{[]|\.\w+\s*=))""",
    re.IGNORECASE | re.MULTILINE,
)
_NOT_AN_EXPERIMENT = (
    "it is a class, and not one experiment. Name one of its lessons instead. A class can be opened "
    "in the window, or given to check, export or download."
)
_CONFIGS = ("config.json", "adapter_config.json")


@dataclass(frozen=True)
class Source:
    path: Path
    experiment: Experiment
    histories: list[History]  # empty unless it is a recording
    is_preset: bool
    fingerprint: str  # of the file, taken before it was read
    is_data: bool = False  # a table, a text or a model, for which the experiment was proposed

    @property
    def files(self) -> list[Path]:
        """All that it was read from."""
        return [self.path, *input_file_paths(self.experiment)]


def model_folder(path: Path) -> Path | None:
    """That of a pretrained model, which its settings or its weights stand for too."""
    folder = path.parent if path.name in _CONFIGS or path.suffix == ".safetensors" else path
    return folder if any(os.path.isfile(folder / name) for name in _CONFIGS) else None


def is_data(path: Path) -> bool:
    """All but experiments, recordings and models. An editor may have added .txt to the first."""
    if path.suffix.lower() in (".toml", ".attx") or model_folder(path):
        return False
    if path.suffix.lower() in (*DATA_SUFFIXES, *SOURCE_SUFFIXES):
        return True
    try:
        return not _EXPERIMENT.search(decode(read_bytes(path, limits.EXPERIMENT_BYTES)))
    except BadInputError:
        return True


def is_homework(path: Path) -> bool:
    """Whether opening the path means marking: a folder or a zip that is nothing else."""
    if os.path.isdir(path):
        return not (model_folder(path) or holds_pictures(path))
    is_another_kind = suffix_of(path.stem) in WORKBOOK_SUFFIXES or is_class_archive(path)
    return path.suffix.lower() == ".zip" and not is_another_kind


def is_recording(path: Path) -> bool:
    return path.suffix.lower() == ".attx"


def open_source(argument: str | Path, chosen: Mapping[str, Any] | None = None) -> Source:
    """A lesson by its name, a .toml, an .attx, a model's folder, or data with `chosen` settings."""
    path = presets.path_to_open(argument)
    if path.parent != presets.PRESETS_FOLDER and is_class(path):  # a launch has nothing to detect
        raise BadInputError(f"{argument}: {_NOT_AN_EXPERIMENT}", reason=_NOT_AN_EXPERIMENT)
    seen = fingerprint(path)
    if is_data(path):
        return Source(path, _proposed(path, chosen or {}), [], False, seen, is_data=True)
    if chosen:
        raise BadInputError(
            f"{argument}: columns and sheets are chosen only for a data file. An experiment has "
            "them in its [task]."
        )
    if is_recording(path):
        from explorer.files.recording import load_recording

        recording = load_recording(path)
        return Source(path, recording.experiment, recording.histories, False, seen)
    if folder := model_folder(path):
        task = PretrainedSpec(model=os.path.abspath(folder))
        if task.own_model.absence and not name_to_download(task.model):  # an adapter's base
            raise BadInputError(task.own_model.absence)
        return Source(folder, Experiment(title=task.own_model.name, task=task), [], False, "", True)
    experiment = load_experiment(path)
    return Source(path, experiment, [], presets.is_shipped(path), seen)


def _proposed(path: Path, chosen: Mapping[str, Any]) -> Experiment:
    with errors_prefixed_with(path), _without_garbage_collection():
        reading = read_data(DataFile.of(path), chosen)
        if not reading.question:
            return checked(proposed_race(reading.task, path.name))
    raise AmbiguousDataError(str(path), reading.question, chosen)


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Searching a large table for cycles, again and again, would take a third of the time."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()
