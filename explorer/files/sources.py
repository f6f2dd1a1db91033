"""Whatever a user may name to be opened: a lesson, an experiment or a recording."""

from dataclasses import dataclass
from pathlib import Path

from explorer.analysis.history import History
from explorer.files import presets
from explorer.files.disk import fingerprint
from explorer.files.experiments import load_experiment, table_paths
from explorer.spec.experiment import Experiment


@dataclass(frozen=True)
class Source:
    path: Path
    experiment: Experiment
    histories: list[History]  # empty unless it is a recording
    is_preset: bool
    fingerprint: str  # of the file, taken before it was read

    @property
    def files(self) -> list[Path]:
        """All that it was read from."""
        return [self.path, *table_paths(self.experiment)]


def is_recording(path: Path) -> bool:
    return path.suffix.lower() == ".attx"


def open_source(argument: str | Path) -> Source:
    """A lesson by its name, a .toml or an .attx. The experiment has been checked."""
    path = presets.resolve(argument)
    seen = fingerprint(path)
    if is_recording(path):
        from explorer.files.recording import load_recording

        recording = load_recording(path)
        return Source(path, recording.experiment, recording.histories, False, seen)
    experiment = load_experiment(path)
    return Source(path, experiment, [], path.resolve().parent == presets.FOLDER.resolve(), seen)
