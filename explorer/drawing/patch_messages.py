"""Attention on a picture as messages: a line from each patch, as thick as its weight."""

from dataclasses import replace

import numpy as np

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.patch_picture import PatchPicture, draw_patch_picture
from explorer.drawing.text import LINE, width_of
from explorer.drawing.theme import INK, Colour

_MOST_LINES, _MOST_WRITTEN = 16, 4
_FAINTEST = 0.1  # of the largest weight
_ORANGE = Colour(255, 170, 40)


def draw_patch_messages(picture: PatchPicture, drawing: Drawing, box: Rect) -> Rect:
    """They lead to its marked token. Only the largest of its shading's weights are drawn."""
    assert picture.shading
    assert picture.marked is not None
    shading, first_spot = picture.shading, len(drawing.spots)
    plain = replace(shading, most=np.inf)  # a grey picture, whose spots still say the weights
    place = draw_patch_picture(replace(picture, shading=plain, legend=False), drawing, box)
    boxes = [spot.box for spot in drawing.spots[first_spot:]]
    if shading.grid.class_token:  # lines end at its upper edge, and leave its words free
        boxes[0] = boxes[0]._replace(height=0)
    weights = np.nan_to_num(shading.values)
    heaviest = np.argsort(-weights, kind="stable")[:_MOST_LINES].tolist()
    heaviest = [key for key in heaviest if weights[key] > _FAINTEST * weights.max()]
    for key in reversed(heaviest):
        share = float(weights[key])
        width = place.width / 400 * (1 + 14 * share**0.5 * share / float(weights.max()))
        if key != picture.marked:
            ends = [boxes[key].centre, boxes[picture.marked].centre]
            drawing.line(ends, _ORANGE._replace(alpha=0.8), width)
        drawing.dot(boxes[key].centre, 1.5 + 0.7 * width, _ORANGE)
    size, taken = drawing.style.small, list[Rect]()
    for key in heaviest[:_MOST_WRITTEN]:
        words = shading.written(float(weights[key]))
        label = Rect.around(boxes[key].centre, width_of(words, size, bold=True) + 8, LINE * size)
        if key >= shading.grid.first and not any(map(label.intersects, taken)):
            drawing.rectangle(label, _ORANGE, None, 4)
            drawing.text(label.centre, words, size, INK, "centre", bold=True)
            taken.append(label)
    return place
