"""Starts that come from files, and what experiments, recordings and drafts keep of them."""

import io
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import safetensors.torch
import torch

import explorer
from explorer.files.experiments import save_experiment
from explorer.files.opening import load_experiment, with_files_reread
from explorer.files.plugins import PLUGINS
from explorer.files.recording import load_recording
from explorer.files.sources import open_source
from explorer.session.document import Document, State
from explorer.session.drafts import Drafts
from explorer.spec import edits
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants
from explorer.tasks.registry import task_of
from explorer.training.run import Run, train_run
from tests.tiny import race_with, tiny
from tests.weights.families import (
    BASE,
    assert_same_bits,
    family,
    first_weights,
    race_of,
    record,
    weights_at,
)

TUNED = {"name": "Tuned", "start": {"file": "base.attx"}, "frozen": ["embedding"]}


def keys_of(experiment):
    return [spec.key for entrant in entrants(experiment) for spec in entrant.runs]


def test_a_model_starts_from_a_recording_seed_for_seed_and_then_in_turn():
    base = record("base.attx", race_of(BASE))
    tuned = race_of(TUNED | {"training": {"seeds": 3}})
    for seed, source in enumerate([0, 1, 0]):
        assert_same_bits(first_weights(tuned, seed=seed), weights_at(base[source], 6))


@pytest.mark.parametrize("number_type", ["float32", "float16", "float64"])
def test_a_model_starts_from_the_state_dict_that_torch_saved(number_type):
    network = Run(entrants(race_of(BASE))[0].runs[1]).network.to(getattr(torch, number_type))
    state = {name: tensor.clone() for name, tensor in network.state_dict().items()}
    safetensors.torch.save_file(state, "mine.safetensors")
    started = first_weights(race_of(BASE | {"start": {"file": "mine.safetensors"}}))
    assert_same_bits(started, {name: tensor.float().numpy() for name, tensor in state.items()})


def test_a_runs_key_follows_the_weights_in_its_start_and_not_the_files_name():
    record("base.attx", race_of(BASE))
    before = race_of(TUNED)
    Path("base.attx").rename("moved.attx")
    assert keys_of(race_of(TUNED | {"start": {"file": "moved.attx"}})) == keys_of(before)
    record("base.attx", race_of(BASE | {"training": {"steps": 7}}))
    assert set(keys_of(with_files_reread(before))).isdisjoint(keys_of(before))


def test_an_experiment_names_its_start_from_its_own_folder(tmp_path):
    record("base.attx", race_of(BASE))
    (tmp_path / "week 3").mkdir()
    save_experiment(race_of(TUNED), path := tmp_path / "week 3" / "tuned.toml")
    assert 'file = "../base.attx"' in path.read_text()
    assert "layers" not in path.read_text()
    assert keys_of(load_experiment(path)) == keys_of(race_of(TUNED))


def test_saving_never_writes_over_a_start():
    record("base.attx", race_of(BASE))
    before = Path("base.attx").read_bytes()
    with pytest.raises(BadInputError):
        record("base.attx", race_of(TUNED))
    assert Path("base.attx").read_bytes() == before


def test_a_recording_names_its_tensors_as_the_network_does():
    history, _, base, *_ = record("family.attx", family(frozen=["layers"]))
    with zipfile.ZipFile("family.attx") as archive:
        tensors = safetensors.numpy.load(archive.read("runs/0.safetensors"))
    assert tensors["steps"].tolist() == [0, 5, 6]
    network = Run(history.spec, history.checkpoints[6], base.snapshots[6]).network
    for name, weight in network.state_dict().items():
        np.testing.assert_array_equal(tensors[f"snapshots/{name}"][-1], weight)
        np.testing.assert_array_equal(tensors[f"checkpoint/{name}"], weight)
        assert (f"optimiser/{name}" in tensors) == (not name.startswith("layers"))


@pytest.mark.parametrize("frozen", [[], ["embedding", "readout.norm"], [""]])
def test_a_recorded_run_comes_back_whole(frozen):
    saved = record("family.attx", family(frozen=frozen))
    loaded = load_recording(Path("family.attx")).histories
    for before, after in zip(saved, loaded, strict=True):
        assert (after.spec.key, after.measurements) == (before.spec.key, before.measurements)
        assert_same_bits(after.snapshots, before.snapshots)
        for step, checkpoint in before.checkpoints.items():
            assert_same_bits(vars(after.checkpoints[step]), vars(checkpoint))


def test_a_recording_holds_its_starts_and_no_path(tmp_path):
    models = []
    for steps in (6, 7):  # two files of one name
        (tmp_path / str(steps)).mkdir()
        record(f"{steps}/base.attx", race_of(BASE | {"training": {"steps": steps}}))
        models.append({"name": f"From {steps}", "start": {"file": f"{steps}/base.attx"}})
    experiment = race_of(*models)
    record("tuned.attx", experiment)
    for path in tmp_path.glob("*/base.attx"):
        path.unlink()
    assert tmp_path.name.encode() not in Path("tuned.attx").read_bytes()
    opened = load_recording(Path("tuned.attx")).experiment
    assert keys_of(opened) == keys_of(experiment)
    edited = edits.apply(opened, {"training.learning_rate": 0.1})
    assert_same_bits(first_weights(edited, 1), first_weights(experiment, 1))
    with pytest.raises(BadInputError, match=r"Save it as a recording \(\.attx\)"):
        save_experiment(opened, Path("tuned.toml"))


def test_a_recording_never_reads_a_start_from_disk(tmp_path):
    record("base.attx", race_of(BASE))
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("recording.json", '{"format": 2, "runs": []}')
        start = f"start = {{ file = '{tmp_path / 'base.attx'}' }}"
        archive.writestr("experiment.toml", f"task = {{ kind = 'reverse' }}\n[[models]]\n{start}")
    Path("other.attx").write_bytes(stream.getvalue())
    with pytest.raises(BadInputError, match="its start has not been read"):
        load_recording(Path("other.attx"))


def test_a_start_brings_its_tokens_and_none_of_its_text():
    def on(text):
        return {"kind": "text", "contents": text, "tokens": "words", "length": 4, "by": "stream"}

    model = {"name": "Base", "width": 8, "layers": [{"kind": "gru"}]}
    words = np.random.default_rng(0).choice(["ant", "bee", "cat", "dog", "eel"], 900)
    base = race_of(model, task=on(" ".join(words)))
    record("base.attx", base)
    record("tuned.attx", race_of(TUNED, task=on(" ".join(words[words > "bee"][::-1]))))
    Path("base.attx").unlink()
    tuned = entrants(load_recording(Path("tuned.attx")).experiment)[0]
    assert set(task_of(tuned.task).classes) == {
        *task_of(base.task).classes,
        *tuned.runs[0].new_tokens,
    }
    assert tuned.runs[0].new_tokens == ["↵"]  # with which its text ends
    assert " ".join(words[:20]).encode() not in Path("tuned.attx").read_bytes()


def test_a_plugins_weights_are_named_frozen_and_carried():
    Path("mine.py").write_text(
        "import torch\nfrom torch import nn\nimport explorer\n\n@explorer.layer('mix')\n"
        "class Mix(nn.Module):\n"
        "    def __init__(self, width):\n"
        "        super().__init__()\n"
        "        self.First, self.second = nn.Linear(width, 3), nn.Linear(3, width)\n"
        "        self.register_buffer('noise', torch.randn(width))\n"
        "    def forward(self, x):\n"
        "        return self.second(self.First(x + self.noise))\n"
    )
    PLUGINS.begin([Path("mine.py").absolute()], forgiving=False)
    base = record("base.attx", race_of(BASE | {"layers": [{"kind": "mix"}]}))[0]
    frozen = ["layers.0.layer.own.First"]
    tuned = record("tuned.attx", race_of(TUNED | {"frozen": frozen, "training": {"seed": 2}}))[0]
    assert tuned.measurements[0]["loss"] == base.measurements[6]["loss"]
    first, last = weights_at(tuned, 0), weights_at(tuned, 6)
    still = [name for name in first if np.array_equal(first[name], last[name])]
    assert still == [f"{frozen[0]}.weight", f"{frozen[0]}.bias"]
    assert_same_bits(load_recording(Path("tuned.attx")).histories[0].snapshots, tuned.snapshots)


@pytest.mark.parametrize("source", ["tuned.toml", "tuned.attx"])
def test_a_draft_comes_back_with_its_start(source):
    record("base.attx", race_of(BASE))
    save_experiment(race_of(TUNED), Path("tuned.toml"))
    record("tuned.attx", race_of(TUNED))
    document = Document(State.of(open_source(source)))
    document.edit(lambda draft: edits.apply(draft, {"models.Tuned.frozen": ["layers"]}))
    document.check()
    Drafts(document).keep()
    blank = race_of(BASE)
    [draft] = Drafts(Document(State(blank, blank, blank))).waiting()
    assert keys_of(draft.state.experiment) == keys_of(document.state.experiment)

    Path("base.attx").unlink()
    [draft] = Drafts(Document(State(blank, blank, blank))).waiting()
    assert draft.state.draft.models[0].frozen == ("layers",)
    assert bool(draft.state.problems) == (source == "tuned.toml")


def test_a_draft_keeps_its_adapters_and_votes_when_its_start_has_gone():
    causal = {"name": "Base", "width": 8, "layers": [{"kind": "attention", "causal": True}]}
    names = {"kind": "text", "corpus": "names"}
    record("base.attx", race_of(causal, task=names))
    voted = {"lora": 2, "training": {"objective": "preferences"}}
    voted["votes"] = [{"chosen": "mia", "rejected": "jo"}]
    document = Document(State(*[race_of(TUNED | voted, task=names)] * 3))
    document.edit(lambda draft: edits.apply(draft, {"models.Tuned.lora": 3}))
    document.check()
    Drafts(document).keep()
    Path("base.attx").unlink()
    blank = race_of(BASE)
    [draft] = Drafts(Document(State(blank, blank, blank))).waiting()
    [model] = draft.state.draft.models
    assert (model.lora, model.votes) == (3, document.state.draft.models[0].votes)


def test_python_trains_a_family_and_gives_its_weights():
    save_experiment(family(frozen=["layers"]), Path("family.toml"))
    results = explorer.train("family.toml", workers=1)
    base, tuned = (results.run(name, seed=1) for name in ("Base", "Tuned"))
    state = tuned.module().state_dict()
    assert_same_bits(tuned.weights(), {name: x.numpy() for name, x in state.items()})
    for name, weight in tuned.weights().items():
        assert np.array_equal(weight, base.weights()[name]) == name.startswith("layers")
    layers = sum(x.size for name, x in base.weights().items() if name.startswith("layers"))
    assert (tuned.trainable, base.trainable) == (base.parameters - layers, base.parameters)
    alone = train_run(entrants(family(frozen=["layers"]))[0].runs[1], 6)
    assert tuned.loss == alone.measurements[6]["loss"]
    tuned.weights()["embedding.table"][:] = 0
    assert tuned.weights()["embedding.table"].any()


def published_race(own):
    Path("race.toml").write_text(race_with(tiny(Path("model").absolute()), own))
    return load_experiment(Path("race.toml"))


LAST_NORM = 'frozen = ["embedding", "layers"]'


@pytest.mark.parametrize("own", ['frozen = [""]', LAST_NORM])
def test_a_recording_names_a_published_start_and_holds_only_what_has_trained(own, tmp_path):
    saved = record("race.attx", published_race(own))
    with zipfile.ZipFile("race.attx") as archive:
        tensors = safetensors.numpy.load(archive.read("runs/2.safetensors"))
    assert {name.split("/")[-1].split(".")[0] for name in tensors} <= {"steps", "readout"}
    (elsewhere := tmp_path / "elsewhere").mkdir()
    shutil.copytree("model", elsewhere / "model", copy_function=shutil.copyfile)
    loaded = load_recording(Path(shutil.copy("race.attx", elsewhere))).histories
    assert [each.measurements for each in loaded] == [each.measurements for each in saved]
    assert_same_bits(loaded[2].snapshots, saved[2].snapshots)


@pytest.mark.parametrize("is_published", [False, True])
def test_the_adapters_of_a_recorded_start_come_with_it(is_published):
    if is_published:
        first = published_race("lora = 2")
    else:
        first = race_of(BASE, {"name": "Adapted", "start": {"model": "Base"}, "lora": 2})
    last = record("first.attx", first)[2]
    start = {"file": "first.attx", "model": last.spec.model.name}
    second = race_of({"name": "On", "start": start}, task=first.task)
    assert_same_bits(first_weights(second), weights_at(last, last.spec.training.steps))
    record("second.attx", second)
    assert keys_of(load_recording(Path("second.attx")).experiment) == keys_of(second)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (shutil.rmtree, "there is no folder"),
        (
            lambda folder: tiny(folder, tensors=lambda made: {k: -x for k, x in made.items()}),
            "has other weights now",
        ),
    ],
)
def test_a_recordings_published_start_is_missing_or_has_changed(damage, message):
    record("still.attx", published_race('frozen = [""]'))
    record("tuned.attx", published_race(LAST_NORM))
    damage(Path("model").absolute())
    kept = load_recording(Path("still.attx")).histories
    assert [history.spec.model.name for history in kept] == ["Small", "Small"]
    with pytest.raises(BadInputError, match=f'"Published" was trained from .*{message}'):
        load_recording(Path("tuned.attx"))


def test_a_model_starts_from_a_recorded_one_that_started_from_a_published_one():
    experiment = published_race(LAST_NORM)
    tuned = record("tuned.attx", experiment)[2]
    again = {"start": {"file": "tuned.attx", "model": "Published"}, "frozen": [""]}
    record("again.attx", race_of(again, task=experiment.task))
    Path("tuned.attx").unlink()
    spec = load_recording(Path("again.attx")).histories[0].spec
    assert train_run(spec, 0).measurements[0]["loss"] == tuned.measurements[10]["loss"]
