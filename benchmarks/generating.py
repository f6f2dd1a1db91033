"""Writing with the cache against writing without it, on one thread."""

import statistics
import time
from collections.abc import Iterator

import numpy as np
import torch

from explorer.spec.run import RunSpec
from explorer.spec.templates import template
from explorer.spec.training import Training
from explorer.tasks.kinds.copy import CopySpec
from explorer.training.generation import Predictor
from explorer.training.loaded_model import LoadedModel

_ROWS, _TOKENS = 8, 256


@torch.inference_mode()
def _seconds(loaded: LoadedModel, *, cached: bool) -> float:
    tokens = np.random.default_rng(0).integers(10, size=(_ROWS, _TOKENS))
    predictor, started = Predictor(loaded, cached=cached), time.perf_counter()
    for length in range(1, _TOKENS + 1):
        predictor.after(tokens[:, :length])
    return time.perf_counter() - started


def measure() -> Iterator[tuple[str, str, str]]:
    torch.set_num_threads(1)
    for name in ("Llama-style", "Mamba-style"):
        loaded = LoadedModel(RunSpec(CopySpec(length=_TOKENS // 2), template(name), Training(), 0))
        rounds = [[_seconds(loaded, cached=each) for each in (True, False)] for _ in range(3)]
        quick, slow = map(statistics.median, zip(*rounds, strict=True))
        what = f"Writing {_ROWS} × {_TOKENS} tokens with the cache, against without: {name}"
        yield what, f"{slow / quick:.0f}× ({quick:.2f} s against {slow:.1f})", "over 1×"
