"""Thumbnails of what an import has read: a few pictures of each class."""

from collections.abc import Sequence

import numpy as np

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing, Photo, Spot
from explorer.drawing.patch_picture import PatchPicture, bitmap_of
from explorer.drawing.picture_wall import draw_wall
from explorer.drawing.text import width_of
from explorer.spec.patches import Pixels
from explorer.tasks.kinds.pictures import Pictures
from explorer.tasks.notes import counted
from widgets.kit import theme

_MOST_COLUMNS = 4


def draw_classes(task: Pictures, drawing: Drawing, box: Rect) -> None:
    """A line for each class, in as many columns as they need."""
    size, gap = theme.px(13), theme.px(4)
    most_lines = max(1, int(box.height // theme.px(40)))
    columns = min(_MOST_COLUMNS, -(-len(task.classes) // most_lines))
    is_cut = len(task.classes) > columns * most_lines
    classes = task.classes[: columns * most_lines - is_cut]
    lines = min(most_lines, -(-len(task.classes) // columns))
    pitch, across = min(box.height / lines, theme.px(84)), box.width / columns
    counts = np.bincount(task.labels)
    words = [*classes, counted(int(counts.max()), "picture")]
    margin = min(0.4 * across, max(width_of(each, size) for each in words) + size)

    def place(number: int) -> Rect:
        column, line = divmod(number, lines)
        return Rect(box.left + column * across, box.top + line * pitch, across - size, pitch - gap)

    for label, name in enumerate(classes):
        own, count = place(label), counted(int(counts[label]), "picture")
        room = margin - gap
        drawing.text(
            (own.left, own.centre_y - 0.6 * size), name, size, "text", bold=True, most=room
        )
        drawing.text((own.left, own.centre_y + 0.6 * size), count, size - 1, "muted", most=room)
        _draw_strip(task.pixels[task.labels == label], drawing, own.adjusted(margin, 0, 0, 0), gap)
        drawing.spots.append(Spot(own, f"{name}: {count}"))
    if is_cut:
        own, more = place(len(classes)), len(task.classes) - len(classes)
        drawing.text((own.left, own.centre_y), f"and {more:,} more classes", size, "muted")


def _draw_strip(pictures: Pixels, drawing: Drawing, box: Rect, gap: int) -> None:
    """As many as there is room for, from all over the class."""
    width = box.height * pictures.shape[2] / pictures.shape[1]
    count = max(1, min(len(pictures), int((box.width + gap) // (width + gap))))
    for number in range(count):
        own = Rect(box.left + number * (width + gap), box.top, width, box.height)
        picture = PatchPicture(pictures[number * len(pictures) // count])
        drawing.marks.append(Photo(own, bitmap_of(picture)))
        drawing.rectangle(own, None, "border", 0, 1)


def draw_samples(samples: Sequence[tuple[Pixels, str]], drawing: Drawing, box: Rect) -> None:
    """Those of one answer to a question, each with its label."""
    pictures = [PatchPicture(pixels, caption=label) for pixels, label in samples]
    draw_wall(pictures, drawing, box, group=3)
