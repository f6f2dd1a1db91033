"""The exported script of a run with a reward."""

import numpy as np
import pytest
import torch

from explorer.analysis.questions import SampleStep
from explorer.export.script import script_of
from explorer.tasks.data import training_batch
from explorer.tasks.registry import task_of
from explorer.training import probes
from explorer.training.loaded_model import LoadedModel, to_numpy
from explorer.training.run import Run
from tests.export.test_script import _leave_torch_as_it_was, imported  # noqa: F401
from tests.strategies import LINES, PROSE, run

CAUSAL = {"kind": "attention", "causal": True}
PAIRS = "prompt,answer\n" + "".join(f"say {n:b},{'ab'[n % 2] * (n % 3 + 1)}\n" for n in range(30))
CASES = {
    "lines": ({"kind": "text", "contents": LINES}, "vowels", {"dropout": 0.3}),
    "words": (
        {"kind": "text", "contents": PROSE, "by": "stream", "tokens": "words", "length": 4},
        "no_repeats",
        {},
    ),
    "pairs": ({"kind": "table", "contents": PAIRS, "targets": "answer"}, "short", {}),
    "working": ({"kind": "working", "bits": 4, "examples": 8}, "right", {}),
    "padded": ({"kind": "shift", "length": 6, "min_length": 3}, "right", {}),
    "pooled": ({"kind": "majority", "length": 6}, "right", {}),
    "decoder": ({"kind": "dates"}, "right", {"decoder": [{"kind": "gru"}]}),
}


@pytest.mark.parametrize("case", CASES)
def test_from_the_same_samples_the_script_gets_the_apps_rewards_and_gradient(case, monkeypatch):
    task, reward, fields = CASES[case]
    training = {"objective": "reward", "reward": reward, "batch": 16, "leash": 0.5}
    spec = run(CAUSAL, on=task, training=training | {"output_temperature": 1.5}, **fields)
    text = script_of(spec, 2)
    assert [line for line in text.splitlines() if len(line) > 100 or line != line.rstrip()] == []
    script, ours = imported(text), Run(spec)
    start, model = script.train(0).eval(), script.train(2)
    assert not all(map(torch.equal, start.parameters(), model.parameters()))

    for _ in range(3):
        ours.advance()
    model.load_state_dict(ours.network.state_dict())
    sampled = probes.answer(LoadedModel(spec), 3, to_numpy(ours.weights), SampleStep())
    answers, (groups, size) = sampled.scoring.answers, sampled.rewards.shape
    parts = [torch.tensor(x) for x in (answers.tokens, answers.at, answers.targets)]
    if task_of(spec.task).pooled:
        del parts[1]
    given = iter(zip(*(part.split(size) for part in parts), strict=True))
    monkeypatch.setattr(script, "sample_group", lambda *_: next(given))
    asked = training_batch(spec.task, spec.seed, 3, groups)
    loss = script.loss_of_step(model, start, [asked.row(i) for i in range(groups)], 1.5)
    names = [name for name, _ in ours.network.named_parameters()]
    theirs = torch.autograd.grad(
        loss, list(map(model.get_parameter, names)), materialize_grads=True
    )
    expected = ours.differentiate()[0]
    np.testing.assert_allclose(torch.cat([x.flatten() for x in theirs]), expected, atol=2e-5)
