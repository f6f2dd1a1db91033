"""A model in one line, as a chain of its layers' names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from explorer.analysis.frozen import Lock, joint_lock
from explorer.diagram.padlock import draw_padlock
from explorer.diagram.pen import Pen
from explorer.drawing import theme
from explorer.drawing.geometry import Rect
from explorer.drawing.text import width_of
from explorer.spec.model import Model, in_decoder


@dataclass(frozen=True)
class Link:
    """One or several parts of a model."""

    text: str
    lock: Lock = field(default_factory=Lock)
    begins_decoder: bool = False
    colours: tuple[str, str] | None = None  # of its letters and its ground, if not the model's
    part: str = ""  # if it stands for just one


@dataclass(frozen=True)
class Chain:
    """Its lengths are in proportion to the size of its type."""

    links: Sequence[Link]
    colour: str
    size: float
    arrows: bool = True  # between all links; else they almost touch, and one leads to a decoder

    @property
    def length(self) -> float:
        return self.boxes(0, 0)[-1].right

    def _text(self, link: Link) -> str:
        text = f"{link.text} + LoRA" if link.lock.adapted else link.text
        return f"decoder: {text}" if link.begins_decoder and self.arrows else text

    def boxes(self, left: float, y: float) -> list[Rect]:
        size, boxes = self.size, list[Rect]()
        for link in self.links:
            if boxes:
                gap = 1.15 if self.arrows else 1.8 if link.begins_decoder else 0.4
                left = boxes[-1].right + gap * size
            width = width_of(self._text(link), size) + (1.9 if link.lock else 0.9) * size
            boxes.append(Rect(left, y - 0.85 * size, width, 1.7 * size))
        return boxes

    def draw(self, pen: Pen, left: float, y: float) -> list[Rect]:
        """With a pen of scale 1. Returns the box of each link."""
        size, boxes = self.size, self.boxes(left, y)
        line = max(1, size / 15)
        for index, (link, box) in enumerate(zip(self.links, boxes, strict=True)):
            start = boxes[index - 1].right
            if index and (self.arrows or link.begins_decoder):
                _arrow(pen, start, box.left, y, size)
            elif index:
                pen.line([(start, y), (box.left, y)], self.colour, 1.2 * line)
            ink, ground = link.colours or ("text", theme.colour(self.colour, 0.15))
            pen.rectangle(box, ground, ink if link.colours else self.colour, 0.33 * size, line)
            if link.lock:
                draw_padlock(pen, (box.left + 0.8 * size, y), link.lock, 0.95 * size)
            words = box.adjusted(size if link.lock else 0, 0, 0, 0)
            pen.text(words, self._text(link), size, ink)
        return boxes


def _arrow(pen: Pen, start: float, end: float, y: float, size: float) -> None:
    scaled, margin = replace(pen, scale=size / 12), 0.2 * size
    scaled.arrow([scaled.in_own_units((x, y)) for x in (start + margin, end - margin)], width=1.1)


def layer_count(count: int) -> str:
    return "1 layer" if count == 1 else f"{count} layers"


def ways_to_write(model: Model, locks: Mapping[str, Lock]) -> list[list[Link]]:
    """Its layers in full, with repeats folded, with names cut short, and only counted."""
    layers = model.named_layers
    if not layers:
        return [[Link("no layers")]] * 4
    links = {
        name: Link(layer.short or layer.title, joint_lock(locks, [name]), name == "decoder.0")
        for name, layer in layers.items()
    }
    encoder = [link for name, link in links.items() if not in_decoder(name)]
    decoder = [link for name, link in links.items() if in_decoder(name)]
    return [
        encoder + decoder,
        _folded(encoder) + _folded(decoder),
        [replace(x, text=x.text[:3]) if len(x.text) > 4 else x for x in encoder + decoder],
        [Link(layer_count(len(layers)), joint_lock(locks, layers))],
    ]


def _folded(links: list[Link]) -> list[Link]:
    """A pattern that only repeats, once."""
    names = [link.text for link in links]
    for period in range(1, len(names) // 2 + 1):
        if names == names[:period] * (len(names) // period):
            text = f"{len(names) // period} × ({', '.join(names[:period])})"
            return [replace(links[0], text=text, lock=sum((x.lock for x in links), Lock()))]
    return links
