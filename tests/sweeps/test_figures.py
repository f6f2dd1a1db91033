"""What a sweep's maps and chart make of given results."""

import math

import numpy as np
import pytest

from explorer.analysis.history import Ending, History
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.figures.sweep_page import SweepPage
from explorer.figures.sweeps import SweepFigure
from explorer.sweeps import measures
from explorer.sweeps.axis import Axis
from explorer.sweeps.report import cautions, run_entries, summary_rows
from explorer.sweeps.sweep import Sweep
from explorer.tasks.baselines import baselines

RATES = Axis("training.learning_rate", (0.001, 0.01, 0.1))


def filled(experiment, axes, measured):
    """`measured` gives a job's last measurement, or None if it diverges."""
    sweep = Sweep(experiment, axes)
    for job in sweep.jobs():
        last = measured(job)
        ending = None if last else Ending("diverged", 1, "The loss rose.")
        sweep.finish(job, job.outcome(History(job, {job.steps: last or {}}, ending=ending)))
    return sweep


def test_guessing_looks_the_same_on_an_easy_task_and_a_hard_one(experiment):
    def halfway_or_guessing(job):
        found, learned = baselines(job.task), 0.5 * (job.model.name == "Loop")
        accuracy = found.best_guess + learned * (1 - found.best_guess)
        return {"accuracy": accuracy, "loss": -(1 - learned) * math.log(found.chance)}

    sweep = filled(experiment, [Axis("task.kind", ("parity", "sort"))], halfway_or_guessing)
    for name, level in (("accuracy", "best guess"), ("loss", "chance")):
        (shown,) = SweepFigure(sweep, name).maps()
        picture = shown.picture
        assert (picture.rows[2], picture.ends[0]) == (level, level)
        assert picture.values[1].tolist() == pytest.approx(picture.values[2])
        assert picture.texts[2][0] != picture.texts[2][1]
        assert picture.shades == pytest.approx(np.array([[0.5, 0.5], [0, 0], [0, 0]]))


def test_the_strongest_shade_is_the_best_on_one_scale_for_all_maps(experiment):
    def measured(job):
        size = job.training.learning_rate * (100 if job.model.name == "Loop" else 1)
        return {"loss": size, "gradient": size, "reward": size - 5}

    sweep = filled(experiment, [Axis("training.batch", (4, 8)), RATES], measured)
    shades = {
        name: np.array([each.picture.shades[0] for each in SweepFigure(sweep, name).maps()])
        for name in ("loss", "gradient", "reward")
    }
    assert shades["gradient"] == pytest.approx(np.array([[0.5, 0.75, 1], [0, 0.25, 0.5]]))
    assert shades["loss"] == pytest.approx(1 - shades["gradient"])
    assert (shades["reward"][0, 2], shades["reward"][1, 0]) == (1, 0)
    assert SweepFigure(sweep, "loss").maps()[0].picture.ends == ("10", "0.001")
    assert "Lower is better." in SweepFigure(sweep, "loss").notes()


def test_a_cell_gives_its_seeds_range_or_says_that_some_are_missing(experiment):
    def measured(job):
        diverges = job.training.learning_rate > (0.005 if job.seed else 0.05)
        return None if diverges else {"loss": 1.0 + job.seed, "seconds": 3.0}

    sweep = filled(experiment, [RATES], measured)
    figure = SweepFigure(sweep, "loss")
    assert figure.maps()[0].picture.texts[0] == ["1.5\n1–2", "1\n1 of 2", "diverged"]
    curve = figure.chart().series[0].curve
    assert [x.tolist() for x in (curve.low, curve.mean, curve.high)] == [[1, 1], [1.5, 1], [2, 1]]
    assert measures.measures_of(sweep)[-3:] == ["loss", "parameters", "seconds"]
    solving = SweepFigure(sweep, "steps_to_solve").maps()[0].picture
    assert (solving.texts[0][0], solving.missing) == ("never", "never solved, or no result")


def test_many_values_are_drawn_in_order_on_an_axis_of_numbers(experiment):
    axis = Axis("training.batch", tuple(range(12, 0, -1)))
    sweep = filled(experiment, [axis], lambda job: {"loss": job.training.batch / 2})
    plot = SweepFigure(sweep, "loss").chart()
    assert not plot.x_names
    assert plot.series[0].curve.x.tolist() == (2 * plot.series[0].curve.mean).tolist()
    assert plot.series[0].curve.x.tolist() == list(range(1, 13))


def test_another_kind_of_task_gets_fitted_models_and_none_of_the_old_ones_variants(experiment):
    varied = experiment.but(variants=[{"name": "Long", "task": {"length": 6}}])
    kinds = Axis("task.kind", ("reverse", "dates"))
    sweep = filled(varied, [kinds], lambda job: {"loss": 1.0})
    assert [len(cell.results) for cell in sweep.cells] == [4, 2]
    assert all(model.decoder for model in sweep.cells[1].experiment.models)
    assert SweepFigure(sweep, "loss").maps()[0].picture.texts[2] == ["1", "–"]
    assert len(cautions(sweep)) == 2


def test_a_setting_that_every_model_overrides_is_pointed_out(experiment):
    models = [model.but(training={"learning_rate": 0.02}) for model in experiment.models]
    sweep = filled(experiment.but(models=models), [RATES], lambda job: {"loss": 1.0})
    assert cautions(sweep)[0].startswith("training.learning_rate changes no run")
    page = SweepPage(SweepFigure(sweep, "loss"), has_chart=True, has_maps=True)
    page.draw(Drawing(), Rect(0, 0, *page.size))
    (caution,) = cautions(Sweep(experiment.but(models=[models[0], experiment.models[1]]), [RATES]))
    assert caution.startswith("Loop has its own training.learning_rate, 0.02")


@pytest.mark.parametrize(
    ("variant", "axis", "own"),
    [
        ({"task": {"kind": "sort"}}, Axis("task.kind", ("reverse", "sort")), []),
        ({"task": {"kind": "sort"}}, Axis("task.kind", ("reverse", "parity")), ["sort"]),
        ({"task": {"kind": "lookup"}}, Axis("task.length", (4, 6)), [None]),
        ({"task": {"length": 6, "symbols": 5}}, Axis("task.length", (4, 6)), [6]),
        ({"training": {"learning_rate": 0.02}}, RATES, [0.02]),
    ],
)
def test_a_result_stands_only_under_the_value_that_it_was_trained_with(
    experiment, variant, axis, own
):
    varied = experiment.but(variants=[{"name": "Other", **variant}])
    sweep = filled(varied, [axis], lambda job: {"loss": 1.0})
    table, name = axis.path.split(".")
    for row in summary_rows(sweep):
        assert row.labels[axis.path] == getattr(getattr(row.entrant, table), name, "none")
    runs = [
        x
        for x in run_entries(sweep)
        if (x["model"], x["variant"], x["seed"]) == ("Loop", "Other", 0)
    ]
    assert [x["settings"][axis.path] for x in runs] == own
    assert sweep.finished
    figure = SweepFigure(sweep, "loss")
    picture = figure.maps()[0].picture
    for label, values in zip(picture.rows, picture.values, strict=True):
        if label == "Loop (Other)":
            assert np.isfinite(values).tolist() == [x in own for x in axis.values]
    assert any(note.startswith("Each of Loop (Other)") for note in figure.notes())


def test_a_model_whose_start_has_the_swept_value_stays_and_says_so(experiment):
    tuned = {"name": "Tuned", "start": {"model": "Loop"}, "training": {"learning_rate": 0.02}}
    sweep = Sweep(experiment.but(models=[experiment.models[0], tuned]), [RATES])
    assert all(cell.result("Tuned") for cell in sweep.cells)
    for said in (cautions(sweep)[0], summary_rows(sweep)[1].note):
        assert said.endswith("learning_rate, 0.02. The swept value is that of its start.")


def test_a_slight_difference_gets_a_slight_shade(experiment):
    def measured(job):
        return dict.fromkeys(("loss", "old_loss", "reward"), 1 + job.training.learning_rate / 10)

    sweep = filled(experiment, [RATES], measured)
    for name in ("loss", "old_loss", "reward"):
        assert 0 < np.ptp(SweepFigure(sweep, name).maps()[0].picture.shades) < 0.02


def test_a_text_that_is_cut_in_several_ways_is_compared_by_its_characters(experiment):
    text = experiment.but(
        task={"kind": "text", "corpus": "stories"}, models=[{"layers": [{"kind": "gru"}]}]
    )
    measured = {"accuracy": 0.5, "loss": 2.0, "character_loss": 1.0}
    sweep = filled(text, [Axis("task.tokens", ("characters", "words"))], lambda job: measured)
    assert measures.measures_of(sweep)[0] == "character_loss"
    assert "The tokens differ" in " ".join(SweepFigure(sweep, "loss").notes())


def test_a_sweep_without_a_result_yet_is_drawn(experiment):
    sweep = Sweep(experiment, [RATES])
    for name in measures.measures_of(sweep):
        page = SweepPage(SweepFigure(sweep, name), has_chart=True, has_maps=True)
        page.draw(drawing := Drawing(), Rect(0, 0, *page.size))
        assert "No results yet." in [mark.text for mark in drawing.texts]
