"""Draws a diagram with as much detail as the size of its type allows."""

from explorer.diagram.answer import draw_answer
from explorer.diagram.boxes import draw_boxes, draw_drop_zone
from explorer.diagram.close_up import draw_close_up
from explorer.diagram.contents import Diagram
from explorer.diagram.gradient import draw_gradient
from explorer.diagram.layout import Layout, fit
from explorer.diagram.pen import Pen
from explorer.diagram.start import start_explained, start_in_words
from explorer.diagram.stream import draw_stream_maps, draw_wiring
from explorer.diagram.target import Target
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing, Spot


def draw_diagram(
    diagram: Diagram, drawing: Drawing, box: Rect, layout: Layout | None = None
) -> list[Target]:
    """In small type, the whole network. In a slide's type, a close-up of the selected layer.

    A `layout` that is given is scaled to the box, which is how the Network view zooms.
    """
    pen = Pen(drawing)
    if pen.for_class:
        draw_close_up(pen, diagram, box)
    else:
        layout = layout or fit(
            diagram.model, diagram.shape, box.width, box.height, diagram.selected
        )
        pen = pen_for(drawing, layout, box)
        _draw_whole(pen, diagram, layout)
    told = (target for target in reversed(pen.targets) if target.tip and not target.has_map)
    drawing.spots += [Spot(target.box, target.tip) for target in told]
    return pen.targets


def pen_for(drawing: Drawing, layout: Layout, box: Rect) -> Pen:
    """With which the layout fills the box's width, and is centred from top to bottom."""
    scale = box.width / layout.width
    return Pen(drawing, scale, (box.left, box.centre_y - scale * layout.height / 2))


def _draw_whole(pen: Pen, diagram: Diagram, layout: Layout) -> None:
    if start := start_in_words(diagram.model):
        line = Rect(8, 4, min(layout.width - 16, pen.width_of(start, 11, bold=True)), 16)
        pen.text(line, start, 11, "muted", "left", bold=True)
        pen.add_target(Target(line, tip=start_explained(diagram.model)))
    for draw in (draw_wiring, draw_boxes, draw_stream_maps, draw_gradient):
        draw(pen, diagram, layout)
    draw_answer(pen, diagram, layout.answer)
    if diagram.editable:
        draw_drop_zone(pen, layout)
