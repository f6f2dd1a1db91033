"""Filling in the script's templates, and keeping their lines short."""

import base64
import textwrap
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from torch import nn

from explorer.layers.recipe import Recipe
from explorer.plugins.standalone import standalone_code

if TYPE_CHECKING:
    import jinja2

WIDTH = 100
INDENT = " " * 4
PACKAGE = Path(__file__).parents[2]
_ACTIVATIONS: dict[object, str] = {
    nn.ReLU: "torch.relu({})",
    nn.GELU: "nn.functional.gelu({})",
    nn.SiLU: "nn.functional.silu({})",
    nn.Tanh: "torch.tanh({})",
    nn.Identity: "{}",
}


def render(template: str, /, **values: Any) -> str:
    """`template` is a path within the package."""
    return _environment().get_template(template).render(values)


def listed(items: list[str], opening: str, closing: str) -> str:
    """Items between brackets: on one line if they fit, and else each on its own."""
    line = opening + ", ".join(items) + closing
    if len(line) <= WIDTH and "\n" not in line:
        return line
    indent = opening[: len(opening) - len(opening.lstrip())]
    lines = (textwrap.indent(f"{item},", indent + INDENT) for item in items)
    return "\n".join([opening, *lines, indent + closing])


def comment(text: str) -> str:
    return textwrap.fill(" ".join(text.split()), WIDTH, initial_indent="# ", subsequent_indent="# ")


def base64_lines(data: bytes) -> str:
    """A list of numbers would be three times as long, and slow to compile."""
    text = base64.b64encode(data).decode()
    return "\n".join(text[first : first + WIDTH] for first in range(0, len(text), WIDTH))


def through(code: str, activation: Recipe) -> str:
    """Code for the activation of what `code` computes."""
    return _ACTIVATIONS[activation.module].format(code)


@cache
def _environment() -> "jinja2.Environment":
    import jinja2  # not at the top, where every worker would wait for it

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(PACKAGE),
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"repr": repr, "listed": listed, "comment": comment, "through": through}
    environment.filters["standalone"] = standalone_code
    return environment
