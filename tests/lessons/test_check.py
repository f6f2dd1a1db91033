"""The `check` command, on lessons and on homework."""

import json
from contextlib import nullcontext

import pytest

import main
from explorer.files.experiments import load_experiment, save_experiment
from explorer.files.presets import resolve
from explorer.lessons.homework import as_graded, originals, student_copy
from explorer.spec import edits
from explorer.spec.problems import BadInputError
from tests.lessons.samples import LESSON, claiming, taught


@pytest.fixture
def check(capsys, monkeypatch, tmp_path, engine):
    """Runs the command in this process, on the shared workers."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("explorer.commands.check.Engine", lambda *_, **__: nullcontext(engine))
    (tmp_path / "true.toml").write_text(LESSON)
    (tmp_path / "class").mkdir()
    return lambda *words: (main._run(["check", *words]), *capsys.readouterr())


@pytest.fixture
def challenge(lesson):
    """Unsolved, since Near's kernel reads one token."""
    unsolved = edits.apply(claiming(lesson, {}, at_least=0.9), {"models.Near.layers.0.kernel": 1})
    return taught(unsolved, challenge="look-back")


def test_check_passes_a_true_claim_and_fails_a_false_one(check, tmp_path):
    status, out, _ = check("true.toml")
    assert status == 0
    assert "1 of 1 claims hold." in out
    false = LESSON.replace('figure = "near"\nminus = "alone"', 'figure = "alone"\nminus = "near"')
    (tmp_path / "false.toml").write_text(false)
    status, out, _ = check("true.toml", "false.toml")
    assert status == 1
    assert "DOES NOT HOLD" in out
    assert "1 of 2 claims hold.\nNot passed: false.toml." in out


def test_json_has_each_verdict_for_the_seeds_asked_for(check):
    status, out, _ = check("true.toml", "--json", "--seed", "7", "--seeds", "3")
    result = json.loads(out)
    (claim,) = result["lessons"][0]["claims"]
    assert (status, result["passed"], result["homework"]) == (0, True, [])
    assert (claim["status"], claim["basis"]) == ("holds", "observed")
    assert "3 seeds" in claim["measured"]


def test_a_diverged_run_fails_the_check_even_if_no_claim_reads_it(check, lesson, tmp_path):
    wild = edits.apply(claiming(lesson, {}), {"models.Alone.training.learning_rate": 1e20})
    save_experiment(wild, tmp_path / "wild.toml")
    status, out, _ = check("wild.toml")
    assert status == 1
    assert "Alone diverged" in out


def test_with_no_argument_it_reads_all_lessons_and_no_challenge(check, monkeypatch):
    monkeypatch.setattr("explorer.commands.check._train", lambda *_, **__: None)
    names = [lesson["name"] for lesson in json.loads(check("--json")[1])["lessons"]]
    assert len(names) == 23
    assert not any(name.startswith("challenge") for name in names)


@pytest.mark.parametrize(
    ("words", "text", "message"),
    [
        (["parrity"], "", 'Did you mean "parity"?'),
        (["absent.toml"], "", "no such file"),
        (["absent/"], "", "no such file"),
        (["class"], "", "no homework in it"),
        (["true.toml", "--seeds", "0"], "", "at least 1"),
        (["bad.toml"], LESSON.partition("[lesson]")[0], "bad.toml: it has no claims"),
        (["bad.toml"], LESSON.replace("{near}.", "{naer}."), "bad.toml: lesson.scenes.0.text"),
    ],
)
def test_bad_input_is_refused_before_training(check, tmp_path, words, text, message):
    (tmp_path / "bad.toml").write_text(text)
    status, out, err = check("true.toml", *words)
    assert (status, out) == (2, "")
    assert message in err


def test_a_students_copy_lacks_only_the_notes(lesson):
    copy = student_copy(lesson)
    assert "secret" not in copy.model_dump_json()
    assert taught(copy, notes=lesson.lesson.notes) == lesson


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
    assert [rows[name]["claims"][0]["status"] for name in ("claims", "task")] == ["fails"] * 2
    for name, message in {
        "unknown": 'Did you mean "look-back"?',
        "unnamed": "names no challenge",
        "endless": "times the challenge's steps",
        "impossible": "cannot be split into 3 heads",
        "late/broken": "not valid TOML",
    }.items():
        assert message in rows[name]["errors"][0]

    out = check("class", "class/set.toml")[1]
    line = next(line for line in out.splitlines() if "Ada (class/ada.toml)" in line)
    assert line.split()[2:5] == ["look-back", "solved", "holds:"]
    assert "[red]A wider kernel." in line
    assert "1 of 8 solved." in out


def test_a_shipped_challenge_needs_no_file(check, tmp_path):
    work = load_experiment(resolve("challenge-reach"))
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
        "shipped": edits.apply(load_experiment(resolve("challenge-reach")), lenient),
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
    graded = as_graded(edits.apply(challenge, lucky), originals([challenge]))
    assert graded == challenge


def test_a_vast_model_is_not_retrained(challenge):
    vast = edits.apply(challenge, {"models.Near.width": 1024})
    with pytest.raises(BadInputError, match="times the challenge's arithmetic"):
        as_graded(vast, originals([challenge]))
