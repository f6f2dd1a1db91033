"""A folder of pictures: what is read, what is left out, and what is held out."""

import shutil
from concurrent.futures import CancelledError

import numpy as np
import pytest
from PIL import Image, ImageOps

from explorer.files.importing import DataFile, read_data
from explorer.files.photos import read_photo
from explorer.files.picture_sets.collecting import as_settings
from explorer.files.sources import is_homework
from explorer.spec import limits
from explorer.spec.problems import BadInputError, CannotTestError
from explorer.tasks.data import held_out, training_batch
from explorer.tasks.kinds.pictures import PicturesSpec
from explorer.tasks.registry import task_of
from tests.files.pictured import THINGS, photo, write_photos
from tests.files.test_pictures import png_of_size


def read(folder):
    return task_of(read_data(DataFile.of(folder)).task)


def is_held_out(task, path):
    pixels = task.fitted(read_photo(path, 128))
    (held,) = set(task.prepared.held_out[(task.pixels == pixels).all(axis=(1, 2, 3))])
    return held


def test_an_untidy_folder_is_read_and_all_that_is_left_out_is_named(tmp_path):
    folder = write_photos(tmp_path / "unzipped" / "things")
    photo("box", 50, (300, 200)).convert("CMYK").save(folder / "box" / "LOUD.JPG")
    (folder / "box" / "cut.png").write_bytes((folder / "box" / "0.png").read_bytes()[:500])
    (folder / "tent" / "vast.png").write_bytes(png_of_size(10_000, 8500))
    for name in ("box/.DS_Store", "box/._0.png", "box/Thumbs.db", "notes.txt"):
        (folder / name).write_text("x")
    (folder / "kite").mkdir()
    task = read(tmp_path)
    assert (task.classes, task.size) == (THINGS, (32, 32, 3))
    assert np.bincount(task.labels).tolist() == [10, 11, 10]
    assert np.bincount(task.labels[task.prepared.scored]).tolist() == [2, 2, 2]
    named = ("cut.png: the file is damaged", "vast.png: it has more than", '"kite"', '"notes.txt"')
    assert all(words in note for words, note in zip(named, task.notes, strict=True))


def test_pictures_keep_a_shape_that_they_share_and_grey_stays_grey(tmp_path):
    for path in write_photos(tmp_path, 3, size=(90, 60)).glob("*/*"):
        Image.open(path).convert("L").save(path)
    assert read(tmp_path).size == (20, 32, 1)


def test_copies_stay_on_one_side_and_different_photos_are_no_copies(tmp_path):
    write_photos(tmp_path, 10, size=(160, 120))
    originals = sorted(tmp_path.glob("*/*"))
    for path in originals:
        image = Image.open(path)
        shutil.copy(path, path.with_suffix(".same.png"))
        image.save(path.with_suffix(".poor.jpg"), quality=25)
        image.resize((64, 48)).save(path.with_suffix(".small.jpg"))
        image.resize((90, 90)).save(path.with_suffix(".square.jpg"))
        ImageOps.mirror(image).save(path.with_suffix(".mirror.jpg"))
    task = read(tmp_path)
    assert np.unique(task.stored.groups, return_counts=True)[1].tolist() == [6] * 30
    assert (len(task.prepared.scored), task.prepared.held_out.sum()) == (6, 36)
    for path in originals:
        assert len({is_held_out(task, x) for x in path.parent.glob(f"{path.stem}.*")}) == 1


def test_folders_for_training_and_testing_are_the_split_but_for_copies(tmp_path):
    write_photos(tmp_path / "Train", 4, THINGS[:2])
    write_photos(tmp_path / "test", 4, first=3)
    task = read(tmp_path)
    assert (task.classes, task.prepared.held_out.sum()) == (THINGS[:2], 6)
    assert [is_held_out(task, tmp_path / f"test/box/{n}.png") for n in (3, 4)] == [False, True]
    assert '"tent", of which training has no picture' in " ".join(task.notes)


def test_a_class_may_be_called_train_and_may_be_tiny(tmp_path):
    write_photos(write_photos(tmp_path, 12, THINGS[:1]), 1, THINGS[1:2])
    (tmp_path / "ball").rename(tmp_path / "train")
    task = read(tmp_path)
    assert task.classes == ("box", "train")
    assert 'No picture of "box" is held out' in task.notes[0]
    assert "unequal" in task.notes[1]


def test_of_too_many_pictures_each_class_keeps_its_share(tmp_path, monkeypatch):
    write_photos(write_photos(tmp_path, 30, THINGS[:1]), 4, THINGS[1:])
    monkeypatch.setattr(limits, "OWN_PICTURES", 24)
    assert np.bincount(read(tmp_path).labels).tolist() == [13, 4, 4]


@pytest.mark.parametrize(
    ("names", "words"),
    [
        ([], "no pictures in this folder"),
        (["1.png", "2.png"], "have no classes"),
        (["cats/1.png", "cats/2.png"], 'of the class "cats"'),
        (["cats/1.png", "dogs/1.png"], "none to hold out"),
    ],
)
def test_a_folder_that_cannot_be_learned_from_says_why(tmp_path, names, words):
    for seed, name in enumerate(names):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        photo("box", seed).save(tmp_path / name)
    with pytest.raises(BadInputError, match=words):
        read(tmp_path)


def test_homework_with_screenshots_is_still_homework(tmp_path):
    assert not is_homework(write_photos(tmp_path, 2))
    for thing in THINGS:
        (tmp_path / thing / "answer.toml").write_text("")
    assert is_homework(tmp_path)


def test_a_changed_picture_is_read_again(tmp_path):
    before = read(write_photos(tmp_path, 3)).stored.digest
    photo("box", 99).save(tmp_path / "box" / "0.png")
    assert read(tmp_path).stored.digest != before


@pytest.mark.parametrize("how", [("shift",), ("mirror",), ("shift", "mirror")])
def test_no_augmentation_makes_a_held_out_picture(how):
    """Each dot is another's shift, and the mirror image of one in the other class."""
    dots = 255 * np.eye(64, dtype=np.uint8).reshape(64, 8, 8, 1)
    sides = ["left" if number % 8 < 4 else "right" for number in range(64)]
    spec = PicturesSpec(**as_settings(dots, sides, sides, [], shades=(0, 1)))
    plain, changed = (training_batch(spec, 0, 0, 600, each).tokens for each in ((), how))
    assert (plain != changed).any()
    assert {x.tobytes() for x in held_out(spec).tokens}.isdisjoint(x.tobytes() for x in changed)


def test_a_test_set_is_fitted_and_numbered_as_training_is_and_lacks_its_pictures(tmp_path):
    spec = read(write_photos(tmp_path / "a", 5)).spec.but(resolution=16).with_patch(4)
    tested = read(write_photos(tmp_path / "b", 8, THINGS[1:])).spec
    batch = held_out(spec, tested)
    assert batch.tokens.shape[1:] == (16, 48)
    assert np.bincount(batch.targets[:, 0]).tolist() == [0, 4, 4]
    with pytest.raises(CannotTestError, match="answers that training does not"):
        held_out(tested, spec)


def test_reading_tells_its_progress_and_can_be_stopped(tmp_path):
    told = []

    def progress(done, total):
        told.append((done, total))
        if done == 2:
            raise CancelledError

    with pytest.raises(CancelledError):
        read_data(DataFile.of(write_photos(tmp_path, 2)), None, progress)
    assert told == [(1, 6), (2, 6)]
