"""Figures that are found by putting questions to one run's weights."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

import numpy as np

from explorer.analysis.history import Floats
from explorer.analysis.questions import (
    CacheDifference,
    Embeddings,
    Example,
    FollowExample,
    Head,
    InputGradient,
    MeasureHeads,
    PatchExample,
    Question,
    RunExample,
    Sample,
    Write,
    example_of,
)
from explorer.analysis.rings import strongest_rings
from explorer.lessons.readings import UnmeasurableError
from explorer.spec import fit
from explorer.spec.fields import did_you_mean
from explorer.spec.lesson import Figure
from explorer.spec.model import HeadName
from explorer.spec.run import RunSpec
from explorer.spec.sampling import Sampling
from explorer.spec.scene import FIRST_TOKEN, NEIGHBOURS
from explorer.spec.task import TaskSpec
from explorer.spec.training import Intervention
from explorer.tasks.cutting import with_visible_spaces
from explorer.tasks.data import held_out
from explorer.tasks.kinds.modular import ModularSpec
from explorer.tasks.language import Corpus
from explorer.tasks.pictures.covering import as_pictures
from explorer.tasks.pictures.task import PictureTask
from explorer.tasks.registry import task_of
from explorer.tasks.task import SOURCE, Ints

Ask = Callable[[Question[Any]], Any]  # raises while the answer is not known

_SAMPLES, _SEARCHED_CHARACTERS = 200, 1_000_000
_CONTROL_DRAWS = 3  # draws of other heads to silence
ROLES = (
    "previous token", "next token", "itself", "mirror", "same key", "induction", FIRST_TOKEN,
    "uniform", NEIGHBOURS, "same row", "same column", "class token",
)  # fmt: skip


def _heads(figure: Figure, ask: Ask, example: Example | None = None) -> dict[tuple[str, int], Head]:
    """What was measured of each head in the figure's layer, or of the one head that it names."""
    chosen = {
        (layer, index): head
        for (layer, index), head in ask(MeasureHeads(example=example)).heads.items()
        if figure.layer in ("", layer) and figure.head in (None, index)
    }
    if not chosen:
        raise UnmeasurableError("The model has no such attention head.")
    return chosen


def _heads_with_role(figure: Figure, ask: Ask) -> list[HeadName]:
    return [key for key, head in _heads(figure, ask).items() if figure.role in ("", head.role)]


def _accuracy_without(heads: Iterable[HeadName], ask: Ask) -> float:
    """The held-out accuracy with these heads silenced."""
    return float(ask(MeasureHeads(Intervention(silenced=tuple(sorted(heads))))).accuracy)


def role_count(figure: Figure, spec: RunSpec, ask: Ask) -> float:
    """How many heads have the figure's role."""
    return len(_heads_with_role(figure, ask))


def silenced_accuracy(figure: Figure, spec: RunSpec, ask: Ask) -> float:
    """The held-out accuracy with the figure's heads silenced."""
    if not (heads := _heads_with_role(figure, ask)):
        raise UnmeasurableError(f'No head has taken the role "{figure.role}".')
    return _accuracy_without(heads, ask)


def others_silenced_accuracy(figure: Figure, spec: RunSpec, ask: Ask) -> float:
    """The accuracy with as many other heads silenced, as a control.

    They come from the same layers, so that depth cannot explain a difference.
    """
    own, random = _heads_with_role(figure, ask), np.random.default_rng(0)
    draws = [list[HeadName]() for _ in range(_CONTROL_DRAWS)]
    for layer, count in Counter(layer for layer, _ in own).items():
        others = [head for head in spec.model.heads if head[0] == layer and head not in own]
        if len(others) < count:
            raise UnmeasurableError(f"{spec.model.label(layer)} has too few other heads.")
        for drawn in draws:
            drawn += [others[index] for index in random.permutation(len(others))[:count]]
    return float(np.mean([_accuracy_without(drawn, ask) for drawn in draws]))


def _reaches(figure: Figure, spec: RunSpec, ask: Ask) -> list[float]:
    """Of the figure's heads: on its example, or else on held-out pictures."""
    if not task_of(spec.task).shape.grid:
        raise UnmeasurableError("Only attention over a picture has this figure.")
    example = _parsed_example(spec, figure.example)[0] if figure.example else None
    return [head.reach or 0.0 for head in _heads(figure, ask, example).values()]


def least_reach(figure: Figure, spec: RunSpec, ask: Ask) -> float:
    return min(_reaches(figure, spec, ask))


def most_reach(figure: Figure, spec: RunSpec, ask: Ask) -> float:
    return max(_reaches(figure, spec, ask))


def _parsed_example(spec: RunSpec, text: str) -> tuple[Example, int]:
    """A typed example as tokens, and the index of its answer that is shown by default."""
    return _parsed(spec.task, text)


@lru_cache(maxsize=32)  # every frame asks
def _parsed(spec: TaskSpec, text: str) -> tuple[Example, int]:
    tokens = (task := task_of(spec)).parse(text)
    return example_of(tokens), task.default_answer_index(task.one(tokens))


def probability(figure: Figure, spec: RunSpec, ask: Ask) -> float:
    """The probability of the figure's answer on its example, or of the model's own answer."""
    found = ask(FollowExample(*_parsed_example(spec, figure.example))).probabilities
    if not figure.answer:
        return float(found.max())
    classes = task_of(spec.task).classes
    name = figure.answer if figure.answer in classes else with_visible_spaces(figure.answer)
    if name not in classes:
        raise UnmeasurableError(f'"{figure.answer}" is not one token.')
    return float(found[classes.index(name)])


def lens_probability(figure: Figure, spec: RunSpec, ask: Ask) -> float:
    """The probability that the logit lens gives the right answer after the figure's layer."""
    example, answer = _parsed_example(spec, figure.example)
    if figure.layer not in (found := ask(FollowExample(example, answer)).lens):
        if figure.layer not in spec.model.streams:
            raise UnmeasurableError(f"{spec.model.name} has no such layer.")
        raise UnmeasurableError(
            f'The lens has no "{figure.layer}". {did_you_mean(figure.layer, found)}'
        )
    return float(found[figure.layer].right[answer])


def best_patched_share(figure: Figure, spec: RunSpec, ask: Ask) -> float:
    """The largest share of the difference between two examples that patching one head restores."""
    (example, answer), (second, _) = (
        _parsed_example(spec, figure.example),
        _parsed_example(spec, figure.second),
    )
    if len(example) != len(second):
        raise UnmeasurableError("Patching needs two examples of one length.")
    shares = [
        float(share)
        for layer, heads in ask(PatchExample(example, second, answer)).heads.items()
        for head, share in enumerate(heads)
        if figure.layer in ("", layer) and figure.head in (None, head)
    ]
    if not shares:
        raise UnmeasurableError("There is no such head, or no difference to trace.")
    return max(shares)


def role_weight(figure: Figure, spec: RunSpec, ask: Ask) -> float:
    """The most attention that any head pays to the keys of the figure's role."""
    return max(head.patterns.get(figure.role, 0.0) for head in _heads(figure, ask).values())


def best_source_attention(figure: Figure, spec: RunSpec, ask: Ask) -> float:
    """The most attention that any head pays to the inputs that hold the answers."""
    return max(head.overlap or 0.0 for head in _heads(figure, ask).values())


def best_source_hit_rate(figure: Figure, spec: RunSpec, ask: Ask) -> float:
    """In the best head, the share of queries that attend mostly to the input with their answer."""
    return max(head.finds or 0.0 for head in _heads(figure, ask).values())


def input_gradient(figure: Figure, spec: RunSpec, ask: Ask) -> float:
    """The gradient at a distance from the last answer, relative to that at the answer itself."""
    norms = ask(InputGradient())
    distance = len(norms) - 1 if figure.distance is None else figure.distance
    if distance >= len(norms):
        raise UnmeasurableError(f"No input lies {distance} positions from the answer.")
    if not norms[0]:
        raise UnmeasurableError("No gradient is left at the answer to compare with.")
    return float(norms[distance]) / float(norms[0])


def _example(spec: RunSpec) -> Ints:
    return held_out(spec.task).row(0)


def _finite_influences(influences: Floats) -> Floats:
    known: Floats = influences[np.isfinite(influences)]
    if not len(known):
        raise UnmeasurableError("The example has no such token.")
    return known


def source_influence(figure: Figure, spec: RunSpec, ask: Ask) -> float:
    """How far answers move, on average, when the token that holds them is swapped."""
    tokens = _example(spec)
    influence, task = ask(RunExample(example_of(tokens))).influence, task_of(spec.task)
    if isinstance(task, PictureTask):  # its influence is by the usual patches, not the model's
        pixels, task = task.pixels_of(tokens), task_of(spec.task.with_patch(0))
        tokens = as_pictures(task).tokens_of(pixels)
    return float(_finite_influences(influence[task.needs(tokens) == SOURCE]).mean())


def _refuse_pictures(spec: RunSpec) -> None:
    if task_of(spec.task).shape.grid:
        raise UnmeasurableError("A picture has no earlier and later tokens.")


def future_influence(figure: Figure, spec: RunSpec, ask: Ask) -> float:
    """The most that any answer moves when a later token is swapped."""
    _refuse_pictures(spec)
    tokens = _example(spec)
    influence = ask(RunExample(example_of(tokens))).influence
    at = task_of(spec.task).one(tokens).at[0]
    return float(_finite_influences(influence[np.arange(len(tokens)) > at[:, None]]).max())


def order_influence(figure: Figure, spec: RunSpec, ask: Ask) -> float:
    """How far the last answer moves when the tokens before it are reversed."""
    _refuse_pictures(spec)
    tokens = _example(spec)
    before, after = (
        ask(RunExample(example_of(example), influence=False)).probabilities[-1]
        for example in (tokens, np.vstack([tokens[-2::-1], tokens[-1:]]))
    )
    return float(np.abs(before - after).sum() / 2)


def cache_difference(figure: Figure, spec: RunSpec, ask: Ask) -> float:
    """The most that a logit differs between generating with a cache and without one."""
    if not fit.can_cache(spec.model, task_of(spec.task).shape):
        raise UnmeasurableError("The model generates without a cache. Make every layer causal.")
    return float(ask(CacheDifference(example_of(_example(spec)))))


def plane_share(figure: Figure, spec: RunSpec, ask: Ask) -> float:
    """The share of the embeddings' variance that their picture in a plane keeps."""
    return float(ask(Embeddings()).kept)


def wave_share(figure: Figure, spec: RunSpec, ask: Ask) -> float:
    """The share of the number embeddings' variance in their strongest Fourier components."""
    if not isinstance(spec.task, ModularSpec):
        raise UnmeasurableError("Only clock sums have this figure.")
    numbers = ask(Embeddings()).table[: spec.task.modulus]
    return sum(ring.share for ring in strongest_rings(numbers))


def neighbour_share(figure: Figure, spec: RunSpec, ask: Ask) -> float:
    """The share of a picture's places whose vector is most like that of a place beside it."""
    grid = spec.model.grid_before("embedding", task_of(spec.task).shape)
    if not (grid and spec.model.adds_positions):
        raise UnmeasurableError("Only a model that adds positions to patches has this figure.")
    similarity = ask(Embeddings(of_positions=True)).similarity[grid.first :, grid.first :]
    most_alike = np.where(np.eye(len(similarity)) > 0, -np.inf, similarity).argmax(axis=1)
    places = grid.places()
    return float((np.abs(places[most_alike] - places).sum(axis=1) == 1).mean())


def text_task_of(spec: TaskSpec) -> Corpus[TaskSpec]:
    """The task, if it is a text. Raises `UnmeasurableError` for any other."""
    if not isinstance(task := task_of(spec), Corpus):
        raise UnmeasurableError("Only a text has this figure.")
    return task


def _samples(figure: Figure, spec: RunSpec, ask: Ask) -> list[Sample]:
    text_task_of(spec.task)
    found: list[Sample] = ask(Write("", _SAMPLES, figure.sampling or Sampling()))
    return found


def distinct_sample_share(figure: Figure, spec: RunSpec, ask: Ask) -> float:
    """The share of the written samples that differ from each other."""
    return len({sample.text for sample in _samples(figure, spec, ask)}) / _SAMPLES


def copied_sample_share(figure: Figure, spec: RunSpec, ask: Ask) -> float:
    """The share of the written samples that copy the training text."""
    return sum(bool(sample.copied) for sample in _samples(figure, spec, ask)) / _SAMPLES


def ending_sample_share(figure: Figure, spec: RunSpec, ask: Ask) -> float:
    """The share of the written samples that end in the figure's answer."""
    if not figure.answer:
        raise UnmeasurableError("Give the ending to look for as the figure's answer.")
    return sum(x.text.endswith(figure.answer) for x in _samples(figure, spec, ask)) / _SAMPLES


def garbled_sample_share(figure: Figure, spec: RunSpec, ask: Ask) -> float:
    """The share of the written samples with three characters in a row that training never has."""
    known, texts = _known_triples(spec.task), (x.text for x in _samples(figure, spec, ask))
    return sum(not _triples(text) <= known for text in texts) / _SAMPLES


def _triples(text: str) -> set[str]:
    return {text[start : start + 3] for start in range(len(text) - 2)}


@lru_cache(maxsize=2)  # every frame asks
def _known_triples(spec: TaskSpec) -> set[str]:
    return _triples(text_task_of(spec).training_text[:_SEARCHED_CHARACTERS])
