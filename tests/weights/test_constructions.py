"""Starts whose layers and weights are worked out from the sizes of look-up."""

from itertools import permutations, product
from pathlib import Path

import numpy as np
import pytest
import torch

from explorer.analysis import constructed
from explorer.analysis.plan import checked
from explorer.analysis.starts import snapshot_layout
from explorer.export.script import script_of
from explorer.files.recording import load_recording
from explorer.layers.context import Context
from explorer.session.knobs import knob_setting
from explorer.spec import edits
from explorer.spec.constructions import LookupSizes
from explorer.spec.experiment import read_experiment
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants
from explorer.training.run import Run, train_run
from tests.export.test_script import imported
from tests.weights.families import record

BUILT = [{"name": name, "start": {"constructed": name}} for name in ("dense", "attention")]
TWINS = [{"name": f"{x['name']} twin", "start": x["start"] | {"random": True}} for x in BUILT]


def race(pairs=3, keys=4, symbols=2, models=(*BUILT, *TWINS), **more):
    task = {"kind": "lookup", "pairs": pairs, "keys": keys, "symbols": symbols}
    given = {"task": task, "training": {"steps": 5, "seeds": 2}, "models": list(models)}
    return checked(read_experiment(given | more))


def first_network(spec):
    return Run(spec, train_run(spec, 0).checkpoints[0]).network


def first_weights(spec):
    return snapshot_layout(spec).named(train_run(spec, 0).snapshots[0])


def every_input(pairs, keys, symbols):
    """With its answers, by a dictionary. A letter may be asked for several times."""
    for letters in permutations(range(keys), pairs):
        for numbers in product(range(symbols), repeat=pairs):
            known = dict(zip(letters, numbers, strict=True))
            for asked in product(letters, repeat=pairs):
                yield [*known.items(), *((x, symbols) for x in asked)], [known[x] for x in asked]


@pytest.mark.parametrize("sizes", [(1, 6, 4), (2, 5, 3), (3, 3, 4), (3, 4, 2)])
def test_both_constructions_answer_every_input_and_are_sure(sizes):
    tokens, answers = map(torch.tensor, zip(*every_input(*sizes), strict=True))
    for entrant in entrants(race(*sizes, models=BUILT)):
        network = first_network(entrant.runs[0])
        with torch.no_grad():
            odds = network(tokens)[:, sizes[0] :].softmax(dim=-1)
        assert odds.gather(2, answers[:, :, None]).min() > 0.99, entrant.model.name


@pytest.mark.parametrize(("sizes", "models"), [((6, 9, 7), BUILT), ((60, 200, 50), BUILT[1:])])
def test_they_are_right_at_larger_sizes_too(sizes, models):
    for entrant in entrants(race(*sizes, models=models)):
        assert train_run(entrant.runs[0], 0).measurements[0]["accuracy"] == 1


def test_the_dense_one_and_its_twin_grow_with_each_race_and_attention_does_not():
    experiment = race(variants=[{"name": "More", "task": {"pairs": 4}}])
    layers = {(x.variant, x.model.name): x.model.layers for x in entrants(experiment)}
    assert [layers[race, "dense"][0].hidden for race in ("", "More")] == [72, 128]
    assert layers["More", "dense twin"] == layers["More", "dense"]
    assert layers["More", "attention"] == layers["", "attention"]


def test_a_twin_is_the_run_of_a_plain_model_with_those_layers():
    plain = {"width": 7, "norm": "none", "layers": [{"kind": "dense", "hidden": 72}]}
    built, twin, same = (x.runs[1] for x in entrants(race(models=[BUILT[0], TWINS[0], plain])))
    assert built.key != twin.key == same.key
    assert np.array_equal(train_run(twin, 5).snapshots[5], train_run(same, 5).snapshots[5])


def test_a_model_that_starts_from_a_construction_gets_the_layers_of_that_race():
    heir = {"name": "Heir", "start": {"model": "dense"}}
    experiment = race(models=[BUILT[0], heir], variants=[{"name": "More", "task": {"pairs": 4}}])
    assert [x.model.layers[0].hidden for x in entrants(experiment)] == [72, 72, 128, 128]


def test_a_model_can_stay_out_of_the_variants_and_still_be_started_from():
    heir = {"name": "Heir", "start": {"model": "dense"}, "training": {"steps": 0}}
    models = [BUILT[0] | {"only_in": "Main"}, heir]
    experiment = race(models=models, variants=[{"name": "More", "task": {"pairs": 4}}])
    racing = [(x.variant, x.model.name) for x in entrants(experiment)]
    assert racing == [("", "dense"), ("", "Heir"), ("More", "Heir")]
    record("race.attx", experiment)
    recorded = {
        history.spec.key: history for history in load_recording(Path("race.attx")).histories
    }
    assert recorded[entrants(experiment)[-1].runs[0].key].measurements[0]["accuracy"] == 1


@pytest.mark.parametrize("index", range(4))
def test_a_script_starts_where_the_run_does(index):
    spec = entrants(race())[index].runs[1]
    text = script_of(spec, 0, train_run(spec, 0).snapshots[0])
    for name, tensor in imported(text).train(0).state_dict().items():
        assert np.array_equal(tensor.numpy(), first_weights(spec)[name]), name


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"task": {"kind": "reverse"}}, 'only look-up has constructed weights.*"reverse"'),
        ({"variants": [{"name": "V", "task": {"kind": "sort"}}]}, 'in "V", only look-up'),
        ({"pairs": 12, "keys": 16, "symbols": 4}, "9,216 units, and the limit is 8,192"),
        ({"keys": 1000, "symbols": 30, "models": BUILT[1:]}, "width of 1,031"),
        ({"task": {"kind": "lookup", "min_length": 2}}, "same number of pairs"),
        ({"models": [BUILT[0] | {"layers": [{"kind": "mlp"}]}]}, "brings its own layers"),
        ({"models": [BUILT[0] | {"width": 64}]}, "width comes with the start"),
        ({"models": [{"start": {"constructed": "dense", "model": "A"}}]}, "or another one"),
        ({"models": [{"start": {"model": "A", "random": True}}]}, "only a constructed start"),
    ],
)
def test_what_cannot_be_constructed_is_refused(changes, said):
    with pytest.raises(BadInputError, match=said):
        race(**changes)


@pytest.mark.parametrize(("keys", "symbols", "most"), [(8, 5, 8), (0, 10, 7), (0, 2, 16)])
def test_the_knob_for_pairs_ends_at_the_last_size_that_works(keys, symbols, most):
    experiment = race(keys=keys, symbols=symbols, models=BUILT[:1])
    assert knob_setting(experiment, ("task", "pairs")).display.slider == (1, most)
    checked(edits.apply(experiment, {"task.pairs": most}))
    with pytest.raises(BadInputError):
        checked(edits.apply(experiment, {"task.pairs": most + 1}))


def test_what_the_panes_read_from_the_weights_is_what_the_networks_compute():
    dense, attention, dense_twin, twin = (each.runs[0] for each in entrants(race()))
    sizes, tokens = (
        LookupSizes.of(dense.task),
        np.array([[2, 1], [0, 0], [3, 1], [0, 2], [3, 2], [2, 2]]),
    )
    for spec in (dense_twin, dense):
        shown = {}
        first_network(spec)(torch.tensor(tokens[None]), context=Context(tensors=shown))
        activity = constructed.unit_activity(first_weights(spec), sizes, tokens)
        assert activity.ravel() == pytest.approx(shown["layers.0.hidden"][0].tolist(), abs=1e-5)
    assert np.argwhere(activity).tolist() == [[0, 1, 0, 0], [1, 2, 3, 1], [2, 0, 2, 1]]
    last = int(np.flatnonzero(activity)[-1])
    assert constructed.unit_vote(first_weights(dense), sizes, last) == (5, 1)

    for table in (constructed.match_table, constructed.copy_table):
        built, random = (table(first_weights(spec), sizes) for spec in (attention, twin))
        assert built == pytest.approx(np.eye(len(built)), abs=1e-3)
        assert random.diagonal().mean() < 0.8
