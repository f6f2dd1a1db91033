"""The import sheet asks when a file is not clear, in the real window."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.files.written import REVIEWS, as_csv, as_jsonl, as_xlsx

RIVALS = [
    ("<b>first", "second", "third", "label"),
    *((x, x.upper(), x[::-1], y) for x, y in REVIEWS),
]


def test_a_workbook_asks_for_its_sheet_and_columns_and_starts_nothing_before(launch, tmp_path):
    (path := tmp_path / "survey.xlsx").write_bytes(as_xlsx(May=RIVALS[:31], June=RIVALS))
    app = launch()
    app.drop(path)
    sheet = app.sheet()
    may, june = (
        app.button(name, sheet) for name in ("May (31 filled rows)", "June (61 filled rows)")
    )
    places = [button.mapTo(sheet, button.rect().center()) for button in (may, june)]
    assert (places[0].y(), places[0].x() < places[1].x()) == (places[1].y(), True)
    app.click(june)
    assert "Which column is the input" in app.text(app.sheet())
    assert (sheet.choices["input"].value, sheet.choices["target"].value) == (None, None)
    QTest.keyClick(sheet, Qt.Key.Key_Return)
    assert (sheet.isVisible(), sheet.start.isEnabled(), sheet.keep.isEnabled()) == (
        True,
        False,
        False,
    )

    app.click("<b>first + second + third → label", sheet)
    app.choose(app.sheet().choices["joined"], "remove second")
    app.click("Use the open models", app.sheet())
    app.session.race.pause()
    app.wait(lambda: app.frame.task.spec.kind == "table")
    task = app.frame.task
    assert (task.spec.sheet, task.spec.input, task.example_count) == (
        "June",
        ("<b>first", "third"),
        60,
    )
    app.click("How it is read")
    assert (app.sheet().question.isVisible(), sheet.keep.isEnabled()) == (False, True)
    app.choose(sheet.choices["target"], "third")
    assert (app.sheet().choices["input"].value, sheet.choices["joined"].value) == ("<b>first", "")


def test_one_menu_answers_only_its_own_half_of_the_question(launch, tmp_path):
    rows = [("a", "b", "c"), *((x, x.upper(), x[::-1]) for x, _ in REVIEWS)]
    (path := tmp_path / "three.csv").write_text(as_csv(rows), "utf-8")
    app = launch()
    app.drop(path)
    app.choose(app.sheet().choices["input"], "b")
    sheet = app.sheet()
    assert (sheet.question.isVisible(), sheet.choices["target"].value) == (True, None)
    app.choose(sheet.choices["target"], "a")
    assert (app.sheet().start.isEnabled(), sheet.choices["input"].value) == (True, "b")


def test_the_keyboard_alone_answers_and_never_leaves_the_sheet(launch, tmp_path):
    (path := tmp_path / "rivals.csv").write_text(as_csv(RIVALS), "utf-8")
    app = launch()
    app.drop(path)
    sheet, visited = app.sheet(), []
    top = sheet.y()
    for _ in range(19):  # once round the sheet, and on to the first card
        QTest.keyClick(app.window.focusWidget(), Qt.Key.Key_Tab)
        assert sheet.isAncestorOf(app.window.focusWidget())
        visited.append(app.window.focusWidget().accessibleName())
    assert visited[5:8] == [
        "Target column",
        "<b>first + second + third → label",
        "<b>first → label",
    ]
    assert visited[-1] == visited[6]
    QTest.keyClick(app.window.focusWidget(), Qt.Key.Key_Return)
    assert (app.sheet().start.isEnabled(), sheet.y()) == (True, top)
    assert app.window.focusWidget() is sheet


def test_a_field_of_json_can_be_read_as_a_text_and_a_series_is_named(launch, tmp_path):
    (path := tmp_path / "a.jsonl").write_text(as_jsonl({"text": x, "label": y} for x, y in REVIEWS))
    app = launch()
    app.drop(path)
    app.choose(app.sheet().choices["kind"], "a text")
    assert "Predict the next character of 60 lines" in app.text(app.sheet())
    assert app.sheet().choices["column"].value == "text"
    rows = [(f"2020-01-{day:02}", f"{day * 7 % 30 / 7:.2f}") for day in range(1, 30)]
    (path := tmp_path / "rain.csv").write_text(as_csv(rows))
    app.drop(path)
    assert "series of measurements" in app.text(app.sheet())
    assert not app.sheet().start.isEnabled()
