"""The close-up of a picture's embedding: from the picture to the stream, in a slide's type."""

from dataclasses import replace

from explorer.diagram import cutting
from explorer.diagram.contents import STREAM, Diagram
from explorer.diagram.on_picture import add_picture
from explorer.diagram.pen import Pen
from explorer.diagram.target import Target
from explorer.drawing.geometry import Rect
from explorer.figures.paragraph import set_words
from explorer.spec.patches import PatchGrid

_SCALE = 2  # of lines and arrows


def stages_in_words(diagram: Diagram, grid: PatchGrid) -> dict[str, str]:
    """Each stage's title, with what it holds."""
    projected = f"projected to {diagram.model.width} numbers"
    if diagram.model.adds_positions:
        projected += ", plus positions"
    return {
        "picture": cutting.size_in_words(grid),
        "cut up": cutting.patches_in_words(grid),
        "flattened": f"a row of {cutting.numbers_in_words(grid.numbers)} for each patch",
        "the stream": projected,
    }


def draw_open_embedding(pen: Pen, diagram: Diagram, grid: PatchGrid, box: Rect) -> None:
    """With a pen of scale 1."""
    least, stages = pen.drawing.least_size, stages_in_words(diagram, grid)
    size, gap = (22, 48) if box.width > 1000 else (least + 2, 28)
    width = (box.width - gap * (len(stages) - 1) - 16) / len(stages)
    lefts = [box.left + 8 + index * (width + gap) for index in range(len(stages))]
    heights = []
    for (title, gloss), left in zip(stages.items(), lefts, strict=True):
        heading = set_words(title, width + 16, size + 2, lines=1, bold=True)
        words = set_words(gloss, width + 16, size - 2, lines=5)
        heading.draw(pen.drawing, (left - 8, box.top), "stream", "centre")
        words.draw(pen.drawing, (left - 8, box.top + heading.height), "muted", "centre")
        heights.append(heading.height + words.height)
    top = box.top + max(heights) + 8
    whole, apart, flat, stream = (
        Rect(left / _SCALE, top / _SCALE, width / _SCALE, max(1, box.bottom - top) / _SCALE)
        for left in lefts
    )
    pen = replace(pen, scale=_SCALE)
    for_class_token = (size + 14) / _SCALE if grid.class_token else 0
    whole, apart = (each.adjusted(0, 0, 0, -for_class_token) for each in (whole, apart))
    picture = replace(cutting.whole_picture(diagram), lines=False)
    place = add_picture(pen, picture, whole, Target(whole, "embedding"))
    patches = cutting.draw_patches(pen, diagram, grid, apart)
    if grid.class_token:
        label = Rect(apart.left, patches.bottom + 3, apart.width, for_class_token - 3)
        cutting.draw_class_token(pen, diagram, label, (size - 2) / _SCALE)
    cutting.draw_flattened(pen, diagram, grid, flat)
    cutting.draw_way_to_row(pen, diagram, grid, patches, flat)
    rows = diagram.picture("embedding", STREAM, None, "the stream after it")
    pen.cells(stream, rows)
    pen.add_target(Target(stream, "embedding", picture=rows, rows=range(grid.length)))
    for before, after in ((place, patches), (flat, stream)):
        x, y = (before.right + after.left) / 2, before.centre_y
        pen.arrow([(x - 5, y), (x + 5, y)], "text", 1.1)
