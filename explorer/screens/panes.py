"""From what a pane asks for, to its illustration. Each kind says what it needs by asking for it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from explorer.drawing.glide import Glide
from explorer.lessons import glossary
from explorer.lessons.claims import Findings
from explorer.screens import (
    circuit_panes,
    clock_panes,
    construction_panes,
    detector_pane,
    instrument_panes,
    layer_panes,
    map_panes,
    picture_panes,
    reach_pane,
    score_panes,
    step_pane,
    task_panes,
    text_panes,
    tuning_panes,
    unit_pane,
    vector_panes,
    vote_panes,
)
from explorer.screens.illustration import Illustration, notice
from explorer.session.ballot_player import Choice
from explorer.session.focus import Asker, NotShownError
from explorer.spec.scene import Pane


def illustrate(
    pane: Pane, asker: Asker, findings: Findings, glide: Glide, pointed: Choice | None = None
) -> Illustration:
    """`pointed` is the choice of a ballot that the clicker is on."""
    pane = pane.but(note=findings.fill(pane.note)) if "{" in pane.note else pane
    kinds: dict[str, Callable[[Pane, Asker], Illustration]] = {
        "example": task_panes.example,
        "answers": task_panes.answers,
        "models": task_panes.models,
        "diagram": layer_panes.diagram,
        "moved": tuning_panes.moved,
        "adapter": tuning_panes.adapter,
        "influence": map_panes.influence,
        "attention": map_panes.attention,
        "heads": map_panes.heads,
        "messages": map_panes.messages,
        "roles": circuit_panes.roles,
        "lens": circuit_panes.lens,
        "patching": circuit_panes.patching,
        "maths": layer_panes.maths,
        "mixing": map_panes.mixing,
        "reach": reach_pane.reach,
        "field": instrument_panes.field,
        "state": map_panes.state,
        "units": unit_pane.units,
        "detector": detector_pane.detector,
        "detectors": construction_panes.detectors,
        "comparison": construction_panes.comparison,
        "positions": vector_panes.positions,
        "embeddings": vector_panes.embeddings,
        "similarity": vector_panes.similarity,
        "clock": clock_panes.clock,
        "rings": clock_panes.rings,
        "writing": text_panes.writing,
        "next": text_panes.next_token,
        "tokens": text_panes.tokens,
        "ballot": partial(vote_panes.ballot, pointed=pointed),
        "votes": vote_panes.votes,
        "before_after": vote_panes.before_after,
        "chart": partial(score_panes.chart, glide=glide),
        "bars": partial(score_panes.bars, findings=findings),
        "by_position": score_panes.by_position,
        "memory": score_panes.memory,
        "by_distance": score_panes.by_distance,
        "step": step_pane.one_step,
    }
    if asker.frame_for_pane(pane).task.shape.grid:
        kinds |= {"example": picture_panes.example, "answers": picture_panes.answers}
        kinds |= instrument_panes.KINDS
    try:
        shown = kinds[pane.kind](pane, asker)
    except NotShownError as error:
        return notice(str(error))
    title = glossary.without_stars(findings.fill(pane.title)) or shown.title
    return replace(shown, title=title, note=shown.note or pane.note)
