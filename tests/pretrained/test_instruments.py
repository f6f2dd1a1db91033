"""The instruments of a published or tuned model from Python, against hooks on `transformers`."""

import numpy as np
import pytest
import torch

import explorer
from explorer import BadInputError
from tests.pretrained.test_loading import reference
from tests.tiny import END, chatting, tiny, tiny_vit

pytestmark = pytest.mark.filterwarnings("ignore:::transformers")
FIRST, SECOND = "the cat sat on the mat", "the cat sat in the mat"
INSTRUMENTS = ("attention", "tensors", "lens", "contributions", "influence", "patching")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return chatting(tiny(tmp_path_factory.mktemp("instruments") / "tiny"))


@pytest.fixture(scope="module")
def model(folder):
    return explorer.pretrained(folder)


@torch.no_grad()
def passed(theirs, ids, changes=()):
    """The logits, and what each block and its heads put out. `changes` replace those, by name."""
    seen, hooks = {}, []

    def note(name, x):
        seen[name] = changes[name](x) if name in changes else x
        return seen[name]

    for index, block in enumerate(theirs.transformer.h):
        stream, heads = f"layers.{2 * index + 1}", f"layers.{2 * index}"
        hooks.append(block.register_forward_hook(lambda _, x, y, name=stream: note(name, y)))
        hooks.append(
            block.attn.c_proj.register_forward_pre_hook(lambda _, x, name=heads: note(name, x[0]))
        )
    logits = theirs(torch.tensor([ids])).logits[0]
    for hook in hooks:
        hook.remove()
    return logits, seen


@pytest.mark.parametrize("start", [False, True])
@torch.no_grad()
def test_the_lens_reads_every_token_after_every_block(model, folder, start):
    theirs, lens = reference(folder), model.lens(FIRST, start=start)
    logits, seen = passed(theirs, model.ids(FIRST, start))
    assert lens.shape == (4, *logits.shape)
    assert lens.tokens[0] == ("<start>" if start else "t")
    for row, name in enumerate(lens.streams[1:], 1):
        wanted = theirs.lm_head(theirs.transformer.ln_f(seen[name]))[0]
        np.testing.assert_allclose(lens[row], wanted, atol=1e-3)
    np.testing.assert_allclose(lens[-1], model.logits(FIRST, start), atol=1e-5)
    assert model.influence(FIRST, start=start).shape == (len(logits), len(logits))


def test_patching_agrees_with_hooks_by_position_and_by_head(model, folder):
    theirs, patching = reference(folder), model.patching(FIRST, SECOND)
    (first, sources), (second, _) = (passed(theirs, model.ids(x)) for x in (FIRST, SECOND))
    one, other = int(first[-1].argmax()), int(second[-1].argmax())
    direction = first[-1] - second[-1]
    direction -= direction.mean()
    if one != other:
        direction = torch.eye(END + 1)[one] - torch.eye(END + 1)[other]

    def share(name, chosen):
        change = {name: lambda own: torch.where(chosen, sources[name], own)}
        patched = passed(theirs, model.ids(SECOND), change)[0]
        return float((patched - second)[-1] @ direction / ((first - second)[-1] @ direction))

    positions = torch.arange(len(first))[:, None]
    for row, name in enumerate(patching.streams[1:], 1):
        wanted = [share(name, positions == each) for each in range(len(first))]
        np.testing.assert_allclose(patching[row], wanted, atol=2e-3)
    for name, shares in patching.heads.items():
        wanted = [share(name, torch.arange(24) // 6 == head) for head in range(4)]
        np.testing.assert_allclose(shares, wanted, atol=2e-3)


@torch.no_grad()
def test_silencing_leaves_the_model_itself_as_it_was(model, folder):
    theirs, ids = reference(folder), model.ids(FIRST)
    whole = passed(theirs, ids)[0]
    wanted = passed(theirs, ids, {"layers.2": lambda x: x * (torch.arange(24) // 6 != 3)})[0]
    for silenced in (model.silenced({"layers.2": [3]}), model.silenced(["1.3"])):
        np.testing.assert_allclose(silenced.logits(FIRST), wanted, atol=1e-3)
        np.testing.assert_allclose(silenced.module()(torch.tensor([ids]))[0], wanted, atol=1e-3)
    assert silenced.predict(FIRST) != model.predict(FIRST)
    deaf = model.silenced({f"layers.{index}": range(4) for index in (0, 2, 4)})
    assert deaf.write(FIRST, tokens=40) != model.write(FIRST, tokens=40)
    assert "without 1.3" in repr(silenced.chat())
    np.testing.assert_allclose(model.logits(FIRST), whole, atol=1e-3)
    np.testing.assert_allclose(model.module()(torch.tensor([ids]))[0], whole, atol=1e-3)
    with pytest.raises(BadInputError, match=r'is MLP 0.*"layers.2" \(Attention 1\)'):
        model.silenced({"layers.1": [0]})


def test_a_lens_that_would_not_fit_is_refused(model, monkeypatch):
    monkeypatch.setattr("explorer.spec.limits.LENS_NUMBERS", 4 * 5 * (END + 1))
    with pytest.raises(BadInputError, match="room for 5 tokens"):
        model.lens(FIRST)


def test_a_chat_a_tuned_model_and_a_vision_transformer_have_them_all(model, folder, tmp_path):
    (tmp_path / "lines.txt").write_text("".join(f"the {x} cat sat\n" for x in range(200)))
    tuning = {"start": {"pretrained": folder}, "lora": 2}
    race = {"task": {"kind": "text", "file": tmp_path / "lines.txt"}, "models": [tuning]}
    [tuned] = explorer.train(race, steps=2, workers=1).runs
    one, other = np.random.default_rng(0).integers(256, size=(2, 32, 48, 3))
    for each, first, second in (
        (model.chat(), FIRST, SECOND),
        (tuned, FIRST, SECOND),
        (explorer.pretrained(tiny_vit(tmp_path / "vit")), one, other),
    ):
        silenced = each.silenced({"layers.0": [0]})
        answers = {name: getattr(silenced, name)(first) for name in INSTRUMENTS[:-1]}
        answers["patching"] = silenced.patching(first, second)
        logits = np.atleast_2d(silenced.logits(first))
        np.testing.assert_allclose(answers["lens"][-1], logits, atol=1e-5)
        assert not np.allclose(logits, each.logits(first), atol=1e-3)
        assert answers["patching"].heads["layers.0"][0] == 0
        assert all("without 0.0" in answer._repr_svg_() for answer in answers.values())
        assert set(each.weights()) == set(each.module().state_dict())
        assert len(each.heads(first)["name"]) == 12
