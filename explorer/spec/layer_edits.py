"""Adding, duplicating, moving and removing layers. Whatever names a layer follows it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from explorer.spec import edits, limits
from explorer.spec.experiment import Experiment
from explorer.spec.layers import LAYERS, LayerSpec
from explorer.spec.lesson import Figure, Lesson, LessonQuestion
from explorer.spec.lineage import ancestors, as_built
from explorer.spec.model import Model, layer_where
from explorer.spec.problems import BadInputError
from explorer.spec.training import Change

_Stacks = dict[str, list[tuple[str, LayerSpec]]]  # each layer with the name that it had
_Names = dict[str, str]  # new names by old ones, for the layers that remain
_REMOVED = "removed"  # no layer has this name, so a figure cannot measure another by mistake


def add_layer(experiment: Experiment, model: int, kind: str, to: str) -> Experiment:
    """`to` is the name that the layer will have, such as "layers.2"."""
    stacks, (stack, index) = _stacks(experiment.models[model]), layer_where(to)
    stacks[stack].insert(index, ("", LAYERS[kind](kind=kind)))
    return _with_stacks(experiment, model, stacks)


def block_around(model: Model, name: str) -> list[str]:
    """The names in a layer's block: one that mixes, then any cross-attention and MLPs after it."""
    stack, index = layer_where(name)
    layers = model.decoder if stack == "decoder" else model.layers
    continues = [layer.kind == "mlp" or layer.reads_encoder for layer in layers]
    first, last = index, index
    while first > 0 and continues[first]:
        first -= 1
    while last + 1 < len(layers) and continues[last + 1]:
        last += 1
    return [f"{stack}.{each}" for each in range(first, last + 1)]


def duplicate_layers(experiment: Experiment, model: int, names: Sequence[str]) -> Experiment:
    """Copy neighbouring layers to just after them: their settings, without locks or weights."""
    stacks, (stack, last) = _stacks(experiment.models[model]), layer_where(names[-1])
    copies = [("", layer) for name, layer in stacks[stack] if name in names]
    stacks[stack][last + 1 : last + 1] = copies
    return _with_stacks(experiment, model, stacks)


def move_layer(experiment: Experiment, model: int, name: str, to: str) -> Experiment:
    stacks = _stacks(experiment.models[model])
    (source, was), (stack, index) = layer_where(name), layer_where(to)
    stacks[stack].insert(index, stacks[source].pop(was))
    return _with_stacks(experiment, model, stacks)


def remove_layer(experiment: Experiment, model: int, name: str) -> Experiment:
    stacks, (stack, index) = _stacks(experiment.models[model]), layer_where(name)
    del stacks[stack][index]
    return _with_stacks(experiment, model, stacks)


def _stacks(model: Model) -> _Stacks:
    if model.start and model.start.constructed:
        raise BadInputError(
            f"The layers of {model.name} are worked out from the task's sizes. To change them, "
            "first let it start from its seed."
        )
    if model.start and model.takes_layers_from_start:
        raise BadInputError(
            f"{model.name} has the layers of its start, {model.start_name}. Change them there, "
            "or let it start from its seed."
        )
    return {
        stack: [(f"{stack}.{index}", layer) for index, layer in enumerate(layers)]
        for stack, layers in (("layers", model.layers), ("decoder", model.decoder))
    }


def _with_stacks(experiment: Experiment, index: int, stacks: _Stacks) -> Experiment:
    names = {old: f"{stack}.{i}" for stack in stacks for i, (old, _) in enumerate(stacks[stack])}
    names.pop("", None)
    edited, lesson = experiment, experiment.lesson
    for stack, layers in stacks.items():
        if len(layers) > limits.LAYERS:
            raise BadInputError(
                f"That would make {len(layers)} layers in a row, and the limit is {limits.LAYERS}."
            )
        edited = edits.put(edited, ("models", index, stack), [layer for _, layer in layers])
    for heir, model in enumerate(experiment.models):
        if not _has_layers_of(experiment, model, experiment.models[index]):
            continue
        built = as_built(experiment, model)
        edited = edits.put(edited, ("models", heir, "changes"), list(_changes(built, names)))
        edited = edits.put(edited, ("models", heir), _with_weights_moved(edited, heir, names))
        # A challenge's goal is about whatever stands in a place.
        if lesson and not lesson.challenge:
            lesson = _lesson(experiment, lesson, heir, names)
    return edited.but(lesson=lesson)


def _has_layers_of(experiment: Experiment, model: Model, source: Model) -> bool:
    """Whether it is the source, or has been handed its layers from start to start."""
    with suppress(BadInputError):
        for each in (model, *ancestors(experiment, model)):
            if each is source or not each.takes_layers_from_start:
                return each is source
    return model is source


def _with_weights_moved(edited: Experiment, index: int, names: _Names) -> Model:
    """A layer keeps its lock and its written weights, and those of a removed one go with it."""

    def moved(weight: str) -> str | None:
        match = re.fullmatch(r"((?:layers|decoder)\.\d+)(.*)", weight)
        if not match:
            return weight
        return names[match[1]] + match[2] if match[1] in names else None

    model = edited.models[index]
    frozen = [name for name in map(moved, model.frozen) if name is not None]
    weights = {moved(name): numbers for name, numbers in model.weights.items() if moved(name)}
    return model.but(frozen=frozen, weights=weights)


def _changes(model: Model, names: _Names) -> Iterator[Change]:
    """What was aimed at a removed layer goes with it."""
    for change in model.changes:
        if change.layer not in model.named_layers:
            yield change
        elif change.layer in names:
            yield change.but(layer=names[change.layer])
        elif change.learning_rate or change.output_temperature:
            yield change.but(layer="", temperature=None, silence=None)


def _lesson(experiment: Experiment, lesson: Lesson, index: int, names: _Names) -> Lesson:
    model = as_built(experiment, experiment.models[index])

    def figure(given: Figure) -> Figure:
        is_own = (given.model or experiment.models[0].name) == model.name
        if is_own and given.layer in model.named_layers:
            return given.but(layer=names.get(given.layer, _REMOVED))
        return given

    def path(given: str) -> str:
        """Empty if it led into a removed layer."""
        with suppress(BadInputError):
            where = edits.locate(experiment, given)
            old = ".".join(map(str, where[2:4]))
            if where[:2] == ("models", index) and old in model.named_layers:
                if old not in names:
                    return ""
                return edits.path_of(experiment, (*where[:2], names[old], *where[4:]))
        return given

    def by_path(values: dict[str, Any]) -> dict[str, Any]:
        """A path into a removed layer stays, so that the question's fault names it."""
        return {path(key) or key: value for key, value in values.items()}

    def question(given: LessonQuestion) -> LessonQuestion:
        def own(each: Figure) -> Figure:
            return figure(each.but(model=each.model or given.model)).but(model=each.model)

        return given.but(
            layer=own(Figure(layer=given.layer)).layer,
            figures={name: own(each) for name, each in given.figures.items()},
            knobs=[knob.but(path=path(knob.path) or knob.path) for knob in given.knobs],
            set=by_path(given.set),
            solution=by_path(given.solution),
        )

    return lesson.but(
        questions=list(map(question, lesson.questions)),
        figures={name: figure(each) for name, each in lesson.figures.items()},
        scenes=[x.but(knobs=list(filter(None, map(path, x.knobs)))) for x in lesson.scenes],
        tries=[
            x.but(set={path(key): value for key, value in x.set.items()})
            for x in lesson.tries
            if all(map(path, x.set))
        ],
    )
