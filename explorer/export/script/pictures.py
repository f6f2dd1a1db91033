"""The script's task, if it is one of pictures: drawn by quoted code, or else held in the script."""

import zlib
from dataclasses import dataclass, field

import numpy as np

from explorer.export.script.excerpt import Excerpt
from explorer.export.script.task import class_with_definitions, literal
from explorer.export.script.text import base64_lines, render
from explorer.spec.task import TaskSpec
from explorer.tasks.data import held_out
from explorer.tasks.kinds.pictures import Pictures
from explorer.tasks.kinds.shapes import Shapes
from explorer.tasks.pictures import augmenting
from explorer.tasks.pictures.task import PictureTask


@dataclass(frozen=True)
class PictureTaskCode:
    name: str
    description: str
    code: str
    unscored: bool  # some cells have no answer
    held_out_rows: int
    is_shuffled: bool
    guards_held_out: bool  # a shift or a mirror might make a training picture a held-out one
    packed: dict[str, str] = field(default_factory=dict)  # a user's pictures, by side of the split
    padded = answers_prompts = False


def quote_picture_task(
    task: PictureTask[TaskSpec], excerpt: Excerpt, augmentations: tuple[str, ...]
) -> PictureTaskCode:
    if "shift" in augmentations:
        shift = augmenting.cells_shifted if task.cells else augmenting.pictures_shifted
        excerpt.add(shift.__module__, shift.__name__)
    shifting = excerpt.take_definitions()
    guards, packed = isinstance(task, Pictures) and bool(augmentations), {}
    if isinstance(task, Pictures):
        code, packed = _own_class(task, excerpt, guards_held_out=guards), _packed(task)
    else:
        code = class_with_definitions(task, ["classes", "pictures"], excerpt)
    scored = held_out(task.spec)
    return PictureTaskCode(
        name=type(task).__name__,
        description=type(task.spec).__doc__ or "",
        code="\n\n\n".join(filter(None, [code, shifting])),
        unscored=not scored.scored.all(),
        held_out_rows=len(scored),
        is_shuffled=isinstance(task, Shapes) and task.spec.shuffled,
        guards_held_out=guards,
        packed=packed,
    )


def _own_class(task: Pictures, excerpt: Excerpt, *, guards_held_out: bool) -> str:
    for module, name in (("", "base64"), ("", "zlib"), ("functools", "cache")):
        excerpt.add_import(module, name)
    if guards_held_out:
        excerpt.add_import("functools", "cached_property")
    return render(
        "export/script/own_pictures.jinja",
        classes=literal(task.classes, excerpt),
        size=task.size,
        guards_held_out=guards_held_out,
    ).strip()


def _packed(task: Pictures) -> dict[str, str]:
    """Each picture's label, which fits into a byte, and then its pixels."""
    rows = np.column_stack([task.labels, task.pixels.reshape(len(task.pixels), -1)])
    sides = {"training": ~task.prepared.held_out, "held out": task.prepared.scored}
    return {
        side: base64_lines(zlib.compress(rows[chosen].astype(np.uint8).tobytes()))
        for side, chosen in sides.items()
    }
