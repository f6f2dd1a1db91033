"""Finding the operation at which two calls of a user's layer begin to differ.

The search goes back from the result, along the tensors that differ. So a difference that is
mended later, as by a mask after a softmax, is not blamed.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from explorer.layers.own.calling import Operation, OperationWatcher

_ROUNDING = 3e-5
_MOST_MISSING = 0.02  # the share of a tensor's numbers that rounding may hide


class Step(NamedTuple):
    """An operation, with what it computed and where its inputs came from."""

    line: int
    name: str
    result: Tensor  # a copy of its first, which later operations cannot change
    sources: list["Step"]
    repeat: int  # how often this line had called this function before


class Trace:
    """The operations of one call, in order."""

    def __init__(self, file: str, call: Callable[[], Tensor]) -> None:
        self.steps: list[Step] = []
        self._at: defaultdict[tuple[int, str], list[Step]] = defaultdict(list)  # by line and name
        # By the id of a tensor, which is kept so that no other gets that id.
        self._makers: dict[int, tuple[Tensor, Step]] = {}
        with OperationWatcher(file, self._note):
            result = call()
        self.last = self._makers[id(result)][1] if id(result) in self._makers else None

    def _note(self, operation: Operation) -> None:
        same = self._at[operation.line, operation.name]
        sources = [self._makers[id(x)][1] for x in operation.inputs if id(x) in self._makers]
        copy = operation.results[0].detach().to_dense().resolve_conj().clone()
        result = torch.view_as_real(copy) if copy.is_complex() else copy
        step = Step(operation.line, operation.name, result, sources, len(same))
        self.steps.append(step)
        same.append(step)
        self._makers |= {id(x): (x, step) for x in operation.results}

    def origin(self, differs: Callable[[Step], bool]) -> Step | None:
        """The operation behind the result that differs although its inputs do not."""
        step = self.last
        while step and (earlier := next(filter(differs, step.sources), None)):
            step = earlier
        return step

    def twin_of(self, step: Step) -> Step | None:
        """This call's operation that stands where another call's does, if it has the same shape."""
        same = self._at[step.line, step.name]
        if step.repeat < len(same) and same[step.repeat].result.shape == step.result.shape:
            return same[step.repeat]
        return None

    def differs_from(self, step: Step) -> bool:
        """For an operation of another call on the same input."""
        twin = self.twin_of(step)
        return not (twin and torch.equal(step.result, twin.result))

    def differs_at_start(self, step: Step, *, length: int, kept: int) -> bool:
        """For an operation of a call whose input has the same first `kept` of `length` positions.

        Each axis of that length is taken for one of positions.
        """
        if not (twin := self.twin_of(step)):
            return True
        start = tuple(slice(kept if size == length else None) for size in step.result.shape)
        ours, theirs = twin.result[start].float(), step.result[start].float()
        return not torch.allclose(ours, theirs, _ROUNDING, 1e-6, equal_nan=True)

    def lacks(self, step: Step) -> bool:
        """For an operation of a call on a part of this call's input.

        Its numbers must be among those that this call computed there, along whichever axes.
        """
        if not step.result.is_floating_point():  # indices may well differ
            return False
        wanted = _numbers([step])
        present = _numbers(self._at[step.line, step.name]).sort().values
        if not len(wanted):
            return False
        room = _ROUNDING * (wanted.abs() + wanted.abs().median())
        lower = torch.searchsorted(present, wanted - room)
        upper = torch.searchsorted(present, wanted + room, right=True)
        return bool((lower == upper).float().mean() > _MOST_MISSING)


def _numbers(steps: list[Step]) -> Tensor:
    """The finite numbers that these operations computed."""
    results = (step.result for step in steps if step.result.is_floating_point())
    numbers = torch.cat([torch.empty(0), *(x.flatten().float() for x in results)])
    return numbers[numbers.isfinite()]
