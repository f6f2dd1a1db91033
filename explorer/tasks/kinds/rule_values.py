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

from explorer.tasks.kinds.rule_syntax import LARGEST_NUMBER, slice_step

Numbers = NDArray[np.int64]
CellMask = NDArray[np.bool_]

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
class SequenceView:
    """A sequence in each cell: `count` of its `items`, from `start`, `step` apart."""

    items: Numbers  # (rows, positions or 1, length)
    start: Numbers
    count: Numbers
    step: int
    is_input: bool

    def member_mask(self) -> CellMask:
        """True at the items that belong to the sequence."""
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
        self.values = np.broadcast_to(self.number_value(rule, ~self.failed), x.shape)

    def number_value(self, node: ast.expr, live: CellMask) -> Numbers:
        """Evaluate a node that gives a number. Cells in which it grows too large fail."""
        values = np.asarray(self._number_without_overflow_check(node, live)) + self.zero
        too_large = abs(values) > LARGEST_NUMBER
        if (too_large & live & ~self.failed).any():
            self.overflow_column = self.overflow_column or node.col_offset + 1
            self.failed |= too_large & live
        return np.where(too_large, 0, values).astype(np.int64)

    def _number_without_overflow_check(self, node: ast.expr, live: CellMask) -> Any:
        match node:
            case ast.Constant(value=value):
                return value
            case ast.Name(id=name):
                n = self.x.shape[1]
                return {"i": np.arange(n), "n": n, "true": 1, "false": 0}[name]
            case ast.UnaryOp(op=sign, operand=operand):
                a = self.number_value(operand, live)
                return {ast.Not: a == 0, ast.USub: -a}.get(type(sign), a)
            case ast.BinOp(left=left, op=op, right=right):
                return self._arithmetic(
                    op, self.number_value(left, live), self.number_value(right, live), live
                )
            case ast.IfExp(test=test, body=body, orelse=orelse):
                yes = self.number_value(test, live) != 0
                return np.where(
                    yes, self.number_value(body, live & yes), self.number_value(orelse, live & ~yes)
                )
            case ast.BoolOp(op=joint, values=[first, *rest]):
                a = self.number_value(first, live)
                for operand in rest:
                    undecided = (a != 0) == isinstance(joint, ast.And)
                    a = np.where(undecided, self.number_value(operand, live & undecided), a)
                return a
            case ast.Compare(left=left, ops=[ast.In() | ast.NotIn() as test], comparators=[within]):
                return (self._count(within, left, live) > 0) == isinstance(test, ast.In)
            case ast.Compare(left=left, ops=tests, comparators=rest):
                a, holds = self.number_value(left, live), live
                for comparison, operand in zip(tests, rest, strict=True):
                    b = self.number_value(operand, holds)
                    a, holds = b, holds & _OPERATORS[type(comparison)](a, b)
                return holds
            case ast.Subscript(value=sequence, slice=index):
                return self._item(
                    self.sequence_value(sequence, live), self.number_value(index, live), live
                )
            case ast.Call(func=ast.Name(id=name), args=args):
                return self._call(name, args, live)
        raise TypeError(f"unchecked rule: {ast.dump(node)}")

    def _arithmetic(self, op: ast.operator, a: Numbers, b: Numbers, live: CellMask) -> Any:
        if isinstance(op, ast.Pow):
            self.failed |= live & (b < 0)
            with np.errstate(over="ignore"):
                power = np.power(a.astype(np.float64), np.maximum(b, 0))
            return np.rint(np.clip(power, -2 * LARGEST_NUMBER, 2 * LARGEST_NUMBER))
        if isinstance(op, ast.FloorDiv | ast.Mod):
            self.failed |= live & (b == 0)
            b = np.where(b == 0, 1, b)
        return _OPERATORS[type(op)](a, b)

    def _item(self, sequence: SequenceView, index: Numbers, live: CellMask) -> Numbers:
        inside = (index >= 0) & (index < sequence.count)
        self.failed |= live & ~inside
        place = np.where(inside, sequence.start + index * sequence.step, 0)[:, :, None]
        if self.read is not None and sequence.is_input:
            self.read |= (live & inside)[:, :, None] & (place == np.arange(self.x.shape[1]))
        return np.take_along_axis(sequence.items, place, axis=2)[:, :, 0]

    def _read_whole_sequence(self, node: ast.expr, live: CellMask) -> tuple[SequenceView, CellMask]:
        """Evaluate a sequence and mark all its members as read. Returns it with their mask."""
        sequence = self.sequence_value(node, live)
        members = sequence.member_mask()
        if self.read is not None and sequence.is_input:
            self.read |= live[:, :, None] & members
        return sequence, members

    def _count(self, within: ast.expr, wanted: ast.expr, live: CellMask) -> Any:
        sequence, members = self._read_whole_sequence(within, live)
        return (members & (sequence.items == self.number_value(wanted, live)[:, :, None])).sum(
            axis=2
        )

    def _call(self, name: str, args: list[ast.expr], live: CellMask) -> Any:
        if name == "abs":
            return abs(self.number_value(args[0], live))
        if name == "len":
            return self.sequence_value(args[0], live).count
        if name == "count":
            return self._count(args[0], args[1], live)
        if len(args) > 1:
            pick = np.minimum if name == "min" else np.maximum
            return reduce(pick, (self.number_value(arg, live) for arg in args))
        sequence, members = self._read_whole_sequence(args[0], live)
        if name == "sum":
            return (sequence.items * members).sum(axis=2)
        self.failed |= live & (sequence.count == 0)
        if name == "min":
            return np.where(members, sequence.items, LARGEST_NUMBER).min(axis=2)
        return np.where(members, sequence.items, 0).max(axis=2)

    def sequence_value(self, node: ast.expr, live: CellMask) -> SequenceView:
        """Evaluate a node that gives a sequence: x itself, a slice, or a sorted copy."""
        match node:
            case ast.Call(args=[unsorted]):
                sequence, members = self._read_whole_sequence(unsorted, live)
                items = np.sort(np.where(members, sequence.items, LARGEST_NUMBER), axis=2)
                return SequenceView(items, self.zero, sequence.count, 1, is_input=False)
            case ast.Subscript(value=value, slice=ast.Slice() as cut):
                return self._slice(self.sequence_value(value, live), cut, live)
        return SequenceView(
            self.x[:, None], self.zero, self.zero + self.x.shape[1], 1, is_input=True
        )

    def _slice(self, whole: SequenceView, cut: ast.Slice, live: CellMask) -> SequenceView:
        """Slice a sequence as Python does, except that a negative bound is clipped."""
        step = slice_step(cut.step) if cut.step else 1
        low, high = (self.zero, whole.count) if step > 0 else (self.zero - 1, whole.count - 1)
        start, stop = (low, high) if step > 0 else (high, low)
        if cut.lower:
            start = np.clip(self.number_value(cut.lower, live), low, high)
        if cut.upper:
            stop = np.clip(self.number_value(cut.upper, live), low, high)
        count = np.maximum(0, -((start - stop) // step))
        # A stride past the whole length picks one item at most, so it need not grow further.
        length = self.x.shape[1]
        stride = max(-length, min(length, whole.step * step))
        return SequenceView(
            whole.items, whole.start + start * whole.step, count, stride, whole.is_input
        )
