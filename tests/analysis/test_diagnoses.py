"""Each diagnosis fires on a run built to have that fault, and none on a sound one."""

import pytest

from explorer.analysis.diagnoses import diagnose
from explorer.analysis.plan import checked
from explorer.analysis.questions import InputGradient
from explorer.session.compound_edits import remedy
from explorer.spec.experiment import read_experiment
from explorer.spec.run import entrants
from explorer.spec.templates import TEMPLATES, template
from explorer.training import probes
from explorer.training.loaded_model import LoadedModel
from explorer.training.run import train_run

ATTENTION, MLP = {"kind": "attention"}, {"kind": "mlp"}
LOOKUP, REVERSE = {"kind": "lookup"}, {"kind": "reverse", "length": 8}


def experiment(task, model, **training):
    data = {"task": task, "models": [model], "training": {"seeds": 1, "steps": 120} | training}
    return checked(read_experiment(data))


def diagnoses(experiment, at=None):
    """At the last step, or at each of the steps `at`."""
    (entrant,) = entrants(experiment)
    history = train_run(entrant.runs[0], entrant.steps, snapshots=True)
    found = []
    for step in at or [entrant.steps]:
        weights = history.snapshots.get(step)
        loaded = LoadedModel(history.spec)
        norms = None if weights is None else probes.answer(loaded, step, weights, InputGradient())
        found += diagnose([history], entrant.model, step, norms)
    return found


FAULTS = {
    "Diverged": experiment(LOOKUP, {"layers": [MLP]}, optimiser="sgd", learning_rate=1e6),
    "Exploding gradient": experiment(
        LOOKUP, {"norm": "none", "layers": [ATTENTION, MLP] * 3}, learning_rate=0.06, steps=30
    ),
    "Vanishing gradient": experiment(
        {"kind": "first", "length": 48}, {"layers": [{"kind": "rnn"}]}
    ),
    "Saturated softmax": experiment(
        LOOKUP, {"layers": [ATTENTION | {"score": "dot", "heads": 1, "temperature": 0.01}]}
    ),
    "Memorising": experiment(REVERSE | {"examples": 32}, {"layers": [{"kind": "dense"}]}),
    "Answer out of reach": experiment(
        {"kind": "shift", "distance": 6}, {"layers": [{"kind": "conv", "causal": True}] * 2}
    ),
    "Cannot see order": experiment(REVERSE, {"layers": [ATTENTION, MLP]}),
}


@pytest.mark.parametrize("title", FAULTS)
def test_a_fault_is_named_with_evidence_and_its_remedy_removes_it(title):
    found = {diagnosis.title: diagnosis for diagnosis in diagnoses(FAULTS[title])}
    assert title in found
    assert any(character.isdigit() for character in found[title].evidence)
    mended = checked(remedy(FAULTS[title], "Model 1", found[title]))
    assert title not in [diagnosis.title for diagnosis in diagnoses(mended)]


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
