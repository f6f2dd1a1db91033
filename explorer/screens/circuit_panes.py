"""The panes that trace an answer through a whole model: its heads' roles, the lens and patching."""

from dataclasses import replace
from functools import partial

import numpy as np

from explorer.analysis.questions import (
    Example,
    FollowExample,
    MeasureHeads,
    PatchExample,
    PatchingResult,
)
from explorer.drawing.bars import BarColumn, BarRow
from explorer.drawing.picture import Picture, written_shares
from explorer.drawing.short_forms import percent
from explorer.figures import maps
from explorer.figures.patching import by_head
from explorer.screens.bars import draw_titled_bars
from explorer.screens.descriptions.scores import describe_bars
from explorer.screens.illustration import Illustration
from explorer.screens.layer_panes import head_of
from explorer.screens.map_panes import SIGNED, about_model
from explorer.session.focus import Asker, NotShownError, role_fit_of
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.spec.scene import NEIGHBOURS, Pane

_MOST_ROWS = 13  # of the lens
_WRITTEN_FROM = 0.1  # a smaller share would only be clutter among hundreds of heads
_MEASURING_PASSES = 64


def _with_large_shares(picture: Picture) -> Picture:
    return replace(picture, texts=written_shares(picture.values, _WRITTEN_FROM), share=True)


def roles(pane: Pane, asker: Asker) -> Illustration:
    """A cell for each head, by its weight on the keys of the role."""
    frame, runs = asker.focused(pane)
    model, best = runs.model, head_of(frame, runs)
    role = pane.role or asker.scene.role or (NEIGHBOURS if frame.task.shape.grid else "induction")
    heads = asker.ask(frame, runs, MeasureHeads(), _MEASURING_PASSES).heads
    layers, first = list(model.attention_layers), model.first_number
    values = np.full((len(layers), max(head for _, head in heads) + 1), np.inf)
    for (layer, head), measured in heads.items():
        values[layers.index(layer), head] = role_fit_of(measured, role)
    fit = percent(role_fit_of(heads[best], role))
    rows, columns = ([str(first + index) for index in range(count)] for count in values.shape)
    picture = Picture(
        values,
        rows,
        columns,
        "block" if maps.has_blocks(model) else "layer",
        "head",
        quantity="fit",
    )
    return replace(
        about_model(frame, runs),
        picture=_with_large_shares(picture),
        note=pane.note.replace("{cell}", fit) or f"The best: {maps.head_label(model, best)}, {fit}",
        darker="more of the head's weight fits that role",
    )


def lens(pane: Pane, asker: Asker) -> Illustration:
    frame, runs = asker.focused(pane)
    model, classes, answer = runs.model, frame.task.classes, frame.shown.answer_index
    question = FollowExample(frame.example, answer, (), frame.intervention(runs))
    found = list(asker.ask(frame, runs, question, 4).lens.items())
    found = found[:: -(1 + (len(found) - 1) // _MOST_ROWS)][::-1]
    shares = [float(each.confidence[answer]) for _, each in found]
    final = found[-1][1].best[answer]
    rows = [
        BarRow(
            maps.stream_label(model, name), model.colour if each.best[answer] == final else "grey"
        )
        for name, each in found
    ]
    said = (
        f"{classes[each.best[answer]]}  {percent(x)}"
        for (_, each), x in zip(found, shares, strict=True)
    )
    column = BarColumn(
        "Its best guess so far, and how sure it is", list(zip(shares, said, strict=True))
    )
    describe = partial(describe_bars, rows, [column])
    return Illustration(partial(draw_titled_bars, rows, [column], ""), describe=describe)


def patched_so_far(asker: Asker, frame: Frame, runs: ModelRuns, second: Example) -> PatchingResult:
    """Raises `NotShownError` until its first part has come."""
    answer, own = frame.shown.answer_index, frame.intervention(runs)
    question = PatchExample(frame.example, second, answer, own)
    asker.want(frame, runs, question, len(runs.model.streams) * len(frame.example))
    if not (found := frame.so_far(runs, question)):
        raise NotShownError(frame.placeholder(runs, question))
    return found


def patching(pane: Pane, asker: Asker) -> Illustration:
    frame, runs = asker.focused(pane)
    head_of(frame, runs)
    if not frame.second:
        raise NotShownError("There is no second example to compare with.")
    found = patched_so_far(asker, frame, runs, frame.second.example)
    if not found.heads:
        raise NotShownError("Both examples get the same logits, so there is nothing to trace.")
    picture = _with_large_shares(by_head(runs.model, found))
    if (layer := frame.selection.layer) in found.heads:
        picture = replace(picture, row=list(found.heads).index(layer), column=frame.selection.head)
    return replace(about_model(frame, runs), picture=picture, darker=SIGNED)
