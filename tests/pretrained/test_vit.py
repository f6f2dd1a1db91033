"""A published vision transformer at the door, against `transformers`."""

import json
import re

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from safetensors.torch import save_file

import explorer
from explorer import BadInputError
from explorer.hub import folders
from explorer.hub.catalogue import VIT
from explorer.hub.download import download, look_up
from explorer.tasks.kinds.pretrained import PretrainedSpec
from explorer.tasks.registry import task_of
from tests.tiny import LABELS, race_with, tiny_vit

PHOTO = np.random.default_rng(0).integers(256, size=(75, 53, 3), dtype=np.uint8)
IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}


def reference(folder):
    kind = transformers.ViTForImageClassification
    return kind.from_pretrained(folder, attn_implementation="eager")


@torch.no_grad()
def theirs(folder, picture):
    processor = transformers.ViTImageProcessorPil.from_pretrained(folder)
    return reference(folder)(**processor(picture, return_tensors="pt"), output_attentions=True)


@pytest.mark.parametrize(
    ("processor", "settings"),
    [
        ({}, {}),
        (IMAGENET | {"resample": 3}, {"hidden_act": "gelu_new", "layer_norm_eps": 0.01}),
        ({"do_normalize": False, "rescale_factor": 0.01}, {}),
        ({"do_rescale": False, "image_mean": 100, "image_std": 70}, {}),
        ({"image_mean": [0.3], "image_std": [0.4]}, {"num_channels": 1}),
    ],
)
def test_a_file_and_an_array_give_what_transformers_gives(tmp_path, processor, settings):
    folder = tiny_vit(tmp_path / "vit", processor, **settings)
    image = Image.fromarray(PHOTO).convert("L" if "num_channels" in settings else "RGB")
    image.save(tmp_path / "photo.jpg")
    with Image.open(tmp_path / "photo.jpg") as opened:
        pixels, wanted = np.array(opened), theirs(folder, opened)
    model = explorer.pretrained(folder)
    for given in (tmp_path / "photo.jpg", pixels):
        np.testing.assert_allclose(model.logits(given), wanted.logits[0], atol=1e-4, strict=True)
    for own, other in zip(model.attention(pixels).values(), wanted.attentions, strict=True):
        np.testing.assert_allclose(own, other[0], atol=1e-4)
    assert model.parameters == reference(folder).num_parameters()
    assert model.classes == LABELS


def test_it_reads_what_transformers_saves_under_either_naming(tmp_path):
    folder, saved = tiny_vit(tmp_path / "vit", IMAGENET), tmp_path / "saved"
    wanted, network = explorer.pretrained(folder).logits(PHOTO), reference(folder)
    network.save_pretrained(saved)
    transformers.ViTImageProcessorPil.from_pretrained(folder).save_pretrained(saved)
    np.testing.assert_array_equal(explorer.pretrained(saved).logits(PHOTO), wanted)
    save_file(network.state_dict(), saved / "model.safetensors")
    np.testing.assert_array_equal(explorer.pretrained(saved).logits(PHOTO), wanted)


@pytest.mark.parametrize(
    ("processor", "settings", "cause"),
    [
        ({}, {"architectures": ["ViTModel"]}, "Choose a ViTForImageClassification"),
        ({}, {"qkv_bias": False}, "qkv_bias = false"),
        ({}, {"problem_type": "multi_label_classification"}, "problem_type"),
        ({}, {"use_registers": True}, "use_registers = true, which the app does not know"),
        ({}, {"patch_size": 5}, "patch_size = 5"),
        ({}, {"patch_size": 4}, "has the shape"),
        ({}, {"image_size": 10**6}, "a model of smaller pictures"),
        ({}, {"num_channels": 4}, "grey or of colour"),
        ({}, {"id2label": {"0": "a", "7": "b"}}, "numbered from 0"),
        ({"do_center_crop": True}, {}, "do_center_crop = true"),
        ({"size": {"shortest_edge": 32}}, {}, '{"height": 32, "width": 48}'),
        ({"image_std": [1, 0, 1]}, {}, "image_std"),
        ({"image_mean": [1, 1]}, {}, "each of 3 channels"),
        ({"image_processor_type": "CLIPImageProcessor"}, {}, "image_processor_type"),
    ],
)
def test_what_would_give_other_logits_is_refused_with_its_cause(
    tmp_path, processor, settings, cause
):
    with pytest.raises(BadInputError, match=re.escape(cause)):
        explorer.pretrained(tiny_vit(tmp_path, processor, **settings))


def test_it_is_downloaded_with_its_processor_and_not_without(hub):
    folder = tiny_vit(hub.folder / "tiny/vit")
    download(look_up("tiny/vit"), lambda done, total: None)
    assert explorer.pretrained("tiny/vit").logits(PHOTO).shape == (len(LABELS),)
    (folder / "preprocessor_config.json").unlink()
    with pytest.raises(BadInputError, match=r"has no preprocessor_config\.json"):
        look_up("tiny/vit")


def test_the_offered_one_is_known_to_read_pictures_before_it_is_there():
    assert "has not been downloaded" in folders.find_model(VIT).absence
    assert task_of(PretrainedSpec(model="ViT-Base")).shape.length == 197


def test_a_long_list_of_synonyms_goes_by_its_first(tmp_path):
    classes = task_of(PretrainedSpec(model=str(tiny_vit(tmp_path)))).classes
    assert classes == (*LABELS[:2], "traffic light", *LABELS[3:])


def test_what_only_a_language_model_can_do_is_refused(tmp_path):
    folder = tiny_vit(tmp_path / "vit")
    (tmp_path / "race.toml").write_text(race_with(folder))
    with pytest.raises(BadInputError, match="can be looked at but not raced or tuned"):
        explorer.load(tmp_path / "race.toml")
    with pytest.raises(BadInputError, match="can write"):
        explorer.pretrained(folder).write("a")
    (adapter := tmp_path / "adapter").mkdir()
    settings = {"peft_type": "LORA", "base_model_name_or_path": str(folder)}
    (adapter / "adapter_config.json").write_text(json.dumps(settings))
    (adapter / "adapter_model.safetensors").touch()
    with pytest.raises(BadInputError, match="an adapter of a vision transformer"):
        explorer.pretrained(adapter)


def test_a_scene_names_a_sketch_and_may_shuffle_it_or_cover_a_half_or_the_background(tmp_path):
    task = task_of(PretrainedSpec(model=str(tiny_vit(tmp_path))))
    mug, shuffled = task.parse("mug"), task.parse("mug, shuffled")
    assert shuffled.tolist() != mug.tolist()
    assert (shuffled[0].any(), sorted(shuffled.tolist())) == (False, sorted(mug.tolist()))
    covered = task.pixels_of(task.parse("mug, right half covered"))
    np.testing.assert_array_equal(covered[:, :24], task.pixels_of(mug)[:, :24])
    assert np.unique(covered[:, 24:]).tolist() == [128]
    bare = task.parse("mug, background covered")
    is_wall = np.array([len(np.unique(x.reshape(-1, 3), axis=0)) == 1 for x in mug])
    is_wall &= mug[:, 1] == mug[1, 1]  # neither the class token nor the mug's plain body
    assert np.unique(bare[is_wall]).tolist() == [128]
    np.testing.assert_array_equal(bare[~is_wall], mug[~is_wall])
    for text, advice in (("mugs", '"mug"'), ("mug, shufled", '"shuffled"')):
        with pytest.raises(BadInputError, match=f"Did you mean {advice}"):
            task.parse(text)
