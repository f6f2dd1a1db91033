"""The files that a user's own code starts from: a layer, a task, a reward, and the exercises."""

import tomllib
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from explorer.files.disk import save_error, write_atomically
from explorer.files.plugins import KINDS, known_definition, plugin_folder
from explorer.files.presets import PRESETS_FOLDER
from explorer.plugins.definition import Family
from explorer.spec.experiment import Experiment, read_experiment

_STARTERS = PRESETS_FOLDER / "plugins"


@dataclass(frozen=True)
class Exercise:
    """A coding exercise: the kind of layer that the student writes, and the race that tests it."""

    kind: str
    race: Path
    preview: Experiment  # the race without the student's model, whose kind may not exist yet


def exercises() -> list[Exercise]:
    """The coding exercises that come with the app, in order."""
    found = []
    for kind in ("my_attention", "my_causal", "my_heads", "my_rotary"):
        data = tomllib.loads((race := _STARTERS / f"{kind}.toml").read_text(encoding="utf-8"))
        found.append(Exercise(kind, race, read_experiment(data | {"models": data["models"][1:]})))
    return found


def create_starter_plugin(family: Family) -> tuple[str, Path]:
    """Write a working plug-in under a name that is still free. Returns its kind and its path."""
    first = f"my_{family}"
    names = (first if number == 1 else f"{first}_{number}" for number in count(1))
    kind = next(x for x in names if x not in KINDS[family].own and not _path(x).exists())
    return kind, _write(first, kind)


def start_exercise(exercise: Exercise) -> Path:
    """The file to edit for an exercise. It is created unless the student has already begun."""
    if (begun := known_definition(("layer", exercise.kind))) and not begun.absence:
        return Path(begun.file)
    path = _path(exercise.kind)
    return path if path.exists() else _write(exercise.kind, exercise.kind)


def _path(kind: str) -> Path:
    return plugin_folder() / f"{kind}.py"


def _write(starter: str, kind: str) -> Path:
    text, path = (_STARTERS / f"{starter}.py").read_text(encoding="utf-8"), _path(kind)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise save_error(path, error) from None
    write_atomically(path, text.replace(f'"{starter}"', f'"{kind}"').encode())
    return path
