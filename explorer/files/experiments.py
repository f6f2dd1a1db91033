"""Experiments as TOML."""

import os
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath
from typing import Any

from explorer.analysis.plan import checked
from explorer.files.disk import (
    decode,
    encoding_of,
    is_unicode,
    read_bytes,
    same_file,
    spare,
    write_atomically,
)
from explorer.files.presets import FOLDER
from explorer.spec import limits
from explorer.spec.experiment import FORMAT, Experiment, read_experiment
from explorer.spec.fields import Frozen, plain_word
from explorer.spec.problems import BadInputError, Problem
from explorer.spec.task import TASKS, FromFile

_DEEPEST = 20


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put the file's name before each line of any complaint."""
    try:
        yield
    except BadInputError as error:
        lines = (f"{source}: {line}" for line in str(error).splitlines())
        raise BadInputError("\n".join(lines), error.problems, error.reason) from None


def load_experiment(path: Path) -> Experiment:
    """An experiment that can run, with the contents of any table that it names."""
    with naming(path):
        return checked(load_draft(path))


def load_draft(path: Path) -> Experiment:
    """As `load_experiment`, without asking whether the parts fit together."""
    shipped = "utf-8" if path.parent == FOLDER else ""  # so that a launch has nothing to detect
    experiment = parse_experiment(decode(read_bytes(path, limits.EXPERIMENT_BYTES), shipped))
    return with_tables(experiment, path.parent)


def parse_experiment(text: str) -> Experiment:
    try:
        data = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = ' Use straight quotes (").' if any(quote in text for quote in "“”") else ""
        hint += " Replace non-breaking spaces with plain ones." if "\u00a0" in text else ""
        reason = error if isinstance(error, ValueError) else "it is nested too deeply"
        raise BadInputError(f"this is not valid TOML: {reason}.{hint}") from None
    _check_plain(data, 0)
    return read_experiment(data)


def _check_plain(value: Any, depth: int) -> None:
    """Python reads numbers and nestings that TOML does not promise, and then cannot print them."""
    if depth > _DEEPEST:
        raise BadInputError("this is not valid TOML: it is nested too deeply.")
    if isinstance(value, int) and abs(value) >= 2**256:
        raise BadInputError("this is not valid TOML: a whole number is far too large.")
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _check_plain(item, depth + 1)


def _each_table(
    experiment: Experiment, change: Callable[[dict[str, Any]], dict[str, Any]]
) -> Experiment:
    """Apply `change` to the settings of every task that names a file."""

    def changed(settings: dict[str, Any]) -> dict[str, Any]:
        named = isinstance(settings.get("file"), str) and settings["file"]
        return change(settings) if named else settings

    task = experiment.task
    return experiment.but(
        task=changed(task.model_dump()) if isinstance(task, FromFile) else task,
        tests=[test.but(task=changed(test.task)) for test in experiment.tests],
        variants=[variant.but(task=changed(variant.task)) for variant in experiment.variants],
    )


def _each_pretrained(experiment: Experiment, change: Callable[[str], str]) -> Experiment:
    """Apply `change` to the name or folder of every pretrained model, and look for it anew."""

    def changed(settings: dict[str, Any]) -> dict[str, Any]:
        kind, name = settings.get("kind", experiment.task.kind), settings.get("model")
        applies = plain_word(str(kind)) == "pretrained" and isinstance(name, str)
        return settings | {"model": change(settings["model"])} if applies else settings

    task = experiment.task
    return experiment.but(
        task=changed(task.model_dump()) if task.own_model else task,
        variants=[variant.but(task=changed(variant.task)) for variant in experiment.variants],
    )


def with_present_models(experiment: Experiment) -> Experiment:
    """After a download, or any other change on disk."""
    return _each_pretrained(experiment, str)


def table_paths(experiment: Experiment) -> list[Path]:
    """The files that the experiment's tables were read from."""
    tasks = [vars(experiment.task), *(x.task for x in experiment.tests + experiment.variants)]
    paths = (Path(name) for task in tasks if isinstance(name := task.get("file"), str))
    return [path for path in paths if path.is_absolute()]


def with_tables(experiment: Experiment, folder: Path) -> Experiment:
    """Read the tables whose contents are missing, and make all paths absolute."""

    def read(settings: dict[str, Any]) -> dict[str, Any]:
        if settings.get("contents"):
            return settings
        path = folder / settings["file"].replace("\\", "/")
        contents = _contents(path, settings, experiment)
        # After a link, ".." leads up from where the link points, so it cannot simply be cut out.
        plain = os.path.abspath(path)
        name = plain if same_file(Path(plain), path) else os.path.realpath(path)
        return _unread(settings) | {"file": name} | contents

    def located(name: str) -> str:
        path = folder / os.path.expanduser(name.replace("\\", "/"))
        is_beside = name.startswith(".") or os.path.isfile(path / "config.json")
        return os.path.abspath(path) if is_beside else name

    return _each_pretrained(_each_table(experiment, read), located)


def with_tables_reread(experiment: Experiment) -> Experiment:
    """With what its tables' files hold now. A table whose file has gone stays as it was."""

    def read(settings: dict[str, Any]) -> dict[str, Any]:
        path = Path(settings["file"])
        return (
            _unread(settings) | _contents(path, settings, experiment)
            if _is_there(path)
            else settings
        )

    return _each_table(experiment, read)


def portable(experiment: Experiment) -> Experiment:
    """For another machine: each table travels within it, named without its folder."""

    def alone(settings: dict[str, Any]) -> dict[str, Any]:
        name = PureWindowsPath(settings["file"]).name  # reads both separators
        return settings | {"file": name} if settings.get("contents") else settings

    return _each_table(experiment, alone)


def _is_there(table: Path) -> bool:
    return table.is_absolute() and os.path.isfile(table)


def _unread(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key not in ("contents", "read_as")}


def _contents(path: Path, settings: dict[str, Any], experiment: Experiment) -> dict[str, str]:
    """The fields that come from the file. Each file has an encoding of its own."""
    kind = TASKS.get(plain_word(str(settings.get("kind", experiment.task.kind))))
    most = kind.most_bytes if kind and issubclass(kind, FromFile) else limits.TABLE_BYTES
    try:
        data = read_bytes(path, most)
        encoding = str(settings.get("encoding") or "") or encoding_of(data)
        read_as = "" if is_unicode(data, encoding) else encoding
        return {"contents": decode(data, encoding), "read_as": read_as}
    except BadInputError as error:
        raise BadInputError.of([Problem(("task", "file"), f"{path}: {error}")]) from None


def _seen_from(folder: Path, path: Path) -> Path:
    """The relative path that leads from the folder to the file, through links too."""
    for start, end in ((folder, path), (folder.resolve(), path.resolve())):
        with suppress(ValueError):  # on another drive, the path stays absolute
            if same_file(folder / (relative := os.path.relpath(end, start)), path):
                return Path(relative)
    return path


def to_data(value: Any, *, defaults: bool = False) -> Any:
    """Plain data, usually without the defaults, which are part of the format."""
    if isinstance(value, Frozen):
        value = {
            name: getattr(value, name)
            for name, field in type(value).model_fields.items()
            if defaults
            or name in ("kind", "name", "colour", "format")
            or getattr(value, name) != field.get_default(call_default_factory=True)
        }
    if isinstance(value, Mapping):
        return {key: to_data(x, defaults=defaults) for key, x in value.items() if x is not None}
    if isinstance(value, tuple | list):
        return [to_data(item, defaults=defaults) for item in value]
    return value


def to_toml(experiment: Experiment, folder: Path | None = None, previous: str = "") -> str:
    """The experiment's text. Comments in `previous` stay wherever their values do.

    With a `folder`, tables are named relative to it. Without, their contents are included.
    """
    from explorer.files.toml_writer import write_toml

    def refer(settings: dict[str, Any]) -> dict[str, Any]:
        path = Path(settings["file"])
        if folder is None or not _is_there(path):
            return settings
        name = _seen_from(folder, path).as_posix()
        return _unread(settings) | {"file": name}

    def beside(name: str) -> str:
        if folder is None or not os.path.isabs(name):
            return name
        seen = _seen_from(folder, Path(name))
        return name if seen.is_absolute() else f"./{seen.as_posix()}".replace("./../", "../", 1)

    written = _each_pretrained(_each_table(experiment, refer), beside).but(format=FORMAT)
    return write_toml(to_data(written), previous, to_data(written, defaults=True))


def save_experiment(experiment: Experiment, path: Path, source: Path | None = None) -> None:
    """Save, keeping the comments of `source` or of the file that is replaced."""
    previous = ""
    with suppress(BadInputError):
        previous = decode(read_bytes(source or path, limits.EXPERIMENT_BYTES))
    write_experiment(experiment, path, previous)


def write_experiment(experiment: Experiment, path: Path, previous: str = "") -> None:
    """Save, with no comments but those in the text `previous`."""
    spare(path, table_paths(experiment))
    data = to_toml(experiment, path.absolute().parent, previous).encode()
    if len(data) > limits.EXPERIMENT_BYTES:
        raise BadInputError(
            f"{path}: the experiment would be larger than the limit of "
            f"{limits.EXPERIMENT_BYTES / 1e6:g} MB. Save it as a recording (.attx) instead."
        )
    write_atomically(path, data)
