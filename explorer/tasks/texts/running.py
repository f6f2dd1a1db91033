"""Preparing running text. Blocks from all over are held out, and no window crosses their ends."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from explorer.spec.problems import BadInputError, CannotTestError
from explorer.tasks.task import Ints
from explorer.tasks.texts.copies import (
    copied_from,
    occur_among,
    pieces_without,
    repeated_in,
    run_hashes,
)
from explorer.tasks.texts.prepared import PreparedText, joined
from explorer.tasks.texts.vocabulary import Kind, Tokens, Vocabulary, learn_vocabulary

HELD_OUT_SHARE = 0.1
LEAST = 100  # characters
_MOST_BLOCKS = 20
_GAP = 32  # characters on each side of a block, which belong to neither part
_LEAST_LEFT = 0.05  # of the held-out text. With less, what is new in it is not typical of it.
_TELLING_WINDOW = 16  # tokens. Shorter windows recur by chance in any text.
_SPACE = re.compile(r"\s")
_ALL_SEEN = "The text repeats itself: training has nearly all of the held-out part, word for word."


@dataclass(frozen=True)
class _Parts:
    training: Sequence[str]
    held_out: Sequence[str]
    notes: tuple[str, ...] = ()
    flaw: str = ""


def _blocks(text: str) -> _Parts:
    """One in the middle of each equal share of the text. A longer text has more and longer ones."""
    held = round(HELD_OUT_SHARE * len(text))
    count = min(_MOST_BLOCKS, max(1, min(4, held // 100), math.isqrt(held) // 8))
    size = held // count
    gap = min(_GAP, size // 4)

    def between_words(place: int) -> int:
        found = _SPACE.search(text, place, place + gap // 2)
        return found.start() if found else place

    training, held_out, end = [], [], 0
    for index in range(count):
        start = (2 * index + 1) * len(text) // (2 * count) - size // 2
        training.append(text[end : between_words(start - gap)].strip())
        held_out.append(text[between_words(start) : between_words(start + size)].strip())
        end = between_words(start + size + gap)
    training.append(text[end:].strip())
    return _Parts(list(filter(None, training)), list(filter(None, held_out)))


def _new_pieces(parts: Sequence[str], training: str) -> tuple[list[str], float]:
    """The parts without the passages that the training text has, and the share of those."""
    copied = copied_from(training, "\n".join(parts))
    pieces, start = [], 0
    for part in parts:
        pieces += pieces_without(part, copied[start : start + len(part)])
        start += len(part) + 1
    return pieces, 1 - sum(map(len, pieces)) / max(1, sum(map(len, parts)))


def _left_out(share: float, what: str) -> tuple[str, ...]:
    return (f"Left out {max(share, 0.001):.1%} of {what}.",) if share else ()


@lru_cache(maxsize=4)
def _split(text: str, may_repeat: bool) -> _Parts:
    """It depends neither on the tokens nor on the length, so all are measured on the same text."""
    if len(text) < LEAST:
        raise BadInputError(f"running text needs at least {LEAST} characters.")
    whole = parts = _blocks(text)
    if may_repeat:
        return whole
    notes: tuple[str, ...] = ()
    new, copied = _new_pieces(parts.held_out, "\n".join(parts.training))
    if copied > 0.5:  # as where a file holds the same chapter several times
        once = "\n".join(pieces_without(text, repeated_in(text)))
        if LEAST <= len(once) < len(text):
            notes = _left_out(1 - len(once) / len(text), "the text, which repeats earlier passages")
            parts = _blocks(once)
            new, copied = _new_pieces(parts.held_out, "\n".join(parts.training))
    if copied > 1 - _LEAST_LEFT:
        return _Parts(whole.training, whole.held_out, flaw=_ALL_SEEN)
    notes += _left_out(copied, "the held-out text, which training has word for word")
    return _Parts(parts.training, new, notes)


@lru_cache(maxsize=6)  # shared by the tasks that differ only in their length
def _encoded(
    text: str, kind: Kind, most: int, may_repeat: bool
) -> tuple[Vocabulary, tuple[Tokens, Ints], tuple[Tokens, Ints]]:
    parts = _split(text, may_repeat)
    if not (parts.training and parts.held_out):
        raise BadInputError("the text has too few tokens to hold some out.")
    vocabulary = learn_vocabulary(parts.training, kind, most)
    training, held_out = map(vocabulary.encode_all, (parts.training, parts.held_out))
    return vocabulary, joined(training), joined(held_out)


def windows_in(spans: Ints, length: int) -> Ints:
    """Side by side in each span. A span that is too short for one is a shorter window."""
    windows: list[tuple[int, int]] = []
    for start, end in spans.tolist():
        starts = range(start, end - length + 1, length)
        windows += [(first, first + length) for first in starts] or [(start, end)]
    return np.array([x for x in windows if x[1] - x[0] >= 2], dtype=np.int64).reshape(-1, 2)


def _new_windows(windows: Ints, tokens: Tokens, training: Tokens) -> Ints:
    """Windows can be equal to a model although their texts are not, since rare tokens are."""
    sizes = windows[:, 1] - windows[:, 0]
    size = int(sizes.max())
    if size < _TELLING_WINDOW:
        return windows
    whole = np.flatnonzero(sizes == size)
    hashes = np.concatenate(list(run_hashes(tokens, size)))[windows[whole, 0]]
    return np.delete(windows, whole[occur_among(hashes, run_hashes(training, size))], axis=0)


def prepare_running(
    text: str, kind: Kind, most: int, length: int, *, may_repeat: bool = False
) -> PreparedText:
    """A text that `may_repeat` is drawn from a grammar, so its passages recur by chance alone."""
    parts = _split(text, may_repeat)
    vocabulary, (training, stretches), (held_out, spans) = _encoded(text, kind, most, may_repeat)
    sizes = stretches[:, 1] - stretches[:, 0]
    length = min(length, int(sizes.max() if len(sizes) < 3 else sizes[1:-1].min()))
    windows = windows_in(spans, length) if length >= 2 else spans[:0]
    if not len(windows):
        raise BadInputError("the text has too few tokens to hold some out.")
    notes, flaw = parts.notes, parts.flaw
    if not (may_repeat or flaw):
        new = _new_windows(windows, held_out, training)
        if len(new) > _LEAST_LEFT * len(windows):
            what = "the held-out windows, whose tokens training has too"
            windows, notes = new, notes + _left_out(1 - len(new) / len(windows), what)
        else:
            flaw = "To a model, nearly every held-out window is one that training has too."
    return PreparedText(
        by="stream",
        vocabulary=vocabulary,
        training_text="\n".join(parts.training),
        held_out_parts=tuple(parts.held_out),
        length=length,
        longest_row=length,
        training=training,
        held_out=held_out,
        stretches=stretches[sizes >= length],
        blocks=spans,
        windows=windows,
        notes=notes,
        flaw=flaw,
    )


def running_test(trained: PreparedText, text: str | None, length: int) -> PreparedText:
    """All of a text that training lacks. Without a text, the task's own held-out part."""
    notes: tuple[str, ...] = ()
    if text is None:
        new, held_out, spans = list(trained.held_out_parts), trained.held_out, trained.blocks
    else:
        new, copied = _new_pieces([text], trained.training_text)
        if copied > 0.5 or text in trained.training_text:
            raise CannotTestError("training has seen this text, or most of it")
        notes = _left_out(copied, "it, which training has word for word")
        held_out, spans = joined(trained.vocabulary.encode_all(new))
    length = min(length, int((spans[:, 1] - spans[:, 0]).max()))
    if length < 2:
        raise CannotTestError("it has too few tokens")
    windows = windows_in(spans, length)
    if text is not None:
        windows = _new_windows(windows, held_out, trained.training)
    elif length == trained.length:
        windows = trained.windows
    if not len(windows):
        raise CannotTestError("to a model, all its windows are ones that training has too")
    return PreparedText(
        by="stream",
        vocabulary=trained.vocabulary,
        training_text="",
        held_out_parts=tuple(new),
        length=length,
        longest_row=length,
        training=trained.training[:0],
        held_out=held_out,
        blocks=spans,
        windows=windows,
        notes=notes,
    )
