"""Keeps an error in one of Qt's callbacks from taking the process with it."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar, cast

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def guarded(override: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For every method that Qt calls in place of its own, such as `paintEvent`.

    PySide 6.12 crashes on some exceptions that leave such a method. Errors in slots are safe.
    """

    @wraps(override)
    def call(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        try:
            return override(*arguments, **options)
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)
            return cast(Result, False)  # "not handled", where Qt wants an answer

    return call
