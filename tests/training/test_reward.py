"""Learning from a reward: its samples, its gradient, and what is refused."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
import torch

from explorer.analysis.diagnoses import diagnose
from explorer.analysis.plan import problems
from explorer.analysis.questions import SampleStep
from explorer.analysis.reinforcing import Attempt, pushes
from explorer.figures.group import group_of
from explorer.spec.experiment import read_experiment
from explorer.spec.rewards import OF_TEXT
from explorer.spec.run import entrants
from explorer.tasks.data import training_batch
from explorer.tasks.registry import task_of
from explorer.tasks.task import Batch
from explorer.training import probes
from explorer.training.answers import answers_after, log_probabilities
from explorer.training.attempts import Attempts, training_attempts
from explorer.training.loaded_model import LoadedModel, to_numpy
from explorer.training.objectives import reward as objective
from explorer.training.optimiser import flat_gradient
from explorer.training.run import Run, train_run
from tests.strategies import LINES, SMALL_TASKS, run, task

CAUSAL = {"kind": "attention", "causal": True}
TEXT = {"kind": "text", "contents": LINES}
PAIRS = "prompt,answer\n" + "".join(f"{n:b},{'ab'[n % 2]}\n" for n in range(40))
TABLE = {"kind": "table", "contents": PAIRS, "targets": "answer"}


def rewarded(on=TEXT, fields=None, **training):
    return run(CAUSAL, on=on, training={"objective": "reward"} | training, **fields or {})


def advanced(spec, steps):
    trained = Run(spec)
    for _ in range(steps):
        trained.advance()
    return trained


def test_the_built_in_rewards():
    scores = {name: [reward(x) for x in ("Anéa!", "bob", "")] for name, reward in OF_TEXT.items()}
    assert scores == {
        "vowels": [0.75, 1 / 3, 0],
        "short": [0.5, 0.7, 1],
        "long": [0.5, 0.3, 0],
        "no_repeats": [0.75, 2 / 3, 0],
        "palindrome": [0, 1, 0],
    }


def every_line(text):
    """Each sample that can be written: those that end, and those that are cut off."""
    letters = [t for t in range(len(text.classes)) if t not in (text.end, *text.input_only_tokens)]
    room = text.shape.length
    ended = [[*x, text.end] for count in range(room) for x in product(letters, repeat=count)]
    lines = [*ended, *map(list, product(letters, repeat=room))]
    return lines, answers_after([([text.end], line) for line in lines])


def test_samples_come_from_the_distribution_that_is_scored():
    fields = {"dropout": 0.5, "weights": {"readout.classify.bias": [1, 0, 2, 0.5, 1]}}
    spec = rewarded(TEXT | {"length": 3}, fields, batch=4000, output_temperature=2)
    trained = Run(spec)
    assert trained.task.input_only_tokens
    trained.differentiate()  # which must not leave dropout on
    lines, batch = every_line(trained.task)
    chances = log_probabilities(trained, batch, 2).exp().detach().numpy()
    assert chances.sum() == pytest.approx(1, abs=1e-5)
    sampled = training_attempts(trained, 0)
    drawn = Counter(tuple(row[row >= 0]) for row in sampled.batch.targets)
    counts = np.array([drawn[tuple(line)] for line in lines])
    assert counts.sum() == 4000
    assert (((counts - 4000 * chances) ** 2) / (4000 * chances)).sum() < 2 * len(lines)
    cut_off = sum(count for line, count in drawn.items() if line[-1] != trained.task.end)
    assert 0 < cut_off == sum(each.is_cut_off for each in sampled.each)


def test_only_an_answer_and_its_end_are_scored_whatever_the_lengths_of_the_prompts():
    loaded = LoadedModel(rewarded())
    rows = [([0], [1, 2, 3, 0]), ([0, 1, 2], [0]), ([0, 3], [2, 0])]
    together = log_probabilities(loaded, answers_after(rows))
    for (prompt, answer), found in zip(rows, together, strict=True):
        logits = loaded.network(torch.tensor([prompt + answer]))[0, len(prompt) - 1 : -1]
        logits[:, loaded.task.input_only_tokens] = -torch.inf
        expected = -torch.nn.functional.cross_entropy(logits, torch.tensor(answer), reduction="sum")
        torch.testing.assert_close(found, expected)


def bandit_estimates(monkeypatch, payouts, leash):
    """The exact gradient on one question with three answers; and each group of three samples."""
    spec = rewarded({"kind": "first", "length": 3, "symbols": 3}, reward="right", leash=leash)
    trained, asked = advanced(spec, 8), training_batch(spec.task, 0, 0, 1)[np.zeros(3, int)]

    def answered(arms):
        return Batch(asked.tokens, np.array(arms)[:, None], asked.at)

    at_start = trained.objective.log_probabilities_at_start(answered(range(3)))
    now = log_probabilities(trained, answered(range(3)))
    scores = torch.tensor(payouts) - leash * (now - at_start)
    exact = flat_gradient(-(now.exp() * scores).sum(), trained.parameters).vector
    groups = []
    for arms in map(list, product(range(3), repeat=3)):
        each = [Attempt("", "", "", payouts[arm]) for arm in arms]
        attempts = Attempts(answered(arms), each, 3)
        monkeypatch.setattr(objective, "training_attempts", lambda *_, x=attempts: x)
        if (estimate := trained.differentiate()[0]) is not None:
            spread = scores[arms].std(correction=0).item()
            groups.append((now[arms].sum().exp().item(), spread, estimate))
    return exact, groups


@pytest.mark.parametrize("leash", [0, 2])
def test_on_a_bandit_the_mean_estimate_is_the_exact_gradient_once_its_scale_is_undone(
    monkeypatch, leash
):
    """Standardising divides by the spread, and a sample's own part in the mean takes 1 / group."""
    exact, groups = bandit_estimates(monkeypatch, [0.2, 1.0, 0.5], leash)
    mean = sum(chance * spread * 3 / 2 * estimate for chance, spread, estimate in groups)
    assert exact.norm() > 0.01
    torch.testing.assert_close(mean, exact, atol=1e-5, rtol=1e-3)


def test_with_a_reward_of_right_or_wrong_standardising_keeps_the_exact_direction(monkeypatch):
    exact, groups = bandit_estimates(monkeypatch, [0.0, 1.0, 0.0], 0)
    mean = sum(chance * estimate for chance, _, estimate in groups)
    torch.testing.assert_close(mean / mean.norm(), exact / exact.norm(), atol=1e-5, rtol=1e-3)


@pytest.mark.parametrize("optimiser", ["adamw", "sgd"])
def test_equal_rewards_change_neither_a_weight_nor_the_optimiser(monkeypatch, optimiser):
    trained = advanced(rewarded(optimiser=optimiser, weight_decay=0.5, batch=7), 5)
    before = trained.checkpoint()
    assert before.optimiser.any()
    monkeypatch.setitem(OF_TEXT, "vowels", lambda text: 0.1)  # whose mean is not exactly 0.1
    for _ in range(5):
        trained.advance()
    after, measures = trained.checkpoint(), trained.measure()
    np.testing.assert_equal([after.weights, after.optimiser], [before.weights, before.optimiser])
    assert (after.step, measures["gradient"], trained.ending) == (10, 0, None)
    assert measures["drift"] > 0


def test_a_level_group_is_not_pushed_beside_one_that_is():
    found = pushes(np.array([[1.0, 1], [0, 1]]), np.array([[0.5, -1], [0, 0]]), 0.1)
    assert found.tolist() == [[0, 0], [-1, 1]]


def test_the_reward_rises_and_a_leash_holds_the_drift_and_the_variety():
    free, held = (train_run(rewarded(leash=x, learning_rate=0.03, batch=16), 30) for x in (0, 1))
    first, free_last, held_last = free.measurements[0], free.measurements[30], held.measurements[30]
    assert first["drift"] == 0
    assert free_last["reward"] > first["reward"] + 0.4
    assert free_last["drift"] > 4 * held_last["drift"]
    assert held_last["variety"] > 2 * free_last["variety"]
    (collapsed,) = diagnose([free], free.spec.model, 30, None, finished=True)
    assert collapsed.remedy.model["training"] == {"leash": 0.1}
    assert diagnose([held], held.spec.model, 30, None, finished=True) == []


def test_the_drift_is_the_divergence_of_whole_samples():
    trained = advanced(rewarded(TEXT | {"length": 3}, learning_rate=0.03), 8)
    batch = every_line(trained.task)[1]
    at_start = trained.objective.log_probabilities_at_start(batch)
    now = log_probabilities(trained, batch).detach()
    exact = float((now.exp() * (now - at_start)).sum())
    assert trained.measure()["drift"] == pytest.approx(exact, rel=0.15)


@pytest.mark.parametrize("fields", [{"lora": 2}, {"frozen": ["embedding"], "dropout": 0.3}])
def test_a_resumed_run_has_the_same_bits_and_only_what_may_train_moves(fields):
    base = {"name": "Base", "width": 8, "layers": [CAUSAL], "training": {"steps": 2}}
    tuned = {"start": {"model": "Base"}, "training": {"objective": "reward"}, **fields}
    spec = entrants(read_experiment({"task": TEXT, "models": [base, tuned]}))[1].runs[0]
    inherited = train_run(spec.parent, 2).snapshots[2]
    whole = train_run(spec, 10, snapshots=True)
    resumed = Run(spec, train_run(spec, 7).checkpoints[7], inherited)
    for _ in range(3):
        resumed.advance()
    np.testing.assert_array_equal(to_numpy(resumed.weights), whole.snapshots[10])
    assert resumed.measure() | {"seconds": 0} == whole.measurements[10] | {"seconds": 0}
    moved, trainable = whole.snapshots[10] != whole.snapshots[0], len(resumed.optimiser.weights)
    assert (moved[:trainable].any(), moved[trainable:].any()) == (True, False)


@pytest.mark.parametrize("settings", [*SMALL_TASKS, TABLE], ids=lambda x: x["kind"])
def test_the_probe_gives_the_very_samples_and_pushes_of_a_step(settings, monkeypatch):
    own = task_of(task(**settings))
    fields = {"decoder": [{"kind": "gru"}]} if own.sequence else {}
    spec = rewarded(settings, fields, reward="vowels" if own.writes else "right", batch=16)
    trained, loaded, used = Run(spec), LoadedModel(spec), []
    first = to_numpy(trained.weights)
    trained.advance()
    sampled = probes.answer(loaded, 1, to_numpy(trained.weights), SampleStep())
    group = group_of(sampled, probes.answer(loaded, 0, first, sampled.scoring), 1, 0.1)
    monkeypatch.setattr(objective, "pushes", lambda *x: used.append(pushes(*x)) or used[-1])
    trained.advance()
    expected = sorted(used[0][group.number - 1], reverse=True)
    np.testing.assert_allclose([x.push for x in group.samples], expected, atol=1e-3)
    assert {
        len({x.prompt for x in row}) for row in np.reshape(sampled.attempts, used[0].shape)
    } == {1}


def test_with_working_it_reads_back_its_own_and_only_the_final_answer_counts():
    spec = rewarded({"kind": "working", "bits": 5}, reward="right", batch=64)
    batch, attempts, _ = training_attempts(LoadedModel(spec), 0)
    np.testing.assert_array_equal(batch.tokens[:, 6:, 0], batch.targets[:, :-1])
    for each in attempts:
        assert each.rightness == (int(each.text[-1]) == each.prompt.count("1") % 2)
    assert any(each.rightness and each.text != each.answer for each in attempts)


def test_on_prompts_the_right_answer_must_be_whole_and_end():
    spec = rewarded(TABLE, reward="right", batch=256)
    attempts = training_attempts(LoadedModel(spec), 0).each
    assert {x.answer for x in attempts} == {"a", "b"}
    assert [x.rightness for x in attempts] == [
        x.text == x.answer and not x.is_cut_off for x in attempts
    ]
    assert any(x.rightness for x in attempts)


def test_a_reward_that_no_sample_earns_is_diagnosed(monkeypatch):
    monkeypatch.setitem(OF_TEXT, "vowels", lambda text: 0)
    history = train_run(rewarded(), 5)
    (found,) = diagnose([history], history.spec.model, 5, None, finished=True)
    assert found.title == "No sample beats another"


@pytest.mark.parametrize(
    ("on", "layer", "training", "words"),
    [
        (TEXT, {"kind": "attention"}, {}, "Make every layer causal"),
        (TEXT, CAUSAL, {"reward": "vowel"}, 'Did you mean "vowels"?'),
        (TEXT, CAUSAL, {"reward": "right"}, 'a plain text has none. Use "vowels"'),
        (TEXT, CAUSAL, {"batch": 1}, "batch of 2 or more"),
        (SMALL_TASKS[-3], CAUSAL, {"reward": "short"}, "running text has no end"),
        ({"kind": "sort"}, CAUSAL, {}, 'the task is "sort". Use "right"'),
    ],
)
def test_what_cannot_work_is_refused_with_a_remedy(on, layer, training, words):
    model = {"layers": [layer], "training": {"objective": "reward"} | training}
    (problem,) = problems(read_experiment({"task": on, "models": [model]}))
    assert words in problem.message
    assert problem.where[:3] == ("models", 0, "training")


def test_the_settings_of_a_reward_are_in_the_key_only_of_a_run_that_has_one():
    keys = {
        (kind, leash): rewarded(objective=kind, leash=leash).key
        for kind, leash in product(("examples", "reward"), (0, 1))
    }
    assert keys["examples", 0] == keys["examples", 1]
    assert len(set(keys.values())) == 3
