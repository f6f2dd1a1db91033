"""Preparing a text whose lines are items. Lines that are alike stay on one side of the split."""

import zlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, compress, pairwise
from typing import Any

import numpy as np

from explorer.spec.problems import BadInputError, CannotTestError
from explorer.tasks import cutting
from explorer.tasks.likeness import Likeness, likeness_for
from explorer.tasks.notes import counted
from explorer.tasks.texts.copies import copied_from
from explorer.tasks.texts.prepared import PreparedText, line_lengths
from explorer.tasks.texts.running import HELD_OUT_SHARE
from explorer.tasks.texts.tidying import lines_of, whole_lines
from explorer.tasks.texts.vocabulary import Kind, Tokens, Vocabulary, learn_vocabulary

_MANY_LINES = 1000
_SAMPLE = 5000  # lines, from which their likeness is chosen
_ALL_SEEN = "To a model, every held-out line is one that training has too."


def _lines(text: str) -> Iterator[str]:
    return chain.from_iterable(map(lines_of, whole_lines(text)))


def as_text(lines: Sequence[str]) -> str:
    return "\n".join(["", *lines, ""])


def line_likeness(text: str, kind: Kind, length: int) -> Likeness:
    """A line's first token is its newline. No sub-word is shorter than a character."""
    every = 1 + text.count("\n") // _SAMPLE
    sample, long = [], []
    for chunk in map(lines_of, whole_lines(text)):
        sample += chunk[::every]
        long += [line for line in chunk if len(line) >= length]
    cut = cutting.running_words if kind == "words" else cutting.characters
    pieces = (cut(line[: 64 * length]) for line in long[:: 1 + len(long) // _SAMPLE])
    beginnings = ["".join(x[: length - 1]) for x in pieces if len(x) >= length]
    return likeness_for(sample, beginnings)


def _hash(key: str) -> int:
    """The product spreads the checksums of similar keys."""
    return zlib.crc32(key.encode(errors="replace")) * 0x9E3779B1 % 2**32


def split_lines(text: str, likeness: Likeness) -> tuple[str, str]:
    """For training, and held out."""
    last = _bound(text, likeness)
    training, held_out = ["\n"], ["\n"]
    for lines in map(lines_of, whole_lines(text)):
        held = [_hash(likeness.key(line)) < last for line in lines]
        training.append(
            "".join([f"{x}\n" for x, is_held in zip(lines, held, strict=True) if not is_held])
        )
        held_out.append("".join([f"{line}\n" for line in compress(lines, held)]))
    return "".join(training), "".join(held_out)


def _bound(text: str, likeness: Likeness) -> float:
    """Lines with a smaller hash are held out. A few could all fall on one side of a fixed one."""
    hashes: set[int] = set()
    for line in _lines(text):
        hashes.add(_hash(likeness.key(line)))
        if len(hashes) >= _MANY_LINES:
            return HELD_OUT_SHARE * 2**32
    if len(hashes) < 2:
        raise BadInputError(
            "the text needs at least two different lines: one is held out. "
            'For running text, use by = "stream".'
        )
    return sorted(hashes)[max(1, round(HELD_OUT_SHARE * len(hashes)))]


@lru_cache(maxsize=6)  # shared by the tasks whose lengths cut no line
def _encoded(
    text: str, likeness: Likeness, kind: Kind, most: int
) -> tuple[str, str, Vocabulary, Tokens, Tokens]:
    training, held_out = split_lines(text, likeness)
    vocabulary = learn_vocabulary([training], kind, most)
    return training, held_out, vocabulary, vocabulary.encode(training), vocabulary.encode(held_out)


def _rows(tokens: Tokens, newline: int | None, length: int) -> Iterator[bytes]:
    """Of each line, what a model reads."""
    data, size = tokens.tobytes(), tokens.itemsize
    bounds = np.flatnonzero(tokens == newline) * size
    for first in range(0, len(bounds), 50_000):
        for start, end in pairwise(bounds[first : first + 50_001].tolist()):
            yield data[start : min(end, start + length * size)]


def read_alike(tokens: Tokens, training: Tokens, vocabulary: Vocabulary, length: int) -> list[bool]:
    """For each line: does a model read a training line just so, once both are cut and numbered?"""
    lengths = line_lengths(tokens, vocabulary.newline)
    if lengths.max() < length and not (tokens == vocabulary.unknown).any():
        return [False] * len(lengths)  # then only an equal line could be
    rows = list(_rows(tokens, vocabulary.newline, length))
    seen = set(rows).intersection(_rows(training, vocabulary.newline, length))
    return [row in seen for row in rows]


def written_alike(lines: Sequence[str], training_text: str, likeness: Likeness) -> list[bool]:
    keys = list(map(likeness.key, lines))
    seen = set(keys).intersection(map(likeness.key, _lines(training_text)))
    return [key in seen for key in keys]


def _without(lines: Sequence[str], unwanted: Sequence[bool]) -> list[str]:
    return [line for line, is_unwanted in zip(lines, unwanted, strict=True) if not is_unwanted]


def row_sizes(sides: Sequence[Tokens], newline: int | None, length: int) -> dict[str, Any]:
    """A row is as long as the longest line needs. One that is whole has room for its end."""
    longest = max(int(line_lengths(side, newline).max()) for side in sides)
    length = min(length, longest + 1)
    return {"length": length, "longest_row": min(length, longest)}


def prepare_lines(text: str, kind: Kind, most: int, length: int) -> PreparedText:
    likeness = line_likeness(text, kind, length)
    training_text, held_out_text, vocabulary, training, held_out = _encoded(
        text, likeness, kind, most
    )
    sizes = row_sizes([training, held_out], vocabulary.newline, length)
    seen = read_alike(held_out, training, vocabulary, length)
    notes = []
    if any(seen) and not all(seen):
        held_out_text = as_text(_without(lines_of(held_out_text), seen))
        held_out = vocabulary.encode(held_out_text)
        notes.append(
            f"Left out {counted(sum(seen), 'held-out line')} of {len(seen):,}, "
            "which a model cannot tell from training lines."
        )
    return PreparedText(
        by="lines",
        vocabulary=vocabulary,
        training_text=training_text,
        held_out_parts=(held_out_text,),
        likeness=likeness,
        training=training,
        held_out=held_out,
        notes=tuple(notes),
        flaw=_ALL_SEEN if all(seen) else "",
        **sizes,
    )


def _mostly_copied(lines: Sequence[str], source: str) -> list[bool]:
    copied = np.r_[0, np.cumsum(copied_from(source, "\n".join(lines)))]
    sizes = np.array([len(line) for line in lines])
    ends = np.cumsum(sizes + 1) - 1
    return list(2 * (copied[ends] - copied[ends - sizes]) > sizes)


def _new_lines(lines: Sequence[str], trained: PreparedText, length: int) -> list[str]:
    vocabulary, source = trained.vocabulary, trained.training_text
    lines = _without(lines, written_alike(lines, source, trained.likeness))
    # Where even the held-out lines are made of training's phrases, phrases tell nothing.
    own = lines_of("\n".join(trained.held_out_parts))[:_SAMPLE]
    if lines and np.mean(_mostly_copied(own, source)) < 0.5:
        lines = _without(lines, _mostly_copied(lines, source))
    if lines:
        tokens = vocabulary.encode(as_text(lines))
        lines = _without(lines, read_alike(tokens, trained.training, vocabulary, length))
    return list(lines)


def lines_test(trained: PreparedText, text: str | None, length: int) -> PreparedText:
    """The lines of a text that training lacks. Without a text, the task's own held-out lines."""
    vocabulary, notes = trained.vocabulary, []
    if text is None:
        text, held_out = trained.held_out_parts[0], trained.held_out
    else:
        given = lines_of(text)
        lines = [] if vocabulary.newline is None else _new_lines(given, trained, length)
        if not lines:
            raise CannotTestError("it has no line that training does not")
        if seen := len(given) - len(lines):
            notes.append(f"Left out {counted(seen, 'line')} that training has, or nearly so.")
        text = as_text(lines)
        held_out = vocabulary.encode(text)
    return PreparedText(
        by="lines",
        vocabulary=vocabulary,
        training_text="",
        held_out_parts=(text,),
        training=trained.training[:0],
        held_out=held_out,
        notes=tuple(notes),
        **row_sizes([held_out], vocabulary.newline, length),
    )
