import numpy as np
import pytest

from explorer.analysis.rearranging import describe_before_and_after, rearranged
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


def test_a_table_is_shuffled_to_a_row_of_its_own_if_it_has_one():
    rows = "text,label\na b c,x\nc a b,y\nb b a,x\na a c,y\nc c c,x\n"
    task = task_of(TASKS["table"](contents=rows))
    for seed in range(5):
        assert task.text(rearranged(task, task.parse("a b c"), "shift", seed)) == "c a b"


def test_answers_follow_only_where_the_right_ones_are_known():
    before, after = np.array([[0.9, 0.1], [0.3, 0.7]]), np.array([[0.2, 0.8], [0.6, 0.4]])
    truth, unknown = np.array([0, 1]), np.array([-1, -1])
    assert describe_before_and_after([before, after], [truth, 1 - truth]) == (
        "2/2 → 2/2",
        "followed",
    )
    assert describe_before_and_after([before, after], [truth, unknown]) == ("2/2 → ?", "changed")
    assert describe_before_and_after([before, after], [unknown, unknown]) == ("? → ?", "changed")
    assert describe_before_and_after([before, before**2], [truth, unknown]) == ("2/2 → ?", "stayed")
