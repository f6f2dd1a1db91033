"""A prepared text, cut anew into the tokens that another small model was trained on."""

from typing import Any

import numpy as np

from explorer.spec.problems import BadInputError
from explorer.tasks.texts.copies import copied_from
from explorer.tasks.texts.prepared import PreparedText, joined, line_lengths
from explorer.tasks.texts.running import windows_in
from explorer.tasks.texts.tidying import lines_of
from explorer.tasks.texts.vocabulary import Vocabulary


def recut(text: PreparedText, vocabulary: Vocabulary, longest_row: int) -> PreparedText:
    """The same training text and held-out text, in other tokens and in rows of another length."""
    training = vocabulary.encode(text.training_text)
    held_out, blocks = joined(vocabulary.encode_all(text.held_out_parts))
    changes: dict[str, Any] = {"vocabulary": vocabulary, "training": training, "held_out": held_out}
    length = max(2, longest_row)
    if text.by == "lines":
        if vocabulary.newline is None:
            raise BadInputError(
                'its start has no token for a newline, so it cannot read lines. Use by = "stream".'
            )
        sides = [side for side in (training, held_out) if len(side)]
        if all(line_lengths(side, vocabulary.newline).max() <= longest_row for side in sides):
            length = longest_row + 1  # no line is cut, so even the longest has its end
        changes |= {"length": length, "longest_row": longest_row}
    else:
        if 0 < len(training) < length:
            raise BadInputError(
                f"its start reads {length:,} tokens at once, and the text has only "
                f"{len(training):,} to train on. Use a longer text."
            )
        changes |= {
            "length": length,
            "longest_row": length,
            "stretches": np.array([[0, len(training)]]),
            "blocks": blocks,
            "windows": windows_in(blocks, length),
        }
    return PreparedText.model_construct(**dict(text) | changes)


def seen_share(text: PreparedText, trained: PreparedText) -> float:
    """How much of one text's held-out part the training part of another has."""
    if text.training_text == trained.training_text:
        return 0.0
    held_out = "\n".join(text.held_out_parts)
    if text.by == "stream":
        return float(copied_from(trained.training_text, held_out).mean())
    seen = set(lines_of(trained.training_text))
    return float(np.mean([line in seen for line in lines_of(held_out)]))
