"""One run as a stand-alone PyTorch script.

The layers and the task are quoted from their real source. Only the training loop is written for
the script, in `script.py.jinja`. Users' text reaches it through `repr` alone.
"""

import ast
import inspect
import pprint
import re
import textwrap
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from explorer.analysis.questions import Script
from explorer.export.excerpt import Excerpt, method_source
from explorer.layers.context import Context
from explorer.layers.recipe import Recipe
from explorer.nets.build import recipe
from explorer.nets.hooks import replacements_for
from explorer.spec.run import RunSpec
from explorer.spec.task import TaskSpec
from explorer.tasks.data import held_out
from explorer.tasks.registry import task_of
from explorer.tasks.task import Batch, Task
from explorer.training import optimiser

_WIDTH = 100
_INDENT = " " * 4


def script_of(spec: RunSpec, steps: int) -> str:
    """A script that needs only torch and NumPy, and starts from the run's initial weights."""
    import jinja2  # not at the top, where every worker would wait for it

    task, excerpt = task_of(spec.task), Excerpt()
    for module, name in (("", "numpy as np"), ("", "torch"), ("torch.nn", "functional")):
        excerpt.add_import(module, name)
    excerpt.add(Context.__module__, Context.__name__)
    construction = _construction(recipe(spec.model, task.shape), excerpt, _INDENT, len("return "))
    schedule = _schedule(spec, excerpt)
    layers = excerpt.take_definitions()
    for name in ("PAD", "UNSCORED", "Batch", "by_length"):
        excerpt.add(Batch.__module__, name)
    methods = ["draw", "solve", "batch", *["rearrange"] * bool(spec.model.augmentations)]
    task_class = _task_class(task, methods, excerpt)
    environment = jinja2.Environment(
        trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["repr"] = repr
    template = Path(__file__).with_name("script.py.jinja").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        spec=spec,
        training=spec.training,
        optimiser=optimiser,
        steps=steps,
        task=task,
        schedule=schedule,
        sample=max(160, 5 * len(held_out(spec.task))),
        layers=layers,
        construction=construction,
        task_parts=excerpt.take_definitions(),
        task_name=type(task).__name__,
        task_class=task_class,
        imports=excerpt.imports,
    )


def answer(spec: RunSpec, question: Script) -> str:
    model = spec.model.but(name=question.name or spec.model.name)
    return script_of(replace(spec, model=model), question.steps)


def _construction(value: Any, excerpt: Excerpt, indent: str = "", lead: int = 0) -> str:
    """A recipe as the code that makes it. `lead` characters stand before it on its first line."""
    if isinstance(value, Recipe):
        defaults = inspect.signature(value.module).parameters
        opening, closing = f"{_construction(value.module, excerpt)}(", ")"
        items = [
            (f"{name}=", item)
            for name, item in value.arguments.items()
            if name not in defaults or item != defaults[name].default
        ]
    elif isinstance(value, list):
        opening, closing, items = "[", "]", [("", item) for item in value]
    elif isinstance(value, type) and value.__module__.startswith("torch."):
        excerpt.add_import("torch", "nn")
        return f"nn.{value.__name__}"
    elif callable(value):
        excerpt.add(value.__module__, value.__name__)
        return str(value.__name__)
    else:
        return repr(value)
    inner = indent + _INDENT
    parts = [name + _construction(item, excerpt, inner, len(name)) for name, item in items]
    line = opening + ", ".join(parts) + closing
    if "\n" not in line and len(indent) + lead + len(line) < _WIDTH:
        return line
    return "".join([opening, *(f"\n{inner}{part}," for part in parts), f"\n{indent}{closing}"])


def _task_class(task: Task[TaskSpec], wanted: list[str], excerpt: Excerpt) -> str:
    """The task as one class: the methods that are needed, and the values that those read."""
    methods, values = [], {}
    wanted = [*wanted, "fields", "classes"]
    for name in wanted:
        found = method_source(type(task), name)
        if found and inspect.ismethod(getattr(task, name)):
            methods.append(excerpt.resolved(*found))
            used = dict.fromkeys(re.findall(r"\bself\.(\w+)", methods[-1]))
            wanted += [other for other in used if other not in wanted]
        elif name != "spec":
            values[name] = _literal(getattr(task, name), excerpt)
    if settings := sorted(set(re.findall(r"\bself\.spec\.(\w+)", "\n".join(methods)))):
        excerpt.add_import("types", "SimpleNamespace")
        arguments = ", ".join(f"{name}={getattr(task.spec, name)!r}" for name in settings)
        values = {"spec": f"SimpleNamespace({arguments})"} | values
    lines = (
        f"{name} = {code}".replace("\n", "\n" + " " * len(f"{name} = "))
        for name, code in values.items()
    )
    head = f'"""{type(task.spec).__doc__}"""\n\n' + "\n".join(lines)
    body = "\n\n".join([_INDENT + head.replace("\n", "\n" + _INDENT), *methods])
    return f"class {type(task).__name__}:\n" + re.sub(r"(?m)^ +$", "", body)


def _literal(value: Any, excerpt: Excerpt) -> str:
    if isinstance(value, ast.expr):
        excerpt.add_import("", "ast")
        return f'ast.parse({ast.unparse(value)!r}, mode="eval").body'
    if isinstance(value, np.ndarray):
        return f"np.array({textwrap.indent(_literal(value.tolist(), excerpt), ' ' * 9).lstrip()})"
    return pprint.pformat(value, width=_WIDTH - 20, compact=True, sort_dicts=False)


def _schedule(spec: RunSpec, excerpt: Excerpt) -> list[tuple[int, str]]:
    """The settings that hold after each step at which they change, latest first, as code."""
    found = []
    for step in sorted({-1, *(change.step for change in spec.model.changes)}, reverse=True):
        replacements = replacements_for(spec.model, spec.intervention_at(step + 1))
        for replacement in replacements.values():
            excerpt.add(type(replacement).__module__, type(replacement).__name__)
        context = f"replacements={replacements!r}" if replacements else ""
        rate = spec.setting_at(step + 1, "learning_rate")
        temperature = spec.setting_at(step + 1, "output_temperature")
        found.append((step, f"{rate!r}, {temperature!r}, Context({context})"))
    return found
