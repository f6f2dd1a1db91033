"""Where one token looks: a line from each token, as thick as the weight that it gets."""

import numpy as np

from explorer.drawing import theme
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import HIGHLIGHT, Drawing, Spot
from explorer.drawing.picture import Picture
from explorer.drawing.text import widest, width_of
from explorer.drawing.theme import answer_colours
from explorer.screens.page import LEAST


def draw_messages(picture: Picture, drawing: Drawing, box: Rect) -> None:
    """Of the picture's highlighted row. Where not all tokens have room, the heaviest are drawn."""
    row = picture.row or 0
    weights = picture.values[row]
    needed = min(8, widest([*picture.columns, "100%"], 1, bold=True)) + 0.15
    kept = np.sort(np.argsort(-np.nan_to_num(weights))[: max(1, int(box.width / (needed * LEAST)))])
    pitch = min(170, box.width / len(kept))
    size = max(LEAST, int(min(38, pitch / needed, box.height / 8.5)))
    left, top = box.centre_x - pitch * len(kept) / 2, box.top + 1.4 * size
    asker_width = width_of(picture.rows[row], size, bold=True) + size
    asker = Rect.around((box.centre_x, box.bottom - 0.85 * size), asker_width, 1.7 * size)
    for place, index in enumerate(kept.tolist()):
        weight, name = float(weights[index]), picture.columns[index]
        token = Rect(left + place * pitch + 2, top, pitch - 4, 1.6 * size)
        x, masked = token.centre_x, np.isnan(weight)
        if not masked:
            t = np.linspace(0, 1, 24)
            xs = x + (asker.centre_x - x) * t**2 * (3 - 2 * t)
            ys = token.bottom + (asker.top - token.bottom) * t
            line = list(zip(xs.tolist(), ys.tolist(), strict=True))
            drawing.line(
                line, theme.colour("weight", round(0.3 + 0.7 * weight, 2)), 1 + 22 * weight
            )
        drawing.rectangle(token, "inset", "border", 7, 1)  # opaque, to cover the line's end
        if is_marked := index == picture.column:
            drawing.rectangle(token, theme.colour(HIGHLIGHT, 0.15), "border", 7, 1)
        ink = "muted" if masked else HIGHLIGHT if is_marked else "text"
        drawing.text((x, token.centre_y), name, size, ink, "centre", bold=is_marked, most=pitch - 4)
        share = "–" if masked else f"{weight:.0%}"
        drawing.text((x, top - 0.7 * size), share, size, "weight", "centre", bold=weight >= 0.3)
        drawing.spots.append(Spot(token, "masked" if masked else f"weight {weight:.3f}"))
    y = asker.centre_y
    drawing.rectangle(asker, "card", HIGHLIGHT, 7, 3)
    drawing.text((asker.centre_x, y), picture.rows[row], size, HIGHLIGHT, "centre", bold=True)
    said, room = "weights of", asker.left - box.left - 14
    if len(kept) < len(weights):
        drawing.abridged, said = True, f"the {len(kept)} largest weights of"
    drawing.text((asker.left - 14, y), said, min(size, 24), "muted", "right", most=room)
    if picture.chips and (chip := picture.chips[row]) and chip.right is not None:
        at, ink = (asker.right + 14, y), answer_colours(chip.right)[0]
        end = drawing.text(
            at, f"answers {chip.text}", min(size, 30), ink, bold=True, most=room - 36
        )
        drawing.verdict((end.right + 20, y), 18, right=chip.right)
