"""The `check` command, on lessons and classes."""

import json
import re
from pathlib import Path

import pytest

from explorer.files.experiments import save_experiment
from explorer.spec import edits
from tests.lessons.samples import LESSON, claiming, taught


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
    _, out, err = check("--json")
    names = [lesson["name"] for lesson in json.loads(out)["lessons"]]
    assert len(names) == 39
    assert list(json.loads(out)["skipped"]) == ["gpt2", "gpt2-induction", "chat", "vit"]
    assert "Skipped gpt2: GPT-2 (549 MB) has not been downloaded" in err
    assert not any(name.startswith(("challenge", "puzzle")) for name in names)


@pytest.mark.parametrize(
    ("words", "text", "message"),
    [
        (["parrity"], "", 'Did you mean "parity"?'),
        (["absent.toml"], "", "no such file"),
        (["absent/"], "", "no such file"),
        (["class"], "", "no homework in it"),
        (["true.toml", "--seeds", "0"], "", "at least 1"),
        (["bad.toml"], '[[class]]\ntitle = "A"', "bad.toml: a class is one table"),
        (["bad.toml"], LESSON.partition("[lesson]")[0], "bad.toml: it has no claims"),
        (["bad.toml"], LESSON.replace("{near}.", "{naer}."), "bad.toml: lesson.scenes.0.text"),
    ],
)
def test_bad_input_is_refused_before_training(check, tmp_path, words, text, message):
    (tmp_path / "bad.toml").write_text(text)
    status, out, err = check("true.toml", *words)
    assert (status, out) == (2, "")
    assert message in err


def test_a_class_has_its_problems_named_and_each_usable_lesson_trained_once(
    check, lesson, challenge, tmp_path
):
    save_experiment(taught(lesson, claims=[], scenes=[{"title": "Look"}]), tmp_path / "bare.toml")
    save_experiment(challenge, tmp_path / "set.toml")
    sound = '"true.toml", "bare.toml", "set.toml", { lesson = "true", screens = [1] }'
    (tmp_path / "sound.toml").write_text(f"class.items = [{sound}]")
    status, out, _ = check("sound.toml")
    assert (status, out.count("Verdict")) == (0, 1)
    assert "It trains, and has no claims to test." in out
    assert re.search(
        r"sound.toml: 8 slides, about \d+ minutes of teaching. Nothing is missing", out
    )

    faulty = {
        '{ slide = "A", image = "gone.png" }': "gone.png is missing",
        "{ slide = 'B', text = '$x^{2$' }": "the formula $x^{2$ is bad",
        '"parrity"': 'Did you mean "parity"?',
        '{ lesson = "true.toml", screens = ["Rase"] }': 'Did you mean "Race"?',
        '{ pdf = "gone.pdf" }': "gone.pdf is missing",
        '"gpt2"': "attention-explorer download",
    }
    (tmp_path / "faulty.toml").write_text(f"class.items = [{sound}, {', '.join(faulty)}]")
    status, out, _ = check("faulty.toml", "true.toml", "--json")
    result = json.loads(out)
    (found,) = result["classes"]
    assert (status, result["passed"], found["passed"], result["homework"]) == (1, False, False, [])
    assert [(x["name"], x["passed"]) for x in result["lessons"]] == [
        ("true.toml", True),
        ("bare.toml", True),
    ]
    assert len(found["problems"]) == len(faulty)
    assert all(any(words in x for x in found["problems"]) for words in faulty.values())
    assert found["minutes"] == sum(slide["minutes"] for slide in found["slides"])


def test_a_class_is_never_taken_for_a_hand_in(check, work, tmp_path):
    (tmp_path / "class" / "ada.toml").write_text(work("Ada"))
    (tmp_path / "class" / "week.toml").write_text('class.items = ["../true.toml"]')
    result = json.loads(check("class", "set.toml", "--json")[1])
    assert result["homework"][1]["errors"] == ["it is a class, and not a hand-in."]
    result = json.loads(check("class/*.toml", "set.toml", "--json")[1])
    assert (len(result["homework"]), result["lessons"]) == (1, [])
    assert list(result["skipped"]) == [str(Path("class/week.toml"))]
    (tmp_path / "class" / "week.toml").write_text("[class]\nitems = [")
    status, _, err = check("class/week.toml")
    assert (status, "not valid TOML" in err) == (2, True)


def test_a_shipped_class_is_checked_by_its_name(check, monkeypatch):
    monkeypatch.setattr("explorer.commands.check._train", lambda *_, **__: None)
    (found,) = json.loads(check("15-minutes", "--json")[1])["classes"]
    assert (found["problems"], found["lessons"][0]) == ([], "why-attention")
