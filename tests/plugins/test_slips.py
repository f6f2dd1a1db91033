"""Slips that raise no error are named with their line, and the advice for each works."""

import re

import pytest

from explorer.plugins.examiner import Request
from explorer.plugins.reading import definitions_in
from explorer.spec.task import TASKS
from explorer.tasks.data import training_batch
from explorer.tasks.registry import task_of
from explorer.tasks.task import PAD
from explorer.training.examining.layer import examine
from tests import strategies
from tests.plugins.sources import BODY_LINE, EXPERTS, layer

TABLE = "self.table = torch.randn(99, width)"
HEADS = "q = self.mix(x).unflatten(2, (2, -1)).transpose(1, 2)\n"
JOINED = "\nreturn y.transpose(1, 2).flatten(2)"
SCORES = "q = self.mix(x)\nscores = q @ q.mT\n"
FUSED = "y = nn.functional.scaled_dot_product_attention(q, q, q{})"
MODULE = "self.own = nn.MultiheadAttention(width, 2, dropout=0.1{})"
BLOCK = "self.own = nn.TransformerEncoderLayer(width, 2, 16, batch_first=True)"
BOTH_WAYS = "self.own = nn.GRU(width, width // 2, batch_first=True, bidirectional=True)"
CONVOLUTION = "self.own = nn.Conv1d(width, width, 3, padding=1)"
PACKED = """\
rnn = nn.utils.rnn
packed = rnn.pack_padded_sequence(x, mask.sum(1), batch_first=True, enforce_sorted=False)
return rnn.pad_packed_sequence(self.own(packed)[0], True, total_length=x.shape[1])[0]"""


def masked(body, init="pass"):
    return layer(body, init=init, takes="x, mask")


# The slip, the line of its body that is at fault, words of the message, and the advice followed.
FAULTS = {
    "positions along the batch": (
        layer("y = self.mix(x)\ny = y + self.table[: len(x), None]\nreturn y.tanh()", init=TABLE),
        1,
        "its place in the batch",
        layer("return self.mix(x) + self.table[: x.shape[1]]", init=TABLE),
    ),
    "the batch for the length": (
        layer("y = x.cumsum(1)\ny = y / len(x)\nreturn self.mix(y)"),
        1,
        "the size of its batch",
        layer("return self.mix(x.cumsum(1) / torch.arange(1, x.shape[1] + 1)[:, None])"),
    ),
    "batch normalisation": (
        layer(
            "y = nn.functional.dropout(x, 0.1, self.training)\ny = self.own(y.mT)\nreturn y.mT",
            init="self.own = nn.BatchNorm1d(width)",
        ),
        1,
        "batch normalisation mixes .* nn.LayerNorm",
        layer("return self.own(x)", init="self.own = nn.LayerNorm(width)"),
    ),
    "a mask the wrong way round": (
        masked("return self.own(x, src_key_padding_mask=mask)", BLOCK),
        0,
        "needs ~mask",
        masked("return self.own(x, src_key_padding_mask=~mask)", BLOCK),
    ),
    "no batch_first": (
        layer("y, _ = self.own(x, x, x)\nreturn self.mix(y)", init=MODULE.format("")),
        0,
        "batch_first=True",
        masked(
            "return self.own(x, x, x, key_padding_mask=~mask)[0]",
            MODULE.format(", batch_first=True"),
        ),
    ),
}
CAUTIONS = {
    "functional dropout": (
        layer("y = self.mix(x)\ny = nn.functional.dropout(y, 0.1)\nreturn y.tanh()"),
        1,
        "dropout stays on in evaluation.* training=self.training",
        layer("return nn.functional.dropout(self.mix(x), 0.1, training=self.training)"),
    ),
    "fused dropout": (
        layer(HEADS + FUSED.format(", dropout_p=0.1, is_causal=True") + JOINED),
        1,
        "dropout_p of 0",
        layer(HEADS + FUSED.format(", dropout_p=0.1 * self.training, is_causal=True") + JOINED),
    ),
    "noise": (
        layer("noise = torch.tensor(np.random.randn(8)).float()\nreturn self.mix(x) + noise"),
        0,
        "random in evaluation too",
        layer("return self.mix(x) + (torch.randn_like(x) if self.training else 0)"),
    ),
    "a loss of counts": (
        layer("y = self.mix(x)\nexplorer.add_loss('a', y.argmax(-1).float().var())\nreturn y"),
        1,
        'the loss "a" has no gradient',
        masked("y = self.mix(x)\nexplorer.add_loss('a', y[mask].softmax(-1).var())\nreturn y"),
    ),
}
ON_PADDING = {
    "attention": (
        layer(SCORES + "weights = scores.softmax(-1)\nreturn weights @ x"),
        2,
        r"forward\(self, x, mask\).*masked_fill\(~mask\[:, None, :\], -torch.inf\)",
        masked(SCORES + "return scores.masked_fill(~mask[:, None, :], -torch.inf).softmax(-1) @ x"),
    ),
    "fused attention": (
        layer(HEADS + FUSED.format("") + JOINED),
        1,
        r"attn_mask=mask\[:, None, None, :\]",
        masked(HEADS + FUSED.format(", attn_mask=mask[:, None, None, :]") + JOINED),
    ),
    "a mask that is not used": (
        masked("y = self.own(x)\nreturn self.mix(y)", BLOCK),
        0,
        "Its mask is true at real tokens.*src_key_padding_mask",
        masked("return self.own(x, src_key_padding_mask=~mask)", BLOCK),
    ),
    "a mean after attention that is masked late": (
        masked(
            SCORES + "w = scores.softmax(-1) * mask[:, None]\ny = w / w.sum(-1, True) @ x\n"
            "summary = y.mean(1)\nreturn y + summary[:, None]"
        ),
        4,
        r"\(x \* mask\[:, :, None\]\).sum\(1\) / mask.sum\(1\)\[:, None\]",
        masked("return x + ((x * mask[:, :, None]).sum(1) / mask.sum(1)[:, None])[:, None]"),
    ),
    "convolution": (
        layer("y = self.mix(x)\ny = self.own(y.mT)\nreturn y.mT", init=CONVOLUTION),
        1,
        "just before the convolution",
        masked("return self.own((self.mix(x) * mask[:, :, None]).mT).mT", CONVOLUTION),
    ),
    "recurrence from both ends": (
        layer("y, _ = self.own(x)\nreturn self.mix(y)", init=BOTH_WAYS),
        0,
        "pack_padded_sequence",
        masked(PACKED, BOTH_WAYS),
    ),
    "an added loss": (
        layer("y = self.mix(x)\nsize = y.square().mean()\nexplorer.add_loss('a', size)\nreturn y"),
        1,
        'changes the loss "a"',
        masked("explorer.add_loss('a', self.mix(x[mask]).square().mean())\nreturn x"),
    ),
}
CAUSAL_SCORES = "scores.masked_fill(torch.ones_like(scores).triu(1) > 0, -torch.inf)"
SQUARE_MASK = "nn.Transformer.generate_square_subsequent_mask(x.shape[1])"
LOOKING_AHEAD = {
    "attention": (
        layer(SCORES + "weights = scores.softmax(-1)\nreturn weights @ x"),
        2,
        CAUSAL_SCORES,
        layer(f"{SCORES}return {CAUSAL_SCORES}.softmax(-1) @ x"),
    ),
    "fused attention": (
        layer(HEADS + FUSED.format("") + JOINED),
        1,
        "is_causal=True",
        layer(HEADS + FUSED.format(", is_causal=True") + JOINED),
    ),
    "torch's block": (
        layer("y = self.own(x)\nreturn self.mix(y)", init=BLOCK),
        0,
        SQUARE_MASK,
        layer(f"return self.own(x, src_mask={SQUARE_MASK})", init=BLOCK),
    ),
    "a roll": (
        layer("y = self.mix(x)\ny = torch.roll(y, 1, 1)\nreturn x + y"),
        1,
        "pad(x, (0, 0, 1, -1))",
        layer("return x + nn.functional.pad(self.mix(x), (0, 0, 1, -1))"),
    ),
    "convolution": (
        layer("y = self.mix(x)\ny = self.own(y.mT)\nreturn y.mT", init=CONVOLUTION),
        1,
        "(kernel_size - 1, 0)",
        layer(
            "return self.own(nn.functional.pad(x.mT, (2, 0))).mT",
            init=CONVOLUTION.replace("padding=1", "padding=0"),
        ),
    ),
    "a mean after causal attention": (
        layer(f"{SCORES}y = {CAUSAL_SCORES}.softmax(-1) @ x\nm = y.mean(1)\nreturn y + m[:, None]"),
        3,
        "cumsum(1)",
        layer("return self.mix(x).cumsum(1)"),
    ),
}


def findings(source):
    """Examined in this process, which is quicker, since none of these hangs."""
    (definition,) = definitions_in(source, "mine.py")
    return examine(Request(definition, {}, width=8, length=10), lambda seconds: None)


def all_that_is_said(source):
    found = findings(source)
    return [said for said in (found.fault, *found.cautions, found.padding_caution) if said]


@pytest.mark.parametrize("name", [*FAULTS, *CAUTIONS, *ON_PADDING])
def test_a_slip_is_named_with_its_line_and_its_advice_mends_it(name):
    slip, line, words, mended = (FAULTS | CAUTIONS | ON_PADDING)[name]
    found = findings(slip)
    said = found.padding_caution if name in ON_PADDING else found.fault or found.cautions[0]
    assert re.match(rf"mine.py, line {BODY_LINE + line}: .*{words}", said), said
    assert bool(found.fault) == (name in FAULTS)
    assert all_that_is_said(mended) == []


@pytest.mark.parametrize("name", LOOKING_AHEAD)
def test_reading_later_positions_is_named_with_its_line_and_its_advice_mends_it(name):
    slip, line, words, mended = LOOKING_AHEAD[name]
    said = findings(slip).look_ahead_caution
    assert said.startswith(f"mine.py, line {BODY_LINE + line}: this reads later positions")
    assert words in said
    assert (findings(mended).fault, findings(mended).look_ahead_caution) == ("", "")


@pytest.mark.parametrize("form", ["to_sparse", "to_sparse_csr"])
@pytest.mark.filterwarnings("ignore:Sparse")
def test_a_layer_may_compute_with_sparse_tensors(form):
    links = f"links = explorer.show('links', torch.ones(x.shape[1], x.shape[1]).{form}())\n"
    found = findings(layer(links + "return torch.stack([links @ each for each in self.mix(x)])"))
    assert (found.fault, found.links(10).all(), found.shown[0].layout) == ("", True, "pp")
    assert found.look_ahead_caution.startswith(f"mine.py, line {BODY_LINE + 1}: ")
    broken = findings(layer(links + "y = x.log()\nreturn y"))
    assert broken.fault.startswith(f"mine.py, line {BODY_LINE + 1}: this gives NaN")


def test_a_sparse_result_or_gradient_is_refused_with_its_line():
    fault = findings(layer("return self.mix(x).to_sparse()")).fault
    assert fault.startswith(f"mine.py, line {BODY_LINE}: forward returned a sparse tensor")
    table = "self.own = nn.Embedding(99, width, sparse=True)"
    fault = findings(
        layer("y = self.own(torch.arange(x.shape[1]))\nreturn x + y", init=table)
    ).fault
    assert fault.startswith(f"mine.py, line {BODY_LINE}: this gives a sparse gradient")


@pytest.mark.parametrize(
    "source",
    [
        EXPERTS,
        # Dropout draws as many numbers as an expert has tokens, which other examples decide.
        EXPERTS.replace("nn.GELU()", "nn.GELU(), nn.Dropout(0.2)"),
        layer("return self.own(x)[0]", init="self.own = nn.GRU(width, width, batch_first=True)"),
        layer("return self.own(x.mT).mT", init=CONVOLUTION),  # zeros are what it pads with itself
    ],
)
def test_a_right_layer_raises_no_alarm(source):
    assert all_that_is_said(source) == []


def test_the_rounding_in_a_mixture_of_experts_is_no_link_between_positions():
    (definition,) = definitions_in(EXPERTS, "experts.py")
    found = examine(Request(definition, {}, width=32, length=12), lambda seconds: None)
    assert found.links(12).sum() == 12


@pytest.mark.parametrize(
    ("loss", "words"),
    [
        ("'a', 0.5", "must be a tensor, not float"),
        ("'a', x", "must be one number, and has the shape (3, 10, 8)"),
        ("'a', x.argmax()", "torch.int64"),
        ("'a', x.sum() / 0 * 0", "is nan, and must be finite"),
        ("x.sum(), 'a'", "takes a name"),
    ],
)
def test_a_loss_must_be_one_finite_number_in_a_tensor(loss, words):
    fault = findings(layer(f"explorer.add_loss({loss})\nreturn x")).fault
    assert fault.startswith(f"mine.py, line {BODY_LINE}: ")
    assert words in fault


@pytest.mark.parametrize("kind", sorted(set(TASKS.built_in) - {"pretrained", "pictures", "table"}))
def test_a_task_knows_whether_its_batches_have_padding(kind):
    spec = strategies.task(kind)
    tokens = training_batch(spec, seed=0, step=0, rows=32).tokens
    assert task_of(spec).shape.padded == (tokens == PAD).any()
