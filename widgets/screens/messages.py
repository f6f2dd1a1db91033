"""Where one token looks: a line from each token, as thick as the weight that it gets."""

import numpy as np
from PySide6.QtCore import QRectF

from widgets.charts.picture import Picture
from widgets.kit import theme
from widgets.screens.drawing import HIGHLIGHT, LEAST, Drawing, Spot, tone_of, widest, width_of


def draw_messages(picture: Picture, drawing: Drawing, box: QRectF) -> None:
    """Of the picture's highlighted row. Where not all tokens have room, the heaviest are drawn."""
    row = picture.row or 0
    weights = picture.values[row]
    needed = min(8, widest([*picture.columns, "100%"], 1, bold=True)) + 0.15
    kept = np.sort(
        np.argsort(-np.nan_to_num(weights))[: max(1, int(box.width() / (needed * LEAST)))]
    )
    pitch = min(170, box.width() / len(kept))
    size = max(LEAST, int(min(38, pitch / needed, box.height() / 8.5)))
    left, top = box.center().x() - pitch * len(kept) / 2, box.top() + 1.4 * size
    asker = QRectF(
        0,
        box.bottom() - 1.7 * size,
        width_of(picture.rows[row], size, bold=True) + size,
        1.7 * size,
    )
    asker.moveLeft(box.center().x() - asker.width() / 2)
    for place, index in enumerate(kept.tolist()):
        weight, name = float(weights[index]), picture.columns[index]
        token = QRectF(left + place * pitch + 2, top, pitch - 4, 1.6 * size)
        x, masked = token.center().x(), np.isnan(weight)
        if not masked:
            t = np.linspace(0, 1, 24)
            xs = x + (asker.center().x() - x) * t**2 * (3 - 2 * t)
            ys = token.bottom() + (asker.top() - token.bottom()) * t
            line = list(zip(xs.tolist(), ys.tolist(), strict=True))
            drawing.line(
                line, theme.colour("weight", round(0.3 + 0.7 * weight, 2)), 1 + 22 * weight
            )
        drawing.rectangle(token, "inset", "border", 7, 1)  # opaque, to cover the line's end
        if is_marked := index == picture.column:
            drawing.rectangle(token, theme.colour(HIGHLIGHT, 0.15), "border", 7, 1)
        ink = "muted" if masked else HIGHLIGHT if is_marked else "text"
        drawing.text(
            (x, token.center().y()), name, size, ink, "centre", bold=is_marked, most=pitch - 4
        )
        share = "–" if masked else f"{weight:.0%}"
        drawing.text((x, top - 0.7 * size), share, size, "weight", "centre", bold=weight >= 0.3)
        drawing.spots.append(Spot(token, "masked" if masked else f"weight {weight:.3f}"))
    y = asker.center().y()
    drawing.rectangle(asker, "card", HIGHLIGHT, 7, 3)
    drawing.text((asker.center().x(), y), picture.rows[row], size, HIGHLIGHT, "centre", bold=True)
    said, room = "weights of", asker.left() - box.left() - 14
    if len(kept) < len(weights):
        drawing.abridged, said = True, f"the {len(kept)} largest weights of"
    drawing.text((asker.left() - 14, y), said, min(size, 24), "muted", "right", most=room)
    if picture.chips and (chip := picture.chips[row]) and chip.right is not None:
        at, ink = (asker.right() + 14, y), tone_of(chip.right)[0]
        end = drawing.text(
            at, f"answers {chip.text}", min(size, 30), ink, bold=True, most=room - 36
        )
        drawing.verdict((end.right() + 20, y), 18, right=chip.right)
