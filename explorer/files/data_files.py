"""The tables, texts and model folders that an experiment names: reading them, and their paths."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any

from explorer.files.contents import contents_of, pictures_in
from explorer.files.disk import same_file
from explorer.files.scene_pictures import change_each_picture
from explorer.files.suffixes import suffix_of
from explorer.files.unpacking import WORKBOOK_SUFFIXES
from explorer.spec import edits
from explorer.spec.experiment import Experiment
from explorer.spec.fields import canonical_word
from explorer.spec.model import FoundStart, Model
from explorer.spec.problems import BadInputError, Problem, Where
from explorer.spec.task import TASKS, FromFile
from explorer.tasks.kinds.pictures import PicturesSpec
from explorer.tasks.kinds.table import TableSpec

Settings = dict[str, Any]
_PIXEL_CHOICES = ("target", "shape")  # which a table of pixels is read by


def task_settings(experiment: Experiment) -> list[Settings]:
    """Of the task, then what each test set changes, and then what each variant does."""
    overrides = (each.task for each in experiment.tests + experiment.variants)
    return [dict(vars(experiment.task)), *overrides]


def with_task_settings(experiment: Experiment, settings: Sequence[Settings]) -> Experiment:
    """The inverse of `task_settings`."""
    task, (own, *others) = experiment.task, settings
    owners = zip(experiment.tests + experiment.variants, others, strict=True)
    changed = [owner.but(task=each) for owner, each in owners]
    return experiment.but(
        task=task if own == vars(task) else type(task).model_validate(own),
        tests=changed[: len(experiment.tests)],
        variants=changed[len(experiment.tests) :],
    )


def change_each_data_file(
    experiment: Experiment, change: Callable[[Settings], Settings]
) -> Experiment:
    """Apply `change` to the settings of every task that names a table or a text."""
    settings = task_settings(experiment)
    for place, own in enumerate(settings):
        if reads_a_file(own, experiment) and isinstance(own.get("file"), str) and own["file"]:
            settings[place] = change(own)
    return with_task_settings(experiment, settings)


def reads_a_file(settings: Settings, experiment: Experiment) -> bool:
    """A plug-in's task may have settings of the same names, which mean something else."""
    return _kind_of(settings, experiment) is not None


def _kind_of(settings: Settings, experiment: Experiment) -> type[FromFile] | None:
    kind = TASKS.get(canonical_word(str(settings.get("kind", experiment.task.kind))))
    return kind if kind and issubclass(kind, FromFile) else None


def change_each_published_name(experiment: Experiment, change: Callable[[str], str]) -> Experiment:
    """Apply `change` to the name or folder of every pretrained model, and look for it anew."""

    def changed(settings: Settings) -> Settings:
        kind, name = settings.get("kind", experiment.task.kind), settings.get("model")
        applies = canonical_word(str(kind)) == "pretrained" and isinstance(name, str)
        return settings | {"model": change(settings["model"])} if applies else settings

    def looked_up(model: Model) -> Model:
        if model.start and model.start.file and (held := model.found_start) and held.model:
            return model.but(found_start=held.with_model(looked_up(held.model)))
        if not (model.start and model.start.pretrained):
            return model
        from explorer.hub.folders import find_model

        name = change(model.start.pretrained)
        return model.but(start={"pretrained": name}, found_start=FoundStart(find_model(name)))

    task = experiment.task
    return experiment.but(
        models=tuple(map(looked_up, experiment.models)),
        task=changed(task.model_dump()) if task.own_model else task,
        variants=[variant.but(task=changed(variant.task)) for variant in experiment.variants],
    )


def change_each_start_path(experiment: Experiment, change: Callable[[str], str]) -> Experiment:
    """Apply `change` to the path of every file that a model starts from."""
    models = list(experiment.models)
    for index, model in enumerate(models):
        if model.start and model.start.file:
            models[index] = model.but(start=model.start.but(file=change(model.start.file)))
    return experiment.but(models=models)


def with_present_models(experiment: Experiment) -> Experiment:
    """After a download, or any other change on disk."""
    return change_each_published_name(experiment, str)


def with_models_located(experiment: Experiment, folder: Path) -> Experiment:
    """With the absolute path of each model that is named by its folder."""

    def located(name: str) -> str:
        path = folder / os.path.expanduser(name.replace("\\", "/"))
        settings = path / "config.json", path / "adapter_config.json"
        is_beside = name.startswith(".") or any(map(os.path.isfile, settings))
        return os.path.abspath(path) if is_beside else name

    return change_each_published_name(experiment, located)


def input_file_paths(experiment: Experiment) -> list[Path]:
    """The files that the experiment's tables, texts, starts and pictures are read from."""
    names = [settings.get("file") for settings in task_settings(experiment)]
    names += [model.start.file for model in experiment.models if model.start]
    names += [scene.image for scene in experiment.lesson.scenes] if experiment.lesson else []
    return [Path(name) for name in names if isinstance(name, str) and os.path.isabs(name)]


def with_tables(experiment: Experiment, folder: Path, *, opening: bool = False) -> Experiment:
    """Read the tables and texts that have no `contents` yet, and make all paths absolute.

    On `opening` an experiment, contents only stand in for a file that has gone. Beside them, a name
    without a folder is no path: it only says where they came from.
    """

    def read(settings: Settings) -> Settings:
        name = settings["file"]
        if settings.get("contents") and (not opening or name == PureWindowsPath(name).name):
            return settings
        path = folder / name.replace("\\", "/")
        # After a link, ".." leads up from where the link points, so it cannot simply be cut out.
        plain = os.path.abspath(path)
        if settings.get("contents") and not os.path.exists(path):
            return settings | {"file": plain}
        contents = _contents(path, settings, experiment)
        name = plain if same_file(Path(plain), path) else os.path.realpath(path)
        return settings | {"file": name} | contents

    return with_models_located(change_each_data_file(_with_files_named(experiment), read), folder)


def _with_files_named(experiment: Experiment) -> Experiment:
    """A test set or a variant that names only a sheet or a column means one of the task's file."""
    own, *others = task_settings(experiment)
    for place, settings in enumerate(others):
        is_own_file = own.get("file") and not settings.keys() & {"file", "contents"}
        choices = {"sheet", "column", *(_PIXEL_CHOICES if own["kind"] == "pictures" else ())}
        if is_own_file and settings.keys() & choices and reads_a_file(own, experiment):
            others[place] = {key: own[key] for key in ("file", "encoding", "sheet")} | settings
    return with_task_settings(experiment, [own, *others])


def put_and_forget_contents(experiment: Experiment, where: Where, value: Any) -> Experiment:
    """Set one value. If it names a task's file or a model's start, that is read anew."""
    changed = edits.put(experiment, where, value)
    if where[0] == "models" and where[2:3] == ("start",):
        return edits.put(changed, (*where[:2], "found_start"), None)
    if where[-2:-1] != ("task",):
        return changed
    owner = edits.value_at(changed, where[:-1])
    settings = owner if isinstance(owner, dict) else vars(owner)
    kind = _kind_of(settings, changed)
    choices = _PIXEL_CHOICES if kind is PicturesSpec else ("column",)
    if not kind or where[-1] not in ("file", "encoding", "sheet", *choices):
        return changed
    if where[-1] == "file" and settings.get("layout"):
        changed = edits.put(changed, (*where[:-1], "layout"), None)
    return edits.put(changed, (*where[:-1], "contents"), None)


def with_tables_reread(experiment: Experiment) -> Experiment:
    """With what its tables' files hold now. A table whose file has gone stays as it was.

    So does a folder of pictures, which is too slow to read at every change nearby.
    """

    def read(settings: Settings) -> Settings:
        path = Path(settings["file"])
        is_there = path.is_absolute() and os.path.isfile(path)
        return settings | _contents(path, settings, experiment) if is_there else settings

    return change_each_data_file(experiment, read)


def _contents(path: Path, settings: Settings, experiment: Experiment) -> Settings:
    """The fields that come from the file. Each file has an encoding and a sheet of its own.

    It has the task's layout or column only if it is the same kind of file as the task's.
    """
    task = vars(experiment.task)
    is_alike = suffix_of(str(task.get("file"))) == suffix_of(path.name)
    kind = _kind_of(settings, experiment)
    inherited = (
        _PIXEL_CHOICES if kind is type(experiment.task) is PicturesSpec else ("layout", "column")
    )
    own = {key: task[key] for key in inherited if key in task and is_alike} | settings
    as_table = kind is TableSpec
    try:
        if kind is PicturesSpec:
            is_other_file = path.name != Path(str(task.get("file"))).name
            return pictures_in(path, own, borrows_target=is_other_file and "target" not in settings)
        found = contents_of(path, own, as_table=as_table)
    except BadInputError as error:
        raise BadInputError.of([Problem(("task", "file"), f"{path}: {error}")]) from None
    implied = found.pop("layout", "auto")
    layout = implied if own.get("layout", "auto") == "auto" else own["layout"]
    is_needed = as_table and (layout != "auto" or not is_alike)
    return found | {"layout": layout} if is_needed else found


def relative_path_from(folder: Path, path: Path) -> Path:
    """The relative path that leads from the folder to the file, through links too."""
    for start, end in ((folder, path), (folder.resolve(), path.resolve())):
        with suppress(ValueError):  # on another drive, the path stays absolute
            relative = os.path.relpath(end, start)
            if (folder / relative).resolve() == path.resolve():
                return Path(relative)
    return path


def explicit_path_text(path: Path) -> str:
    """Spelt so that it cannot be taken for a mere name."""
    is_plain = not path.is_absolute() and path.parts[:1] != ("..",)
    return f"./{path.as_posix()}" if is_plain else path.as_posix()


def without_reading_notes(settings: Settings) -> Settings:
    """Those of pictures name files that were left out, which are the user's own affair."""
    return {key: value for key, value in settings.items() if key != "reading_notes"}


def with_paths_from(folder: Path | None, experiment: Experiment) -> Experiment:
    """As a file in this folder holds it: with contents only where their own file has gone.

    Without a folder, its paths stay absolute.
    """

    def seen(path: Path) -> Path:
        return path if folder is None else relative_path_from(folder, path)

    def refer(settings: Settings) -> Settings:
        settings = without_reading_notes(settings)
        path = Path(settings["file"])
        if not path.is_absolute():
            return settings
        if not os.path.exists(path):
            return settings | {"file": explicit_path_text(seen(path))}
        unread = {key: x for key, x in settings.items() if key not in ("contents", "read_as")}
        if suffix_of(path.name) in WORKBOOK_SUFFIXES and unread.get("layout") == "json":
            del unread["layout"]  # which only says how its sheet is held in memory
        return unread | {"file": seen(path).as_posix()}

    def beside(name: str) -> str:
        return explicit_path_text(seen(Path(name))) if os.path.isabs(name) else name

    def relative(file: str) -> str:
        return seen(Path(file)).as_posix() if os.path.isabs(file) else file

    experiment = change_each_picture(experiment, lambda own: own.but(image=relative(own.image)))
    return change_each_start_path(
        change_each_published_name(change_each_data_file(experiment, refer), beside), relative
    )
