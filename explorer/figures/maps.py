"""A model's answers, influence and attention as pictures."""

import math
from dataclasses import replace

import numpy as np

from explorer.analysis.questions import ExampleResult
from explorer.drawing.picture import Chip, Picture, written
from explorer.session.shown_example import ShownExample
from explorer.spec import limits
from explorer.spec.model import HeadName, Model, in_decoder
from explorer.spec.task import TaskSpec
from explorer.tasks.language import Corpus, Language
from explorer.tasks.pairs.task import Pairs
from explorer.tasks.task import Ints, Task

_MOST_WRITTEN = 36  # cells; in a larger map the numbers would only be clutter
_FAINTEST_FULL = 0.25  # the least weight that gets the full shade, so that crumbs stay faint
_MANY_HEADS = 48
_ONE_LINE = 8  # tokens; so short an input reads as a sentence


def has_blocks(model: Model) -> bool:
    """Whether its layers are counted in blocks of several, and its heads named as in "5.1"."""
    return len(model.probed_streams) < len(model.streams)


def block_of(model: Model, layer: str) -> int:
    before = model.streams[: model.streams.index(layer)]
    return len(set(before) & set(model.probed_streams)) - 1


def has_many_heads(model: Model) -> bool:
    """Too many for each to have a title, or for one to matter much by itself."""
    return len(model.heads) > _MANY_HEADS


def has_huge_vocabulary(task: Task[TaskSpec]) -> bool:
    """Larger than any that a model is trained with here."""
    return len(task.classes) > limits.VOCABULARY


def lacks_own_text(task: Task[TaskSpec]) -> bool:
    """Then its example is whatever has been typed, and heads are measured on random tokens."""
    return isinstance(task, Language) and not isinstance(task, Corpus | Pairs)


def head_label(model: Model, head: HeadName, *, brief: bool = False) -> str:
    layer, index = head
    if has_blocks(model):
        return model.head_tag(head) if brief else f"Head {model.head_tag(head)}"
    if len(model.attention_layers) == 1:
        return f"Head {index + 1}"
    return model.head_tag(head) if brief else f"{model.label(layer)}, head {index + 1}"


def part_label(model: Model, head: HeadName) -> str:
    """Among the layers of any kind."""
    if has_blocks(model):
        return head_label(model, head)
    return f"{model.label(head[0])}, head {head[1] + 1}"


def head_in_layer(model: Model, head: HeadName) -> str:
    """Where its layer is plain to see."""
    return f"head {model.head_tag(head) if has_blocks(model) else head[1] + 1}"


def without_first(picture: Picture) -> Picture:
    """The first key is left blank, and the shades are spread over the weight that remains."""
    values = picture.values.copy()
    values[:, 0] = np.inf
    most = max(_FAINTEST_FULL, float(np.nan_to_num(values, posinf=0).max()))
    texts = picture.texts and [["", *row[1:]] for row in picture.texts]
    return replace(
        picture, values=values, texts=texts, scale="size", most=most, share=True, empty="left out"
    )


def stream_label(model: Model, name: str) -> str:
    if has_blocks(model) and name in model.probed_streams[1:]:
        return f"After block {block_of(model, name)}"
    return (
        f"After {model.label(name, short=True)}"
        if name in model.named_layers
        else model.label(name)
    )


def answer_chips(shown: ShownExample, result: ExampleResult) -> list[Chip]:
    classes, chips, ended = shown.task.classes, [], False
    rows = np.nan_to_num(result.probabilities)
    for probabilities, target in zip(rows, shown.solved.targets[0].tolist(), strict=True):
        best = int(probabilities.argmax())
        truth = f"The right answer is {classes[target]}." if target >= 0 else "It is not scored."
        tip = f"Answers {classes[best]}, with probability {probabilities[best]:.2f}. {truth}"
        if ended:
            chips.append(Chip("·", False if target >= 0 else None, f"It has ended. {truth}"))
        else:
            chips.append(Chip(classes[best], bool(best == target) if target >= 0 else None, tip))
        ended |= shown.task.sequence and best == len(classes) - 1
    return chips


def influence_picture(
    shown: ShownExample, result: ExampleResult, *, titles: bool = False
) -> Picture:
    row_title = "answer" if shown.task.sequence else "answer at"
    unknown = np.full(shown.needs.shape, np.nan, dtype=np.float32)
    picture = Picture(
        unknown if result.influence is None else result.influence,
        rows=shown.answer_names,
        columns=shown.names,
        row_title=row_title if titles else "",
        column_title="swapped token" if titles else "",
        quantity="influence",
        missing="not measured",
        colour="influence",
        marks=shown.needs,
        chips=answer_chips(shown, result),
        row=None if shown.token is None else shown.answer_index,
    )
    return (
        _wrapped(picture, shown.needs) if shown.task.pooled else _until_end(picture, shown, result)
    )


def _until_end(picture: Picture, shown: ShownExample, result: ExampleResult) -> Picture:
    """Where the right sequence is not known, a map of the answers stops at the model's own end."""
    ends = np.nan_to_num(result.probabilities).argmax(axis=1) == len(shown.task.classes) - 1
    if not (shown.task.sequence and ends.any()) or shown.solved.scored.any():
        return picture
    count = int(ends.argmax()) + 1
    return replace(
        picture,
        values=picture.values[:count],
        rows=picture.rows[:count],
        marks=None,
        chips=picture.chips[:count],
        texts=picture.texts and picture.texts[:count],
        row=picture.row if (picture.row or 0) < count else None,
    )


def _wrapped(picture: Picture, needs: Ints) -> Picture:
    """A single answer's row, set in lines like text, with each token inside its cell."""
    names = list(picture.columns)
    wanted = math.sqrt(len(names) * (2.6 if max(map(len, names)) <= 2 else 0.9))
    lines = max(1, round(len(names) / wanted)) if len(names) > _ONE_LINE else 1
    across = math.ceil(len(names) / lines)
    spare = -len(names) % across
    values = np.pad(picture.values[0], (0, spare), constant_values=np.inf).reshape(-1, across)
    names += [""] * spare
    return Picture(
        values,
        quantity=picture.quantity,
        missing=picture.missing,
        colour=picture.colour,
        marks=np.pad(needs[0], (0, spare)).reshape(values.shape),
        chips=[*[None] * (len(values) - 1), *picture.chips],
        texts=[names[start : start + across] for start in range(0, len(names), across)],
        wrapped=True,
        stretch=True,
    )


def attention_picture(
    shown: ShownExample, model: Model, result: ExampleResult, head: HeadName
) -> Picture:
    layer, index = head
    weights = result.weights[layer][index]
    queries, keys = shown.axes(model, result, layer)
    chips: list[Chip | None] = []
    marks = None
    if layer in model.answering_streams and not has_huge_vocabulary(shown.task):
        after = shown.tokens_after_answers
        before = len(weights) - len(shown.needs) - after
        chips = [*[None] * before, *answer_chips(shown, result), *[None] * after]
        if model.keys_are_tokens(layer):
            marks = np.pad(shown.sources, ((before, after), (0, 0))) * ~np.isnan(weights)
    picture = Picture(
        weights,
        rows=queries,
        columns=keys,
        row_title="query",
        column_title="key",
        quantity="weight",
        texts=written(weights) if weights.size <= _MOST_WRITTEN else None,
        marks=marks,
        chips=chips,
        row=None if shown.token is None else shown.query_row(layer),
    )
    return _until_end(picture, shown, result) if in_decoder(layer) else picture


def thumbnail(
    shown: ShownExample, model: Model, result: ExampleResult, head: HeadName, title: str
) -> Picture:
    queries, keys = shown.axes(model, result, head[0])
    weights = result.weights[head[0]][head[1]]
    return Picture(weights, queries, keys, "query", "key", title, quantity="weight", labelled=False)
