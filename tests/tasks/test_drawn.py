"""The tasks on pictures that the app draws by itself."""

import hashlib
from collections import Counter

import numpy as np
import pytest

from explorer.spec.problems import BadInputError
from explorer.tasks.baselines import baselines
from explorer.tasks.data import held_out, training_batch
from explorer.tasks.pictures.drawings import LETTERS, THINGS, drawings
from explorer.tasks.registry import task_of
from explorer.tasks.task import CUE, SOURCE, UNSCORED
from tests.strategies import task

SHAPES = [
    {"place": "anywhere"},
    {"place": "top_left", "shuffled": True},
    {"place": "bottom_right", "mirrored": True},
    {"things": "letters"},
    {"things": "letters", "mirrored": True, "shuffled": True},
]
TWO_CUPS = "cup . key / . fish . / tree . cup"


def cropped(grey):
    return grey[np.ix_(grey.any(axis=1), grey.any(axis=0))].tobytes()


def answers(made, tokens):
    return [made.classes[t] if t != UNSCORED else None for t in made.right_answers(tokens)]


def test_the_drawings_never_change():
    """Recordings hold no pictures, so their scores are true only for these very ones."""
    banks = [drawings(side, names) for names in (THINGS, LETTERS) for side in (False, True)]
    assert hashlib.sha256(b"".join(map(bytes, banks))).hexdigest()[:12] == "cfb610352225"


@pytest.mark.parametrize("names", [THINGS, LETTERS])
def test_no_held_out_drawing_is_trained_on_however_it_is_moved_or_mirrored(names):
    trained = {cropped(each) for each in drawings(False, names).reshape(-1, 8, 8)}
    unseen = drawings(True, names).reshape(-1, 8, 8)
    assert len(trained) == 6 * 400
    assert not trained & {cropped(each) for each in (*unseen, *unseen[:, :, ::-1])}


@pytest.mark.parametrize(("kind", "side"), [("shapes", 16), ("twins", 8)])
def test_training_and_scoring_each_keep_to_their_own_drawings(kind, side):
    spec = task(kind).with_patch(side)
    for is_held_out, batch in enumerate([training_batch(spec, 0, 0, 64), held_out(spec)]):
        own = {cropped(each) for each in drawings(bool(is_held_out)).reshape(-1, 8, 8)}
        squares = batch.tokens.astype(np.uint8).reshape(-1, side, side)
        assert {cropped(square) for square in squares if square.any()} <= own


@pytest.mark.parametrize("settings", [*SHAPES, {"kind": "twins"}], ids=str)
def test_a_picture_alone_is_given_the_label_that_it_has_in_a_batch(settings):
    spec = task(**{"kind": "shapes"} | settings)
    made = task_of(spec)
    for batch in (held_out(spec)[:24], training_batch(spec, 0, 0, 24, ("shift",))):
        np.testing.assert_array_equal(made.solve(batch.tokens), batch.targets)


@pytest.mark.parametrize(("place", "lines"), [("top_left", (0, 9)), ("bottom_right", (6, 15))])
def test_a_thing_stays_in_its_corner(place, lines):
    spec = task("shapes", place=place)
    lit = np.argwhere(task_of(spec).pixels_of(held_out(spec).tokens).any(axis=(0, 3)))
    assert (lit.min(), lit.max()) == lines


def test_shuffling_rearranges_every_picture_in_the_same_way():
    plain, shuffled = task("shapes"), task("shapes", shuffled=True)
    before, after = (task_of(x).pixels_of(held_out(x).tokens) for x in (plain, shuffled))
    order = task_of(shuffled).pixel_order
    assert sorted(order) == list(range(256)) != list(order)
    np.testing.assert_array_equal(after.reshape(-1, 256), before.reshape(-1, 256)[:, order])


def test_a_few_examples_are_balanced_and_are_all_that_training_sees():
    batch = training_batch(task("shapes", examples=30), 3, 0, 90)
    assert len({row.tobytes() for row in batch.tokens}) == 30
    assert Counter(batch.targets[:, 0].tolist()) == dict.fromkeys(range(6), 15)


def test_a_cup_is_known_anywhere_and_either_way_round_but_not_once_it_is_drawn_on():
    made = task_of(task("shapes", place="top_left"))
    for text in ("cup", "Cup at 9,9", "mirrored cup at 4, 1", made.text(made.parse("cup"))):
        assert answers(made, made.parse(text)) == ["cup"]
    pixels = made.pixels_of(made.parse("cup at 1, 1"))
    pixels[15, 15] = 1
    for unknown in (pixels, np.zeros_like(pixels)):
        assert answers(made, made.tokens_of(unknown)) == [None]


def test_a_mirrored_b_is_no_b_and_looks_like_a_d():
    made = task_of(task("shapes", things="letters"))
    assert answers(made, made.parse("mirrored b")) != ["b"]
    np.testing.assert_array_equal(made.parse("mirrored b"), made.parse("d"))


def test_a_thing_needs_the_patches_that_it_touches():
    made = task_of(task("shapes"))
    needs = made.grid.as_map(made.needs(made.parse("cup at 1, 9"))[0])
    assert np.argwhere(needs == SOURCE).tolist() == [[0, 2], [0, 3], [1, 2], [1, 3]]


def test_twins_are_two_drawings_of_one_thing_and_need_each_other():
    made = task_of(task("twins"))
    tokens = made.parse(TWO_CUPS)
    alone = "alone"
    assert answers(made, tokens) == ["twin", None, alone, None, alone, None, alone, None, "twin"]
    assert (tokens[0] != tokens[8]).any()
    needs = made.needs(tokens)
    assert needs[0].tolist() == [CUE, *[0] * 7, SOURCE]
    assert needs[2].tolist() == [CUE, 0] * 4 + [CUE]
    finer = task_of(task("twins").with_patch(4))
    sources = finer.grid.as_map(finer.needs(finer.parse(TWO_CUPS))[8]) == SOURCE
    assert np.argwhere(sources).tolist() == [[0, 0], [0, 1], [1, 0], [1, 1]]


def test_beside_a_users_own_drawing_twins_are_still_twins_but_nothing_is_sure_to_be_alone():
    made = task_of(task("twins"))
    tokens = made.parse(TWO_CUPS)
    tokens[1, :20] = 255
    assert answers(made, tokens) == ["twin", *[None] * 7, "twin"]


def test_the_baselines_know_that_ink_gives_a_thing_away_a_little():
    shapes, twins = baselines(task("shapes")), baselines(task("twins"))
    assert "ink" in shapes.strategy
    assert shapes.chance < shapes.best_guess < 0.45
    assert 0.5 <= twins.best_guess < 0.57


def test_the_test_set_that_is_suggested_first_is_the_other_corner():
    assert task("shapes", place="top_left").likely_tests()[0][1] == {"place": "bottom_right"}
    assert task("shapes").likely_tests() == [("Mirrored", {"mirrored": True})]


@pytest.mark.parametrize(
    ("kind", "text", "words"),
    [
        ("shapes", "", "cup at 1, 1"),
        ("shapes", "cap at 1, 1", "cup"),
        ("shapes", "cup at 0, 1", "between 1 and 9"),
        ("shapes", "cup at 1, 10", "between 1 and 9"),
        ("shapes", "pixels:AAAA", "16 × 16"),
        ("twins", "cup cup", "nine cells"),
        ("twins", "mug . . / . . . / . . .", '"mug"'),
    ],
)
def test_a_bad_name_for_a_picture_is_refused_in_words(kind, text, words):
    with pytest.raises(BadInputError, match=words):
        task_of(task(kind)).parse(text)
