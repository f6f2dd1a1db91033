from explorer.analysis import costs


def test_a_crossing_is_the_first_size_at_which_the_order_has_changed():
    assert costs.crossings([lambda n: n * n, lambda n: 137 * n + 1, lambda n: 1]) == [(138, 138**2)]


def test_formulas_that_only_touch_or_coincide_do_not_cross():
    assert costs.crossings([lambda n: (n - 100) ** 2, lambda n: 0, lambda n: 0]) == []
