"""Recording the kernels that a computation calls, in order to call them again with nothing between.

In a small network a third of a step goes into Python, views, allocation and autograd's
bookkeeping. A tape repeats only the arithmetic, within the tensors of the recorded pass.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from explorer.training.private_torch import trial

if TYPE_CHECKING:
    from torch._ops import OpOverload


class OffTapeError(Exception):
    """Calling the same kernels again would not be the same computation."""


@dataclass(frozen=True)
class _Call:
    kernel: "OpOverload"
    arguments: Sequence[Any]
    options: dict[str, Any]
    result: Any

    @property
    def is_repeatable(self) -> bool:
        """False if it draws random numbers, or if its result's shape depends on values."""
        if self.kernel is torch.ops.aten.index.Tensor:
            return all(index.dtype != torch.bool for index in _tensors(self.arguments[1]))
        unsteady = {torch.Tag.nondeterministic_seeded, torch.Tag.dynamic_output_shape}
        return unsteady.isdisjoint(self.kernel.tags)


def _record(compute: Callable[[], Sequence[Tensor]]) -> tuple[Sequence[Tensor], list[_Call]]:
    from torch.utils._python_dispatch import TorchDispatchMode  # private, so it may have gone

    calls: list[_Call] = []

    class Recorder(TorchDispatchMode):  # type: ignore[no-untyped-call]
        @classmethod
        def _should_skip_dynamo(cls) -> bool:
            return False  # or torch would import its compiler, which takes seconds

        def __torch_dispatch__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
            result = func(*args, **(kwargs or {}))
            if torch.Tag.inplace_view not in func.tags:
                calls.append(_Call(func, _as_now(args), kwargs or {}, _as_now(result)))
            return result

    with Recorder():  # type: ignore[no-untyped-call]
        outputs = compute()
    recorded = list(calls)
    calls.clear()  # the class lives until a full collection, and must not keep the tensors
    return outputs, recorded


class Tape:
    """Write new values into the `inputs`, call `play`, and read the `outputs`."""

    def __init__(self, compute: Callable[[], Sequence[Tensor]], inputs: Sequence[Tensor]) -> None:
        outputs, calls = _record(compute)
        self.outputs = [output.detach() for output in outputs]
        self._steps = list(_steps(calls, _memory(inputs)))

    def play(self) -> None:
        # Not `no_grad`, under which the LSTM's kernel keeps nothing for its backward pass.
        with torch.enable_grad(), torch._C._AutoDispatchBelowADInplaceOrView():
            for step in self._steps:
                step()


@trial("tape")
def can_record() -> bool:
    x = torch.tensor([1.0, 2.0], requires_grad=True)
    tape = Tape(lambda: torch.autograd.grad((x * x).sum(), [x]), [x])
    x.detach().add_(2)
    tape.play()
    return tape.outputs[0].tolist() == [6, 8]


def _tensors(value: Any) -> list[Tensor]:
    if isinstance(value, list | tuple):
        return [tensor for item in value for tensor in _tensors(item)]
    return [value] if isinstance(value, Tensor) else []


def _memory(value: Any) -> set[int]:
    return {tensor.untyped_storage().data_ptr() for tensor in _tensors(value)}


def _as_now(value: Any) -> Any:
    """The same memory, in shapes that no later `squeeze_` or `transpose_` can change."""
    if isinstance(value, list | tuple):
        return [_as_now(item) for item in value]
    return value.detach() if isinstance(value, Tensor) else value


def _steps(calls: list[_Call], varying: set[int]) -> Iterator[Callable[[], object]]:
    """Views need no repeating, nor does what never changes, such as a mask."""
    overwritten = _memory([call.result for call in calls if call.kernel._schema.is_mutable])
    for call in calls:
        if not call.is_repeatable:
            raise OffTapeError(call.kernel)
        read, written = _memory([call.arguments, [*call.options.values()]]), _memory(call.result)
        is_view = written and written <= read and not call.kernel._schema.is_mutable
        if not is_view and (read & varying or written & overwritten):
            varying |= written
            yield _step(call)


def _step(call: _Call) -> Callable[[], object]:
    """The quickest way to put the call's result where it was when it was recorded."""
    kernel, places = call.kernel, _tensors(call.result)
    again = partial(kernel._op, *call.arguments, **call.options)
    if kernel._schema.is_mutable:
        return again
    if not places:
        return partial(_expect, again, call.result)
    if kernel is torch.ops.aten.clone.default:
        return partial(places[0].copy_, call.arguments[0])
    form, names = _writing_into(kernel)
    if len(names) != len(places):
        return partial(_copy, again, places)
    # Torch's own function of that name reads its arguments sooner, if it takes the same ones.
    if function := getattr(torch._C._VariableFunctions, kernel.overloadpacket.__name__, None):
        out = tuple(places) if places[1:] else places[0]
        direct = partial(function, *call.arguments, **call.options, out=out)
        with suppress(TypeError):
            direct()
            return direct
    results = dict(zip(names, places, strict=True))
    return partial(form._op, *call.arguments, **call.options, **results)


def _expect(compute: Callable[[], object], recorded: object) -> None:
    """Python has looked at this value, and may have branched on it."""
    if compute() != recorded:
        raise OffTapeError


def _copy(compute: Callable[[], Any], places: list[Tensor]) -> None:
    for place, value in zip(places, _tensors(compute()), strict=True):
        place.copy_(value)


@cache
def _writing_into(kernel: "OpOverload") -> tuple["OpOverload", list[str]]:
    """The kernel's form that is handed its results' tensors, if it has one, and their names."""

    def takes(form: "OpOverload") -> list[tuple[str, str]]:
        return [(each.name, str(each.type)) for each in form._schema.arguments if not each.is_out]

    for name in kernel.overloadpacket.overloads():
        form = getattr(kernel.overloadpacket, name)
        results = [each.name for each in form._schema.arguments if each.is_out]
        if results and takes(form) == takes(kernel) and torch.Tag.generated not in form.tags:
            return form, results
    return kernel, []
