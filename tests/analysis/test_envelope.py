import pytest

from explorer.analysis.curves import curve_of, envelope


def test_the_envelope_is_the_best_that_any_curve_has_reached_for_at_most_that_cost():
    small = curve_of([1, 2, 4, 5], [[3.0, 2.0, 1.8, 1.9]])
    large = curve_of([3, 6, 9], [[2.9, 2.0, 1.0]])
    best = envelope([small, large, curve_of([], [[]])])
    assert best.x.tolist() == [1, 2, 3, 4, 5, 6, 9]
    assert best.mean == pytest.approx([3.0, 2.0, 1.9, 1.8, 1.8, 1.8, 1.0])
    assert envelope([large], highest=True).mean.tolist() == [2.9, 2.9, 2.9]
    assert not envelope([])
