"""Preparing data once for all the tasks that differ only in how they train on it."""

from collections.abc import Callable
from threading import Lock
from typing import TypeVar

from cachetools import LRUCache, cached

from explorer.spec.task import TaskSpec

Spec = TypeVar("Spec", bound=TaskSpec)
Result = TypeVar("Result")


def by_recipe(size: int) -> Callable[[Callable[[Spec], Result]], Callable[[Spec], Result]]:
    """Keeps a function's last so many results."""
    return cached(LRUCache(size), key=lambda spec: spec.data_recipe(), lock=Lock())
