"""What a task asks of a model, worked out from which inputs its answers need."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from explorer.spec import reach
from explorer.spec.layers import Links
from explorer.spec.model import Model
from explorer.spec.task import TaskSpec
from explorer.tasks.data import held_out
from explorer.tasks.registry import task_of
from explorer.tasks.task import CUE, SOURCE, Ints, Random, Task

_EXAMPLES = 32
_MOST = 0.9  # of the answers, for something to count as true of the task
_MOST_ANSWERS = 64  # of one example that are looked at one by one


@dataclass(frozen=True)
class Need:
    """The inputs that one answer of one example depends on, by their positions."""

    at: int  # where the answer is read
    length: int
    sources: tuple[int, ...]  # these hold the answer
    cues: tuple[int, ...]  # and these say where to look


@dataclass(frozen=True)
class Demands:
    """A user's data does not say what its answers need, so nothing here is true of it."""

    task: Task[TaskSpec]
    tables: list[Ints]  # for some held-out examples, the `needs` of each scored answer

    @cached_property
    def needs(self) -> list[Need]:
        found = []
        for table in self.tables:
            answers, length = table.shape
            for answer in np.flatnonzero((table == SOURCE).any(axis=1))[-_MOST_ANSWERS:]:
                sources, cues = (np.flatnonzero(table[answer] == x).tolist() for x in (SOURCE, CUE))
                at = length - answers + int(answer)
                found.append(Need(at, length, tuple(sources), tuple(cues)))
        return found

    def mostly(self, holds: Callable[[Need], bool]) -> bool:
        return bool(self.needs) and sum(map(holds, self.needs)) >= _MOST * len(self.needs)

    def share_out_of_reach(self, model: Model) -> float:
        """How many of the answers are held by a token that no path leads from."""
        links: dict[tuple[int, int], Links] = {}
        missed = total = 0
        for table in self.tables:
            (answers, length), sources = table.shape, table == SOURCE
            if (answers, length) not in links:  # a table's sequences have any number of answers
                links[answers, length] = reach.answer_links(model, self.task.shape, length, answers)
            missed += int((sources & ~links[answers, length]).any(axis=1).sum())
            total += int(sources.any(axis=1).sum())
        return missed / max(1, total)

    @cached_property
    def furthest(self) -> int:
        """The greatest distance from an answer to a token that holds it."""
        return max((abs(x - need.at) for need in self.needs for x in need.sources), default=0)

    @cached_property
    def source_count(self) -> int:
        """The most tokens that hold one answer."""
        return max((len(need.sources) for need in self.needs), default=0)

    @cached_property
    def places_vary(self) -> bool:
        """Whether the same answer must be fetched from other places in another input."""
        routes = {(need.length, need.at, need.sources) for need in self.needs}
        return len(routes) > len({route[:2] for route in routes})

    @cached_property
    def keeps_distances(self) -> bool:
        """Whether every answer lies at the same distances, as a kernel assumes."""
        return len({tuple(x - need.at for x in need.sources) for need in self.needs}) == 1

    @cached_property
    def is_carried(self) -> bool:
        """Whether answers need an unbroken run of earlier tokens, which may be a long one."""

        def run_of(need: Need) -> list[int]:
            return sorted([*need.sources, *need.cues])

        def is_unbroken(need: Need) -> bool:
            return run_of(need) == list(range(run_of(need)[0], need.at + 1))

        if self.task.pooled or not self.mostly(is_unbroken):
            return False
        return max(len(run_of(need)) for need in self.needs) > 5

    @cached_property
    def is_looked_up(self) -> bool:
        """Whether a few tokens say which others to read."""
        needs_few = self.mostly(lambda x: len(x.cues) + len(x.sources) < x.length)
        has_cues = any(need.cues for need in self.needs)
        return self.places_vary and has_cues and needs_few and not self.is_carried

    @cached_property
    def follows_its_key(self) -> bool:
        """Whether the answer stands just after the token by which it is found."""
        return self.is_looked_up and self.mostly(lambda x: x.cues == (x.sources[0] - 1, x.at))


@lru_cache(maxsize=16)
def demands_of(spec: TaskSpec) -> Demands:
    task, batch = task_of(spec), held_out(spec)[:_EXAMPLES]
    tables = (task.needs(batch.row(row)) for row in range(len(batch)))
    scored = [own * batch.scored[row, : len(own), None] for row, own in enumerate(tables)]
    return Demands(task, scored)


@lru_cache(maxsize=16)
def share_that_needs_order(spec: TaskSpec, decodes: bool) -> float:
    """How many answers change under a shuffle otherwise than an order-blind model's would."""
    task, batch = task_of(spec), held_out(spec)[:_EXAMPLES]
    if not task.order_matters or task.writes:  # a model of pairs needs no order, and is no fault
        return 0.0
    random = np.random.default_rng(0)
    changed = compared = 0
    for row in range(len(batch)):
        tokens = batch.row(row)
        order = _valid_shuffle(task, tokens, random)
        before, after = task.solve(np.stack([tokens, tokens[order]]))
        expected = before[order] if len(before) == len(tokens) and not decodes else before
        both = (expected >= 0) & (after >= 0)
        changed, compared = (
            changed + int((expected != after)[both].sum()),
            compared + int(both.sum()),
        )
    return changed / compared if changed > 0.02 * compared else 0.0


def _valid_shuffle(task: Task[TaskSpec], tokens: Ints, random: Random) -> Ints:
    """An order that keeps the last token, and in which the input is still one of the task's."""
    order = np.arange(len(tokens))
    for a, b in random.integers(max(1, len(tokens) - 1), size=(min(64, 4 * len(tokens)), 2)):
        tried = order.copy()
        tried[[a, b]] = order[[b, a]]
        order = order if task.input_problem(tokens[tried]) else tried
    return order
