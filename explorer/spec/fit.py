"""Whether a model can do a task, and if not, why."""

from dataclasses import replace

import numpy as np

from explorer.spec import limits, memory, reach
from explorer.spec.adapters import linear_maps
from explorer.spec.layers import LAYERS, SoftmaxAttentionLayer
from explorer.spec.model import Model, in_decoder, layer_where
from explorer.spec.patches import PatchGrid
from explorer.spec.problems import Problem
from explorer.spec.shape import Shape
from explorer.spec.training import Change
from explorer.spec.weights import trainable_count


def obstacles(model: Model, shape: Shape, batch: int) -> list[Problem]:
    """Everything that keeps the model from training on the task; empty if it can."""
    if (grid := model.recut(shape).grid) and (problem := _picture_problem(model, grid)):
        return [problem]
    found = [
        problem.under(*layer_where(name))
        for name, layer in model.named_layers.items()
        if (problem := layer.problem(model.place(name, shape)))
    ]
    if model.decoder and not any(
        layer.starts_from_encoder or layer.reads_encoder for layer in model.decoder
    ):
        message = "nothing connects the decoder to the input. Add cross-attention or an RNN to it."
        found.append(Problem(("decoder",), message))
    if shape.sequence and not model.decoder:
        message = (
            "the targets are sequences of their own length, which only a decoder can write. "
            "Add a decoder with cross-attention, or use a template that has one."
        )
        found.append(Problem(("decoder",), message))
    if shape.writes and model.decoder:
        message = "on a text, a decoder's encoder would read the answers. Remove the decoder."
        found.append(Problem(("decoder",), message))
    if model.tied and (model.decoder or not shape.answers_are_tokens):
        needs = "a model without a decoder" if model.decoder else "a task whose answers are tokens"
        found.append(Problem(("tied",), f"tied embeddings need {needs}. Turn them off."))
    if model.position == "relative" and not shape.grid and model.max_distance <= model.buckets // 2:
        least = model.buckets // 2 + 1
        message = f"{model.buckets} buckets need a max_distance of {least} or more."
        found.append(Problem(("max_distance",), message))
    for name in model.augmentations:
        if name not in shape.augmentations:
            message = f"this task does not say how its answer changes under {name}. Turn it off."
            found.append(Problem((f"augment_{name}",), message))
    for index, change in enumerate(model.changes):
        if fault := _change_fault(change, model):
            found.append(Problem(("changes", index), fault))
    maps = (linear_maps(x, model.place(name, shape)) for name, x in model.named_layers.items())
    # A published model has no layers until it has been downloaded.
    if model.lora and not (model.reads_own_files or any(maps)):
        message = (
            "none of its layers can have an adapter: recurrent layers and plug-ins cannot. Turn "
            "LoRA off, and lock the layers that should not train."
        )
        found.append(Problem(("lora",), message))
    trainable = trainable_count(model, shape)
    needed = memory.bytes_needed(model, shape, batch)
    if model.reads_own_files and trainable > limits.PRETRAINED_TRAINABLE:
        message = (
            f"{trainable / 1e6:,.0f} million of its parameters would train, and the limit for a "
            f"published model is {limits.PRETRAINED_TRAINABLE / 1e6:g} million. "
            + _advice_on_what_to_train(model, shape)
        )
        found.append(Problem(("frozen",), message))
    elif needed > limits.RUN_BYTES:
        message = (
            f"one run would need about {needed / 1e9:,.1f} GB of memory, and the limit is "
            f"{limits.RUN_BYTES / 1e9:g} GB. {memory.how_to_fit(model, shape, limits.RUN_BYTES)}"
        )
        found.append(Problem(("frozen" if model.start else "width",), message))
    return found


def _fitting_sides(grid: PatchGrid) -> list[int]:
    """Those that are also within the limits."""
    sides = (side for side in grid.fitting_sides if side <= limits.PATCH)
    return [side for side in sides if replace(grid, side=side).length <= limits.LENGTH]


def _picture_problem(model: Model, grid: PatchGrid) -> Problem | None:
    """Why the model cannot cut these pictures into tokens, or answer for them."""
    fitting = _fitting_sides(grid)
    if grid.side not in fitting:
        fault = (
            f"a picture of {grid.width} × {grid.height} cannot be cut into patches of {grid.side}"
        )
        if grid.side in grid.fitting_sides:
            fault = f"that makes {grid.length:,} tokens, and the limit is {limits.LENGTH:,}"
        return Problem(("patch",), f"{fault}. Use one of: {', '.join(map(str, fitting))}.")
    if model.decoder:
        return Problem(("decoder",), "a picture's answers need no decoder. Remove it.")
    return None


def _advice_on_what_to_train(model: Model, shape: Shape) -> str:
    if model.lora:
        rank = model.lora * limits.PRETRAINED_TRAINABLE // trainable_count(model, shape)
        return f"Set lora = {rank} or less."
    return (
        f"Set lora = {memory.USUAL_RANK} to train small adapters, or lock more of it. With "
        'frozen = [""] it is measured as it is.'
    )


def _change_fault(change: Change, model: Model) -> str:
    if change.temperature is None and change.silence is None:
        if change.learning_rate is None and change.output_temperature is None:
            return "the change changes nothing. Give a learning_rate, a temperature or silence."
        return ""
    layer = model.attention_layers.get(change.layer)
    if layer is None:
        names = ", ".join(model.attention_layers) or "none"
        return f'the change needs an attention layer, and "{change.layer}" is not one ({names}).'
    if change.silence is not None and change.silence >= layer.heads:
        return f"the silenced head must be one of 0 to {layer.heads - 1}, not {change.silence}."
    return ""


def cannot_run(model: Model, trained: Shape, length: int, answers: int) -> str:
    """Why a trained model cannot take an input of this length; empty if it can."""
    for name, layer in model.named_layers.items():
        by_answers = name.startswith("decoder") and not layer.reads_encoder
        has, needs = (trained.answers, answers) if by_answers else (trained.length, length)
        if layer.fixed_length and needs > has:
            return f"the layer {model.label(name)} has weights for {has} positions only"
    return ""


def sees_next_token(model: Model, shape: Shape) -> bool:
    """Whether it can see the token that it should predict."""
    return shape.next_token and reach.sees_future(model, shape)


def can_cache(model: Model, shape: Shape) -> bool:
    """Whether what it has made of earlier tokens stays true when another comes."""
    if shape.grid:
        return False
    return bool(model.decoder) or not np.triu(reach.encoder_links(model, shape.length), 1).any()


def made_causal(model: Model) -> Model:
    """The nearest model that cannot peek. A layer that has no causal form gives way to an MLP."""
    layers = [layer.made_causal() for layer in model.layers]
    mlp = LAYERS.read({"kind": "mlp"})
    kept = [mlp if np.triu(x.links(limits.LENGTH), 1).any() else x for x in layers]
    changes = [change for change in model.changes if not in_decoder(change.layer)]
    return model.but(layers=kept, decoder=(), changes=changes)


def _usual_decoder(model: Model) -> Model:
    """With a decoder in the style of its encoder, which attends only if that does."""
    own = [layer for layer in model.layers if isinstance(layer, SoftmaxAttentionLayer)][:1]
    cross = {"kind": "cross_attention", "heads": 2 if model.width % 4 == 0 else 1}
    return model.but(decoder=[*own, cross, {"kind": "mlp"}] if own else [{"kind": "gru"}])


def adapted_to_task(model: Model, shape: Shape, *, after_sequences: bool = False) -> Model:
    """With a decoder where the task needs one, and without what the task forbids.

    A decoder that was only added for an earlier task's sequences goes again.
    """
    if shape.grid:
        model = _adapted_to_pictures(model, shape, shape.grid)
    else:
        model = model.but(patch=0, layers=[layer.on_sequences() for layer in model.layers])
    if shape.sequence:
        model = model if model.decoder else _usual_decoder(model)
    elif shape.writes or shape.grid or (after_sequences and model == _usual_decoder(model)):
        changes = [change for change in model.changes if not in_decoder(change.layer)]
        model = model.but(decoder=(), changes=changes)
    return model.but(tied=model.tied and shape.answers_are_tokens and not model.decoder)


def _adapted_to_pictures(model: Model, shape: Shape, grid: PatchGrid) -> Model:
    """With a patch that fits, and a read-out that sees all of the picture."""
    if model.patch not in _fitting_sides(grid):
        model = model.but(patch=0)
    cut = model.recut(shape)
    last_sees_all = reach.encoder_links(model, cut.length, cut.grid)[-1].all()
    if shape.pooled and model.readout == "last" and not last_sees_all:
        model = model.but(readout="max")
    return model


def look_ahead_notes(model: Model, shape: Shape) -> list[str]:
    """On the lines of a user's layers through which it sees the token that it should predict."""
    if not (model.plugin_versions and sees_next_token(model, shape)):
        return []
    notes = (x.look_ahead_note(model.place(name, shape)) for name, x in model.named_layers.items())
    return list(dict.fromkeys(filter(None, notes)))


def peeking_caution(model: Model, shape: Shape) -> str:
    """Empty unless it sees the token that it should predict, in a way that no such note names."""
    if not sees_next_token(model, shape):
        return ""
    unnamed = (
        x
        for name, x in model.named_layers.items()
        if not x.look_ahead_note(model.place(name, shape))
    )
    if not (model.decoder or any(np.triu(x.links(shape.length), 1).any() for x in unnamed)):
        return ""
    return (
        "It can see the token that it should predict, so its scores flatter it. "
        "Make every layer causal."
    )


def cautions(model: Model, shape: Shape) -> list[str]:
    """What is allowed, but probably not what was meant."""
    found = list(filter(None, [*look_ahead_notes(model, shape), peeking_caution(model, shape)]))
    for name, layer in model.named_layers.items():
        found += layer.cautions(model.place(name, shape))
    has_self_attention = any(layer.uses_relative_positions for layer in model.named_layers.values())
    if model.position in ("rotary", "relative", "shaw", "alibi") and not has_self_attention:
        found.append(f"{model.position.capitalize()} positions act only in attention layers.")
    return found
