"""Samples of writing, a run of tokens, and the next token's chances: for views and screens."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from explorer.analysis.history import Floats
from explorer.analysis.questions import Sample
from explorer.analysis.sampling import chances
from explorer.drawing import theme
from explorer.drawing.geometry import Rect
from explorer.drawing.marks import HIGHLIGHT, Drawing, Spot
from explorer.drawing.text import elided, widest, width_of
from explorer.spec.sampling import Sampling
from explorer.spec.shortening import shortened
from explorer.tasks.cutting import NEWLINE, SPACE, characters

COPY_KEY = "Marked: copied from the training text"
_LEADING = 1.45  # in sizes of the type
_LONGEST_ITEM = 7.5  # the width of a column of short samples, likewise
_TOKEN_HEIGHT, _TOKEN_PITCH = 1.55, 1.85
_WORD = re.compile(r"\n|[^\n ]+ *| +")


def _mark_copy(drawing: Drawing, box: Rect) -> None:
    """With a line, so that colour is not the only sign."""
    drawing.rectangle(box, "warn_fill", None, 3)
    drawing.line([(box.left, box.bottom), (box.right, box.bottom)], "warn", 1.2)


def draw_items(samples: Sequence[Sample], size: int, drawing: Drawing, box: Rect) -> None:
    """Short samples in columns, as many as have room."""
    columns = max(1, int(box.width / (_LONGEST_ITEM * size * 0.85)))
    rows = max(1, int(box.height / (_LEADING * size)))
    width = box.width / columns
    for index, sample in enumerate(samples[: rows * columns]):
        x = box.left + index % columns * width + 3
        y = box.top + (index // columns + 0.5) * _LEADING * size
        line = sample.text.rpartition("\n")[2]
        text = elided(line, size, width - 0.6 * size) if line.strip() else "(nothing)"
        if sample.copied:
            _mark_copy(drawing, Rect(x - 3, y - 0.62 * size, width_of(text, size) + 6, 1.24 * size))
        own = drawing.text((x, y), text, size, "text" if line.strip() else "muted")
        drawing.spots.append(Spot(own, line + (": in the training text" if sample.copied else "")))


def _lines(text: str, size: int, width: float) -> Iterator[tuple[int, int]]:
    """Where each line starts and ends. Blank lines are left out."""
    start = 0
    for word in _WORD.finditer(text):
        if word[0] == "\n":
            if text[start : word.start()].strip():
                yield start, word.start()
            start = word.end()
            continue
        if start < word.start() and width_of(text[start : word.end()].rstrip(), size) > width:
            yield start, word.start()
            start = word.start()
        while width_of(text[start : word.end()].rstrip(), size) > width and word.end() - start > 1:
            end = start + max(1, len(elided(text[start : word.end()], size, width)) - 1)
            yield start, end
            start = end
    if text[start:].strip():
        yield start, len(text)


def draw_passages(samples: Sequence[Sample], size: int, drawing: Drawing, box: Rect) -> None:
    """Long samples one under another, with a rule between them, as far as there is room."""
    y, pitch = box.top, 1.3 * size
    for index, sample in enumerate(samples):
        text = sample.text.replace("\t", " ")
        # Of a long prompt only the end is shown, or no room would be left for what follows it.
        skipped = max(0, len(sample.prompt) - 60)
        lines = [(a + skipped, b + skipped) for a, b in _lines(text[skipped:], size, box.width - 4)]
        room = int((box.bottom - y - (0.6 * size if index else 0)) / pitch)
        if index and room < min(2, len(lines)):
            return
        if index:
            drawing.line([(box.left, y + 0.3 * size), (box.right, y + 0.3 * size)], "border", 1)
            y += 0.6 * size
        for start, end in lines[:room]:
            for first, last in ((max(a, start), min(b, end)) for a, b in sample.copied):
                if first < last:
                    left, right = (width_of(_spaced(text[start:x]), size) for x in (first, last))
                    span = Rect(box.left + 2 + left, y + 0.05 * size, right - left, 1.2 * size)
                    _mark_copy(drawing, span._replace(width=min(span.width, box.right - span.left)))
            drawing.text((box.left + 2, y + pitch / 2), text[start:end], size)
            y += pitch


def _spaced(text: str) -> str:
    return re.sub(" +", " ", text.lstrip())


@dataclass(frozen=True)
class TokenRun:
    names: Sequence[str]
    given: int | None = None  # the tokens after so many were written by the model
    chosen: int | None = None
    weights: Floats | None = None  # that the chosen token gives each
    first: int = 0  # it cannot see those before this one
    skip_first: bool = False  # whether that one is left out of the shading


def token_places(names: Sequence[str], size: int, width: float) -> list[Rect]:
    """From the top left corner. Lines end after a newline, and between words where they can."""
    gap = 0.12 * size
    spans = [
        min(width, max(0.95 * size, width_of(n, size, bold=True) + 0.45 * size)) for n in names
    ]
    starts = [i for i, name in enumerate(names) if name[:1] == SPACE or name == NEWLINE]
    word_ends = dict(pairwise([*starts, len(names)]))
    places, x, y = list[Rect](), 0.0, 0.0
    for index, span in enumerate(spans):
        word = sum(each + gap for each in spans[index : word_ends.get(index, index)])
        needed = word if span < word < width / 2 else span
        if x and (x + needed > width or (index > 1 and names[index - 1] == NEWLINE)):
            x, y = 0.0, y + _TOKEN_PITCH * size
        places.append(Rect(x, y, span, _TOKEN_HEIGHT * size))
        x += span + gap
    return places


def draw_token_run(run: TokenRun, sizes: tuple[int, int], drawing: Drawing, box: Rect) -> None:
    """In the largest of the `sizes` that fits; or else the lines up to the chosen token's."""
    names = [shortened(name, 24) for name in run.names]
    for size in range(sizes[1], sizes[0] - 1, -1):
        places = token_places(names, size, box.width)
        if not places or places[-1].bottom <= box.height:
            break
    pitch = _TOKEN_PITCH * size
    over = places[run.chosen].bottom - box.height if run.chosen is not None else 0
    top = pitch * max(0, int(np.ceil(over / pitch)))
    shaded = run.first + run.skip_first
    strongest = 1.0 if run.weights is None else float(run.weights[shaded:].max(initial=0)) or 1.0
    for index, (name, place) in enumerate(zip(names, places, strict=True)):
        own = place.translated(box.left, box.top - top)
        if own.top < box.top - 1 or own.bottom > box.bottom + 1:
            continue
        weight = 0.0 if run.weights is None else float(run.weights[index])
        unseen = index < run.first or (run.chosen is not None and index > run.chosen)
        drawing.rectangle(own, None if unseen else "chosen", "border", 0.22 * size, 1)
        shade = weight / strongest if index >= shaded else 0
        if shade > 0.02:
            drawing.rectangle(own, theme.colour("weight", 0.9 * shade), None, 0.22 * size)
        if index == run.chosen:
            drawing.rectangle(own.adjusted(-1, -1, 1, 1), None, HIGHLIGHT, 0.26 * size, 2.5)
        ink = "card" if shade > 0.6 else "muted" if unseen else "text"
        written = run.given is not None and index >= run.given
        at = own.centre
        drawing.text(at, name, size, ink, "centre", bold=written, most=own.width)
        tip = f"{weight:.0%} of the weight" if run.weights is not None and not unseen else ""
        drawing.spots.append(Spot(own, tip, "token" if run.given is not None else "", index))


def _share(value: float) -> str:
    return f"{value:.0%}" if value >= 0.0095 else "<1%" if value else "0"


def draw_chances(
    names: Sequence[str],
    logits: Floats,
    sampling: Sampling,
    size: int,
    drawing: Drawing,
    box: Rect,
    *,
    colour: str,
    clickable: bool = False,
) -> None:
    """A bar for the chance of being drawn. An outline keeps the model's own probability."""
    own, drawn = chances(logits, Sampling()), chances(logits, sampling)
    lines = max(2, min(14, int(box.height / (1.5 * size))))
    likely = np.flatnonzero(own >= np.sort(own)[-min(lines, len(own))])  # ranking all is slow
    count = lines - 1 if len(own) > lines else lines  # the others share the last line
    listed = likely[np.argsort(-own[likely], kind="stable")][:count]
    rest = np.delete(np.arange(len(own)), listed)
    labels = ["".join(characters(names[token])[:14]) for token in listed]
    rows = [*zip(labels, own[listed], drawn[listed], listed.tolist(), strict=True)]
    if len(rest):
        rows.append((f"{len(rest):,} more", own[rest].sum(), drawn[rest].sum(), -1))
    left = box.left + min(0.45 * box.width, widest((r[0] for r in rows), size, bold=True)) + 10
    unit = box.right - left - width_of("100%", size, bold=True) - 10  # fixed, so bars compare
    pitch = min(2.1 * size, box.height / len(rows))
    for index, (label, before, after, token) in enumerate(rows):
        y, is_token = box.top + (index + 0.5) * pitch, token >= 0
        ink, most = "text" if after and is_token else "muted", left - box.left - 8
        drawing.text((left - 8, y), label, size, ink, "right", bold=is_token, most=most)
        bar = Rect(left, y - 0.33 * pitch, unit * after, 0.66 * pitch)
        if after:
            drawing.rectangle(bar, colour if is_token else theme.colour("muted", 0.45), None, 2)
        if sampling != Sampling():
            drawing.rectangle(Rect(left, bar.top, unit * before, bar.height), None, "text", 2, 1)
        drawing.text((left + unit * max(before, after) + 6, y), _share(after), size, ink)
        tip = f"The model gives it {before:.1%}. It is drawn with {after:.1%}."
        line = Rect(box.left, y - pitch / 2, box.width, pitch)
        drawing.spots.append(Spot(line, tip, "token" if clickable and is_token else "", token))
