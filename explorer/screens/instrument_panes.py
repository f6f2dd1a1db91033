"""The panes that draw a model's instruments on the picture, in place of those for sequences."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from explorer.analysis.picture_questions import Filters, LensByPatch, grid_of_positions
from explorer.analysis.questions import Embeddings, FollowExample, Inside
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.patch_messages import draw_patch_messages
from explorer.drawing.patch_picture import PatchPicture, draw_patch_picture, token_name
from explorer.drawing.picture_wall import draw_wall
from explorer.figures import on_pictures
from explorer.figures.paragraph import set_words
from explorer.figures.picture_weights import (
    draw_filters,
    draw_likeness,
    filters_key,
    filters_title,
    likeness_of_one,
)
from explorer.screens.circuit_panes import patched_so_far
from explorer.screens.descriptions.instruments import (
    describe_likeness,
    describe_pictures,
    strongest,
)
from explorer.screens.illustration import Illustration
from explorer.screens.layer_panes import head_of, layer_of
from explorer.screens.map_panes import about_model
from explorer.screens.page import SMALL
from explorer.session.focus import Asker, NotShownError
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.spec.scene import Pane
from explorer.spec.views import SEQUENCE_PANES
from explorer.tasks.pictures.covering import as_pictures, covers_for

Draw = Callable[[Drawing, Rect], object]

_MOST_HEADS = 12
_MOST_STREAMS = 7
_LIKENESS = "Each small map compares one position's vector with all."


def _note(pane: Pane, picture: PatchPicture) -> str:
    """{row} is the marked token, {column} the pane's or else the strongest, {cell} its value."""
    shading, grid, note = picture.shading, picture.grid, pane.note
    if not (shading and grid):
        return note
    named = pane.column is not None and pane.column < shading.grid.length
    column = pane.column or 0 if named else next(iter(strongest(shading)), shading.grid.first)
    words = {
        "{row}": "the answer" if picture.marked is None else token_name(grid, picture.marked),
        "{column}": token_name(shading.grid, column),
        "{cell}": shading.written(float(shading.values[column])),
    }
    for placeholder, word in words.items():
        note = note.replace(placeholder, word)
    return note[:1].upper() + note[1:] if pane.note.startswith("{") else note


def _one(pane: Pane, about: Illustration, picture: PatchPicture) -> Illustration:
    draw, describe = partial(draw_patch_picture, picture), partial(describe_pictures, [picture])
    return replace(about, draw=draw, note=_note(pane, picture), describe=describe)


def _several(about: Illustration, pictures: Sequence[PatchPicture]) -> Illustration:
    """They share one scale."""
    draw = partial(draw_wall, pictures, scale=pictures[-1].shading)
    return replace(about, draw=draw, least_width=480, describe=partial(describe_pictures, pictures))


def _above_words(draw: Draw, words: str, drawing: Drawing, box: Rect) -> None:
    key = set_words(words, box.width, SMALL, lines=3, least=SMALL)
    before = len(drawing.marks)
    draw(drawing, box.adjusted(0, 0, 0, -key.height - 8))
    _, bottom = drawing.heights(before) or (0, box.top)
    key.draw(drawing, (box.left, bottom + 6), "muted", "centre")


def _influence_of(asker: Asker, frame: Frame, runs: ModelRuns) -> PatchPicture:
    """A large model's fills in while the class watches."""
    question = replace(frame.without_influence(runs), influence=True)
    asker.want(frame, runs, question, len(covers_for(as_pictures(frame.task))))
    if not (result := frame.so_far(runs, question)):
        raise NotShownError(frame.placeholder(runs, question))
    return on_pictures.influence_on_picture(frame.shown, result)


def influence(pane: Pane, asker: Asker) -> Illustration:
    """Of several models side by side, if the pane names them."""
    focused = [asker.focused(pane.but(model=name)) for name in pane.models or [pane.model]]
    pictures = [_influence_of(asker, frame, runs) for frame, runs in focused]
    if len(pictures) == 1:
        shown = _one(pane, about_model(*focused[0]), pictures[0])
    else:
        titled = [
            replace(picture, title=runs.model.name, colour=runs.model.colour)
            for picture, (_, runs) in zip(pictures, focused, strict=True)
        ]
        shown = _several(Illustration(), on_pictures.on_one_scale(titled))
    assert shown.draw
    key = on_pictures.about_influence(focused[0][0].shown)
    return replace(shown, draw=partial(_above_words, shown.draw, key))


def _attention(pane: Pane, asker: Asker) -> tuple[Illustration, PatchPicture]:
    frame, runs = asker.focused(pane)
    head, result = head_of(frame, runs), asker.ask(frame, runs, frame.without_influence(runs))
    picture = on_pictures.attention_on_picture(frame.shown, runs.model, result, head)
    return _one(pane, about_model(frame, runs, head), picture), picture


def attention(pane: Pane, asker: Asker) -> Illustration:
    return _attention(pane, asker)[0]


def messages(pane: Pane, asker: Asker) -> Illustration:
    shown, picture = _attention(pane, asker)
    return replace(shown, draw=partial(draw_patch_messages, picture))


def heads(pane: Pane, asker: Asker) -> Illustration:
    frame, runs = asker.focused(pane)
    model, layer = runs.model, head_of(frame, runs)[0]
    result = asker.ask(frame, runs, frame.without_influence(runs))
    own, pictures = [head for head in model.heads if head[0] == layer], []
    for head in own[:_MOST_HEADS]:
        picture = on_pictures.attention_on_picture(frame.shown, model, result, head)
        is_silenced = head in frame.full_intervention(runs).silenced
        title = f"Head {head[1] + model.first_number}" + (" (silenced)" if is_silenced else "")
        pictures.append(replace(picture, title=title, legend=False, lines=False))
    title = (
        model.name if len(model.attention_layers) == 1 else f"{model.name}: {model.label(layer)}"
    )
    if len(pictures) < len(own):
        title += f", {len(pictures)} of {len(own)} heads"
    return replace(
        Illustration(title=title, colour=model.colour, least_width=480),
        draw=partial(draw_wall, pictures, scale=on_pictures.scale_of_heads(pictures)),
        describe=partial(describe_pictures, pictures),
    )


def mixing(pane: Pane, asker: Asker) -> Illustration:
    frame, runs = asker.focused(pane)
    part = layer_of(frame, runs)
    tensors = asker.ask(frame, runs, Inside(frame.example, *part, frame.intervention(runs)))
    picture = on_pictures.mixing_on_picture(frame.shown, runs.model, part[0], tensors)
    head = part if part in runs.model.every_head else None
    return _one(pane, about_model(frame, runs, head), picture)


def field(pane: Pane, asker: Asker) -> Illustration:
    frame, runs = asker.focused(pane)
    if not frame.task.shape.grid:
        raise NotShownError("Only a task of pictures has this picture.")
    pictures = on_pictures.receptive_fields(frame.shown, runs.model)
    return _several(about_model(frame, runs), _spaced(pictures))


def _spaced(pictures: Sequence[PatchPicture]) -> Sequence[PatchPicture]:
    """Of too many layers, every so many, back from the last."""
    return pictures[:: -(1 + (len(pictures) - 1) // _MOST_STREAMS)][::-1]


def lens(pane: Pane, asker: Asker) -> Illustration:
    frame, runs = asker.focused(pane)
    example, answer, own = frame.example, frame.shown.answer_index, frame.intervention(runs)
    asker.want(frame, runs, by_patch := LensByPatch(example, answer, own), 2)
    flow = asker.ask(frame, runs, FollowExample(example, answer, (), own), 4)
    found = asker.ask(frame, runs, by_patch, 2)
    pictures = on_pictures.lens_on_picture(frame.shown, runs.model, flow, found)
    return _several(about_model(frame, runs), _spaced(pictures))


def patching(pane: Pane, asker: Asker) -> Illustration:
    frame, runs = asker.focused(pane)
    if not frame.second:
        raise NotShownError("There is no second picture to compare with.")
    found = patched_so_far(asker, frame, runs, frame.second.example)
    if not found.streams:
        raise NotShownError("Both pictures get the same logits, so there is nothing to trace.")
    pictures = on_pictures.patching_on_picture(frame.shown, runs.model, found)
    second = PatchPicture(frame.second.pixels, title="The second picture")
    return _several(about_model(frame, runs), [second, *_spaced(pictures)])


def filters(pane: Pane, asker: Asker) -> Illustration:
    frame, runs = asker.focused(pane)
    found = asker.ask(frame, runs, Filters())
    words = f"{filters_title(runs.model, found)}, {filters_key(found)}"
    draw = partial(_above_words, partial(draw_filters, found), words)
    return replace(about_model(frame, runs), draw=draw, describe=lambda: words)


def positions(pane: Pane, asker: Asker) -> Illustration:
    frame, runs = asker.focused(pane)
    if not runs.model.adds_positions:
        raise NotShownError(f"{runs.model.name} adds no vectors for its positions.")
    cosines = asker.ask(frame, runs, Embeddings(of_positions=True)).similarity
    grid = grid_of_positions(runs.model, frame.task.shape)
    if pane.token is not None and pane.token < grid.length:
        return _one(pane, about_model(frame, runs), likeness_of_one(cosines, grid, pane.token))
    return replace(
        about_model(frame, runs),
        draw=partial(_above_words, partial(draw_likeness, cosines, grid), _LIKENESS),
        describe=partial(describe_likeness, cosines, grid),
    )


def _of_sequences(pane: Pane, asker: Asker) -> Illustration:
    raise NotShownError("Only a task of sequences has this picture.")


KINDS: dict[str, Callable[[Pane, Asker], Illustration]] = {
    "influence": influence,
    "attention": attention,
    "messages": messages,
    "heads": heads,
    "mixing": mixing,
    "lens": lens,
    "patching": patching,
    "embeddings": filters,
    "positions": positions,
} | dict.fromkeys(SEQUENCE_PANES, _of_sequences)
