"""The pane with every head of a model of pictures, by how far it looks."""

from dataclasses import replace
from functools import partial

from explorer.analysis.questions import MeasureHeads
from explorer.figures.head_reach import Reaches, describe_reaches, draw_reaches
from explorer.screens.illustration import Illustration
from explorer.screens.map_panes import about_model
from explorer.session.focus import Asker, NotShownError
from explorer.spec.scene import Pane


def reach(pane: Pane, asker: Asker) -> Illustration:
    frame, runs = asker.focused(pane)
    if not (runs.model.heads and frame.task.shape.grid):
        raise NotShownError(f"{runs.model.name} has no attention over a picture.")
    question = MeasureHeads(frame.intervention(runs), frame.example)
    reaches = Reaches.of(frame, runs, asker.ask(frame, runs, question, 1))
    if not frame.selection.layer:
        reaches = replace(reaches, chosen=None)
    return replace(
        about_model(frame, runs),
        draw=partial(draw_reaches, reaches),
        describe=partial(describe_reaches, reaches),
    )
