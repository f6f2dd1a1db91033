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
from explorer.screens.page import LEAST, is_upright
from explorer.session.focus import Asker, NotShownError
from explorer.spec.scene import Pane
from explorer.tasks.task import Ints

_MOST_CONDITIONS = 4
_GAP = 16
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
    """For each, the input above and the unit below."""
    in_a_list = is_upright(box)
    most, for_input = (300, 0.19) if in_a_list else (190, 0.34)
    height = min(most, (box.height + _GAP) / len(cases) - _GAP)
    for index, case in enumerate(cases):
        top = box.centre_y + (index - len(cases) / 2) * (height + _GAP) + _GAP / 2
        row = Rect(box.left, top, box.width, for_input * height)
        unit = Rect.between(box.left, row.bottom + 22, box.right, top + height)
        chips = _draw_tokens(case, colour, drawing, row)
        fill = theme.colour(colour, 0.16) if case.fires else "inset"
        drawing.rectangle(unit, fill, colour if case.fires else "muted", 12, 2)
        outcome = f"{'The same unit' if index else name}: {case.outcome}"
        _draw_wires(case, chips, colour, drawing, unit)
        _draw_unit(case, outcome, drawing, unit, in_a_list=in_a_list)


def _draw_wires(case: _Case, chips: list[Rect], colour: str, drawing: Drawing, unit: Rect) -> None:
    width = unit.width / len(case.conditions)
    for index, (condition, _) in enumerate(case.conditions):
        chip, is_met = chips[condition.place], condition.adds > 0
        ends = [(chip.centre_x, chip.bottom), (unit.left + (index + 0.5) * width, unit.top)]
        drawing.line(ends, colour if is_met else "muted", 3, dashed=not is_met)


def _draw_unit(case: _Case, outcome: str, drawing: Drawing, box: Rect, *, in_a_list: bool) -> None:
    """Its conditions side by side or in a list, and under them their sum."""
    size, count = max(LEAST, min(22 if in_a_list else 24, 0.29 * box.height)), len(case.conditions)
    above = box._replace(height=0.56 * box.height)
    for index, (condition, words) in enumerate(case.conditions):
        along = (index + 0.5) / count
        if in_a_list:
            at, room = (above.centre_x, above.top + along * above.height), box.width
        else:
            at, room = (above.left + along * above.width, above.centre_y), box.width / count
        said = drawing.text(at, words, size, align="centre", most=room - 60)
        drawing.verdict((said.right + 18, said.centre_y), 0.7 * size, right=condition.adds > 0)
    below = Rect.between(box.left + 10, above.bottom - 10, box.right - 10, box.bottom)
    if in_a_list:
        drawing.paragraph(below, outcome, size, "text", bold=True)
    else:
        drawing.text(below.centre, outcome, size, align="centre", bold=True, most=below.width)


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
