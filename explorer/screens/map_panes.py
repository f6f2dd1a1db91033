"""The panes that show where one model looks, and how it mixes positions."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from explorer.analysis.history import Floats
from explorer.analysis.questions import Inside
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.messages import draw_messages
from explorer.drawing.picture import Picture
from explorer.figures import maps
from explorer.screens.descriptions.maps import (
    describe_heads,
    describe_messages,
    describe_reach,
    describe_state,
)
from explorer.screens.illustration import Illustration
from explorer.screens.layer_panes import head_of, layer_of
from explorer.screens.maps import draw_maps, fits
from explorer.session.focus import Asker, NotShownError
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.spec import reach
from explorer.spec.explanation import LINKS, MIXING, NamedTensor
from explorer.spec.model import HeadName, in_decoder
from explorer.spec.scene import Pane
from explorer.tasks.task import SWAPS

_MOST_WRITTEN = 36  # cells; of a larger map, only the highlighted row has its numbers
_MOST_HEADS = 4
_MOST_NUMBERS = 16  # of a state
_WEIGHT = "more weight"
SIGNED = "further from zero; blue is above it, grey below"


def _changes(frame: Frame, runs: ModelRuns, head: HeadName | None) -> str:
    """What has been done to the model, for its title."""
    own, said = frame.intervention(runs), []
    if head in own.silenced:
        said.append("silenced")
    elif count := len(own.silenced):
        noun = "heads" if count > 1 else "head"
        said.append(
            f"with {count} other {noun} silenced" if head else f"with {count} {noun} silenced"
        )
    said += [f"temperature {degrees:.3g}" for _, degrees in own.temperatures[:1]]
    return "".join(f", {each}" for each in said)


def about_model(frame: Frame, runs: ModelRuns, head: HeadName | None = None) -> Illustration:
    model, title = runs.model, runs.model.name
    if head and maps.has_blocks(model):
        title += f": head {model.head_tag(head)}"
    elif head and len(model.every_head) > 1:
        layers = list(model.headed_layers)
        layer = f"layer {layers.index(head[0]) + 1}, " if len(layers) > 1 else ""
        title += f": {layer}head {head[1] + 1}"
    return Illustration(title=title + _changes(frame, runs, head), colour=model.colour)


def _noted(pane: Pane, picture: Picture) -> tuple[Picture, str]:
    """With the cell that the note is about: the pane's, or else the row's strongest."""
    if picture.row is None or not picture.rows or picture.row >= len(picture.values):
        needs_row = any(word in pane.note for word in ("{row}", "{column}", "{cell}"))
        return picture, " " if needs_row else ""  # a blank note replaces the pane's own
    values = np.nan_to_num(picture.values[picture.row], posinf=0)
    named = pane.column is not None and pane.column < len(values)
    column = pane.column or 0 if named else int(values.argmax())
    words = {
        "{row}": picture.rows[picture.row],
        "{column}": picture.columns[column],
        "{cell}": f"{values[column]:.0%}"
        if picture.scale == "unit" or picture.share
        else f"{values[column]:.2f}",
    }
    note = pane.note
    for placeholder, word in words.items():
        note = note.replace(placeholder, word)
    about_cell = named or "{column}" in pane.note or "{cell}" in pane.note
    return replace(picture, column=column if about_cell else None), note


def _with_shares(picture: Picture) -> Picture:
    every = picture.values.size <= _MOST_WRITTEN
    texts = [
        [f"{v:.0%}" if np.isfinite(v) and (every or row == picture.row) else "" for v in values]
        for row, values in enumerate(picture.values)
    ]
    return replace(picture, texts=texts, share=True)


def _mapped(pane: Pane, about: Illustration, picture: Picture, darker: str) -> Illustration:
    picture, note = _noted(pane, picture)
    return replace(about, picture=picture, note=note, darker=darker)


def _weights(frame: Frame, runs: ModelRuns, asker: Asker, head: HeadName) -> Picture:
    """Where only the last tokens are asked anything, the other rows would only distract."""
    result = asker.ask(frame, runs, frame.without_influence(runs))
    picture = maps.attention_picture(frame.shown, runs.model, result, head)
    picture = maps.without_first(picture) if frame.hides_start_token else picture
    by_position = not (frame.task.pooled or frame.task.sequence)
    from_first_answer = len(frame.shown.needs) + frame.shown.tokens_after_answers
    first = len(picture.values) - from_first_answer if by_position else 0
    if picture.marks is not None and first <= (first if picture.row is None else picture.row):
        picture = replace(
            picture,
            values=picture.values[first:],
            rows=picture.rows[first:],
            marks=picture.marks[first:],
            chips=picture.chips[first:],
            row=None if picture.row is None else picture.row - first,
        )
    asking = "this answer…" if head[0].startswith("decoder") else "this token…"
    return _with_shares(replace(picture, row_title=asking, column_title="…looks at"))


def attention(pane: Pane, asker: Asker) -> Illustration:
    frame, runs = asker.focused(pane)
    head = head_of(frame, runs)
    picture = _weights(frame, runs, asker, head)
    if head[0] != list(runs.model.attention_layers)[-1]:  # the answers are a later layer's work
        picture = replace(picture, marks=None, chips=())
    return _mapped(pane, about_model(frame, runs, head), picture, _WEIGHT)


def heads(pane: Pane, asker: Asker) -> Illustration:
    frame, runs = asker.focused(pane)
    layer, silenced = head_of(frame, runs)[0], frame.full_intervention(runs).silenced
    own, pictures = [head for head in runs.model.heads if head[0] == layer], []
    for head in own[:_MOST_HEADS]:
        title = f"Head {head[1] + runs.model.first_number}"
        if head in silenced:
            title += " (silenced)"
        picture = _weights(frame, runs, asker, head)
        pictures.append(
            replace(picture, title=title, row_title="", column_title="", chips=(), marks=None)
        )

    def draw(drawing: Drawing, box: Rect) -> None:
        for count in range(len(pictures), 0, -1):  # as many as can be read
            first = 0.4 if count > 1 else 0  # its extra share, for the rows' names
            width = box.width / (count + first)
            placed = [(pictures[0], Rect(box.left, box.top, (1 + first) * width - 10, box.height))]
            for index in range(1, count):
                own_box = Rect(
                    box.left + (index + first) * width + 10, box.top, width - 20, box.height
                )
                placed.append((replace(pictures[index], rows=()), own_box))
            if fits(drawing, placed):
                break
        drawing.abridged |= count < len(own)
        draw_maps(drawing, placed, level=True)

    fewer = f": {len(pictures)} of {len(own)} heads" if len(pictures) < len(own) else ""
    darker = "the row's token gives the column's more weight"
    return Illustration(
        draw,
        title=runs.model.name + fewer,
        colour=runs.model.colour,
        darker=darker,
        least_width=560,
        describe=partial(describe_heads, pictures),
    )


def messages(pane: Pane, asker: Asker) -> Illustration:
    frame, runs = asker.focused(pane)
    head, result = head_of(frame, runs), asker.ask(frame, runs, frame.without_influence(runs))
    picture = maps.attention_picture(frame.shown, runs.model, result, head)
    picture, note = _noted(pane, replace(picture, row=frame.shown.query_row(head[0])))
    strip = 0.5 if len(picture.columns) > 8 else 0
    return replace(
        about_model(frame, runs, head),
        draw=partial(draw_messages, picture),
        note=note,
        strip=strip,
        describe=partial(describe_messages, picture),
    )


def influence(pane: Pane, asker: Asker) -> Illustration:
    frame, runs = asker.focused(pane)
    question = replace(frame.without_influence(runs), influence=True)
    result = asker.ask(frame, runs, question, SWAPS * len(frame.example))
    picture = maps.influence_picture(frame.shown, result)
    if not picture.wrapped:
        picture = replace(picture, marks=frame.shown.sources[: len(picture.values)])
        if not runs.model.decoder and np.isfinite(picture.values).all():
            *_, links = reach.links_by_layer(runs.model, len(frame.example)).values()
            unseen = ~links[frame.shown.solved.at[0]] & (picture.values == 0)
            values = np.where(unseen, np.nan, picture.values)
            picture = replace(picture, values=values, missing="out of its reach")
        titles = {"row_title": "the answer at…", "column_title": "…depends on"}
        picture = _with_shares(replace(picture, **titles))  # type: ignore[arg-type]
    return _mapped(pane, about_model(frame, runs), picture, "changing it moves the answer more")


def _named(
    runs: ModelRuns, part: HeadName, name: str, tensors: Mapping[str, Floats]
) -> NamedTensor | None:
    """How the layer describes a tensor of its own, if it has one of that name."""
    described = runs.model.named_layers[part[0]].explanation().tensors
    return next((each for each in described if each.name == name and name in tensors), None)


def _row_names(frame: Frame, part: HeadName, count: int) -> list[str]:
    return [str(row) for row in range(count)] if in_decoder(part[0]) else list(frame.shown.names)


def _computed_mixing(
    pane: Pane, frame: Frame, runs: ModelRuns, part: HeadName, about: NamedTensor, values: Floats
) -> Illustration:
    """The weights that a layer with a state amounts to, on this example.

    Signed weights are drawn by their size within their row. Nothing bounds a row's size, so on one
    scale the largest row would leave the others blank.
    """
    names, row = _row_names(frame, part, len(values)), frame.selection.token
    darker = _WEIGHT
    if about.scale == "signed":
        largest = np.nan_to_num(abs(values)).max(axis=1, keepdims=True)
        values = (abs(values) / np.where(largest > 0, largest, 1)).astype(np.float32)
        darker = "a larger weight of either sign, against the largest in its row"
    picture = Picture(values, names, names, "this token…", "…reads", quantity="weight", row=row)
    return _mapped(pane, about_model(frame, runs, part), _with_shares(picture), darker)


def mixing(pane: Pane, asker: Asker) -> Illustration:
    frame, runs = asker.focused(pane)
    part = layer_of(frame, runs)
    if part in runs.model.heads:
        return attention(pane, asker)
    tensors = asker.ask(frame, runs, Inside(frame.example, *part, frame.intervention(runs)))
    if weights := _named(runs, part, "weights", tensors):
        return _computed_mixing(pane, frame, runs, part, weights, tensors[weights.name])
    about = MIXING if MIXING.name in tensors else LINKS
    if about.name not in tensors:
        raise NotShownError(runs.model.named_layers[part[0]].mixing)
    values = tensors[about.name]
    to, source = ([str(position) for position in range(count)] for count in values.shape)
    titles = "this position…", "…reads position"
    picture = Picture(
        values,
        to,
        source,
        *titles,
        quantity=about.title,
        scale=about.scale,
        row=frame.selection.token,
    )
    describe = None if about is MIXING else partial(describe_reach, picture)
    return _mapped(
        pane,
        replace(about_model(frame, runs), describe=describe),
        picture,
        "larger weights" if about is MIXING else "can be read",
    )


def state(pane: Pane, asker: Asker) -> Illustration:
    """Time runs to the right, as the example is written."""
    frame, runs = asker.focused(pane)
    part = layer_of(frame, runs)
    tensors = asker.ask(frame, runs, Inside(frame.example, *part, frame.intervention(runs)))
    if not _named(runs, part, "state", tensors):
        raise NotShownError(
            f"{runs.model.label(part[0])} in {runs.model.name} has no state to show."
        )
    values = tensors["state"].T
    largest = np.sort(np.argsort(-abs(values).max(axis=1), kind="stable")[:_MOST_NUMBERS])
    which = f"{len(largest)} largest of " if len(largest) < len(values) else ""
    picture = Picture(
        values[largest],
        [],
        _row_names(frame, part, values.shape[1]),
        f"{which}{len(values)} numbers",
        "the state after…",
        scale="signed",
        colour="stream",
    )
    describe = partial(describe_state, picture)
    return replace(
        about_model(frame, runs, part), picture=picture, darker=SIGNED, describe=describe
    )
