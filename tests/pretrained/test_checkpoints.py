"""A checkpoint is read as `transformers` reads it, or refused with a remedy that works."""

import json

import numpy as np
import pytest
import torch
import transformers
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

import explorer
from explorer import BadInputError
from explorer.hub import known_keys
from explorer.session.writing import ShownWriting, Writing
from tests.pretrained.test_loading import reference
from tests.tiny import END, PIECES, tiny

pytestmark = pytest.mark.filterwarnings("ignore:::transformers")
CONFIG, GENERATION, WORDS = "config.json", "generation_config.json", "tokenizer_config.json"
NEW = len(PIECES)  # the number of the first token that is added
TEXTS = "the cat", " The  <sep> cat<pad>a <s>the</s> é 12 ,<|endoftext|> at"


def edit(folder, file, drop=(), **changes):
    old = json.loads((folder / file).read_text("utf-8")) if (folder / file).exists() else {}
    kept = {key: value for key, value in old.items() if key not in drop}
    (folder / file).write_text(json.dumps(kept | changes))
    return folder


def roomy(folder, family="gpt2"):
    """With rows for tokens that are added."""

    def longer(made):
        return {k: np.vstack([x, -x[:8]]) if len(x) == NEW else x for k, x in made.items()}

    return tiny(folder, family, longer, vocab_size=NEW + 8)


def cutter(folder):
    return Tokenizer.from_file(str(folder / "tokenizer.json"))


def assert_same_logits(folder, other=None):
    model = explorer.pretrained(folder)
    with torch.inference_mode():
        wanted = reference(other or folder)(torch.tensor([model.ids("the cat sat")])).logits[0]
    np.testing.assert_allclose(model.logits("the cat sat"), wanted, atol=1e-3, rtol=0)


def assert_same_tokens(folder):
    model, theirs = explorer.pretrained(folder), transformers.AutoTokenizer.from_pretrained(folder)
    for text in TEXTS:
        assert model.ids(text) == theirs.encode(text, add_special_tokens=False)


def greedy(folder, prompt):
    """The tokens that `transformers` has after writing, without the start."""
    ids = torch.tensor([explorer.pretrained(folder).ids(prompt, start=True)])
    more = {"attention_mask": torch.ones_like(ids), "max_new_tokens": 8, "pad_token_id": 0}
    return reference(folder).generate(ids, do_sample=False, **more)[0, 1:].tolist()


def assert_same_writing(folder, prompt="the cat"):
    wanted = transformers.AutoTokenizer.from_pretrained(folder).decode(greedy(folder, prompt))
    assert explorer.pretrained(folder).write(prompt, temperature=0, tokens=8) == [wanted]


def refused(folder, message):
    with pytest.raises(BadInputError, match=message):
        explorer.pretrained(folder)


# Settings


@pytest.mark.parametrize(
    ("family", "drop", "changes"),
    [
        ("gpt2", ["n_head"], {"num_attention_heads": 2}),
        ("gpt2", [], {"num_attention_heads": 2}),
        ("gpt2", ["n_embd", "n_layer"], {"hidden_size": 24, "num_hidden_layers": 3}),
        ("gpt2", ["n_positions"], {"max_position_embeddings": 200, "n_ctx": 9}),
        ("gpt2", [], {"activation_function": "gelu_accurate", "reorder_and_upcast_attn": True}),
        ("gpt2", [], {"_num_labels": 1, "gradient_checkpointing": True, "top_k": 50}),
        ("gpt2", [], {"repetition_penalty": 1.0, "bad_words_ids": None, "pruned_heads": {}}),
        ("llama", [], {"hidden_act": "gelu_python", "is_causal": True, "pretraining_tp": 2}),
        ("llama", [], {"rope_scaling": {"type": "default", "rope_theta": 9}}),
    ],
)
def test_other_names_and_harmless_keys_agree_with_transformers(tmp_path, family, drop, changes):
    assert_same_logits(edit(tiny(tmp_path, family), CONFIG, drop, **changes))


@pytest.mark.parametrize("family", ["gpt2", "llama"])
def test_every_key_that_transformers_writes_by_default_is_known(tmp_path, family):
    folder = tiny(tmp_path, family)
    transformers.AutoConfig.from_pretrained(folder).to_json_file(folder / CONFIG, use_diff=False)
    transformers.GenerationConfig().to_json_file(folder / GENERATION, use_diff=False)
    transformers.AutoTokenizer.from_pretrained(folder).save_pretrained(folder)
    assert_same_logits(folder)
    assert_same_tokens(folder)


@pytest.mark.parametrize(
    ("file", "key", "value"),
    [
        (CONFIG, "is_causal", False),
        (CONFIG, "logit_scale", 0.5),
        (CONFIG, "sliding_window", 4),
        (CONFIG, "layer_types", ["sliding_attention"] * 3),
        (CONFIG, "transformers_weights", "other.safetensors"),
        (CONFIG, "no_repeat_ngram_size", 2),
        (CONFIG, "tokenizer_class", "T5Tokenizer"),
        (GENERATION, "repetition_penalty", 1.2),
        (GENERATION, "suppress_tokens", [3]),
        (GENERATION, "never_heard_of", None),
        (GENERATION, "eos_token_id", "</s>"),
        (WORDS, "tokenizer_class", "BertTokenizer"),
        (WORDS, "remove_space", True),
        (WORDS, "auto_map", {"AutoTokenizer": ["own.Tokenizer", None]}),
        (WORDS, "pad_token", 3),
        ("special_tokens_map.json", "prefix", "<s>"),
        ("added_tokens.json", "<sep>", "last"),
    ],
)
def test_a_key_that_is_not_known_to_be_harmless_is_refused_by_name(tmp_path, file, key, value):
    refused(edit(tiny(tmp_path, "llama"), file, **{key: value}), f"its {file} has {key} = ")
    assert explorer.pretrained(edit(tmp_path, file, drop=[key])).ids("a")


def test_so_is_one_among_the_rotary_settings(tmp_path):
    refused(tiny(tmp_path, "llama", rope_parameters={"factor": 2.0}), "factor = 2.0")


def test_no_key_is_both_harmless_and_in_need_of_a_value():
    for known in (known_keys.CONFIG, known_keys.GENERATION, known_keys.TOKENIZER):
        assert not known.harmless & known.off.keys()


# Where a text begins and ends


@pytest.mark.parametrize("in_config", [None, 50256, 1])
def test_the_start_is_the_tokenizers(tmp_path, in_config):
    folder = tiny(tmp_path, "llama", bos_token_id=in_config, eos_token_id=in_config)
    assert explorer.pretrained(edit(folder, WORDS, bos_token="at")).tokens("", True) == ["at"]
    made = cutter(folder)
    made.post_processor = processors.TemplateProcessing("# $A", special_tokens=[("#", 2)])
    made.save(str(folder / "tokenizer.json"))
    theirs = transformers.AutoTokenizer.from_pretrained(folder)
    assert explorer.pretrained(folder).ids("the", start=True) == theirs.encode("the")


def test_a_start_is_never_guessed(tmp_path):
    folder = tiny(tmp_path, "llama", bos_token_id=None, eos_token_id=None)
    refused(folder, "Set bos_token_id")
    assert explorer.pretrained(edit(folder, CONFIG, bos_token_id=7)).ids("", True) == [7]


@pytest.mark.parametrize("file", [CONFIG, GENERATION])
def test_writing_stops_at_any_of_the_ends(tmp_path, file):
    unending = greedy(folder := tiny(tmp_path, "llama"), "the cat")
    edit(folder, file, eos_token_id=[END, unending[-5]])
    assert len(greedy(folder, "the cat")) < len(unending)
    assert_same_writing(folder)
    text = ShownWriting(task := explorer.pretrained(folder)._task, Writing("the cat"))
    assert ShownWriting(task, text.with_token(unending[-5])).has_finished_line


# Tokens

SEP = {"content": "<sep>", "lstrip": True, "rstrip": True}
LISTED = {END: {"content": PIECES[END], "special": True}, NEW: SEP}


@pytest.mark.parametrize("in_two_files", [False, True])
@pytest.mark.parametrize(
    "files",
    [
        {WORDS: {"add_prefix_space": True}},
        {WORDS: {"split_special_tokens": True}},
        {WORDS: {"added_tokens_decoder": LISTED}, "added_tokens.json": {"<pad>": NEW}},
        {WORDS: {"pad_token": "<pad>", "additional_special_tokens": ["<sep>"]}},
        {WORDS: {"image_token": "<pad>", "sep_token": SEP | {"__type": "AddedToken"}}},
        {"added_tokens.json": {"<pad>": NEW + 1, "<sep>": NEW}},
        {"special_tokens_map.json": {"sep_token": SEP, "bos_token": "<s>"}},
    ],
)
def test_the_files_beside_the_vocabulary_count(tmp_path, files, in_two_files):
    folder = roomy(tmp_path)
    if in_two_files:
        cutter(folder).model.save(str(folder))
        (folder / "tokenizer.json").unlink()
    for file, changes in files.items():
        edit(folder, file, **changes)
    assert_same_tokens(folder)


def of_words(folder, model, pieces, decoder=None, **settings):
    pieces = [*pieces, *(f"w{n}" for n in range(END - len(pieces))), PIECES[END]]
    made = Tokenizer(model({piece: number for number, piece in enumerate(pieces)}))
    made.pre_tokenizer, made.decoder = pre_tokenizers.Whitespace(), decoder
    made.save(str(tiny(folder, "llama") / "tokenizer.json"))
    return edit(folder, WORDS, **{"tokenizer_class": "PreTrainedTokenizerFast"} | settings)


def test_whole_words_are_written_with_spaces_between(tmp_path):
    folder = of_words(tmp_path, lambda x: models.WordLevel(x, "?"), ["?", "the", "cat"])
    assert_same_writing(folder)
    assert "  " not in explorer.pretrained(folder).write("the cat ", tokens=3)[0]


@pytest.mark.parametrize("cleans_up", [False, True])
def test_word_pieces_are_joined(tmp_path, cleans_up):
    pieces = ["[UNK]", "the", "cat", *(f"{x}{n}" for n in range(120) for x in ("##", ","))]
    decoder = decoders.WordPiece(cleanup=False)
    assert_same_writing(
        of_words(
            tmp_path, models.WordPiece, pieces, decoder, clean_up_tokenization_spaces=cleans_up
        )
    )


@pytest.mark.parametrize("settings", [{}, {"legacy": True}, {"add_prefix_space": False}])
def test_llamas_class_has_its_own_rules_for_spaces(tmp_path, settings):
    pieces = ["<unk>", "<s>", "</s>", "▁", "▁t", *(f"<0x{byte:02X}>" for byte in range(256)), "t"]
    folder = of_words(tmp_path, lambda x: models.BPE(x, [("▁", "t")], byte_fallback=True), pieces)
    made = cutter(folder)
    steps = [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
    made.normalizer, made.pre_tokenizer = normalizers.Sequence(steps), None
    made.save(str(folder / "tokenizer.json"))
    assert_same_tokens(edit(folder, WORDS, tokenizer_class="LlamaTokenizer", **settings))


def test_rules_that_the_class_would_drop_are_refused_and_the_remedy_keeps_them(tmp_path):
    made = cutter(folder := tiny(tmp_path))
    made.normalizer = normalizers.Lowercase()
    made.save(str(folder / "tokenizer.json"))
    refused(edit(folder, WORDS, tokenizer_class="GPT2Tokenizer"), "Lowercase.*TokenizerFast")
    assert_same_tokens(edit(folder, WORDS, tokenizer_class="PreTrainedTokenizerFast"))


def test_an_added_token_under_a_number_that_it_cannot_have_is_refused(tmp_path):
    refused(edit(roomy(tmp_path), "added_tokens.json", **{"<sep>": NEW + 3}), "<sep>.*number 267")


def test_a_token_that_the_model_lacks_matters_only_in_a_text_that_has_it(tmp_path):
    model = explorer.pretrained(edit(tiny(tmp_path), WORDS, pad_token="<pad>"))
    assert_same_logits(tmp_path)
    for use in (model.logits, model.write, model._task.parse):
        with pytest.raises(BadInputError, match='"<pad>", but the model does not'):
            use("a<pad>")
    assert ShownWriting(model._task, Writing("a<pad>")).tokens == [END]
    assert "<pad>" in model._task.unknown_in("a<pad>")


def test_so_does_a_word_that_the_tokenizer_cannot_even_call_unknown(tmp_path):
    model = explorer.pretrained(of_words(tmp_path, models.WordLevel, ["the", "cat"]))
    assert model.ids("cat the") == [1, 0]
    with pytest.raises(BadInputError, match="no token for a part"):
        model.ids("the dog")


# Weights


@pytest.mark.parametrize("wrapped", ["_orig_mod.model.", "module.model.", "model._orig_mod."])
def test_the_names_of_torchs_wrappers_are_dropped(tmp_path, wrapped):
    def renamed(made):
        return {name.replace("model.", wrapped): x for name, x in made.items()}

    assert_same_logits(tiny(tmp_path / "a", "llama", renamed), tiny(tmp_path / "b", "llama"))


def test_only_the_shards_that_the_index_names_are_read(tmp_path):
    folder, stale = tiny(tmp_path, "llama"), "model-00001-of-00009.safetensors"
    reference(folder).save_pretrained(folder, max_shard_size="40KB")
    save_file({k: -x for k, x in load_file(folder / "model.safetensors").items()}, folder / stale)
    (folder / "model.safetensors").unlink()
    assert_same_logits(folder)
    (index := folder / "model.safetensors.index.json").rename(folder / "aside")
    refused(folder, "not one whole set")
    index.write_text(json.dumps({"weight_map": {"a": f"../{stale}"}}))
    refused(folder, "does not name safetensors files beside it")


@pytest.mark.parametrize("is_tied", [False, True])
def test_a_wrong_word_on_tying_is_refused_and_the_remedy_works(tmp_path, is_tied):
    folder = tiny(tmp_path, "llama", tie_word_embeddings=is_tied)
    edit(folder, CONFIG, tie_word_embeddings=not is_tied)
    refused(folder, f'set "tie_word_embeddings" to {json.dumps(is_tied)}')
    assert_same_logits(edit(folder, CONFIG, tie_word_embeddings=is_tied))


def test_an_adapter_is_never_passed_over(tmp_path):
    refused(edit(tmp_path, "adapter_config.json", peft_type="LORA"), "no adapter_model")
    refused(tiny(tmp_path), "no adapter_model")
    unmerged = {"h.0.attn.c_attn.lora_A.default.weight": np.ones((2, 24), "f4")}
    refused(tiny(tmp_path / "within", tensors=unmerged.__or__), "adapter.*save_pretrained")
