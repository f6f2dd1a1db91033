"""The edits of a picture, as functions on pixels."""

import numpy as np
import pytest

from explorer.session import sheet as edits
from explorer.session.sheet import Sheet
from explorer.spec.patches import PatchGrid
from explorer.tasks.pictures.drawings import THINGS, drawings

CUP, GLASS = drawings(True)[:2, 0]


def picture(*placed, height=16, width=24):
    """Each drawing at its top and left, the last in front. What passes an edge is left out."""
    pixels = np.zeros((height + 32, width + 32), np.uint8)
    for drawing, top, left in placed:
        place = pixels[16 + top : 24 + top, 16 + left : 24 + left]
        place[drawing > 0] = drawing[drawing > 0]
    return pixels[16:-16, 16:-16, None]


def moved(sheet, place, down, across):
    return edits.dragged(edits.lifted(sheet, place), down, across)


def test_every_drawing_moves_as_a_whole_wherever_it_is_taken():
    random = np.random.default_rng(0)
    for thing in range(len(THINGS)):
        for drawing in drawings(True)[thing, :5]:
            sheet = moved(Sheet.of(picture((drawing, 1, 2))), random.random(2) * 16, 6, 11)
            assert np.array_equal(sheet.pixels, picture((drawing, 7, 13)))


def test_only_the_thing_under_the_pointer_moves_with_what_stands_inside_it():
    pixels = picture((CUP, 0, 0), (GLASS, 8, 14))
    pixels[3, 2] = 200  # a dot inside the cup, which touches nothing
    expected = picture((CUP, 5, 3), (GLASS, 8, 14))
    expected[8, 5] = 200
    assert np.array_equal(moved(Sheet.of(pixels), (1.5, 2.5), 5, 3).pixels, expected)


def test_a_thing_is_whole_again_after_any_way_over_edges_and_other_things():
    random, start = np.random.default_rng(1), picture((CUP, 0, 0), (GLASS, 4, 10))
    for _ in range(10):
        sheet = edits.lifted(Sheet.of(start), (1.5, 2.5))
        for _ in range(6):  # it is put down each time, and taken by one of its own pixels
            sheet = edits.dragged(sheet, *random.integers(-30, 30, 2).tolist())
            cup = sheet.things[-1]
            assert np.array_equal(
                sheet.pixels, picture((GLASS, 4, 10), (CUP, cup.down, cup.across))
            )
            sheet = edits.lifted(sheet, np.argwhere(cup.mask_in_place)[0] + 0.5)
        assert np.array_equal(edits.dragged(sheet, -cup.down, -cup.across).pixels, start)


def test_a_photo_moves_as_a_whole_and_comes_back():
    photo = np.random.default_rng(2).integers(0, 256, (12, 20, 3), dtype=np.uint8)
    sheet = moved(Sheet.of(photo), (5, 5), 3, -4)
    assert np.array_equal(sheet.pixels[3:, :-4], photo[:-3, 4:])
    assert np.array_equal(moved(sheet, (0, 19), -3, 4).pixels, photo)


def test_an_empty_picture_has_nothing_to_move():
    assert not moved(Sheet.of(picture()), (3, 3), 2, 2).pixels.any()


@pytest.mark.parametrize(("ground", "ink"), [(0, 255), (255, 0)])
def test_a_stroke_shows_on_any_ground_and_can_be_erased(ground, ink):
    empty = Sheet.of(np.full((16, 24, 3), ground, np.uint8))
    drawn = edits.drawn_on(empty, (2.5, 3.5), (2.5, 20.5))
    expected = empty.pixels.copy()
    expected[2, 3:21] = ink
    assert np.array_equal(drawn.pixels, expected)
    assert np.array_equal(edits.erased(drawn, (2.5, 3.5), (2.5, 20.5)).pixels, empty.pixels)


def test_a_thing_can_pass_under_a_cover():
    covered = edits.with_cover(Sheet.of(picture((CUP, 0, 0))), (0, 12, 4, 16), (0,))
    sheet, expected = moved(covered, (1.5, 2.5), 0, 10), picture((CUP, 0, 10))
    assert np.array_equal(edits.without_cover(sheet, (1, 13)).pixels, expected)
    assert expected[:4, 12:16].any()
    expected[:4, 12:16] = 0
    assert np.array_equal(sheet.pixels, expected)


def test_shuffling_keeps_every_patch_and_the_class_token_is_none():
    photo = np.random.default_rng(3).integers(1, 256, (8, 12, 3), dtype=np.uint8)
    grid = PatchGrid(8, 12, 3, 4, class_token=True)
    shuffled = edits.shuffled(Sheet.of(photo), grid, np.random.default_rng(0)).pixels
    before, after = (grid.cut(pixels).tolist() for pixels in (photo, shuffled))
    assert after != before
    assert sorted(after) == sorted(before)
