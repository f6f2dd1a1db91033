"""Whatever a user may name to be opened: a lesson, an experiment, a recording, or data."""

import os
from dataclasses import dataclass
from pathlib import Path

from explorer.analysis.history import History
from explorer.analysis.plan import checked
from explorer.files import presets
from explorer.files.data_files import table_paths
from explorer.files.disk import fingerprint
from explorer.files.experiments import load_experiment, naming
from explorer.files.importing import Data, is_data, model_folder, read_data
from explorer.files.plugins import plugin_folder
from explorer.files.proposals import proposed_race
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError
from explorer.tasks.kinds.pretrained import PretrainedSpec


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
        return [self.path, *table_paths(self.experiment)]


def is_recording(path: Path) -> bool:
    return path.suffix.lower() == ".attx"


def open_source(argument: str | Path) -> Source:
    """A lesson by its name, a .toml, an .attx, a table, a text or a model's folder."""
    path = presets.resolve(argument)
    seen = fingerprint(path)
    if path.suffix.lower() == ".py":
        raise BadInputError(
            f"{path}: opening a file never runs code. To use this as a plug-in, name it with "
            f"--plugin, or put it in {plugin_folder()}."
        )
    if is_recording(path):
        from explorer.files.recording import load_recording

        recording = load_recording(path)
        return Source(path, recording.experiment, recording.histories, False, seen)
    if folder := model_folder(path):
        task = PretrainedSpec(model=os.path.abspath(folder))
        if task.own_model.absence:
            raise BadInputError(task.own_model.absence)
        return Source(folder, Experiment(title=task.own_model.name, task=task), [], False, "", True)
    if is_data(path):
        with naming(path):
            proposed = checked(proposed_race(read_data(Data.of(path)).task, path.name))
        return Source(path, proposed, [], False, seen, is_data=True)
    experiment = load_experiment(path)
    return Source(path, experiment, [], path.resolve().parent == presets.FOLDER.resolve(), seen)
