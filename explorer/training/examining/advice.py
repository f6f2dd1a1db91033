"""The words for each slip of a layer, with the remedy that suits the operation at fault."""

from explorer.training.examining.following import Step

_AXES = "The axes are (batch, length, width)"
_ATTENTION_MODULE = "multi_head_attention_forward"
_FUSED_ATTENTION = "scaled_dot_product_attention"
_RECURRENT = ("gru", "lstm", "rnn_tanh", "rnn_relu")

KEEPS_STATE = (
    "this depends on something that is kept from one call to the next, so a rewind or a "
    "recording will differ"
)
PLACE_IN_BATCH = (
    f"this makes an example's answer depend on its place in the batch. {_AXES}, so positions run "
    "along axis 1: take x.shape[1] rows of a table of the shape (positions, width)"
)
SIZE_OF_BATCH = (
    f"this makes an example's answer depend on the size of its batch. {_AXES}, so len(x) is the "
    "number of examples, and x.shape[1] that of the positions"
)


def on_mixing(step: Step | None) -> str:
    name = step.name if step else ""
    fault = "mixes the examples of a batch, so one's answer depends on the others"
    if name == "batch_norm":
        return (
            f"batch normalisation {fault}. Use nn.LayerNorm(width), which normalises each token "
            "by itself and needs no transpose"
        )
    if name in (*_RECURRENT, _ATTENTION_MODULE):
        return f"this {fault}. {_AXES}: make it with batch_first=True"
    return f"this {fault}. {_AXES}: leave axis 0 alone"


def on_randomness(step: Step | None) -> str:
    name, effect = step.name if step else "", "so one input gets different answers"
    if name == _FUSED_ATTENTION:
        remedy = "Pass a dropout_p of 0 unless self.training"
    elif "dropout" in name:
        remedy = "Pass training=self.training, or make an nn.Dropout in __init__"
    else:
        return (
            f"this is random in evaluation too, {effect}. Draw random numbers only if "
            "self.training; or in __init__, if they should stay fixed"
        )
    return f"this dropout stays on in evaluation, {effect}. {remedy}"


def on_looking_ahead(step: Step | None, *, has_switch: bool) -> str:
    remedy = "Turn on its setting causal" if has_switch else _causal_form(step)
    return f"this reads later positions, so it sees the token that it should predict. {remedy}"


def _causal_form(step: Step | None) -> str:
    name = step.name if step else ""
    if name == _FUSED_ATTENTION:
        return "Pass is_causal=True"
    if name == _ATTENTION_MODULE:
        return (
            "Pass attn_mask=nn.Transformer.generate_square_subsequent_mask(x.shape[1]) "
            "(src_mask in a TransformerEncoderLayer)"
        )
    if name == "softmax" and step and step.result.shape[-2:] == step.result.shape[-1:] * 2:
        return (
            "Hide them before the softmax: "
            "scores.masked_fill(torch.ones_like(scores).triu(1) > 0, -torch.inf)"
        )
    if name == "roll":
        return (
            "A roll wraps round, so shift in zeros instead: "
            "nn.functional.pad(x, (0, 0, 1, -1)) gives each position the one before it"
        )
    if name in _RECURRENT:
        return "Make it with bidirectional=False"
    if name.startswith("conv"):
        return "Use padding=0, and pad only the start: nn.functional.pad(x, (kernel_size - 1, 0))"
    if name in ("mean", "sum"):
        return "Sum only the positions so far, with cumsum(1)"
    if name in ("matmul", "__matmul__", "bmm", "einsum"):
        return "Keep only the weights of the positions so far, with weights.tril()"
    return "Let each position read only itself and those before it"


def on_padding(step: Step | None, loss: str | None, *, masked: bool) -> str:
    """`loss` names the added loss that changes, if it is not the layer's output."""
    changed = f'the loss "{loss}"' if loss else "the answer"
    fault = f"this reads the padding of short inputs, which changes {changed}"
    if masked:
        return f"{fault}. Its mask is true at real tokens: {_use_of_mask(step, loss)}"
    return f"{fault}. Take a mask, with forward(self, x, mask), and {_use_of_mask(step, loss)}"


def _use_of_mask(step: Step | None, loss: str | None) -> str:
    name, axes = (step.name, step.result.dim()) if step else ("", 0)
    keys = f"mask[:, {'None, ' * (axes - 2)}:]"
    if name == _ATTENTION_MODULE:
        return "pass key_padding_mask=~mask (src_key_padding_mask in a TransformerEncoderLayer)"
    if name == _FUSED_ATTENTION:
        return f"pass attn_mask={keys}"
    if name == "softmax" and step and axes > 2 and step.result.shape[-1] > 1:
        return f"hide the padding before the softmax: scores.masked_fill(~{keys}, -torch.inf)"
    if name in _RECURRENT:
        return "pack its input with nn.utils.rnn.pack_padded_sequence, by the lengths mask.sum(1)"
    if name.startswith("conv"):
        return "zero the padding just before the convolution: x * mask[:, :, None]"
    if loss:
        return "compute the loss from the real tokens alone, such as x[mask]"
    if name == "mean":
        return "average the real tokens: (x * mask[:, :, None]).sum(1) / mask.sum(1)[:, None]"
    return "leave out the positions at which it is false"
