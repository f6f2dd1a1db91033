"""How near longer runs come to published losses: python -m benchmarks.published NAMES SHAKESPEARE

The two files are makemore's names.txt and char-rnn's tiny Shakespeare, which the project does not
carry. Each loss is taken over the whole held-out tenth. Prints the table of docs/text.md.
"""

import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

import explorer

_COSINE = {"schedule": "cosine", "seeds": 1, "threads": 2}


def _transformer(width: int, blocks: int, **more: Any) -> list[dict[str, Any]]:
    block = [
        {"kind": "attention", "heads": 4, "causal": True},
        {"kind": "mlp", "hidden": 4 * width},
    ]
    usual = {"name": "Transformer", "position": "learned", "activation": "gelu"}
    return [usual | {"width": width, "layers": block * blocks} | more]


# By title: which file, and what is changed in the race that importing it proposes.
RUNS: dict[str, tuple[int, dict[str, Any]]] = {
    "Names, as imported": (0, {}),
    "Names, at makemore's size": (
        0,
        {
            "models": _transformer(64, 4, dropout=0.1, tied=True),
            "training": _COSINE
            | {"steps": 10_000, "batch": 64, "learning_rate": 3e-3, "warmup": 200}
            | {"weight_decay": 0.1},
        },
    ),
    "Shakespeare, as imported": (1, {}),
    "Shakespeare, at nanoGPT's CPU size": (
        1,
        {
            "models": _transformer(128, 4, tied=True),
            "training": _COSINE
            | {"steps": 2000, "batch": 12, "learning_rate": 1e-3, "warmup": 100}
            | {"weight_decay": 0.1, "clip": 1},
        },
    ),
}


def whole_loss(run: explorer.Run) -> float:
    loaded = run._loaded_model()
    task = loaded.task
    found = loaded.evaluate(task.batch(task.draw_from_split(np.random.default_rng(0), 10**6, True)))
    return found.share(found.losses)


if __name__ == "__main__":
    print("| Run | Parameters | Steps | Loss | Time |\n|---|---|---|---|---|")
    for title, (file, changes) in RUNS.items():
        experiment = explorer.load(Path(sys.argv[1 + file])).change(changes)
        alone = experiment.change({"models": experiment.get("models")[-1:]})
        started = time.perf_counter()
        (run,) = explorer.train(alone).runs
        seconds = time.perf_counter() - started
        figures = f"{run.parameters:,} | {run.steps:,} | {whole_loss(run):.3f} | {seconds:.0f} s"
        print(f"| {title} | {figures} |", flush=True)
