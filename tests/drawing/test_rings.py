"""The rings that are found in a table of vectors, and the dial that draws them."""

import numpy as np
import pytest

from explorer.analysis.rings import strongest_rings
from explorer.drawing.dial import clock_face, draw_dial
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing, Line
from explorer.drawing.style import SLIDE_LEAST

RANDOM = np.random.default_rng(0)


def turning(hours, frequency):
    return clock_face(hours)[np.arange(hours) * frequency % hours]


def unevenness(points):
    radii = np.linalg.norm(points, axis=1)
    return radii.std() / radii.mean()


def test_planted_rings_are_found_in_order_whichever_way_they_face():
    planted = np.hstack([2 * turning(23, 4), 3 * turning(23, 10), turning(23, 1)])
    axes = np.linalg.qr(RANDOM.normal(size=(32, 6)))[0]
    rings = strongest_rings(planted @ axes.T + 5)
    assert [ring.frequency for ring in rings] == [10, 4, 1]
    assert [ring.share for ring in rings] == pytest.approx(np.array([9, 4, 1]) / 14)
    assert rings[0].points == pytest.approx(3 * turning(23, 10))


def test_the_projection_makes_no_circle_of_random_vectors():
    rings = [strongest_rings(RANDOM.normal(size=(23, 32)))[0] for _ in range(20)]
    assert min(unevenness(ring.points) for ring in rings) > 0.15
    assert max(ring.share for ring in rings) < 0.2


def test_the_wave_that_only_alternates_has_its_share_of_the_variance():
    table = np.hstack([turning(8, 1), 2 * turning(8, 4)])
    assert [ring.share for ring in strongest_rings(table)][:2] == pytest.approx([0.8, 0.2])


@pytest.mark.parametrize("table", [np.zeros((3, 1)), np.full((5, 4), np.nan)])
def test_a_table_without_any_spread_is_still_drawn(table):
    (ring, *_), drawing = strongest_rings(table), Drawing(SLIDE_LEAST)
    draw_dial(ring.points, [(0, 1)], "blue", drawing, Rect(0, 0, 400, 400))
    assert (ring.share, len(drawing.spots)) == (0, len(table))


def test_a_dial_names_every_hour_and_its_arrow_turns_clockwise_by_the_sum():
    drawing, box = Drawing(SLIDE_LEAST), Rect(0, 0, 400, 400)
    draw_dial(clock_face(23), [(20, 12)], "blue", drawing, box)
    assert sorted(int(text.text) for text in drawing.texts) == list(range(23))
    assert all(box.encloses(text.box) for text in drawing.texts)
    arc = max((mark.points for mark in drawing.marks if isinstance(mark, Line)), key=len)
    angles = np.unwrap(np.angle((np.array(arc) - box.centre) @ [1, 1j]))
    assert angles[-1] - angles[0] == pytest.approx(2 * np.pi * 15 / 23)
