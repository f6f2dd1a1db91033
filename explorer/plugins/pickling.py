"""A notebook's class or function as bytes, with all of the user's own that it refers to."""

import io
import re
from types import CodeType
from typing import Any

import cloudpickle

_CLASS_ID = re.compile("[0-9a-f]{32}")


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """It leaves out the random number by which cloudpickle knows a class again.

    So the same code gives the same bytes in any kernel, and loading them makes a copy of the class,
    where it would overwrite the notebook's.
    """

    def __init__(self, stream: io.BytesIO, *, with_files: bool) -> None:
        super().__init__(stream)
        self._with_files = with_files

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType) and self._with_files:
            return _code_in, (value.co_filename, *self.dispatch_table[CodeType](value))
        reduced = super().reducer_override(value)
        if isinstance(value, type) and reduced is not NotImplemented:
            make, arguments, *rest = reduced
            kept = (None if isinstance(x, str) and _CLASS_ID.fullmatch(x) else x for x in arguments)
            return make, tuple(kept), *rest
        return reduced


def _code_in(file: str, make: Any, arguments: tuple[Any, ...]) -> Any:
    return make(*arguments).replace(co_filename=file)


def pickled(made: Any, *, with_files: bool) -> bytes:
    """A mistake's line is found by its file's name, but a cell has a new one in each kernel."""
    stream = io.BytesIO()
    _Pickler(stream, with_files=with_files).dump(made)
    return stream.getvalue()
