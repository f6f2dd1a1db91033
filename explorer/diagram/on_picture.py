"""What the diagram lays on the example's picture: what a token reads, and each cell's answer."""

from dataclasses import replace

import numpy as np

from explorer.diagram.contents import Diagram
from explorer.diagram.pen import Pen
from explorer.diagram.target import Target
from explorer.drawing import theme
from explorer.drawing.geometry import Rect
from explorer.drawing.patch_picture import (
    PatchPicture,
    Shading,
    draw_patch_picture,
    patch_box,
    thumbnail_of,
    token_name,
)
from explorer.spec.explanation import Panel

_PICK = "Click a patch to follow it."


def add_picture(pen: Pen, picture: PatchPicture, box: Rect, target: Target) -> Rect:
    """As large as fits, with words under it only on a slide. Returns where its pixels are."""
    drawn = picture if pen.for_class else replace(thumbnail_of(picture), lines=picture.lines)
    place = draw_patch_picture(drawn, pen.drawing, pen.placed_box(box), spots=pen.for_class)
    own = pen.box_in_own_units(place)
    tip = f"{target.tip}\n{_PICK}".strip()
    pen.add_target(replace(target, box=own, tip=tip, picture=None, patches=picture))
    return own


def draw_what_is_read(pen: Pen, diagram: Diagram, panel: Panel, target: Target) -> None:
    """The followed token's row of a map from token to token: a head's weights, or a kernel."""
    layer, table = target.part, target.picture
    read, written = diagram.grid(layer, before=True), diagram.grid(layer)
    assert read is not None
    assert written is not None
    followed, about, shading = diagram.followed_row(layer), panel.tensor, None
    if table:
        shading = Shading(
            read,
            table.values[followed],
            table.quantity,
            signed=about.scale == "signed",
            share=about.scale == "unit",
            missing=table.missing,
        )
    marked = followed if written == read else None
    picture = PatchPicture(diagram.shown.pixels, read, shading, marked)
    tip = f"{table.title}, for {token_name(written, followed)}." if table else ""
    place = add_picture(pen, picture, target.box, replace(target, tip=tip, is_input=True))
    if written != read and (merged := patch_box(written, followed, place)):
        pen.rectangle(merged, None, theme.PAPER, 0, 2)
        pen.rectangle(merged, None, "query", 0, 1)


def draw_cell_answers(pen: Pen, diagram: Diagram, box: Rect) -> None:
    """The model's answer for each cell, laid out as the cells are."""
    assert diagram.flow is not None
    shown, count = diagram.shown, diagram.shape.cells
    answers = diagram.flow.lens[diagram.model.streams[-1]].best.tolist()
    width, height = box.width / count, box.height / count
    for index, (down, across) in enumerate(np.ndindex(count, count)):
        cell = Rect(box.left + across * width, box.top + down * height, width - 2, height - 2)
        name, wanted = shown.task.classes[answers[index]], int(shown.solved.targets[0, index])
        if wanted < 0 and shown.solved.scored.any():  # an empty cell
            name = "–"
        right = None if wanted < 0 else answers[index] == wanted
        ink, ground = theme.answer_colours(right)
        pen.rectangle(cell, ground, "text" if index == shown.answer_index else None, 3, 1.2)
        pen.text(cell.adjusted(1, 0, -7 if right is False else -1, 0), name, 9, ink)
        if right is False:
            pen.verdict((cell.right - 5.5, cell.centre_y), right=False)
        verdict = {True: ", rightly", False: ", wrongly", None: ""}[right]
        said = f"{shown.task.classes[answers[index]]}{verdict}"
        tip = f"For cell {shown.answer_names[index]} it answers {said}. Click to follow it."
        at = int(shown.solved.at[0, index])
        pen.add_target(Target(cell, "embedding", tip=tip, rows=range(at, at + 1)))
