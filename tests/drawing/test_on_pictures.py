"""Values over a picture lie where they belong, and leave it visible and crisp."""

import base64
import colorsys
import io
from xml.etree.ElementTree import fromstring

import numpy as np
import pytest
from PIL import Image

from explorer.analysis.questions import example_of
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing, Photo
from explorer.drawing.patch_picture import PatchPicture, Shading, bitmap_of, draw_patch_picture
from explorer.drawing.svg import svg_file
from explorer.figures.on_pictures import receptive_fields
from explorer.figures.picture_answers import PictureAnswer, draw_picture_answer
from explorer.figures.picture_weights import by_offset
from explorer.session.shown_example import ShownExample
from explorer.spec.model import Model
from explorer.spec.patches import PatchGrid
from explorer.spec.task import TASKS
from explorer.tasks.data import held_out
from explorer.tasks.registry import task_of

BOX = Rect(0, 0, 400, 300)


def colours_of(picture):
    bitmap = bitmap_of(picture)
    rgbx = np.frombuffer(bitmap.pixels, np.uint8).reshape(bitmap.height, bitmap.width, 4)
    return rgbx[:, :, :3].astype(int)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("class_token", [False, True])
@pytest.mark.parametrize("sign", [1, -1])
def test_one_value_lights_its_own_row_and_column_of_an_oblong_picture(channels, class_token, sign):
    grid = PatchGrid(8, 20, channels, 4, class_token)
    pixels = np.zeros((8, 20, channels), dtype=np.uint8)
    pixels[::2] = 255
    values, position = np.zeros(grid.length), grid.first + 8  # the second row's fourth patch
    values[position], values[: grid.first] = 0.1 * sign, 0.9
    shading = Shading(grid, values, "weight", signed=True)
    picture = PatchPicture(pixels, grid, shading, action="point")

    colours, expected = colours_of(picture), np.zeros((8, 20))
    expected[4:8, 12:16] = sign
    np.testing.assert_array_equal(np.sign(colours[:, :, 0] - colours[:, :, 2]), expected)
    assert (colours[::2].sum(axis=2) - colours[1::2].sum(axis=2) > 200).all()  # the stripes show

    place = draw_patch_picture(picture, drawing := Drawing(), BOX)
    spot = drawing.spot_at((place.left + 0.7 * place.width, place.top + 0.75 * place.height))
    assert spot.patch == (grid, position)
    assert spot.tip == f"Patch 2,4\nweight {'−' if sign < 0 else ''}10%"
    beside = [spot.number for spot in drawing.spots if not spot.box.intersects(place)]
    assert beside == list(range(grid.first))
    assert {"−10%", "10%", "weight"} <= {text.text for text in drawing.texts}


def test_pixels_are_still_squares_in_a_viewer_that_smooths_what_it_enlarges():
    pixels = np.random.default_rng(0).integers(256, size=(4, 6, 3), dtype=np.uint8)
    draw_patch_picture(PatchPicture(pixels), drawing := Drawing(), BOX)
    image = fromstring(svg_file(drawing, BOX)).find("{*}image")
    stored = np.array(Image.open(io.BytesIO(base64.b64decode(image.get("href").split(",")[1]))))
    np.testing.assert_array_equal(stored, pixels.repeat(64, axis=0).repeat(64, axis=1))


def test_the_receptive_field_grows_round_the_chosen_pixel_through_a_stride():
    task = task_of(spec := TASKS["shapes"]().with_patch(1))
    layers = [{"kind": "conv", "stride": 2}, {"kind": "mlp"}, {"kind": "conv"}]
    shown = ShownExample(task, example_of(held_out(spec).row(0)), token=6 * 16 + 10)
    fields = receptive_fields(shown, Model(patch=1, layers=layers))
    assert [x.caption for x in fields] == ["1 pixel", "3 × 3 pixels", "7 × 7 pixels"]
    expected = np.zeros((16, 16))
    expected[3:10, 7:14] = 1
    np.testing.assert_array_equal(task.grid.as_map(fields[-1].shading.values), expected)


def test_a_head_that_looks_to_the_right_has_its_habit_right_of_the_middle():
    grid = PatchGrid(2, 3, 1, 1)
    weights = np.zeros((6, 6))
    weights[[0, 1, 3, 4], [1, 2, 4, 5]] = 1
    shading = by_offset(weights, grid).shading
    assert np.argwhere(shading.grid.as_map(shading.values)).tolist() == [[1, 3]]


@pytest.mark.parametrize("grey", [0, 255])
def test_the_scale_has_the_very_colours_of_a_dark_and_of_a_light_picture(grey):
    grid = PatchGrid(1, 5, 1, 1)
    shading = Shading(grid, np.linspace(0, 1, 5), "weight")
    picture = PatchPicture(np.full((1, 5, 1), grey, dtype=np.uint8), grid, shading)
    draw_patch_picture(picture, drawing := Drawing(), BOX)
    bar = [mark.bitmap for mark in drawing.marks if isinstance(mark, Photo)][-1]
    ramps = np.frombuffer(bar.pixels, np.uint8).reshape(bar.height, bar.width, 4)
    assert colours_of(picture)[0].tolist() in ramps[:, :: bar.width // 4, :3].tolist()
    red, green, blue = colours_of(picture)[0, -1]
    assert 20 < 360 * colorsys.rgb_to_hsv(red, green, blue)[0] < 35  # orange, as the words say


@pytest.mark.parametrize(("column", "wraps"), [(8, False), (14, True)])
def test_a_receptive_field_says_when_it_wraps_round_the_edge(column, wraps):
    task = task_of(spec := TASKS["shapes"]().with_patch(1))
    layers = [{"kind": "conv", "dilation": 3, "padding": "circular"}]
    shown = ShownExample(task, example_of(held_out(spec).row(0)), token=6 * 16 + column)
    fields = receptive_fields(shown, Model(patch=1, layers=layers))
    assert ["wraps round the edge" in x.caption for x in fields] == [False, wraps]


def test_a_bar_never_rounds_nearly_sure_up_to_sure():
    task = task_of(TASKS["shapes"]())
    chances = np.array([[0.9996, 0.0004, 0, 0, 0, 0]])
    answer = PictureAnswer(task, np.zeros((16, 16, 1), np.uint8), chances, [0], "blue")
    draw_picture_answer(answer, 20, drawing := Drawing(), BOX)
    assert drawing.texts[1].text == "99.9%"
    assert "99.9% sure" in answer.in_words
