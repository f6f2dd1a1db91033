"""An experiment that is given as a dict, with the keys of a TOML file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from explorer.analysis.plan import checked
from explorer.api.arguments import plain
from explorer.files.opening import as_opened
from explorer.spec.experiment import FORMAT, Experiment, read_experiment
from explorer.spec.problems import BadInputError, Problem, Where

_DEEPEST = 20
_LARGEST = 2**256  # Python cannot print a far larger number, as a complaint would


def experiment_of(data: Mapping[str, Any]) -> Experiment:
    """Checked, and with the files that it names read from the working folder."""
    written = read_experiment({"format": FORMAT} | _toml_value(data, ()))
    return checked(as_opened(written, Path.cwd()))


def _toml_value(value: Any, where: Where) -> Any:
    """A copy in the types that a file can hold. A key whose value is None is left out."""
    if len(where) > _DEEPEST:
        raise _refusal(where[:1], "this is nested too deeply, or holds itself.")
    if isinstance(value, Mapping):
        for key in value:
            if not isinstance(key, str):
                raise _refusal(where, f"each key must be a string, not {key!r}.")
        return {k: _toml_value(x, (*where, k)) for k, x in value.items() if x is not None}
    if isinstance(value, list | tuple):
        return [_toml_value(item, (*where, index)) for index, item in enumerate(value)]
    value = plain(value)
    if isinstance(value, list):  # from an array
        return _toml_value(value, where)
    if isinstance(value, int) and abs(value) >= _LARGEST:
        raise _refusal(where, "this whole number is far too large.")
    if isinstance(value, str | int | float):
        return value
    if callable(value):
        advice = 'Mark it with @explorer.layer("name") or @explorer.task("name")'
        raise _refusal(where, f'code is given by its name. {advice}, and write {{"kind": "name"}}.')
    kinds = "a number, a string, True, False, a path, a list or a dict"
    raise _refusal(where, f"a value is {kinds}. This is of the type {type(value).__name__}.")


def _refusal(where: Where, message: str) -> BadInputError:
    problem = Problem(where, message)
    return BadInputError(f"{'.'.join(map(str, where)) or 'the experiment'}: {message}", [problem])
