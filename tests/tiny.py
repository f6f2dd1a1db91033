"""Tiny models in the published formats, with random weights. Making them needs no torch."""

import json

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

MERGES = [("Ġ", "t"), ("h", "e"), ("Ġt", "he"), ("Ġ", "a"), ("a", "t"), ("Ġ", "c"), ("Ġ", "Ġ")]
PIECES = [*sorted(pre_tokenizers.ByteLevel.alphabet()), *map("".join, MERGES), "<|endoftext|>"]
END, WIDTH = len(PIECES) - 1, 24
SHARED = {"vocab_size": len(PIECES), "bos_token_id": END, "eos_token_id": END}
CONFIGS = {
    "gpt2": SHARED
    | {"model_type": "gpt2", "architectures": ["GPT2LMHeadModel"]}
    | {"n_embd": WIDTH, "n_layer": 3, "n_head": 4, "n_positions": 200},
    "llama": SHARED
    | {"model_type": "llama", "architectures": ["LlamaForCausalLM"], "rope_theta": 500}
    | {"hidden_size": WIDTH, "intermediate_size": 40, "num_hidden_layers": 3}
    | {"num_attention_heads": 4, "num_key_value_heads": 2, "max_position_embeddings": 200},
}
LABELS = ["cup", "<b>bold</b>", "traffic light, traffic signal, stoplight", "crane", "crane", "=1"]
TEMPLATE = (
    "{% for m in messages %}{{ m.role }}: {{ m.content }}<|endoftext|>{% endfor %}"
    "{% if add_generation_prompt %}assistant:{% endif %}"
)


def _gpt2_shapes(config):
    inner = config.get("n_inner") or 4 * WIDTH
    maps = {"attn.c_attn": (WIDTH, 3 * WIDTH), "attn.c_proj": (WIDTH, WIDTH), "ln_1": (WIDTH,)}
    maps |= {"mlp.c_fc": (WIDTH, inner), "mlp.c_proj": (inner, WIDTH), "ln_2": (WIDTH,)}
    parts = {f"h.{n}.{name}": shape for n in range(3) for name, shape in maps.items()}
    shapes = {"wte.weight": (len(PIECES), WIDTH), "wpe.weight": (200, WIDTH)}
    for name, shape in (parts | {"ln_f": (WIDTH,)}).items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[-1:]}
    return {f"transformer.{name}": shape for name, shape in shapes.items()}


def _llama_shapes(config):
    shared = WIDTH * config["num_key_value_heads"] // 4
    maps = {f"self_attn.{x}_proj": (shared if x in "kv" else WIDTH, WIDTH) for x in "qkvo"}
    maps |= {"mlp.gate_proj": (40, WIDTH), "mlp.up_proj": (40, WIDTH), "mlp.down_proj": (WIDTH, 40)}
    maps |= {"input_layernorm": (WIDTH,), "post_attention_layernorm": (WIDTH,)}
    shapes = {f"layers.{n}.{name}": shape for n in range(3) for name, shape in maps.items()}
    shapes |= {"embed_tokens": (len(PIECES), WIDTH), "norm": (WIDTH,)}
    return {f"model.{name}.weight": shape for name, shape in shapes.items()}


def _drawn(shapes):
    random = np.random.default_rng(0)
    return {
        name: random.normal(len(shape) == 1 and name.endswith("weight"), 0.3, shape).astype("f4")
        for name, shape in shapes.items()
    }


def tiny(folder, family="gpt2", tensors=lambda made: made, **settings):
    config = CONFIGS[family] | settings
    shapes = (_gpt2_shapes if family == "gpt2" else _llama_shapes)(CONFIGS[family] | settings)
    if not config.get("tie_word_embeddings", family == "gpt2"):
        shapes["lm_head.weight"] = len(PIECES), WIDTH
    folder.mkdir(parents=True, exist_ok=True)
    save_file(tensors(_drawn(shapes)), folder / "model.safetensors", {"format": "pt"})
    (folder / "config.json").write_text(json.dumps(config))
    cutter = Tokenizer(models.BPE({piece: number for number, piece in enumerate(PIECES)}, MERGES))
    cutter.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    cutter.decoder = decoders.ByteLevel()
    cutter.add_special_tokens([PIECES[END]])
    cutter.save(str(folder / "tokenizer.json"))
    return folder


def tiny_vit(folder, processor=None, **settings):
    """Its pictures are oblong, so that rows cannot pass for columns."""
    config = {
        "model_type": "vit",
        "architectures": ["ViTForImageClassification"],
        "hidden_size": WIDTH,
        "intermediate_size": 40,
        "num_hidden_layers": 3,
        "num_attention_heads": 4,
        "image_size": [32, 48],
        "patch_size": 8,
        "id2label": dict(enumerate(LABELS)),
    } | settings
    channels = config.get("num_channels", 3)
    maps = {f"attention.attention.{x}": (WIDTH, WIDTH) for x in ("query", "key", "value")}
    maps |= {"attention.output.dense": (WIDTH, WIDTH), "intermediate.dense": (40, WIDTH)}
    maps |= {"output.dense": (WIDTH, 40), "layernorm_before": (WIDTH,), "layernorm_after": (WIDTH,)}
    parts = {f"vit.encoder.layer.{n}.{name}": x for n in range(3) for name, x in maps.items()}
    parts |= {"vit.embeddings.patch_embeddings.projection": (WIDTH, channels, 8, 8)}
    parts |= {"vit.layernorm": (WIDTH,), "classifier": (len(LABELS), WIDTH)}
    shapes = {"vit.embeddings.cls_token": (1, 1, WIDTH)}
    shapes |= {"vit.embeddings.position_embeddings": (1, 25, WIDTH)}
    for name, shape in parts.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    folder.mkdir(parents=True, exist_ok=True)
    save_file(_drawn(shapes), folder / "model.safetensors", {"format": "pt"})
    (folder / "config.json").write_text(json.dumps(config))
    processor = {"size": {"height": 32, "width": 48}} | (processor or {})
    (folder / "preprocessor_config.json").write_text(json.dumps(processor))
    return folder


def chatting(folder, template=TEMPLATE):
    (folder / "chat_template.jinja").write_text(template, "utf-8")
    return folder


def experiment_on(model):
    return f"title = 'Tiny'\n[task]\nkind = 'pretrained'\nmodel = '{model}'\n"


def race_with(model, own='frozen = [""]', task='kind = "text", corpus = "stories", by = "stream"'):
    """A small network against a published one, which has its `own` settings."""
    return f"""
task = {{ {task}, length = 16 }}
training = {{ steps = 10, seeds = 2, batch = 8 }}
[[models]]
name = "Small"
width = 8
layers = [{{ kind = "attention", causal = true }}]
[[models]]
name = "Published"
start = {{ pretrained = '{model}' }}
{own}
"""
