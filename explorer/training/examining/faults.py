"""The mistakes that raise no error by themselves: NaN, and gradients that do not arrive."""

from functools import partial
from typing import Any

import torch
from torch import Tensor

from explorer.layers.own.calling import (
    Operation,
    OperationWatcher,
    loss_error,
    not_finite_error,
    not_finite_loss_error,
    source_line_of,
)
from explorer.plugins.running import PluginError, running_plugin
from explorer.training.examining.trial import Trial

_UNREGISTERED_WEIGHTS_NOTE = (
    "Some of its weights are not its parameters, so they never train. "
    "Make each in __init__ as an nn.Parameter, and keep a list of layers in an nn.ModuleList."
)
_LOSS_WITHOUT_GRADIENT = (
    "has no gradient, so it changes no weight. Counts and argmax have none: compute it from "
    "probabilities, and without detach or no_grad"
)


def differs(a: Tensor, b: Tensor) -> Tensor:
    """For each vector along the last axis, whether a and b differ by more than rounding."""
    return (a - b).abs().amax(dim=-1) > 1e-5 * a.abs().max()


def check_numbers(trial: Trial, x: Tensor) -> list[str]:
    """Raise `PluginError` if the output, an added loss or a gradient is not finite.

    Returns notes on what is odd, but allowed.
    """
    x, lines = x.clone().requires_grad_(), list[int]()
    sparse_lines: list[int] = []

    def after(line: int, made: Any, given: Any) -> None:
        def finite(gradients: Any) -> bool:
            return all(x.to_dense().isfinite().all() for x in gradients if x is not None)

        if any(map(_is_sparse, made)):
            sparse_lines.append(line)
        if finite(given) and not finite(made):
            lines.append(line)

    def seen(operation: Operation) -> None:
        if node := operation.results[0].grad_fn:
            node.register_hook(partial(after, operation.line))

    with OperationWatcher(trial.definition.file, seen):
        y = trial(x)
    if not y.isfinite().all():
        raise not_finite_error(trial.definition, trial.module, x.detach(), trial.mask(x))
    if error := not_finite_loss_error(trial.definition, trial.losses):
        raise error
    notes = [
        str(loss_error(trial.definition, loss, _LOSS_WITHOUT_GRADIENT))
        for loss in trial.losses
        if not loss.tensor.requires_grad
    ]
    total = sum((loss.tensor for loss in trial.losses), y.sum())
    if not total.requires_grad:
        return ["No gradient passes through it, so it cannot learn. Keep to torch's operations."]
    strays = _gradient_leaf_ids(total) - {id(each) for each in (x, *trial.module.parameters())}
    end = source_line_of(trial.module.forward, last=True)
    try:
        with running_plugin(trial.definition):
            computed = torch.autograd.grad(
                total, [x, *trial.module.parameters()], allow_unused=True
            )
    except PluginError as error:
        message = f"its gradient cannot be taken: {error.__cause__}"
        raise PluginError.at(trial.definition, end, message) from None
    if any(map(_is_sparse, computed)):
        message = "this gives a sparse gradient, and training needs dense ones. Use sparse=False"
        raise PluginError.at(trial.definition, sparse_lines[-1] if sparse_lines else end, message)
    if not all(each.isfinite().all() for each in computed if each is not None):
        message = "the gradient of this is NaN or infinite, as that of a root or a log is at 0"
        raise PluginError.at(trial.definition, lines[0] if lines else end, message)
    return [_UNREGISTERED_WEIGHTS_NOTE, *notes] if strays else notes


def _is_sparse(gradient: Tensor | None) -> bool:
    return gradient is not None and gradient.layout != torch.strided


def _gradient_leaf_ids(y: Tensor) -> set[int]:
    """The ids of the tensors that would get a gradient from this one."""
    seen, waiting = set[Any](), list[Any]([y.grad_fn])
    while waiting:
        if (node := waiting.pop()) is not None and node not in seen:
            seen.add(node)
            waiting += [earlier for earlier, _ in node.next_functions]
    return {id(node.variable) for node in seen if hasattr(node, "variable")}
