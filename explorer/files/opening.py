"""Opening an experiment file, with the tables, texts and starts that it names."""

import os
from pathlib import Path

from explorer.analysis.plan import checked
from explorer.analysis.tuning_defaults import with_tuning_defaults
from explorer.files import migrate
from explorer.files.data_files import with_tables, with_tables_reread
from explorer.files.disk import decode, read_bytes
from explorer.files.experiments import errors_prefixed_with, parse_experiment
from explorer.files.presets import PRESETS_FOLDER
from explorer.files.scene_pictures import with_pictures_located
from explorer.spec import limits
from explorer.spec.experiment import FORMAT, Experiment
from explorer.spec.model import Model


def load_experiment(path: Path) -> Experiment:
    """An experiment that can run, with the contents of any file that it names."""
    with errors_prefixed_with(path):
        return checked(load_draft(path))


def load_draft(path: Path) -> Experiment:
    """As `load_experiment`, without asking whether the parts fit together."""
    encoding = "utf-8" if path.parent == PRESETS_FOLDER else ""  # a launch has nothing to detect
    written = parse_experiment(decode(read_bytes(path, limits.EXPERIMENT_BYTES), encoding))
    return as_opened(written, path.parent)


def as_opened(written: Experiment, folder: Path) -> Experiment:
    """With the files that it names read from the folder, and in the present format."""
    experiment = with_starts_read(with_tables(written, folder, opening=True), folder)
    experiment = with_pictures_located(experiment, folder)
    experiment = with_tuning_defaults(experiment, written.training.model_fields_set)
    is_stated = "format" in written.model_fields_set
    if is_stated and written.format == FORMAT:
        return experiment
    return migrate.current_experiment(experiment, is_saved=is_stated)


def with_files_read(experiment: Experiment, folder: Path) -> Experiment:
    """After an edit: read the files that it has newly named, as they are seen from the folder."""
    return with_starts_read(with_tables(experiment, folder), folder)


def with_starts_read(experiment: Experiment, folder: Path) -> Experiment:
    """Read each start's file that has not been read, and make its path absolute."""
    models = list(experiment.models)
    for index, model in enumerate(models):
        if model.start and model.start.file and not model.found_start:
            path = folder / os.path.expanduser(model.start.file.replace("\\", "/"))
            models[index] = _with_start_in(os.path.realpath(path), model)
    return experiment.but(models=models)


def with_files_reread(experiment: Experiment) -> Experiment:
    """With what its files hold now. A table or a start whose file has gone stays as it was."""
    models = list(experiment.models)
    for index, model in enumerate(models):
        if model.start and os.path.isabs(model.start.file) and os.path.isfile(model.start.file):
            models[index] = _with_start_in(model.start.file, model)
    return with_tables_reread(experiment.but(models=models))


def _with_start_in(file: str, model: Model) -> Model:
    from explorer.files.start_files import read_start  # recordings are slow to import

    assert model.start
    start = model.start.but(file=file)
    return model.but(start=start, found_start=read_start(start))
