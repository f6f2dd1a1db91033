"""The panes of units and constructions, at the sizes that a knob can reach."""

import pytest

from tests.widgets.legibility import faults
from tests.widgets.lesson_walk import SIZES, assert_described, walk


@pytest.mark.parametrize("pairs", [1, 8])
def test_the_constructions_are_drawn_whole_for_any_number_of_pairs(launch, pairs):
    app = launch(f"""
        task = {{ kind = "lookup", pairs = {pairs}, keys = 8, symbols = 5 }}
        models = [
            {{ name = "D", start = {{ constructed = "dense" }}, frozen = [""] }},
            {{ name = "A", start = {{ constructed = "attention" }}, frozen = [""] }},
        ]
        lesson.scenes = [
            {{ title = "One", show = "detector", model = "D", example = "c=4 c?" }},
            {{ title = "All", show = "detectors", model = "D" }},
            {{ title = "Tables", show = "comparison", model = "A" }},
        ]
    """)
    said = []
    for screen in walk(app):
        assert [faults(screen, size) for size in SIZES] == [[]] * len(SIZES), screen.title
        assert_described(screen)
        said.append(screen.description)
    assert "1 + 1 + 1 − 2 = 1, so it fires" in said[0]
    assert ("so it stays silent" in said[0]) == (pairs > 1)
    assert f"= {40 * pairs**2:,} units" in said[1]
    assert f"Units that fire: {pairs}," in said[1]
    assert "8 of the 8 letters score highest with themselves" in said[2]
