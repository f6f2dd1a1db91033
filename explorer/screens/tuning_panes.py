"""The panes that show what tuning changes: how far each part has moved, and one adapter."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from explorer.analysis.frozen import Lock, locks_by_part, parameters_in_words
from explorer.analysis.history import Floats
from explorer.diagram.padlock import draw_padlock
from explorer.diagram.pen import Pen
from explorer.diagram.tuning import moved_in_words, moved_parts
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.picture import Picture
from explorer.drawing.text import LINE, widest
from explorer.drawing.theme import colour, text_colour
from explorer.screens.illustration import Illustration
from explorer.screens.map_panes import SIGNED, about_model
from explorer.screens.page import LEAST, SMALL
from explorer.screens.score_panes import listed
from explorer.session.focus import Asker, NotShownError
from explorer.session.hand_weights import is_small, weights_on_show
from explorer.session.model_runs import ModelRuns
from explorer.spec.model import Model
from explorer.spec.scene import Pane

_SIZES = (26, 23, 20, SMALL, LEAST)
_LINES = 5  # of type, in the height of one model's row
_SIGN = 70  # the room for a plus or a times between two matrices


@dataclass(frozen=True)
class _Tuned:
    model: Model
    training: str  # how many of its parameters train
    locks: Mapping[str, Lock]
    moved: Mapping[str, float]

    @classmethod
    def of(cls, runs: ModelRuns) -> "_Tuned":
        model, shape = runs.model, runs.task.shape
        training = parameters_in_words(model, shape)[0]
        return cls(model, training, locks_by_part(model, shape), moved_parts(runs))

    @property
    def parts(self) -> dict[str, str]:
        """The label of each, by its name."""
        return {x: self.model.label(x, short=True) for x in (*self.model.streams, "readout")}

    def about(self, part: str) -> str:
        if part in self.moved:
            return moved_in_words(self.moved[part])
        return "frozen" if self.locks.get(part) else ""

    @property
    def in_words(self) -> str:
        parts = ", ".join(f"{label} {self.about(x)}".strip() for x, label in self.parts.items())
        return f"{self.model.name}, {self.training}: {parts}."


def moved(pane: Pane, asker: Asker) -> Illustration:
    frame = asker.frame_for_pane(pane)
    tuned = [_Tuned.of(runs) for runs in listed(pane, frame) if runs.model.start]
    if not tuned:
        raise NotShownError("No model here starts from another.")
    return Illustration(
        partial(_draw_moved, tuned),
        least_width=800,
        describe=lambda: " ".join(each.in_words for each in tuned),
    )


def _draw_moved(tuned: Sequence[_Tuned], drawing: Drawing, box: Rect) -> None:
    """A row for each model, with its parts in equal columns. Of too many, the last are drawn."""
    labels = [label for each in tuned for label in each.parts.values()]
    count, pitch = max(len(each.parts) for each in tuned), box.height / len(tuned)
    for size in _SIZES:
        least_column = widest(labels, size) + 2.3 * size
        if count * least_column <= box.width and _LINES * size <= pitch:
            break
    columns = max(1, min(count, int(box.width / least_column)))
    drawing.abridged |= columns < count
    width = box.width / columns
    for index, each in enumerate(tuned):
        top = box.top + (index + 0.5) * pitch - _LINES * size / 2
        y, ink = top + 0.7 * size, text_colour(each.model.colour)
        name = drawing.text(
            (box.left, y), each.model.name, size, ink, bold=True, most=box.width / 2
        )
        room = box.right - name.right - size
        drawing.text(
            (name.right + size, y), each.training, max(LEAST, size - 3), "muted", most=room
        )
        for column, part in enumerate(list(each.parts)[-columns:]):
            place = Rect(box.left + column * width, top + 1.5 * size, width - 0.4 * size, 3 * size)
            _draw_part(each, part, size, drawing, place)


def _draw_part(tuned: _Tuned, part: str, size: int, drawing: Drawing, box: Rect) -> None:
    own, lock, small = tuned.model.colour, tuned.locks.get(part), max(LEAST, size - 3)
    has_moved, y = part in tuned.moved, box.top + 0.85 * size
    drawing.rectangle(box, colour(own, 0.15) if has_moved else None, own, 8, 1.5)
    if lock and not (lock.is_whole or lock.adapted):
        lock = None  # the rest of it trains, and a padlock would deny that it has moved
    if lock:
        draw_padlock(Pen(drawing), (box.left + 0.75 * size, y), lock, 0.95 * size)
    middle = box.centre_x + (0.5 * size if lock else 0)
    drawing.text((middle, y), tuned.parts[part], size, "text", "centre", most=box.width)
    words = tuned.about(part)
    if lock and lock.adapted:
        words = words.replace("moved", "+ LoRA:")
    at, ink = (box.centre_x, box.bottom - 0.8 * size), text_colour(own) if has_moved else "muted"
    drawing.text(at, words, small, ink, "centre", bold=has_moved, most=box.width - 4)


def adapter(pane: Pane, asker: Asker) -> Illustration:
    """Of the first linear map of the layer on show."""
    frame, runs = asker.focused(pane)
    model, layer = runs.model, frame.selection.part_of(runs.model)[0]
    if not is_small(runs):
        raise NotShownError(f"The matrices of {model.name} are too large to draw.")
    if runs.snapshot_step is None:
        raise NotShownError(frame.placeholder(runs))
    weights = weights_on_show(runs)
    maps = [x.removesuffix(".lora_a") for x in weights if x.endswith(".lora_a")]
    if not (name := next((x for x in maps if x.startswith(f"{layer}.")), None)):
        raise NotShownError(f"This layer of {model.name} has no adapter.")
    w, b, a = (weights[f"{name}.{kind}"] for kind in ("weight", "lora_b", "lora_a"))
    said = (
        f"A frozen matrix W of {w.size:,} weights, plus the product of B and A, which have "
        f"{a.size + b.size:,} together."
    )
    return replace(
        about_model(frame, runs),
        title=f"{model.name}: the {name.rpartition('.')[2]} matrix of {model.label(layer)}",
        draw=partial(_draw_adapter, w, b, a, model.colour),
        darker=SIGNED,
        least_width=800,
        describe=lambda: said,
    )


def _draw_adapter(w: Floats, b: Floats, a: Floats, own: str, drawing: Drawing, box: Rect) -> None:
    """W + B × A, with cells of one size and shades on one scale."""
    (outputs, inputs), rank = w.shape, len(a)
    high = box.height - LINE * (26 + 22) - 12
    cell = min(high / max(outputs, rank), (box.width - 2 * _SIGN) / (2 * inputs + rank))
    left = box.centre_x - (2 * inputs + rank) * cell / 2 - _SIGN
    y, most = box.centre_y + 2, float(max(abs(each).max() for each in (w, b, a)))
    ink, places = text_colour(own), []
    for name, values, sign in (("W", w, "+"), ("B", b, "×"), ("A", a, "")):
        height, width = (count * cell for count in values.shape)
        places.append(place := Rect(left, y - height / 2, width, height))
        drawing.cells(place, Picture(values, scale="signed", colour="stream", most=most))
        drawing.rectangle(place, None, "muted" if name == "W" else own, 0, 2)
        at = place.centre_x, place.top - 20
        drawing.text(at, name, 26, "text" if name == "W" else ink, "centre", bold=True)
        drawing.text((place.right + _SIGN / 2, y), sign, 36, "text", "centre")
        left = place.right + _SIGN
    frozen, trained = places[0], places[1].united(places[2])
    for place, words, shade in (
        (frozen, f"{w.size:,} weights, frozen", "text"),
        (trained, f"{a.size + b.size:,} weights, which train", ink),
    ):
        at = place.centre_x, frozen.united(trained).bottom + 20
        drawing.text(at, words, 22, shade, "centre", most=place.width + _SIGN - 10)
