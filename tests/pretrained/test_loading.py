"""Published formats on the project's own layers, against `transformers`."""

import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

import explorer
from explorer import BadInputError
from explorer.hub.architecture import parameters_of
from explorer.hub.folders import find_model
from explorer.nets.split_linear import SplitLinear
from tests.tiny import END, MERGES, PIECES, tiny

pytestmark = pytest.mark.filterwarnings("ignore:::transformers")
TEXTS = ["the cat sat at the mat", " Naïve café   São\t👩\u200d🔬🎉 日本\n\n12345  ", "a"]
FORMS = {
    "gpt2": ("gpt2", {}),
    "gpt2, untied and unscaled": (
        "gpt2",
        {"tie_word_embeddings": False, "scale_attn_weights": False, "n_inner": 10}
        | {"activation_function": "relu", "layer_norm_epsilon": 0.1},
    ),
    "llama": ("llama", {}),
    "llama, tied, in the newer words": (
        "llama",
        {"tie_word_embeddings": True, "num_key_value_heads": 4, "rms_norm_eps": 0.1, "head_dim": 6}
        | {"rope_parameters": {"rope_type": "default", "rope_theta": 30.0}},
    ),
}


def reference(folder):
    return transformers.AutoModelForCausalLM.from_pretrained(
        folder, dtype=torch.float32, attn_implementation="eager"
    )


@torch.inference_mode()
def assert_agrees(model, theirs, cutter, texts=TEXTS):
    assert model.parameters == theirs.num_parameters() == parameters_of(find_model(model.name))
    for text in texts:
        ids = cutter(text, add_special_tokens=False).input_ids
        assert (model.ids(text), "".join(model.tokens(text))) == (ids, text)
        wanted = theirs(torch.tensor([ids]), output_attentions=True)
        np.testing.assert_allclose(model.logits(text), wanted.logits[0], atol=1e-3, rtol=0)
        for own, other in zip(model.attention(text).values(), wanted.attentions, strict=True):
            assert (np.isnan(own) == ~np.tri(len(ids), dtype=bool)).all()
            np.testing.assert_allclose(np.nan_to_num(own), other[0], atol=1e-4)


def cutter_of(folder):
    return transformers.PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"))


@pytest.mark.parametrize("form", FORMS)
def test_a_tiny_model_agrees_with_transformers(tmp_path, form):
    folder = tiny(tmp_path, FORMS[form][0], **FORMS[form][1])
    assert_agrees(explorer.pretrained(folder), reference(folder), cutter_of(folder))


@pytest.mark.parametrize("family", ["gpt2", "llama"])
@pytest.mark.parametrize("kind", [torch.bfloat16, torch.float16])
def test_so_does_one_that_transformers_has_saved_in_shards_and_half_precision(
    tmp_path, family, kind
):
    first, second = tiny(tmp_path / "first", family), tmp_path / "second"
    reference(first).to(kind).save_pretrained(second, max_shard_size="20KB")
    shutil.copy(first / "tokenizer.json", second)
    assert not (second / "model.safetensors").exists()
    assert_agrees(explorer.pretrained(second), reference(second), cutter_of(first))


@pytest.mark.parametrize("family", ["gpt2", "llama"])
@pytest.mark.parametrize("prompt", ["the cat", "the cat sat " * 16])
def test_greedy_writing_is_that_of_transformers(tmp_path, family, prompt):
    model = explorer.pretrained(folder := tiny(tmp_path, family))
    ids = torch.tensor([model.ids(prompt, start=True)])
    wanted = reference(folder).generate(
        ids, attention_mask=torch.ones_like(ids), max_new_tokens=12, pad_token_id=0
    )
    text = prompt + cutter_of(folder).decode(wanted[0, ids.shape[1] :], skip_special_tokens=True)
    assert model.write(prompt, 3, temperature=0, tokens=12) == [text] * 3


def test_it_writes_past_its_context_and_each_sample_is_its_own(tmp_path):
    model = explorer.pretrained(tiny(tmp_path))
    assert len(model.write("the cat " * 60, tokens=80, top_k=5)[0]) > 500
    samples = model.write("the", 6, seed=1, tokens=8)
    assert len(set(samples)) == 6
    assert model.write("the", 2, seed=1, tokens=8) == samples[:2]


def test_the_start_token_stands_only_where_it_is_asked_for(tmp_path):
    model = explorer.pretrained(tiny(tmp_path))
    assert model.ids("at", start=True) == [END, *model.ids("at")]
    assert model.tokens("é", start=True) == ["<|endoftext|>", "", "é"]
    logits = model.module()(torch.tensor([model.ids("the cat")]))[0].detach()
    np.testing.assert_allclose(logits, model.logits("the cat"), atol=1e-5)
    for text, message in (("", "empty"), ("x" * 201, "limit is 200"), (3, "one string")):
        with pytest.raises(BadInputError, match=message):
            model.logits(text)


def test_the_first_published_form_reads_the_same(tmp_path):
    """Bare names, masks among the weights, and the tokenizer in two files."""

    def as_first_published(made):
        bare = {name.removeprefix("transformer."): x for name, x in made.items()}
        return bare | {"h.0.attn.bias": np.ones((1, 1, 4, 4), dtype=np.uint8)}

    old = tiny(tmp_path / "old", tensors=as_first_published)
    (old / "tokenizer.json").unlink()
    (old / "vocab.json").write_text(json.dumps({x: n for n, x in enumerate(PIECES)}))
    (old / "merges.txt").write_text("\n".join(map(" ".join, MERGES)), "utf-8")
    (old / "config.json").write_bytes(b"\xef\xbb\xbf" + (old / "config.json").read_bytes())
    logits = [explorer.pretrained(x).logits(TEXTS[1]) for x in (old, tiny(tmp_path / "new"))]
    np.testing.assert_array_equal(*logits)


@pytest.mark.parametrize(
    ("family", "settings", "message"),
    [
        ("gpt2", {"model_type": "t5"}, 'model_type = "t5"'),
        ("gpt2", {"architectures": ["GPT2ForSequenceClassification"]}, "ForSequenceClass"),
        ("gpt2", {"auto_map": {"AutoModel": "own.Model"}}, "auto_map.*never run"),
        ("gpt2", {"scale_attn_by_inverse_layer_idx": True}, "scale_attn_by_inverse_layer_idx"),
        ("gpt2", {"add_cross_attention": True}, "add_cross_attention"),
        ("gpt2", {"activation_function": "mish"}, 'activation_function = "mish"'),
        ("gpt2", {"quantization_config": {"bits": 4}}, "quantization_config"),
        ("gpt2", {"n_head": 5}, "cannot be split into 5 heads"),
        ("gpt2", {"n_layer": "many"}, 'n_layer = "many"'),
        ("gpt2", {"n_layer": 10**9}, "n_layer = 1000000000.*limit is 48"),
        ("gpt2", {"n_embd": 1280, "n_layer": 36}, "limit is 400 million"),
        ("gpt2", {"n_embd": 4096}, "limit is 400 million"),
        ("gpt2", {"n_layer": 2}, 'tensor that its settings do not: "transformer.h.2'),
        ("gpt2", {"n_layer": 4}, "no weights for layers.6"),
        ("gpt2", {"n_positions": 100}, r"wpe.weight. has the shape \[200, 24\], not \[100, 24\]"),
        ("gpt2", {"vocab_size": 100}, "tokenizer.json does not fit"),
        ("llama", {"rope_scaling": {"rope_type": "llama3"}}, 'rope_scaling = "llama3"'),
        ("llama", {"rope_parameters": {"rope_type": "yarn"}}, 'rope_type = "yarn"'),
        ("llama", {"attention_bias": True}, "attention_bias"),
        ("llama", {"head_dim": 8}, "head_dim = 8"),
        ("llama", {"partial_rotary_factor": 0.5}, "partial_rotary_factor"),
    ],
)
def test_what_cannot_be_run_exactly_is_refused_by_name(tmp_path, family, settings, message):
    with pytest.raises(BadInputError, match=message):
        explorer.pretrained(tiny(tmp_path, family, **settings))


def spoil(change):
    def spoilt(folder):
        tensors = load_file(folder / "model.safetensors")
        save_file(tensors | change(tensors), folder / "new")
        del tensors
        (folder / "new").replace(folder / "model.safetensors")

    return spoilt


def shorten(name):
    return lambda folder: (folder / name).write_bytes((folder / name).read_bytes()[:-40])


NORM = "transformer.ln_f.bias"


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (shorten("model.safetensors"), "model.safetensors is damaged"),
        (shorten("config.json"), "config.json is damaged"),
        (shorten("tokenizer.json"), "tokenizer.json is damaged"),
        (spoil(lambda x: {NORM: x[NORM] * torch.nan}), "model.safetensors is damaged"),
        (spoil(lambda x: {NORM: x[NORM].to(torch.int8)}), "quantised"),
        (spoil(lambda x: {"lm_head.weight": -x["transformer.wte.weight"]}), "two tables differ"),
        (lambda x: (x / "model.safetensors").rename(x / "pytorch_model.bin"), "can run code"),
        (lambda x: (x / "tokenizer.json").unlink(), "no tokenizer.json"),
        (shutil.rmtree, "there is no folder"),
    ],
)
def test_a_damaged_folder_gets_a_plain_message(tmp_path, harm, message):
    harm(folder := tiny(tmp_path / "model"))
    with pytest.raises(BadInputError, match=message):
        explorer.pretrained(folder)


def test_too_little_memory_is_said_before_any_is_taken(tmp_path, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=20 * 10**6))
    with pytest.raises(BadInputError, match="needs 100 MB of memory, and 20 MB are free"):
        explorer.pretrained(tiny(tmp_path))


@pytest.mark.parametrize("threads", [1, 2, 3])
@pytest.mark.parametrize("bias", [True, False])
def test_a_split_linear_map_is_a_linear_map(monkeypatch, threads, bias):
    monkeypatch.setattr(torch, "get_num_threads", lambda: threads)
    layer, x = SplitLinear(5, 7, bias), torch.randn(2, 3, 5)
    torch.testing.assert_close(layer(x), torch.nn.functional.linear(x, layer.weight, layer.bias))
