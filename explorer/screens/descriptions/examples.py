"""Examples and texts in words: what goes in, and what the models make of it."""

from collections.abc import Sequence

import numpy as np

from explorer.analysis.history import Floats
from explorer.analysis.questions import Sample
from explorer.analysis.sampling import chances
from explorer.screens.answers import AnswerColumn
from explorer.screens.descriptions.phrases import in_a_row, listing, sentences, token_name
from explorer.screens.tokens import AnswerRow, TokenTable
from explorer.screens.writing import TokenRun
from explorer.spec.sampling import Sampling
from explorer.spec.shortening import shortened

_MOST_SAMPLES = 4
_LONGEST_SAMPLE = 160  # characters
_LONG_SAMPLE = 40  # of these, one is enough


def _answers(row: AnswerRow) -> str:
    chips = [chip for chip in row.chips if chip]
    if not chips:
        return f"{row.name}: no answer"
    said = in_a_row([chip.text for chip in chips])
    if not row.colour:  # it is no model's
        return f"The {row.name} is {said}"
    right = sum(bool(chip.right) for chip in chips)
    if len(chips) == 1:
        return f"{row.name} answers {said}, {'rightly' if right else 'wrongly'}"
    return f"{row.name} answers {said}, with {right} of {len(chips)} right"


def describe_tokens(table: TokenTable) -> str:
    sources = listing(token_name(table.tokens, index) for index in table.sources[:4])
    needs = ""
    if table.followed is not None and table.sources:
        needs = f"The answer at {token_name(table.tokens, table.followed)} needs {sources}"
    given = in_a_row([token for token in table.tokens if token])
    return sentences(f"The input is {given}", *map(_answers, table.rows), needs)


def describe_writing(columns: Sequence[tuple[str, str, Sequence[Sample] | None]]) -> str:
    """Each column is its title, its colour and its samples."""
    said = []
    for title, _, samples in columns:
        texts = [
            " ".join(sample.text[max(0, len(sample.prompt) - 30) :].split())
            for sample in samples or ()
        ]
        is_long = max(map(len, texts), default=0) > _LONG_SAMPLE
        first = (
            shortened(text, _LONGEST_SAMPLE) for text in texts[: 1 if is_long else _MOST_SAMPLES]
        )
        said.append(f"{title} writes {listing(f'“{text}”' for text in first)}")
        if copied := sum(bool(sample.copied) for sample in samples or ()):
            said.append(f"{copied} of its {len(texts)} samples copy from the training text")
    return sentences(*said)


def describe_answers(columns: Sequence[AnswerColumn]) -> str:
    """The first prompt with each model's answer to it."""
    first = columns[0][2][0]
    said = [f"The first prompt is “{shortened(first.prompt, _LONGEST_SAMPLE)}”"]
    if first.right:
        said.append(f"Its right answer is “{shortened(first.right, _LONGEST_SAMPLE)}”")
    for title, _, answers in columns:
        said.append(f"{title} answers “{shortened(answers[0].written, _LONGEST_SAMPLE)}”")
    return sentences(*said)


def describe_next(run: TokenRun, names: Sequence[str], logits: Floats, sampling: Sampling) -> str:
    drawn = chances(logits, sampling)
    likeliest = (
        f"“{names[token]}” ({drawn[token]:.0%})"
        for token in np.argsort(-drawn, kind="stable")[:3].tolist()
        if drawn[token]
    )
    read = run.names[: None if run.chosen is None else run.chosen + 1]
    said = [f"After {in_a_row(read[-8:])}, the likeliest next tokens are {listing(likeliest)}"]
    first = run.first + run.skip_first
    if run.weights is not None and len(run.weights) > first:
        peak = first + int(run.weights[first:].argmax())
        said.append(f"Most weight goes to {token_name(run.names, peak)} ({run.weights[peak]:.0%})")
    return sentences(*said)


def describe_cuts(rows: Sequence[tuple[str, TokenRun]]) -> str:
    return sentences(*(f"{title}: {in_a_row(run.names, '”, “')}" for title, run in rows))
