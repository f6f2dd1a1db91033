"""A scene's picture and notes, wherever its lesson goes."""

import base64
import shutil
import zipfile

import numpy as np
import pytest
from PIL import Image

from explorer.commands import check
from explorer.files.experiments import save_experiment
from explorer.files.recording import save_recording
from explorer.files.scene_pictures import scene_picture, scene_picture_problem
from explorer.files.sources import open_source
from explorer.lessons.homework import save_student_copy
from explorer.lessons.validate import lesson_problems, screen_problems
from explorer.session.document import Document, State
from explorer.session.drafts import Drafts
from explorer.spec import edits
from explorer.spec.problems import BadInputError
from tests.files.test_pictures import colour_at

LESSON = r"""
task = { kind = "copy" }
training = { steps = 5, seeds = 1 }
models = [{ name = "Only", layers = [{ kind = "mlp" }] }]

[lesson]
figures = { layers = { measure = "layers" } }
claims = [{ text = 'It has {layers}, not $\frac{layers}{two}$.', figure = "layers", at_most = 1 }]

[[lesson.scenes]]
title = "Look"
image = "art/figure.jpg"
notes = "Private remark"
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "course/art").mkdir(parents=True)
    tags = Image.Exif()
    tags[0x013B] = "Ada Lovelace"
    Image.new("RGB", (60, 40), "red").save(tmp_path / "course/art/figure.jpg", exif=tags)
    (path := tmp_path / "course/lesson.toml").write_text(LESSON)
    return path


def scene_in(path):
    return open_source(path).experiment.lesson.scenes[0]


def is_red(scene):
    return colour_at(scene_picture(scene)) == pytest.approx([255, 0, 0], abs=4)


def test_saved_in_another_folder_it_still_finds_its_picture_and_keeps_its_formula(file, tmp_path):
    experiment = open_source(file).experiment
    assert lesson_problems(experiment) == screen_problems(experiment) == []
    save_experiment(experiment, moved := tmp_path / "moved.toml")
    assert 'image = "course/art/figure.jpg"' in moved.read_text()
    assert r"$\frac{layers}{two}$" in moved.read_text()
    assert open_source(moved).experiment.lesson == experiment.lesson
    assert is_red(scene_in(moved))
    with pytest.raises(BadInputError, match="is read from this file"):
        save_experiment(experiment, file.parent / "art/figure.jpg")


@pytest.mark.parametrize("name", ["copy.toml", "copy.attx"])
def test_a_students_copy_holds_the_picture_but_no_path_note_or_metadata(file, tmp_path, name):
    save_student_copy(open_source(file).experiment, copy := tmp_path / name)
    shutil.rmtree(file.parent)
    is_zip = zipfile.is_zipfile(copy)
    text = zipfile.Path(copy, "experiment.toml").read_text() if is_zip else copy.read_text()
    assert not any(word in text for word in ("Private", "course", "art/", tmp_path.name))
    assert b"Ada" not in base64.b64decode(scene_in(copy).image_data)
    assert is_red(scene_in(copy))
    save_experiment(open_source(copy).experiment, answer := tmp_path / "answer.toml")
    assert is_red(scene_in(answer))


def test_a_large_photo_is_made_small_enough_for_a_students_copy(file, tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (1100, 1500, 3), np.uint8)
    Image.fromarray(noise).save(file.parent / "art/figure.jpg")
    save_student_copy(open_source(file).experiment, copy := tmp_path / "copy.toml")
    assert 540 <= scene_picture(scene_in(copy)).height < 1100


def test_a_recording_and_a_draft_of_it_keep_the_picture_and_the_notes(file, tmp_path):
    save_recording(recording := tmp_path / "lesson.attx", open_source(file).experiment, [])
    shutil.rmtree(file.parent)
    document = Document(State.of(open_source(recording)))
    document.edit(lambda experiment: edits.put(experiment, ("title",), "Edited"))
    assert Drafts(document).keep()
    [draft] = Drafts(Document(State.of(open_source(recording)))).waiting()
    scene = draft.state.draft.lesson.scenes[0]
    assert (scene.image, scene.notes, is_red(scene)) == ("figure.jpg", "Private remark", True)


def test_a_recording_never_reads_a_picture_that_it_only_names(file, tmp_path, monkeypatch):
    experiment = open_source(file).experiment
    (file.parent / "art/figure.jpg").rename(tmp_path / "figure.jpg")
    save_recording(recording := tmp_path / "lesson.attx", experiment, [])
    monkeypatch.chdir(tmp_path)
    assert scene_picture_problem(scene_in(recording)) == "The picture figure.jpg is missing."


def test_check_names_what_a_screen_would_lack_and_still_tests_the_claims(file, tmp_path, capsys):
    (file.parent / "art/figure.jpg").unlink()
    file.write_text(LESSON + "text = 'So $\\sofmax(x)$.'\nshow = ['writing', 'attention']\n")
    assert check.run([str(file)], {}, workers=1) == 1
    said = " ".join(capsys.readouterr().out.split())
    assert "lesson.scenes.0.image: the picture figure.jpg is missing." in said
    assert r"lesson.scenes.0.text: the formula $\sofmax(x)$ is bad" in said
    assert '"writing" has nothing to show: only a text has this picture.' in said
    assert '"attention" has nothing to show: Only has no attention.' in said
    assert "It has 1, not" in said
    with pytest.raises(BadInputError, match="Not saved"):
        save_student_copy(open_source(file).experiment, tmp_path / "copy.toml")
