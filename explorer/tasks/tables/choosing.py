"""From the evidence on each column to a guess of the input and the target."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from explorer.spec import limits
from explorer.tasks.tables.cells import Rows
from explorer.tasks.tables.evidence import ColumnEvidence
from explorer.tasks.tables.names import JOINED_COLUMN_NAMES

_CLEAR_LEAD_POINTS = 3  # points
_INPUT_FIRST_POINTS = (
    5  # points for an input that stands before its target, which only settle the direction
)


class ColumnRoles(NamedTuple):
    """Which columns are joined as the input, and which one is the target."""

    inputs: tuple[int, ...]  # columns, counted from 0
    target: int


def likeliest_roles(
    rows: Rows, evidence: Sequence[ColumnEvidence], inputs: tuple[int, ...], target: int | None
) -> list[ColumnRoles]:
    """The best guess at the input and target columns, followed by any that are nearly as good.

    `inputs` and `target` are the columns that the user has chosen, if any.
    """
    free = [i for i in range(len(evidence)) if i not in (*inputs, target)]
    meaningful = [i for i in free if not evidence[i].is_identifier]
    roles_to_guess = [not inputs, target is None].count(True)
    if len(meaningful) >= roles_to_guess:
        free = meaningful
    sources = sorted(free, key=lambda i: -evidence[i].input_points)[: limits.JOINED_COLUMNS]
    goals = sorted(free, key=lambda i: (-evidence[i].target_points, -i))[: limits.JOINED_COLUMNS]
    companions = _columns_to_join(rows)
    points: dict[ColumnRoles, float] = {}
    for source, goal in product(inputs[:1] or sources, goals if target is None else [target]):
        if source != goal:
            joined = companions if source in companions and goal not in companions else (source,)
            total = evidence[source].input_points + evidence[goal].target_points
            roles = ColumnRoles(inputs or joined, goal)
            points[roles] = max(total, points.get(roles, total))
    most = max(points.values())
    close = {
        frozenset((*x.inputs, x.target)) for x in points if points[x] > most - _CLEAR_LEAD_POINTS
    }

    def rank(roles: ColumnRoles) -> tuple[float, float]:
        """A sort key. In a tie, a label stands at either end, and other targets come early."""
        target_kind, input_kind = evidence[roles.target].kind, evidence[roles.inputs[0]].kind
        is_label = target_kind == "labels" and input_kind != "labels"
        order = _INPUT_FIRST_POINTS if is_label or roles.inputs[0] < roles.target else 0
        if target_kind != "labels":
            return points[roles] + order, -roles.target
        return points[roles] + order, -min(roles.target, len(evidence) - 1.5 - roles.target)

    found = []
    for roles in sorted(points, key=rank, reverse=True):
        if (columns := frozenset((*roles.inputs, roles.target))) in close:
            found.append(roles)
            close.remove(columns)
    best, *rivals = found
    return [best, *(x for x in rivals if not _targets_are_equivalent(x, best, rows))]


def _targets_are_equivalent(one: ColumnRoles, other: ColumnRoles, rows: Rows) -> bool:
    """Whether two guesses have one input, and targets that spell the same classes in two ways."""
    pairs = [
        (row.cell(one.target), row.cell(other.target))
        for row in rows.records[:: 1 + len(rows.records) // 500]
    ]
    sizes = {len(set(each)) for each in (pairs, *zip(*pairs, strict=True))}
    return one.inputs == other.inputs and len(sizes) == 1 and sizes.pop() <= len(pairs) / 2


def _columns_to_join(rows: Rows) -> tuple[int, ...]:
    """Two columns that together are one input, such as "instruction" and "input"; else empty.

    A column that is the same in every row is not joined.
    """
    names = [name.lower() for name in rows.names or ()]
    for pair in JOINED_COLUMN_NAMES:
        both = tuple(names.index(name) for name in pair if name in names)
        if both[1:] and all(len({row.cell(i) for row in rows.records}) > 1 for i in both):
            return both
    return ()
