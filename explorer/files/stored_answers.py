"""The answers to probes as one safetensors file, which Prepare keeps beside a lesson's recording.

The arrays are its tensors, and all else is JSON in one more tensor. Only the classes of questions
and answers can be named there, so reading the file runs no code.
"""

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import BaseModel
from safetensors import SafetensorError

from explorer.analysis import picture_questions, questions
from explorer.analysis.large_example import LargeExample
from explorer.files.disk import read_bytes, write_atomically
from explorer.spec.problems import BadInputError

# By the run's lasting name, the step and the question.
StoredAnswers = Mapping[tuple[str, int, questions.Question[Any]], Any]
Arrays = dict[str, NDArray[Any]]

_MOST_BYTES = 200 * 10**6
_STRUCTURE = "structure"
_CLASSES = {
    name: value
    for name, value in (vars(questions) | vars(picture_questions)).items()
    if isinstance(value, type) and (is_dataclass(value) or issubclass(value, BaseModel))
}


def save_answers(path: Path, answers: StoredAnswers) -> None:
    arrays: Arrays = {}
    structure = json.dumps(_as_json(dict(answers), arrays)).encode()
    arrays[_STRUCTURE] = np.frombuffer(structure, np.uint8)
    write_atomically(path, safetensors.numpy.save(arrays))


def load_answers(path: Path) -> StoredAnswers:
    """Empty if the file is missing or damaged, since a worker can give every answer again."""
    try:
        arrays = safetensors.numpy.load(read_bytes(path, _MOST_BYTES))
        return dict(_from_json(json.loads(arrays[_STRUCTURE].tobytes()), arrays))
    except (BadInputError, SafetensorError, LookupError, TypeError, ValueError, RecursionError):
        return {}


def _as_json(value: Any, arrays: Arrays) -> Any:
    """A number or a text as it is, and anything else as [its kind, its parts]."""
    if isinstance(value, np.ndarray):
        name = str(len(arrays))
        arrays[name] = value.copy(order="C")
        return ["array", name]
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, LargeExample):
        return ["example", _as_json(value.tokens, arrays)]
    if isinstance(value, list | tuple):
        return [type(value).__name__, [_as_json(item, arrays) for item in value]]
    if isinstance(value, dict):
        return ["dict", [_as_json(item, arrays) for item in value.items()]]
    if isinstance(value, BaseModel):
        return [type(value).__name__, [_as_json(item, arrays) for item in value]]
    if is_dataclass(value):
        items = [(field.name, getattr(value, field.name)) for field in fields(value)]
        return [type(value).__name__, [_as_json(item, arrays) for item in items]]
    return value


def _from_json(data: Any, arrays: Arrays) -> Any:
    if not isinstance(data, list):
        return data
    kind, parts = data
    if kind == "array":
        return arrays[parts]
    if kind == "example":
        return LargeExample(_from_json(parts, arrays))
    items = [_from_json(part, arrays) for part in parts]
    if kind in _CLASSES:
        return _CLASSES[kind](**dict(items))
    return {"list": list, "tuple": tuple, "dict": dict}[kind](items)
