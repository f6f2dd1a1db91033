"""What patching brings back, as pictures."""

from dataclasses import replace

import numpy as np

from explorer.analysis.history import Floats
from explorer.analysis.questions import PatchingResult
from explorer.drawing.picture import Picture, written_shares
from explorer.figures.maps import has_blocks, has_many_heads, stream_label
from explorer.session.shown_example import ShownExample
from explorer.spec.explanation import number
from explorer.spec.model import HeadName, Model, in_decoder

_LEAST_FULL = 0.1  # the least share that gets the full shade


def by_head(model: Model, found: PatchingResult) -> Picture:
    most = max(map(len, found.heads.values()))
    rows = [np.pad(x, (0, most - len(x)), constant_values=np.inf) for x in found.heads.values()]
    columns = [str(head + model.first_number) for head in range(most)]
    names = [model.label(name, short=True) for name in found.heads]
    picture = replace(_picture(rows, names, columns), column_title="head")
    if has_blocks(model):
        picture = replace(picture, rows=list(map(str, range(len(rows)))), row_title="block")
    if all(len(own) == most for own in found.heads.values()):  # no cell is empty for good
        picture = replace(picture, empty="still to come")
    if not has_many_heads(model):
        return picture
    # Among hundreds of heads, none brings back all of it.
    largest = max(_LEAST_FULL, float(abs(np.nan_to_num(picture.values, posinf=0)).max()))
    texts = picture.texts and written_shares(picture.values, largest / 4)  # or they touch
    return replace(picture, most=largest, texts=texts)


def head_at(found: PatchingResult, row: int, column: int) -> HeadName | None:
    """The head that a cell of `by_head` stands for."""
    for index, (layer, shares) in enumerate(found.heads.items()):
        if index == row and 0 <= column < len(shares):
            return layer, column
    return None


def _picture(rows: list[Floats], names: list[str], columns: list[str]) -> Picture:
    values = np.array(rows)
    return Picture(
        values,
        names,
        columns,
        quantity="share that comes back",
        missing="no such head",
        scale="signed",
        most=1,
        share=True,
        colour="weight",  # a clear blue in either theme, against the grey of what is negative
        texts=written_shares(values, 0.005) if values.size < 800 else None,
        legend=True,
        stretch=True,
        tallest=130,
    )


def by_position(
    model: Model, first: ShownExample, second: ShownExample, found: PatchingResult
) -> list[Picture]:
    """One picture; and a second for a decoder, whose positions are its answers."""
    tokens = [a if a == b else f"{a}/{b}" for a, b in zip(first.names, second.names, strict=True)]
    answers = [str(index + 1) for index in range(first.solved.at.size)]
    pictures = []
    for decodes, columns, title in (
        (False, tokens, "token, in the first/second example"),
        (True, answers, "answer being written"),
    ):
        if names := [name for name in found.streams if in_decoder(name) == decodes]:
            labels = [stream_label(model, name) for name in names]
            picture = _picture([found.streams[name] for name in names], labels, columns)
            picture = replace(picture, empty="still to come")
            answered = first.answer_index if decodes else first.answer_position
            is_read = decodes or not (model.decoder or first.task.pooled)
            pictures.append(
                replace(picture, column_title=title, column=answered if is_read else None)
            )
    return pictures


def about_answers(first: ShownExample, found: PatchingResult) -> str:
    """Which answer is traced, and what the model says to each example."""
    at, classes, is_text = first.answer_position, first.task.classes, first.task.writes
    named = ("“{}”" if is_text else "{}").format  # a word of the text is not one of the sentence
    where = "The" if first.task.pooled else f"At {named(first.names[at])} (position {at}), the"
    if first.task.sequence:
        where = f"As its answer {first.answer_index + 1}, the"
    one, other = (named(classes[answer]) for answer in found.answers)
    said = f"{where} model answers {one} to the first example and {other} to the second."
    if one == other:
        said = f"{where} model answers {one} to both."
    if found.leads:
        ahead, behind = (named(classes[each]) for each in found.between or found.answers)
        full, none = map(number, found.leads)
        said += (
            f" The percentages measure the lead of {ahead} over {behind}, from {none} logits in "
            f"the second example (0%) to {full} in the first (100%)."
        )
    elif found.streams:
        said += (
            " The percentages measure the logits of all answers together, from those of the "
            "second example (0%) to those of the first (100%)."
        )
        said += " A pair with different answers tells more." if is_text else ""
    if found.together > 1:
        said += f" To save time, up to {found.together} positions are patched at once."
    return said
