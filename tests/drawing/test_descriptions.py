"""A picture's sentences agree with its data. test_screens.py holds that each kind has some."""

import numpy as np
import pytest

from explorer.analysis.curves import curve_of
from explorer.analysis.questions import Sample
from explorer.drawing.bars import BarColumn, BarRow
from explorer.drawing.picture import Chip, Picture
from explorer.drawing.plot import Plot, Series
from explorer.drawing.short_forms import percent
from explorer.screens.descriptions import examples, maps, scores, vectors
from explorer.screens.illustration import Illustration
from explorer.screens.screen import Screen, Statement
from explorer.screens.tokens import AnswerRow, TokenTable
from explorer.screens.writing import TokenRun
from explorer.spec.sampling import Sampling

NAMES = list("abcdef")


def weights(values, **more):
    values = np.array(values, dtype=float)
    rows, columns = (NAMES[:count] for count in values.shape)
    return Picture(values, rows, columns, **{"quantity": "weight"} | more)


@pytest.mark.parametrize(
    ("now", "said"),
    [
        (0, "At step 0, Slow is at 10% and Quick is at 10%. The curves are level."),
        (50, "Slow is at 30% and Quick is at 20%. Slow leads Quick by 10 points."),
        (200, "Quick leads Slow by 68 points. Half of the rise was made by Slow by step 50 and"),
    ],
)
def test_a_chart_says_who_leads_at_the_step_on_show(now, said):
    curves = {"Slow": [0.1, 0.3, 0.31, 0.32], "Quick": [0.1, 0.2, 0.9, 1.0]}
    series = [Series(name, "blue", curve_of([0, 50, 100, 200], [y])) for name, y in curves.items()]
    ghost = Series("Earlier", "blue", curve_of([0, 200], [[1, 1]]), "ghost")
    plot = Plot("right answers", [*series, ghost], share=True, now=now, words=percent)
    described = scores.describe_plot(plot)
    assert said in described
    assert "Earlier" not in described
    assert ("Quick by step 100" in described) == (now == 200)


def test_bars_give_each_value_under_its_column():
    columns = [BarColumn("short", [(1, "99%"), (0.3, "30%")], (0.1, "guessing: 10%"))]
    said = scores.describe_bars([BarRow("A", "blue"), BarRow("B", "blue")], columns)
    assert said == "Bars: short. A: 99%; B: 30% (guessing: 10%)."


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ([0.02, 0.7, 0.28], "“b” gives most weight to “b” (70%), then “c” (28%)."),
        ([0.98, 0.02, np.nan], "“b” gives most weight to “a” (98%)."),
        ([0.51, 0.49, np.nan], "“b” gives about equal weight to 2 tokens (50% each)."),
        ([np.inf, 0.1, 0.3], "“b” gives most weight to “c” (30%), then “b” (10%)."),
    ],
)
def test_a_map_names_what_its_followed_row_weighs_most(row, said):
    picture = weights([[1, 0, 0], row], row=1, chips=[None, Chip("4", False)])
    assert maps.describe_map(picture).endswith(f"{said} It answers 4, wrongly.")


@pytest.mark.parametrize(
    ("values", "said"),
    [
        (np.eye(6), "In 6 of the 6 rows, the strongest cell is at its own position."),
        (np.eye(6)[::-1], "In 6 of the 6 rows, the strongest cell is at the mirrored position."),
        (
            np.eye(6)[[0, 0, 1, 2, 3, 4]],
            "In 5 of the 6 rows, the strongest cell is 1 place earlier",
        ),
        (np.eye(6)[[2] * 6], "In 6 of the 6 rows, the strongest cell is at “c”."),
        (np.eye(6)[[3, 0, 5, 1, 4, 2]], "columns. The token “f” gives most weight to “c” (100%)."),
    ],
)
def test_a_large_map_names_its_pattern_only_if_it_has_one(values, said):
    assert said in maps.describe_map(weights(values))


def test_other_maps_name_their_extremes():
    table = np.array([[0.1, -0.9, np.inf], [0.5, 0.0, np.nan]])
    heads = Picture(table, ["0", "1"], ["0", "1", "2"], "block", "head", share=True)
    assert "strongest: block 0, head 1 (-90%); block 1, head 0 (50%);" in maps.describe_map(heads)
    state = Picture(np.array([[0.0, 3, 3], [0, 4, 4]]), [], NAMES[:3])
    assert maps.describe_state(state).endswith("They change most at “b” (by 5.00).")
    cosines = weights([[1, 0.8, -0.5], [0.8, 1, 0], [-0.5, 0, 1]])
    said = "Most alike are “a” and “b” (0.80), and least “a” and “c” (−0.50)."
    assert vectors.describe_similarity(cosines).endswith(said)


def test_points_are_called_a_ring_only_if_they_lie_on_one():
    angles = np.array([0, 0.9, 2, 3.1, 4.2, 5.2])
    ring = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    assert "They lie on a ring. Closest are “a” and “b”" in vectors.describe_points(ring, NAMES)
    assert "no ring" in vectors.describe_points(ring * [1, 0], NAMES)


def test_examples_and_texts_are_read_out():
    row = AnswerRow("Dense", "blue", [None, Chip("1", True), Chip("7", False)])
    assert examples.describe_tokens(TokenTable(["a=1", "a?", "b?"], [row], 1, [0])) == (
        "The input is “a=1 a? b?”. Dense answers “1 7”, with 1 of 2 right. "
        "The answer at “a?” needs “a=1”."
    )
    logits = np.log(np.array([0.1, 0.6, 0.3], dtype=np.float32))
    said = examples.describe_next(TokenRun(["x", "y"], chosen=1), NAMES, logits, Sampling(top_k=2))
    assert said == "After “x y”, the likeliest next tokens are “b” (67%) and “c” (33%)."
    samples = [Sample("an", "na", ((0, 4),)), Sample("an", "ke", ())]
    assert examples.describe_writing([("GRU", "blue", samples)]) == (
        "GRU writes “anna” and “anke”. 1 of its 2 samples copy from the training text."
    )


def test_a_screen_describes_only_when_asked_and_keeps_a_prediction_secret():
    asked = []
    picture = Illustration(describe=lambda: asked.append(1) or "A leads")
    claims = [Statement("pending", "A wins.", secret=True), Statement("holds", "B is small.")]
    screen = Screen(title="A *token*", illustrations=[picture], statements=claims, step="step 5")
    screen.drawing(1280, 720)
    assert not asked
    assert screen.description == (
        "A token. A leads. Results appear as they are measured. Holds: B is small. step 5."
    )
