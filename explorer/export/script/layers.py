"""The script's layers: each from the `script.jinja` in its kind's folder, or else quoted.

A template writes one class, and after it any functions that the class calls. It is given the
arguments of the kind's recipe, and these:

- `padded`, `memory_padded`: whether its input, or the encoder's output, may hold padding;
- `in_decoder`, and `chunk`, the positions that a layer with a running state takes at once;
- `adapted`: whether its linear maps have adapters, which act by a hook when a map is called;
- `silenced`: whether training sets its attribute `silenced`, a list of heads;
- `changed_temperature`: the attribute, if any, that training sets to divide its scores.

The class's signatures say what it is passed. `__init__` may name any of the recipe's arguments,
and `forward`, after `x`, any of `real`, `memory`, `memory_real` and `summary` (see `Context`).
The width is the constant `D`.
"""

import ast
import inspect
import re
from dataclasses import dataclass
from itertools import count
from typing import Any

from explorer.export.script.excerpt import Excerpt
from explorer.export.script.text import INDENT, PACKAGE, listed, render
from explorer.layers.context import Context
from explorer.layers.recipe import Recipe
from explorer.layers.registry import recipe_of
from explorer.spec.layers import CHUNK, LayerSpec
from explorer.spec.model import Model, in_decoder
from explorer.spec.shape import Shape

_DEPTH = 3  # the indents before an item of a broken call, in a method


@dataclass(frozen=True)
class LayerCode:
    block: str  # makes the layer, in its block
    inputs: str  # what it is called with, after x
    quoted: bool = False


def template_of(layer: LayerSpec) -> str | None:
    folder = "/".join(type(layer).__module__.split(".")[1:-1])
    template = f"{folder}/script.jinja"
    return template if (PACKAGE / template).exists() else None


def temperature_name(model: Model, layer: str) -> str:
    """The app divides by a layer's own temperature and then by a change, so the script does too."""
    return "temperature" if model.attention_layers[layer].temperature == 1 else "extra_temperature"


class LayerWriter:
    """The code of a model's `layers`, and the `definitions` that it needs, each once."""

    def __init__(self, model: Model, shape: Shape, excerpt: Excerpt, *, padded: bool) -> None:
        self._model, self._excerpt, self._padded = model, excerpt, padded
        self._shape = shape
        self._names: dict[str, str] = {}  # of the classes, by their text
        named = model.named_layers
        recipes = {name: recipe_of(named[name], model.place(name, shape)) for name in named}
        templates = {name: template_of(layer) for name, layer in named.items()}
        # These come first, because a quoted class cannot give way in a clash of names.
        found = {name: self._quote(name, recipes[name]) for name in named if not templates[name]}
        self.definitions = [excerpt.take_definitions()]
        if found:
            excerpt.add(Context.__module__, Context.__name__)
        for name, template in templates.items():
            if template:
                found[name] = self._fill(name, recipes[name], template)
        self.layers = {name: found[name] for name in named}

    def _fill(self, name: str, recipe: Recipe, template: str) -> LayerCode:
        bound = inspect.signature(recipe.module).bind(**recipe.arguments)
        bound.apply_defaults()
        changes = [change for change in self._model.changes if change.layer == name]
        retuned = any(change.temperature for change in changes)
        text = render(
            template,
            **bound.arguments,
            padded=self._padded and not in_decoder(name),
            memory_padded=self._padded and in_decoder(name),
            in_decoder=in_decoder(name),
            chunk=CHUNK,
            adapted=bool(self._model.lora),
            silenced=any(change.silence is not None for change in changes),
            changed_temperature=temperature_name(self._model, name) if retuned else "",
        )
        own, *functions = text.strip().split("\n\n\n")
        title = self._define(own)
        self.definitions += [function for function in functions if function not in self.definitions]
        settings = [f"{each}={bound.arguments[each]!r}" for each in _parameters(own, "__init__")]
        return LayerCode(
            self._block(name, _call_code(title, settings, _DEPTH + 1)),
            ", ".join(_parameters(own, "forward")[1:]),
        )

    def _block(self, name: str, layer: str) -> str:
        """On a picture, the residual path round a layer must shrink as the layer's output does."""
        grid = self._model.grid_before(name, self._shape)
        step = self._model.named_layers[name].coarsening
        if grid and step > 1 and self._model.residual:
            arguments = [layer, f"columns={grid.columns}", f"step={step}"]
            return _call_code("ShrinkingBlock", arguments, _DEPTH)
        return _call_code("Block", [layer], _DEPTH)

    def _define(self, text: str) -> str:
        """Add a class unless it is there. It gets a number if another has its name."""
        if text not in self._names:
            wanted = re.findall(r"class (\w+)", text)[0]
            taken = re.findall(r"(?m)^class (\w+)", "\n".join(self.definitions))
            names = (f"{wanted}{number if number > 1 else ''}" for number in count(1))
            self._names[text] = next(name for name in names if name not in taken)
            self.definitions.append(text.replace(wanted, self._names[text], 1))
        return self._names[text]

    def _quote(self, name: str, recipe: Recipe) -> LayerCode:
        """The app's own class, which is called with a `Context`."""
        known = ["memory", "summary"] if in_decoder(name) else []
        if self._padded:
            known.append("memory_real" if in_decoder(name) else "real")
        arguments = [f"{each}={each}" for each in known]
        if any(change.layer == name for change in self._model.changes):
            arguments += [f"layer={name!r}", "replacements=self.replacements"]
        layer = self._construction(recipe, _DEPTH + 1)
        context = _call_code("Context", arguments, _DEPTH)
        return LayerCode(self._block(name, layer), context, quoted=True)

    def _construction(self, value: Any, depth: int) -> str:
        """A recipe as the code that makes it."""
        if isinstance(value, Recipe):
            defaults = inspect.signature(value.module).parameters
            arguments = [
                f"{name}={self._construction(item, depth + 1)}"
                for name, item in value.arguments.items()
                if name not in defaults or item != defaults[name].default
            ]
            return _call_code(self._construction(value.module, depth), arguments, depth)
        if isinstance(value, list):
            return listed([self._construction(item, depth + 1) for item in value], "[", "]")
        if isinstance(value, type) and value.__module__.startswith("torch."):
            return f"nn.{value.__name__}"
        if callable(value):
            self._excerpt.add(value.__module__, value.__name__)
            return str(value.__name__)
        return repr(value)


def _call_code(function: str, arguments: list[str], depth: int) -> str:
    """A call that fits on a line with so many indents, or else is broken."""
    indent = INDENT * (depth + 1)  # one more leaves room for a comma
    return re.sub(f"(?m)^{indent}", "", listed(arguments, f"{indent}{function}(", ")"))


def _parameters(text: str, method: str) -> list[str]:
    """Those after `self`, of a method of the class in `text`."""
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.FunctionDef) and node.name == method:
            return [argument.arg for argument in node.args.args[1:]]
    return []
