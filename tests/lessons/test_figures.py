"""Measures that need real runs, on models for which the answer is known beforehand."""

import pytest

from explorer.files.experiments import parse_experiment
from explorer.lessons.figures import MEASURE_EXPLANATIONS
from explorer.lessons.readings import Reading
from explorer.lessons.trial import all_goals, train_and_assess
from explorer.spec import edits
from explorer.spec.lesson import Figure
from tests.lessons.samples import taught


@pytest.fixture
def measure(engine, lesson):
    def measured(figures, **edit):
        figures = {name: Figure(**figure) for name, figure in figures.items()}
        experiment = taught(edits.apply(lesson, edit), figures=figures, claims=[])
        found = train_and_assess(engine, experiment, all_goals(experiment))[0].figures
        return {n: f.least.mean() if isinstance(f, Reading) else f for n, f in found.items()}

    return measured


def test_influence_follows_what_a_layer_can_see(measure):
    found = measure(
        {
            f"{model} {kind}": {"model": model, "measure": f"{kind}_influence"}
            for model in ("Near", "Alone")
            for kind in ("source", "future", "order")
        }
    )
    assert found.pop("Near source") > 0.9
    assert found.pop("Near order") > 0.9
    assert max(found.values()) < 1e-5
    both_ways = {"models.Near.layers.0": {"kind": "conv", "kernel": 3}}
    assert measure({"it": {"measure": "future_influence", "step": 0}}, **both_ways)["it"] > 0.01


def test_sinusoids_know_a_pictures_neighbours_and_random_vectors_do_not(engine):
    experiment = parse_experiment("""
        task.kind = "shapes"
        training = { steps = 0, seeds = 1 }
        models = [
          { name = "Waves", position = "sinusoidal", patch = 2, layers = [] },
          { name = "Random", position = "learned", patch = 2, layers = [] },
        ]
        lesson.figures.waves = { measure = "neighbour_share", model = "Waves" }
        lesson.figures.random = { measure = "neighbour_share", model = "Random" }
    """)
    found = train_and_assess(engine, experiment, all_goals(experiment))[0].figures
    assert found["waves"].least.mean() == 1
    assert found["random"].least.mean() < 0.2


def test_the_input_gradient_ends_at_the_reach(measure):
    found = measure({str(d): {"measure": "input_gradient", "distance": d} for d in (0, 1, 2, 6)})
    assert (found["0"], found["2"]) == (1, 0)
    assert found["1"] > 0.1
    assert "No input lies 6 positions" in str(found["6"])


def test_a_variant_and_a_test_set_are_read_from_their_own_runs(measure):
    found = measure(
        {
            "main": {"variant": "Main"},
            "further": {"variant": "Further"},
            "longer": {"test": "Longer"},
            "new": {"measure": "new:Longer"},
        }
    )
    assert found.pop("further") < 0.4
    assert min(found.values()) > 0.99


def test_every_measure_gives_a_number_for_a_model_that_has_it(measure):
    figures = {
        name: {"measure": name, "test": "Longer" * (name != "accuracy"), "step": 5}
        for name in MEASURE_EXPLANATIONS
    }
    for name in ("role_weight", "role_count", "others_silenced"):
        figures[name]["role"] = "previous token"
    for name in ("probability", "lens", "patched"):
        figures[name] |= {"example": "0 1 2 3 0 1", "second": "1 1 2 3 0 1", "layer": "layers.0"}
    for name in ("loss_drop", "moved", "nudge_difference"):
        figures[name]["example"] = "0 1 2 3 0 1"
    found = measure(figures, **{"models.Near.layers.0": {"kind": "attention"}})
    missing = {name for name, value in found.items() if isinstance(value, Exception)}
    of_texts = {"character_loss", "singles_loss", "pairs_loss", "triples_loss", "token_size"}
    of_texts |= {"variety", "copied", "garbled", "ends_in"}
    of_others = {"forced", "generated", "final", "wave_share", "neighbour_share"}
    of_others |= {"cache_difference"}
    of_others |= {"reward", "preferred", "drift", "old_loss", "old_accuracy"}  # of tuned models
    of_pictures = {"least_reach", "most_reach"}
    assert (
        missing == of_others | of_texts | of_pictures
    )  # of other tasks, of decoders and of causal models
    assert found["attention_layers"] == found["can_run"] == 1
    assert found["chance"] == 0.25


@pytest.mark.parametrize(
    ("layer", "kept", "each"),
    [
        ({"kind": "attention", "causal": True}, 2 * 8 * 100, 2 * 8),
        ({"kind": "attention", "causal": True, "kv_heads": 1}, 8 * 100, 8),
        ({"kind": "attention", "causal": True, "window": 3}, 2 * 8 * 3, 0),
        ({"kind": "ssm", "state": 5}, 8 * 5, 0),
    ],
)
def test_what_a_cache_keeps_and_that_it_changes_nothing(measure, layer, kept, each):
    sized = {"length": 100, "width": 8}
    figures = {name: {"measure": name, **sized} for name in ("kept", "kept_per_token")}
    figures["difference"] = {"measure": "cache_difference", "step": 5}
    found = measure(figures, **{"models.Near.layers.0": layer})
    assert found == pytest.approx({"kept": kept, "kept_per_token": each, "difference": 0}, abs=1e-4)
