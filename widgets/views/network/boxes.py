"""The boxes beneath the stream: one for each layer, and one where positions are added."""

from collections.abc import Sequence
from itertools import groupby

from PySide6.QtCore import QRectF

from explorer.spec.explanation import NamedTensor
from widgets.charts.vectors import drawing_vectors
from widgets.kit import theme
from widgets.views.network.diagram import Action, Diagram, Target
from widgets.views.network.layout import PADDING, Column, Detail, Layout
from widgets.views.network.panels import paint_panels
from widgets.views.network.strokes import LEFT, RIGHT, Strokes

_NAMED_WIDTH = 13  # a folded layer that is narrower has no room for its name
_LINKS: dict[Action, tuple[str, str]] = {
    "maths": ("Maths", "Its formula, with this example's numbers (Enter)"),
    "mixing": ("Weights", "What is fixed, beside what is computed"),
    "settings": ("Settings", "Show this layer in the panel"),
}


def paint_boxes(strokes: Strokes, diagram: Diagram, layout: Layout) -> None:
    for column in layout.columns:
        if column.box and not column.is_layer:
            _positions(strokes, diagram, column, column.box)
        elif column.box:
            _layer(strokes, diagram, column, column.box)
    for slim, run in groupby(layout.columns, _is_slim):
        boxes = [column.box for column in run if column.box]
        if slim and (whole := boxes[0].united(boxes[-1])).width() > 50:
            strokes.pill(whole.center().x(), whole.center().y(), f"{len(boxes)} layers", "text")
    if diagram.model.pretrained:
        _block_numbers(strokes, [column.box for column in layout.columns[1:] if column.box])


def _block_numbers(strokes: Strokes, boxes: list[QRectF]) -> None:
    """A bracket under each attention layer and its MLP, numbered where there is room."""
    free = -99.0
    for number, (first, second) in enumerate(zip(boxes[::2], boxes[1::2], strict=True)):
        left, right, y = first.left() + 1, second.right() - 1, first.bottom() + 7
        strokes.line(
            [(left, y - 3), (left, y), (right, y), (right, y - 3)], theme.colour("muted"), 1
        )
        name = f"block {number}" if right - left > 40 else str(number)
        if (middle := (left + right) / 2) - (half := strokes.width_of(name, 10) / 2) > free:
            free = middle + half + 3
            strokes.text(QRectF(middle - 30, y + 2, 60, 14), name, 10, "text")


def _is_slim(column: Column) -> bool:
    return bool(column.box and column.box.width() < _NAMED_WIDTH)


def _positions(strokes: Strokes, diagram: Diagram, column: Column, box: QRectF) -> None:
    strokes.frame(box, theme.colour("inset"), theme.colour("border"), 8)
    tip = "Each token's vector, plus one for its position. Click to see them."
    strokes.targets.append(Target(box, column.name, "positions", tip))
    inner, half = box.adjusted(PADDING, 4, -PADDING, -PADDING), (box.height() - 4 - PADDING) / 2
    for index, (name, title) in enumerate((("tokens", "tokens"), ("positions", "+ positions"))):
        top = inner.top() + index * half
        strokes.text(QRectF(inner.left(), top, inner.width(), 17), title, 10, "stream", bold=True)
        cells = QRectF(inner.left(), top + 17, inner.width(), half - 19)
        picture = diagram.picture(column.name, NamedTensor(name, name), None, name)
        strokes.cells(cells, picture)
        rows = range(len(diagram.rows(column.name)))
        strokes.targets.append(Target(cells, column.name, picture=picture, rows=rows))


def _layer(strokes: Strokes, diagram: Diagram, column: Column, box: QRectF) -> None:
    model, name = diagram.model, column.name
    layer, label = model.named_layers[name], model.label(name)
    sketch, is_selected, is_slim = layer.sketch(), name == diagram.selected[0], _is_slim(column)
    edge = theme.colour("bad" if name == diagram.faulty else "text" if is_selected else "border")
    is_striped = is_slim or (model.pretrained and column.detail == Detail.FOLDED)
    fill = theme.colour("chosen" if is_striped and name in model.headed_layers else "inset")
    strokes.frame(box, fill, edge, min(8, box.width() / 3), 1 + 0.4 * is_selected)
    facts = [sketch.settings] * bool(sketch.settings)
    facts += [f"{part.cost.parameters:,} parameters"] if (part := diagram.parts.get(name)) else []
    hints = "Click to open it. " * (column.detail != Detail.FULL)
    hints += "Drag to move it." * diagram.editable
    tip = f"{label}: {', '.join(facts)}\n{type(layer).__doc__}\n{hints}".strip()
    strokes.targets.append(Target(box, name, "select", tip))
    if column.detail == Detail.FOLDED:
        if not is_slim:
            strokes.turned_text(box, label, 11, "text")
        return

    _heading(strokes, diagram, name, box, (" · ".join(facts), sketch.settings))
    area = box.adjusted(PADDING, 24, -PADDING, -PADDING)
    foot = QRectF(area.left(), box.bottom() - 19, area.width(), 16)
    heads = layer.head_count if column.heads else 0
    if _has_controls() and column.detail == Detail.FULL:
        area.setBottom(foot.top() - 2)
        _links(strokes, diagram, column, foot)
    if len(column.heads) < heads:
        area.setBottom(foot.top() - 2)
        _more_heads(strokes, column, heads, foot)
    if column.detail == Detail.FULL and not heads:
        height = 13 * (1 + int(1.15 * strokes.width_of(sketch.note, 10) // area.width()))
        area.setBottom(area.bottom() - height - 3)
        note = QRectF(area.left(), area.bottom() + 3, area.width(), height + 2)
        strokes.paragraph(note, sketch.note)
    paint_panels(strokes, diagram, column, area)


def _has_controls() -> bool:
    return not drawing_vectors() and not theme.now().presenting


def _heading(
    strokes: Strokes, diagram: Diagram, name: str, box: QRectF, details: Sequence[str]
) -> None:
    """The layer's name, and the first of the details that fits beside it."""
    label = diagram.model.label(name)
    line = QRectF(box.left() + PADDING, box.top() + 4, box.width() - 2 * PADDING, 18)
    if _has_controls() and diagram.editable:
        corner = QRectF(box.right() - 22, box.top() + 3, 20, 20)
        _cross(strokes, Target(corner, name, "remove", f"Remove {label} (Delete)"))
        line.adjust(0, 0, -14, 0)
    if strokes.width_of(label, 12, bold=True) > line.width():
        label = diagram.model.label(name, short=True)
    strokes.text(line, label, 12, "text", LEFT, bold=True)
    line.adjust(strokes.width_of(label, 12, bold=True) + 8, 1, 0, 0)
    if fitting := [text for text in details if strokes.width_of(text, 10) <= line.width()]:
        strokes.text(line, fitting[0], 10, align=LEFT)


def _more_heads(strokes: Strokes, column: Column, heads: int, foot: QRectF) -> None:
    text = f"{len(column.heads)} of {heads} heads" + " ›" * _has_controls()
    box = QRectF(foot.left(), foot.top(), strokes.width_of(text, 10) + 2, foot.height())
    strokes.text(box, text, 10, "weight" if _has_controls() else "muted", LEFT)
    tip, following = "Show the next heads", column.heads.stop % heads
    strokes.targets.append(Target(box, column.name, "heads", tip, head=following))


def _cross(strokes: Strokes, target: Target) -> None:
    x, y = target.box.center().x(), target.box.center().y()
    for way in (-3.5, 3.5):
        strokes.line([(x - 3.5, y - way), (x + 3.5, y + way)], theme.colour("muted"), 1.2)
    strokes.targets.append(target)


def _links(strokes: Strokes, diagram: Diagram, column: Column, foot: QRectF) -> None:
    """A layer without stages has its formula and its weights on one page."""
    right, has_stages = foot.right(), bool(diagram.model.named_layers[column.name].stages)
    offered = {"maths": True, "mixing": has_stages, "settings": diagram.editable}
    for action, (text, tip) in reversed(_LINKS.items()):
        if offered[action]:
            width = strokes.width_of(f"{text} ›", 10) + 2
            box, right = QRectF(right - width, foot.top(), width, foot.height()), right - width - 8
            strokes.text(box, f"{text} ›", 10, "weight", RIGHT)
            strokes.targets.append(Target(box, column.name, action, tip))
