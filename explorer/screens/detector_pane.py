"""The pane that shows what one unit of the constructed dense network detects."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from explorer.analysis.constructed import Condition, unit_activity, unit_conditions, unit_vote
from explorer.drawing import theme
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.screens.construction_panes import Constructed, constructed_on_show
from explorer.screens.descriptions.phrases import in_a_row, listing, sentences
from explorer.screens.illustration import Illustration
from explorer.screens.page import LEAST
from explorer.session.focus import Asker, NotShownError
from explorer.spec.scene import Pane
from explorer.tasks.task import Ints

_MOST_CONDITIONS = 4
_CASE_HEIGHT, _GAP = 190, 16
_WIDEST_TOKEN = 130


@dataclass(frozen=True)
class _Case:
    """The unit on one input."""

    tokens: list[str]
    conditions: list[tuple[Condition, str]]  # each with its words
    outcome: str
    fires: bool


def detector(pane: Pane, asker: Asker) -> Illustration:
    """The unit that answers the followed question, and the same unit once its pair has moved."""
    shown = constructed_on_show(pane, asker)
    sizes, tokens, question = shown.sizes, shown.frame.shown.tokens, shown.question
    activity = unit_activity(shown.weights, sizes, tokens)
    unit = question * activity[question].size + int(activity[question].argmax())
    pair = int(np.unravel_index(unit, sizes.cases)[1])
    cases = [_case(shown, unit, tokens)]
    if sizes.pairs > 1:
        other, moved = (pair + sizes.pairs // 2) % sizes.pairs, tokens.copy()
        moved[[pair, other]] = tokens[[other, pair]]
        cases.append(_case(shown, unit, moved))
    name = f"Unit {unit + 1:,} of {activity.size:,}"
    return Illustration(
        partial(_draw_cases, name, cases, shown.runs.model.colour),
        least_width=700,
        describe=partial(_describe, name, cases),
    )


def _place_name(place: int, pairs: int) -> str:
    return f"pair {place + 1}" if place < pairs else f"question {place - pairs + 1}"


def _case(shown: Constructed, unit: int, tokens: Ints) -> _Case:
    sizes, task = shown.sizes, shown.frame.task
    conditions, bias = unit_conditions(shown.weights, sizes, unit, tokens)
    if not 0 < len(conditions) <= _MOST_CONDITIONS:
        raise NotShownError("This unit's weights have changed, so it detects no single case.")
    entries = [
        *(f"the letter {name}" for name in task.fields[0]),
        *(f"the number {name}" for name in task.classes),
        "a question mark",
    ]
    worded = [
        (x, f"{_place_name(x.place, sizes.pairs)} has {entries[x.entry]}") for x in conditions
    ]
    terms = [*(each.adds for each in conditions), bias]
    total = sum(terms)
    effect = "it stays silent"
    if total > 0:
        effect = "it fires"
        if vote := unit_vote(shown.weights, sizes, unit):
            effect += f" and answers {task.classes[vote[1]]} to {_place_name(vote[0], sizes.pairs)}"
    added = " + ".join(f"{term + 0:.3g}" for term in terms).replace("+ -", "− ")
    outcome = f"{added} = {total:.3g}, so {effect}".replace("-", "−")
    return _Case(task.names(tokens), worded, outcome, total > 0)


def _describe(name: str, cases: list[_Case]) -> str:
    said = [f"{name} checks whether {listing(words for _, words in cases[0].conditions)}"]
    said += [f"On {in_a_row(case.tokens)}, {case.outcome}" for case in cases]
    return sentences(*said)


def _draw_cases(name: str, cases: list[_Case], colour: str, drawing: Drawing, box: Rect) -> None:
    height = min(_CASE_HEIGHT, (box.height + _GAP) / len(cases) - _GAP)
    top = box.centre_y - (len(cases) * (height + _GAP) - _GAP) / 2
    for index, case in enumerate(cases):
        own = Rect(box.left, top + index * (height + _GAP), box.width, height)
        _draw_case(case, "The same unit" if index else name, colour, drawing, own)


def _draw_case(case: _Case, name: str, colour: str, drawing: Drawing, box: Rect) -> None:
    """The input above, and the unit below, with a wire from a token to each of its conditions."""
    row = box._replace(height=0.34 * box.height)
    unit = Rect.between(box.left, box.top + 0.47 * box.height, box.right, box.bottom)
    chips = _draw_tokens(case, colour, drawing, row)
    fill = theme.colour(colour, 0.16) if case.fires else "inset"
    drawing.rectangle(unit, fill, colour if case.fires else "muted", 12, 2)
    size, width = max(LEAST, min(24, 0.29 * unit.height)), unit.width / len(case.conditions)
    for index, (condition, words) in enumerate(case.conditions):
        x, y, is_met = (
            unit.left + (index + 0.5) * width,
            unit.top + 0.28 * unit.height,
            condition.adds > 0,
        )
        chip, ink = chips[condition.place], colour if is_met else "muted"
        drawing.line([(chip.centre_x, chip.bottom), (x, unit.top)], ink, 3, dashed=not is_met)
        said = drawing.text((x, y), words, size, align="centre", most=width - 60)
        drawing.verdict((said.right + 18, y), 0.7 * size, right=is_met)
    at, most = (unit.centre_x, unit.top + 0.72 * unit.height), unit.width - 20
    drawing.text(at, f"{name}: {case.outcome}", size, align="centre", bold=True, most=most)


def _draw_tokens(case: _Case, colour: str, drawing: Drawing, box: Rect) -> list[Rect]:
    """Only the places that the unit reads are named."""
    pitch = min(_WIDEST_TOKEN, box.width / len(case.tokens))
    left, top = box.centre_x - pitch * len(case.tokens) / 2, box.top + LEAST + 6
    read = {condition.place for condition, _ in case.conditions}
    chips, named = [], Rect(0, 0, 0, 0)
    for place, token in enumerate(case.tokens):
        chip = Rect(left + place * pitch + 3, top, pitch - 6, box.bottom - top)
        drawing.rectangle(chip, "inset", colour if place in read else "border", 6, 2)
        size = max(LEAST, min(26, 0.75 * chip.height))
        drawing.text(chip.centre, token, size, align="centre", bold=place in read, most=chip.width)
        if place in read:
            words = _place_name(place, len(case.tokens) // 2)
            x = max(chip.centre_x, named.right + 50)
            named = drawing.text((x, box.top + LEAST / 2), words, LEAST + 1, "muted", "centre")
        chips.append(chip)
    return chips
