"""`check` on homework: which file is the original, what gets a row, and what is reported."""

import csv
import json
import re
import zipfile
from unittest.mock import Mock

import pytest

from explorer.commands import check as command
from explorer.files.experiments import parse_experiment, save_experiment
from explorer.files.opening import load_experiment
from explorer.files.presets import lesson_or_file_path
from explorer.files.recording import save_recording
from explorer.files.sources import open_source
from explorer.lessons import grading
from explorer.lessons.hand_ins import find_hand_ins
from explorer.lessons.homework import (
    experiment_to_grade,
    notes_on_ignored_changes,
    originals,
    save_student_copy,
    student_copy,
    with_step_budget,
)
from explorer.lessons.validate import lesson_problems
from explorer.session.authoring import make_challenge
from explorer.spec import edits, limits
from explorer.spec.experiment import UNTITLED
from explorer.spec.problems import BadInputError
from tests.lessons.samples import SOLVING, claiming, taught, zipped
from tests.strategies import WORDS


def results(out):
    return {row["name"]: row["result"] for row in json.loads(out)["homework"]}


def test_a_students_copy_lacks_only_the_notes(lesson):
    copy = student_copy(lesson)
    assert "secret" not in copy.model_dump_json()
    assert taught(copy, notes=lesson.lesson.notes, for_students=False) == lesson


def test_a_students_copy_of_a_challenge_has_nothing_that_explains_it(challenge):
    teachers = taught(
        challenge,
        student="Dr Secret",
        answer="secret",
        takeaway="secret",
        caveat="secret",
        tries=[{"text": "secret", "set": SOLVING}],
        prediction={"question": "Which?", "options": ["a", "b"], "answer": 1},
        scenes=[{"title": "Your task", "knobs": list(SOLVING)}],
        claims=[challenge.lesson.claims[0].but(basis="theorem", argument="secret")],
    )
    lesson = student_copy(teachers).lesson
    assert not {"secret", "kernel"} & set(re.findall(r"\w+", lesson.model_dump_json().lower()))
    assert (lesson.prediction.answer, lesson.scenes[0].title) == (None, "Your task")
    assert lesson_problems(student_copy(teachers)) == []


def test_marks_are_replaced_only_if_none_is_lost(check, work, tmp_path):
    def mark(*words):
        status, _, err = check(*words, "--csv", "marks.csv")
        return err if status == 2 else ""

    (tmp_path / "class" / "a.toml").write_text(work("Ada"))
    assert not mark("class", "set.toml")
    (tmp_path / "class" / "b.toml").write_text(work("Bo", {}))
    assert not mark("class", "set.toml")
    whole = (marks := tmp_path / "marks.csv").read_bytes()
    assert "would lack, for Bo" in mark("class/a.toml", "set.toml")
    assert "would lack, for Ada and 1 more" in mark("class")  # without the original
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grading, "train_and_assess", Mock(side_effect=TimeoutError))
        assert "would lack" in mark("class", "set.toml")
    assert marks.read_bytes() == whole
    for edited in (whole.replace(b"not solved", b"solved"), whole.replace(b"\r\n", b",7\r\n")):
        marks.write_bytes(edited)
        assert "edited since" in mark("class", "set.toml")
        assert marks.read_bytes() == edited
    assert not mark("class", "set.toml", "--force")
    assert marks.read_bytes() == whole


def test_marks_never_replace_what_was_handed_in(check, work, tmp_path):
    (tmp_path / "class" / "ada.toml").write_text(work("Ada"))
    (table := tmp_path / "class" / "ada.csv").write_text(WORDS)
    status, _, err = check("class", "set.toml", "--csv", "class/ada.csv", "--force")
    assert (status, "is read from this file" in err, table.read_text()) == (2, True, WORDS)


def test_homework_is_judged_against_the_teachers_task_and_claims(check, challenge, tmp_path):
    save_experiment(challenge, tmp_path / "class" / "set.toml")
    edited = {
        "ada": {"models.Near.layers.0.kernel": 2, "models.Near.name": "Mine"},
        "claims": {"lesson.claims.0.at_least": 0.0},
        "task": {"task.distance": 0},
        "unknown": {"lesson.challenge": "look-bak"},
        "unnamed": {"lesson.challenge": ""},
        "endless": {"training.steps": 1_000_000},
        "impossible": {"models.Near.layers": [{"kind": "attention", "heads": 3}]},
    }
    for name, edit in edited.items():
        work = taught(student_copy(challenge), student=name.title(), answer="[red]A wider kernel.")
        save_experiment(edits.apply(work, edit), tmp_path / "class" / f"{name}.toml")
    (tmp_path / "class" / "late").mkdir()
    (tmp_path / "class" / "late" / "broken.toml").write_text("[task")

    status, out, _ = check("class", "class/set.toml", "--json")
    rows = {row["name"][len("class/") : -len(".toml")]: row for row in json.loads(out)["homework"]}
    assert status == 1
    assert [name for name, row in rows.items() if row["passed"]] == ["ada"]
    assert [rows[name]["claims"][0]["status"] for name in ("claims", "task", "endless")] == [
        "fails"
    ] * 3
    assert "original's claims, which was ignored" in rows["claims"]["notes"][0]
    for name, message in {
        "unknown": 'Did you mean "look-back"?',
        "unnamed": "names no challenge",
        "impossible": "cannot be split into 3 heads",
        "late/broken": "not valid TOML",
    }.items():
        assert message in rows[name]["errors"][0]

    out = check("class", "class/set.toml")[1]
    assert "Ada (class/ada.toml)  look-back  solved\n    holds:" in out
    assert "Answer: [red]A wider kernel." in out
    assert "Original of look-back: class/set.toml." in out
    assert "1 of 8 solved." in out


def test_a_shipped_challenge_needs_no_file(check, tmp_path):
    work = load_experiment(lesson_or_file_path("challenge-reach"))
    solved = edits.apply(student_copy(work), {"models.Yours.layers.1.dilation": 2})
    save_experiment(solved, tmp_path / "class" / "one.toml")
    status, out, _ = check("class", "--seeds", "1")
    assert status == 0
    assert "1 of 1 solved." in out


def test_files_named_one_by_one_are_also_judged_against_the_original(check, challenge, tmp_path):
    lenient = {"lesson.claims.0.at_least": 0.0}
    for name, experiment in {
        "set": challenge,
        "signed": edits.apply(taught(challenge, student="Bo"), lenient),
        "unsigned": edits.apply(challenge, lenient),
        "shipped": edits.apply(load_experiment(lesson_or_file_path("challenge-reach")), lenient),
    }.items():
        save_experiment(experiment, tmp_path / f"{name}.toml")
    status, out, _ = check("set.toml", "signed.toml", "shipped.toml", "--seeds", "1")
    assert status == 1
    assert "0 of 2 solved." in out
    status, _, err = check("set.toml", "signed.toml", "unsigned.toml")
    assert status == 2
    assert 'could be the original of "look-back"' in err


def test_a_student_cannot_choose_the_seeds_or_the_hardware(challenge):
    lucky = {"training.seed": 9, "models.Near.training": {"seeds": 1, "device": "cuda"}}
    graded = experiment_to_grade(edits.apply(challenge, lucky), originals([challenge]))
    assert graded == with_step_budget(challenge)


def test_a_vast_model_is_not_retrained(challenge):
    vast = edits.apply(challenge, {"models.Near.width": 1024})
    with pytest.raises(BadInputError, match="times the challenge's arithmetic"):
        experiment_to_grade(vast, originals([challenge]))


def test_only_the_option_replaces_a_shipped_challenge(check, tmp_path):
    shipped = load_experiment(lesson_or_file_path("challenge-reach"))
    save_experiment(edits.apply(shipped, {"lesson.claims.0.at_least": 0.0}), tmp_path / "zed.toml")
    save_experiment(taught(shipped, student="Bob"), tmp_path / "class" / "bob.toml")
    out = check("class", "zed.toml", "--seeds", "1", "--json")[1]
    assert results(out) == {"class/bob.toml": "not solved", "zed.toml": "not solved"}
    assert json.loads(out)["originals"] == {"challenge-reach": "shipped with the app"}
    status, out, _ = check("class", "--original", "zed.toml", "--seeds", "1")
    assert status == 0
    assert "Original of challenge-reach: zed.toml." in out


def test_a_copy_that_was_handed_out_is_never_taken_for_the_original(check, work, tmp_path):
    (tmp_path / "ada.toml").write_text(work("Ada", {}))
    (tmp_path / "nameless.toml").write_text(work("", {"lesson.claims.0.at_least": 0.0}))
    assert set(results(check("ada.toml", "nameless.toml", "--json")[1]).values()) == {"not graded"}
    out = check("ada.toml", "nameless.toml", "set.toml", "--json")[1]
    assert results(out) == {"ada.toml": "not solved", "nameless.toml": "not solved"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("class --original set.toml --original twin.toml", "both could be the original"),
        ("class set.toml twin.toml", "both could be the original"),
        ("class --original true.toml", "it is no challenge"),
        ("class set.toml --seconds 0", "more than 0"),
        ("class set.toml --csv marks.xlsx", "must end in .csv"),
        ("true.toml --csv marks.csv --original true.toml", "it is no challenge"),
        ("parity --csv marks.csv", "no homework to mark"),
        ("cut.zip", "damaged"),
    ],
)
def test_a_teachers_mistake_is_refused_before_training(check, work, tmp_path, words, message):
    (tmp_path / "class" / "ada.toml").write_text(work("Ada"))
    (tmp_path / "twin.toml").write_text((tmp_path / "set.toml").read_text())
    (tmp_path / "cut.zip").write_bytes(zipped({"a.toml": "x"})[:-9])
    status, out, err = check(*words.split())
    assert (status, out) == (2, "")
    assert message in err


@pytest.mark.parametrize("form", ["zip", "folder", "each"])
def test_every_hand_in_gets_a_row_however_the_class_comes(check, work, tmp_path, form):
    save_recording(tmp_path / "made.attx", parse_experiment(work("Cy")), [])
    recording = (tmp_path / "made.attx").read_bytes()
    members = {
        "Ada_1_file_/answer.toml": work("Ada"),
        "bo.zip": zipped({"bo/work.toml": work("Bo"), "__MACOSX/bo/._work.toml": "\0"}),
        "cy.attx": recording,
        "cyd.attx.zip": recording,
        "di.toml.txt": work("Di").replace("\n", "\r\n").encode("utf-16"),
        "ed.TOML-1": work("Éd", {}),
        "flo": work("Flo"),
        "gil.toml": "[task",
        "max.toml": 'task.kind = "pretrained"\nlesson.challenge = "challenge-lookup"',
        "Hal_2_file_/essay.pdf": "%PDF",
        "ivy.docx": zipped({"word/document.xml": "<w/>"}),
        "jo.zip": "not a zip",
        "kim.rar": "Rar!",
        "Lou_3_file_/": "",
        "__MACOSX/._gil.toml": "\0",
        "Thumbs.db": "\0",
    }
    (tmp_path / "class.zip").write_bytes(zipped(members))
    zipfile.ZipFile(tmp_path / "class.zip").extractall(tmp_path / "class")
    each = [f"class/{path.name}" for path in (tmp_path / "class").iterdir()]
    words = {"zip": ["class.zip"], "folder": ["class"], "each": each}[form]
    status, out, _ = check(*words, "set.toml", "--json")
    found = {name.split("/")[1]: result for name, result in results(out).items()}
    solved = ("Ada_1_file_", "bo.zip", "cy.attx", "cyd.attx.zip", "di.toml.txt", "flo")
    ungraded = ("gil.toml", "Hal_2_file_", "ivy.docx", "jo.zip", "kim.rar", "Lou_3_file_")
    ungraded += ("max.toml",)
    assert (status, len(results(out))) == (1, len(found))
    assert found == (
        dict.fromkeys(solved, "solved")
        | {"ed.TOML-1": "not solved"}
        | dict.fromkeys(ungraded, "not graded")
    )
    assert all(row["errors"] for row in json.loads(out)["homework"] if not row["claims"])


def test_an_essay_goes_with_its_students_experiment_and_with_no_other(work, tmp_path):
    others = ("ada/essay.pdf", "ada/figures/a.png", "bo_attempt.txt", "cy.pdf", "b.pdf")
    members = {f"week/{name}": "text" for name in others}
    members |= {"week/ada/a.toml": work("Ada"), "week/bo_attempt_b.toml": work("Bo")}
    (tmp_path / "c.zip").write_bytes(zipped(members))
    found = {
        each.name.partition("/week/")[2]: [name.partition("/week/")[2] for name in each.attachments]
        for each in find_hand_ins(tmp_path / "c.zip")
    }
    assert found == {
        "ada/a.toml": ["ada/essay.pdf", "ada/figures/a.png"],
        "bo_attempt_b.toml": ["bo_attempt.txt"],
        "cy.pdf": [],
        "b.pdf": [],
    }


def test_archives_are_read_within_their_limits(work, tmp_path, monkeypatch):
    deep = zipped({"a.toml": work("Ada")})
    for _ in range(limits.ARCHIVE_DEPTH - 1):
        deep = zipped({"a.zip": deep})
    members = {
        "deep.zip": deep,
        "huge.toml": "#" * (limits.EXPERIMENT_BYTES + 1),
        "../up.toml": work("Up"),
    }
    (path := tmp_path / "c.zip").write_bytes(zipped(members))
    up, too_deep, huge = find_hand_ins(path)
    assert (up.lesson.student, "deep" in too_deep.error, "limit" in huge.error) == (
        "Up",
        True,
        True,
    )
    assert not (tmp_path.parent / "up.toml").exists()
    for name, value in (("HAND_IN_FILES", 2), ("CLASS_BYTES", 20_000)):
        path.write_bytes(zipped({f"{n}.toml": "#" * 9000 for n in range(3)}))
        with monkeypatch.context() as patch:
            patch.setattr(limits, name, value)
            with pytest.raises(BadInputError, match="limit"):
                find_hand_ins(path)


def test_a_slow_hand_in_is_stopped_and_the_next_is_graded(check, work, tmp_path):
    slow = {
        "training.batch": 4096,
        "models.Near.width": 64,
        "models.Near.layers": [{"kind": "attention", "heads": 64}] * 4,
    }
    (tmp_path / "class" / "a.toml").write_text(work("Sam", slow))
    (tmp_path / "class" / "b.toml").write_text(work("Ada"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("explorer.lessons.homework.MAX_ARITHMETIC_FACTOR", 10**9)
        clock = iter([0.0, 0.5, 1.0, 1.5])  # and then it stands still, however slow the machine
        patch.setattr(grading, "monotonic", lambda: next(clock, 1.5))
        out = check("class", "set.toml", "--seconds", "1.2", "--json")[1]
    assert results(out) == {"class/a.toml": "not graded", "class/b.toml": "solved"}
    assert "time limit of 1.2 s" in json.loads(out)["homework"][0]["errors"][0]


def test_ctrl_c_keeps_the_rows_and_marks_so_far(check, work, tmp_path, monkeypatch):
    (tmp_path / "class" / "a.toml").write_text(work("=Zoë"), encoding="utf-8")
    (tmp_path / "class" / "b.toml").write_text(work("Bo"))
    train = command._train

    def until_bo(engine, row, *more, **options):
        if row.lesson.student == "Bo":
            raise KeyboardInterrupt
        train(engine, row, *more, **options)

    monkeypatch.setattr(command, "_train", until_bo)
    for _ in range(2):  # the second time, the marks lie among the hand-ins
        status, out, _ = check("class", "set.toml", "--csv", "class/marks.csv")
        assert (status, "1 of 2 solved. 1 not graded." in out) == (130, True)
    with open("class/marks.csv", encoding="utf-8-sig", newline="") as stream:
        marks = [
            (x["student"], x["result"], x["held"], x["original"]) for x in csv.DictReader(stream)
        ]
    assert marks == [("'=Zoë", "solved", "1", "set.toml"), ("Bo", "not graded", "", "set.toml")]

    monkeypatch.setattr(command, "_train", train)
    check("class", "set.toml", "--csv", "class/marks.csv")
    finished = (tmp_path / "class" / "marks.csv").read_bytes()
    assert finished.count(b",solved,") == 2
    monkeypatch.setattr(command, "_train", until_bo)
    assert "earlier marks" in check("class", "set.toml", "--csv", "class/marks.csv")[2]
    assert (tmp_path / "class" / "marks.csv").read_bytes() == finished


@pytest.mark.parametrize("suffix", ["toml", "attx"])
def test_a_challenge_on_the_teachers_table_travels_and_is_graded(
    check, challenge, tmp_path, suffix
):
    (tmp_path / "words.csv").write_text(WORDS)
    on_table = challenge.but(task={"kind": "table", "file": "words.csv"}, tests=[], variants=[])
    save_experiment(taught(claiming(on_table, {}), tries=[]), tmp_path / "set.toml")
    original = load_experiment(tmp_path / "set.toml")
    save_student_copy(original, copy := tmp_path / "class" / f"copy.{suffix}")
    assert str(tmp_path).encode() not in copy.read_bytes()
    assert open_source(copy).experiment.task.contents == WORDS
    (tmp_path / "class" / "bare.toml").write_text((tmp_path / "set.toml").read_text())
    assert set(results(check("class", "set.toml", "--json")[1]).values()) == {"solved"}
    assert check("class", "set.toml", "--csv", "words.csv")[0] == 2
    assert (tmp_path / "words.csv").read_text() == WORDS


def test_a_model_is_found_after_it_is_renamed_and_another_removed_or_added(challenge):
    near = challenge.models[0]
    original = claiming(challenge.but(models=[near.but(name="Other"), near]), {"model": "Near"})
    mine = edits.rename(edits.apply(student_copy(original), SOLVING), ("models", 1), "Tiny")
    tiny, spare = mine.models[1], near.but(name="Spare", width=6)
    for models in ([tiny], [tiny, spare], [spare, mine.models[0], tiny]):
        graded = experiment_to_grade(mine.but(models=models), originals([original]))
        assert graded.models[graded.index_of("Near")].layers == tiny.layers != near.layers
    assert notes_on_ignored_changes(mine.but(models=models), original) == [
        "The claims are not about Spare, which was not graded."
    ]


def test_a_replaced_table_is_noted_and_other_line_ends_are_not(challenge):
    def on(contents):
        return challenge.but(task={"kind": "table", "file": "a.csv", "contents": contents})

    assert notes_on_ignored_changes(on(WORDS.replace("\n", "\r\n")), on(WORDS)) == []
    assert (
        "the original's table" in notes_on_ignored_changes(on(WORDS + "more,words\n"), on(WORDS))[0]
    )


def test_untitled_challenges_on_different_tasks_have_different_names(challenge):
    untitled = challenge.but(title=UNTITLED)
    others = untitled, edits.apply(untitled, {"task.distance": 2})
    assert len({make_challenge(each, True).lesson.challenge for each in others}) == 2
