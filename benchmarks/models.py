"""Pretrained models against `transformers`, on all cores. They are fetched to the hub's cache."""

import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
import transformers

import explorer
from benchmarks.model_files import fetched
from explorer.hub.catalogue import LANGUAGE_MODELS, OFFERED, VIT
from explorer.tasks.pictures.sketches import SKETCHES, sketch

_TEXTS = (
    "When Mary and John went to the store, John gave a drink to",
    "Naïve café, São Paulo   and    Zürich 👩\u200d🔬🎉 日本語\n\n\t12345 ",
)
_WRITTEN = 40  # tokens


def _by_turns(rounds: int, *works: Callable[[], object]) -> list[float]:
    """Median seconds of each."""

    def seconds(work: Callable[[], object]) -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    times = [[seconds(work) for work in works] for _ in range(rounds + 1)]
    return [statistics.median(own[1:]) for own in zip(*times, strict=True)]


@torch.inference_mode()
def _compared(name: str, title: str) -> Iterator[tuple[str, str, str]]:
    library: Any = transformers
    library.logging.disable_progress_bar()
    model = explorer.Pretrained(fetched(name))
    theirs = library.AutoModelForCausalLM.from_pretrained(
        name, dtype=torch.float32, attn_implementation="eager"
    )
    worst = max(
        np.abs(model.logits(text) - theirs(torch.tensor([model.ids(text)])).logits[0].numpy()).max()
        for text in _TEXTS
    )
    yield f"{title}: largest difference from its logits", f"{worst:.0e}", "1e-3"
    ratios = []
    for length in (20, 128):
        tokens = torch.randint(1000, (1, length), generator=torch.Generator().manual_seed(0))
        passes = partial(model.module(), tokens), partial(theirs, tokens, use_cache=False)
        own, other = _by_turns(15, *passes)
        ratios.append(f"{own / other:.2f}× at {length} tokens ({1000 * own:.0f} ms)")
    yield f"{title}: time of a forward pass", "; ".join(ratios), "1.2×"
    prompt = torch.tensor([model.ids(_TEXTS[0], start=True)])
    settings = {"max_new_tokens": _WRITTEN, "min_new_tokens": _WRITTEN, "do_sample": False}
    own, other = _by_turns(
        5,
        partial(model.write, _TEXTS[0], temperature=0, tokens=_WRITTEN),
        partial(theirs.generate, prompt, attention_mask=prompt * 0 + 1, pad_token_id=0, **settings),
    )
    rates = f"{other / own:.2f}× ({_WRITTEN / own:.0f} against {_WRITTEN / other:.0f})"
    yield f"{title}: tokens a second, with a cache", rates, "1×"


@torch.inference_mode()
def _vit_compared() -> Iterator[tuple[str, str, str]]:
    library: Any = transformers
    model, title = explorer.PretrainedVision(fetched(VIT)), OFFERED[VIT].title
    processor = library.ViTImageProcessorPil.from_pretrained(VIT)
    network = library.AutoModelForImageClassification.from_pretrained(VIT, dtype=torch.float32)

    def theirs(picture: Any) -> Any:
        return network(**processor(picture, return_tensors="pt")).logits[0].numpy()

    pictures = [sketch(name) for name in SKETCHES]
    worst = max(np.abs(model.logits(each) - theirs(each)).max() for each in pictures)
    yield f"{title}: largest difference from its logits", f"{worst:.0e}", "1e-3"
    own, other = _by_turns(15, partial(model.logits, pictures[0]), partial(theirs, pictures[0]))
    yield (
        f"{title}: time from a picture to logits",
        f"{own / other:.2f}× ({1000 * own:.0f} ms)",
        "1.2×",
    )


def measure() -> Iterator[tuple[str, str, str]]:
    for name, offered in LANGUAGE_MODELS.items():
        yield from _compared(name, offered.title)
    yield from _vit_compared()
