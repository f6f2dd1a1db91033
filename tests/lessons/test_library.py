from explorer.lessons.library import catalogue, course_numbers, lessons_of_class
from tests.lessons.samples import LESSON

CORE = ["by-hand", "why-attention", "moved-motif", "word-order", "heads", "parity"]


def test_the_core_comes_first_and_homework_last():
    entries = catalogue()
    assert [entry.name for entry in entries[:6]] == CORE
    assert [bool(entry.lesson.challenge) for entry in entries] == [False] * 34 + [True] * 5
    themes = [entry.lesson.theme for entry in entries]
    assert themes == sorted(themes, key=themes.index)


def test_the_long_class_includes_the_short_one_and_the_core():
    short, long = ([entry.name for entry in lessons_of_class(catalogue(), m)] for m in (15, 50))
    assert short == ["why-attention", "word-order", "parity"]
    assert long[:6] == CORE


def test_the_class_on_language_models_goes_from_attention_to_its_rivals():
    names = [entry.name for entry in lessons_of_class(catalogue(), "language")]
    assert names[:2] == ["why-attention", "names"]
    assert names[-3:] == ["kv-cache", "fixed-memory", "gpt2"]


def test_the_course_numbers_the_shipped_lessons_and_nothing_else(tmp_path):
    (tmp_path / "mine.toml").write_text(LESSON)
    numbers = {path.stem: n for path, n in course_numbers(catalogue(tmp_path)).items()}
    assert (numbers["by-hand"], numbers["parity"], numbers["dense-wall"]) == (
        (1, 1),
        (1, 6),
        (2, 1),
    )
    assert list(numbers.values()) == sorted(set(numbers.values()))
    assert not {"mine", "challenge-lookup"} & set(numbers)


def test_a_broken_file_of_ones_own_shows_its_error_and_harms_nothing(tmp_path):
    (tmp_path / "a broken.toml").write_text("title = ")
    (tmp_path / "Mine.TOML").write_text(LESSON)
    (tmp_path / "._Mine.toml").write_bytes(b"\0\5\26\7")
    (tmp_path / "notes.txt").write_text("not a lesson")
    *shipped, mine, broken = catalogue(tmp_path)
    assert shipped == catalogue()
    assert (mine.name, mine.own, mine.error) == ("Mine", True, "")
    assert broken.experiment is None
    assert "not valid TOML" in broken.error


def test_an_absent_folder_is_empty_and_an_unreadable_one_says_so(tmp_path):
    assert catalogue(tmp_path / "absent") == catalogue()
    (tmp_path / "file").touch()
    assert "cannot be read" in catalogue(tmp_path / "file")[-1].error
