"""Time LoRA steps in a process of their own: python -m benchmarks.lora_steps WHOSE FILE THREADS

The app's turn saves its batches beside the experiment, and peft's trains on the same.
"""

import json
import pickle
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import psutil
import torch

STEPS, _WARM_UP = 10, 1


def _own_step(file: Path) -> Callable[[], object]:
    from explorer.files.opening import load_experiment
    from explorer.spec.run import entrants
    from explorer.tasks.data import training_batch
    from explorer.training.run import Run

    spec = entrants(load_experiment(file))[-1].runs[0]
    rows = spec.training.batch
    batches = [training_batch(spec.task, spec.seed, step, rows) for step in range(STEPS)]
    arrays = [(batch.tokens[:, :, 0], batch.at, batch.targets) for batch in batches]
    file.with_suffix(".batches").write_bytes(pickle.dumps((vars(spec.model)["folder"], arrays)))
    return Run(spec).advance


def _peft_step(file: Path) -> Callable[[], object]:
    """With adapters of rank 4 on every map of the blocks, AdamW, clipping and no dropout."""
    import peft
    import transformers

    folder, arrays = pickle.loads(file.with_suffix(".batches").read_bytes())
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    base = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    settings = peft.LoraConfig(r=4, lora_alpha=4, target_modules="all-linear", fan_in_fan_out=True)
    model, batches = peft.get_peft_model(base, settings).eval(), iter(arrays)
    trained = [each for each in model.parameters() if each.requires_grad]
    optimiser = torch.optim.AdamW(trained, lr=2e-3, weight_decay=0, fused=True)

    def step() -> None:
        tokens, at, targets = map(torch.tensor, next(batches))
        labels = torch.full_like(tokens, -100)
        rows, columns = torch.nonzero(targets >= 0, as_tuple=True)
        labels[rows, at[rows, columns]] = targets[rows, columns]
        given = {"input_ids": tokens.clamp(min=0), "labels": labels, "shift_labels": labels}
        model(**given, use_cache=False).loss.backward()
        torch.nn.utils.clip_grad_norm_(trained, 1)
        optimiser.step()
        optimiser.zero_grad()

    return step


def _peak_bytes() -> int:
    if sys.platform == "win32":
        return int(psutil.Process().memory_info().peak_wset)
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else 1024 * peak


if __name__ == "__main__":
    torch.set_num_threads(int(sys.argv[3]))
    one_step = {"own": _own_step, "peft": _peft_step}[sys.argv[1]](Path(sys.argv[2]))
    times = []
    for _ in range(STEPS):
        clock, processor = time.perf_counter(), time.process_time()
        one_step()
        times.append((time.perf_counter() - clock, time.process_time() - processor))
    medians = map(statistics.median, zip(*times[_WARM_UP:], strict=True))
    print(json.dumps([*medians, _peak_bytes()]))
