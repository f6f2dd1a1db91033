"""Making and calling a user's module, with a message that has a line for each way it can fail."""

import inspect
import sys
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from explorer.layers.own.seeding import seeding_ignored
from explorer.plugins import marks
from explorer.plugins.definition import Definition, Value
from explorer.plugins.running import PluginError, load_plugin, running_plugin


def make_module(definition: Definition, width: int, keywords: dict[str, Value]) -> nn.Module:
    """Build the user's module at a width. Raises `PluginError` if it cannot serve as a layer."""
    made = load_plugin(definition)
    if not (isinstance(made, type) and issubclass(made, nn.Module)):
        raise PluginError.at(definition, None, f"{definition.name} must be a torch.nn.Module")
    try:
        inspect.signature(made).bind(width, **keywords)
    except TypeError as error:
        advice = "__init__ must take the width first, and its other arguments need defaults"
        raise PluginError.at(
            definition, source_line_of(made.__init__), f"{advice} ({error})"
        ) from None
    with running_plugin(definition), seeding_ignored(made):
        module = made(width, **keywords)
    for part in module.modules():
        for name, parameter in list(part.named_parameters(recurse=False)):
            if not parameter.requires_grad:  # or weight decay would move it
                delattr(part, name)
                part.register_buffer(name, parameter.data)
            elif isinstance(parameter, nn.UninitializedParameter) or parameter.dtype != torch.float:
                message = f"the parameter {name} must be float32, with a size that is known"
                raise PluginError.at(definition, source_line_of(made.__init__), message)
            elif parameter.layout != torch.strided:
                message = (
                    f"the parameter {name} is sparse, and only dense ones can train. "
                    "Keep its values in a dense one, and make the sparse tensor in forward"
                )
                raise PluginError.at(definition, source_line_of(made.__init__), message)
    return module


def takes_mask(module: nn.Module) -> bool:
    """Whether the module's `forward` has a parameter named `mask`."""
    return "mask" in inspect.signature(module.forward).parameters


def source_line_of(function: Any, *, last: bool = False) -> int | None:
    """The number of a function's first line, or of its `last`; None if it has no Python code."""
    if not (code := getattr(inspect.unwrap(function), "__code__", None)):
        return None
    return int(max(line or 0 for *_, line in code.co_lines()) if last else code.co_firstlineno)


def call_module(
    definition: Definition,
    module: nn.Module,
    x: Tensor,
    mask: Tensor | None,
    shown: dict[str, Tensor] | None = None,
    losses: list[marks.AddedLoss] | None = None,
) -> Tensor:
    """Call the user's module on a copy of x, and check the shape and type of its output.

    `shown` collects the tensors that it passes to `explorer.show`, and `losses` those that it
    passes to `explorer.add_loss`.
    """
    showing, adding = marks.shown_tensors.set(shown), marks.added_losses.set(losses)
    try:
        with running_plugin(definition), seeding_ignored(type(module)):
            y = module(x.clone()) if mask is None else module(x.clone(), mask=mask.clone())
    finally:
        marks.shown_tensors.reset(showing)
        marks.added_losses.reset(adding)
    if isinstance(y, Tensor) and (y.shape, y.dtype, y.layout) == (x.shape, x.dtype, x.layout):
        return y
    if not isinstance(y, Tensor):
        message = f"forward must return one tensor, not {type(y).__name__}"
    elif y.layout != x.layout:
        message = "forward returned a sparse tensor. Return its .to_dense()"
    elif y.shape != x.shape:
        wanted = f"(batch, length, width), as its input is: {tuple(x.shape)}"
        message = f"forward returned the shape {tuple(y.shape)}. It should be {wanted}"
    else:
        message = f"forward returned {y.dtype}. It must be {x.dtype}, as its input is"
    raise PluginError.at(definition, source_line_of(module.forward, last=True), message)


def loss_error(definition: Definition, loss: marks.AddedLoss, fault: str) -> PluginError:
    """An error at the line that added this loss."""
    line = loss.line if loss.file == definition.file else None
    return PluginError.at(definition, line, f'the loss "{loss.name}" {fault}')


def not_finite_loss_error(
    definition: Definition, losses: Iterable[marks.AddedLoss]
) -> PluginError | None:
    """For the first of these that is NaN or infinite, if any is."""
    for loss in losses:
        if not loss.tensor.isfinite():
            causes = "a division by 0, the log of 0, or a mean over no tokens"
            fault = f"is {loss.tensor.item()}, and must be finite. Look for {causes}"
            return loss_error(definition, loss, fault)
    return None


class Operation(NamedTuple):
    """One call of torch, from a line of a plug-in's file."""

    line: int
    name: str  # of torch's function
    inputs: list[Tensor]
    before: list[Tensor]  # copies of the inputs, which it may have changed in place
    results: list[Tensor]


class OperationWatcher(TorchFunctionMode):
    """Reports each torch operation that a plug-in's file calls."""

    def __init__(self, file: str, on_operation: Callable[[Operation], None]) -> None:
        super().__init__()
        self._file, self._on_operation = file, on_operation

    def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        inputs = _tensors_among([*args, *(kwargs or {}).values()])
        before = [x.detach().to_dense().clone() for x in inputs]
        result = func(*args, **(kwargs or {}))
        frame: Any = sys._getframe()
        while frame and frame.f_code.co_filename != self._file:
            frame = frame.f_back
        name = getattr(func, "__name__", "")
        results = inputs[:1] if name == "__setitem__" else _tensors_among([result])
        if frame and results:
            self._on_operation(Operation(frame.f_lineno, name, inputs, before, results))
        return result


def _tensors_among(values: Iterable[object]) -> list[Tensor]:
    flat = (x for each in values for x in (each if isinstance(each, list | tuple) else [each]))
    return [x for x in flat if isinstance(x, Tensor)]


def not_finite_error(
    definition: Definition, module: nn.Module, x: Tensor, mask: Tensor | None
) -> PluginError:
    """An error that names the line at which the module first makes a NaN or an infinity.

    The module is run again to find that line.
    """
    lines: dict[str, int] = {}

    def on_operation(operation: Operation) -> None:
        line, given, result = operation.line, operation.before, operation.results[0].to_dense()
        if result.isnan().any() and not any(each.isnan().any() for each in given):
            lines["NaN"] = line
            if any(each.isinf().any() for each in given):
                lines["from"] = lines.get("infinity", line)
        elif result.isinf().any() and all(each.isfinite().all() for each in given):
            lines["infinity"] = line

    with OperationWatcher(definition.file, on_operation):
        y = call_module(definition, module, x, mask)
    word = "infinity" if y.isinf().any() and "NaN" not in lines else "NaN"
    line = lines.get(word) or lines.get("infinity") or source_line_of(module.forward, last=True)
    origin = ""
    if lines.get("from", line) != line:
        origin = f", from the infinity of line {lines['from']}"
    causes = "a division by 0, the log or root of a negative number, or a row that is all masked"
    if mask is not None and any(isinstance(x, nn.MultiheadAttention) for x in module.modules()):
        causes += ". The mask is true at real tokens, so torch's key_padding_mask needs ~mask"
    return PluginError.at(definition, line, f"this gives {word}{origin}. Look for {causes}")
