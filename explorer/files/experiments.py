"""Experiments as TOML."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from explorer.analysis.tuning_defaults import TUNING_SETTINGS, tuned_entrants
from explorer.files.data_files import input_file_paths, with_paths_from
from explorer.files.disk import (
    decode,
    read_bytes,
    refuse_to_overwrite_inputs,
    write_atomically,
)
from explorer.spec import limits
from explorer.spec.experiment import FORMAT, Experiment, read_experiment
from explorer.spec.fields import Frozen
from explorer.spec.problems import BadInputError

_DEEPEST = 20
_NEVER_WRITTEN = ("recorded_data", "found_start")  # a recording holds them beside its experiment


@contextmanager
def errors_prefixed_with(source: object) -> Iterator[None]:
    """Put the file's name before each line of any complaint."""
    try:
        yield
    except BadInputError as error:
        lines = (f"{source}: {line}" for line in str(error).splitlines())
        raise BadInputError("\n".join(lines), error.problems, error.reason) from None


def parse_experiment(text: str) -> Experiment:
    return read_experiment(parse_toml(text))


def parse_toml(text: str) -> dict[str, Any]:
    try:
        data = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = ' Use straight quotes (").' if any(quote in text for quote in "“”") else ""
        hint += " Replace non-breaking spaces with plain ones." if "\u00a0" in text else ""
        if re.search(r"Unescaped '\\'|Invalid hex value", str(error)):
            hint += " Put a text that has a backslash, as formulas do, in 'single quotes'."
        reason = error if isinstance(error, ValueError) else "it is nested too deeply"
        raise BadInputError(f"this is not valid TOML: {reason}.{hint}") from None
    _check_plain(data, 0)
    return data


def _check_plain(value: Any, depth: int) -> None:
    """Python reads numbers and nestings that TOML does not promise, and then cannot print them."""
    if depth > _DEEPEST:
        raise BadInputError("this is not valid TOML: it is nested too deeply.")
    if isinstance(value, int) and abs(value) >= 2**256:
        raise BadInputError("this is not valid TOML: a whole number is far too large.")
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _check_plain(item, depth + 1)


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
        written = {k: x for k, x in value.items() if x is not None and k not in _NEVER_WRITTEN}
        if written.get("start") and written.get("layers") == () and not defaults:
            del written["layers"]  # they come with the start
        return {key: to_data(x, defaults=defaults) for key, x in written.items()}
    if isinstance(value, tuple | list):
        return [to_data(item, defaults=defaults) for item in value]
    return value


def to_toml(experiment: Experiment, folder: Path | None = None, previous: str = "") -> str:
    """The experiment's text. Comments in `previous` stay wherever their values do.

    With a `folder`, tables are named relative to it. Without, their contents are included.
    """
    from explorer.files.toml_writer import write_toml

    written = experiment if folder is None else with_paths_from(folder, experiment)
    written = written.but(format=FORMAT)
    data = to_data(written)
    if tuned_entrants(experiment):  # or opening the file would fill in other values for these
        stated = {name: getattr(written.training, name) for name in TUNING_SETTINGS}
        data["training"] = stated | data.get("training", {})
    return write_toml(data, previous, to_data(written, defaults=True))


def save_experiment(experiment: Experiment, path: Path, source: Path | None = None) -> None:
    """Save, keeping the comments of `source` or of the file that is replaced."""
    previous = ""
    with suppress(BadInputError):
        previous = decode(read_bytes(source or path, limits.EXPERIMENT_BYTES))
    write_experiment(experiment, path, previous)


def write_experiment(experiment: Experiment, path: Path, previous: str = "") -> None:
    """Save, with no comments but those in the text `previous`."""
    refuse_to_overwrite_inputs(path, input_file_paths(experiment))
    _refuse_to_lose_starts(experiment, path)
    data = to_toml(experiment, path.absolute().parent, previous).encode()
    if len(data) > limits.EXPERIMENT_BYTES:
        raise BadInputError(
            f"{path}: the experiment would be larger than the limit of "
            f"{limits.EXPERIMENT_BYTES / 1e6:g} MB. Save it as a recording (.attx) instead."
        )
    write_atomically(path, data)


def _refuse_to_lose_starts(experiment: Experiment, path: Path) -> None:
    """An experiment only names its starts' files, so each must be on disk."""
    for model in experiment.models:
        file = model.start.file if model.start and model.found_start else ""
        if file and not (os.path.isabs(file) and os.path.isfile(file)):
            raise BadInputError(
                f'{path}: "{model.name}" starts from {Path(file).name}, whose weights an '
                "experiment file cannot hold. Save it as a recording (.attx), which can, or "
                "choose the file that it starts from again."
            )
