"""Experiments as TOML."""

import os
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from explorer.files.disk import decode, read_bytes, write_atomically
from explorer.plan import checked
from explorer.spec import limits
from explorer.spec.experiment import FORMAT, Experiment, read_experiment
from explorer.spec.fields import Frozen, plain_word
from explorer.spec.problems import BadInputError, Problem
from explorer.spec.task import Table

_DEEPEST = 20


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put the file's name before each line of any complaint."""
    try:
        yield
    except BadInputError as error:
        lines = (f"{source}: {line}" for line in str(error).splitlines())
        raise BadInputError("\n".join(lines), error.problems) from None


def load_experiment(path: Path) -> Experiment:
    """An experiment that can run, with the contents of any table that it names."""
    with naming(path):
        return checked(load_draft(path))


def load_draft(path: Path) -> Experiment:
    """As `load_experiment`, without asking whether the parts fit together."""
    experiment = parse_experiment(decode(read_bytes(path, limits.EXPERIMENT_BYTES)))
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
        settings = {plain_word(key): value for key, value in settings.items()}
        named = isinstance(settings.get("file"), str) and settings["file"]
        return change(settings) if named else settings

    task = experiment.task
    return experiment.but(
        task=changed(task.model_dump()) if isinstance(task, Table) else task,
        tests=[test.but(task=changed(test.task)) for test in experiment.tests],
        variants=[variant.but(task=changed(variant.task)) for variant in experiment.variants],
    )


def with_tables(experiment: Experiment, folder: Path, *, afresh: bool = False) -> Experiment:
    """Read the tables whose contents are missing (or all, `afresh`), and make paths absolute."""

    def read(settings: dict[str, Any]) -> dict[str, Any]:
        if settings.get("contents") and not afresh:
            return settings
        path = folder / settings["file"].replace("\\", "/")
        try:
            contents = decode(read_bytes(path, limits.TABLE_BYTES))
        except BadInputError as error:
            raise BadInputError.of([Problem(("task", "file"), f"{path}: {error}")]) from None
        return settings | {"file": os.path.abspath(path), "contents": contents}

    return _each_table(experiment, read)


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
        if folder is None or not path.is_absolute() or not path.is_file():
            return settings
        with suppress(ValueError):  # on another drive, the path stays absolute
            path = Path(os.path.relpath(path, folder))
        return {k: v for k, v in settings.items() if k != "contents"} | {"file": path.as_posix()}

    written = _each_table(experiment, refer).but(format=FORMAT)
    return write_toml(to_data(written), previous, to_data(written, defaults=True))


def save_experiment(experiment: Experiment, path: Path, source: Path | None = None) -> None:
    """Save, keeping the comments of `source` or of the file that is replaced."""
    previous = ""
    with suppress(BadInputError):
        previous = decode(read_bytes(source or path, limits.EXPERIMENT_BYTES))
    data = to_toml(experiment, path.absolute().parent, previous).encode()
    if len(data) > limits.EXPERIMENT_BYTES:
        raise BadInputError(
            f"{path}: the experiment would be larger than the limit of "
            f"{limits.EXPERIMENT_BYTES / 1e6:g} MB. Save it as a recording (.attx) instead."
        )
    write_atomically(path, data)
