"""Networks that solve look-up with weights which are worked out from its sizes, and not trained.

In both, a token is one-hot: it has a 1 for its letter, and a 1 for its number or its question mark.
The layer writes the answer among each question's numbers, and the read-out takes it from there.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.spec import limits
from explorer.spec.model import Model, NamedWeights
from explorer.spec.problems import BadInputError
from explorer.spec.shape import Shape
from explorer.spec.task import TaskSpec
from explorer.spec.weights import weight_shapes

_SURE = 10  # a lead in score after which the softmax leaves next to nothing for the rest


@dataclass(frozen=True)
class LookupSizes:
    pairs: int
    letters: int
    numbers: int

    @classmethod
    def of(cls, task: TaskSpec) -> "LookupSizes":
        """Raises `BadInputError` for any other task."""
        if task.kind != "lookup":
            raise BadInputError(
                f'only look-up has constructed weights, and the task is "{task.kind}". Use '
                'kind = "lookup", or give the model another start.'
            )
        lookup: Any = task  # its class is in a package that this one may not import
        return cls(lookup.pairs, lookup.key_count, lookup.symbols)

    @property
    def width(self) -> int:
        """The letters come first, then the numbers, and last the question mark."""
        return self.letters + self.numbers + 1

    @property
    def cases(self) -> tuple[int, int, int, int]:
        """The dense layer has a unit for each question, pair, letter and number, in this order."""
        return self.pairs, self.pairs, self.letters, self.numbers

    @property
    def cases_in_words(self) -> str:
        return (
            f"{self.pairs} questions × {self.pairs} pairs × {self.letters} letters × "
            f"{self.numbers} numbers = {math.prod(self.cases):,} units"
        )


def constructed_model(name: str, task: TaskSpec) -> Model:
    """Its layers. Raises `BadInputError` if there is none for this task."""
    sizes = LookupSizes.of(task)
    if sizes.width > limits.WIDTH:
        raise BadInputError(
            f"one-hot tokens would need a width of {sizes.width:,}, and the limit is "
            f"{limits.WIDTH:,}. Use fewer letters or numbers."
        )
    layer = _dense_layer(sizes, task) if name == "dense" else {"kind": "attention", "heads": 1}
    return Model.model_validate({"width": sizes.width, "norm": "none", "layers": [layer]})


def _dense_layer(sizes: LookupSizes, task: TaskSpec) -> dict[str, Any]:
    if vars(task)["min_length"] not in (0, sizes.pairs):
        raise BadInputError(
            "each constructed unit belongs to fixed places, so every input needs the same number "
            "of pairs. Set the task's min_length to 0."
        )
    if math.prod(sizes.cases) > limits.HIDDEN:
        raise BadInputError(
            f"it would need {sizes.cases_in_words}, and the limit is {limits.HIDDEN:,}. Use fewer "
            "pairs, letters or numbers."
        )
    return {"kind": "dense", "hidden": math.prod(sizes.cases)}


def constructed_weights(name: str, task: TaskSpec, shape: Shape) -> NamedWeights:
    """Every weight of `constructed_model`. Those that are not set below are 0."""
    sizes, shapes = LookupSizes.of(task), weight_shapes(constructed_model(name, task), shape)
    weights = {each: np.zeros(size, np.float32) for each, size in shapes.items()}
    weights["embedding.table"][...] = np.eye(sizes.width)
    weights["readout.classify.weight"][:, sizes.letters : -1] = _SURE * np.eye(sizes.numbers)
    layer = {each.removeprefix("layers.0.layer."): tensor for each, tensor in weights.items()}
    if name == "dense":
        _give_each_case_a_unit(layer, sizes)
    else:
        _compare_letters_and_copy_numbers(layer, sizes)
    return weights


def _give_each_case_a_unit(layer: NamedWeights, sizes: LookupSizes) -> None:
    """ReLU(question asks the letter + pair has the letter + pair has the number − 2)."""
    question, pair, letter, number = np.indices(sizes.cases).reshape(4, -1)
    unit = np.arange(len(question))
    # The layer sees all tokens as one list, in which these are the two tokens' first entries.
    at_question, at_pair = (sizes.pairs + question) * sizes.width, pair * sizes.width
    layer["up.weight"][unit, at_question + letter] = 1
    layer["up.weight"][unit, at_pair + letter] = 1
    layer["up.weight"][unit, at_pair + sizes.letters + number] = 1
    layer["up.bias"][...] = -2
    layer["down.weight"][at_question + sizes.letters + number, unit] = 1


def _compare_letters_and_copy_numbers(layer: NamedWeights, sizes: LookupSizes) -> None:
    """A shared letter raises the score. Two question marks take that back, or c? would read c?."""
    letters, numbers = np.arange(sizes.letters), sizes.letters + np.arange(sizes.numbers)
    mark, strength = -1, _SURE * math.sqrt(sizes.width)  # scores are divided by √width
    layer["query.weight"][letters, letters] = strength
    layer["key.weight"][letters, letters] = 1
    layer["query.weight"][mark, mark] = strength
    layer["key.weight"][mark, mark] = -1
    layer["value.weight"][numbers, numbers] = 1
    layer["output.weight"][numbers, numbers] = 1
