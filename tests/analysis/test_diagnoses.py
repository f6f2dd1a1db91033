"""Each diagnosis fires on a run built to have that fault, and its remedy helps."""

import numpy as np
import pytest

from explorer.analysis.curves import values_at
from explorer.analysis.diagnoses import diagnose
from explorer.analysis.plan import checked
from explorer.analysis.questions import InputGradient
from explorer.files.presets import presets
from explorer.session.compound_edits import with_remedy
from explorer.spec import edits
from explorer.spec.experiment import read_experiment
from explorer.spec.run import entrants
from explorer.spec.templates import TEMPLATES, template
from explorer.training import probes
from explorer.training.loaded_model import LoadedModel
from explorer.training.run import train_run

ATTENTION, MLP = {"kind": "attention"}, {"kind": "mlp"}
LOOKUP, REVERSE = {"kind": "lookup"}, {"kind": "reverse", "length": 8}
SHAPES, TWINS, CONV = {"kind": "shapes"}, {"kind": "twins"}, {"kind": "conv"}
CORNER = SHAPES | {"place": "top_left"}


def experiment(task, model, **training):
    data = {"task": task, "models": [model], "training": {"seeds": 1, "steps": 120} | training}
    return checked(read_experiment(data))


def trained(experiment):
    """The last race's only model, with a history for each seed."""
    entrant = entrants(experiment)[-1]
    return entrant, [train_run(run, entrant.steps, snapshots=True) for run in entrant.runs]


def diagnosed(entrant, histories, step, *, finished):
    weights, loaded = histories[0].snapshots.get(step), LoadedModel(histories[0].spec)
    norms = None if weights is None else probes.answer(loaded, step, weights, InputGradient())
    return diagnose(histories, entrant.model, step, norms, finished=finished)


def diagnoses(experiment, at=None):
    """Those that are given during training: at its last step, or at each of the steps `at`."""
    entrant, histories = trained(experiment)
    steps = at or [entrant.steps]
    return [x for step in steps for x in diagnosed(entrant, histories, step, finished=False)]


def outcome(experiment):
    """The held-out accuracy at the end, and the diagnoses there."""
    entrant, histories = trained(experiment)
    accuracy = np.mean(values_at(histories, "accuracy", entrant.steps) or [0])
    return accuracy, diagnosed(entrant, histories, entrant.steps, finished=True)


def fault(title, remedy, task, layers, model=None, **training):
    """A small race that has the fault, with the beginning of the remedy that it should get."""
    model = {"width": 16, "layers": layers} | (model or {})
    race = experiment(task, model, **{"learning_rate": 1e-2, "steps": 100} | training)
    return pytest.param(title, remedy, race, id=f"{title}: {remedy}")


def attention(**settings):
    return ATTENTION | settings


PLACED, CAUSAL_CONV = {"position": "learned"}, {"kind": "conv", "causal": True}
PAIRS, SHIFT = LOOKUP | {"pairs": 4}, {"kind": "shift", "length": 10, "distance": 4}
SHORT, DENSE, GRU = REVERSE | {"length": 6}, {"kind": "dense"}, {"kind": "gru"}
SUM = {"kind": "rule", "length": 6, "symbols": 5, "rule": "(x[i] + x[n-1-i]) % 5"}
NEIGHBOURS = SUM | {"rule": "(x[i-1] + x[i-2]) % 5"}
TABLE = "".join(f"{n:03},{'low' if n < 500 else 'high'}\n" for n in range(1000))
OUT_OF_REACH, ONE_STATE = "Answer out of reach", "One state must hold everything"
FAULTS = [
    fault("Diverged", "Clip", SHIFT, [DENSE], optimiser="sgd", learning_rate=1e6),
    fault(
        "Exploding gradient",
        "Add norms",
        LOOKUP,
        [ATTENTION, MLP] * 3,
        {"norm": "none", "width": 32},
        learning_rate=0.06,
        steps=30,
    ),
    fault(
        "Vanishing gradient", "Add attention", {"kind": "first", "length": 40}, [{"kind": "rnn"}]
    ),
    fault("Saturated softmax", "Scale", PAIRS, [attention(score="dot", heads=1, temperature=0.01)]),
    fault("Memorising", "Train on endless", SHORT | {"examples": 32}, [DENSE]),
    fault("Cannot see order", "Add learned positions", SHORT, [ATTENTION]),
    fault("No positions", "Add learned positions", SHIFT, [attention(causal=True)]),
    fault("No positions", "Add learned positions", SHIFT, [attention(window=6)]),
    fault(
        "Knows distances, not places", "Use learned", REVERSE, [ATTENTION], {"position": "rotary"}
    ),
    fault("No mixing between tokens", "Add attention", SHORT, [MLP]),
    fault("No mixing between tokens", "Widen the window", PAIRS, [attention(window=0)]),
    fault("No mixing between tokens", "Add attention", {"kind": "table", "contents": TABLE}, [MLP]),
    fault(OUT_OF_REACH, "Widen the window to 4", SHIFT, [attention(window=2)], PLACED),
    fault(OUT_OF_REACH, "Widen the window to 4, and add positions", SHIFT, [attention(window=2)]),
    fault(OUT_OF_REACH, "Widen the window to all", PAIRS, [attention(window=2)]),
    fault(OUT_OF_REACH, "Set the dilation to 2", SHIFT, [CAUSAL_CONV]),
    fault(OUT_OF_REACH, "Widen the kernel to 3", NEIGHBOURS, [CAUSAL_CONV | {"kernel": 2}, MLP]),
    fault(OUT_OF_REACH, "Turn Causal off", SHORT, [attention(causal=True)], PLACED),
    fault(OUT_OF_REACH, "Read in both", SUM | {"rule": "x[i+1]"}, [GRU]),
    fault(OUT_OF_REACH, "Read out the max", {"kind": "motif", "length": 12}, [{"kind": "conv"}]),
    fault("Window too narrow", "Widen the window", PAIRS, [attention(window=3)] * 3),
    fault("Mixes all inputs alike", "Add attention", PAIRS, [DENSE]),
    fault("Mixes all inputs alike", "Add attention", PAIRS, [{"kind": "conv", "kernel": 15}]),
    fault("Reads no keys", "Use dot products", PAIRS, [attention(score="location")]),
    fault(ONE_STATE, "Add attention", PAIRS, [GRU]),
    fault(
        ONE_STATE,
        "Add cross-attention",
        REVERSE,
        [GRU],
        {"decoder": [GRU], "residual": False, "width": 32},
        steps=250,
        clip=1,
    ),
    fault(
        "No running state",
        "Add a GRU",
        {"kind": "parity", "length": 8},
        [ATTENTION],
        PLACED,
        steps=150,
    ),
    fault(
        "No working to read",
        "Write out",
        {"kind": "working", "bits": 8, "working": "none"},
        [attention(causal=True), MLP],
        PLACED,
        steps=200,
    ),
    fault(
        "Only one layer mixes",
        "Add attention",
        {"kind": "induction", "length": 12},
        [attention(causal=True)],
        {"position": "rotary", "width": 32},
        steps=150,
    ),
    fault(
        "Too few heads",
        "Use 4 heads",
        {"kind": "questions", "length": 6, "keys": 8},
        [attention(heads=1), MLP],
        {"width": 32},
        steps=200,
    ),
    fault(
        "No MLP after attention",
        "Add an MLP",
        SUM | {"symbols": 10, "rule": "(x[i] * x[n-1-i]) % 7"},
        [ATTENTION],
        PLACED,
        steps=200,
    ),
    fault(
        "No activation",
        "Use ReLU",
        NEIGHBOURS,
        [CAUSAL_CONV, MLP],
        {"activation": "none", "norm": "none"},
    ),
    fault(
        "Deep, with no residuals",
        "Turn Residual on",
        PAIRS,
        [ATTENTION, MLP] * 3,
        {"residual": False},
    ),
    fault(
        "Vanishing gradient",
        "Add residuals and norms",
        SHIFT,
        [DENSE, *[MLP] * 14],
        {"residual": False, "norm": "none"},
        learning_rate=3e-3,
    ),
    fault("Very narrow", "Use width 32", SHIFT, [CAUSAL_CONV | {"dilation": 2}], {"width": 2}),
    fault("Learning rate far too low", "Use rate 0.003", SHIFT, [DENSE], learning_rate=1e-5),
    fault(
        "Learning rate far too high", "Use rate 0.003", SHIFT, [CAUSAL_CONV] * 2, learning_rate=1.0
    ),
    fault("Answer out of reach", "Read out from all", SHAPES, [CONV, CONV], {"patch": 2}),
    fault("No mixing between tokens", "Add a conv", SHAPES, [MLP], {"patch": 1, "readout": "max"}),
    fault(
        "No positions",
        "Add learned",
        CORNER,
        [ATTENTION | {"heads": 1}, MLP],
        {"patch": 1, "readout": "max"},
        steps=150,
        batch=8,
    ),
    fault(
        "Answer out of reach",
        "Add attention",
        TWINS,
        [MLP],
        {"width": 32},
        steps=300,
        learning_rate=3e-3,
    ),
    fault("Noisy labels", "Turn Label noise off", SHIFT | {"label_noise": 0.85}, [DENSE]),
    fault("Frozen at random", "Unfreeze", PAIRS, [ATTENTION], {"frozen": ["layers.0"]}),
    fault("Still improving", "Train for 100 steps", SHIFT, [DENSE], learning_rate=3e-3, steps=25),
]


@pytest.mark.parametrize(("title", "remedy", "race"), FAULTS)
def test_a_fault_is_named_first_and_its_remedy_raises_the_accuracy(title, remedy, race):
    before, (found, *_) = outcome(race)
    assert (found.title, found.remedy.text[: len(remedy)]) == (title, remedy)
    assert not found.lesson or found.lesson in presets()
    after, left = outcome(checked(with_remedy(race, found.remedy, "Model 1")))
    assert after - before > min(0.15, (1 - before) / 2)
    assert title not in [diagnosis.title for diagnosis in left] or title == "Still improving"


def test_where_only_some_seeds_have_got_there_the_rest_need_longer():
    race = experiment(PAIRS, {"width": 16, "layers": [ATTENTION]}, seeds=3, steps=250)
    entrant, histories = trained(race)
    scores = {step: values_at(histories, "accuracy", step) for step in histories[0].measurements}
    step = next(step for step, each in scores.items() if max(each) >= 0.95)
    [found] = diagnosed(entrant, histories, step, finished=True)
    assert found.title == "Some seeds need longer"
    assert outcome(with_remedy(race, found.remedy, "Model 1"))[0] > 0.98 > np.mean(scores[step])


def test_a_model_that_has_lost_the_solution_keeps_it_with_a_falling_rate():
    race = experiment(SHORT, {"layers": [DENSE]}, learning_rate=0.04, batch=8, steps=300)
    entrant, histories = trained(race)
    scores = {step: each["accuracy"] for step, each in histories[0].measurements.items()}
    solved_at = next(step for step, score in scores.items() if score >= 0.95)
    step = min((step for step in scores if step > solved_at), key=scores.get)
    [found] = diagnosed(entrant, histories, step, finished=True)
    assert found.title == "Unsteady"
    mended = with_remedy(edits.with_training(race, steps=step), found.remedy, "Model 1")
    assert outcome(mended)[0] > scores[step] + 0.03

    for best, titles in ((0.951, []), (1.0, ["Unsteady"])):  # only the first dip may be noise
        for each in histories[0].measurements.values():
            each["accuracy"] = best
        histories[0].measurements[300]["accuracy"] = 0.947
        assert [x.title for x in diagnosed(entrant, histories, 300, finished=True)] == titles


def test_where_there_are_no_more_examples_dropout_and_decay_help_against_memorising():
    sums = {"kind": "modular", "modulus": 13}
    race = experiment(sums, {"layers": [DENSE]}, learning_rate=1e-2, steps=600, seeds=3)
    before, [found] = outcome(race)
    assert (found.title, found.remedy.text) == ("Memorising", "Add dropout and weight decay")
    assert outcome(with_remedy(race, found.remedy, "Model 1"))[0] > before + 0.1


def test_a_remedy_for_the_task_goes_to_the_variant_that_has_the_fault():
    race = experiment(SHORT, {"layers": [DENSE]}, steps=60, learning_rate=1e-2)
    race = race.but(variants=[{"name": "Few", "task": {"examples": 16}}])
    mended = with_remedy(race, outcome(race)[1][0].remedy, "Model 1", "Few")
    assert [entrant.task.examples for entrant in entrants(mended)] == [0, 0]


def test_where_the_inputs_do_not_decide_the_answers_no_cause_is_made_up():
    labels = np.random.default_rng(0).choice(["x", "y"], 10_000)
    rows = "".join(f"{n:04},{label}\n" for n, label in enumerate(labels))
    race = experiment({"kind": "table", "contents": rows}, {"width": 8, "layers": [GRU]}, steps=50)
    [found] = outcome(race)[1]
    assert (found.title, found.remedy, found.is_fault) == ("Cause not known", None, False)
    assert "no model can do better" in found.evidence


@pytest.mark.parametrize(
    ("task", "model"),
    [
        (LOOKUP, {"layers": [ATTENTION, MLP]}),
        (LOOKUP, {"layers": [{"kind": "dense"}, MLP]}),
        (LOOKUP, {"layers": [{"kind": "lstm"}, MLP]}),
        ({"kind": "parity"}, {"layers": [{"kind": "lstm"}]}),
        ({"kind": "majority"}, {"layers": [MLP], "readout": "mean"}),
        ({"kind": "rule", "rule": "(x[i] + 1) % 10"}, {"layers": [MLP]}),
        ({"kind": "sentence", "ask": "where"}, {"layers": [ATTENTION]}),
        *(
            (REVERSE, template(name))
            for name in TEMPLATES
            if name in ("MLP", "gMLP", "Transformer", "Original transformer")
        ),
    ],
)
def test_nothing_fires_on_a_healthy_or_a_solved_run(task, model):
    assert diagnoses(experiment(task, model), at=[0, 20, 60, 100, 120]) == []


@pytest.mark.parametrize("kind", ["sentence", "recall", "add", "motif", "sort", "first"])
def test_blindness_to_order_is_found_before_any_training(kind):
    found = diagnoses(experiment({"kind": kind}, {"layers": [ATTENTION]}, steps=0))
    assert [diagnosis.title for diagnosis in found] == ["Cannot see order"]


def test_a_table_whose_equally_long_inputs_have_unequal_targets_can_be_diagnosed():
    rows = "".join(f"{n:03},{'ab' * (1 + n % 5)}{n}\n" for n in range(200))
    model = {"layers": [{"kind": "gru"}], "decoder": [{"kind": "gru"}]}
    assert diagnoses(experiment({"kind": "table", "contents": rows}, model, steps=0)) == []


def test_a_frozen_embedding_is_no_vanishing_gradient():
    model = {"layers": [ATTENTION], "norm": "none", "frozen": ["embedding"]}
    assert diagnoses(experiment(LOOKUP, model, steps=5)) == []
