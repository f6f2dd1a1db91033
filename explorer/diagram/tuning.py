"""Where a model's adapters sit, and how far each part has moved from its start."""

from explorer.analysis.measures import PART_MOVED
from explorer.diagram.contents import Diagram
from explorer.diagram.pen import Pen
from explorer.diagram.target import Target
from explorer.drawing import theme
from explorer.drawing.geometry import Rect
from explorer.session.model_runs import ModelRuns

STRIP = 17  # the height of what is said at the foot of an open layer
MOVED_TIP = "The norm of the change in its weights since step 0, as a share of their first norm."


def moved_parts(runs: ModelRuns) -> dict[str, float]:
    """For the seed and the step on show. Empty for a model that has no start."""
    step = runs.snapshot_step
    measured = {} if step is None else runs.history.measurements.get(step, {})
    return {
        name.removeprefix(PART_MOVED): share
        for name, share in measured.items()
        if name.startswith(PART_MOVED)
    }


def moved_in_words(share: float) -> str:
    """Tuning often moves a large model by less than a hundredth."""
    return f"moved {share:.1%}" if 0 < share < 0.0995 else f"moved {share:.0%}"


def tuning_explained(diagram: Diagram, part: str) -> str:
    """For a tooltip."""
    lines = []
    if lock := diagram.locks.get(part):
        lines.append(lock.in_words)
    if part in diagram.moved:
        lines.append(f"It has {moved_in_words(diagram.moved[part])}. {MOVED_TIP}")
    return "\n".join(lines)


def _share_of_furthest(diagram: Diagram, part: str) -> float:
    return diagram.moved.get(part, 0) / (max(diagram.moved.values(), default=0) or 1)


def draw_strip(pen: Pen, diagram: Diagram, part: str, box: Rect) -> Rect:
    """At the foot of an open box, over a bar of how far it has moved. Returns the rest of it."""
    lock = diagram.locks.get(part)
    maps = ", ".join(lock.adapted) if lock else ""
    if not (maps or part in diagram.moved):
        return box
    strip = Rect(box.left + 4, box.bottom - STRIP - 3, box.width - 8, STRIP)
    colour = diagram.model.colour
    pen.rectangle(strip, "card", colour, 4, 0.8)
    if share := _share_of_furthest(diagram, part):
        pen.rectangle(strip._replace(width=share * strip.width), theme.colour(colour, 0.3), None, 4)
    line = strip.adjusted(5, 0, -5, 0)
    moved = moved_in_words(diagram.moved[part]) if part in diagram.moved else ""
    room = line.width - pen.width_of(moved, 10) - 4
    if maps:
        ways = [f"LoRA of rank {diagram.model.lora} on {maps}", f"LoRA on {maps}", "LoRA"]
        words = next((way for way in ways if pen.width_of(way, 10, bold=True) <= room), "LoRA")
        pen.text(line, words, 10, "text", "left", bold=True)
    pen.text(line, moved, 10, "text", "right" if maps else "left")
    pen.add_target(Target(strip, part, "select", tuning_explained(diagram, part)))
    return box.adjusted(0, 0, 0, -STRIP - 2)


def draw_gauge(pen: Pen, diagram: Diagram, part: str, box: Rect) -> None:
    """A folded layer fills from its foot, to a third for the part that has moved furthest."""
    if height := _share_of_furthest(diagram, part) * box.height / 3:
        filled = Rect(box.left, box.bottom - height, box.width, height)
        pen.rectangle(filled, theme.colour(diagram.model.colour, 0.45), None, min(8, box.width / 3))


def folded_label(diagram: Diagram, part: str) -> str:
    label, lock = diagram.model.label(part), diagram.locks.get(part)
    if lock and lock.adapted:
        label += " + LoRA"
    if part in diagram.moved:
        label += f", {moved_in_words(diagram.moved[part])}"
    return label
