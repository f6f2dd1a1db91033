import pickle
from xml.etree import ElementTree

import numpy as np
import pytest

import explorer

ODD = "<b>&$x$"
RACE = {
    "task": {"kind": "reverse", "length": 4, "symbols": 4},
    "training": {"steps": 12, "seeds": 2},
    "variants": [{"name": "Long", "task": {"length": 6}}],
    "models": [
        {"name": ODD, "position": "learned", "layers": [{"kind": "attention"}]},
        {"name": "Wild", "layers": [{"kind": "mlp"}], "training": {"learning_rate": 1e20}},
    ],
}


@pytest.fixture(scope="module")
def results():
    return explorer.train(RACE, workers=1)


def words(svg):
    return " ".join(" ".join(ElementTree.fromstring(svg).itertext()).split())


def test_results_show_each_races_mean_score_and_what_diverged(results):
    said = words(results._repr_svg_())
    for variant in ("Main", "Long"):
        mean = np.mean([results.run(ODD, seed, variant).accuracy for seed in (0, 1)])
        assert f"{variant}: Held-out accuracy" in said
        assert f"{ODD} {mean:.0%}" in said
    assert "chance" in said
    assert "means of 2 seeds" in said
    assert "Wild: ended" in said
    assert "Wild, seed 0, diverged at step" in said
    assert "Main" not in words(results.figure(variant="Long").svg())


def test_every_measure_of_a_run_is_drawn_with_its_last_value(results):
    run = results.run(ODD, seed=1)
    for measure in ("loss", "gradient", "gradient:layers.0"):
        for against in ("steps", "multiply-adds", "seconds"):
            said = words(run.figure(measure, against=against, log=True).svg())
            assert f"{ODD}: {run.curve(measure)[1][-1]:.3g}" in said
    assert all(f"{ODD}, seed 1, step 12" in words(run.figure(x).svg()) for x in run.measures)


def test_a_silenced_run_says_that_its_curve_is_that_of_its_training(results):
    silenced = results.run(ODD).silenced({"layers.0": [0]})
    said = words(silenced._repr_svg_())
    assert "before its heads were changed" in said
    assert f"{silenced.accuracy:.1%}" in said


def test_an_experiment_shows_its_example_and_its_models_sizes(results):
    said = words(results.experiment.figure("Long").svg())
    run = results.run(ODD, variant="Long")
    assert f"{run.parameters:,} parameters" in said
    assert all(each in said for each in (ODD, "Attention", "right answer", "the race “Long”"))


@pytest.mark.parametrize("lesson", ["cup", "translate", "word-order", "fixed-memory", "gpt2"])
def test_no_word_of_an_experiments_figure_is_cut(lesson):
    drawing, _ = explorer.load(lesson).figure()._laid_out()
    assert drawing.texts
    assert not [text.text for text in drawing.texts if text.cut]


def test_the_suffix_chooses_what_is_saved(results, tmp_path):
    for each in (results, results.experiment, results.runs[0]):
        each.save(tmp_path / "figure.SVG")
        assert (tmp_path / "figure.SVG").read_text(encoding="utf-8") == each.figure().svg()
    with pytest.raises(explorer.BadInputError, match=r"must end in \.attx, \.svg, \.pdf or \.png"):
        results.save(tmp_path / "figure.gif")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"measure": "los"}, 'Did you mean "loss"'),
        ({"measure": ["loss"]}, "one measure"),
        ({"variant": "long"}, 'Did you mean "Long"'),
        ({"variant": 1}, "name of one race"),
        ({"against": "flops"}, '"multiply-adds"'),
        ({"log": "y"}, "True or False"),
    ],
)
def test_a_wrong_option_says_what_would_work(results, options, message):
    with pytest.raises(explorer.BadInputError, match=message):
        results.figure(**options)


def test_results_that_have_been_used_can_be_pickled(results):
    answer = results.run(ODD).predict("0 1 2 3")
    again = pickle.loads(pickle.dumps(results))
    assert again.run(ODD).predict("0 1 2 3") == answer
    assert again.csv() == results.csv()
