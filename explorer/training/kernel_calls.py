"""The kernels that a computation calls, and the memory that they read and write."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

if TYPE_CHECKING:
    from torch._ops import OpOverload

_READ_ONLY_A_SHAPE = {"new_zeros", "new_ones", "zeros_like", "ones_like"}


@dataclass(frozen=True)
class Call:
    kernel: "OpOverload"
    arguments: Sequence[Any]
    options: dict[str, Any]
    result: Any

    @property
    def name(self) -> str:
        return str(self.kernel.overloadpacket.__name__)

    @property
    def is_in_place(self) -> bool:
        return bool(self.kernel._schema.is_mutable)

    @property
    def is_repeatable(self) -> bool:
        """False if it draws random numbers, or if its result's shape depends on values."""
        if self.kernel is torch.ops.aten.index.Tensor:
            return all(index.dtype != torch.bool for index in tensors_in(self.arguments[1]))
        unsteady = {torch.Tag.nondeterministic_seeded, torch.Tag.dynamic_output_shape}
        return unsteady.isdisjoint(self.kernel.tags)

    @property
    def read(self) -> set[int]:
        given = [self.arguments, [*self.options.values()]]
        return set() if self.name in _READ_ONLY_A_SHAPE else memory_of(given)

    @property
    def written(self) -> set[int]:
        return memory_of(self.result)

    def with_tensors(self, change: Callable[[Tensor], Tensor]) -> "Call":
        def changed(value: Any) -> Any:
            if isinstance(value, list | tuple):
                return [changed(item) for item in value]
            return change(value) if isinstance(value, Tensor) else value

        options = {name: changed(value) for name, value in self.options.items()}
        return Call(self.kernel, changed(self.arguments), options, changed(self.result))


def tensors_in(value: Any) -> list[Tensor]:
    if isinstance(value, list | tuple):
        return [tensor for item in value for tensor in tensors_in(item)]
    return [value] if isinstance(value, Tensor) else []


def memory_of(value: Any) -> set[int]:
    """A sparse tensor has no one place in memory, so it is left out."""
    return {x.untyped_storage().data_ptr() for x in tensors_in(value) if x.layout == torch.strided}


def record(compute: Callable[[], Sequence[Tensor]]) -> tuple[Sequence[Tensor], list[Call]]:
    from torch.utils._python_dispatch import TorchDispatchMode  # private, so it may have gone

    calls: list[Call] = []

    class Recorder(TorchDispatchMode):  # type: ignore[no-untyped-call]
        @classmethod
        def _should_skip_dynamo(cls) -> bool:
            return False  # or torch would import its compiler, which takes seconds

        def __torch_dispatch__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
            result = func(*args, **(kwargs or {}))
            if torch.Tag.inplace_view not in func.tags:
                # The same memory, in shapes that no later `squeeze_` or `transpose_` can change.
                calls.append(Call(func, args, kwargs or {}, result).with_tensors(Tensor.detach))
            return result

    with Recorder():  # type: ignore[no-untyped-call]
        outputs = compute()
    recorded = list(calls)
    calls.clear()  # the class lives until a full collection, and must not keep the tensors
    return outputs, recorded


def calls_worth_replaying(calls: list[Call], inputs: Sequence[Tensor]) -> Iterator[Call]:
    """Views need no repeating, nor does what never changes, such as a mask."""
    varying = memory_of(inputs)
    overwritten = memory_of([call.result for call in calls if call.is_in_place])
    for call in calls:
        read, written = call.read, call.written
        is_view = written and written <= read and not call.is_in_place
        if not is_view and (read & varying or written & overwritten):
            varying |= written
            yield call


def reusing_memory(calls: list[Call], outputs: Sequence[Tensor]) -> Iterator[Call]:
    """Each result goes where one that is no longer needed has just been, and so into the cache."""
    last_use = {at: index for index, call in enumerate(calls) for at in call.read | call.written}
    last_use |= dict.fromkeys(memory_of(outputs), -1)
    moved: dict[int, torch.UntypedStorage] = {}
    free: defaultdict[int, list[torch.UntypedStorage]] = defaultdict(list)  # by size

    def move(tensor: Tensor) -> Tensor:
        if (home := moved.get(tensor.untyped_storage().data_ptr())) is None:
            return tensor
        offset = int(tensor.storage_offset())
        return tensor.new_empty(0).set_(home, offset, tensor.shape, tensor.stride())

    for index, call in enumerate(calls):
        for result in tensors_in(call.result):
            own = result.untyped_storage()
            if own.data_ptr() not in call.read | moved.keys() and last_use[own.data_ptr()] >= 0:
                reusable = free[own.nbytes()]
                moved[own.data_ptr()] = reusable.pop() if reusable else own
        yield call.with_tensors(move)
        for at in (call.read | call.written) & moved.keys():
            if last_use[at] == index:
                free[moved[at].nbytes()].append(moved[at])
