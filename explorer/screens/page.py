"""The page that a screen is laid out on. It is 720 units high, however many pixels that is."""

from explorer.drawing.geometry import Rect
from explorer.drawing.style import SLIDE_LEAST

HEIGHT, LEAST_WIDTH = 720, 960
LEAST = SLIDE_LEAST  # the smallest type: 2.2% of the height
SMALL = 18


def is_upright(box: Rect) -> bool:
    """As on a phone, where the parts of a picture stand under each other."""
    return box.height > 1.4 * box.width


def scale_for(width: float, height: float) -> float:
    """Pixels for each unit. A screen narrower than 4:3 gets more units of height instead."""
    return max(0.05, min(height / HEIGHT, width / LEAST_WIDTH))
