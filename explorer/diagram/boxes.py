"""The boxes beneath the stream: one for each layer, and one where positions are added."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from explorer.analysis.frozen import joint_lock
from explorer.diagram.contents import Diagram
from explorer.diagram.cutting import draw_cutting
from explorer.diagram.layout import (
    HEAD_LABEL,
    PADDING,
    Column,
    Detail,
    Layout,
    panel_width,
    sign_width,
)
from explorer.diagram.padlock import draw_padlock
from explorer.diagram.panels import draw_panels, panel_title, rows_on_show
from explorer.diagram.pen import Pen
from explorer.diagram.target import Action, Target
from explorer.diagram.tuning import draw_gauge, draw_strip, folded_label, tuning_explained
from explorer.drawing import theme
from explorer.drawing.geometry import Point, Rect
from explorer.drawing.text import wrapped
from explorer.figures.maps import head_in_layer
from explorer.spec.explanation import NamedTensor
from explorer.spec.model import HeadName, Model

_NAMED_WIDTH = 13  # a folded layer that is narrower has no room for its name
_TITLE = 14  # the height of a picture's title
_TALLEST = 210  # picture
_LINKS: dict[Action, tuple[str, str]] = {
    "maths": ("Maths", "Its formula, with this example's numbers (Enter)"),
    "mixing": ("Weights", "What is fixed, beside what is computed"),
    "settings": ("Settings", "Show this layer in the panel"),
}


def draw_boxes(pen: Pen, diagram: Diagram, layout: Layout) -> None:
    has_blocks = _has_blocks(diagram.model)
    for column in layout.columns:
        if column.picture:
            draw_cutting(pen, diagram, column)
        elif column.box and not column.is_layer:
            _positions(pen, diagram, column, column.box)
        elif column.box:
            is_striped = _is_slim(column) or (has_blocks and column.detail == Detail.FOLDED)
            _layer(pen, diagram, column, column.box, is_striped=is_striped)
    for are_slim, run in groupby(layout.columns, _is_slim):
        if are_slim:
            _slim_layers(pen, diagram, {each.name: each.box for each in run if each.box})
    if has_blocks:
        _block_numbers(pen, diagram.model, layout)


def draw_drop_zone(pen: Pen, layout: Layout) -> None:
    answer = layout.answer
    zone = Rect.between(answer.left, answer.bottom + 12, answer.right, layout.band.bottom)
    pen.rectangle(zone, None, theme.colour("muted", 0.6), 8, dashed=True)
    pen.paragraph(zone.adjusted(8, 0, -8, 0), "Drop a layer here, or between two others", 11)


def draw_carried_layer(pen: Pen, layout: Layout, name: str, at: Point) -> None:
    """Its name above the mouse, and a bar in the gap that it would be dropped in."""
    x = layout.gap_at(at[0])[1]
    pen.line([(x, layout.band.top - 10), (x, layout.band.bottom + 4)], "weight", 4)
    card = Rect.around((at[0], at[1] - 16), pen.width_of(name, 12, bold=True) + 20, 24)
    pen.rectangle(card, "card", "weight", 6, 1.5)
    pen.text(card, name, 12, "text", bold=True)


def _has_blocks(model: Model) -> bool:
    """Whether its layers are counted in groups, each of which ends at a milestone."""
    return model.probed_streams != model.streams


def _block_numbers(pen: Pen, model: Model, layout: Layout) -> None:
    """A bracket under the layers of each block, numbered where there is room."""
    ends, free = [model.streams.index(name) for name in model.probed_streams], -99.0
    for number, (before, last) in enumerate(pairwise(ends), model.first_number):
        boxes = [column.box for column in layout.columns[before + 1 : last + 1] if column.box]
        left, right, y = boxes[0].left + 1, boxes[-1].right - 1, layout.band.bottom + 7
        pen.line([(left, y - 3), (left, y), (right, y), (right, y - 3)], "muted", 1)
        name = f"block {number}" if right - left > 40 else str(number)
        middle, half = (left + right) / 2, pen.width_of(name, 10) / 2
        if middle - half > free:
            free = middle + half + 3
            pen.text(Rect(middle - 30, y + 2, 60, 14), name, 10, "text")


def _is_slim(column: Column) -> bool:
    return bool(column.box and column.box.width < _NAMED_WIDTH)


def _slim_layers(pen: Pen, diagram: Diagram, boxes: dict[str, Rect]) -> None:
    """Neighbours share one label, and one padlock if they are frozen alike."""

    def spanned(names: list[str]) -> Rect:
        return boxes[names[0]].united(boxes[names[-1]])

    def how_frozen(name: str) -> tuple[bool, bool]:
        lock = joint_lock(diagram.locks, [name])
        return bool(lock), lock.is_whole

    if (whole := spanned(list(boxes))).width > 50:
        pen.pill(whole.centre, f"{len(boxes)} layers", "text")
        if joint_lock(diagram.locks, boxes).adapted:
            pen.pill((whole.centre_x, whole.centre_y + 16), "+ LoRA", "text")
    drawn = 0
    for (is_frozen, _), run in groupby(boxes, how_frozen):
        if is_frozen:
            names = list(run)
            box = spanned(names)
            y = box.top + 14 + 18 * (drawn % 4 if box.width < 18 else 0)  # clear of the last one
            pen.line([(box.left, y), (box.right, y)], "text", 1.2)
            pen.rectangle(Rect.around((box.centre_x, y), 15, 16), "card", "border", 4)
            draw_padlock(pen, (box.centre_x, y), joint_lock(diagram.locks, names))
            drawn += 1


def _positions(pen: Pen, diagram: Diagram, column: Column, box: Rect) -> None:
    pen.rectangle(box, "inset", "border", 8)
    tip = "Each token's vector, plus one for its position. Click to see them."
    pen.add_target(Target(box, column.name, "positions", tip))
    inner = draw_strip(pen, diagram, column.name, box).adjusted(PADDING, 4, -PADDING, -PADDING)
    for index, (name, title) in enumerate((("tokens", "tokens"), ("positions", "+ positions"))):
        top = inner.top + index * inner.height / 2
        pen.text(Rect(inner.left, top, inner.width, 17), title, 10, "stream", bold=True)
        cells = Rect(inner.left, top + 17, inner.width, inner.height / 2 - 19)
        picture = diagram.picture(column.name, NamedTensor(name, name), None, name)
        pen.cells(cells, picture)
        rows = range(len(diagram.row_names(column.name)))
        pen.add_target(Target(cells, column.name, picture=picture, rows=rows))


def _layer(pen: Pen, diagram: Diagram, column: Column, box: Rect, *, is_striped: bool) -> None:
    name = column.name
    layer, label = diagram.layers[name], diagram.model.label(name)
    sketch, is_selected = diagram.sketch(name), name == diagram.selected[0]
    edge = "bad" if name == diagram.faulty else "text" if is_selected else "border"
    fill = "chosen" if is_striped and layer.head_count else "inset"
    pen.rectangle(box, fill, edge, min(8, box.width / 3), 1.4 if is_selected else 1)
    facts = [*filter(None, [sketch.settings]), f"{diagram.parameters[name]:,} parameters"]
    tip = f"{label}: {', '.join(facts)}\n{type(layer).__doc__}\n{_hints(diagram, column)}"
    pen.add_target(Target(box, name, "select", tip.strip()))
    if column.detail != Detail.FOLDED:
        box = draw_strip(pen, diagram, name, box)
        _heading(pen, diagram, name, box, (" · ".join(facts), sketch.settings))
        _heads(pen, diagram, column, _foot(pen, diagram, column, box, sketch.note))
        return
    draw_gauge(pen, diagram, name, box)
    if not _is_slim(column):
        if lock := diagram.locks.get(name):
            draw_padlock(pen, (box.centre_x, box.top + 14), lock, part=name, action="select")
            box = box.adjusted(0, 22, 0, 0)
        pen.text(box, folded_label(diagram, name), 11, "text", turned=True)


def _hints(diagram: Diagram, column: Column) -> str:
    hints = ""
    if tuning := tuning_explained(diagram, column.name):
        hints += f"{tuning}\n"
    if column.detail != Detail.FULL:
        hints += "Click to open it. "
    if diagram.editable:
        hints += "Drag to move it."
    return hints


def _heading(pen: Pen, diagram: Diagram, name: str, box: Rect, details: Sequence[str]) -> None:
    """The layer's name, and the first of the details that fits beside it."""
    label = diagram.model.label(name)
    line = Rect(box.left + PADDING, box.top + 4, box.width - 2 * PADDING, 18)
    if diagram.editable:
        line = _edit_buttons(pen, diagram, name, box, line)
    if lock := diagram.locks.get(name):
        draw_padlock(pen, (line.left + 4.5, line.centre_y - 0.5), lock, part=name, action="select")
        line = line.adjusted(13, 0, 0, 0)
    if pen.width_of(label, 12, bold=True) > line.width:
        label = diagram.model.label(name, short=True)
    pen.text(line, label, 12, "text", "left", bold=True)
    line = line.adjusted(pen.width_of(label, 12, bold=True) + 8, 1, 0, 0)
    if fitting := [text for text in details if pen.width_of(text, 10) <= line.width]:
        pen.text(line, fitting[0], 10, align="left")


def _edit_buttons(pen: Pen, diagram: Diagram, name: str, box: Rect, line: Rect) -> Rect:
    """A cross, and two sheets if they leave room for the name. Returns the rest of the line."""
    label, corner = diagram.model.label(name), Rect(box.right - 22, box.top + 3, 20, 20)
    x, y = corner.centre
    for way in (-3.5, 3.5):
        pen.line([(x - 3.5, y - way), (x + 3.5, y + way)], "muted", 1.2)
    pen.add_target(Target(corner, name, "remove", f"Remove {label} (Delete)"))
    needed = pen.width_of(diagram.model.label(name, short=True), 12, bold=True)
    if needed + (13 if diagram.locks.get(name) else 0) > line.width - 32:
        return line.adjusted(0, 0, -14, 0)
    beside = Rect(corner.left - 18, corner.top, 18, corner.height)
    for shift in (-1.3, 1.3):
        sheet = Rect.around((beside.centre_x + shift, y + shift), 7, 7)
        pen.rectangle(sheet, "inset", "muted", 1.5, 1.1)
    tip = f"Duplicate {label}, or its block"
    pen.add_target(Target(beside, name, "duplicate", tip))
    return line.adjusted(0, 0, -32, 0)


def _foot(pen: Pen, diagram: Diagram, column: Column, box: Rect, note: str) -> Rect:
    """The links, the count of heads and the note. Returns the room that is left for pictures."""
    line = Rect(box.left + PADDING, box.bottom - 19, box.width - 2 * PADDING, 16)
    heads, bottom = diagram.layers[column.name].head_count, box.bottom - PADDING
    if diagram.has_controls and column.detail == Detail.FULL:
        bottom = line.top - 2
        _links(pen, diagram, column, line)
    if len(column.heads) < heads:
        bottom = line.top - 2
        _more_heads(pen, diagram, column, line)
    if column.detail == Detail.FULL and not heads:
        height = 13 * len(wrapped(note, 10 * pen.scale, line.width * pen.scale))
        bottom -= height + 3
        pen.paragraph(Rect(line.left, bottom + 3, line.width, height + 2), note, 10)
    return Rect.between(line.left, box.top + 24, line.right, bottom)


def _more_heads(pen: Pen, diagram: Diagram, column: Column, line: Rect) -> None:
    heads = diagram.layers[column.name].head_count
    text, colour = f"{len(column.heads)} of {heads} heads", "muted"
    if diagram.has_controls:
        text, colour = f"{text} ›", "weight"
    box = line._replace(width=pen.width_of(text, 10) + 2)
    pen.text(box, text, 10, colour, "left")
    tip, following = "Show the next heads", column.heads.stop % heads
    pen.add_target(Target(box, column.name, "heads", tip, head=following))


def _links(pen: Pen, diagram: Diagram, column: Column, line: Rect) -> None:
    """A layer without stages has its formula and its weights on one page."""
    right, has_stages = line.right, bool(diagram.layers[column.name].stages)
    offered = {"maths": True, "mixing": has_stages, "settings": diagram.editable}
    for action, (text, tip) in reversed(_LINKS.items()):
        if offered[action]:
            width = pen.width_of(f"{text} ›", 10) + 2
            box = Rect(right - width, line.top, width, line.height)
            pen.text(box, f"{text} ›", 10, "weight", "right")
            pen.add_target(Target(box, column.name, action, tip))
            right = box.left - 8


def _heads(pen: Pen, diagram: Diagram, column: Column, area: Rect) -> None:
    """A row of pictures for each head, or one row if the layer has none, under their titles."""
    heads: list[int | None] = [*column.heads] or [None]
    area = area.adjusted(HEAD_LABEL if column.heads else 0, _TITLE, 0, 0)
    pitch = min((area.height + 5) / len(heads), _TALLEST + 8)
    height = min(pitch - 5, _TALLEST)
    gaps = [0, *map(sign_width, column.panels[1:])]
    stretch = area.width / (sum(map(panel_width, column.panels)) + sum(gaps))
    rows = rows_on_show(diagram, column.name, column.panels, height)
    x, slots = area.left, []
    for panel, gap in zip(column.panels, gaps, strict=True):
        slot = Rect(x + gap * stretch, area.top, panel_width(panel) * stretch, height)
        above = Rect(slot.left - 5, slot.top - _TITLE - 1, slot.width + 10, _TITLE)
        title = panel_title(diagram, column.name, panel, rows)
        pen.text(above, title, 10, panel.tensor.colour, bold=True)
        slots.append((panel, slot))
        x = slot.right
    for line, head in enumerate(heads):
        if head is not None:
            beside = Rect(area.left - HEAD_LABEL - 3, area.top + line * pitch, HEAD_LABEL, height)
            _head_label(pen, diagram, (column.name, head), beside)
        own = [(panel, slot.translated(0, line * pitch)) for panel, slot in slots]
        draw_panels(pen, diagram, column.name, head, own, rows)


def _head_label(pen: Pen, diagram: Diagram, head: HeadName, box: Rect) -> None:
    if head in diagram.silenced:
        pen.text(box, "silenced", 10, "bad", turned=True)
    else:
        colour = "text" if head == diagram.selected else "muted"
        pen.text(box, head_in_layer(diagram.model, head), 10, colour, turned=True)
