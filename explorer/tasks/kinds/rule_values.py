"""Evaluating a rule for every position of many inputs at once.

A number is an array over (row, position). `live` marks the cells in which a node is really
evaluated, so a branch that is not taken neither fails nor counts as read.
"""

import ast
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.tasks.kinds.rule_syntax import LARGEST, slice_step

Numbers = NDArray[np.int64]
Cells = NDArray[np.bool_]

_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


@dataclass(frozen=True)
class Stretch:
    """A sequence in each cell: `count` of its `items`, from `start`, `step` apart."""

    items: Numbers  # (rows, positions or 1, length)
    start: Numbers
    count: Numbers
    step: int
    is_input: bool

    def members(self) -> Cells:
        offset = np.arange(self.items.shape[2]) - self.start[:, :, None]
        offset = offset if self.step > 0 else -offset
        inside = (offset >= 0) & (offset < (self.count * abs(self.step))[:, :, None])
        return inside if abs(self.step) == 1 else inside & (offset % self.step == 0)


class Evaluation:
    """A rule's value at each position, where it has none, and (if traced) what it read."""

    def __init__(self, rule: ast.expr, x: Numbers, *, trace: bool = False) -> None:
        self.x = x
        self.zero = np.zeros((1, 1), dtype=np.int64)
        self.failed = np.zeros(x.shape, dtype=np.bool_)
        self.overflow_column = 0
        self.read = np.zeros((*x.shape, x.shape[1]), dtype=np.bool_) if trace else None
        self.values = np.broadcast_to(self.number(rule, ~self.failed), x.shape)

    def number(self, node: ast.expr, live: Cells) -> Numbers:
        values = np.asarray(self._unchecked(node, live)) + self.zero
        too_large = abs(values) > LARGEST
        if (too_large & live & ~self.failed).any():
            self.overflow_column = self.overflow_column or node.col_offset + 1
            self.failed |= too_large & live
        return np.where(too_large, 0, values).astype(np.int64)

    def _unchecked(self, node: ast.expr, live: Cells) -> Any:
        match node:
            case ast.Constant(value=value):
                return value
            case ast.Name(id=name):
                n = self.x.shape[1]
                return {"i": np.arange(n), "n": n, "true": 1, "false": 0}[name]
            case ast.UnaryOp(op=sign, operand=operand):
                a = self.number(operand, live)
                return {ast.Not: a == 0, ast.USub: -a}.get(type(sign), a)
            case ast.BinOp(left=left, op=op, right=right):
                return self._arithmetic(op, self.number(left, live), self.number(right, live), live)
            case ast.IfExp(test=test, body=body, orelse=orelse):
                yes = self.number(test, live) != 0
                return np.where(
                    yes, self.number(body, live & yes), self.number(orelse, live & ~yes)
                )
            case ast.BoolOp(op=joint, values=[first, *rest]):
                a = self.number(first, live)
                for operand in rest:
                    undecided = (a != 0) == isinstance(joint, ast.And)
                    a = np.where(undecided, self.number(operand, live & undecided), a)
                return a
            case ast.Compare(left=left, ops=[ast.In() | ast.NotIn() as test], comparators=[within]):
                return (self._count(within, left, live) > 0) == isinstance(test, ast.In)
            case ast.Compare(left=left, ops=tests, comparators=rest):
                a, holds = self.number(left, live), live
                for comparison, operand in zip(tests, rest, strict=True):
                    b = self.number(operand, holds)
                    a, holds = b, holds & _OPERATORS[type(comparison)](a, b)
                return holds
            case ast.Subscript(value=sequence, slice=index):
                return self._item(self.stretch(sequence, live), self.number(index, live), live)
            case ast.Call(func=ast.Name(id=name), args=args):
                return self._call(name, args, live)
        raise TypeError(f"unchecked rule: {ast.dump(node)}")

    def _arithmetic(self, op: ast.operator, a: Numbers, b: Numbers, live: Cells) -> Any:
        if isinstance(op, ast.Pow):
            self.failed |= live & (b < 0)
            with np.errstate(over="ignore"):
                power = np.power(a.astype(np.float64), np.maximum(b, 0))
            return np.rint(np.clip(power, -2 * LARGEST, 2 * LARGEST))
        if isinstance(op, ast.FloorDiv | ast.Mod):
            self.failed |= live & (b == 0)
            b = np.where(b == 0, 1, b)
        return _OPERATORS[type(op)](a, b)

    def _item(self, sequence: Stretch, index: Numbers, live: Cells) -> Numbers:
        inside = (index >= 0) & (index < sequence.count)
        self.failed |= live & ~inside
        place = np.where(inside, sequence.start + index * sequence.step, 0)[:, :, None]
        if self.read is not None and sequence.is_input:
            self.read |= (live & inside)[:, :, None] & (place == np.arange(self.x.shape[1]))
        return np.take_along_axis(sequence.items, place, axis=2)[:, :, 0]

    def _whole(self, node: ast.expr, live: Cells) -> tuple[Stretch, Cells]:
        """A sequence of which every member is read."""
        sequence = self.stretch(node, live)
        members = sequence.members()
        if self.read is not None and sequence.is_input:
            self.read |= live[:, :, None] & members
        return sequence, members

    def _count(self, within: ast.expr, wanted: ast.expr, live: Cells) -> Any:
        sequence, members = self._whole(within, live)
        return (members & (sequence.items == self.number(wanted, live)[:, :, None])).sum(axis=2)

    def _call(self, name: str, args: list[ast.expr], live: Cells) -> Any:
        if name == "abs":
            return abs(self.number(args[0], live))
        if name == "len":
            return self.stretch(args[0], live).count
        if name == "count":
            return self._count(args[0], args[1], live)
        if len(args) > 1:
            pick = np.minimum if name == "min" else np.maximum
            return reduce(pick, (self.number(arg, live) for arg in args))
        sequence, members = self._whole(args[0], live)
        if name == "sum":
            return (sequence.items * members).sum(axis=2)
        self.failed |= live & (sequence.count == 0)
        if name == "min":
            return np.where(members, sequence.items, LARGEST).min(axis=2)
        return np.where(members, sequence.items, 0).max(axis=2)

    def stretch(self, node: ast.expr, live: Cells) -> Stretch:
        match node:
            case ast.Call(args=[unsorted]):
                sequence, members = self._whole(unsorted, live)
                items = np.sort(np.where(members, sequence.items, LARGEST), axis=2)
                return Stretch(items, self.zero, sequence.count, 1, is_input=False)
            case ast.Subscript(value=value, slice=ast.Slice() as cut):
                return self._slice(self.stretch(value, live), cut, live)
        return Stretch(self.x[:, None], self.zero, self.zero + self.x.shape[1], 1, is_input=True)

    def _slice(self, whole: Stretch, cut: ast.Slice, live: Cells) -> Stretch:
        """As in Python, except that a negative bound is clipped instead of wrapping."""
        step = slice_step(cut.step) if cut.step else 1
        low, high = (self.zero, whole.count) if step > 0 else (self.zero - 1, whole.count - 1)
        start, stop = (low, high) if step > 0 else (high, low)
        if cut.lower:
            start = np.clip(self.number(cut.lower, live), low, high)
        if cut.upper:
            stop = np.clip(self.number(cut.upper, live), low, high)
        count = np.maximum(0, -((start - stop) // step))
        # A stride past the whole length picks one item at most, so it need not grow further.
        length = self.x.shape[1]
        stride = max(-length, min(length, whole.step * step))
        return Stretch(whole.items, whole.start + start * whole.step, count, stride, whole.is_input)
