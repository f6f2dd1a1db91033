"""Whatever a layer says about itself, as pictures. Nothing here knows any kind of layer."""

from collections.abc import Sequence
from dataclasses import replace

from explorer.analysis.history import Floats
from explorer.analysis.questions import ExampleResult
from explorer.drawing.picture import Chip, Picture, usual_size, written
from explorer.session.frame import Frame
from explorer.session.model_runs import ModelRuns
from explorer.session.selection import Selection
from explorer.spec import limits
from explorer.spec.explanation import NamedTensor, Numbers, Trace
from explorer.spec.model import HeadName, Model

_MOST_WRITTEN = 600  # cells; larger pictures have no room for numbers


def own_map(model: Model, selection: Selection) -> tuple[HeadName, NamedTensor] | None:
    """In a model without attention: a map from token to token that some layer computes."""
    chosen = selection.part_of(model)
    if not chosen[0] or model.attention_layers:
        return None
    for part in [chosen, *((name, 0) for name in model.named_layers)]:
        computed = model.named_layers[part[0]].explanation().computed
        maps = [each for each in computed if each.axes[-2:] == ("query", "key")]
        if maps:
            return part, maps[-1]
    return None


def tensor_picture(about: NamedTensor, values: Floats, tokens: Sequence[str]) -> Picture:
    """Of one head, if it has heads. Its axes decide how it is laid out."""
    rows, columns = about.axes[-2:]
    if "unit" not in (rows, columns):
        to, source = ([str(position) for position in range(count)] for count in values.shape)
        if rows == "query":  # these weights belong to the tokens, and not to their places
            to = source = list(tokens)
        titles = ("this token…", "…reads") if rows == "query" else ("to position", "from position")
        return Picture(
            values,
            to,
            source,
            *titles,
            title=about.title if rows == "query" else "",
            quantity=about.title,
            scale=about.scale,
            colour=about.colour,
            legend=True,
        )
    if rows == "unit":  # a matrix, upright as in x W
        return Picture(
            values.T,
            title=about.title,
            scale=about.scale,
            colour=about.colour,
            stretch=True,
            texts=written(values.T) if min(values.shape) == 1 else None,
        )
    return Picture(
        values.T,
        columns=tokens,
        row_title="unit",
        title=about.title,
        scale=about.scale,
        colour=about.colour,
        legend=True,
        stretch=True,
    )


def with_usual_shades(picture: Picture, model: Model) -> Picture:
    """A wide model has a few huge numbers, which would leave the rest of its tables blank."""
    is_table = picture.scale == "signed" and min(picture.values.shape) > 1 and not picture.most
    is_wide = is_table and model.width > limits.DRAWN_UNITS
    return replace(picture, most=usual_size(picture.values)) if is_wide else picture


def numbers_picture(numbers: Numbers) -> Picture:
    chips: list[Chip | None] = []
    if numbers.answer:
        chosen, right = numbers.answer
        chips = [
            Chip(name, right) if row == chosen else None for row, name in enumerate(numbers.rows)
        ]
    return Picture(
        numbers.values,
        numbers.rows,
        title=numbers.title,
        quantity="weight" if "weight" in numbers.title.lower() else "number",
        scale=numbers.scale,
        most=numbers.most,
        colour=numbers.colour,
        chips=chips,
        row=numbers.marked,
        texts=written(numbers.values) if numbers.values.size <= _MOST_WRITTEN else None,
        stretch=True,
        tallest=90,
    )


def trace_of(
    frame: Frame, runs: ModelRuns, layer: str, tensors: dict[str, Floats], result: ExampleResult
) -> Trace:
    model, shown = runs.model, frame.shown
    (queries, keys), grid = (
        shown.axes(model, result, layer),
        model.grid_before(layer, shown.task.shape),
    )
    query = shown.place_in(grid) if grid else shown.query_row(layer)
    return Trace(
        tensors=tensors,
        queries=queries,
        keys=keys,
        query=query,
        temperature=frame.temperature(runs, layer),
        normalised=model.norm == "before",
        residual=model.residual,
        position=model.position,
        classes=shown.task.classes,
        answer=shown.answer_at(model, layer, query),
        target=shown.target,
    )
