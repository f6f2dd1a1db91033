import numpy as np
import pytest

from explorer.analysis.rearranging import rearranged
from explorer.spec.task import TASKS
from explorer.tasks.data import held_out
from explorer.tasks.registry import task_of


@pytest.mark.parametrize("how", ["shuffle", "shift"])
def test_a_single_token_has_no_other_order(how):
    task = task_of(TASKS["first"]())
    assert rearranged(task, task.parse("3"), how, 0) is None


def test_a_shuffle_changes_the_right_answers_where_it_can():
    task = task_of(TASKS["lookup"](pairs=3))
    tokens = task.parse("a=1 b=2 c=3 a? b? c?")
    for seed in range(20):
        moved = rearranged(task, tokens, "shuffle", seed)
        assert sorted(task.names(moved)) == sorted(task.names(tokens))
        assert task.solve(moved[None]).tolist() != [[1, 2, 3]]


def test_where_order_does_not_matter_any_other_order_will_do():
    spec = TASKS["majority"]()
    tokens = held_out(spec).row(0)
    moved = rearranged(task_of(spec), tokens, "shuffle", 0)
    assert not np.array_equal(moved, tokens)
    assert np.array_equal(np.sort(moved, axis=0), np.sort(tokens, axis=0))
