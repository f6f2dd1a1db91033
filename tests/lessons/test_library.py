from explorer.files.presets import presets
from explorer.lessons.library import best_matches, catalogue, course_numbers
from tests.lessons.samples import LESSON

CORE = ["by-hand", "why-attention", "weights-exist", "moved-motif", "word-order", "heads", "parity"]


def test_the_core_comes_first_and_homework_last():
    entries = catalogue()
    assert [entry.name for entry in entries[:7]] == CORE
    are_challenges = [bool(entry.lesson.challenge) for entry in entries]
    assert are_challenges == [False] * (len(entries) - 10) + [True] * 10
    assert sorted(entry.name for entry in entries) == sorted(presets())


def test_the_course_numbers_the_shipped_lessons_and_nothing_else(tmp_path):
    (tmp_path / "mine.toml").write_text(LESSON)
    numbers = {path.stem: n for path, n in course_numbers(catalogue(tmp_path)).items()}
    assert (numbers["by-hand"], numbers["parity"], numbers["dense-wall"]) == (
        (1, 1),
        (1, 7),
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


def test_a_search_puts_first_the_lesson_that_is_named_for_its_words():
    first, *others = best_matches(catalogue(), "mask")
    assert (first.name, len(others) > 0) == ("no-peeking", True)


def test_an_absent_folder_is_empty_and_an_unreadable_one_says_so(tmp_path):
    assert catalogue(tmp_path / "absent") == catalogue()
    (tmp_path / "file").touch()
    assert "cannot be read" in catalogue(tmp_path / "file")[-1].error
