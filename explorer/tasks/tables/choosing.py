"""From the evidence on each column to a guess of the input and the target."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from explorer.spec import limits
from explorer.tasks.tables.cells import Rows
from explorer.tasks.tables.evidence import Evidence
from explorer.tasks.tables.names import COMPANIONS

_CLEAR_LEAD = 3  # points
_FOR_ORDER = 5  # points for an input that stands before its target, which only settle the direction


class Roles(NamedTuple):
    inputs: tuple[int, ...]  # columns, counted from 0
    target: int


def likeliest_roles(
    rows: Rows, evidence: Sequence[Evidence], inputs: tuple[int, ...], target: int | None
) -> list[Roles]:
    """The guess, and then its rivals. `inputs` and `target` are the user's, where there are any."""
    free = [i for i in range(len(evidence)) if i not in (*inputs, target)]
    meaningful = [i for i in free if not evidence[i].is_identifier]
    if len(meaningful) >= (not inputs) + (target is None):
        free = meaningful
    sources = sorted(free, key=lambda i: -evidence[i].as_input)[: limits.JOINED_COLUMNS]
    goals = sorted(free, key=lambda i: (-evidence[i].as_target, -i))[: limits.JOINED_COLUMNS]
    companions = _companions(rows)
    points: dict[Roles, float] = {}
    for source, goal in product(inputs[:1] or sources, goals if target is None else [target]):
        if source != goal:
            joined = companions if source in companions and goal not in companions else (source,)
            total = evidence[source].as_input + evidence[goal].as_target
            roles = Roles(inputs or joined, goal)
            points[roles] = max(total, points.get(roles, total))
    most = max(points.values())
    close = {frozenset((*x.inputs, x.target)) for x in points if points[x] > most - _CLEAR_LEAD}

    def rank(roles: Roles) -> tuple[float, float]:
        """Among equals, a label stands at either end, and another target right after its input."""
        is_label = evidence[roles.target].kind == "labels" != evidence[roles.inputs[0]].kind
        order = _FOR_ORDER if is_label or roles.inputs[0] < roles.target else 0
        if evidence[roles.target].kind != "labels":
            return points[roles] + order, -roles.target
        return points[roles] + order, -min(roles.target, len(evidence) - 1.5 - roles.target)

    found = []
    for roles in sorted(points, key=rank, reverse=True):
        if (columns := frozenset((*roles.inputs, roles.target))) in close:
            found.append(roles)
            close.remove(columns)
    best, *rivals = found
    return [best, *(x for x in rivals if not _says_the_same(x, best, rows))]


def _says_the_same(one: Roles, other: Roles, rows: Rows) -> bool:
    """Whether their targets are two spellings of the same classes, such as numbers and names."""
    pairs = [
        (row.cell(one.target), row.cell(other.target))
        for row in rows.records[:: 1 + len(rows.records) // 500]
    ]
    sizes = {len(set(each)) for each in (pairs, *zip(*pairs, strict=True))}
    return one.inputs == other.inputs and len(sizes) == 1 and sizes.pop() <= len(pairs) / 2


def _companions(rows: Rows) -> tuple[int, ...]:
    """An instruction and its input are one text, unless either is the same in every row."""
    names = [name.lower() for name in rows.names or ()]
    for pair in COMPANIONS:
        both = tuple(names.index(name) for name in pair if name in names)
        if both[1:] and all(len({row.cell(i) for row in rows.records}) > 1 for i in both):
            return both
    return ()
