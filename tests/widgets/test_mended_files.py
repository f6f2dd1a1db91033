"""The window follows a plug-in's data, and an error goes once its cause is mended."""

from explorer.files.plugins import plugin_folder
from tests.plugins.sources import task
from tests.widgets.driver import SMALL

OWN = """task = { kind = "my_rule", length = 2 }
training = { steps = 5, seeds = 1 }
models = [{ width = 8, layers = [] }]"""


def test_a_change_in_a_plugins_data_trains_again(launch, tmp_path):
    (data := tmp_path / "n.txt").write_text("3")
    (path := tmp_path / "own.toml").write_text(OWN)
    plugin_folder().mkdir(parents=True)
    head = f"import pathlib\nN = int(pathlib.Path({str(data)!r}).read_text())\n"
    (plugin_folder() / "mine.py").write_text(head + task("return x, [t % N for t in x]"))
    app = launch()
    app.choose("Pace", "full")  # which then holds for what is opened
    app.window.files.open(path)
    app.settle()
    assert len(app.frame.task.classes) == 3
    data.write_text("5")
    app.wait(lambda: len(app.frame.task.classes) == 5)


def test_an_error_goes_once_the_file_is_mended(launch, tmp_path):
    app, path, broken = launch(), tmp_path / "other.toml", SMALL.replace("lookup", "lokup")
    app.choose("Pace", "full")  # which then holds for what is opened
    notice = app.window.notice
    for text in (broken, SMALL):
        path.write_text(text)
        app.window.files.open(path)
        app.settle()
        assert notice.isVisible() == (text == broken)
    path.write_text(broken)
    app.wait(notice.isVisible)
    path.write_text(SMALL)
    app.wait(notice.isHidden)
