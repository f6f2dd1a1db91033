"""A model of the user's pictures, from Python, and all the files that carry them."""

import shutil
import zipfile

import numpy as np
import pytest
import torch
from PIL import Image

import explorer
from explorer.api.pictures import tokens_given
from explorer.tasks.kinds.twins import TwinsSpec
from explorer.tasks.registry import task_of
from tests.files.pictured import THINGS, blobs, photo, pixel_rows, write_photos
from tests.files.written import as_csv

PIXELS, LABELS = blobs(90)


@pytest.fixture(scope="module")
def on_table(tmp_path_factory):
    (path := tmp_path_factory.mktemp("table") / "a.csv").write_text(
        as_csv(pixel_rows(PIXELS, LABELS))
    )
    results = explorer.train(explorer.load(path, shape=(8, 8)), steps=70, workers=1)
    assert [run.accuracy > 0.9 for run in results.runs] == [True] * 4
    return results.run("Vision transformer")


def test_logits_are_those_of_the_module(on_table):
    tokens, at, targets = on_table.held_out()
    picture = tokens[0].reshape(4, 4, 2, 2).transpose(0, 2, 1, 3).reshape(8, 8).astype(np.uint8)
    expected = on_table.module()(torch.from_numpy(tokens), torch.from_numpy(at))[0, 0].detach()
    assert on_table.logits(picture).shape == (3,)
    assert np.allclose(on_table.logits(picture), expected, atol=1e-5)
    assert on_table.predict(picture) == [on_table.classes[targets[0, 0]]]
    assert on_table.attention(picture)["layers.0"].shape[1:] == (16, 16)


def test_a_picture_is_the_same_in_any_form(on_table, tmp_path):
    row = PIXELS[4]
    shades = np.rint(row * 255 / 16).astype(np.uint8)
    (image := Image.fromarray(shades[..., 0])).save(path := tmp_path / "a.png")
    forms = row.ravel(), row[..., 0] * 1.0, row / 16, shades.repeat(3, 2), image, path, str(path)
    for form in (*forms, row.tolist(), torch.from_numpy(shades).permute(2, 0, 1)):
        assert np.array_equal(on_table.logits(form), on_table.logits(shades))


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (np.zeros(65), "64 numbers without its label, and not 65"),
        (np.zeros((5, 8, 8)), "one picture at a time"),
        (np.zeros((0, 8)), r"the shape \(0, 8\)"),
        (np.full((8, 8), -2.0), "run from -2"),
        (np.full((8, 8), np.nan), "NaN"),
        (None, "NoneType"),
        ("gone.png", "gone.png cannot be read: there is no such file"),
    ],
)
def test_a_wrong_picture_is_refused_with_its_cause(on_table, given, words):
    with pytest.raises(explorer.BadInputError, match=words):
        on_table.logits(given)


def test_a_recording_needs_no_folder_and_names_none_of_its_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = write_photos(tmp_path / "Secret place" / "things", 5)
    (folder / "box" / "Secret.png").write_text("x")
    write_photos(tmp_path / "more", 2, first=20)
    changes = {"models": [{"name": "A", "patch": 8, "layers": [{"kind": "mlp"}]}]}
    changes |= {
        "tests": [{"name": "New", "task": {"file": "more"}}],
        "training.schedule": "constant",
    }
    changes |= {"variants": [{"name": "Small", "task": {"resolution": 16}}]}
    experiment = explorer.load(folder).change(changes)
    experiment.save("a.toml")
    assert 'file = "Secret place/things"' in (saved := (tmp_path / "a.toml").read_text())
    assert ("contents" in saved, "Secret.png" in saved) == (False, False)
    whole = explorer.train("a.toml", steps=10, workers=1)
    explorer.train(experiment, steps=5, workers=1).save("a.attx")
    shutil.rmtree(folder.parent)
    shutil.rmtree("more")

    with zipfile.ZipFile("a.attx") as archive:
        assert not any(b"Secret" in archive.read(name) for name in archive.namelist())
    continued = explorer.train("a.attx", steps=10, workers=1)
    assert np.array_equal(*(each.run("A").curve("test:New") for each in (continued, whole)))
    for variant in ("Main", "Small"):
        runs = (each.run("A", variant=variant) for each in (continued, whole))
        assert np.array_equal(*(run.logits(photo("box", 77, (300, 200))) for run in runs))
    assert continued.run("A").classes == list(THINGS)


def test_the_cells_of_twins_are_not_taken_for_a_path():
    task, cells = task_of(TwinsSpec()), "cup . key / . fish . / tree . cup"
    assert np.array_equal(tokens_given(task, cells), task.parse(cells))
