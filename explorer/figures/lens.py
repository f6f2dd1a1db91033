"""What the model would answer after each layer, and what each part adds to the answer."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np

from explorer.analysis.questions import Contributions, Lens
from explorer.drawing.bars import BarColumn, BarRow, draw_bars, most_rows
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.picture import Picture
from explorer.figures import maps
from explorer.session.shown_example import ShownExample
from explorer.spec.explanation import number
from explorer.spec.model import HeadName, Model

Key = TypeVar("Key")
LENS_TITLE = "What it would answer after each layer"


def lens_picture(shown: ShownExample, model: Model, by_stream: Mapping[str, Lens]) -> Picture:
    classes, lenses = shown.task.classes, by_stream.values()
    targets = shown.solved.targets[0].tolist()
    is_text = shown.task.writes
    unknown = "?" if is_text else ""
    truth = [classes[target] if target >= 0 else unknown for target in targets]
    return Picture(
        np.array([*(lens.right for lens in lenses), [np.inf] * len(truth)]),
        [
            *(maps.stream_label(model, name) for name in by_stream),
            "Comes next" if is_text else "Right answer",
        ],
        ["answer"] if shown.task.pooled else shown.answer_names,
        quantity="probability" if is_text else "probability of the right answer",
        missing="not scored",
        colour="stream",
        texts=[*([classes[best] for best in lens.best] for lens in lenses), truth],
        column=shown.answer_index,
        legend=True,
        stretch=True,
        tallest=110,
    )


def terms_title(shown: ShownExample, terms: Contributions) -> str:
    which = "its own answer"
    if shown.solved.scored[0, shown.answer_index]:
        which = "which comes next" if shown.task.writes else "the right answer"
    return f"What each part adds to the logit of “{shown.task.classes[terms.of_class]}”, {which}"


def draw_terms(
    model: Model, terms: Contributions, drawing: Drawing, box: Rect, chosen: HeadName | None = None
) -> None:
    """A click on a head's bar gives its index in the model's `every_head`."""
    bars = bars_of(model, terms, most_rows(box.height, drawing.style))
    choice = model.every_head.index(chosen) if chosen else -1
    rows = [replace(row, chosen=row.choice == choice) for row, _ in bars]
    values = [value for _, value in bars]
    span = min(0, *values), max(0, *values)
    draw_bars(rows, [BarColumn("", [(x, number(x)) for x in values], span=span)], drawing, box)


def bars_of(model: Model, terms: Contributions, most: int) -> list[tuple[BarRow, float]]:
    """Where they are too many, the smallest heads are left out, and then the smallest layers."""

    def largest(values: dict[Key, float], count: int) -> list[Key]:
        return sorted(values, key=lambda name: -abs(values[name]))[: max(0, count)]

    room = (most - 3) // (2 if maps.has_many_heads(model) else 1)
    sizes = terms.parts | {next(iter(terms.parts)): np.inf}  # the embedding comes first
    parts = largest(sizes, room + (len(sizes) == room + 1))  # one left over keeps its own name
    several = {h: v for h, v in terms.heads.items() if h[0] in parts and (h[0], 1) in terms.heads}
    heads = sorted(largest(several, most - 3 - min(room, len(parts))))
    choices = {head: index for index, head in enumerate(model.every_head)}
    bars = []
    for name in (name for name in terms.parts if name in parts):
        only_head = None if (name, 1) in choices else choices.get((name, 0))
        bars.append((BarRow(model.label(name), "stream", choice=only_head), terms.parts[name]))
        for head in (head for head in heads if head[0] == name):
            label = maps.head_in_layer(model, head)
            row = BarRow(label, "weight", within=True, choice=choices[head])
            bars.append((row, terms.heads[head]))
    if others := [value for name, value in terms.parts.items() if name not in parts]:
        bars.append((BarRow(f"{len(others)} other layers", "stream"), sum(others)))
    return [
        *bars,
        (BarRow("Biases", "muted"), terms.biases),
        (BarRow("Above the mean logit", "text", total=True), terms.total),
    ]
