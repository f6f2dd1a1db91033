"""Keeping a user's layer from seeding the global generators, which only the run may do."""

import inspect
import random
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import nn

_NAMES = (
    (torch, "manual_seed"),
    (torch, "seed"),
    (torch.random, "manual_seed"),
    (torch.random, "fork_rng"),
    (torch.cuda, "manual_seed"),
    (torch.cuda, "manual_seed_all"),
    (np.random, "seed"),
    (random, "seed"),
)
_ONE_AT_A_TIME = threading.RLock()  # or one thread would put another's stand-ins back for good


@contextmanager
def seeding_ignored(layer: type[nn.Module]) -> Iterator[None]:
    """A layer's own seed would start all seeds of a race alike, and make dropout repeat one mask.

    Within `torch.random.fork_rng`, torch's seed reaches no further, and so it holds.
    """
    with _ONE_AT_A_TIME:
        replaced = [(vars(module), name, vars(module)[name]) for module, name in _NAMES]
        stand_ins = {id(function): _ignore for *_, function in replaced} | _torchs_stand_ins()
        # After `from torch import manual_seed`, the layer's file has it under its own name.
        own = getattr(inspect.unwrap(layer.forward), "__globals__", {})
        replaced += [(own, name, value) for name, value in own.items() if id(value) in stand_ins]
        try:
            for namespace, name, function in replaced:
                namespace[name] = stand_ins[id(function)]
            yield
        finally:
            for namespace, name, function in replaced:
                namespace[name] = function


def _ignore(*_: object, **__: object) -> torch.Generator:
    return torch.default_generator


def _torchs_stand_ins() -> dict[int, Callable[..., Any]]:
    """By the id of the function that each stands in for."""
    manual_seed, fork_rng, forks = torch.manual_seed, torch.random.fork_rng, 0

    @contextmanager
    def counted_fork(*arguments: Any, **keywords: Any) -> Iterator[None]:
        nonlocal forks
        forks += 1
        try:
            with fork_rng(*arguments, **keywords):
                yield
        finally:
            forks -= 1

    def seed_of_a_fork(seed: int) -> torch.Generator:
        return manual_seed(seed) if forks else torch.default_generator

    return {id(manual_seed): seed_of_a_fork, id(fork_rng): counted_fork}
