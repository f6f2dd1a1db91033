"""Charts, maps, bars and points, in a view and on a slide. None of this needs Qt."""

import subprocess
import sys
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from explorer.analysis.curves import Curve, curve_of
from explorer.drawing.bars import BarColumn, BarRow, draw_bars
from explorer.drawing.chart_layout import ChartLayout
from explorer.drawing.geometry import Rect
from explorer.drawing.heat_map import draw_map
from explorer.drawing.line_chart import draw_chart, draw_layers
from explorer.drawing.map_grid import tiles_in_grid
from explorer.drawing.map_layout import lay_out_map
from explorer.drawing.marks import Cells, Drawing, Rectangle
from explorer.drawing.picture import Chip, Picture, written
from explorer.drawing.plot import Plot, Series
from explorer.drawing.points import draw_points
from explorer.drawing.style import SLIDE_LEAST, VIEW_LEAST
from explorer.drawing.text import elided, width_of, wrapped
from explorer.screens.maps import draw_maps

BOX = Rect(10, 20, 800, 460)
both = pytest.mark.parametrize("least", [VIEW_LEAST, SLIDE_LEAST])


def square(count, names=None, **more):
    names = names or [f"t{index}" for index in range(count)]
    return Picture(np.random.default_rng(0).random((count, count)), names, names, **more)


def series(name, colour, ys):
    return Series(name, colour, curve_of(np.linspace(0, 100, len(ys)), [ys]))


RACE = Plot(
    "right answers",
    [series("Dense", "orange", [0, 0.2, 0.3]), series("Attention", "blue", [0, 0.8, 1])],
    share=True,
    levels=[(0.1, "chance")],
)
ROWS = [BarRow("Dense", "orange"), BarRow("Attention", "blue")]
WEIGHTS = square(4, chips=[Chip("7", True)] * 4, row_title="query", column_title="key", row=1)
FIGURES = {
    "chart": lambda drawing: draw_chart(RACE, drawing, BOX),
    "map": lambda drawing: draw_map(replace(WEIGHTS, texts=written(WEIGHTS.values)), drawing, BOX),
    "bars": lambda drawing: draw_bars(
        ROWS, [BarColumn("", [(0.3, "30%"), (1, "100%")], (0.35, "guessing"))], drawing, BOX
    ),
    "points": lambda drawing: draw_points(
        np.random.default_rng(0).normal(size=(8, 2)), [*"abcdefgh"], "blue", drawing, BOX
    ),
}


def drawn(draw, least=VIEW_LEAST):
    draw(drawing := Drawing(least))
    return drawing


def words(drawing):
    return [text.text for text in drawing.texts]


@both
@pytest.mark.parametrize("figure", FIGURES)
def test_words_stay_whole_apart_inside_the_box_and_above_the_least_size(figure, least):
    texts = drawn(FIGURES[figure], least).texts
    assert len(texts) >= 5
    assert all(BOX.encloses(text.box) and not text.cut and text.size >= least for text in texts)
    pairs = combinations(texts, 2)
    assert [
        (a.text, b.text) for a, b in pairs if a.box.adjusted(1, 1, -1, -1).intersects(b.box)
    ] == []


@pytest.mark.parametrize("figure", FIGURES)
def test_a_view_and_a_slide_say_the_same(figure):
    view, slide = (drawn(FIGURES[figure], least) for least in (VIEW_LEAST, SLIDE_LEAST))
    only_in_one = set(words(slide)) ^ set(words(view))
    if figure == "chart":  # a view has room for more ticks
        only_in_one -= {f"{n}{sign}" for n in range(5, 100, 5) for sign in ("", "%")}
    assert not only_in_one
    assert [spot.tip for spot in view.spots] == [spot.tip for spot in slide.spots]


def test_a_view_shrinks_a_large_map_and_a_slide_shows_a_part():
    picture = square(36, row=20)
    view = drawn(lambda drawing: draw_maps(drawing, [(picture, BOX)]))
    assert not view.abridged
    assert all(words(view).count(name) == 2 for name in picture.rows)

    slide = drawn(lambda drawing: draw_maps(drawing, [(picture, BOX)]), SLIDE_LEAST)
    [cells] = (mark for mark in slide.marks if isinstance(mark, Cells))
    assert slide.abridged
    assert cells.picture.rows[cells.picture.row] == "t20"
    assert f"a part: {len(cells.picture.rows)} of 36 rows" in " ".join(words(slide))


@pytest.mark.parametrize(
    ("names", "form"),
    [
        ([*"abcdefgh"], "flat"),
        ([f"{key}={value}" for key in "abcd" for value in range(10, 15)], "stacked"),
        ([f"a long word {index}" for index in range(12)], "turned"),
        ([f"word {index}" for index in range(200)], "numbered"),
    ],
)
def test_columns_are_labelled_in_the_first_way_that_has_room(names, form):
    layout = lay_out_map(square(len(names), names), Rect(0, 0, 420, 420), Drawing().style)
    assert layout.margins.column_labels == form


def test_the_cell_under_a_point_is_the_one_that_is_drawn_there():
    layout = lay_out_map(square(7), BOX, Drawing().style)
    assert all(layout.index_at(layout.cell(*at).centre) == at for at in np.ndindex(7, 7))


def test_thumbnails_of_one_layer_share_a_row_and_none_overlap():
    tiles = tiles_in_grid([square(5, labelled=False)] * 12, BOX, group=4)
    assert len({tile.top for tile in tiles[:4]}) == 1
    assert all(BOX.encloses(tile.adjusted(0, 0, -1e-6, -1e-6)) for tile in tiles)
    assert not any(a.intersects(b) for a, b in combinations(tiles, 2))


@both
@pytest.mark.parametrize("size", [(0, 0), (5, 400), (400, 5)])
def test_a_box_without_room_raises_nothing(least, size):
    drawing, box = Drawing(least), Rect(0, 0, *size)
    draw_chart(RACE, drawing, box)
    draw_map(replace(WEIGHTS, legend=True, texts=written(WEIGHTS.values)), drawing, box)
    draw_bars(ROWS, [BarColumn("", [(0.3, "30%"), (1, "100%")])], drawing, box)
    draw_points(np.eye(2), "ab", "blue", drawing, box)
    assert sum(isinstance(mark, Cells) for mark in drawing.marks) == 2  # the map, and its legend


def labels_of(plot, box):
    layout = ChartLayout(plot, box, Drawing().style)
    texts = drawn(lambda drawing: draw_layers(drawing, layout)).texts
    return layout, {text.text: text.box for text in texts}


@pytest.mark.parametrize("apart", [0.04, 0.1, 0.3])
def test_a_level_is_never_named_on_another_levels_line(apart):
    levels = {"best guess": 0.1 + apart, "chance": 0.1}
    plot = replace(RACE, levels=[(value, name) for name, value in levels.items()])
    layout, labels = labels_of(plot, Rect(0, 0, 320, 180))
    for name in levels:
        assert min(levels, key=lambda x: abs(layout.y(levels[x]) - labels[name].centre_y)) == name


def test_a_levels_name_keeps_clear_of_a_line_that_crosses_it_steeply():
    x, y = np.array([0, 950, 951, 1000.0]), np.array([20, 20, 180, 180.0])
    plot = Plot("", [Series("a", "blue", Curve(x, y, y, y))], levels=[(100, "counting triples")])
    layout, labels = labels_of(plot, Rect(0, 0, 920, 200))
    assert labels["counting triples"].right < layout.x(950)


def test_a_curves_end_has_its_value_at_the_step_on_show():
    drawing = drawn(lambda drawing: draw_chart(replace(RACE, now=25), drawing, BOX), SLIDE_LEAST)
    assert {spot.tip for spot in drawing.spots} == {"Dense: 10%", "Attention: 40%"}


def test_a_zero_on_a_log_axis_leaves_the_chart():
    plot = Plot("", [series("a", "blue", [1, 1e-3, 0])], log_y=True)
    layout = ChartLayout(plot, BOX, Drawing().style)
    [stroke] = layout.strokes
    assert stroke.y[1] < layout.area.bottom < stroke.y[2]


def test_bars_grow_to_either_side_of_zero_in_proportion():
    column = BarColumn("", [(-1, "−1"), (2, "2")], span=(-1, 2))
    drawing = drawn(lambda drawing: draw_bars(ROWS, [column], drawing, BOX))
    below, above = (mark.box for mark in drawing.marks if isinstance(mark, Rectangle))
    assert (below.right, 2 * below.width) == pytest.approx((above.left, above.width))
    assert drawing.spot_at(above.centre).tip == "Attention: 2"


@pytest.mark.parametrize(
    "text", ["Wave upon wave of attention", "注意力就是你所需要的一切", "x" * 60]
)
def test_cut_and_wrapped_text_keeps_within_its_width(text):
    short, lines = elided(text, 14, 90), wrapped(text, 14, 90)
    assert short.endswith("…")
    assert 60 < width_of(short, 14) <= 90
    assert all(width_of(line, 14) <= 90 for line in lines)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")


def test_a_lessons_screen_is_laid_out_and_written_without_qt():
    script = """
import sys
from explorer.drawing.geometry import Rect
from explorer.drawing.svg import svg_file
from explorer.screens.composing import Screen
assert b">A title<" in svg_file(Screen(title="A title").drawing(1280, 720), Rect(0, 0, 1280, 720))
assert "PySide6" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2], check=True)


def test_a_short_row_name_is_not_cut_beside_a_narrow_map():
    column = Picture(np.ones((2, 1)), ["a=1", "c=3"], row=1)
    drawing = drawn(lambda d: draw_maps(d, [(column, Rect(0, 0, 140, 300))]), SLIDE_LEAST)
    assert words(drawing) == ["a=1", "c=3"]
