"""Adapters and merged models leave for `peft` and `transformers`, and theirs come in."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import peft
import pytest
import torch
import transformers
from safetensors.numpy import load

import explorer
from explorer import BadInputError
from explorer.export import published
from explorer.files.sources import open_source
from explorer.hub import folders
from explorer.spec.run import entrants
from explorer.training.loaded_model import LoadedModel
from explorer.training.run import train_run
from tests.pretrained.test_checkpoints import edit, refused
from tests.pretrained.test_loading import reference
from tests.tiny import chatting, race_with, tiny

pytestmark = [
    pytest.mark.filterwarnings("ignore:::transformers"),
    pytest.mark.filterwarnings("ignore:::peft"),
]
FAMILIES = pytest.mark.parametrize("family", ["gpt2", "llama"])
SETTINGS = "adapter_config.json"
IDS = torch.tensor([[5, 260, 17, 99, 258, 3, 200, 41]])
FAST = "training = { steps = 5, seeds = 1, learning_rate = 0.02, batch = 2 }"


@torch.inference_mode()
def logits(network):
    answer = network.eval()(IDS)
    return getattr(answer, "logits", answer)[0].numpy()


def assert_same(one, other):
    np.testing.assert_allclose(logits(one), logits(other), atol=2e-3, rtol=0)


def assert_differs(one, other):
    assert np.abs(logits(one) - logits(other)).max() > 0.1


def tuned(start, own="lora = 2"):
    """The spec of a trained run, its last snapshot and its network."""
    (file := start.parent / "race.toml").write_text(race_with(start, f"{own}\n{FAST}"))
    spec = entrants(open_source(file).experiment)[1].runs[0]
    loaded, snapshot = LoadedModel(spec), train_run(spec, 5).snapshots[5]
    loaded.load(snapshot)
    return spec, snapshot, loaded.network


def made_by_peft(base, folder, dtype=torch.float32, **settings):
    """With random numbers in both A and B."""
    torch.manual_seed(0)
    config = peft.LoraConfig(**{"r": 2, "init_lora_weights": False} | settings)
    model = peft.get_peft_model(reference(base), config)
    for name, parameter in model.named_parameters():
        if "lora_" in name:
            parameter.data = parameter.data.to(dtype)
    model.save_pretrained(folder)
    return peft.PeftModel.from_pretrained(reference(base), folder)


@FAMILIES
def test_a_trained_adapter_gives_the_same_in_peft_merged_and_opened_again(tmp_path, family):
    base = chatting(tiny(tmp_path / "base", family))
    spec, snapshot, network = tuned(base)
    assert_differs(network, reference(base))
    for form in ("adapter", "merged"):
        published.export_model(spec, snapshot, form, tmp_path / form)
        assert_same(explorer.pretrained(tmp_path / form).chat().module(), network)
    assert_same(peft.AutoPeftModelForCausalLM.from_pretrained(tmp_path / "adapter"), network)
    assert_same(reference(tmp_path / "merged"), network)
    theirs = transformers.AutoTokenizer.from_pretrained(tmp_path / "merged")
    assert theirs.encode("the cat") == explorer.pretrained(base).ids("the cat")
    assert theirs.chat_template


@FAMILIES
def test_whole_layers_leave_merged_and_not_as_an_adapter(tmp_path, family):
    spec, snapshot, network = tuned(tiny(tmp_path / "base", family), 'frozen = ["layers.2"]')
    published.export_model(spec, snapshot, "merged", tmp_path / "merged")
    assert_same(reference(tmp_path / "merged"), network)
    assert_differs(network, reference(tmp_path / "base"))
    with pytest.raises(BadInputError, match=r"cannot hold.*merged"):
        published.export_model(spec, snapshot, "adapter", tmp_path / "adapter")


@pytest.mark.parametrize(
    ("family", "dtype", "settings"),
    [
        ("gpt2", torch.float16, {"target_modules": ["c_attn"], "lora_alpha": 5}),
        ("gpt2", torch.float32, {"target_modules": ["lm_head", "c_proj"], "use_rslora": True}),
        ("llama", torch.bfloat16, {"target_modules": "all-linear", "use_rslora": True}),
        (
            "llama",
            torch.float32,
            {"target_modules": ["k_proj", "up_proj"], "layers_to_transform": [0, 2]}
            | {"rank_pattern": {"k_proj": 3}, "alpha_pattern": {r"layers\.2\..*_proj": 20}},
        ),
    ],
)
def test_an_adapter_of_peft_opens_trains_on_and_leaves_again(tmp_path, family, dtype, settings):
    base = tiny(tmp_path / "base", family)
    theirs = made_by_peft(base, tmp_path / "theirs", dtype, **settings)
    assert_differs(theirs, reference(base))
    assert_same(explorer.pretrained(tmp_path / "theirs").module(), theirs)
    spec, snapshot, network = tuned(tmp_path / "theirs")
    assert_differs(network, theirs)
    for form in ("adapter", "merged"):
        published.export_model(spec, snapshot, form, tmp_path / form)
    assert_same(peft.PeftModel.from_pretrained(reference(base), tmp_path / "adapter"), network)
    assert_same(reference(tmp_path / "merged"), network)


def test_what_cannot_be_applied_is_refused_with_its_cause(tmp_path):
    base, folder = tiny(tmp_path / "base"), tmp_path / "adapter"
    for cause, settings in {
        "use_dora": {"use_dora": True},
        "modules_to_save": {"modules_to_save": ["ln_f"]},
        "not LoRA on a linear map": {"target_modules": ["wte"]},
    }.items():
        made_by_peft(base, folder, **settings)
        refused(folder, cause)
    made_by_peft(base, folder, target_modules=["c_fc"])
    sound = json.loads((folder / SETTINGS).read_text())
    narrow, llama = tiny(tmp_path / "narrow", n_inner=8), tiny(tmp_path / "llama", "llama")
    for cause, changes in {
        "Only a LoRA": {"peft_type": "IA3"},
        "changes the base": {"init_lora_weights": "pissa"},
        "new_variant": {"new_variant": True},
        "without brackets": {"alpha_pattern": {"(.*)*x": 2}},
        "needs the shape": {"base_model_name_or_path": str(narrow)},
        "has no map": {"base_model_name_or_path": str(llama)},
        "Set base_model_name_or_path": {"base_model_name_or_path": str(tmp_path / "gone")},
    }.items():
        (folder / SETTINGS).write_text(json.dumps(sound | changes))
        refused(folder, cause)
    edit(folder, SETTINGS, base_model_name_or_path="base")  # beside it
    assert explorer.pretrained(folder).parameters == explorer.pretrained(base).parameters
    (folder / "adapter_model.safetensors").rename(folder / "adapter_model.bin")
    refused(folder, "pickle")


def test_a_base_is_found_by_its_name_and_never_fetched_unasked(tmp_path):
    theirs = made_by_peft(tiny(tmp_path / "base"), folder := tmp_path / "adapter")
    edit(folder, SETTINGS, base_model_name_or_path="someone/base")
    refused(folder, "adapter, and its base.*attention-explorer download someone/base")
    assert open_source(folder).experiment.task.own_model.absence  # the window offers it
    (tiny(folders.download_folder("someone/base")) / folders.CHECKSUMS).write_text("{}")
    assert_same(explorer.pretrained(folder).module(), theirs)


def test_a_failed_export_and_force_lose_nothing(tmp_path):
    spec, snapshot, _ = tuned(base := tiny(tmp_path / "base"))
    published.export_model(spec, snapshot, "merged", out := tmp_path / "out")
    foreign = tiny(tmp_path / "foreign")
    before = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}

    def fill_the_disk(done, total):
        if done > 3:
            raise OSError(28, "No space left on device")

    causes = {out: "No space", base: "read from it", tmp_path: "other files"}
    for folder, cause in (causes | {foreign: "did not export"}).items():
        with pytest.raises(BadInputError, match=cause):
            published.export_model(
                spec, snapshot, "merged", folder, force=True, progress=fill_the_disk
            )
    assert {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()} == before


def test_an_export_that_another_model_of_the_race_starts_from_is_not_replaced(tmp_path, command):
    spec, snapshot, _ = tuned(base := tiny(tmp_path / "base"))
    published.export_model(spec, snapshot, "merged", tmp_path / "out")
    other = '[[models]]\nstart = { pretrained = "./out" }\nfrozen = [""]'
    (tmp_path / "race.toml").write_text(race_with(base, f"lora = 1\n{FAST}\n{other}"))
    status, _, said = command("export race.toml --adapter --force --to out")
    assert (status, "read from it" in said) == (2, True)


def test_a_recording_holds_only_the_adapter_and_exports_without_torch(tmp_path, command):
    base = tiny(tmp_path / "base")
    (tmp_path / "race.toml").write_text(race_with(base, f"lora = 1\n{FAST}"))
    results = explorer.train(tmp_path / "race.toml", seeds=1, workers=1)
    results.save(tmp_path / "race.attx")
    run = results.run("Published")
    with zipfile.ZipFile(tmp_path / "race.attx") as archive:
        files = [load(archive.read(x)) for x in archive.namelist() if x.endswith(".safetensors")]
    (own,) = [file for file in files if any("lora_" in name for name in file)]
    copies = len(own.pop("steps")) + 3  # a checkpoint has the weights and AdamW's two averages
    assert sum(x.size for x in own.values()) <= copies * run.trainable
    assert run.trainable < run.parameters / 20
    run.save_adapter(tmp_path / "adapter")
    status, _, said = command("export race.attx --adapter --to adapter")
    assert (status, "--force" in said) == (2, True)
    script = (
        "import sys; from widgets import command_line as c; "
        "status = c._run('export race.attx --merged --force --to adapter'.split()); "
        "sys.exit(status or 'torch' in sys.modules)"
    )
    subprocess.run(
        [sys.executable, "-c", script],
        check=True,
        env=os.environ | {"PYTHONPATH": str(Path(explorer.__file__).parents[1])},
    )
    assert_same(reference(tmp_path / "adapter"), run.module())
    assert not (tmp_path / "adapter" / SETTINGS).exists()
