"""Models by their names and their chains of layers: one on a card, or several in a list."""

from collections.abc import Sequence
from itertools import product

from explorer.analysis.frozen import locks_by_part, parameters_in_words
from explorer.diagram.chain import Chain, Link, ways_to_write
from explorer.diagram.pen import Pen
from explorer.diagram.start import start_in_words
from explorer.drawing import theme
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing, Spot
from explorer.drawing.symbols import draw_marker
from explorer.drawing.text import widest, width_of
from explorer.spec.model import Model
from explorer.spec.shape import Shape

_GAPS = 56  # between a list's three columns


def _ways_with_tokens(model: Model, shape: Shape) -> list[list[Link]]:
    """Models cut a picture differently, so there each chain begins with what its tokens are."""
    ways = ways_to_write(model, locks_by_part(model, shape))
    if not (grid := model.recut(shape).grid):
        return ways
    count, kind = grid.rows * grid.columns, "pixels" if grid.side == 1 else "patches"
    tokens = f"{count:,} {kind}" if count > 1 else "1 patch"
    return [[Link(tokens, colours=("muted", "inset")), *way] for way in ways]


def model_in_words(model: Model, shape: Shape) -> str:
    """What its card shows."""
    layers = []
    for link in _ways_with_tokens(model, shape)[0]:
        words = f"decoder: {link.text}" if link.begins_decoder else link.text
        if link.lock.adapted:
            words += " (frozen, with adapters)"
        elif link.lock:
            words += " (frozen)" if link.lock.is_whole else " (partly frozen)"
        layers.append(words)
    return f"{model.name}: {', '.join(layers)}\n{start_in_words(model)}".strip()


def draw_model_card(model: Model, shape: Shape, drawing: Drawing, box: Rect) -> None:
    """The chain stands beside the name if it fits there, and else beneath it."""
    px = theme.px
    chains = [
        Chain(links, model.colour, px(10), arrows=False)
        for links in ways_to_write(model, locks_by_part(model, shape))
    ]
    beside = box.width - width_of(model.name, px(12), bold=True) - px(28)
    if chain := next((each for each in chains[:2] if each.length <= beside), None):
        chain.draw(Pen(drawing), box.right - chain.length - px(2), y := box.centre_y)
    else:
        chain = next((each for each in chains if each.length <= box.width), chains[-1])
        chain.draw(Pen(drawing), box.left, box.bottom - 0.85 * chain.size - 1)
        y = box.top + 0.22 * box.height
    draw_marker(drawing, (box.left + px(5), y), model.colour, px(4))
    at, most = (box.left + px(15), y), box.width - px(15)
    drawing.text(at, model.name, px(12), bold=True, most=most, shrink=False)


def draw_model_list(models: Sequence[tuple[Model, Shape]], drawing: Drawing, box: Rect) -> None:
    """Each with its number of parameters, in the largest type and the longest form that fit."""
    least, pitch = drawing.least_size, min(78, box.height / len(models))
    names = [model.name for model, _ in models]
    starts = [start_in_words(model) for model, _ in models]
    counts = [parameters_in_words(*each)[0] for each in models]
    ways = [_ways_with_tokens(model, shape) for model, shape in models]
    sizes = (26, 23, 20)
    trials = [*product(sizes, [0]), *product([*sizes, least + 2], [1]), (least, 1), (least, 3)]
    for type_size, way in trials:
        chains = [
            Chain(own[way], model.colour, type_size)
            for own, (model, _) in zip(ways, models, strict=True)
        ]
        length, named = max(each.length for each in chains), widest(names, type_size, bold=True)
        counted = max(widest(counts, type_size), min(box.width / 4, widest(starts, least)))
        height = type_size + 1.3 * least if any(starts) else 0
        is_low_enough = type_size == least or max(1.9 * type_size, height) <= pitch
        if named + length + counted + _GAPS <= box.width and is_low_enough:
            break
    named = min(named, box.width - length - counted - _GAPS)
    left = box.centre_x - (named + length + counted + _GAPS) / 2 + named
    right, pen = left + length + _GAPS + counted, Pen(drawing)
    for index, (name, chain, start) in enumerate(zip(names, chains, starts, strict=True)):
        y, ink = box.centre_y + (index + 0.5 - len(models) / 2) * pitch, chain.colour
        most = named + 1
        drawing.text(
            (left, y), name, type_size, theme.text_colour(ink), "right", bold=True, most=most
        )
        chain.draw(pen, left + 24, y)
        if start and height <= pitch:
            drawing.text(
                (right, y + 0.55 * type_size), start, least, "muted", "right", most=counted
            )
            y -= 0.6 * least
        drawing.abridged |= bool(start) and height > pitch
        drawing.text((right, y), counts[index], type_size, "muted", "right")
    drawing.spots += [Spot(target.box, target.tip) for target in pen.targets]
