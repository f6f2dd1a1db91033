"""The panes that show the vectors which stand for one model's tokens and positions."""

from dataclasses import replace

from explorer.analysis.questions import Embeddings
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.picture import Picture
from explorer.drawing.points import draw_points
from explorer.figures.vectors import row_names
from explorer.screens.descriptions.vectors import (
    describe_points,
    describe_positions,
    describe_similarity,
)
from explorer.screens.illustration import Illustration
from explorer.screens.map_panes import SIGNED, about_model
from explorer.screens.page import SMALL
from explorer.session.focus import Asker, NotShownError
from explorer.spec.scene import Pane


def positions(pane: Pane, asker: Asker) -> Illustration:
    frame, runs = asker.focused(pane)
    if not runs.model.adds_positions:
        raise NotShownError(f"{runs.model.name} adds no vectors for its positions.")
    table = asker.ask(frame, runs, Embeddings(of_positions=True)).table[: frame.task.shape.length]
    rows = [str(position) for position in range(len(table))]
    titles = "position", f"its {table.shape[1]} numbers"
    picture = Picture(
        table, rows, (), *titles, scale="signed", colour="stream", row=frame.selection.token
    )
    return replace(
        about_model(frame, runs),
        picture=picture,
        darker=SIGNED,
        describe=lambda: describe_positions(picture),
    )


def embeddings(pane: Pane, asker: Asker) -> Illustration:
    frame, runs = asker.focused(pane)
    found = asker.ask(frame, runs, Embeddings())
    names = row_names(frame.task, Embeddings(), found)
    caption = f"2 of {found.table.shape[1]} directions, with {found.kept:.0%} of the variance"

    def draw(drawing: Drawing, box: Rect) -> None:
        at = box.centre_x, box.bottom - SMALL / 2 - 2
        drawing.text(at, caption, SMALL, "muted", "centre", most=box.width)
        above = box.adjusted(0, 0, 0, -1.6 * SMALL)
        draw_points(found.points, names, runs.model.colour, drawing, above)

    return replace(
        about_model(frame, runs), draw=draw, describe=lambda: describe_points(found.points, names)
    )


def similarity(pane: Pane, asker: Asker) -> Illustration:
    """Where the answers are the first tokens, the others are only signs, and are left out."""
    frame, runs = asker.focused(pane)
    found, answers = asker.ask(frame, runs, Embeddings()), frame.task.classes
    cosines, names = found.similarity, row_names(frame.task, Embeddings(), found)
    count = len(answers if names[: len(answers)] == list(answers) else names)
    picture = Picture(
        cosines[:count, :count],
        names[:count],
        names[:count],
        quantity="cosine",
        scale="signed",
        colour="stream",
    )
    darker = "blue for vectors that point the same way, grey for opposite ways"
    return replace(
        about_model(frame, runs),
        picture=picture,
        darker=darker,
        describe=lambda: describe_similarity(picture),
    )
