"""From the evidence on each column to a guess of the input and the target."""

from collections.abc import Sequence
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
    if rows.usual and rows.usual[0] in free:
        sources, goals = [rows.usual[0]], [i for i in goals if i != rows.usual[0]] or goals
    if rows.usual and (usual := rows.usual[1]) in free and usual is not None:
        goals = [usual] if inputs or sources != [usual] else goals
    points: dict[Roles, float] = {}
    for source in [inputs] if inputs else [_with_companion(i, rows, free) for i in sources]:
        for goal in goals if target is None else [target]:
            if goal not in source or len(free) == 2:
                roles = Roles(tuple(i for i in source if i != goal), goal)
                if roles.inputs:
                    as_input = max(evidence[i].as_input for i in roles.inputs)
                    points[roles] = as_input + evidence[goal].as_target
    most = max(points.values())
    close = {frozenset((*x.inputs, x.target)) for x in points if points[x] > most - _CLEAR_LEAD}

    def rank(roles: Roles) -> tuple[float, int]:
        """Among equals, a label stands last, and any other target right after its input."""
        order = _FOR_ORDER if roles.inputs[0] < roles.target else 0
        place = roles.target if evidence[roles.target].kind == "labels" else -roles.target
        return points[roles] + order, place

    found = []
    for roles in sorted(points, key=rank, reverse=True):
        if (columns := frozenset((*roles.inputs, roles.target))) in close:
            found.append(roles)
            close.remove(columns)
    return found


def _with_companion(column: int, rows: Rows, free: Sequence[int]) -> tuple[int, ...]:
    """An instruction and its input are one text, unless either is the same in every row."""
    names = [name.lower() for name in rows.names or ()]
    for pair in COMPANIONS:
        if names[column] in pair and all(name in names for name in pair):
            both = tuple(map(names.index, pair))
            if all(i in free and len({row.cell(i) for row in rows.records}) > 1 for i in both):
                return both
    return (column,)
