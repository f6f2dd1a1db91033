"""The script's task: a class quoted from its source, and what the loop must know of its inputs."""

import ast
import inspect
import pprint
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from explorer.export.script.excerpt import Excerpt, method_source
from explorer.export.script.text import INDENT, WIDTH
from explorer.spec.problems import BadInputError
from explorer.spec.task import TaskSpec
from explorer.tasks.data import held_out
from explorer.tasks.listed import ExampleListTask
from explorer.tasks.pairs.task import Pairs
from explorer.tasks.scoring import HELD_OUT_ROWS, rows_at_length
from explorer.tasks.task import HELD_OUT_SHARE, PAD, Batch, Task

_PRETTY = 50_000  # characters. More are written a row to a line, since `pprint` would take minutes.
_TEXT_TOKENS = 300


@dataclass(frozen=True)
class TaskCode:
    name: str
    description: str
    code: str
    sizes: range
    draws_padding: bool  # `draw` pads its own rows
    unscored: bool  # some targets may not count
    unanswered: bool  # some inputs have no target that counts
    # A divisor of an input's hash, and the remainder that is held out; None if it splits itself.
    split: tuple[int, int] | None
    held_out_rows: int
    answers_prompts: bool

    @property
    def padded(self) -> bool:
        return self.draws_padding or len(self.sizes) > 1


def quote_task(
    task: Task[TaskSpec], excerpt: Excerpt, *, rearranges: bool, members: Sequence[str] = ()
) -> TaskCode:
    every, random = task.every_input(), np.random.default_rng(0)
    sample = task.batch(task.draw_any_size(random, task.rows_per_block) if every is None else every)
    longest = task.draw(random, task.rows_per_block, task.sizes[-1]) if every is None else every
    has_sides = task.has_own_split or isinstance(task, ExampleListTask)
    wanted = ["draw_from_split" if has_sides else "draw", "solve"]
    if rearranges:
        wanted.append("rearrange")
    if every is not None or not all(name.isdigit() for name in task.classes):
        wanted += ["fields", "classes"]  # else nothing would say what the numbers stand for
    code = class_with_definitions(task, list(dict.fromkeys([*wanted, *members])), excerpt)
    # A sample may miss a rare case, which the source does not.
    unscored = not sample.scored.all() or bool(re.search(r"\bUNSCORED\b", code))
    is_ragged = task.writes and task.has_short_rows
    return TaskCode(
        name=type(task).__name__,
        description=type(task.spec).__doc__ or "",
        code=code,
        sizes=task.sizes,
        draws_padding=bool((longest == PAD).any()) or is_ragged,
        unscored=unscored,
        unanswered=not sample.scored.any(axis=1).all(),
        split=None if has_sides else _split(sample[sample.scored.any(axis=1)]),
        held_out_rows=_held_out_rows(task),
        answers_prompts=isinstance(task, Pairs),
    )


def class_with_definitions(task: Task[TaskSpec], members: list[str], excerpt: Excerpt) -> str:
    """The task's class with these members, and all that they refer to."""
    own = _class(task, members, excerpt)
    needed = excerpt.take_definitions()
    # Functions may follow the class that calls them. A constant may be needed to define it.
    only_functions = all(isinstance(node, ast.FunctionDef) for node in ast.parse(needed).body)
    return "\n\n\n".join(filter(None, [own, needed] if only_functions else [needed, own]))


def _held_out_rows(task: Task[TaskSpec]) -> int:
    if isinstance(task, Pairs):
        return len(task.scored)
    rows = rows_at_length(HELD_OUT_ROWS, task.shape.length)
    return rows if task.writes else max(rows, len(held_out(task.spec)))


def _split(sample: Batch) -> tuple[int, int]:
    """Remainder 0 of 5, unless so few inputs exist that it would hold out none, or most of them."""
    hashes = np.array([*{hash(tuple(sample.row(index).flat)) for index in range(len(sample))}])
    if len(hashes) < 2:
        raise BadInputError("too few inputs have an answer to hold some out. Make the task larger.")
    return next(
        (divisor, remainder)
        for divisor in count(round(1 / HELD_OUT_SHARE))
        for remainder in range(divisor)
        if 0 < (hashes % divisor == remainder).mean() <= 0.5
    )


def _class(task: Task[TaskSpec], wanted: list[str], excerpt: Excerpt) -> str:
    """The task as one class: the methods that are needed, and the values that those read."""
    methods, values = [], {}
    for name in wanted:
        found = method_source(type(task), name)
        if found and inspect.ismethod(getattr(task, name)):
            methods.append(excerpt.resolved(*found))
            used = dict.fromkeys(re.findall(r"\bself\.(\w+)", methods[-1]))
            wanted += [other for other in used if other not in wanted]
        elif name != "spec":
            values[name] = literal(getattr(task, name), excerpt)
    body = "\n\n".join(methods)
    for setting in dict.fromkeys(re.findall(r"\bself\.spec\.(\w+)", body)):
        name = f"spec_{setting}" if setting in wanted else setting
        values[name] = literal(getattr(task.spec, setting), excerpt)
        body = re.sub(rf"\bself\.spec\.{setting}\b", f"self.{name}", body)
    lines = []
    for name, code in values.items():
        # A value's later lines stand under its first, except in packed arrays, which are long.
        margin = "" if code.startswith("np.from") else " " * len(f"{name} = ")
        lines.append(f"{name} = {code}".replace("\n", "\n" + margin))
    head = textwrap.indent("\n".join(lines), INDENT)
    return f"class {type(task).__name__}:\n" + "\n\n".join(filter(None, [head, body]))


def literal(value: Any, excerpt: Excerpt) -> str:
    if isinstance(value, ast.expr):
        excerpt.add_import("", "ast")
        return f'ast.parse({ast.unparse(value)!r}, mode="eval").body'
    if isinstance(value, np.ndarray) and value.ndim == 1 and len(value) > _TEXT_TOKENS:
        rows = (value[start : start + 16].tolist() for start in range(0, len(value), 16))
        lines = "\n".join(" ".join(map(str, row)) for row in rows)
        return f'np.fromstring("""\n{lines}""", dtype=int, sep=" ")'  # a list would take gigabytes
    if isinstance(value, np.ndarray):
        return f"np.array({textwrap.indent(literal(value.tolist(), excerpt), ' ' * 9).lstrip()})"
    if isinstance(value, list | dict) and len(repr(value)) > _PRETTY:
        if isinstance(value, dict):
            return "{" + ",\n ".join(f"{key!r}: {each!r}" for key, each in value.items()) + "}"
        return "[" + ",\n ".join(map(repr, value)) + "]"
    return pprint.pformat(value, width=WIDTH - 28, compact=True, sort_dicts=False)
