"""Two samples to vote on, a list of votes, and samples before and after: for views and screens."""

from collections.abc import Sequence

from explorer.drawing import theme
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import HIGHLIGHT, Align, Drawing, Ink, Spot
from explorer.drawing.text import elided, widest, wrapped
from explorer.drawing.theme import text_colour
from explorer.session.ballot import BeforeAndAfter, Pair
from explorer.spec.votes import Vote
from explorer.tasks.cutting import NEWLINE
from explorer.tasks.notes import counted

_PITCH = 1.3  # of lines, in sizes of the type
_SHORT = 9  # the width of a sample that can stand in a grid, likewise


def on_one_line(text: str) -> str:
    return " ".join(text.replace("\n", f" {NEWLINE} ").split()) or "(nothing)"


def _fitting_size(drawing: Drawing, box: Rect, text: str, most: int, *, bold: bool) -> int:
    """The largest in which it fits the box with no word broken; or else the drawing's least."""
    text, least = on_one_line(text), min(most, drawing.least_size)
    longest = widest(text.split(), 1, bold=bold)
    for size in range(min(most, int(box.width / max(longest, 1))), least, -1):
        if len(wrapped(text, size, box.width, bold=bold)) * 1.22 * size <= box.height:
            return size
    return least


def _draw_fitted(
    drawing: Drawing, box: Rect, text: str, most: int, ink: Ink, align: Align, *, bold: bool = False
) -> None:
    """A user's or a model's text, as large as fits. Any rest is cut."""
    size = _fitting_size(drawing, box, text, most, bold=bold)
    lines = wrapped(on_one_line(text), size, box.width, bold=bold)
    room = int(box.height / (1.22 * size))
    if len(lines) > (room := max(1, room)):
        lines[room - 1 :] = [elided(" ".join(lines[room - 1 :]), size, box.width, bold=bold)]
    drawing.paragraph(box, "\n".join(lines), size, ink, align, bold=bold)


def draw_pair(pair: Pair, size: int, pointed: int | None, drawing: Drawing, box: Rect) -> None:
    """On two cards, under their prompt. `pointed` is 0 for the left one, and 1 for the right."""
    if pair.prompt:
        above = box._replace(height=min(0.3 * box.height, 1.1 * size))
        _draw_fitted(drawing, above, pair.prompt, round(0.42 * size), "muted", "centre")
        box = box.adjusted(0, above.height + 6, 0, 0)
    gap = 0.3 * size
    width = (box.width - gap) / 2
    room = Rect(0, 0, width - 2 * gap, box.height - gap)
    # One size for both, since the larger would look like the favourite.
    shared = min(_fitting_size(drawing, room, text, size, bold=True) for text in pair[1:])
    for side, text in enumerate((pair.left, pair.right)):
        card = Rect(box.left + side * (width + gap), box.top, width, box.height)
        if side == pointed:
            drawing.rectangle(card, theme.colour(HIGHLIGHT, 0.14), HIGHLIGHT, 0.2 * size, 5)
        else:
            drawing.rectangle(card, "inset", "border", 0.2 * size)
        inner = room.translated(card.left + gap, card.top + gap / 2)
        _draw_fitted(drawing, inner, text, shared, "text", "centre", bold=True)
        drawing.spots.append(Spot(card, "", "vote", side))


def draw_votes(votes: Sequence[Vote], size: int, drawing: Drawing, box: Rect) -> None:
    """Each chosen answer beside its rejected one; in two columns, where they are short."""
    answers = [on_one_line(text) for vote in votes for text in (vote.chosen, vote.rejected)]
    has_prompts = any(vote.prompt for vote in votes)
    columns = 2 if 4 * (widest(answers, size, bold=True) + 2 * size) < box.width else 1
    columns = 1 if has_prompts else columns
    rows = -(-len(votes) // columns)
    size = max(drawing.least_size, min(size, int(box.height / (1.5 * rows))))
    if (room := max(2, int(box.height / (1.5 * size)))) < rows:
        rows = room - 1
        rest = f"and {counted(len(votes) - rows * columns, 'more vote')}"
        drawing.text((box.centre_x, box.bottom - 0.7 * size), rest, size, "muted", "centre")
    pitch, width = min(2 * size, box.height / min(room, rows + 1)), box.width / columns
    pitch = min(pitch, box.height / rows)
    cell = (width - size) / (3 if has_prompts else 2)
    for index, vote in enumerate(votes[: rows * columns]):
        left, y = box.left + index // rows * width, box.top + (index % rows + 0.5) * pitch
        line = Rect(left, y - 0.45 * pitch, width - size, 0.9 * pitch)
        drawing.rectangle(line, "inset", None, 0.3 * size)
        if has_prompts:
            prompt = elided(on_one_line(vote.prompt), size, cell - size)
            drawing.text((left + 0.5 * size, y), prompt, size, "muted")
            left += cell
        for text, is_chosen in ((vote.chosen, True), (vote.rejected, False)):
            drawing.verdict((left + 0.8 * size, y), 0.6 * size, right=is_chosen)
            shown = elided(on_one_line(text), size, cell - 1.7 * size, bold=is_chosen)
            ink = "text" if is_chosen else "muted"
            drawing.text((left + 1.5 * size, y), shown, size, ink, bold=is_chosen)
            left += cell
        drawing.spots.append(Spot(line, vote_in_words(vote)))


def vote_in_words(vote: Vote) -> str:
    after = f" after “{on_one_line(vote.prompt)}”" if vote.prompt else ""
    return f"“{on_one_line(vote.chosen)}” over “{on_one_line(vote.rejected)}”{after}"


def draw_before_and_after(
    rows: Sequence[BeforeAndAfter], after: str, colour: str, size: int, drawing: Drawing, box: Rect
) -> None:
    """As many as have room. A sample has one place on both sides, and has colour if it differs."""
    has_prompts, gap = len({row.prompt for row in rows}) > 1, 2 * size
    width = (box.width + gap) / (3 if has_prompts else 2) - gap
    top = box.top + 1.9 * size
    lefts = [box.right - 2 * width - gap, box.right - width]
    own_inks: tuple[Ink, Ink] = "text", text_colour(colour)
    for left, title, ink in zip(lefts, ("Before", after), own_inks, strict=True):
        drawing.text((left, box.top + 0.7 * size), title, size, ink, bold=True, most=width)
        drawing.line([(left, top - 0.35 * size), (left + width, top - 0.35 * size)], "border")
    if not has_prompts:  # then it is the beginning of each sample
        beginning = rows[0].prompt if len(rows[0].prompt) < _SHORT else ""
        rows = [BeforeAndAfter("", beginning + x.before, beginning + x.after) for x in rows]
    widths = sorted(widest(map(on_one_line, row[1:]), size) for row in rows)
    usual = widths[int(0.9 * (len(widths) - 1))] + 1.5 * size
    is_short = usual < _SHORT * size and not has_prompts
    columns = max(1, int(width / max(usual, 5 * size))) if is_short else 1
    lines = 1
    if not is_short:  # a few rows take all the room that they need, and many share it
        fitting = int(((box.bottom - top) / (len(rows) * size) - 0.4) / _PITCH)
        lines = min(int(usual / width) + 1, max(2 if has_prompts else 4, fitting))
        lines = max(lines, 2 if has_prompts else 1)
    height = (_PITCH * lines + (0.1 if is_short else 0.4)) * size
    for index, row in enumerate(rows[: columns * max(1, int((box.bottom - top) / height))]):
        across, down = index % columns * width / columns, top + index // columns * height
        cell = Rect(across, down, width / columns - 0.9 * size, _PITCH * lines * size)
        if has_prompts:
            _draw_fitted(drawing, cell.translated(box.left, 0), row.prompt, size, "muted", "left")
        is_new = row.before != row.after
        inks: tuple[Ink, Ink] = own_inks if is_new else ("muted", "muted")
        for left, text, ink in zip(lefts, row[1:], inks, strict=True):
            own = cell.translated(left, 0)
            _draw_fitted(drawing, own, text, size, ink, "left")
            drawing.spots.append(Spot(own, on_one_line(text)))


def changes_in_words(rows: Sequence[BeforeAndAfter]) -> str:
    if all(row.before == row.after for row in rows):
        return "Both sides are drawn with the same random numbers, and no sample has changed."
    return "Both sides are drawn with the same random numbers. Coloured samples have changed."
