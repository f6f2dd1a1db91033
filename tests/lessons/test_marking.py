"""Marking as the window does it, without Qt."""

import threading
import time
from contextlib import nullcontext
from dataclasses import replace
from unittest.mock import Mock

import pytest

from explorer.files.data_files import input_file_paths
from explorer.files.experiments import parse_experiment, save_experiment, to_toml
from explorer.files.opening import with_files_read, with_files_reread
from explorer.files.recording import save_recording
from explorer.files.sources import is_homework, open_source
from explorer.lessons import grading
from explorer.lessons.homework import student_copy
from explorer.session import marking as module
from explorer.session.background import Background
from explorer.session.document import State
from explorer.session.marking import Marking, MarksWouldBeLostError
from explorer.spec import edits
from explorer.spec.problems import BadInputError
from tests.lessons.samples import claiming, taught, zipped
from tests.strategies import WORDS

LENIENT = {"lesson.claims.0.at_least": 0.0}


@pytest.fixture
def background():
    yield (made := Background())
    made.close()


@pytest.fixture
def mark(check, engine, background, monkeypatch, tmp_path):
    """Marks a folder or a zip, with some experiment open. Every call returns the same table."""
    monkeypatch.setattr(module, "Engine", lambda *_, **__: nullcontext(engine))
    (tmp_path / "lessons").mkdir()
    marking = Marking(background)

    def run(name="class", opened="parity"):
        state = opened if isinstance(opened, State) else State.of(open_source(opened))
        marking.open(tmp_path / name, state, tmp_path / "lessons")
        return marking

    return run


def results(marking):
    homework = marking.homework
    return {homework.short_name(row): row.result for row in homework.rows}


def origins(marking):
    return [each.origin.rpartition("/")[2] for each in marking.homework.challenges]


def test_the_window_and_the_command_give_the_same_sheet(check, work, background, tmp_path):
    save_recording(tmp_path / "made.attx", parse_experiment(work("Cy")), [])
    members = {
        "ada/a.toml": work("=Ada"),
        "ada/essay.pdf": "%PDF",
        "bo.zip": zipped({"b.toml": work("Bo", LENIENT)}),
        "cy.attx": (tmp_path / "made.attx").read_bytes(),
        "di.toml": work("Di", {"models.Near.training.learning_rate": 1e20}),
        "ed.toml": work("Ed", {"lesson.challenge": "look-bak"}),
        "flo.toml": "[task",
    }
    (path := tmp_path / "class.zip").write_bytes(zipped(members))
    marking = Marking(background)  # with workers of its own
    marking.open(path, State.of(open_source("set.toml")), tmp_path / "none")
    marking.save(tmp_path / "window.csv")
    check(str(path), "--original", str(tmp_path / "set.toml"), "--csv", "command.csv")
    assert (tmp_path / "window.csv").read_bytes() == (tmp_path / "command.csv").read_bytes()
    assert list(results(marking).values()) == ["solved", "not solved"] * 2 + ["not graded"] * 2


def test_the_original_is_the_teachers_and_is_asked_for_when_in_doubt(
    mark, work, challenge, tmp_path
):
    def put(name, experiment):
        save_experiment(experiment, tmp_path / name)

    (tmp_path / "class" / "ada.toml").write_text(work("Ada", {}))
    put("class/planted.toml", lenient := edits.apply(challenge, LENIENT))
    put("lessons/handed-out.toml", student_copy(lenient))
    marking = mark(opened="class/planted.toml")
    assert (origins(marking), set(results(marking).values())) == ([""], {"not graded"})

    put("lessons/mine.toml", challenge)
    put("lessons/old.toml", lenient)
    assert origins(mark(opened="set.toml")) == [""]
    candidates = marking.homework.challenges[0].search.candidates
    assert [each.path.name for each in candidates] == ["set.toml", "old.toml"]  # mine.toml is alike
    marking.use_original(candidates[0])
    assert (origins(marking), set(results(marking).values())) == (["set.toml"], {"not solved"})
    assert origins(mark()) == ["set.toml"]  # the choice stands when a late hand-in is added

    marking.use_original(tmp_path / "class" / "planted.toml")
    assert results(marking) == {"ada.toml": "solved"}
    put("other.toml", taught(challenge, challenge="other"))
    for wrong, reason in (("true.toml", "no challenge"), ("other.toml", "no hand-in answers")):
        marking.use_original(tmp_path / wrong)
        assert (reason in marking.fault, origins(marking)) == (True, ["planted.toml"])


def test_a_lesson_of_ones_own_is_found_but_never_replaces_a_shipped_challenge(
    mark, work, challenge, tmp_path, monkeypatch
):
    monkeypatch.setattr(module, "grade", Mock())
    shipped = open_source("challenge-reach").experiment
    save_experiment(challenge, tmp_path / "lessons" / "mine.toml")
    save_experiment(edits.apply(shipped, LENIENT), tmp_path / "lessons" / "reach.toml")
    (tmp_path / "class" / "ada.toml").write_text(work("Ada"))
    save_experiment(student_copy(shipped), tmp_path / "class" / "bo.toml")
    assert origins(mark()) == ["mine.toml", "shipped with the app"]


def test_unsaved_edits_of_the_open_challenge_are_not_taken_for_the_original(
    mark, work, challenge, tmp_path
):
    (tmp_path / "class" / "ada.toml").write_text(work("Ada"))
    edited = edits.apply(challenge, LENIENT)
    marking = mark(
        opened=replace(State.of(open_source("set.toml")), draft=edited, experiment=edited)
    )
    assert origins(marking) == [""]
    assert len(marking.homework.challenges[0].search.candidates) == 2


def test_what_is_no_homework_leaves_the_table_as_it_was(mark, work, tmp_path):
    (tmp_path / "class" / "ada.toml").write_text(work("Ada"))
    (tmp_path / "cut.zip").write_bytes(zipped({"a.toml": "x"})[:-9])
    (tmp_path / "data.zip").write_bytes(zipped({"words.csv": WORDS}))
    mark(opened="set.toml")
    for name, reason in (("cut.zip", "damaged"), ("data.zip", "open that file by itself")):
        marking = mark(name)
        assert (reason in marking.fault, results(marking)) == (True, {"ada.toml": "solved"})
    (tmp_path / "lessons" / "config.json").touch()
    names = ("class", "A.ZIP", "lessons", "a.xlsx.zip", "a.zip.csv")
    assert [is_homework(tmp_path / name) for name in names] == [True, True, False, False, False]


def test_rows_fill_in_and_stop_keeps_them(mark, work, background, tmp_path, monkeypatch):
    def wait(condition):
        while not condition():
            time.sleep(0.005)
            background.poll()
            marking.poll()

    def grade(engine, row, *more, **options):
        graded.append(row.lesson.student)
        if row.lesson.student == "Bo":
            may_go_on.wait()
        grading.grade(engine, row, *more, **options)

    may_go_on, graded = threading.Event(), []
    monkeypatch.setattr("explorer.session.background.PATIENCE", 0)
    monkeypatch.setattr(module, "grade", grade)
    for name in ("Ada", "Bo", "Cy"):
        (tmp_path / "class" / f"{name}.toml").write_text(work(name))
    marking = mark(opened="set.toml")
    wait(lambda: marking.waiting == [1, 2])
    marking.stop()
    may_go_on.set()
    wait(lambda: not background.busy)
    assert list(results(marking).values()) == ["solved", "not graded", "not graded"]
    mark()
    wait(lambda: not background.busy)
    assert (set(results(marking).values()), graded) == ({"solved"}, ["Ada", "Bo", "Bo", "Cy"])


def test_a_longer_time_limit_gives_another_try(mark, work, tmp_path):
    (tmp_path / "class" / "ada.toml").write_text(work("Ada"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grading, "train_and_assess", Mock(side_effect=TimeoutError))
        marking = mark(opened="set.toml")
    assert "time limit of 60 s" in marking.homework.rows[0].details[0]
    marking.set_time_limit(300)
    assert results(marking) == {"ada.toml": "solved"}


def test_saving_loses_neither_edited_marks_nor_a_hand_in(mark, work, tmp_path):
    (tmp_path / "class" / "ada.toml").write_text(work("Ada"))
    (table := tmp_path / "class" / "ada.csv").write_text(WORDS)
    marking, sheet = mark(opened="set.toml"), tmp_path / "class" / "marks.csv"
    with pytest.raises(BadInputError, match="is read from this file"):
        marking.save(table, replacing=True)
    marking.save(sheet)
    sheet.write_bytes(edited := sheet.read_bytes().replace(b"solved", b"late"))
    assert results(mark()) == {"ada.toml": "solved"}  # the sheet is no hand-in
    with pytest.raises(MarksWouldBeLostError, match="edited since"):
        marking.save(sheet)
    assert sheet.read_bytes() == edited
    marking.save(sheet, replacing=True)
    assert b",solved," in sheet.read_bytes()


def test_a_hand_in_opens_as_it_is_graded_with_its_other_models(mark, work, challenge, tmp_path):
    spare = challenge.models[0].but(name="Spare", width=6)
    theirs = parse_experiment(work("Ada", LENIENT | {"models.Near.width": 4, "task.distance": 0}))
    members = {
        "ada.toml": to_toml(theirs.but(models=[*theirs.models, spare])),
        "bo.toml": work("Bo", {"models.Near.layers": [{"kind": "attention", "heads": 3}]}),
        "cy.toml": "[task",
    }
    (tmp_path / "class.zip").write_bytes(zipped(members))
    homework = mark("class.zip", "set.toml").homework
    ada, bo = map(homework.state_to_open, (0, 1))
    assert [model.width for model in ada.experiment.models] == [4, 8, 6]
    assert (ada.experiment.task, ada.draft.lesson.claims) == (
        challenge.task,
        challenge.lesson.claims,
    )
    assert (ada.file, ada.draft.lesson.student, ada.draft.lesson.notes) == (None, "Ada", "")
    assert "cannot be split into 3 heads" in bo.problems[0].message
    with pytest.raises(BadInputError, match=r"cy\.toml: this is not valid TOML"):
        homework.state_to_open(2)


@pytest.mark.parametrize("known", ["look-back", "unknown"])
def test_no_file_that_a_hand_in_names_is_read(mark, work, challenge, tmp_path, known):
    (secret := tmp_path / "secret.csv").write_text(WORDS + "secret,exam\n")
    base = taught(claiming(student_copy(challenge), {}), challenge=known, tries=[])
    plain = base.but(tests=[], variants=[])
    spare = base.models[0].but(name="Spare", start={"file": "secret.attx"})
    forms = {
        "a": plain.but(task={"kind": "table", "file": str(secret)}),
        "b": plain.but(task={"kind": "table", "file": "secret.csv"}),
        "c": plain.but(variants=[{"name": "V", "task": {"kind": "table", "file": str(secret)}}]),
        "d": base.but(models=[*base.models, spare]),
        "e": plain.but(task={"kind": "table", "file": str(secret), "contents": WORDS}),
    }
    for name, experiment in forms.items():
        (tmp_path / "class" / f"{name}.toml").write_text(to_toml(experiment))
    homework = mark(opened="set.toml").homework
    for place, name in enumerate(forms):
        if known == "unknown" and name != "e":
            with pytest.raises(BadInputError, match="nothing that a hand-in names is read"):
                homework.state_to_open(place)
        else:
            edited = with_files_read(homework.state_to_open(place).draft, tmp_path)
            assert input_file_paths(edited) == []
            assert "exam\\n" not in with_files_reread(edited).model_dump_json()
