"""The window's views from Python: the same numbers as a session's workers get, and as torch."""

import time
import tomllib
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from torch.nn import functional

import explorer
from explorer.analysis import questions
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.engine.engine import Engine
from explorer.figures import gradients
from explorer.figures.group import shown_group
from explorer.figures.step import step_question
from explorer.session.diagnosing import diagnoses_of
from explorer.session.document import State
from explorer.session.frame import ProbeRequests
from explorer.session.session import Session
from explorer.spec import limits
from tests.tiny import race_with, tiny, tiny_vit

ATTENTION = {"kind": "attention", "heads": 2}
SMALL = {"width": 8, "position": "learned", "layers": [ATTENTION]}
RACE = {
    "task": {"kind": "reverse", "length": 4, "symbols": 4},
    "training": {"steps": 10, "seeds": 1, "optimiser": "sgd", "clip": 0},
    "models": [
        SMALL | {"name": "<b>Small</b>"},
        SMALL | {"name": "Blind", "position": "none"},
        SMALL | {"name": "Biased", "position": "alibi"},
        SMALL | {"name": "Dense", "layers": [{"kind": "dense", "hidden": 8}]},
        SMALL | {"name": "Wild", "training": {"learning_rate": 1e20}},
    ],
}
NAMES = {
    "task": {"kind": "text", "corpus": "names"},
    "training": {"steps": 5, "seeds": 1, "batch": 8},
    "models": [
        SMALL | {"name": "Writer", "layers": [ATTENTION | {"causal": True}]},
        {
            "name": "Rewarded",
            "start": {"model": "Writer"},
            "training": {"objective": "reward", "reward": "vowels", "leash": 0.1},
        },
    ],
}
EXAMPLE = "3 1 0 2"


def train(experiment):
    return explorer.train(experiment, workers=1, progress=False)


@pytest.fixture(scope="module")
def results():
    return train(RACE)


@pytest.fixture(scope="module")
def run(results):
    return results.runs[0]


@pytest.fixture(scope="module")
def writers():
    return train(NAMES)


@pytest.fixture(scope="module")
def engine():
    with Engine(1) as shared:
        yield shared


def settle(session):
    limit = time.monotonic() + 120
    while not session.settled:
        assert time.monotonic() < limit
        session.engine.wait(0.01)
        session.tick()
    return session.make_frame()


def trained_session(engine, results):
    """It trains the same experiment anew."""
    spec = results.experiment._spec
    session = Session(engine, State(spec, spec, spec))
    session.race.set_pace("full")
    settle(session)
    session.race.play()
    settle(session)
    return session


def words_in(answer, *arguments):
    root = ElementTree.fromstring(answer.figure(*arguments).svg())
    return " ".join("".join(each.itertext()) for each in root.iterfind(".//{*}text"))


def test_a_session_gets_the_same_numbers(engine, results, run):
    session = trained_session(engine, results)
    frame = settle(session)
    runs, example = frame.models[0], run.example()

    def asked(question):
        session.keep_asking(runs.probe(question), True)
        return settle(session).answer(runs, question)

    same = np.testing.assert_array_equal
    flow = asked(questions.FollowExample(frame.example, frame.shown.answer_index))
    same(run.diagram(example), flow.probabilities)
    same(run.diagram(example).gradients["embedding"], flow.gradients["embedding"])
    same(run.embeddings().points, asked(questions.Embeddings()).points)
    same(run.positions().similarity, asked(questions.Embeddings(of_positions=True)).similarity)
    habits = asked(questions.MeasureHabits("layers.0", 1))
    same(run.habits("layers.0", 1), habits.looks_for)
    same(run.habits("A1 H2").copies, habits.copies)
    step, own = asked(step_question(frame, runs)), run.one_step(example)
    assert (own.losses, own.weight) == (step.losses, step.tensor.chosen)
    same(run.gradients().by_distance, asked(questions.InputGradient()))
    parts = gradients.trained_parts(frame, runs)[0]
    assert run.gradients().by_layer == gradients.norms_now(runs, parts) != {}
    found, own = asked(questions.Beyond()), run.beyond()
    assert (own.by_length, own.by_position) == (found.by_length, found.by_position)
    assert own.table()["loss"] == [mistake.loss for mistake in found.worst]
    for runs, each in zip(frame.models, results.runs, strict=True):
        asked(questions.InputGradient())
        diagnoses = diagnoses_of(session.document.state, settle(session), runs)
        assert len(each.diagnoses()) == len(diagnoses) > 0
        assert all(x.evidence in said for x, said in zip(diagnoses, each.diagnoses(), strict=True))


def test_a_session_gets_the_same_next_token_and_the_same_group_of_samples(engine, writers):
    session = trained_session(engine, writers)
    session.examples.show_writing(session.writing.with_prompt("ma"))
    frame = settle(session)
    writer, rewarded = frame.models
    question = frame.text.question(frame.intervention(writer))
    session.keep_asking(writer.probe(question), True)
    session.keep_asking(rewarded.probe(questions.SampleStep()), True)
    frame = settle(session)
    logits = frame.answer(writer, question).logits
    np.testing.assert_array_equal(writers.runs[0].next_token("ma").logits, logits)
    scoring = rewarded.probe(frame.answer(rewarded, questions.SampleStep()).scoring)
    session.keep_asking(type(scoring)(scoring.key, 0, scoring.question), True)
    samples = shown_group(settle(session), rewarded, ProbeRequests()).samples
    table = writers.runs[1].one_step().table()
    assert table["sample"] == [sample.attempt.text for sample in samples]
    assert table["leash"] == [sample.pull for sample in samples]
    assert any(table["leash"])
    assert "Mean reward plus leash" in words_in(writers.runs[1].one_step())


@pytest.mark.parametrize("silenced", [{}, {"layers.0": [1]}])
def test_one_step_is_that_of_autograd_and_sgd(run, silenced):
    run = run.silenced(silenced) if silenced else run
    before, name = run.logits(run.example(3)), "embedding.table"
    tokens, at, targets = (torch.from_numpy(each[3:4]) for each in run.held_out())
    module = run.module()

    def loss():
        return functional.cross_entropy(module(tokens, at)[0, 2], targets[0, 2])

    row = int(tokens[0, 1, 0])
    step, first = run.one_step(run.example(3), 2, tensor=name, weight=(row, 5)), loss()
    first.backward()
    rate = run._spec.rate_at(run.steps + 1)
    torch.optim.SGD(module.parameters(), rate).step()
    gradient = float(module.get_parameter(name).grad[row, 5])
    assert step.losses == pytest.approx((first.item(), loss().item()), rel=1e-4)
    assert step.gradient == pytest.approx(gradient, rel=1e-4) != 0
    assert step.slope == pytest.approx(gradient, rel=0.05)
    assert step.update == pytest.approx(-rate * gradient, rel=0.02)
    np.testing.assert_array_equal(run.logits(run.example(3)), before)


def test_the_vectors_are_the_weights_and_the_diagram_follows_what_it_is_told(run):
    table = torch.from_numpy(run.weights()["embedding.table"])
    embeddings = run.embeddings()
    np.testing.assert_array_equal(embeddings, table)
    cosines = functional.cosine_similarity(table[:, None], table, dim=-1)
    np.testing.assert_allclose(embeddings.similarity, cosines, atol=1e-6)
    assert embeddings.names == run.classes
    expected = torch.from_numpy(run.logits(EXAMPLE)).softmax(-1)
    np.testing.assert_allclose(run.diagram(EXAMPLE, -1), expected[3], atol=1e-6)
    np.testing.assert_allclose(run.diagram(EXAMPLE, token=2), expected[2], atol=1e-6)
    assert "Answer at “0”" in words_in(run.diagram(EXAMPLE, token=2, layer="layers.0", head=1))


def test_the_dials_reshape_the_next_tokens_chances(writers):
    run = writers.runs[0]
    odds = run.next_token("ma", temperature=0.5, top_k=3)
    logits = torch.from_numpy(run.logits("ma")[-1])
    logits[run._task.input_only_tokens] = -torch.inf
    best = logits.topk(3)
    np.testing.assert_allclose(odds.probabilities, logits.softmax(0), atol=1e-6)
    np.testing.assert_allclose(odds[best.indices], (best.values / 0.5).softmax(0), atol=1e-6)
    assert odds.table()["token"][:3] == [run.classes[index] for index in best.indices]
    assert sum(odds.table()["chance"][:3]) == pytest.approx(1)
    assert "top-k 3" in words_in(odds, "layers.0", 1)


def test_the_worst_examples_can_be_run_again(run):
    found = run.beyond()
    for text, loss in zip(found.worst, found.table()["loss"], strict=True):
        targets = [run.classes.index(name) for name in reversed(text.split())]
        logits = torch.from_numpy(run.logits(text))
        assert functional.cross_entropy(logits, torch.tensor(targets)) == pytest.approx(loss)


def test_what_training_measured_is_not_passed_off_as_a_silenced_runs(run):
    silenced = run.silenced({"layers.0": [0, 1]})
    found = silenced.gradients()
    assert found.by_layer == {}
    assert found.by_distance[0] > 0 == found.by_distance[1:].sum()
    assert "Over training" not in words_in(found)
    assert "without A1 H1 and A1 H2" in words_in(found)
    with pytest.raises(explorer.BadInputError, match="from the run itself"):
        silenced.diagnoses()


def test_a_run_that_diverged_says_so(results):
    wild = results.run("Wild")
    assert wild.gradients().by_distance is None
    for ask in (wild.embeddings, wild.beyond, lambda: wild.diagram(EXAMPLE)):
        with pytest.raises(explorer.BadInputError, match="no trained model"):
            ask()


def test_cost_counts_what_the_networks_have(results):
    cost = results.cost()
    counted = [sum(x.numel() for x in run.module().parameters()) for run in results.runs[:4]]
    assert cost["parameters"][:4] == cost["trainable"][:4] == counted
    assert sum(cost.by_layer["multiply_adds"]) == sum(cost["multiply_adds"])
    longer = results.experiment.change({"task.length": 8}).cost()
    assert results.experiment.cost(length=8) == longer != cost
    assert "Memory in bytes, by width" in words_in(cost, "memory")


def test_a_model_that_is_not_on_disk_has_no_cost():
    experiment = explorer.load({"task": {"kind": "pretrained", "model": "nobody/nothing"}})
    with pytest.raises(explorer.BadInputError, match="nobody/nothing"):
        experiment.cost()


def test_every_figure_stands_alone(results, run):
    answers = [run.diagram(EXAMPLE), run.embeddings(), run.positions(), run.habits("layers.0")]
    answers += [run.one_step(EXAMPLE), run.gradients(), run.beyond()]
    for answer in answers:
        words = words_in(answer)
        assert "<b>Small</b>, seed 0, step 10" in words
        assert "click" not in words.lower()
    assert "distance from query to key" in words_in(results.run("Biased").positions())
    assert "It cannot run at length" in words_in(results.run("Dense").beyond())


def test_on_pictures():
    models = [SMALL | {"name": "Patches"}]
    training = {"steps": 5, "seeds": 1, "batch": 4}
    [run] = train({"task": {"kind": "shapes"}, "training": training, "models": models}).runs
    found = run.beyond()
    picture = found.worst[0]
    assert run.predict(picture) == found.table()["given"][:1]
    assert run.one_step(picture).losses[0] == pytest.approx(found.table()["loss"][0])
    arriving = run.diagram(picture).gradients["embedding"]
    np.testing.assert_array_equal(run.gradients(picture).by_patch, arriving)
    projection = run.weights()["embedding.project.weight"]
    np.testing.assert_array_equal(np.reshape(run.embeddings(), (8, -1)), projection)
    np.testing.assert_allclose(run.habits("layers.0").looks_for.sum(axis=1), 1, atol=1e-5)
    for answer in (found, run.gradients(), run.embeddings(), run.positions(), run.habits("A1 H1")):
        assert "Patches, seed 0" in words_in(answer)


def test_on_published_models(tmp_path, monkeypatch):
    model, text = explorer.pretrained(tiny(tmp_path / "gpt")), "at the cat"
    expected = torch.from_numpy(model.logits(text, start=True)[-1]).softmax(0)
    np.testing.assert_allclose(model.next_token(text), expected, atol=1e-6)
    np.testing.assert_allclose(model.diagram(text, -1, start=True), expected, atol=1e-6)
    assert "queries" in words_in(model.diagram(text, layer="layers.4", head=3))
    monkeypatch.setattr(limits, "VOCABULARY", 100)
    table = model.module().embedding.table.detach()
    np.testing.assert_array_equal(model.embeddings(" the a"), table[model.ids(" the a")])
    for ask in (model.embeddings, lambda: model.habits("layers.0")):
        with pytest.raises(explorer.BadInputError, match=r"such as|Use heads"):
            ask()
    vision = explorer.pretrained(tiny_vit(tmp_path / "vit"))
    picture = np.random.default_rng(0).random((20, 20, 3))
    expected = torch.from_numpy(vision.logits(picture)).softmax(0)
    np.testing.assert_allclose(vision.diagram(picture), expected, atol=1e-6)
    assert "filters of the patch embedding" in words_in(vision.embeddings())
    assert "Neighbours have a mean cosine" in words_in(vision.positions())


def test_a_tuned_models_gradient_runs_below_the_numbers_of_its_blocks(tmp_path):
    experiment = tomllib.loads(
        race_with(tiny(tmp_path / "gpt"), "lora = 2", 'kind = "text", corpus = "names"')
    )
    experiment["training"] = {"steps": 1, "seeds": 1, "batch": 2}
    del experiment["models"][0]
    run, drawing = train(experiment).run("Published"), Drawing()
    assert list(run.gradients().by_layer) == [f"layers.{index}" for index in range(6)]
    run.diagram(run.example())._draw(drawing, Rect(0, 0, 1000, 440))
    boxes = {text.text: text.box for text in drawing.texts}
    ribbon = 14
    assert boxes["block 0"].bottom + ribbon < boxes["this answer's gradient"].top


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        ("run.diagram(EXAMPLE, 1, token=1)", "one of them"),
        ("run.diagram(EXAMPLE, token=4)", "from -4 to 3"),
        ("run.diagram(EXAMPLE, head=1)", 'such as "layers.0"'),
        ("run.diagram(EXAMPLE, head=torch.zeros(2))", 'such as "layers.0"'),
        ("run.diagram(EXAMPLE, layer='layer.0')", 'Did you mean "layers.0"'),
        ("run.habits('layers.0', 2)", "from 0 to 1"),
        ("run.embeddings('a')", "without a text"),
        ("run.embeddings().figure('map')", '"table", "similarity", "plane"'),
        ("results.run('Blind').positions()", "told nothing about positions"),
        ("results.run('Dense').habits('layers.0')", "no attention"),
        ("run.next_token('a')", "trained on a text"),
        ("run.one_step()", "an example is one string"),
        ("run.one_step(EXAMPLE, tensor='embeding.table')", 'Did you mean "embedding.table"'),
        ("run.one_step(EXAMPLE, tensor='embedding.table', weight=(4, 0))", r"shape \(4, 8\)"),
        ("run.one_step(EXAMPLE, weight=(0, 0))", "of a tensor"),
        ("run.one_step(EXAMPLE).figure(['back'])", '"error", "back"'),
        ("run.gradients(EXAMPLE)", "one_step"),
        ("run.beyond().figure(0)", '"length", "position", "worst"'),
        ("results.cost(0)", "length is a whole number"),
        ("results.cost().figure('time')", '"multiply_adds"'),
        ("results.cost().figure(variant='Long')", '"Main"'),
        ("writers.runs[1].one_step('emma')", "without arguments"),
        ("writers.runs[0].next_token('a', top_p=2)", "top_p"),
    ],
)
def test_a_wrong_argument_is_told_what_would_work(results, run, writers, call, advice):
    with pytest.raises(explorer.BadInputError, match=advice):
        eval(call)
