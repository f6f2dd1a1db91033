"""Whatever a user may name to be opened: a lesson, an experiment or a recording."""

from dataclasses import dataclass
from pathlib import Path

from explorer.files import presets
from explorer.files.experiments import load_experiment
from explorer.results.history import History
from explorer.spec.experiment import Experiment


@dataclass(frozen=True)
class Source:
    path: Path
    experiment: Experiment
    histories: list[History]  # empty unless it is a recording
    is_preset: bool


def open_source(argument: str | Path) -> Source:
    """A lesson by its name, a .toml or an .attx. The experiment has been checked."""
    path = presets.resolve(argument)
    if path.suffix.lower() == ".attx":
        from explorer.files.recording import load_recording

        recording = load_recording(path)
        return Source(path, recording.experiment, recording.histories, is_preset=False)
    experiment = load_experiment(path)
    return Source(path, experiment, [], path.resolve().parent == presets.FOLDER.resolve())
