"""Models, an open layer and its arithmetic in words."""

from collections.abc import Sequence

import numpy as np

from explorer.analysis.frozen import parameters_in_words
from explorer.diagram.contents import Diagram
from explorer.diagram.cutting_close_up import stages_in_words
from explorer.diagram.models import model_in_words
from explorer.diagram.tuning import moved_in_words
from explorer.drawing.picture import Chip
from explorer.screens.descriptions.maps import describe_links
from explorer.screens.descriptions.phrases import answer, sentences, token_name
from explorer.spec.explanation import Numbers, Stage, number
from explorer.spec.model import Model
from explorer.spec.shape import Shape


def describe_models(models: Sequence[tuple[Model, Shape]]) -> str:
    said = []
    for model, shape in models:
        layers, _, start = model_in_words(model, shape).partition("\n")
        said += [f"{layers}; {parameters_in_words(model, shape)[0]}", start]
    return sentences(*said)


def describe_diagram(diagram: Diagram) -> str:
    model, (layer, head) = diagram.model, diagram.selected
    if layer == "embedding" and diagram.shape.grid:
        stages = stages_in_words(diagram, diagram.shape.grid).items()
        said = [f"{title.capitalize()}: {words}" for title, words in stages]
        return sentences(f"A diagram of how {model.name} reads a picture", *said)
    own, place = diagram.layers[layer], list(diagram.layers).index(layer) + 1
    panels = diagram.sketch(layer).panels
    opened = f"{model.label(layer)}, layer {place} of {len(diagram.layers)}"
    if own.head_count > 1:
        opened += f", head {head + model.first_number}"
    said = [f"A diagram of {model.name}, open at {opened}"]
    said.append(f"Its pictures: {'; '.join(panel.title for panel in panels)}")
    for part, share in diagram.moved.items():
        if part == layer or part not in diagram.layers:
            said.append(f"{model.label(part)} has {moved_in_words(share)} from its start")
    for panel in panels:
        own_head = head if panel.tensor.axes[0] == "head" else None
        picture = diagram.picture(layer, panel.tensor, own_head, panel.title)
        if picture and panel.form == "on picture":
            read = diagram.row_names(layer, before=True)
            most = read[int(np.nan_to_num(picture.values[picture.row or 0]).argmax())]
            followed = diagram.row_names(layer)[diagram.followed_row(layer)]
            said.append(f"On the picture, token {followed} reads token {most} the most")
        elif picture and "weight" in picture.quantity:
            said.append(describe_links(picture))
    if diagram.flow:
        best = int(np.nan_to_num(diagram.flow.probabilities).argmax())
        said.append(answer(Chip(diagram.shown.task.classes[best], diagram.is_right(best))))
    return sentences(*said)


def _table(table: Numbers) -> str:
    known = table.values[np.isfinite(table.values)]
    if not len(known):
        return f"{table.title}: all masked"
    if len(known) == 1:
        return f"{table.title}: {number(known[0])}"
    said = f"{table.title}: from {number(known.min())} to {number(known.max())}"
    if len(table.values) > 1 and table.rows:
        row = int(np.argwhere(table.values == known.max())[0, 0])
        said += f", largest for {token_name(table.rows, row)}"
    return said


def describe_stage(stage: Stage) -> str:
    tables = map(_table, stage.essentials or stage.numbers)
    words = "" if stage.essentials else stage.text
    return sentences(f"A formula with its numbers: {stage.title}", words, *tables)
