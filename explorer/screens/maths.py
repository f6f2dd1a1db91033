"""One stage of a head's arithmetic: its formula, its tables, and one sum worked out."""

from dataclasses import replace

from explorer.drawing.formula import SIZE, typeset
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.picture import Picture
from explorer.drawing.text import widest
from explorer.figures.layers import numbers_picture
from explorer.figures.paragraph import set_words
from explorer.screens.maps import draw_maps
from explorer.screens.page import SMALL, is_upright
from explorer.spec.explanation import Stage

_TYPE = 30
_GAP = 22
_MOST_WRITTEN = 8  # columns; wider tables are shown by their shades alone


def draw_stage(stage: Stage, drawing: Drawing, box: Rect) -> None:
    formula = typeset(stage.latex)
    scale = min(_TYPE / SIZE, box.width / formula.width)
    width, height = formula.width * scale, formula.height * scale
    words = "" if stage.essentials else stage.text  # it speaks of all the tables
    beside = box.width - width - 40
    if beside > 0.5 * box.width and words and not is_upright(box):
        worked = set_words(words, beside, 22, lines=3, least=SMALL)
        left, top = box.left, box.top + max(0, worked.height - height) / 2
        worked.draw(drawing, (box.right - beside, box.top + max(0, height - worked.height) / 2))
        used = max(height, worked.height)
    else:
        worked, left, top = (
            set_words(words, box.width, 22, lines=8 if is_upright(box) else 4),
            box.centre_x - width / 2,
            box.top,
        )
        used = worked.draw(drawing, (box.left, top + height + 4), align="centre") - top
    formula.draw(drawing, (left, top), scale)

    pictures = list(map(numbers_picture, stage.essentials or stage.numbers))
    if is_upright(box):
        _draw_stacked(pictures, drawing, box.adjusted(0, used + 12, 0, 0))
        return
    for index in range(len(pictures) - 1, 0, -1):
        if pictures[index].rows == pictures[index - 1].rows:  # named once, at the left
            pictures[index] = replace(pictures[index], rows=())
    wanted = [
        max(
            60 * (each.values.shape[1] if each.values.shape[1] <= _MOST_WRITTEN else 5)
            + widest(each.rows, 22)
            + (80 if each.chips else 0),
            widest([each.title], SMALL, bold=True),
        )
        for each in pictures
    ]
    unit = min(2.2, (box.width - _GAP * (len(pictures) - 1)) / sum(wanted))
    left = box.centre_x - (unit * sum(wanted) + _GAP * (len(pictures) - 1)) / 2
    placed = []
    for picture, share in zip(pictures, wanted, strict=True):
        placed.append(
            (picture, Rect(left, box.top + used + 12, unit * share, box.height - used - 12))
        )
        left += unit * share + _GAP
    draw_maps(drawing, placed)


def _draw_stacked(pictures: list[Picture], drawing: Drawing, box: Rect) -> None:
    wanted = [56 + 36 * min(12, len(picture.values)) for picture in pictures]  # title and rows
    scale, top = min(1, box.height / sum(wanted)), box.top
    for picture, height in zip(pictures, wanted, strict=True):
        draw_maps(drawing, [(picture, Rect(box.left, top, box.width, scale * height - 12))])
        top += scale * height
