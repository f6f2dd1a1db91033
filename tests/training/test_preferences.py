"""DPO, against the formula of its paper worked out one token at a time."""

import copy
import math
from pathlib import Path

import numpy as np
import pytest
import torch

from explorer.analysis.diagnoses import diagnose
from explorer.analysis.plan import checked
from explorer.analysis.preferences import comparisons_of
from explorer.export.script import script_of
from explorer.files.opening import with_files_read
from explorer.files.sources import open_source
from explorer.spec.experiment import read_experiment
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants
from explorer.training.run import Run, train_run
from tests.export.test_script import _leave_torch_as_it_was, imported  # noqa: F401
from tests.weights.families import record, weights_at

LAYERS = [{"kind": "attention", "heads": 2, "causal": True}, {"kind": "mlp"}]
VOTES = [
    {"chosen": "ann", "rejected": "maximilian"},
    {"prompt": "jo", "chosen": "e", "rejected": "sephine"},
    {"prompt": "mar", "chosen": "", "rejected": "garet"},
]
DPO = {"objective": "preferences", "leash": 0.3}


def tuning(task=None, training=None, **fields):
    """An experiment whose second model starts from a briefly trained one."""
    own = {"votes": VOTES, "training": DPO | (training or {})} | fields
    data = {
        "task": task or {"kind": "text"},
        "training": {"steps": 4, "seeds": 1, "learning_rate": 0.01},
        "models": [
            {"name": "Base", "width": 8, "position": "learned", "layers": LAYERS},
            {"name": "Tuned", "start": {"model": "Base"}} | own,
        ],
    }
    return checked(with_files_read(read_experiment(data), Path.cwd()))


def tuned(*args, **fields):
    return entrants(tuning(*args, **fields))[1].runs[0]


def begun(spec, checkpoint=None):
    return Run(spec, checkpoint, train_run(spec.parent, 4).snapshots[4])


def log_probability(run, network, prompt, answer):
    """Each token is asked for by itself, with no padding and no batch."""
    names, total = run.task.classes, 0
    tokens = [run.task.end, *map(names.index, prompt)]
    for token in [*map(names.index, answer), run.task.end]:
        at = torch.tensor([[len(tokens) - 1]])
        logits = network(torch.tensor([tokens]), at, None, run.context())[0, 0]
        writable = [i for i in range(len(names)) if i not in run.task.input_only_tokens]
        total = total + logits[token] - logits[writable].logsumexp(0)
        tokens.append(token)
    return total


def margins(run, start):
    def gain(vote, side):
        text = vote.get("prompt", ""), vote[side]
        return log_probability(run, run.network, *text) - log_probability(run, start, *text).item()

    return torch.stack([gain(vote, "chosen") - gain(vote, "rejected") for vote in VOTES])


@pytest.mark.parametrize("fields", [{"dropout": 0.5}, {"lora": 2}, {"frozen": ["layers.0"]}])
def test_the_loss_begins_at_ln_2_and_its_gradient_is_that_of_the_formula(fields):
    run = begun(tuned(**fields))
    start = copy.deepcopy(run.network).eval()
    gradient, measured = run.differentiate()
    assert measured["train_loss"] == pytest.approx(math.log(2), abs=1e-6)
    assert float(gradient.norm()) > 0.01
    assert run.measure()["preferred"] == 0.5
    for _ in range(2):
        run.advance()
    gradient, measured = run.differentiate()
    own = margins(run, start)
    loss = torch.log(1 + torch.exp(-0.3 * own)).mean()
    expected = torch.cat([x.flatten() for x in torch.autograd.grad(loss, run.parameters)])
    assert measured["train_loss"] == pytest.approx(loss.item(), abs=1e-5)
    assert loss.item() < math.log(2)
    np.testing.assert_allclose(gradient, expected, atol=1e-5)
    assert run.measure()["preferred"] == pytest.approx(float((own > 0).float().mean()))


def test_a_resumed_run_has_the_same_bits_and_measures():
    spec = tuned(training={"batch": 4}, lora=2)  # so that each step draws two of the three pairs
    whole = begun(spec)
    for _ in range(2):
        whole.advance()
    resumed = begun(spec, whole.checkpoint())
    for run in (whole, resumed) * 2:
        run.advance()
    assert torch.equal(whole.weights, resumed.weights)
    assert whole.measure() | {"seconds": 0} == resumed.measure() | {"seconds": 0}


def test_votes_are_in_the_key_and_a_model_without_any_is_its_start():
    assert tuned().key != tuned(votes=VOTES[:2]).key
    waiting = tuned(votes=[])
    assert waiting.training.steps == 0
    assert waiting.key == tuned(training={"steps": 0}).key  # so a vote measures nothing anew
    assert train_run(waiting, 0).measurements[0]["drift"] == 0


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"votes": None}, "has no votes, and the task has no rejected answers"),
        ({"votes": [{"chosen": "ann", "rejected": "ann"}]}, "answer are the same"),
        ({"votes": [{"chosen": "Ann", "rejected": "ann"}]}, "both answers as the same tokens"),
        ({"votes": [*VOTES, {"chosen": "r2d2", "rejected": "ann"}]}, "vote 4 .* no token for .2"),
        ({"votes": [{"chosen": "ann", "rejected": "a" * 80}]}, "rejected answer have 81 tokens"),
        ({"training": {"leash": 0}}, "leash of 0"),
        ({"training": {"objective": "examples"}}, "does not learn from them"),
        ({"task": {"kind": "reverse"}}, "what a model writes"),
    ],
)
def test_what_cannot_be_learned_is_refused_with_its_cause(given, said):
    with pytest.raises(BadInputError, match=said):
        tuned(**given)


def test_tuning_for_too_long_is_diagnosed_and_its_remedy_ends_that():
    def found(steps):
        spec = tuned(training={"steps": steps, "learning_rate": 0.1})
        return diagnose([train_run(spec, steps)], spec.model, steps, None, finished=True)

    (diagnosis,) = found(25)
    assert diagnosis.title == "It has been tuned too long"
    assert found(diagnosis.remedy.model["training"]["steps"]) == []


@pytest.fixture
def table(tmp_path):
    words = [a + b for a in "abcdef" for b in "ghijk"]
    rows = "".join(f"say {word},{word} yes,{word} no\n" for word in words)
    (tmp_path / "pairs.csv").write_text(f"prompt,chosen,rejected\n{rows}")
    return {"kind": "table", "file": str(tmp_path / "pairs.csv"), "targets": "answer"}


def test_a_table_is_measured_on_pairs_that_training_has_not_seen(table):
    spec = tuned(table, votes=None)
    trained, measured = (comparisons_of(spec, held_out=side) for side in (False, True))
    assert measured
    assert {pair.prompt for pair in trained}.isdisjoint(pair.prompt for pair in measured)
    measurements = train_run(spec, 5).measurements
    assert measurements[0]["train_loss"] == pytest.approx(math.log(2), abs=1e-6)
    assert [measurements[step]["preferred"] for step in (0, 5)] == [0.5, 1]


@pytest.mark.parametrize("source", ["votes", "table"])
def test_the_script_ends_with_the_apps_weights(source, table):
    sgd = {"optimiser": "sgd", "learning_rate": 0.3, "batch": 64, "output_temperature": 1.5}
    own = {"task": table, "votes": None} if source == "table" else {"lora": 2, "dropout": 0.3}
    spec = tuned(training=sgd, **own)
    history = train_run(spec, 3, snapshots=True)
    text = script_of(spec, 3, history.snapshots[0])
    assert [line for line in text.splitlines() if len(line) > 100 or line != line.rstrip()] == []
    theirs = imported(text).train().state_dict()
    assert abs(history.snapshots[3] - history.snapshots[0]).max() > 0.01
    for name, ours in weights_at(history, 3).items():
        np.testing.assert_allclose(theirs[name], ours, atol=1e-5, err_msg=name)


def test_a_recording_keeps_the_votes_and_the_runs(tmp_path):
    odd = [{"chosen": "ann\nmay", "rejected": "bo"}, *VOTES]
    experiment = tuning(votes=odd)
    histories = record(tmp_path / "voted.attx", experiment)
    opened = open_source(str(tmp_path / "voted.attx"))
    assert opened.experiment.models[1].votes == experiment.models[1].votes
    assert [x.measurements for x in opened.histories] == [x.measurements for x in histories]
