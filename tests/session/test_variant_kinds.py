"""A variant with another kind of task, and the models that race in it."""

import pytest

from explorer.analysis.plan import checked, problems
from explorer.files.experiments import parse_experiment, to_toml
from explorer.files.sources import open_source
from explorer.session.compound_edits import add_suited_model, add_variant, change_task, set_value
from explorer.session.variant_edits import with_kind, without_variant
from explorer.spec import edits, fit
from explorer.spec.model import COLOURS
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants
from explorer.spec.task import TASKS
from explorer.spec.templates import template
from explorer.tasks.registry import task_of


@pytest.fixture(scope="module")
def lesson():
    return open_source("why-attention").experiment.but(lesson=None)


def racing(experiment, variant):
    return [each for each in entrants(checked(experiment)) if each.variant == variant]


def names(experiment, variant):
    return [each.model.name for each in racing(experiment, variant)]


def keys(experiment):
    return [each.runs[0].key for each in racing(experiment, "")]


def test_any_kind_can_follow_any_other_and_the_main_race_never_changes(lesson, tmp_path):
    experiment = add_variant(lesson)
    for kind in sorted(set(TASKS.built_in) - {"lookup", "table", "pictures", "pretrained"}):
        experiment = with_kind(experiment, 0, kind)
        other = racing(experiment, TASKS[kind].title)
        assert len(other) >= 3
        assert {each.task.kind for each in other} == {kind}
        assert not any(fit.sees_next_token(x.model, task_of(x.task).shape) for x in other)
        assert keys(experiment) == keys(lesson)
        assert without_variant(experiment, 0) == lesson
    assert parse_experiment(to_toml(experiment, tmp_path)) == experiment


def test_stand_ins_follow_later_edits(lesson):
    dates = with_kind(add_variant(lesson.but(models=lesson.models[-1:])), 0, "dates")
    assert names(dates, "Dates") == ["Attention + decoder"]
    assert names(add_variant(dates), "Larger") == ["Attention"]
    added = add_suited_model(dates, template("CNN"))
    assert names(added, "Dates") == ["Attention + decoder", "CNN + decoder"]
    sorting = change_task(dates, "sort")
    assert (names(sorting, ""), names(sorting, "Dates")) == (["Attention"], ["Attention + decoder"])
    assert names(change_task(dates, "dates"), "Dates") == ["Attention"]
    assert with_kind(dates, 0, "lookup").models == lesson.models[-1:]


def test_what_the_user_has_edited_or_named_is_kept(lesson):
    dates = with_kind(add_variant(lesson.but(models=lesson.models[-1:])), 0, "dates")
    mine = edits.rename(edits.put(dates, ("models", 1, "width"), 48), ("variants", 0), "Mine")
    with pytest.raises(BadInputError, match=r"First remove Attention \+ decoder"):
        without_variant(mine, 0)
    assert [x.model.width for x in racing(with_kind(mine, 0, "text"), "Mine")] == [48, 32]


def test_models_without_room_for_a_copy_stay_out_but_not_all_of_them(lesson):
    def crowd(count):
        models = [lesson.models[-1].model_dump() | {"name": f"M{n}"} for n in range(count)]
        return add_variant(
            lesson.but(models=[x | {"colour": c} for x, c in zip(models, COLOURS, strict=False)])
        )

    assert names(with_kind(crowd(7), 0, "dates"), "Dates") == ["M0 + decoder"]
    with pytest.raises(BadInputError, match='No model can race in "Dates"'):
        with_kind(crowd(8), 0, "dates")


def test_a_table_fits_its_models_once_it_has_a_file(lesson, tmp_path):
    rows = (f"{' '.join(str(n))},{' '.join(bin(n)[2:])}\n" for n in range(100, 200))
    (path := tmp_path / "pairs.csv").write_text("input,target\n" + "".join(rows))
    waiting = with_kind(add_variant(lesson), 0, "table")
    assert [problem.where for problem in problems(waiting)] == [("variants", 0, "task", "file")]
    read = set_value(waiting, ("variants", 0, "task", "file"), str(path))
    assert all(each.model.decoder for each in racing(read, read.variants[0].name))
    assert keys(read) == keys(lesson)
