"""Measuring a user's layer: its cost, its reach, and what it shows."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from typing import Any

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import flop_registry

from explorer.layers.own.calling import not_finite_error
from explorer.layers.own.module import arranged
from explorer.plugins.examiner import Request
from explorer.plugins.findings import (
    GRID_LENGTHS,
    MAX_SHOWN_TENSORS,
    OUTPUT_CHECKSUMS,
    LayerFindings,
    ShownTensor,
)
from explorer.plugins.running import PluginError
from explorer.training.examining import exercises, faults, independence
from explorer.training.examining.trial import Trial
from explorer.training.kernel_calls import record, tensors_in

_ROWS = 3
_LONGEST_REACH = 64  # positions that are changed one by one
_MOST_HEADS = 64
_FEW_POSITIONS = 8  # among few numbers, those that differ stand out


def warm_up() -> None:
    torch.set_num_threads(1)
    setattr(torch.backends.mkldnn, "enabled", False)  # noqa: B010 (its LSTM cannot be counted)
    record(lambda: [torch.ones(1) + 1])


def examine(request: Request, allow: Callable[[float], None]) -> LayerFindings:
    with redirect_stdout(sys.stderr):  # what it prints shows in the terminal, once
        trial = Trial(request, allow)
    results: dict[str, Any] = {"width": request.width, "length": request.length}
    results["counts"] = sum(each.numel() for each in trial.module.parameters()), 0, 0
    results["weight_shapes"] = {name: each.shape for name, each in trial.module.named_parameters()}
    try:
        if request.definition.exercise:
            results["comparison"] = exercises.compare(Trial(request, allow), request)
        _measure(trial, request, results)
        with suppress(PluginError):
            wider = [trial, *(Trial(request, allow, times) for times in (2, 3))]
            results["grid"] = [[_counts(each, n) for n in GRID_LENGTHS] for each in wider]
    except PluginError as error:
        results["fault"] = str(error)
    return LayerFindings(**results)


def _measure(trial: Trial, request: Request, results: dict[str, Any]) -> None:
    length = request.length
    x = trial.input(_ROWS, length)
    with redirect_stdout(sys.stderr), torch.no_grad():
        trial(x)
    results["cautions"] = faults.check_numbers(trial, x)
    results["losses"] = tuple(dict.fromkeys(each.name for each in trial.losses))
    results["counts"], results["takes_mask"] = _counts(trial, length), trial.masked
    trial.add_noise_to_weights()
    if not (on_state := independence.state_caution(trial, x)):
        independence.check_examples_stay_apart(trial, x)
    results["seconds"] = trial.seconds / _ROWS
    trial.module.eval()
    if on_state:
        results["cautions"] += [on_state]
    else:
        _check_evaluation(trial, x, results)
    with torch.no_grad():
        results["fixed_length"] = not trial.runs_on(trial.input(1, length + min(length, 200)))
        results["shown"] = _shown(trial, x)
        short = trial.input(1, min(length, _LONGEST_REACH))
        short = short if trial.runs_on(short) else x[:1]
        if not independence.state_caution(trial, short):
            results["outputs"] = _outputs(trial(short))
            results["reach"] = _reach(trial, short)
            reads_ahead = any("1" in row[i + 1 :] for i, row in enumerate(results["reach"]))
            if reads_ahead and not request.definition.exercise:  # whose verdict names the slip
                results["look_ahead_caution"] = independence.look_ahead_caution(
                    trial, short, has_switch=request.settings.get("causal") is False
                )
            order = torch.randperm(short.shape[1], generator=torch.Generator().manual_seed(0))
            moved = faults.differs(trial(short)[:, order], trial(short[:, order]))
            results["sees_order"] = bool(moved.any())
        else:
            results["reach"] = ["11", "11"]


def _check_evaluation(trial: Trial, x: Tensor, results: dict[str, Any]) -> None:
    """Chance comes first, since it would change the output at any other size too."""
    few = x[:, :_FEW_POSITIONS]
    with torch.no_grad():
        few = few if trial.runs_on(few) else x
        if not trial(few).isfinite().all():  # torch's attention takes another path here
            raise not_finite_error(trial.definition, trial.module, few, trial.mask(few))
    caution = independence.state_caution(trial, few) or independence.randomness_caution(trial, few)
    if caution:
        results["cautions"] += [caution]
        return
    independence.check_examples_stay_apart(trial, few)
    independence.check_batch_does_not_matter(trial, few)
    results["padding_caution"] = independence.padding_caution(trial, few)


def _outputs(y: Tensor) -> list[float]:
    """A few weighted sums, which move if any part of the output does."""
    weights = torch.randn(OUTPUT_CHECKSUMS, y.numel(), generator=torch.Generator().manual_seed(5))
    return (weights @ y.flatten()).tolist() if y.abs().max() < 1e20 else []


def _counts(trial: Trial, length: int) -> tuple[int, int, int]:
    """Parameters; the multiply-adds of the matrix products that it calls; and what it stores."""
    x = trial.input(1, length)
    with torch.no_grad(), sdpa_kernel(SDPBackend.MATH):
        _, calls = record(lambda: [trial(x)])
    flops = stored = 0
    for call in calls:
        if count := flop_registry.get(call.kernel.overloadpacket):
            flops += count(*call.arguments, **call.options, out_val=call.result)
        if not call.written <= call.read:
            stored += sum(each.numel() for each in tensors_in(call.result))
    return sum(each.numel() for each in trial.module.parameters()), flops // 2, stored


def _reach(trial: Trial, x: Tensor) -> list[str]:
    """Which outputs move when one input does. Looking ahead must show as more than rounding."""
    length, usual = x.shape[1], trial(x)[0]
    links, others = torch.eye(length, dtype=torch.bool), 3 * trial.input(1, length, seed=4)
    faint = torch.zeros_like(links)
    for position in range(length):
        changed = x.clone()
        changed[0, position] = others[0, position]
        y = trial(changed)[0]
        links[:, position] |= faults.differs(usual, y)
        faint[position:, position] = (usual != y).any(dim=-1)[position:]
    # Without a clear link, a faint one is no fading memory. It is the rounding of a product whose
    # size has changed, as when a token goes to another expert.
    if links.sum() > length:
        links |= faint
    return ["".join("01"[link] for link in row) for row in links.tolist()]


def _shown(trial: Trial, x: Tensor) -> list[ShownTensor]:
    """An axis is the batch, or positions, if it changes with them."""
    first, second, third = dict[str, Tensor](), dict[str, Tensor](), dict[str, Tensor]()
    rows, length = x.shape[:2]
    trial(x, first)
    trial.runs_on(x[:2], second)
    trial.runs_on(trial.input(rows, length + 1), third)
    shown_tensors = []
    for name, tensor in [each for each in first.items() if each[1].numel()][:MAX_SHOWN_TENSORS]:
        fewer, longer = (each.get(name, tensor[None]).shape for each in (second, third))
        layout = ""
        for axis, size in enumerate(tensor.shape):
            is_batch = size == rows and (len(fewer) != tensor.dim() or fewer[axis] == 2)
            grows = len(longer) != tensor.dim() or longer[axis] == length + 1
            layout += "b" if is_batch and "b" not in layout else "cp"[size == length and grows]
        values = arranged(tensor, layout).float()
        heads = min(_MOST_HEADS, values.shape[1]) if values.shape[1] > 1 else 0
        is_share = bool((values >= 0).all() and ((values.sum(dim=-1) - 1).abs() < 1e-3).all())
        shown_tensors.append(ShownTensor(name=name, layout=layout, heads=heads, is_share=is_share))
    return shown_tensors
