import re
from pathlib import Path

import pytest

from explorer.analysis.plan import problems
from explorer.files.experiments import parse_experiment
from explorer.tasks.registry import task_of
from scripts import reference
from tests.strategies import task

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(f"```{language}\n(.*?)```", text, re.DOTALL)


def test_the_reference_is_what_the_specs_say():
    stale = "Run `python -m scripts.reference`."
    assert reference.PAGE.read_text(encoding="utf-8") == reference.page(), stale


@pytest.mark.parametrize(
    "text",
    blocks("file-format.md", "toml") + blocks("weights.md", "toml"),
    ids=lambda text: len(text),
)
def test_the_formats_examples_can_run(text):
    assert not problems(parse_experiment(text))


def test_the_formats_table_has_a_target_for_each_word():
    table = task_of(task("table", contents=blocks("data.md", "text")[0]))
    assert table.examples.cuts == ("spaces", "spaces", "per_position")
