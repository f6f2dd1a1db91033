"""The panes of a text: what models write, what one expects next, and how a text is cut."""

from dataclasses import replace
from functools import partial

from explorer.analysis.questions import Sample
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import Drawing
from explorer.drawing.theme import text_colour
from explorer.figures.maps import has_blocks
from explorer.figures.paragraph import set_words
from explorer.screens.answers import AnswerColumn, answered, draw_answer_table
from explorer.screens.descriptions.examples import (
    describe_answers,
    describe_cuts,
    describe_next,
    describe_writing,
)
from explorer.screens.illustration import Illustration
from explorer.screens.map_panes import about_model
from explorer.screens.page import LEAST, SMALL
from explorer.screens.score_panes import listed
from explorer.screens.writing import (
    COPY_KEY,
    TokenRun,
    draw_chances,
    draw_items,
    draw_passages,
    draw_token_run,
    token_places,
)
from explorer.session.focus import Asker, NotShownError
from explorer.session.frame import Frame
from explorer.session.writing import ShownWriting, has_short_lines, samples_question
from explorer.spec.sampling import Sampling
from explorer.spec.scene import Pane
from explorer.tasks.language import as_language
from explorer.tasks.notes import counted
from explorer.tasks.pairs.task import Pairs

_LEFT_OUT = ", leaving out the first"
_GAP, _WIDEST_BARS = 36, 640
_WIDEST_LIST = 340  # one column of short samples: a class cannot read dozens


def _text(frame: Frame) -> ShownWriting:
    if not frame.text:
        raise NotShownError("Only a text has this picture.")
    return frame.text


def writing(pane: Pane, asker: Asker) -> Illustration:
    """A column for each model; or for each way of drawing, with one model."""
    frame, own = asker.focused(pane)
    text, columns = _text(frame), list[tuple[str, str, list[Sample] | None]]()
    answers: list[AnswerColumn] = []
    compared = [(own, each) for each in pane.samplings]
    for runs, sampling in compared or [(r, text.writing.sampling) for r in listed(pane, frame)[:4]]:
        chosen = replace(text.writing, sampling=sampling)
        question = samples_question(as_language(runs.task), chosen, frame.intervention(runs))
        asker.requests.add_samples(frame, runs, question)
        title = str(sampling).capitalize() if compared else runs.model.name
        found = frame.latest(runs, question)
        if found and found[0] != runs.snapshot_step:
            title += f", at step {found[0]:,}"
        elif found and not frame.is_answered_at(runs, found[0], question):
            title += ", still writing…"
        colour = "text" if compared else runs.model.colour
        columns.append((title, colour, found and found[1]))
        if found and isinstance(runs.task, Pairs):
            answers.append((title, colour, answered(runs.task, question, found[1])))
    if any(samples is None for *_, samples in columns):
        raise NotShownError(frame.placeholder(own))
    if answers:
        table = partial(draw_answer_table, answers, 22)
        return Illustration(table, describe=lambda: describe_answers(answers))

    def draw(drawing: Drawing, box: Rect) -> None:
        width = (box.width + _GAP) / len(columns) - _GAP
        if has_short_lines(text.task):
            width = min(width, _WIDEST_LIST)
            box = Rect.around(box.centre, len(columns) * (width + _GAP) - _GAP, box.height)
        titles = [set_words(title, width, 24, lines=2, bold=True) for title, *_ in columns]
        top = max(title.height for title in titles) + 8
        for index, (title, (_, colour, samples)) in enumerate(zip(titles, columns, strict=True)):
            left = box.left + index * (width + _GAP)
            title.draw(drawing, (left, box.top), text_colour(colour))
            inner = Rect(left, box.top + top, width, box.height - top - 30)
            if has_short_lines(text.task):
                draw_items(samples or [], 30 if width > 240 else 22, drawing, inner)
            else:
                size = 28 if len(samples or ()) == 1 and width > 480 else 22
                draw_passages(samples or [], size if width > 330 else SMALL, drawing, inner)
        if any(sample.copied for *_, samples in columns for sample in samples or ()):
            drawing.text((box.left, box.bottom - 11), COPY_KEY, SMALL, "warn", most=box.width)

    return Illustration(draw, describe=lambda: describe_writing(columns))


def next_token(pane: Pane, asker: Asker) -> Illustration:
    frame, runs = asker.focused(pane)
    text, selection = _text(frame), frame.selection
    outlook = asker.ask(frame, runs, text.question(frame.intervention(runs)))
    head = selection.head_of(runs.model) if selection.layer in runs.model.attention_layers else None
    names, sampling = text.task.classes, text.writing.sampling
    weights = text.attention(outlook, head) if head else None
    run = TokenRun(text.names, None, text.chosen, weights, outlook.first, frame.hides_start_token)

    def draw(drawing: Drawing, box: Rect) -> None:
        spare = max(0, box.width - _WIDEST_BARS) / 2
        box = box.adjusted(spare, 0, -spare, 0)
        size = 30 if len(run.names) < 16 else 22
        needed = token_places(run.names, size, box.width)[-1].bottom + 1
        height = min(0.4 * box.height, needed)
        draw_token_run(run, (LEAST, size), drawing, Rect(box.left, box.top, box.width, height))
        said = "its odds for the next token"
        if sampling != Sampling():
            said += "; outlined: the plain ones"
        drawing.text((box.left, box.top + height + 16), said, SMALL, "muted", most=box.width)
        below = box.adjusted(0, height + 30, 0, 0)
        draw_chances(names, outlook.logits, sampling, 22, drawing, below, colour=runs.model.colour)

    darker = "more weight from the outlined token"
    if frame.hides_start_token:
        darker += _LEFT_OUT
    return Illustration(
        draw,
        title=about_model(frame, runs, head if has_blocks(runs.model) else None).title
        if sampling == Sampling()
        else str(sampling).capitalize(),
        colour=runs.model.colour,
        darker="" if weights is None else darker,
        describe=lambda: describe_next(run, names, outlook.logits, sampling),
    )


def tokens(pane: Pane, asker: Asker) -> Illustration:
    """The prompt as each race cuts it."""
    rows = []
    for race in pane.races or (pane.variant,):
        text = _text(asker.frame_for_pane(pane.model_copy(update={"variant": race})))
        names = [text.task.classes[token] for token in text.given[text.task.has_start :]]
        known = f"{counted(len(names), 'token')}, from a vocabulary of {len(text.task.classes):,}"
        first = max(0, len(names) - len(text.task.seen(text.given)))
        rows.append((f"{race}: {known}" if race else known, TokenRun(names, first=first)))

    def draw(drawing: Drawing, box: Rect) -> None:
        for size in range(34, LEAST - 1, -1):
            places = (token_places(run.names, size, box.width) for _, run in rows)
            heights = [each[-1].bottom if each else 0 for each in places]
            if (spare := box.height - sum(heights) - 52 * len(rows)) >= 0:
                break
        y = box.top + max(0, spare) / (len(rows) + 1)
        for (title, run), height in zip(rows, heights, strict=True):
            drawing.text((box.left, y + 14), title, 23, bold=True, most=box.width)
            own = Rect(box.left, y + 34, box.width, min(height, box.bottom - y - 34))
            draw_token_run(run, (size, size), drawing, own)
            y += height + 52 + max(0, spare) / (len(rows) + 1)

    return Illustration(draw, describe=lambda: describe_cuts(rows))
