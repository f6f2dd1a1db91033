"""An experiment for someone else: with its data, but no unused column and no absolute path."""

import os
import re
from itertools import chain, count
from pathlib import Path, PureWindowsPath

from explorer.files.data_files import (
    change_each_data_file,
    change_each_published_name,
    change_each_start_path,
    explicit_path_text,
    relative_path_from,
    without_reading_notes,
)
from explorer.files.recorded_data import with_recorded_data
from explorer.files.scene_pictures import change_each_picture, picture_name, with_pictures_held
from explorer.files.used_columns import with_columns_in_use
from explorer.spec.experiment import Experiment

_FOLDERS = re.compile(r"""(?<![^\s'"(])(?:[A-Za-z]:)?[\\/]+(?:[^\s\\/'"][^\\/'"\n]*[\\/]+)+""")


def portable(experiment: Experiment, folder: Path | None = None) -> Experiment:
    """A model's folder is named as it is seen from `folder`, where the copy will be."""

    def nearby(name: str) -> str:
        if not os.path.isabs(name):
            return name
        path = Path(name)
        if folder and _is_near(folder.resolve(), path.resolve()):
            return explicit_path_text(relative_path_from(folder, path))
        return f"./{path.name}"

    reduced = with_columns_in_use(with_recorded_data(with_pictures_held(experiment), None))
    return change_each_published_name(without_folders(reduced), nearby)


def without_folders(experiment: Experiment) -> Experiment:
    """Each table, text, start and picture is then the experiment's own: no file is read for it."""
    names: dict[str, str] = {}

    def distinct_name(file: str) -> str:
        """A start is known by its file's name, which two folders may share."""
        path = PureWindowsPath(file)  # which reads both separators
        choices = chain([path.name], (f"{path.stem} ({n}){path.suffix}" for n in count(2)))
        return names.setdefault(file, next(x for x in choices if x not in names.values()))

    experiment = change_each_start_path(experiment, distinct_name)
    experiment = change_each_picture(experiment, lambda own: own.but(image=picture_name(own)))
    return change_each_data_file(
        experiment,
        lambda own: without_reading_notes(own) | {"file": PureWindowsPath(own["file"]).name},
    )


def without_paths(message: str) -> str:
    """An error from a user's code may name a file. Only its name is kept."""
    return _FOLDERS.sub("", message)


def _is_near(folder: Path, path: Path) -> bool:
    """Whether the way there passes neither the drive's root nor the name of the user's home."""
    shared = next((each for each in (folder, *folder.parents) if path.is_relative_to(each)), None)
    if shared is None or shared == shared.parent:
        return False
    return shared.is_relative_to(Path.home()) or not path.is_relative_to(Path.home())
