"""A show of hands: as it is counted at a prediction, and beside the result."""

from collections.abc import Sequence

from explorer.drawing import theme
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import HIGHLIGHT, Drawing, Spot
from explorer.drawing.text import width_of
from explorer.figures.paragraph import draw_words
from explorer.screens.page import LEAST

COUNT_WIDTH = 110


def draw_share(drawing: Drawing, box: Rect, hands: Sequence[int], option: int, ink: str) -> None:
    """A bar behind an option's words, as long as its share of the hands."""
    if any(hands) and hands[option]:
        width = max(20, box.width * hands[option] / sum(hands))
        drawing.rectangle(box._replace(width=width), theme.colour(ink, 0.2), None, 10)


def draw_count(drawing: Drawing, box: Rect, count: int, option: int, *, is_typed: bool) -> None:
    """At the right end of an option, in a field that a click or the keys can change."""
    field = Rect(box.right - COUNT_WIDTH, box.top, COUNT_WIDTH, box.height).adjusted(0, 5, -8, -5)
    edge, width = (HIGHLIGHT, 3) if is_typed else ("border", 1)
    drawing.rectangle(field, "card", edge, 8, width)
    size = max(LEAST, min(30, int(0.6 * field.height)))
    drawing.text(field.centre, f"{count:,}", size, align="centre", bold=True)
    drawing.spots.append(Spot(field, action="count", number=option))


def draw_result(
    drawing: Drawing, box: Rect, options: Sequence[str], hands: Sequence[int], answer: int | None
) -> None:
    """Every option with its hands. The right one is ticked, once that is known."""
    pitch = box.height / len(options)
    size = max(LEAST, min(24, int(0.55 * pitch)))
    for index, option in enumerate(options):
        row = Rect(box.left, box.top + index * pitch, box.width, pitch - 6)
        is_right, y = index == answer, row.centre_y
        drawing.rectangle(row, "good_fill" if is_right else "inset", None, 10)
        draw_share(drawing, row, hands, index, "good" if is_right else "muted")
        if is_right:
            drawing.verdict((row.left + 28, y), 18, right=True)
        count = hands_text(hands, index)
        drawing.text((row.right - 16, y), count, size, align="right", bold=is_right)
        room = row.width - 90 - width_of(count, size, bold=True)
        draw_words(drawing, (row.left + 56, y), option, size, bold=is_right, most=room)


def hands_text(hands: Sequence[int], option: int) -> str:
    count = hands[option]
    return f"{count:,} {'hand' if count == 1 else 'hands'}, {count / sum(hands):.0%}"


def hands_sentence(options: Sequence[str], hands: Sequence[int], answer: int | None) -> str:
    """For the scene that shows the result."""
    if answer is not None:
        return f"{hands[answer]:,} of {sum(hands):,} hands were right: “{options[answer]}”."
    most = max(hands)
    favourites = [option for option, count in zip(options, hands, strict=True) if count == most]
    if favourites[1:]:
        return f"The class was divided: no option had more than {most:,} of {sum(hands):,} hands."
    return f"The class's favourite, with {most:,} of {sum(hands):,} hands: “{favourites[0]}”."
