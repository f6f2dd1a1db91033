"""A text's tokens and split in format 1: lines by a hash of the whole line, or the last tenth."""

import numpy as np

from explorer.files.format_1.merges import learn_merges
from explorer.spec.problems import BadInputError
from explorer.tasks.kinds.text import TextSpec
from explorer.tasks.likeness import Likeness
from explorer.tasks.texts import lines, running
from explorer.tasks.texts.copies import copied_from
from explorer.tasks.texts.prepared import PreparedText
from explorer.tasks.texts.tidying import lines_of, tidied, without_gutenberg_licence
from explorer.tasks.texts.vocabulary import Tokens, Vocabulary, learn_vocabulary

_NOTICEABLE_COPIED_SHARE = 0.01  # of running text
_LICENCE = "What is held out is the end of the file, where Project Gutenberg's licence stands."


def prepared_text(spec: TextSpec) -> PreparedText:
    """Cut, number and split a text as format 1 did."""
    text = tidied(spec.source, spec.by)
    if spec.by == "lines":
        training_text, held_out_text = lines.split_lines(text, Likeness("nothing"))
    elif len(text) < running.LEAST:
        raise BadInputError(f"running text needs at least {running.LEAST} characters.")
    else:
        end = len(text) - round(running.HELD_OUT_SHARE * len(text))
        training_text, held_out_text = text[:end], text[end:]
    vocabulary = learn_vocabulary([training_text], spec.tokens, spec.most_tokens, learn_merges)
    likeness = Likeness()
    if spec.by == "lines":
        likeness = lines.line_likeness(text, spec.tokens, spec.length)
    training = vocabulary.encode(training_text)
    return _prepared(spec, vocabulary, likeness, training_text, training, held_out_text)


def prepared_test(spec: TextSpec, trained: PreparedText, tested: TextSpec) -> PreparedText | None:
    """Prepare a text as a test set as format 1 did. None if no model could run on it."""
    text, source = tidied(tested.source, tested.by), trained.training_text
    if tested.source == spec.source:
        text = trained.held_out_parts[0] if tested.by == spec.by else ""
    elif tested.by == "lines":
        seen = set(source.split("\n"))
        text = lines.as_text([line for line in lines_of(text) if line not in seen])
    elif text in source or source in text:
        text = ""
    vocabulary = trained.vocabulary
    if len(vocabulary.encode(text[:2000])) < 2 or (
        tested.by == "lines" and vocabulary.newline is None
    ):
        return None
    found = _prepared(tested, vocabulary, trained.likeness, source, trained.training, text)
    untrained = {
        "training_text": "",
        "training": found.training[:0],
        "stretches": found.stretches[:0],
    }
    return found.model_copy(update=untrained)


def _prepared(
    spec: TextSpec,
    vocabulary: Vocabulary,
    likeness: Likeness,
    training_text: str,
    training: Tokens,
    held_out_text: str,
) -> PreparedText:
    """Put the two sides of a text together as one value, and note any leak between them."""
    held_out, flaw = vocabulary.encode(held_out_text), ""
    if spec.by == "lines":
        sides = [side for side in (training, held_out) if (side == vocabulary.newline).sum() > 1]
        rows = lines.row_sizes(sides, vocabulary.newline, spec.length)
        leaked = np.logical_or(
            lines.written_alike(lines_of(held_out_text), training_text, likeness),
            lines.read_alike(held_out, training, vocabulary, spec.length),
        )
        if leaked.any():
            count = f"{leaked.sum():,} of the {len(leaked):,}"
            flaw = f"To a model, {count} held-out lines are training lines too."
    else:
        length = min(spec.length, len(training), len(held_out))
        blocks = np.array([[0, len(held_out)]], dtype=np.int64)
        rows = {"length": length, "longest_row": length, "blocks": blocks}
        rows["stretches"] = np.array([[0, len(training)]], dtype=np.int64)
        rows["windows"] = running.windows_in(blocks, length)
        copied = 0 if spec.is_built_in else copied_from(training_text, held_out_text).mean()
        if copied >= _NOTICEABLE_COPIED_SHARE:
            flaw = f"Training has {copied:.0%} of the held-out text, word for word."
        elif without_gutenberg_licence(spec.source) is not spec.source:
            flaw = _LICENCE
    return PreparedText(
        by=spec.by,
        vocabulary=vocabulary,
        training_text=training_text,
        held_out_parts=(held_out_text,),
        likeness=likeness,
        training=training,
        held_out=held_out,
        flaw=flaw,
        **rows,
    )
