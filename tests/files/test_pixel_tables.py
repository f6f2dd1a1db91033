"""A table of pixels is read rightly, or the import asks."""

import gzip
import json

import numpy as np
import pytest

from explorer.files.importing import DataFile, read_data
from explorer.files.opening import load_experiment
from explorer.spec import limits
from explorer.spec.problems import BadInputError
from explorer.tasks.registry import task_of
from tests.files.pictured import blobs, pixel_rows
from tests.files.written import as_csv, as_xlsx

PIXELS, LABELS = blobs()
ROWS = pixel_rows(PIXELS, LABELS.tolist())
FIRST = [[row[-1], *row[:-1]] for row in ROWS]
NAMES = [f"pixel{number}" for number in range(64)]


def reading(data, name="a.csv", **chosen):
    return read_data(DataFile(name, data.encode() if isinstance(data, str) else data), chosen)


def read(data, name="a.csv", **chosen):
    found = reading(data, name, **chosen)
    assert not found.question, found.question.text
    return task_of(found.task)


def scaled(change):
    return [[*map(change, row[:-1]), row[-1]] for row in ROWS]


def records(make):
    return "\n".join(json.dumps(make(row), sort_keys=True) for row in ROWS)


SPELLINGS = {
    "label last": as_csv(ROWS),
    "label first": as_csv(FIRST),
    "header": as_csv([["label", *NAMES], *FIRST]),
    "pandas": as_csv([["", *range(65)], *([n, *row] for n, row in enumerate(ROWS))]),
    "numbered header": as_csv([[*range(64), "kind"], *ROWS]),
    "identifier": as_csv([n + 100, *row] for n, row in enumerate(FIRST)),
    "title": "Spots, 2024\n\n" + as_csv(ROWS),
    "fractions": as_csv(scaled(lambda x: x / 16)),
    "signed": as_csv(scaled(lambda x: x / 8 - 1)),
    "decimal commas": as_csv(scaled(lambda x: str(x / 16).replace(".", ",")), ";"),
    "savetxt": "\n".join(" ".join(f"{x:.4e}" for x in row) for row in ROWS),
    "one cell": as_csv([("mood", "pixels"), *((x[-1], " ".join(map(str, x[:-1]))) for x in ROWS)]),
    "nested": records(lambda x: {"image": np.reshape(x[:-1], (8, 8)).tolist(), "label": x[-1]}),
    "sorted keys": records(lambda x: dict(zip([*NAMES, "label"], x, strict=True))),
    "gzip": gzip.compress(as_csv(ROWS).encode()),
    "workbook": as_xlsx(Spots=ROWS),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_same_pictures_are_read_however_they_were_written(spelling):
    task = read(SPELLINGS[spelling])
    assert task.classes == ("0", "1", "2")
    assert (task.labels == LABELS).all()
    assert (task.pixels == np.rint(PIXELS * 255 / 16)).all()


def test_words_are_labels_and_unsound_rows_are_named():
    rows = pixel_rows(PIXELS, [("top", "middle", "bottom")[label] for label in LABELS])
    rows[3][-1], rows[4][-1], rows[5][9], rows[6][9] = "Top", "#N/A", "?", 9999
    del rows[7][0]
    task = read(as_csv(rows))
    assert (task.classes, task.example_count) == (("bottom", "middle", "top"), 41)
    assert task.stored.shades == (0, 16)
    said = " ".join(task.notes)
    assert all(words in said for words in ("label (lines 5, 8)", "numbers (line 6)", "(line 7)"))


def test_a_corner_that_is_seldom_inked_is_no_rival_to_the_label():
    rows = [
        [*row[:-4], n % 5, n % 7, n % 4, 9 * (n % 15 == 0)]  # the corner follows no neighbour
        for n, row in enumerate(FIRST)
    ]
    assert (read(as_csv(rows)).labels == LABELS).all()


def test_it_asks_where_either_end_could_be_the_label():
    rows = [[n % 2, *row[1:]] for n, row in enumerate(ROWS)]
    question = reading(as_csv(rows)).question
    assert question.text == "Which column is the label?"
    classes = {len(read(as_csv(rows), **answer.settings).classes) for answer in question.answers}
    assert classes == {2, 3}
    assert (read(as_csv(rows), kind="table", target="65").labels == LABELS).all()


@pytest.mark.parametrize(
    ("size", "shape"),
    [((6, 10, 1), "6x10"), ((16, 4, 1), "16x4"), ((8, 8, 3), "8x8x3"), ((8, 8, 3), "3x8x8")],
)
def test_it_asks_about_an_oblong_or_colour_and_offers_the_true_shape_first(size, shape):
    pixels, labels = blobs(45, *size)
    written = pixels.transpose(0, 3, 1, 2) if shape.startswith("3x") else pixels
    text = as_csv(pixel_rows(written, ["abc"[label] for label in labels]))
    first = reading(text).question.answers[0]
    assert first.settings["shape"] == shape
    assert (read(text, **first.settings).pixels == np.rint(pixels * 255 / 16)).all()


def test_a_long_sequence_that_repeats_itself_is_asked_about():
    tokens = np.tile(np.random.default_rng(0).integers(0, 10, (45, 16)), 16)
    listed = [(" ".join(map(str, row)), "ab"[n % 2]) for n, row in enumerate(tokens)]
    assert "or a sequence" in reading(as_csv([("input", "target"), *listed])).question.text
    assert read(as_csv([("pixels", "target"), *listed])).spec.kind == "pictures"


def test_a_sequence_is_not_taken_for_a_picture():
    tokens = np.random.default_rng(0).integers(0, 20, (45, 64))
    listed = [(" ".join(map(str, row)), "ab"[n % 2]) for n, row in enumerate(tokens)]
    assert read(as_csv([("input", "target"), *listed])).spec.kind == "table"
    assert "or a sequence" in reading(as_csv(pixel_rows(tokens, "abc" * 15))).question.text

    unnamed = as_csv((" ".join(map(str, row[:-1])), "abc"[row[-1]]) for row in ROWS)
    answers = reading(unnamed).question.answers
    assert [read(unnamed, **x.settings).spec.kind for x in answers] == ["pictures", "table"]


@pytest.mark.parametrize(
    ("text", "chosen", "words"),
    [
        (as_csv(row[:-1] for row in ROWS), {}, "no column holds two or more classes"),
        (as_csv(ROWS), {"kind": "pictures", "shape": "9x9"}, "81 numbers, but a row has 64"),
        (as_csv(ROWS), {"shape": "large"}, "such as 28x28"),
        (as_csv(ROWS), {"target": "70"}, 'no column "70"'),
        ("a,b\nc,d\n", {"kind": "pictures"}, "its rows are no pictures"),
    ],
    ids=range(5),
)
def test_what_makes_no_pictures_is_refused_with_its_cause(text, chosen, words):
    assert words in reading(text, **chosen).problem


def test_pixels_may_outgrow_any_other_table_and_many_are_sampled(tmp_path, monkeypatch):
    (path := tmp_path / "a.csv").write_text(as_csv(sorted(ROWS, key=lambda row: row[-1])))
    for name, limit in (("TABLE_BYTES", 900), ("TEXT_BYTES", 5000), ("OWN_PICTURES", 30)):
        monkeypatch.setattr(limits, name, limit)
    settings = read_data(DataFile.of(path)).settings
    assert "sample of 30 of the 45" in settings["reading_notes"][0]
    monkeypatch.setattr(limits, "PIXEL_TABLE_BYTES", 5500)
    with pytest.raises(BadInputError, match="larger than the limit"):
        DataFile.of(path)


def test_an_experiment_must_settle_what_an_import_would_ask(tmp_path):
    pixels, labels = blobs(45, 6, 10)
    (tmp_path / "a.csv").write_text(as_csv(pixel_rows(pixels, labels)))
    text = 'models = [{name = "A", layers = []}]\n[task]\nkind = "pictures"\nfile = "a.csv"\n'
    (path := tmp_path / "a.toml").write_text(text)
    with pytest.raises(BadInputError, match='shape = "6x10"'):
        load_experiment(path)
    path.write_text(text + 'shape = "6x10"\ntarget = 61')
    assert task_of(load_experiment(path).task).size == (6, 10, 1)


def test_a_test_set_whose_label_stands_elsewhere_is_not_read_by_the_tasks_column(tmp_path):
    (tmp_path / "train.csv").write_text(as_csv(ROWS[:30]))
    (tmp_path / "test.csv").write_text(as_csv(FIRST[30:]))
    path = tmp_path / "race.toml"
    race = (
        'task = { kind = "pictures", file = "train.csv", target = 65 }\n'
        'tests = [{ name = "New", task = { file = "test.csv" } }]\n'
        "models = [{ layers = [] }]\n"
    )
    path.write_text(race)
    with pytest.raises(BadInputError, match='target = "1"'):
        load_experiment(path)
    path.write_text(race.replace('"test.csv"', '"test.csv", target = "1"'))
    assert load_experiment(path).tests[0].task["contents"]


def test_a_text_of_numbers_without_labels_stays_a_text_however_well_its_lines_line_up():
    lines = "\n".join(" ".join(map(str, row[:-1])) for row in ROWS)
    assert "no column holds" in reading(lines, "a.csv").problem
    found = reading(lines, "a.txt")
    assert (found.pixels, found.problem) == (None, "")
