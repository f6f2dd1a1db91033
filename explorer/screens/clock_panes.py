"""The panes of clock sums: the clock itself, and the rings on which a model has put its numbers."""

from dataclasses import replace

from explorer.analysis.questions import Embeddings
from explorer.analysis.rings import strongest_rings
from explorer.drawing.dial import clock_face, draw_dial
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.figures.paragraph import set_words
from explorer.screens.descriptions.phrases import sentences
from explorer.screens.descriptions.vectors import describe_points
from explorer.screens.illustration import Illustration
from explorer.screens.map_panes import about_model
from explorer.screens.page import LEAST, is_upright
from explorer.session.focus import Asker, NotShownError
from explorer.session.frame import Frame
from explorer.spec.scene import Pane
from explorer.tasks.kinds.modular import ModularSpec

_LEAST_RING = 280  # across
_CAPTION, _UNDER = 21, 44  # its type, and the room that it takes


def _sum_on_show(frame: Frame) -> tuple[int, int, int]:
    """The example's two numbers, and how many hours the clock has."""
    if not isinstance(frame.task.spec, ModularSpec):
        raise NotShownError("Only clock sums have this picture.")
    first, second = frame.shown.tokens[:2, 0].tolist()
    return first, second, frame.task.spec.modulus


def clock(pane: Pane, asker: Asker) -> Illustration:
    first, second, hours = _sum_on_show(asker.frame_for_pane(pane))
    total = (first + second) % hours

    def draw(drawing: Drawing, box: Rect) -> None:
        draw_dial(clock_face(hours), [(first, total)], "muted", drawing, box)

    return Illustration(
        draw,
        title=f"{first} + {second} = {total}",
        describe=lambda: (
            f"A clock with {hours} hours. An arrow turns from {first}, by {second}, to {total}."
        ),
    )


def rings(pane: Pane, asker: Asker) -> Illustration:
    """The three strongest, or beside another pane only the strongest.

    If the scene names an example, two arrows add its second number: to 0, and to its first.
    """
    frame, runs = asker.focused(pane)
    first, second, hours = _sum_on_show(frame)
    found = strongest_rings(asker.ask(frame, runs, Embeddings()).table[:hours])
    captions = [f"Frequency {x.frequency}: {x.share:.0%} of the variance" for x in found]
    if len(asker.scene.show) > 1:
        captions = [f"{captions[0]}; best three: {sum(ring.share for ring in found):.0%}"]
        found = found[:1]
    has_example = pane.example or asker.scene.example
    turns = [(first, (first + second) % hours), (0, second)] if has_example else []

    def draw(drawing: Drawing, box: Rect) -> None:
        stacks = is_upright(box)
        shown = found[: max(1, int((box.height if stacks else box.width) // _LEAST_RING))]
        drawing.abridged |= len(shown) < len(found)
        width = box.width if stacks else box.width / len(shown)
        height = min(box.height / len(shown) if stacks else box.height, width + _UNDER)
        top = box.centre_y - height * (len(shown) if stacks else 1) / 2
        for index, ring in enumerate(shown):
            own = Rect(box.left + 6, top, width - 12, height - _UNDER)
            own = own.translated(0, index * height) if stacks else own.translated(index * width, 0)
            draw_dial(ring.points, turns, runs.model.colour, drawing, own)
            caption = set_words(captions[index], own.width, _CAPTION, lines=1)
            if caption.is_cut:
                caption = set_words(captions[index], own.width, LEAST, lines=2)
            caption.draw(drawing, (own.left, own.bottom + 4), "muted", "centre")

    def describe() -> str:
        shapes = (describe_points(ring.points, frame.task.classes) for ring in found)
        return " ".join(map(sentences, captions, shapes))

    return replace(about_model(frame, runs), draw=draw, describe=describe)
