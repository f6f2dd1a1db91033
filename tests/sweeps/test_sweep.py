import pytest

from explorer.analysis.history import History
from explorer.engine.engine import Engine
from explorer.engine.messages import Goal
from explorer.files.experiments import parse_experiment, to_toml
from explorer.spec.edits import with_training
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants
from explorer.spec.task import TASKS
from explorer.sweeps.atlas import atlas, race_with_model
from explorer.sweeps.axis import Axis, parse_axis, with_settings
from explorer.sweeps.cache import Cache
from explorer.sweeps.sweep import Sweep
from explorer.training.run import train_run


@pytest.fixture(scope="module")
def engine():
    with Engine(1) as engine:
        yield engine


def drive(sweep, engine, beside=(), until=None):
    while wanted := sweep.advance(engine):
        assert len(wanted) <= 2
        engine.want([*wanted, *beside])
        if until and sweep.done >= until:
            return
        engine.wait(0.25)
        engine.poll()
    assert sweep.finished


def test_each_cell_has_the_numbers_of_its_own_race(experiment, engine):
    sweep = Sweep(experiment, [Axis("task.length", (3, 4)), Axis("training.steps", (4, 10))])
    paused = entrants(experiment)[0].runs[0]  # the window's own run is in the sweep too
    drive(sweep, engine, beside=[(paused, Goal(0))])
    assert list(engine.history(paused).measurements) == [0]
    assert [tuple(cell.settings.values()) for cell in sweep.cells] == [
        *((3, 4), (3, 10), (4, 4), (4, 10))
    ]
    assert sweep.done == 16
    for cell in sweep.cells:
        for result, entrant in zip(cell.results, entrants(cell.experiment), strict=True):
            last = [train_run(s, entrant.steps).measurements[entrant.steps] for s in entrant.runs]
            assert result.values("accuracy") == [measured["accuracy"] for measured in last]
            assert [o.loss for o in result.outcomes] == [measured["loss"] for measured in last]
            for name in last[0].keys() - {"seconds"}:
                assert result.values(name) == [measured[name] for measured in last]


def test_an_interrupted_sweep_resumes(experiment, engine, tmp_path):
    axes = [Axis("task.length", (5, 6))]
    first = Sweep(experiment, axes, Cache(tmp_path))
    drive(first, engine, until=3)
    second = Sweep(experiment, axes, Cache(tmp_path))
    assert 3 <= second.done == second.cached == first.done < first.total
    drive(second, engine)
    renamed = with_settings(experiment, {"models.Loop.name": "Ring"})
    third = Sweep(renamed, axes, Cache(tmp_path))
    assert third.advance(engine) == []
    assert third.cells[1].results[0].values("accuracy") == second.cells[1].results[0].values(
        "accuracy"
    )
    assert third.cells[1].results[0].outcomes[0].model == "Ring"


def test_a_refused_diverged_or_failed_run_spoils_only_its_cell(experiment, engine):
    sweep = Sweep(experiment, [Axis("models.Loop.training.learning_rate", (-1.0, 1e20, 0.01))])
    assert (len(sweep.jobs()), sweep.total) == (6, 8)  # the other model trains once for both
    drive(sweep, engine)
    refused, wild, good = sweep.cells
    assert refused.experiment is None
    assert "must be at least" in refused.error
    assert [o.status for o in wild.results[0].outcomes] == ["diverged"] * 2
    assert (wild.results[0].values("accuracy"), len(wild.results[1].values("accuracy"))) == ([], 2)
    assert (good.error, [len(result.values("accuracy")) for result in good.results]) == ("", [2, 2])

    sweep = Sweep(experiment, [Axis("task.length", (3, 4))])
    job = sweep.jobs()[0]
    sweep.finish(job, job.failure("Out of memory."))
    assert [cell.error for cell in sweep.cells] == [
        *("Loop, seed 0, failed at step 0. Out of memory.", "")
    ]


def test_a_model_that_can_read_the_next_token_is_judged_by_what_it_generates(experiment):
    sweep = Sweep(with_training(experiment, seeds=1), [Axis("task.kind", ("copy", "sort"))])
    measured = {
        0: {"loss": 2.0, "accuracy": 0.1, "generated": 0.1},
        3: {"loss": 0.0, "accuracy": 1.0, "generated": 1.0},  # not a stop
        5: {"loss": 0.0, "accuracy": 1.0, "generated": 0.2},
        10: {"loss": 0.0, "accuracy": 1.0, "generated": 0.3},
    }
    for job in sweep.jobs():
        sweep.finish(job, job.outcome(History(job, measured)))
    copy, sort = (cell.results[1] for cell in sweep.cells)
    assert (copy.values("accuracy"), copy.values("steps_to_solve")) == ([0.3], [])
    assert (sort.values("accuracy"), sort.values("steps_to_solve")) == ([1.0], [5])


@pytest.mark.parametrize(
    ("axes", "message"),
    [
        ([], "one or two"),
        ([Axis("task.length", (3,))] * 2, "varied twice"),
        ([Axis("task.length", ())], "0 cells"),
        ([Axis("task.length", tuple(range(2, 300)))], "298 cells"),
    ],
)
def test_a_grid_that_makes_no_sense_is_refused(experiment, axes, message):
    with pytest.raises(BadInputError, match=message):
        Sweep(experiment, axes)


def test_every_architecture_of_the_atlas_can_take_every_task():
    sweep = Sweep(*atlas())
    assert {cell.experiment.task.kind for cell in sweep.cells} == TASKS.keys() - {
        "table",
        "text",
        "dates",
        "shapes",
        "twins",
        "pictures",
        "pretrained",
    }
    assert len(sweep.jobs()) == 12 * len(sweep.cells)


@pytest.mark.parametrize("name", ["Dense", "Encoder-decoder", "Linear attention", "Hybrid"])
def test_any_model_of_the_atlas_can_be_varied_and_opened_in_a_race(name):
    everything = atlas()[0]
    (cell,) = Sweep(everything, [parse_axis(everything, f"models.{name}.width=16")]).cells
    race = race_with_model(cell.experiment, everything.index_of(name))
    assert race.models[race.index_of(name)].width == 16
    assert len({model.colour for model in race.models}) == 8
    assert parse_experiment(to_toml(race)) == race
