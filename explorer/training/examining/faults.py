"""The mistakes that raise no error by themselves: NaN, and mixing between examples."""

from functools import partial
from typing import Any

import torch
from torch import Tensor

from explorer.layers.own.calling import OperationWatcher, not_finite_error, source_line_of
from explorer.plugins.running import PluginError, running_plugin
from explorer.training.examining.trial import Trial

_UNREGISTERED_WEIGHTS_NOTE = (
    "Some of its weights are not its parameters, so they never train. "
    "Make them in __init__, and keep a list of layers in an nn.ModuleList."
)


def differs(a: Tensor, b: Tensor) -> Tensor:
    """For each vector along the last axis, whether a and b differ by more than rounding."""
    return (a - b).abs().amax(dim=-1) > 1e-5 * a.abs().max()


def check_numbers(trial: Trial, x: Tensor) -> list[str]:
    """Raise `PluginError` if the output or a gradient is not finite.

    Returns notes on what is odd, but allowed.
    """
    x, lines = x.clone().requires_grad_(), list[int]()

    def after(line: int, made: Any, given: Any) -> None:
        def finite(gradients: Any) -> bool:
            return all(each.isfinite().all() for each in gradients if each is not None)

        if finite(given) and not finite(made):
            lines.append(line)

    def seen(line: int, _: list[Tensor], result: Tensor) -> None:
        if result.grad_fn:
            result.grad_fn.register_hook(partial(after, line))

    with OperationWatcher(trial.definition.file, seen):
        y = trial(x)
    if not y.isfinite().all():
        raise not_finite_error(trial.definition, trial.module, x.detach(), trial.mask(x))
    if not y.requires_grad:
        return ["No gradient passes through it, so it cannot learn. Keep to torch's operations."]
    strays = _gradient_leaf_ids(y) - {id(each) for each in (x, *trial.module.parameters())}
    end = source_line_of(trial.module.forward, last=True)
    try:
        with running_plugin(trial.definition):
            computed = torch.autograd.grad(
                y.sum(), [x, *trial.module.parameters()], allow_unused=True
            )
    except PluginError as error:
        message = f"its gradient cannot be taken: {error.__cause__}"
        raise PluginError.at(trial.definition, end, message) from None
    if not all(each.isfinite().all() for each in computed if each is not None):
        message = "the gradient of this is NaN or infinite, as that of a root or a log is at 0"
        raise PluginError.at(trial.definition, lines[0] if lines else end, message)
    return [_UNREGISTERED_WEIGHTS_NOTE] if strays else []


def _gradient_leaf_ids(y: Tensor) -> set[int]:
    """The ids of the tensors that would get a gradient from this one."""
    seen, waiting = set[Any](), list[Any]([y.grad_fn])
    while waiting:
        if (node := waiting.pop()) is not None and node not in seen:
            seen.add(node)
            waiting += [earlier for earlier, _ in node.next_functions]
    return {id(node.variable) for node in seen if hasattr(node, "variable")}


@torch.no_grad()
def keeps_state(trial: Trial, x: Tensor) -> bool:
    """Whether two calls on the same input give different outputs."""
    return bool(differs(trial(x), trial(x)).any())


@torch.no_grad()
def check_examples_stay_apart(trial: Trial, x: Tensor) -> None:
    """Raise `PluginError` if one example's output depends on the others in its batch."""
    for row in (0, len(x) - 1):
        changed = 3 * trial.input(len(x), x.shape[1], seed=3) + 1
        changed[row] = x[row]
        if differs(trial(x)[row], trial(changed)[row]).any():
            message = (
                "this mixes the examples of a batch, so one's answer depends on the others. "
                "The axes are (batch, length, width): leave axis 0 alone"
            )
            raise PluginError.at(trial.definition, _mixing_line(trial, x, changed, row), message)


def _mixing_line(trial: Trial, x: Tensor, changed: Tensor, row: int) -> int | None:
    """The first line of the plug-in whose result mixes the examples of a batch."""

    def results(given: Tensor) -> list[tuple[int, Tensor]]:
        computed: list[tuple[int, Tensor]] = []
        with OperationWatcher(
            trial.definition.file, lambda n, _, y: computed.append((n, y.clone()))
        ):
            trial(given)
        return computed

    for (line, a), (_, b) in zip(results(x), results(changed), strict=False):
        if a.shape != b.shape or not a.numel():
            continue
        same = torch.isclose(a.float(), b.float(), rtol=1e-5, atol=1e-6, equal_nan=True)
        if same.float().mean() < 0.999 / len(x):
            return line
    return source_line_of(trial.module.forward, last=True)
