"""Making and calling a user's module, with a message that has a line for each way it can fail."""

import inspect
import sys
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from explorer.plugins import marks
from explorer.plugins.definition import Definition, Value
from explorer.plugins.running import PluginError, load_plugin, running_plugin, seeded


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
    with running_plugin(definition), seeded(torch.initial_seed()):
        module = made(width, **keywords)
    for part in module.modules():
        for name, parameter in list(part.named_parameters(recurse=False)):
            if not parameter.requires_grad:  # or weight decay would move it
                delattr(part, name)
                part.register_buffer(name, parameter.data)
            elif isinstance(parameter, nn.UninitializedParameter) or parameter.dtype != torch.float:
                message = f"the parameter {name} must be float32, with a size that is known"
                raise PluginError.at(definition, source_line_of(made.__init__), message)
    return module


def takes_mask(module: nn.Module) -> bool:
    """Whether the module's `forward` has a parameter named `mask`."""
    return "mask" in inspect.signature(module.forward).parameters


def source_line_of(function: Any, *, last: bool = False) -> int | None:
    """The number of a function's first line, or of its `last`; None if it has no Python code."""
    if not (code := getattr(function, "__code__", None)):
        return None
    return int(max(line or 0 for *_, line in code.co_lines()) if last else code.co_firstlineno)


def call_module(
    definition: Definition,
    module: nn.Module,
    x: Tensor,
    mask: Tensor | None,
    shown: dict[str, Tensor] | None = None,
) -> Tensor:
    """Call the user's module on a copy of x, and check the shape and type of its output.

    `shown` collects the tensors that it passes to `explorer.show`.
    """
    token = marks.shown_tensors.set(shown)
    try:
        with running_plugin(definition):
            y = module(x.clone()) if mask is None else module(x.clone(), mask=mask.clone())
    finally:
        marks.shown_tensors.reset(token)
    if isinstance(y, Tensor) and (y.shape, y.dtype) == (x.shape, x.dtype):
        return y
    if not isinstance(y, Tensor):
        message = f"forward must return one tensor, not {type(y).__name__}"
    elif y.shape != x.shape:
        wanted = f"(batch, length, width), as its input is: {tuple(x.shape)}"
        message = f"forward returned the shape {tuple(y.shape)}. It should be {wanted}"
    else:
        message = f"forward returned {y.dtype}. It must be {x.dtype}, as its input is"
    raise PluginError.at(definition, source_line_of(module.forward, last=True), message)


class OperationWatcher(TorchFunctionMode):
    """Reports each torch operation that a plug-in's file calls: its line, inputs and result."""

    def __init__(
        self, file: str, on_operation: Callable[[int, list[Tensor], Tensor], None]
    ) -> None:
        super().__init__()
        self._file, self._on_operation = file, on_operation

    def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        given = [*args, *(kwargs or {}).values()]
        given = [x for each in given for x in (each if isinstance(each, list | tuple) else [each])]
        before = [x.detach().clone() for x in given if isinstance(x, Tensor)]
        result = func(*args, **(kwargs or {}))
        frame: Any = sys._getframe()
        while frame and frame.f_code.co_filename != self._file:
            frame = frame.f_back
        if frame and isinstance(result, Tensor):
            self._on_operation(frame.f_lineno, before, result)
        return result


def not_finite_error(
    definition: Definition, module: nn.Module, x: Tensor, mask: Tensor | None
) -> PluginError:
    """An error that names the line at which the module first makes a NaN or an infinity.

    The module is run again to find that line.
    """
    lines: dict[str, int] = {}

    def on_operation(line: int, given: list[Tensor], result: Tensor) -> None:
        if result.isnan().any() and not any(each.isnan().any() for each in given):
            lines["NaN"] = line
            if any(each.isinf().any() for each in given):
                lines["from"] = lines.get("infinity", line)
        elif result.isinf().any() and all(each.isfinite().all() for each in given):
            lines["infinity"] = line

    with OperationWatcher(definition.file, on_operation):
        call_module(definition, module, x, mask)
    word = "NaN" if "NaN" in lines else "infinity"
    line = lines.get(word) or source_line_of(module.forward, last=True)
    origin = ""
    if lines.get("from", line) != line:
        origin = f", from the infinity of line {lines['from']}"
    causes = "a division by 0, the log or root of a negative number, or a row that is all masked"
    return PluginError.at(definition, line, f"this gives {word}{origin}. Look for {causes}")
