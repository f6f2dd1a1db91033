"""What models answer to prompts, beside the right answers: for cards and for screens."""

from collections.abc import Sequence
from typing import NamedTuple

from explorer.analysis.questions import Sample, Write
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing, Ink, Spot
from explorer.drawing.text import elided, widest, wrapped
from explorer.drawing.theme import text_colour
from explorer.tasks.cutting import NEWLINE
from explorer.tasks.pairs.task import Pairs

ANSWERS_KEY = "Answers to held-out prompts. The score is the share that is wholly right."
_LEADING = 1.3  # in sizes of the type
_MOST_LINES = 3  # of one prompt or answer
_RIGHT = "Right answer"
_VERDICTS = {True: ("✓", "good"), False: ("✗", "bad"), None: ("", "text")}


class Answered(NamedTuple):
    prompt: str
    written: str
    right: str  # empty if the table does not have the prompt
    is_right: bool | None  # None if that is unknown, or the model was stopped while still right


AnswerColumn = tuple[str, str, Sequence[Answered]]  # a title, its colour, and one model's answers


def answered(task: Pairs, question: Write, samples: Sequence[Sample]) -> list[Answered]:
    """Each sample, with what the table says of its prompt."""
    found = []
    for sample in samples:
        prompt, written = sample.prompt.removesuffix(task.answer_separator), sample.continuation
        right = task.answers_to(prompt)
        is_right = written in right if right else None
        begun = (answer for answer in right if written and answer.startswith(written))
        most = question.tokens or task.most_written
        if not is_right and any(len(task.answer_tokens(prompt, x)) > most for x in begun):
            is_right = None
        found.append(
            Answered(prompt, written, written if is_right else "".join(right[:1]), is_right)
        )
    return found


def _lines(text: str, size: int, width: float, most: int, *, keep_end: bool = False) -> list[str]:
    """A long prompt keeps its end, where the question usually stands."""
    text = text.replace("\n", f"{NEWLINE} ")
    lines = wrapped(text[-600:] if keep_end else text[:600], size, width - size) or [""]
    if len(lines) > most and keep_end:
        lines = ["… " + lines[-most], *lines[len(lines) - most + 1 :]]
    elif len(lines) > most:
        lines = [*lines[: most - 1], lines[most - 1] + " …"]
    return [elided(line, size, width) for line in lines]


def _draw_lines(lines: Sequence[str], size: int, ink: str, drawing: Drawing, box: Rect) -> None:
    for index, line in enumerate(lines):
        drawing.text((box.left, box.top + (index + 0.5) * _LEADING * size), line, size, ink)


def _draw_written(answer: Answered, size: int, drawing: Drawing, box: Rect) -> None:
    """With a mark, so that colour is not the only sign."""
    mark, ink = _VERDICTS[answer.is_right]
    if mark:
        _draw_lines([mark], size, ink, drawing, box)
        box = box.adjusted(1.2 * size, 0, 0, 0)
    most = max(1, round(box.height / (_LEADING * size)))
    lines = _lines(answer.written or "(nothing)", size, box.width, most)
    _draw_lines(lines, size, ink if answer.written else "muted", drawing, box)
    drawing.spots.append(Spot(box, answer.written))


def draw_answers(answers: Sequence[Answered], size: int, drawing: Drawing, box: Rect) -> None:
    """One model's, one under another. The model has no say in the heights, so cards line up."""
    y, pitch = box.top, _LEADING * size
    beside = size + widest((f"right: {answer.right[:200]}" for answer in answers), size)
    is_beside = beside < 0.55 * box.width and any(answer.right for answer in answers)
    for index, answer in enumerate(answers):
        prompt = _lines(answer.prompt, size, box.width - 4, _MOST_LINES, keep_end=True)
        right = _lines(f"right: {answer.right}", size, box.width - 4, 2) if answer.right else []
        own = len(right) or _MOST_LINES
        height = pitch * (len(prompt) + own + (0 if is_beside else len(right)))
        if index and y + height > box.bottom:
            return
        if index:
            drawing.line([(box.left, y - 0.3 * size), (box.right, y - 0.3 * size)], "border", 1)
        _draw_lines(prompt, size, "text", drawing, Rect(box.left + 2, y, 0, 0))
        room = box.width - 4 - (beside if is_beside else 0)
        written = Rect(box.left + 2, y + len(prompt) * pitch, room, own * pitch)
        _draw_written(answer, size, drawing, written)
        at = (written.right + size, written.top) if is_beside else (written.left, written.bottom)
        _draw_lines(right, size, "muted", drawing, Rect(*at, 0, 0))
        y += height + 0.6 * size


def draw_answer_table(
    columns: Sequence[AnswerColumn], size: int, drawing: Drawing, box: Rect
) -> None:
    """A row for each prompt, with its right answer and then each model's.

    Where the prompts would get too narrow a column, each stands above its answers.
    """
    first, gap, pitch = columns[0][2], 1.1 * size, _LEADING * size
    is_known = any(answer.right for answer in first)
    titles: list[tuple[str, Ink]] = [(_RIGHT, "muted")] if is_known else []
    titles += [(title, text_colour(colour)) for title, colour, _ in columns]
    asked = widest((answer.prompt[:200] for answer in first), size) + 2 * size
    needed = max(
        widest((answer.right[:200] or "m" * 200 for answer in first), size) + 2.5 * size,
        widest((title for title, _ in titles), size, bold=True),
    )
    spare = max(0.2 * box.width, box.width - (needed + gap) * len(titles))
    is_above = spare < asked / 2
    prompt_width = box.width if is_above else min(asked, spare)
    indent = 0 if is_above else prompt_width + gap
    width = (box.width - indent + gap) / len(titles) - gap
    lefts = [box.left + indent + place * (width + gap) for place in range(len(titles))]
    if not is_above:
        drawing.text((box.left, box.top + pitch / 2), "Prompt", size, "muted", bold=True)
    for left, (title, ink) in zip(lefts, titles, strict=True):
        drawing.text((left, box.top + pitch / 2), title, size, ink, bold=True, most=width)
    y = box.top + pitch + 0.6 * size
    for index, row in enumerate(zip(*(answers for *_, answers in columns), strict=False)):
        prompt = _lines(row[0].prompt, size, prompt_width, _MOST_LINES, keep_end=True)
        right = _lines(row[0].right, size, width, _MOST_LINES)
        lines = len(right) if is_known else _MOST_LINES
        top = y + len(prompt) * pitch if is_above else y
        height = pitch * (lines if is_above else max(lines, len(prompt)))
        if index and top + height > box.bottom:
            return
        drawing.line([(box.left, y - 0.3 * size), (box.right, y - 0.3 * size)], "border", 1)
        _draw_lines(prompt, size, "text", drawing, Rect(box.left, y, 0, 0))
        if is_known:
            _draw_lines(right, size, "muted", drawing, Rect(lefts[0], top, 0, 0))
        for left, answer in zip(lefts[is_known:], row, strict=True):
            _draw_written(answer, size, drawing, Rect(left, top, width, height))
        y = top + height + 0.6 * size
