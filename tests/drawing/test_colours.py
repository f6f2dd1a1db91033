"""Any two models can be told apart by their colours, also by a colour-blind eye."""

from itertools import combinations

import numpy as np
import pytest

from explorer.drawing import theme
from explorer.lessons.library import catalogue
from explorer.spec.model import COLOURS
from explorer.spec.run import entrants

# On linear RGB, from Machado, Oliveira and Fernandes (2009), at full severity.
EYES = {
    "usual": np.eye(3),
    "deuteranope": np.array([[367, 861, -228], [280, 673, 47], [-12, 43, 969]]) / 1000,
    "protanope": np.array([[152, 1053, -205], [115, 786, 99], [-4, -48, 1052]]) / 1000,
}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
APART = 15  # in CIELAB, where 2 is just noticeable


def seen(code, eye):
    """In CIELAB."""
    rgb = np.array(list(bytes.fromhex(code[1:]))) / 255
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    x, y, z = np.cbrt(TO_XYZ @ (EYES[eye] @ linear).clip(0, 1) / TO_XYZ.sum(axis=1))
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def distance(one, other, eye):
    return np.linalg.norm(seen(one, eye) - seen(other, eye))


def test_the_simulated_deuteranope_takes_a_vermilion_for_an_olive():
    assert distance("#d55e00", "#8f8700", "deuteranope") < APART / 2
    assert distance("#d55e00", "#8f8700", "usual") > 3 * APART


@pytest.mark.parametrize("eye", EYES)
@pytest.mark.parametrize("look", [theme.LIGHT, theme.DARK], ids=["light", "dark"])
def test_every_two_of_the_models_colours_are_far_apart(look, eye):
    pairs = combinations(zip(COLOURS, look.models, strict=True), 2)
    assert [(a, b) for (a, one), (b, other) in pairs if distance(one, other, eye) < APART] == []


def test_no_two_models_of_a_shipped_lesson_share_a_colour():
    for entry in catalogue():
        colours = {each.model.name: each.model.colour for each in entrants(entry.experiment)}
        assert len(set(colours.values())) == len(colours), entry.name
