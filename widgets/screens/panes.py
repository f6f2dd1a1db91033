"""From what a pane asks for, to its illustration. Each kind says what it needs by asking for it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from explorer.lessons import glossary
from explorer.lessons.claims import Findings
from explorer.session.focus import Asker, NotShownError
from explorer.spec.scene import Pane
from widgets.screens import model_panes, score_panes
from widgets.screens.chart import Glide
from widgets.screens.illustration import Illustration, notice


def illustrate(pane: Pane, asker: Asker, findings: Findings, glide: Glide) -> Illustration:
    pane = pane.but(note=findings.fill(pane.note)) if "{" in pane.note else pane
    kinds: dict[str, Callable[[Pane, Asker], Illustration]] = {
        "example": model_panes.example,
        "answers": model_panes.answers,
        "models": model_panes.models,
        "diagram": model_panes.diagram,
        "influence": model_panes.influence,
        "attention": model_panes.attention,
        "heads": model_panes.heads,
        "messages": model_panes.messages,
        "maths": model_panes.maths,
        "mixing": model_panes.mixing,
        "positions": model_panes.positions,
        "chart": partial(score_panes.chart, glide=glide),
        "bars": partial(score_panes.bars, findings=findings),
        "by_position": score_panes.by_position,
        "by_distance": score_panes.by_distance,
    }
    try:
        shown = kinds[pane.kind](pane, asker)
    except NotShownError as error:
        return notice(str(error))
    title = glossary.plain(findings.fill(pane.title)) or shown.title
    return replace(shown, title=title, note=shown.note or pane.note)
