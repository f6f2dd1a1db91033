"""The public names that a plug-in uses: `explorer.layer`, `task`, `reward`, `show`, `add_loss`."""

import sys
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

from explorer.plugins.definition import Family
from explorer.plugins.reading import checked_kind_name
from explorer.spec.problems import BadInputError

Marked = TypeVar("Marked", bound=Callable[..., Any])
Shown = TypeVar("Shown")


class Mark(NamedTuple):
    """A class or function that was decorated with `explorer.layer`, `task` or `reward`."""

    made: Any  # the class or function
    exercise: str


class AddedLoss(NamedTuple):
    """One call of `explorer.add_loss`."""

    name: str
    tensor: Any  # with no axes
    file: str
    line: int


Marks = dict[tuple[Family, str], Mark]
PROCESS_MARKS: Marks = {}  # those of the user's own Python process, such as a notebook
active_marks: ContextVar[Marks] = ContextVar("active_marks", default=PROCESS_MARKS)
shown_tensors: ContextVar[dict[str, Any] | None] = ContextVar("shown_tensors", default=None)
added_losses: ContextVar[list[AddedLoss] | None] = ContextVar("added_losses", default=None)
LONGEST_LOSS_NAME = 40


def layer(kind: str, *, exercise: str = "") -> Callable[[Marked], Marked]:
    """Make a torch module a kind of layer. It takes the width, and maps (B, N, D) to (B, N, D)."""
    return _registering_decorator("layer", kind, exercise)


def task(kind: str) -> Callable[[Marked], Marked]:
    """Make a function a kind of task. From a NumPy generator it makes an input and its targets."""
    return _registering_decorator("task", kind, "")


def reward(kind: str) -> Callable[[Marked], Marked]:
    """Make a function a reward. It takes the text that a model wrote, and returns a number."""
    return _registering_decorator("reward", kind, "")


def show(name: str, tensor: Shown) -> Shown:
    """Within a layer's `forward`: hand a tensor to the views. It is returned as it is."""
    if tensor is ...:
        raise NotImplementedError(f'"{name}" is still "...". That step is yours to write')
    if (shown := shown_tensors.get()) is not None:
        if not (detach := getattr(tensor, "detach", None)):
            raise TypeError(f"show takes a name and a tensor, not a {type(tensor).__name__}")
        shown[str(name)] = detach().to_dense().clone()  # the layer may go on to change it
    return tensor


def add_loss(name: str, tensor: Any) -> None:
    """Within a layer's `forward`: add a tensor of one number to the loss that training minimises.

    It is recorded as the measure "added:NAME". Outside the app's training, this does nothing.
    """
    if (added := added_losses.get()) is None:
        return
    if not (isinstance(name, str) and name.isprintable() and 0 < len(name) <= LONGEST_LOSS_NAME):
        raise BadInputError(
            f"add_loss takes a name of up to {LONGEST_LOSS_NAME} characters, and then a tensor: "
            'explorer.add_loss("balance", loss)'
        )
    if not hasattr(tensor, "requires_grad"):
        raise BadInputError(
            f'the loss "{name}" must be a tensor, not {type(tensor).__name__}. '
            "Compute it with torch, and without .item(), so that it has a gradient"
        )
    if tensor.numel() != 1:
        raise BadInputError(
            f'the loss "{name}" must be one number, and has the shape {tuple(tensor.shape)}. '
            "Take its .mean()"
        )
    if not tensor.is_floating_point():
        raise BadInputError(
            f'the loss "{name}" is of the type {tensor.dtype}, which has no gradient. '
            "Compute it from floating-point tensors, such as probabilities"
        )
    caller = sys._getframe(1)
    # A sum is a copy, and the layer may go on to change its own tensor in place.
    added.append(AddedLoss(name, tensor.sum(), caller.f_code.co_filename, caller.f_lineno))


def _registering_decorator(family: Family, given: str, exercise: str) -> Callable[[Marked], Marked]:
    kind = checked_kind_name(given, family)

    def mark(made: Marked) -> Marked:
        active_marks.get()[family, kind] = Mark(made, exercise)
        return made

    return mark
