"""The panes that set out the example, the models, and their answers to it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from explorer.diagram.models import draw_model_list
from explorer.drawing.picture import Chip
from explorer.figures import maps
from explorer.screens import picture_panes
from explorer.screens.descriptions.examples import describe_tokens
from explorer.screens.descriptions.layers import describe_models
from explorer.screens.illustration import Illustration
from explorer.screens.score_panes import listed
from explorer.screens.tokens import AnswerRow, TokenTable, draw_tokens
from explorer.session.focus import Asker, NotShownError
from explorer.session.frame import Frame
from explorer.session.shown_example import ShownExample
from explorer.spec.scene import Pane


def _table(
    shown: ShownExample, rows: Sequence[tuple[str, str, Sequence[Chip | None]]]
) -> TokenTable:
    """A row's answers stand under the last tokens; a single answer, after them."""
    if shown.task.sequence:  # its answers belong to no token, and may be more than those
        count = max(len(shown.names), shown.solved.at.size)
        placed = [AnswerRow(*row[:2], [*row[2], *[None] * (count - len(row[2]))]) for row in rows]
        return TokenTable([*shown.names, *[""] * (count - len(shown.names))], placed, paired=False)
    tokens = [*shown.names, ""] if shown.task.pooled else list(shown.names)
    placed = [AnswerRow(*row[:2], [*[None] * (len(tokens) - len(row[2])), *row[2]]) for row in rows]
    if shown.token is None or shown.token >= len(shown.names):
        return TokenTable(tokens, placed)
    sources = np.flatnonzero(shown.task.holds_answer(shown.tokens)[shown.answer_index])
    if shown.task.pooled:  # its answer belongs to no token
        return TokenTable(tokens, placed, None, sources.tolist())
    earlier = sources[sources < shown.token] if shown.task.next_token else sources
    return TokenTable(tokens, placed, shown.token, earlier.tolist())


def example_table(shown: ShownExample) -> TokenTable:
    targets = shown.task.right_answers(shown.tokens).tolist()
    chips = [Chip(shown.task.classes[t], True) if t >= 0 else None for t in targets]
    return _table(shown, [("right answer", "", chips)])


def illustrate_table(table: TokenTable, strip: float = 0) -> Illustration:
    draw, describe = partial(draw_tokens, table), partial(describe_tokens, table)
    return Illustration(draw, strip=strip, describe=describe)


def illustrate_example(frame: Frame) -> Illustration:
    """For a screen that has no panes."""
    if frame.task.shape.grid:
        return picture_panes.illustrate_example(picture_panes.example_in(frame))
    return illustrate_table(example_table(frame.shown))


def example(pane: Pane, asker: Asker) -> Illustration:
    return illustrate_table(example_table(asker.frame_for_pane(pane).shown), strip=0.42)


def answers(pane: Pane, asker: Asker) -> Illustration:
    frame, rows = asker.frame_for_pane(pane), []
    acted = asker.focused(pane)[0]
    shown, targets = frame.shown, frame.shown.solved.targets[0].tolist()
    models = listed(pane, frame)
    if any(frame.for_model(runs) is not frame for runs in models):
        raise NotShownError("These models read different tokens. Give each a picture of its own.")
    for runs in models:
        asker.want(acted, runs, acted.without_influence(runs))
    for runs in models:
        chips: list[Chip | None] = [None] * len(targets)
        name = runs.model.name + (" (cannot run)" if frame.why_cannot_run(runs) else "")
        if not frame.why_cannot_run(runs):
            result = asker.ask(acted, runs, acted.without_influence(runs))
            chips = [None if c.right is None else c for c in maps.answer_chips(shown, result)]
            if shown.task.pooled and (chip := chips[0]):
                sure = np.nan_to_num(result.probabilities).max()
                chips = [replace(chip, text=f"{chip.text}, {sure:.0%} sure")]
            elif "generated" in pane.measures and result.generated:
                written = zip(result.generated, targets, strict=True)
                chips = [
                    Chip(shown.task.classes[g], g == t) if min(g, t) >= 0 else None
                    for g, t in written
                ]
        rows.append((name, runs.model.colour, [*chips, *[None] * shown.tokens_after_answers]))
    return illustrate_table(_table(shown, rows), strip=0.5)


def models(pane: Pane, asker: Asker) -> Illustration:
    frame = asker.frame_for_pane(pane)
    shaped = [(runs.model, runs.task.shape) for runs in listed(pane, frame)]
    return Illustration(
        partial(draw_model_list, shaped),
        strip=0.58,
        least_width=560,
        describe=partial(describe_models, shaped),
    )
