"""Plug-ins to test with."""

import re
import textwrap
from pathlib import Path

from explorer.files.presets import PRESETS_FOLDER

BODY_LINE = 13
MANUAL = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text(encoding="utf-8")
MANUALS_EXAMPLES = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
EXPERTS = MANUALS_EXAMPLES[1]


def layer(body="return self.mix(x)", arguments="", init="pass", takes="x"):
    """The kind "mine". Its body begins on `BODY_LINE`."""
    return f"""\
import os, random, sys, time
import numpy as np, torch
from typing import Literal
from torch import nn
import explorer
@explorer.layer("mine")
class Mine(nn.Module):
    'Its <b>help</b>.'
    def __init__(self, width: int, {arguments}):
        super().__init__()
        self.mix, self.calls = nn.Linear(width, width), 0; {init}
    def forward(self, {takes}):
{textwrap.indent(body, " " * 8)}
"""


def task(body, arguments="length: int = 6"):
    """The kind "my_rule". Its body begins on line 5, and `x` is some random digits."""
    return f"""\
import explorer
@explorer.task("my_rule")
def my_rule(random, {arguments}):
    x = random.integers(10, size=length).tolist()
{textwrap.indent(body, " " * 4)}
"""


RUNNING_MEAN = "return self.mix(x.cumsum(1) / torch.arange(1, x.shape[1] + 1)[:, None])"
# By name: a body, the line within it that is at fault, and words of the message.
MISTAKES = {
    "syntax": ("y = x\nreturn self.mix(y", 1, "SyntaxError"),
    "name": ("y = x\nreturn self.mix(z)", 1, "NameError: name 'z' is not defined"),
    "shape": ("y = self.mix(x)\nreturn y.sum(1)", 1, "forward returned the shape (3, 8)"),
    "nan": ("y = self.mix(x)\ny = y.log()\nreturn y + 1", 1, "this gives NaN"),
    "loop": ("y = x\nwhile True: pass", 1, "endless loop"),
    "crash": ("y = x\nos.abort()", 1, "crashed"),
    "batch": ("y = self.mix(x)\ny = y - y.mean(0)\nreturn y", 1, "mixes the examples of a batch"),
}

SOLUTIONS = {
    "my_attention": ["q @ k.mT / q.shape[-1] ** 0.5", "scores.softmax(dim=-1)", "weights @ v"],
    "my_causal": ["scores.masked_fill(torch.ones_like(scores).triu(1) > 0, -1e9).softmax(-1)"],
    "my_heads": [
        "mixed.transpose(1, 2).flatten(2)",
        "x.unflatten(2, (self.heads, -1)).transpose(1, 2)",
    ],
    "my_rotary": [
        "torch.view_as_real(torch.complex(a, b) * torch.exp(1j * torch.arange(length)[:, None]"
        " * speeds)).flatten(2)"
    ],
}


def exercise(kind, *answers):
    """The shipped skeleton, with its first blanks filled in."""
    head, mark, code = (
        (PRESETS_FOLDER / "plugins" / f"{kind}.py").read_text("utf-8").partition("@expl")
    )
    for answer in answers:
        blank = re.search(r"\.\.\.(?=\)\n)|raise .*", code)[0]
        code = re.sub(
            rf"{re.escape(blank)}(?=\)?\n)", "return " * (blank != "...") + answer, code, count=1
        )
    return head + mark + code
