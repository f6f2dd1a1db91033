"""The instruments from Python, against plain hooks on the network and against the window's."""

import pickle
from xml.etree.ElementTree import fromstring

import numpy as np
import pypdf
import pytest
import torch
from PIL import Image

import explorer
from explorer import BadInputError

ATTENTION = {"kind": "attention", "heads": 2, "causal": True}
NAME = "<b>$x$ & co"
RACE = {
    "task": {"kind": "shift", "length": 6, "symbols": 4},
    "training": {"steps": 25, "seeds": 1, "learning_rate": 0.01},
    "models": [
        {"name": NAME, "position": "learned", "layers": [ATTENTION, {"kind": "mlp"}, ATTENTION]},
        {"name": "Mixers", "layers": [{"kind": "ssm"}, {"kind": "linear_attention"}, ATTENTION]},
        {"name": "GRU", "layers": [{"kind": "gru"}]},
        {"name": "Wild", "layers": [{"kind": "mlp"}], "training": {"learning_rate": 1e20}},
    ],
}
FIRST, SECOND = "0 1 2 3 1 2", "0 1 3 0 1 2"
AT = [2, 3, 4, 5]  # the positions that have an answer
INSTRUMENTS = ("attention", "tensors", "lens", "contributions", "influence", "patching")


@pytest.fixture(scope="module")
def results():
    return explorer.train(RACE, workers=1)


@pytest.fixture
def run(results):
    return results.run(NAME)


@torch.no_grad()
def passed(module, text, changes=()):
    """The logits and each part's output. `changes` replace outputs, by the part's name."""
    outputs, hooks = {}, []
    for name in ("embedding", *(f"layers.{index}" for index in range(len(module.layers)))):

        def hook(part, given, output, name=name):
            outputs[name] = changes[name](output) if name in changes else output
            return outputs[name]

        hooks.append(module.get_submodule(name).register_forward_hook(hook))
    tokens = torch.tensor([[[int(word)] for word in text.split()]])
    logits = module(tokens, torch.tensor([AT]))[0]
    for each in hooks:
        each.remove()
    return logits, outputs


def words_in(svg):
    return " ".join(fromstring(svg).itertext())


@torch.no_grad()
def test_the_lens_is_the_read_out_on_each_stream(run):
    module, lens = run.module(), run.lens(FIRST)
    logits, outputs = passed(module, FIRST)
    wanted = [module.readout.classify(module.readout.norm(x))[0, AT] for x in outputs.values()]
    assert (lens.streams, lens.at) == (list(outputs), AT)
    np.testing.assert_allclose(np.asarray(lens), np.stack(wanted), atol=1e-5)
    np.testing.assert_allclose(lens[-1], logits, atol=1e-5)
    np.testing.assert_array_equal(lens[-1], run.logits(FIRST))
    assert lens.table()["best"][-4:] == run.predict(FIRST)
    assert (lens - lens).shape == lens.shape == (4, 4, 4)


def test_patching_is_the_share_of_the_lead_that_comes_back(run):
    module, patching = run.module(), run.patching(FIRST, SECOND)
    (first, sources), (second, _) = passed(module, FIRST), passed(module, SECOND)
    one, other = (int(each[patching.answer].argmax()) for each in (first, second))
    assert patching.predictions == (run.classes[one], run.classes[other])
    assert one != other

    def lead(logits):
        return float(logits[patching.answer, one] - logits[patching.answer, other])

    for row, name in enumerate(patching.streams):
        for position in range(6):
            chosen = (torch.arange(6) == position)[:, None]
            change = {name: lambda own: torch.where(chosen, sources[name], own)}  # noqa: B023
            back = lead(passed(module, SECOND, change)[0]) - lead(second)
            share = back / (lead(first) - lead(second))
            assert patching[row, position] == pytest.approx(share, abs=1e-3)
    table = patching.table()
    assert table["share"] == sorted(np.hstack([*patching.heads.values()]).tolist(), reverse=True)
    assert patching.top_heads() == {table["layer"][0]: [table["head"][0]]}
    assert patching.top_heads(2, "layers.2") == {"layers.2": [0, 1]}


def test_patching_can_trace_the_lead_between_any_two_classes(run):
    module, patching = run.module(), run.patching(FIRST, SECOND, 2, between=("1", "2"))
    (first, sources), (second, _) = passed(module, FIRST), passed(module, SECOND)
    chosen = (torch.arange(6) == 2)[:, None]
    change = {"embedding": lambda own: torch.where(chosen, sources["embedding"], own)}
    leads = [float(x[2, 1] - x[2, 2]) for x in (first, second, passed(module, SECOND, change)[0])]
    assert patching[0, 2] == pytest.approx((leads[2] - leads[1]) / (leads[0] - leads[1]), abs=1e-3)
    assert "the lead of 1 over 2" in words_in(patching.figure().resized(1600, 400).svg())


def test_a_figure_for_a_report_can_be_a_pdf_or_a_png_with_words_of_ones_own(run, tmp_path):
    figure = run.heads().figure().captioned("Roles & $x$").resized(500, 200)
    assert NAME not in words_in(figure.svg())
    for suffix in (".pdf", ".png"):
        figure.save(tmp_path / f"heads{suffix}")
    [page] = pypdf.PdfReader(tmp_path / "heads.pdf").pages
    assert (page.mediabox.width, page.mediabox.height) == (375, 150)
    assert "Roles&$x$" in "".join(page.extract_text().split())
    with Image.open(tmp_path / "heads.png") as image:
        assert (image.size, len(image.getcolors(10**6)) > 10) == ((1500, 600), True)


def test_influence_is_the_mean_move_when_a_token_is_swapped(run):
    module, words = run.module(), FIRST.split()
    before = passed(module, FIRST)[0].softmax(-1)
    for position, column in enumerate(np.asarray(run.influence(FIRST)).T):
        others = (x for x in "0123" if x != words[position])
        texts = (" ".join([*words[:position], x, *words[position + 1 :]]) for x in others)
        moves = [(passed(module, text)[0].softmax(-1) - before).abs().sum(-1) / 2 for text in texts]
        np.testing.assert_allclose(column, np.mean(np.stack(moves), axis=0), atol=1e-4)


def test_a_long_example_is_measured_whole_unless_it_is_to_be_quick(run, monkeypatch):
    monkeypatch.setattr("explorer.training.probes.patching._BUDGET", 1)
    monkeypatch.setattr("explorer.training.probes.patching._LEAST_SPANS", 1)
    monkeypatch.setattr("explorer.training.probes.example._INFLUENCE_BUDGET", 1)
    assert run.patching(FIRST, SECOND, -1)[0, 4] == 0  # these two are alike there
    assert not np.array_equal(run.influence(FIRST), run.influence(FIRST, quick=True))
    changed = "3 0 1 0 2 2"
    whole, quick = (run.patching(FIRST, changed, -1, quick=x)[0, 2:5] for x in (False, True))
    assert (len(set(whole.tolist())), len(set(quick.tolist()))) == (3, 1)


@torch.no_grad()
def test_a_silenced_run_is_the_network_without_that_head(run):
    module, silenced = run.module(), run.silenced({"layers.0": [1]})
    module.get_parameter("layers.0.layer.output.weight")[:, 16:] = 0
    tokens, at, targets = map(torch.from_numpy, run.held_out())
    logits = module(tokens, at)
    loss = torch.nn.functional.cross_entropy(logits.mT, targets, ignore_index=-1)
    assert silenced.loss == pytest.approx(float(loss), abs=1e-4)
    assert silenced.accuracy == pytest.approx(
        (logits.argmax(-1) == targets)[targets >= 0].double().mean()
    )
    assert silenced.loss > run.loss
    wanted = passed(module, FIRST)[0]
    for logits in (silenced.logits(FIRST), silenced.lens(FIRST)[-1]):
        np.testing.assert_allclose(logits, wanted, atol=1e-5)
    np.testing.assert_allclose(passed(silenced.module(), FIRST)[0], wanted, atol=1e-5)
    assert silenced.patching(FIRST, SECOND).heads["layers.0"][1] == 0
    assert not silenced.tensors(FIRST)["layers.0.mixed"][1].any()
    assert run.tensors(FIRST)["layers.0.mixed"][1].any()

    for same in (run.silenced("A1 H2"), run.silenced({"layers.0": np.int64(1)})):
        assert pickle.loads(pickle.dumps(same)).loss == silenced.loss
    both = silenced.silenced({"layers.0": range(1)})
    assert both.loss == run.silenced(["A1 H1", "A1 H2"]).loss != silenced.loss
    assert "without A1 H1 and A1 H2" in repr(both)
    with pytest.raises(BadInputError, match="as it was trained"):
        silenced.script()


def test_a_temperature_divides_the_scores(run):
    plain, hot = (x.attention(FIRST)["layers.0"] for x in (run, run.tempered({"layers.0": 2})))
    np.testing.assert_allclose(
        hot, plain**0.5 / np.nansum(plain**0.5, -1, keepdims=True), atol=1e-5
    )


@pytest.mark.parametrize("step", [10, 13])
def test_an_earlier_step_is_the_run_that_stopped_there(run, step):
    short = explorer.train(RACE | {"models": RACE["models"][:1]}, steps=step, workers=1).runs[0]
    earlier = run.at(step)
    assert (earlier.steps, earlier.loss, run.steps) == (step, short.loss, 25)
    np.testing.assert_array_equal(earlier.logits(FIRST), short.logits(FIRST))
    assert run.silenced("A1 H1").at(step).loss == short.silenced("A1 H1").loss


def test_every_mixers_map_gives_its_output(results):
    run = results.run("Mixers")
    attention, tensors = run.attention(FIRST), run.tensors(FIRST)
    assert list(attention) == ["layers.0", "layers.1", "layers.2"]
    for name, weights in attention.items():
        mixed = np.nan_to_num(weights) @ tensors[f"{name}.values"]
        np.testing.assert_allclose(mixed, tensors[f"{name}.mixed"], atol=1e-4)
    np.testing.assert_array_equal(attention["A1 H2"], attention["layers.2"][1])
    assert "SSM H1" in words_in(attention.figure("SSM H1").svg())
    ranked = attention.ranked(-1, 2)
    cells = [
        attention[x][head, 5, 2] for x, head in zip(ranked["layer"], ranked["head"], strict=True)
    ]
    assert cells == ranked["weight"] == sorted(cells, reverse=True)


def test_tensors_can_be_checked_on_paper_and_cannot_spoil_the_run(run):
    tensors, before = run.tensors(FIRST), run.logits(FIRST)
    queries = tensors["layers.0.input"] @ tensors["layers.0.query matrix"].mT
    bias = run.weights()["layers.0.layer.query.bias"].reshape(2, 1, -1)
    np.testing.assert_allclose(queries + bias, tensors["layers.0.queries"], atol=1e-5)
    for array in (*tensors.values(), *run.weights().values()):
        if array.flags.writeable:
            array[...] = 0
    np.testing.assert_array_equal(run.logits(FIRST), before)


def test_the_parts_add_up_to_the_logit(run):
    parts, logits = run.contributions(FIRST, -1), run.logits(FIRST)[-1]
    wanted = logits[run.classes.index(parts.target)] - logits.mean()
    assert sum(parts.parts.values()) + parts.biases == pytest.approx(wanted, abs=1e-4)
    assert parts.table()["name"][:3] == ["Embedding", "Attention 1", "A1 H1"]


@pytest.mark.parametrize("name", INSTRUMENTS)
def test_each_answer_draws_itself_and_says_whose_it_is(run, name, tmp_path):
    answer = getattr(run.silenced("A2 H1"), name)(FIRST)
    answer.save(tmp_path / "a.svg")
    assert (tmp_path / "a.svg").read_text("utf-8") == answer._repr_svg_()
    assert f"{NAME}, seed 0, step 25, without A2 H1." in words_in(answer._repr_svg_())


def test_the_figures_hold_the_answers_numbers(run):
    patching, attention = run.patching(FIRST, SECOND), run.attention(FIRST)
    assert f"{patching.table()['share'][0]:.0%}" in words_in(patching.figure().svg())
    weight = attention["layers.2"][1, 4, 2]
    for figure in (
        attention.figure("layers.2", 1),
        attention.figure("A2 H2", query=4, messages=True),
    ):
        assert f"{weight:.2f}" in words_in(figure.svg())


SMALL = {"width": 8, "position": "learned", "layers": [ATTENTION]}
OTHER_TASKS = {
    "one answer": ({"kind": "motif", "length": 8}, SMALL),
    "a text": ({"kind": "text", "corpus": "names"}, SMALL),
    "a decoder": ({"kind": "dates"}, SMALL | {"decoder": [ATTENTION, {"kind": "cross_attention"}]}),
    "pictures": (
        {"kind": "shapes"},
        SMALL | {"layers": [{"kind": "conv", "stride": 2}, {"kind": "attention"}]},
    ),
    "cells": ({"kind": "twins"}, SMALL | {"layers": [{"kind": "attention"}]}),
}


@pytest.mark.parametrize(("task", "model"), OTHER_TASKS.values(), ids=OTHER_TASKS)
def test_the_instruments_work_on_every_kind_of_task(task, model):
    [run] = explorer.train({"task": task, "models": [model]}, steps=1, seeds=1, workers=1).runs
    example = run.example()
    answers = {name: getattr(run, name)(example) for name in INSTRUMENTS}
    np.testing.assert_allclose(answers["lens"][-1], np.atleast_2d(run.logits(example)), atol=1e-5)
    assert np.nansum(answers["patching"][-1]) != 0
    assert np.isfinite(answers["influence"]).all()
    assert len(run.heads()["name"]) == sum(map(len, answers["attention"].values()))
    figures = [answer.figure() for answer in answers.values()]
    for arrays in (answers["tensors"], run.weights()):
        figures += map(arrays.figure, arrays)
    assert all("seed 0" in words_in(figure.svg()) for figure in figures)


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda run: run.lens(["0", "1"]), 'one string, such as "'),
        (lambda run: run.lens("0 1 9"), "9"),
        (lambda run: run.lens(FIRST, start=True), "for a published model"),
        (lambda run: run.influence("0 " * 9999), "at most"),
        (lambda run: run.influence(FIRST, quick="yes"), "True or False"),
        (lambda run: run.contributions(FIRST, 6), "from -4 to 3"),
        (lambda run: run.patching(FIRST, FIRST), "Change a token"),
        (lambda run: run.patching(FIRST, "0 1 2"), r"6 \(0 1 2 3 1 2\) and 3"),
        (lambda run: run.patching(FIRST, "0 1 2 3 0 0", 1), "another answer="),
        (lambda run: run.patching(FIRST, SECOND).top_heads(5), "from 1 to 4"),
        (lambda run: run.silenced({"layers.0": [2]}), "from 0 to 1, not 2"),
        (lambda run: run.silenced({"layers.0": "1"}), "whole number"),
        (lambda run: run.silenced({"layers.1": [0]}), 'MLP. This works on "layers.0"'),
        (lambda run: run.silenced({"layer.0": [0]}), 'Did you mean "layers.0"'),
        (lambda run: run.silenced({0: [0]}), 'such as "layers.0"'),
        (lambda run: run.silenced([("layers.0", 1)]), r'such as {"layers.0": \[0\]}'),
        (lambda run: run.silenced(None), "by a list of their names"),
        (lambda run: run.silenced("0.1"), "Its heads are A1 H1, A1 H2"),
        (lambda run: run.tempered(2), "takes a dict"),
        (lambda run: run.tempered({"layers.0": 0}), "from 0.001"),
        (lambda run: run.tempered({"layers.0": float("nan")}), "from 0.001"),
        (lambda run: run.at(26), "from 0 to 25"),
        (lambda run: run.example("a"), "whole number"),
        (lambda run: run.attention(FIRST).ranked(1, 4), "earlier key"),
        (lambda run: run.attention(FIRST).figure(head=0), 'such as "layers.0"'),
        (lambda run: run.attention(FIRST).figure(messages=True), "of one head"),
        (lambda run: run.tensors(FIRST).figure("layers.0.querys"), "layers.0.queries"),
        (lambda run: run.weights().figure(3), "by its name"),
        (lambda run: run.lens(FIRST).save("lens.gif"), "must end in .svg, .pdf or .png"),
        (lambda run: run.attention(FIRST)[0], "Use one of: layers.0, layers.2, A1 H1"),
        (lambda run: run.weights()["readout.bias"], "readout.classify.bias|readout.norm.bias"),
        (lambda run: run.patching(FIRST, SECOND, between="01"), r"such as \['0', '1'\]"),
        (lambda run: run.patching(FIRST, SECOND, between=("0", "7")), '"7" is no single one'),
        (lambda run: run.lens(FIRST).figure().resized(0, 300), "from 120"),
    ],
)
def test_a_wrong_argument_says_what_would_work(run, call, advice):
    with pytest.raises(BadInputError, match=advice):
        call(run)


def test_a_model_says_what_it_lacks(results):
    gru = results.run("GRU")
    assert (gru.attention(FIRST), gru.attention(FIRST)._repr_svg_()) == ({}, None)
    assert gru.patching(FIRST, SECOND).heads == {}
    for call in (gru.heads, gru.patching(FIRST).top_heads, lambda: gru.silenced({"layers.0": [0]})):
        with pytest.raises(BadInputError, match="no attention heads"):
            call()
    with pytest.raises(BadInputError, match=r'is State space\. This works on "layers\.2"'):
        results.run("Mixers").silenced({"layers.0": [0]})
    with pytest.raises(BadInputError, match="no trained model"):
        results.run("Wild").lens(FIRST)
    assert results.run("Wild").at(0).lens(FIRST).shape == (2, 4, 4)
