"""Preparing data only once, although many tasks, frames and stops ask for it."""

from collections.abc import Callable
from functools import lru_cache, wraps
from threading import Lock
from typing import TypeVar

from cachetools import LRUCache, cached

from explorer.spec.problems import CannotTestError
from explorer.spec.task import TaskSpec

Spec = TypeVar("Spec", bound=TaskSpec)
Result = TypeVar("Result")


def cached_by_data_recipe(
    size: int,
) -> Callable[[Callable[[Spec], Result]], Callable[[Spec], Result]]:
    """A decorator that caches `size` results, shared by tasks that prepare the same data."""
    return cached(LRUCache(size), key=lambda spec: spec.data_recipe(), lock=Lock())


def cached_per_test_set(prepare: Callable[[Spec, Spec], Result]) -> Callable[[Spec, Spec], Result]:
    """A decorator that caches how a test set is prepared for a task.

    A refusal is cached too, since it can take as long to reach as a result.
    """

    @lru_cache(maxsize=16)
    def result_or_reason(spec: Spec, tested: Spec) -> Result | str:
        try:
            return prepare(spec, tested)
        except CannotTestError as error:
            return str(error)

    @wraps(prepare)
    def prepared(spec: Spec, tested: Spec) -> Result:
        if isinstance(found := result_or_reason(spec, tested), str):
            raise CannotTestError(found)
        return found

    return prepared
