"""Things in colour, drawn from a few shapes, for a model that was trained on photos."""

import math
from collections.abc import Callable

from PIL import Image
from PIL.ImageDraw import Draw, ImageDraw

_SIDE = 672  # three times the usual size, so that shrinking smooths the edges
_WALL, _INK = "#ece7df", "#22252b"
_MIDDLE = _SIDE // 2


def _on_circle(radius: float, turns: float) -> tuple[float, float]:
    """Round the middle of the picture, clockwise from the top."""
    return _MIDDLE + radius * math.sin(math.tau * turns), _MIDDLE - radius * math.cos(
        math.tau * turns
    )


def _mug(pen: ImageDraw) -> None:
    pen.ellipse((380, 250, 570, 470), outline="#c0392b", width=36)
    pen.rounded_rectangle((170, 190, 450, 550), 36, "#c0392b", corners=(False, False, True, True))
    pen.ellipse((170, 150, 450, 230), "#4a2a18", "#e9867b", 12)


def _clock(pen: ImageDraw) -> None:
    pen.circle((_MIDDLE, _MIDDLE), 230, "white", _INK, 22)
    for hour in range(12):
        pen.line([_on_circle(165, hour / 12), _on_circle(198, hour / 12)], _INK, 10)
    for length, turns, width in ((110, 10.2 / 12, 16), (160, 2 / 12, 11)):
        pen.line([(_MIDDLE, _MIDDLE), _on_circle(length, turns)], _INK, width)
    pen.circle((_MIDDLE, _MIDDLE), 14, _INK)


def _traffic_light(pen: ImageDraw) -> None:
    pen.rectangle((0, 0, _SIDE, _SIDE), "#a9d2f0")
    pen.rectangle((318, 500, 354, _SIDE), "#6b7078")
    pen.rounded_rectangle((250, 70, 422, 510), 30, _INK)
    for y, colour in ((150, "#f03a2e"), (290, "#f7b92b"), (430, "#2fc45a")):
        pen.circle((_MIDDLE, y), 56, colour)


def _envelope(pen: ImageDraw) -> None:
    pen.rectangle((0, 0, _SIDE, _SIDE), "#5b7f95")
    pen.rectangle((100, 180, 572, 492), "#fbf6e9", "#9a9282", 5)
    pen.line([(100, 492), (280, 330)], "#9a9282", 5)
    pen.line([(572, 492), (392, 330)], "#9a9282", 5)
    pen.polygon([(100, 180), (_MIDDLE, 380), (572, 180)], "#f0e8d4", "#9a9282", 5)


def _umbrella(pen: ImageDraw) -> None:
    pen.line([(_MIDDLE, 80), (_MIDDLE, 540)], _INK, 14)
    pen.arc((253, 490, 344, 590), 0, 180, _INK, 14)
    for half, colour in ((240, "#2f6fc4"), (160, "#f7c52b"), (60, "#2f6fc4")):
        pen.pieslice((_MIDDLE - half, 110, _MIDDLE + half, 550), 180, 360, colour)
    for left, right in ((96, 176), (176, 276), (276, 396), (396, 496), (496, 576)):
        pen.pieslice((left, 305, right, 357), 180, 360, _WALL)
    pen.line([(_MIDDLE, 305), (_MIDDLE, 340)], _INK, 14)


def _candle(pen: ImageDraw) -> None:
    pen.rectangle((0, 0, _SIDE, _SIDE), "#1b1720")
    pen.rounded_rectangle((276, 290, 396, 610), 12, "#f3e2c0")
    pen.line([(_MIDDLE, 250), (_MIDDLE, 296)], "#55504a", 7)
    for half, top, colour in ((36, 100, "#f7992b"), (20, 160, "#fff2b0")):
        pen.ellipse((_MIDDLE - half, 225 - half, _MIDDLE + half, 232 + half), colour)
        pen.polygon([(_MIDDLE - half, 222), (_MIDDLE, top), (_MIDDLE + half, 222)], colour)


SKETCHES: dict[str, Callable[[ImageDraw], None]] = {
    "mug": _mug,
    "clock": _clock,
    "traffic light": _traffic_light,
    "envelope": _envelope,
    "umbrella": _umbrella,
    "candle": _candle,
}


def sketch(name: str) -> Image.Image:
    image = Image.new("RGB", (_SIDE, _SIDE), _WALL)
    SKETCHES[name](Draw(image))
    return image
