import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from explorer.files.experiments import parse_experiment
from explorer.plan import problems
from explorer.tasks.table_reader import read_table
from scripts import reference

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(f"```{language}\n(.*?)```", text, re.DOTALL)


def test_the_reference_is_what_the_specs_say():
    stale = "Run `python -m scripts.reference`."
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), stale


@pytest.mark.parametrize("text", blocks("file-format.md", "toml"), ids=lambda text: len(text))
def test_the_formats_examples_can_run(text):
    assert not problems(parse_experiment(text))


def test_the_formats_table_has_a_target_for_each_word():
    table = read_table(blocks("file-format.md", "text")[0])
    assert (table.by_spaces, table.per_row) == (True, False)


TRY_THEM = """
from explorer.plan import checked
from explorer.spec.experiment import read_experiment
from explorer.spec.run import entrants
from explorer.training.run import train_run

data = {"task": {"kind": "record"}, "models": [{"layers": [{"kind": "average"}]}]}
history = train_run(entrants(checked(read_experiment(data)))[0].runs[0], 50)
print(history.measurements[50]["accuracy"])
"""


def test_following_the_guide_gives_a_layer_that_learns_a_task(tmp_path):
    copy = shutil.copytree(ROOT / "explorer", tmp_path / "explorer")
    layer, module, recipe, spec, task = blocks("extending.md", "python")
    for name, before, added in [
        ("spec/layers.py", "Layer = Annotated[", layer),
        ("spec/layers.py", "Mlp | Dense", "Average | "),
        ("nets/feedforward.py", "class Gate(", module),
        ("nets/build.py", "        case specs.Gate()", recipe),
        ("spec/task.py", "AnyTask = Annotated[", spec),
        ("spec/task.py", "| Reverse", "| Record "),
        ("tasks/sequences.py", "class Sort(", task),
        ("tasks/catalogue.py", '"sort":', '"record": sequences.Record, '),
    ]:
        text = (copy / name).read_text(encoding="utf-8")
        (copy / name).write_text(text.replace(before, added + before), encoding="utf-8")
    accuracy = subprocess.check_output([sys.executable, "-c", TRY_THEM], cwd=tmp_path)
    assert float(accuracy) > 0.7
