"""Composing a class: the file always says what the overview shows, and nothing is lost."""

import random
from pathlib import Path

import pytest
from PIL import Image
from pypdf import PdfWriter

from explorer.files.presets import presets, shipped_classes
from explorer.lessons.class_slides import LessonTitle, Missing, notes_of, screens_of, title_of
from explorer.lessons.classes import open_class
from explorer.lessons.library import catalogue, own_classes, shipped_entry
from explorer.session.class_editor import ClassEditor, pieces_in
from explorer.spec.classes import OwnSlide
from explorer.spec.problems import BadInputError

SAMPLE = Path(__file__).parents[1] / "samples" / "class-2.toml"


def lesson(name):
    return screens_of(shipped_entry(presets()[name]))


def told(opened):
    """What a lecturer would notice of each slide."""
    notes = ["" if isinstance(x, Missing) else notes_of(x) for x in opened.pieces]
    return opened.title, list(map(title_of, opened.pieces)), notes


def written(tmp_path, items):
    (path := tmp_path / "week.toml").write_text(f"[class]\nitems = [{items}]", encoding="utf-8")
    return path


@pytest.mark.parametrize("seed", range(4))
def test_after_any_edits_the_file_opens_as_the_overview_shows_it(tmp_path, seed):
    pdf = PdfWriter()
    for _ in range(3):
        pdf.add_blank_page(160, 90)
    pdf.write(tmp_path / "old.pdf")
    Image.new("RGB", (8, 8)).save(tmp_path / "figure.png")
    (tmp_path / "mine.toml").write_bytes(presets()["heads"].read_bytes())
    sources = [
        lesson("parity"),
        lesson("cost")[2:4],
        [OwnSlide(slide='A "b"', text="$\\top$\n- c")],
    ]
    sources += [pieces_in(tmp_path / name) for name in ("old.pdf", "figure.png", "mine.toml")]
    editor = ClassEditor(open_class(written(tmp_path, '{ lesson = "gone" }')), tmp_path / "own")
    random_, history = random.Random(seed), [told(editor.open_class)]
    for number in range(25):
        rows = range(len(editor.pieces))
        row, some = random_.randint(0, len(rows)), random_.sample(rows, min(2, len(rows)))
        match random_.choice(["insert", "insert", "move", "remove", "notes"]):
            case "insert":
                editor.insert(row, random_.choice(sources))
            case "move":
                editor.move(some, row)
            case "remove":
                editor.remove(some[:1])
            case "notes" if some:
                editor.change(some[0], notes=f"Note {number}")
        assert told(open_class(editor.open_class.path)) == told(editor.open_class)
        history.append(told(editor.open_class))
    while editor.can_undo:
        editor.undo()
        assert told(open_class(editor.open_class.path)) in history
    assert told(editor.open_class) == history[0]
    assert str(tmp_path) not in editor.open_class.path.read_text(encoding="utf-8")


def test_a_lessons_title_stands_for_the_lesson_and_comes_once(tmp_path):
    editor = ClassEditor(None, tmp_path)
    editor.insert(0, [*lesson("parity"), *lesson("heads")])
    editor.insert(3, [OwnSlide(slide="Aside"), lesson("heads")[0]])
    titles = [row for row, x in enumerate(editor.pieces) if isinstance(x, LessonTitle)]
    assert len(titles) == 2
    editor.move(titles[1:], 0)
    assert [entry.name for entry in editor.open_class.lessons] == ["heads", "parity"]
    editor.remove([0])
    assert [entry.name for entry in editor.open_class.lessons] == ["parity"]
    assert "Aside" in told(editor.open_class)[1]


def test_editing_a_shipped_class_makes_a_copy_among_ones_own(tmp_path):
    shipped = shipped_classes()["15-minutes"]
    before, editor = shipped.read_bytes(), ClassEditor(open_class(shipped), tmp_path)
    editor.remove([1])
    editor.undo()
    assert shipped.read_bytes() == before
    assert own_classes(tmp_path) == [editor.open_class.path]
    assert told(editor.open_class) == ("My 15-minute class", *told(open_class(shipped))[1:])
    assert catalogue(tmp_path) == catalogue()


def test_a_copy_of_a_shipped_lesson_joins_no_shipped_class(tmp_path):
    (tmp_path / "mine.toml").write_bytes((SAMPLE.parent / "lesson-1.toml").read_bytes())
    assert "classes = " in (tmp_path / "mine.toml").read_text(encoding="utf-8")
    *shipped, mine = catalogue(tmp_path)
    assert (shipped, mine.name, mine.error) == (catalogue(), "mine", "")


def test_another_programs_changes_are_taken_in_and_never_written_over(tmp_path):
    path = written(tmp_path, '\n  { slide = "One" },  # mine\n')
    editor = ClassEditor(open_class(path), tmp_path / "own")
    editor.insert(1, [OwnSlide(slide="Two")])
    assert "# mine" in path.read_text()
    written(tmp_path, '{ slide = "Theirs" }')
    assert editor.reload()
    assert told(editor.open_class)[1] == ["Theirs"]
    written(tmp_path, "{ slide = ")
    assert (editor.reload(), "does not open" in editor.fault) == (False, True)
    written(tmp_path, '{ slide = "Theirs" }')
    assert (editor.reload(), editor.fault) == (False, "")
    written(tmp_path, "{ slide = ")
    editor.insert(0, [OwnSlide(slide="Three")])
    assert path.read_text().endswith("{ slide = ]")
    assert told(open_class(editor.open_class.path))[1] == ["Three", "Theirs"]


def test_a_class_that_cannot_be_saved_says_so_and_keeps_its_slides(tmp_path):
    (tmp_path / "file").touch()
    editor = ClassEditor(None, tmp_path / "file" / "lessons")
    editor.insert(0, [OwnSlide(slide="One")])
    assert editor.fault.startswith("Not saved.")
    assert told(editor.open_class)[1] == ["One"]


@pytest.mark.parametrize(
    ("item", "problem", "slides"),
    [
        ('{ lesson = "parit" }', 'no lesson "parit". Did you mean "parity"?', 0),
        ('{ lesson = "gone.toml" }', "gone.toml does not open", 0),
        ('{ lesson = "week.toml" }', "week.toml is no lesson", 0),
        ('{ lesson = "parity", screens = [1, 99] }', "no screen 99", 2),
        ('{ lesson = "parity", screens = [0] }', "counted from 1", 0),
        ('{ lesson = "parity", screens = ["predict", "Odd or evn"] }', "Odd or even?", 2),
        ('{ pdf = "gone.pdf" }', "gone.pdf", 0),
        ('{ image = "gone.png" }', "gone.png", 0),
        ('{ slide = "A", image = "gone.png" }', "gone.png", 1),
        ("{ slide = 'A', text = '$\\frac{1$' }", "Slide 1", 1),
    ],
)
def test_what_is_missing_is_named_and_the_rest_of_the_class_stands(tmp_path, item, problem, slides):
    opened = open_class(written(tmp_path, f'{item}, {{ slide = "End" }}'))
    assert [problem in each for each in opened.problems] == [True]
    assert len(opened.slides) == slides + 1


@pytest.mark.parametrize(
    ("items", "error"),
    [
        ('{ lesson = "parity", slide = "A" }', 'item 1 has both "slide" and "lesson"'),
        ('"parity", { leson = "parity" }', 'item 2 needs one of the keys "lesson"'),
        ('{ slide = "A", imag = "a.png" }', 'Did you mean "image"?'),
        ('{ lesson = "parity", screens = [true] }', "item 1"),
        ('"by-hand", ' * 100, "at most 1,000 slides"),
    ],
)
def test_a_faulty_class_is_refused_with_the_cause(tmp_path, items, error):
    with pytest.raises(BadInputError) as raised:
        open_class(written(tmp_path, items))
    assert error in str(raised.value)


def test_the_sample_of_format_2_opens_whole():
    opened = open_class(SAMPLE)
    assert opened.problems == []
    assert (opened.title, len(opened.slides), opened.minutes) == ("Week 3", 5, 9.5)
    assert [notes_of(opened.slides[i]) for i in (0, 2)] == ["Read it aloud.", "Count the hands."]
