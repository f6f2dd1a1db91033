"""The lessons on GPT-2 with its published weights, where the hub can be reached."""

import shutil

import pytest

from explorer.analysis.questions import MeasureHeads
from explorer.commands.download import fetch
from explorer.hub.catalogue import GPT2, OFFERED
from explorer.hub.folders import download_folder
from explorer.lessons.library import catalogue
from explorer.lessons.validate import lesson_problems
from explorer.spec.problems import BadInputError
from tests.widgets.lesson_walk import assert_legible_and_true


def test_both_lessons_hold_and_the_published_heads_are_found(launch, tmp_path):
    try:
        fetch(GPT2)
    except BadInputError as error:
        pytest.skip(str(error))
    sizes = [
        x.stat().st_size for x in download_folder(GPT2).iterdir() if x.name != "checksums.json"
    ]
    assert sum(sizes) == pytest.approx(OFFERED[GPT2].bytes, rel=0.01)
    for entry in (entry for entry in catalogue() if entry.name.startswith("gpt2")):
        assert lesson_problems(entry.experiment) == []
        app = assert_legible_and_true(launch, tmp_path, entry)

    runs = app.frame.all_models[-1]
    heads = app.frame.answer(runs, MeasureHeads()).heads

    def best(role, count):
        order = sorted(heads, key=lambda name: -heads[name].patterns[role])[:count]
        assert {heads[name].role for name in order} == {role}
        return set(map(runs.model.head_tag, order))

    assert best("induction", 5) == {"5.1", "5.5", "6.9", "7.2", "7.10"}
    assert best("previous token", 1) == {"4.11"}
    assert "2.2" in best("previous token", 5)
    launch()
    shutil.rmtree(download_folder(GPT2))
