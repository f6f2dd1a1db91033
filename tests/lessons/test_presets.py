"""The shipped lessons and challenges. widgets/test_screens.py trains the lessons."""

import re

import pytest

from explorer.engine.batch import train_all
from explorer.files.data_files import with_present_models
from explorer.files.experiments import parse_experiment, to_toml
from explorer.lessons.claims import PLACEHOLDER, figure_goals, setup_changed
from explorer.lessons.homework import experiment_to_grade, originals
from explorer.lessons.library import catalogue
from explorer.lessons.trial import train_and_assess
from explorer.lessons.validate import lesson_problems, screen_problems
from explorer.spec import edits
from explorer.spec.lineage import as_built
from explorer.spec.run import entrants
from explorer.spec.templates import template

PRESETS = {entry.name: entry.experiment for entry in catalogue()}
LESSONS = [name for name, preset in PRESETS.items() if not preset.lesson.challenge]
SOLUTIONS = {
    "challenge-lookup": {
        "models.Yours.width": 16,
        "models.Yours.layers": [{"kind": "attention"}],
        "training.learning_rate": 1e-2,
    },
    "challenge-reach": {"models.Yours.layers.1.dilation": 2},
    "challenge-longer": {"models.Yours.position": "shaw"},
    "challenge-rescue": {
        "models.Yours.residual": True,
        "training.learning_rate": 3e-3,
        **{f"models.Yours.layers.{index}.window": None for index in (0, 2, 4, 6)},
    },
    "challenge-scarce": {
        "models.Yours.position": "none",
        "models.Yours.readout": "max",
        "models.Yours.layers": [{"kind": "conv"}],
        "training.learning_rate": 1e-2,
    },
}


def failures(engine, experiment, goals=figure_goals):
    one_seed = edits.with_training(experiment, seeds=1)
    verdicts = train_and_assess(engine, one_seed, goals(one_seed))[0].verdicts
    assert verdicts
    return [(v.text, v.measured) for v in verdicts if v.status != "holds"]


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_is_sound_fits_a_projector_and_survives_saving(name):
    experiment = PRESETS[name]
    lesson = experiment.lesson

    def shown(text):
        return len(PLACEHOLDER.sub("55,178", text))

    assert lesson_problems(experiment) == screen_problems(experiment) == []
    assert experiment.title.endswith("?")
    assert 0 < len(experiment.description) <= 110
    assert max(len(entrant.model.name) for entrant in entrants(experiment)) <= 20
    assert max(shown(scene.text) for scene in lesson.scenes) <= 260
    assert max(shown(claim.text) for claim in lesson.claims) <= 140
    assert {i for scene in lesson.scenes for i in scene.claims} == set(range(len(lesson.claims)))
    assert 0 < lesson.seconds <= 30
    assert with_present_models(parse_experiment(to_toml(experiment))) == experiment


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_has_all_its_parts_and_opens_before_any_result(name):
    lesson = PRESETS[name].lesson
    assert 3 <= len(lesson.scenes) <= 13
    assert 2 <= len(lesson.tries) <= 3
    assert len(lesson.prediction.options) >= 3
    assert all((lesson.caveat, lesson.notes, lesson.paper))
    assert re.fullmatch(r"[^.]+\.", lesson.takeaway), "one sentence"
    assert all(scene.show for scene in lesson.scenes)
    assert lesson.prediction.answer is not None
    races = {each.variant: each.model for each in entrants(PRESETS[name])}
    trained = [x for x in lesson.scenes if not races.get(x.variant, races[""]).reads_own_files]
    assert all(len(scene.knobs) >= 2 for scene in trained)
    assert {scene.step for scene in lesson.scenes[: lesson.prediction.after]} == {0}
    texts = [item.text for item in lesson.scenes + lesson.claims]
    assert not re.search(r"\d%", " ".join(texts)), "a result must come from a figure"


def test_an_architecture_keeps_its_colour_from_lesson_to_lesson():
    by_name = {}
    for name in LESSONS:
        models = [as_built(PRESETS[name], model) for model in PRESETS[name].models]
        for model in models:
            first = by_name.setdefault((model.name, model.usual_colour), model.colour)
            assert model.colour == first, model.name
            if model.colour in ("orange", "green", "pink", "blue"):
                assert model.colour == model.usual_colour, (name, model.name)
        assert {m.usual_colour for m in models} - {"grey"} <= {m.colour for m in models}, name


def test_a_new_model_takes_its_architectures_colour_if_that_is_free():
    experiment = PRESETS["by-hand"]
    for name in ("CNN", "Transformer", "MLP"):
        experiment = edits.add_model(experiment, template(name))
    assert [model.colour for model in experiment.models] == ["blue", "green", "grey", "orange"]


@pytest.mark.parametrize("name", LESSONS)
def test_every_try_changes_the_setup_and_trains(engine, name):
    for attempt in PRESETS[name].lesson.tries:
        edited = edits.apply(PRESETS[name], attempt.set)
        is_only_looked_at = PRESETS[name].task.own_model and edited.study  # at something else
        assert setup_changed(PRESETS[name], edited) or is_only_looked_at, attempt.text
        trained = [each for each in entrants(edited) if not each.model.reads_own_files]  # absent
        histories = train_all(engine, [(entrant.runs[0], 2) for entrant in trained])
        assert not any(history.ending for history in histories), attempt.text


@pytest.mark.parametrize("name", [name for name in originals() if not name.startswith("puzzle-")])
def test_a_challenge_is_unsolved_as_given_and_can_be_solved(engine, name):
    given = PRESETS[name]
    assert failures(engine, experiment_to_grade(given, originals()))
    assert (
        failures(engine, experiment_to_grade(edits.apply(given, SOLUTIONS[name]), originals()))
        == []
    )
