"""A group of samples as a table, with a bar for each one's push: for the view and for screens."""

import math
from collections.abc import Sequence

from explorer.analysis.reinforcing import Attempt
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing, Spot
from explorer.drawing.text import elided, widest, width_of
from explorer.figures.group import Pushed, ShownGroup
from explorer.screens.descriptions.phrases import listing, sentences
from explorer.tasks.cutting import NEWLINE

_PITCH = 1.4  # of the rows, in sizes of the type
_BARS, _NUMBER, _GAP = 7.5, 3.9, 2.0  # the widths of the bars, of a number and between tables
_LONGEST_TEXT = 34
_DESCRIBED = 3  # samples from each end


def _text(attempt: Attempt) -> str:
    text = attempt.text.strip(" ").replace("\n", NEWLINE) or "(nothing)"
    return f"{text}…" if attempt.is_cut_off else text


def _number(value: float, sign: str = "") -> str:
    form = ".2f" if abs(value) < 100 else ".3g"
    return f"{value:{sign}z{form}}".replace("-", "−")


def draw_group(group: ShownGroup, drawing: Drawing, box: Rect) -> None:
    """Tables side by side, as many as fit. Without room for all, the middling samples go."""
    style = drawing.style
    size, small = style.large, style.small
    if not style.abridges:  # a view has room to spare in a large window
        size = round(min(1.6 * size, max(size, box.height / 30)))
        small = max(small, round(0.8 * size))
    caption = elided(group.caption.replace("\n", NEWLINE), size, box.width, bold=True)
    drawing.text((box.left, box.top + 0.7 * size), caption, size, bold=True)
    foot = group.verdict
    if (answer := group.samples[0].attempt.answer) is not None:
        foot = f"Right answer: {elided(answer, small, box.width / 3)}. {foot}"
    box = box.adjusted(0, 1.8 * size, 0, -1.8 * small)

    texts = min(_LONGEST_TEXT * size, widest((_text(x.attempt) for x in group.samples), size))
    others = (_BARS + _NUMBER * (1 + group.has_leash)) * size
    needed = max(6 * size, texts) + others
    rows = max(3, int((box.height - 1.6 * small) / (_PITCH * size)))
    fitting = max(1, int((box.width + _GAP * size) / (needed + _GAP * size)))
    tables = min(2, fitting, math.ceil(len(group.samples) / rows))
    listed = _abridged(group.samples, rows * tables)
    rows = math.ceil(len(listed) / tables)
    width = min(needed + 4 * size, (box.width + _GAP * size) / tables - _GAP * size)
    for index in range(tables):
        place = Rect(box.left + index * (width + _GAP * size), box.top, width, box.height)
        _draw_table(group, listed[index * rows :][:rows], (size, small), drawing, place)
    below = min(box.bottom, box.top + 1.6 * small + rows * _PITCH * size) + 1.1 * small
    drawing.text((box.left, below), foot, small, "muted", most=box.width)


def _abridged(samples: Sequence[Pushed], room: int) -> list[Pushed | int]:
    """A number stands for so many that are left out."""
    if len(samples) <= room:
        return list(samples)
    first, last = room // 2, (room - 1) // 2
    return [*samples[:first], len(samples) - first - last, *samples[-last:]]


def _draw_table(
    group: ShownGroup,
    rows: Sequence[Pushed | int],
    sizes: tuple[int, int],
    drawing: Drawing,
    box: Rect,
) -> None:
    size, small = sizes
    half = min(_BARS * size, 0.32 * box.width) / 2
    axis = box.right - half
    pull_at = axis - half - 0.5 * size
    reward_at = pull_at - _NUMBER * size * group.has_leash
    room = (
        reward_at - box.left - 0.5 * size - widest((_number(x.reward) for x in group.samples), size)
    )
    y = box.top + 0.6 * small
    drawing.text((box.left, y), "sample", small, "muted")
    drawing.text((reward_at, y), "reward", small, "muted", "right")
    if group.has_leash:
        drawing.text((pull_at, y), "leash", small, "muted", "right")
    drawing.text((axis - 0.4 * small, y), "down", small, "bad", "right")
    drawing.text((axis + 0.4 * small, y), "up", small, "good")
    top, pitch = box.top + 1.6 * small, _PITCH * size
    strongest = max(abs(sample.push) for sample in group.samples) or 1
    for index, row in enumerate(rows):
        y = top + (index + 0.5) * pitch
        if isinstance(row, int):
            drawing.text((box.left, y), f"… {row} more", small, "muted")
            continue
        text = _text(row.attempt)
        drawing.text((box.left, y), text, size, most=room, shrink=width_of(text, small) < room)
        drawing.text((reward_at, y), _number(row.reward), size, align="right")
        if group.has_leash:
            drawing.text((pull_at, y), _number(row.pull, "+"), size, "muted", "right")
        if length := half * row.push / strongest:
            bar = Rect(min(axis, axis + length), y - 0.3 * pitch, abs(length), 0.6 * pitch)
            drawing.rectangle(bar, "good" if length > 0 else "bad", None, 2)
        tip = f"{text}\nreward {_number(row.reward)}, push {_number(row.push, '+')}"
        drawing.spots.append(Spot(Rect(box.left, y - pitch / 2, box.width, pitch), tip))
    drawing.line([(axis, top), (axis, top + len(rows) * pitch)], "muted", 1)


def describe_group(group: ShownGroup) -> str:
    def named(samples: Sequence[Pushed]) -> str:
        return listing(f"“{_text(x.attempt)}” (reward {_number(x.reward)})" for x in samples)

    if group.is_level:
        return sentences(
            group.caption, group.verdict, f"Such as {named(group.samples[:_DESCRIBED])}"
        )
    up = [sample for sample in group.samples if sample.push > 0][:_DESCRIBED]
    down = [sample for sample in reversed(group.samples) if sample.push < 0][:_DESCRIBED]
    ends = f"Pushed up most: {named(up)}", f"Pushed down most: {named(down)}"
    return sentences(group.caption, group.verdict, *ends)
