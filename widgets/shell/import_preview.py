"""The first examples of an import, as they were understood."""

from collections.abc import Sequence
from itertools import islice

from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing, Spot
from explorer.drawing.text import width_of
from explorer.files.importing import Reading
from explorer.files.workbooks import first_rows
from explorer.screens.writing import TokenRun, draw_token_run
from explorer.session.importer import Offer
from explorer.spec.shortening import shortened
from explorer.tasks.cutting import UNKNOWN, with_visible_spaces
from explorer.tasks.kinds.pictures import Pictures
from explorer.tasks.kinds.table import Table
from explorer.tasks.kinds.text import PlainText
from explorer.tasks.notes import RecordNumber
from explorer.tasks.pairs.reading import pair_in
from explorer.tasks.pairs.small import PromptsAndAnswers
from explorer.tasks.registry import task_of
from explorer.tasks.tables.cells import INPUT_SEPARATOR
from explorer.tasks.tables.examples import Row
from explorer.tasks.tables.settings import columns_of
from widgets.kit import theme
from widgets.shell.import_pictures import draw_classes

_MOST_TOKENS = 700


def draw_preview(offer: Offer, drawing: Drawing, box: Rect) -> None:
    size = theme.px(13)
    pitch = 1.85 * size
    rows = max(1, int(box.height / pitch))
    if not offer.race:  # the lines as they stand, which may show what is wrong
        for index, line in enumerate(_first_lines(offer.reading, rows)):
            shown = shortened(line, 300).replace("\t", f" {with_visible_spaces(chr(9))} ")
            drawing.text(
                (box.left, box.top + (index + 0.5) * pitch),
                shown,
                size,
                "muted",
                most=box.width,
            )
    elif isinstance(task := task_of(offer.race.task), Table):
        first = list(islice(task.examples.rows, max(1, rows - 1)))
        _draw_table(first, ("input", "target"), set(task.fields[0]), size, drawing, box)
    elif isinstance(task, PromptsAndAnswers):
        first = _first_pairs(task, max(1, rows - 1))
        _draw_table(first, ("prompt", "answer"), set(task.classes), size, drawing, box)
    elif isinstance(task, Pictures):
        draw_classes(task, drawing, box)
    elif isinstance(task, PlainText):
        tokens = task.vocabulary.encode(task.beginning)[:_MOST_TOKENS]
        draw_token_run(TokenRun([task.classes[x] for x in tokens]), (size, size), drawing, box)


def _first_lines(reading: Reading, count: int) -> list[str]:
    lines = reading.text[:100_000].split("\n")[:count]
    is_sheet = reading.sheets and "column" not in reading.settings
    return (
        [INPUT_SEPARATOR.join(cells) for cells in first_rows(reading.text, count)]
        if is_sheet
        else lines
    )


def _first_pairs(task: PromptsAndAnswers, count: int) -> list[Row]:
    """With the marks that follow each prompt and each answer."""
    columns, rows = columns_of(task.spec), []
    for record in columns.usable[:count]:
        prompt, answer, _ = pair_in(record, columns)
        sides = task.prompt_tokens(prompt)[1:], task.answer_tokens(prompt, answer)
        given, wanted = (tuple(task.classes[token] for token in side) for side in sides)
        rows.append(Row(record.line, given, wanted, prompt))
    return rows


def _draw_table(
    rows: Sequence[Row],
    titles: tuple[str, str],
    known: set[str],
    size: int,
    drawing: Drawing,
    box: Rect,
) -> None:
    pitch = 1.85 * size
    place = "record" if isinstance(rows[0].line, RecordNumber) else "line"
    left = box.left + width_of(place, size) + 2 * size
    wanted = [
        max((_span(getattr(x, side), size) for x in rows), default=1)
        for side in ("input", "target")
    ]
    room = box.right - left - 2 * size
    first = wanted[0] if sum(wanted) <= room else room * min(0.7, max(0.3, wanted[0] / sum(wanted)))
    first = max(first, 4 * size, room - wanted[1] if sum(wanted) > room else 0)
    starts = left, left + first + 2 * size
    for x, title in zip((box.left, *starts), (place, *titles), strict=True):
        drawing.text((x, box.top + pitch / 2), title, size - 1, "muted")
    for index, row in enumerate(rows, 1):
        y = box.top + (index + 0.5) * pitch
        drawing.text((box.left, y), str(row.line), size - 1, "muted")
        _draw_tokens(row.input, known, size, drawing, (starts[0], starts[0] + first, y))
        _draw_tokens(row.target, None, size, drawing, (starts[1], box.right, y))


def _width(name: str, size: int) -> float:
    return max(0.95 * size, width_of(name, size) + 0.5 * size)


def _span(names: Sequence[str], size: int) -> float:
    return sum(_width(shortened(name, 48), size) + 2 for name in names[:100]) + size


def _draw_tokens(
    names: Sequence[str],
    known: set[str] | None,
    size: int,
    drawing: Drawing,
    at: tuple[float, float, float],
) -> None:
    """Inputs come with the `known` tokens. Any other is struck through."""
    (x, end, y), answers = at, known is None
    for name in (shortened(name, 48) for name in names):
        width = _width(name, size) if x > at[0] else min(_width(name, size), end - x - size)
        if x + width > end - size + 1:
            drawing.text((x, y), "…", size, "muted")
            return
        own = Rect(x, y - 0.78 * size, width, 1.56 * size)
        drawing.rectangle(
            own, "good_fill" if answers else "card", None if answers else "border", 3, 1
        )
        drawing.text(
            (own.centre_x, y), name, size, "good" if answers else "text", "centre", most=width
        )
        if known is not None and name not in known and not name.endswith("…"):
            drawing.line([(x + 3, y), (x + width - 3, y)], "warn", 1.2)
            drawing.spots.append(Spot(own, f"Too rare for a token of its own: read as {UNKNOWN}."))
        x += width + 2
