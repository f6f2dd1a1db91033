"""Whatever a layer says about itself, as pictures. Nothing here knows any kind of layer."""

from collections.abc import Sequence

from explorer.analysis.history import Floats
from explorer.spec.explanation import NamedTensor, Numbers
from widgets.charts.picture import Chip, Picture, written

_MOST_WRITTEN = 600  # cells; larger pictures have no room for numbers


def tensor_picture(about: NamedTensor, values: Floats, tokens: Sequence[str]) -> Picture:
    """Of one head, if it has heads. Its axes decide how it is laid out."""
    rows, columns = about.axes[-2:]
    if "unit" not in (rows, columns):
        to, source = ([str(position) for position in range(count)] for count in values.shape)
        titles = "to position", "from position"
        return Picture(
            values,
            to,
            source,
            *titles,
            quantity=about.title,
            scale=about.scale,
            colour=about.colour,
            legend=True,
        )
    if rows == "unit":  # a matrix, upright as in x W
        return Picture(
            values.T, title=about.title, scale=about.scale, colour=about.colour, stretch=True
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
        scale=numbers.scale,
        colour=numbers.colour,
        chips=chips,
        row=numbers.marked,
        texts=written(numbers.values) if numbers.values.size <= _MOST_WRITTEN else None,
        stretch=True,
        tallest=90,
    )
