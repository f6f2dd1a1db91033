"""An exported model says how to prompt it."""

import pytest

from explorer import BadInputError
from explorer.export.published import export_model
from explorer.files.sources import open_source
from explorer.spec.run import entrants
from explorer.tasks.registry import task_of
from explorer.training.run import train_run
from tests.pretrained.test_tuning import HABIT
from tests.tiny import chatting, tiny

pytestmark = [
    pytest.mark.filterwarnings("ignore:::transformers"),
    pytest.mark.filterwarnings("ignore:::peft"),
]
TABLE, TEXT = 'kind = "table", file = "habit.csv"', 'kind = "text", corpus = "names"'


def tuned(folder, task, *, chats=False):
    base = tiny(folder / "base")
    if chats:
        chatting(base)
    (folder / "habit.csv").write_text(HABIT)
    (folder / "race.toml").write_text(f"""
task = {{ {task} }}
training = {{ steps = 1, seeds = 1, batch = 2 }}
models = [{{ start = {{ pretrained = '{base}' }}, lora = 2 }}]
""")
    spec = entrants(open_source(folder / "race.toml").experiment)[0].runs[0]
    return spec, train_run(spec, 1).snapshots[1]


@pytest.mark.parametrize(
    ("form", "task", "chats"),
    [("adapter", TABLE, False), ("merged", TABLE, True), ("merged", TEXT, True)],
)
def test_its_code_runs_and_gives_the_tokens_of_training(tmp_path, monkeypatch, form, task, chats):
    spec, snapshot = tuned(tmp_path, task, chats=chats)
    export_model(spec, snapshot, form, tmp_path / "out")
    monkeypatch.chdir(tmp_path / "out")
    code = (tmp_path / "out" / "README.md").read_text().split("```")[1].removeprefix("python")
    names = {}
    exec(code, names)
    assert names["tokens"] == task_of(spec.task).prompt_tokens(names["prompt"])
    assert names["written"].shape[1] > len(names["tokens"])


def test_force_replaces_a_readme_only_as_it_was_written(tmp_path):
    spec, snapshot = tuned(tmp_path, TABLE)
    for form in ("adapter", "merged"):
        export_model(spec, snapshot, form, tmp_path / "out", force=True)
    readme = tmp_path / "out" / "README.md"
    readme.write_text(edited := "My own words.\n" + readme.read_text())
    with pytest.raises(BadInputError, match=r"such as README\.md"):
        export_model(spec, snapshot, "adapter", tmp_path / "out", force=True)
    assert readme.read_text() == edited
