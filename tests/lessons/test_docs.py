import re
from pathlib import Path

import pytest

from explorer.files.experiments import parse_experiment
from explorer.lessons.classes import open_class
from explorer.lessons.figures import MEASURE_EXPLANATIONS
from explorer.lessons.library import catalogue
from explorer.lessons.trial import all_goals, train_and_assess
from explorer.lessons.validate import checked_lesson
from explorer.spec.classes import LessonItem, OwnSlide, PdfItem
from explorer.spec.lesson import Claim, Figure, Knob, Lesson, LessonQuestion, Option, Prediction
from explorer.spec.scene import Pane, Scene
from explorer.spec.views import PANES

DOCS = Path(__file__).parents[2] / "docs"
WRITING = (DOCS / "writing-lessons.md").read_text(encoding="utf-8")


def test_the_manuals_lesson_holds(engine):
    experiment = checked_lesson(parse_experiment(re.search(r"```toml(.*?)```", WRITING, re.S)[1]))
    findings, _ = train_and_assess(engine, experiment, all_goals(experiment))
    assert [verdict.status for verdict in findings.verdicts] == ["holds"]


@pytest.mark.parametrize(
    "spec", [Lesson, Prediction, Figure, Claim, Scene, Pane, LessonQuestion, Option, Knob]
)
def test_the_manual_names_every_key(spec):
    assert [key for key in spec.model_fields if not re.search(rf"[`.]{key}[`\]]", WRITING)] == []


def test_the_manual_lists_every_measure_and_pane():
    assert [
        name for name in (*MEASURE_EXPLANATIONS, *PANES) if f"| `{name}` |" not in WRITING
    ] == []


def test_the_manuals_class_is_whole_and_the_manual_names_its_keys(tmp_path):
    manual = (DOCS / "classes.md").read_text(encoding="utf-8")
    (tmp_path / "class.toml").write_text(re.search(r"```toml(.*?)```", manual, re.S)[1])
    assert open_class(tmp_path / "class.toml").problems == []
    keys = [key for item in (OwnSlide, LessonItem, PdfItem) for key in item.model_fields]
    assert [key for key in keys if f"`{key}`" not in manual] == []


def test_every_preset_is_in_the_docs():
    table = "".join((DOCS / name).read_text("utf-8") for name in ("lessons.md", "homework.md"))
    assert [entry.name for entry in catalogue() if f"`{entry.name}`" not in table] == []
