"""Going on with other data, through the window."""

from tests.widgets.test_views import visit_everything

RACE = """
task = { kind = "reverse", length = 5, symbols = 6, letters = true }
training = { steps = 5, seeds = 1 }
[[models]]
name = "Base"
width = 8
position = "learned"
layers = [{ kind = "attention" }]
"""
TUNED = """
only_in = "Main"
[[models]]
name = "Tuned"
only_in = "Sort"
start = { model = "Base", race = "Main" }
[[models]]
name = "Fresh"
only_in = "Sort"
layers = []
[[variants]]
name = "Sort"
task = { kind = "sort", length = 4, symbols = 3 }
"""


def test_a_file_goes_through_the_import_sheet_and_back(launch, tmp_path):
    rows = (f"{a} {b} {c},{a}" for a in "abx" for b in "abcd" for c in "abcd")
    (tmp_path / "first.csv").write_text("\n".join(["text,label", *rows]))
    ui = launch(RACE)
    ui.view.cards[0].actions()[0].trigger()
    ui.settle()
    ui.dialog_answers.append(tmp_path / "first.csv")
    ui.choose("Data", "A file")
    ui.settle()
    sheet = ui.window.files.tuning_sheet
    assert '"x"' in ui.text(sheet)
    assert "The old task is not measured" in ui.text(sheet)
    ui.click("How it is read", sheet)
    ui.settle()
    ui.click("Use this data")
    ui.settle()
    assert ui.session.experiment.task.kind == "reverse"
    ui.click("Go on")
    ui.settle()
    assert not sheet.isVisible()
    assert [runs.model.name for runs in ui.frame.models] == ["Base tuned"]
    assert "Old task: not measured" in ui.text(ui.view)


def test_every_view_shows_a_model_with_more_tokens_than_its_race_and_what_it_forgets(launch):
    ui = launch(RACE + TUNED)
    ui.session.select(variant="Sort", model="Tuned")
    ui.session.race.play()
    ui.settle()
    assert ui.view.charts[2].plot.title == "Old task: accuracy"
    assert "3 new tokens" in ui.text(ui.view)
    for view, page in visit_everything(ui):
        assert "went wrong" not in ui.text(), (view, page)
