import numpy as np
import pytest

from explorer.analysis import cadence
from explorer.analysis.curves import curve, shared_steps, values_at
from explorer.analysis.history import Checkpoint, Ending, History
from explorer.analysis.measures import format_value, measure
from explorer.spec import limits
from tests.strategies import run

WEIGHTS = np.zeros(10, dtype=np.float32)


def history_of(losses, ending=None):
    history = History(run("mlp"), ending=ending)
    for step, loss in losses.items():
        history.record(step, {"loss": loss}, WEIGHTS)
    return history


def test_there_is_always_a_next_stop_and_few_enough_to_draw():
    assert [cadence.stop_after(step) for step in (0, 4, 5, 200)] == [5, 5, 10, 210]
    assert cadence.stop_after(limits.STEPS) > limits.STEPS
    assert cadence.stops_before(limits.STEPS) < 1000


def test_a_replay_never_overwrites_what_was_recorded():
    history = history_of({5: 1.0})
    history.record(5, {"loss": 2.0}, WEIGHTS + 1)
    assert history.measurements[5] == {"loss": 1.0}
    assert not history.snapshots[5].any()


def test_the_furthest_and_the_newest_checkpoint_are_kept():
    history = history_of({})
    for step in (10, 90, 20, 30):
        history.keep(Checkpoint(step, WEIGHTS, WEIGHTS, {}))
    assert set(history.checkpoints) == {30, 90}
    assert history.checkpoint_before(89).step == 30
    assert history.checkpoint_before(29) is None


def test_the_earliest_ending_holds():
    history = history_of({0: 1.0})
    for step in (9, 4, 7):
        history.end(Ending("failed", step, ""))
    assert [history.has(step) for step in (0, 3, 4, 100)] == [True, False, True, True]


def test_thinning_spreads_snapshots_and_spares_the_start_the_goal_and_what_is_pinned():
    history = history_of(dict.fromkeys(range(0, 200, 5), 1.0))
    history.pinned.add(35)
    history.thin(12 * WEIGHTS.nbytes, needed=[15])
    assert list(history.snapshots) == [0, 15, 35, 40, 80, 120, 160, 175, 180, 185, 190, 195]
    assert len(history.measurements) == 40


def test_a_curve_waits_for_living_seeds_and_goes_on_without_diverged_ones():
    ahead, behind = (
        history_of({0: 1, 5: 2, 7: 9, 10: 3, 15: 4}),
        history_of({0: 3, 5: 4, 7: 9, 10: 7}),
    )
    seeds = [ahead, behind, history_of({0: 8}, Ending("diverged", 2, ""))]
    assert shared_steps(seeds, 600, also=7) == [0, 5, 7, 10]
    found = curve(seeds, "loss", shared_steps(seeds, 600))
    table = [found.x, found.mean, found.low, found.high]
    assert np.array(table).tolist() == [[0, 5, 10], [4, 3, 5], [1, 2, 3], [8, 4, 7]]
    assert len(found.until(5)) == 2
    assert values_at(seeds, "loss", 10) == [3, 7]
    assert not len(curve(seeds, "entropy", [0, 5]))


@pytest.mark.parametrize(
    ("value", "text"), [(1, "100%"), (0.9996, "99.9%"), (0.995, "99.5%"), (0.335, "34%"), (0, "0%")]
)
def test_nearly_all_is_never_rounded_to_all(value, text):
    assert format_value(value, share=True) == text


def test_measures_named_after_parts_and_test_sets_are_described():
    assert measure("test:a:b").title == "Accuracy: a:b"
    assert measure("gradient:layers.0") == measure("gradient")
