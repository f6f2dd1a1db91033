"""Recording the kernels that a computation calls, in order to call them again with nothing between.

In a small network a third of a step goes into Python, views, allocation and autograd's
bookkeeping. A tape repeats only the arithmetic, within tensors that it keeps.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from explorer.training.kernel_calls import (
    Call,
    calls_worth_replaying,
    record,
    reusing_memory,
    tensors_in,
)
from explorer.training.private_torch import trial

if TYPE_CHECKING:
    from torch._ops import OpOverload


class OffTapeError(Exception):
    """Calling the same kernels again would not be the same computation."""


class Tape:
    """Write new values into the `inputs`, call `play`, and read the `outputs`."""

    def __init__(self, compute: Callable[[], Sequence[Tensor]], inputs: Sequence[Tensor]) -> None:
        outputs, calls = record(compute)
        if unsteady := [call.kernel for call in calls if not call.is_repeatable]:
            raise OffTapeError(unsteady[0])
        self.outputs = [output.detach() for output in outputs]
        self._steps: list[Callable[[], object]] = []
        with _without_autograd():
            for call in reusing_memory(list(calls_worth_replaying(calls, inputs)), outputs):
                self._steps.append(_step(call))
                self._steps[-1]()  # the next step is tried on this one's result

    def play(self) -> None:
        with _without_autograd():
            for step in self._steps:
                step()


@contextmanager
def _without_autograd() -> Iterator[None]:
    """Not `no_grad`, under which the LSTM's kernel keeps nothing for its backward pass."""
    with torch.enable_grad(), torch._C._AutoDispatchBelowADInplaceOrView():
        yield


@trial("tape")
def can_record() -> bool:
    x = torch.tensor([1.0, 2.0], requires_grad=True)
    tape = Tape(lambda: torch.autograd.grad((x * x).sum(), [x]), [x])
    x.detach().add_(2)
    tape.play()
    return tape.outputs[0].tolist() == [6, 8]


def _step(call: Call) -> Callable[[], object]:
    """The quickest way to put the call's result in its place."""
    kernel, places = call.kernel, tensors_in(call.result)
    again = partial(kernel._op, *call.arguments, **call.options)
    if call.is_in_place:
        return again
    if not places:
        return partial(_expect, again, call.result)
    if kernel is torch.ops.aten.clone.default:
        return partial(places[0].copy_, call.arguments[0])
    if kernel is torch.ops.aten.relu.default:
        return partial(torch.clamp_min, call.arguments[0], 0, out=places[0])
    form, names = _writing_into(kernel)
    if len(names) != len(places):
        return partial(_copy, again, places)
    # Torch's own function of that name reads its arguments sooner, if it takes the same ones.
    if function := getattr(torch._C._VariableFunctions, call.name, None):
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
    for place, value in zip(places, tensors_in(compute()), strict=True):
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
