"""The instruments that a run and a published model share. Each asks the window's own probe."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from numbers import Real
from typing import Any, Self

import numpy as np
from pydantic import TypeAdapter, ValidationError

from explorer.analysis import questions
from explorer.analysis.picture_questions import LensByPatch
from explorer.analysis.whole_questions import LayerTensors, LensLogits, lensed_streams
from explorer.analysis.writing import write_question
from explorer.api.answers.array import Subject
from explorer.api.answers.attention import Attention
from explorer.api.answers.heads import Heads
from explorer.api.answers.influence import Influence
from explorer.api.answers.lens import Contributions, Lens
from explorer.api.answers.patching import Patching
from explorer.api.answers.tensors import Tensors, Weights
from explorer.api.arguments import expect, flag, plain
from explorer.api.heads import heads_given, layer_among, no_heads_error
from explorer.api.views import Views
from explorer.session.shown_example import ShownExample
from explorer.spec import limits
from explorer.spec.problems import BadInputError
from explorer.spec.scene import Temperature
from explorer.spec.training import Intervention
from explorer.tasks.contrasts import contrasts, rivals
from explorer.tasks.cutting import with_visible_spaces


class Instruments(Views):
    """An example is a text as it is typed in the window, or a picture.

    `answer` is the index of the answer to follow, and `start` puts a published model's start token
    before the text.
    """

    def weights(self) -> Weights:
        """A copy of each tensor of parameters, by its name in `module().state_dict()`."""
        tensors = self._loaded_model().network.state_dict()
        arrays = {name: tensor.numpy().copy() for name, tensor in tensors.items()}
        return Weights(arrays, self._spec.model, self._whose)

    def tensors(self, example: Any, *, start: bool | None = None) -> Tensors:
        """All that the layers compute for an example, by name: what the Maths page can show."""
        shown, layers = self._shown(example, None, start), tuple(self._spec.model.named_layers)
        arrays = self._reading_every_answer()._ask(LayerTensors(shown.example, layers))
        return Tensors(arrays, self._subject(shown))

    def _attention(self, example: Any, start: bool | None = None) -> Attention:
        shown, model = self._shown(example, None, start), self._spec.model
        result = self._ask(questions.RunExample(shown.example, influence=False))
        others = {  # the map of each other layer that computes one from token to token
            name: f"{name}.{tensor.name}"
            for name, layer in model.named_layers.items()
            for tensor in layer.explanation().computed
            if tensor.axes[-2:] == ("query", "key") and name not in model.attention_layers
        }
        weights = dict(result.weights)
        if others:
            tensors = self._ask(LayerTensors(shown.example, tuple(others)))
            for name, tensor in others.items():
                maps = np.array(tensors[tensor], ndmin=3)
                unread = ~model.named_layers[name].links(maps.shape[-1]) & (maps == 0)
                weights[name] = np.where(unread, np.float32(np.nan), maps)
        in_order = {name: weights[name] for name in model.named_layers if name in weights}
        return Attention(replace(result, weights=in_order), self._subject(shown))

    def heads(self, example: Any = None, *, start: bool | None = None) -> Heads:
        """What each head does, over held-out examples or on this one: its role and its entropy."""
        model = self._spec.model
        if not model.heads:
            raise no_heads_error(model)
        if example is None and self._task.shape.grid and self._task.has_open_end:
            raise BadInputError(f'{model.name} is measured on one picture: heads("photo.jpg").')
        alone = None if example is None else self._shown(example, None, start).example
        return Heads(self._ask(questions.MeasureHeads(example=alone)).heads, model, self._whose)

    def lens(self, example: Any, answer: int | None = None, *, start: bool | None = None) -> Lens:
        """What the model would answer after each layer: (streams, answers, classes) of logits."""
        whole = self._reading_every_answer()
        shown = whole._shown(example, answer, start)
        each = len(lensed_streams(self._spec.model)) * len(self._task.classes)
        if each * shown.solved.at.size > limits.LENS_NUMBERS:
            most = limits.LENS_NUMBERS // each
            raise BadInputError(
                f"This model's lens has room for {most:,} tokens. Shorten the text."
            )
        logits, flow = whole._ask(LensLogits(shown.example))
        by_patch = None
        if self._task.shape.grid:
            by_patch = self._ask(LensByPatch(shown.example, shown.answer_index))
        return Lens(logits, self._subject(shown), flow, by_patch)

    def contributions(
        self, example: Any, answer: int | None = None, *, start: bool | None = None
    ) -> Contributions:
        """What each layer and head adds directly to the right answer's logit."""
        whole = self._reading_every_answer()
        shown = whole._shown(example, answer, start)
        terms = whole._ask(questions.SplitLogit(shown.example, shown.answer_index))
        return Contributions(terms, self._subject(shown))

    def influence(
        self,
        example: Any,
        answer: int | None = None,
        *,
        quick: bool = False,
        start: bool | None = None,
    ) -> Influence:
        """How much each answer changes when a token is swapped: (answers, positions).

        With `quick`, a large model gets only as many swaps as the window has time for.
        """
        flag(quick, "quick")
        whole = self._reading_every_answer()
        shown = whole._shown(example, answer, start)
        question = questions.RunExample(shown.example, answer=shown.answer_index, quick=quick)
        return Influence(whole._ask(question), self._subject(shown))

    def patching(
        self,
        example: Any,
        other: Any = None,
        answer: int | None = None,
        *,
        between: Sequence[str] | None = None,
        quick: bool = False,
        start: bool | None = None,
    ) -> Patching:
        """Run `other` with one piece taken from `example`, for each piece: (streams, positions).

        Without `other`, it is the one that the window suggests. `between` names two classes whose
        lead counts, in place of the model's two answers. With `quick`, a large model's positions
        are patched several at once, as in the window.
        """
        flag(quick, "quick")
        whole = self._reading_every_answer()
        first = whole._shown(example, answer, start)
        second = _suggested(first) if other is None else whole._shown(other, None, start)
        _check_pair(first, second)
        if answer is None and other is not None:
            first = whole._at_an_answer_that_differs(first, second)
        question = questions.PatchExample(first.example, second.example, first.answer_index)
        pair = None if between is None else _two_classes(between, self._task.classes)
        if between is None and other is None:
            pair = rivals(first.task, first.tokens, second.tokens, first.answer_position)
        found = whole._ask(replace(question, quick=quick, between=pair))
        if not found.streams:
            raise BadInputError(
                f"Answer {first.answer_index} has the same logits in both examples, so there is "
                "no difference to trace. Change a token that it can see, or give another answer=."
            )
        return Patching(found, self._subject(first), second)

    def _at_an_answer_that_differs(self, first: ShownExample, second: ShownExample) -> ShownExample:
        """The usual one, or else the last at which they differ, or else the one that moves most.

        A text is about what follows it, whatever the model makes of its earlier tokens.
        """
        if self._task.writes:
            return first
        one, other = (
            self._ask(questions.RunExample(each.example, influence=False)).probabilities
            for each in (first, second)
        )
        one, other = one[: len(other)], other[: len(one)]  # a decoder's may differ in length
        differing = np.flatnonzero(one.argmax(axis=1) != other.argmax(axis=1)).tolist()
        if first.answer_index in differing:
            return first
        answer = differing[-1] if differing else abs(one - other).sum(axis=1).argmax()
        return replace(first, token=int(first.solved.at[0, answer]))

    def silenced(self, heads: Any) -> Self:
        """The same model without some heads: {"layers.0": [1]}, or their names, as ["A1 H2"]."""
        model = self._spec.model
        counts = {name: layer.heads for name, layer in model.attention_layers.items()}
        return self._under(Intervention(silenced=tuple(heads_given(model, heads, counts))))

    def tempered(self, temperatures: Mapping[str, float]) -> Self:
        """The same model with another temperature in some attention layers: {"layers.0": 2.0}."""
        expect(temperatures, Mapping, 'tempered takes a dict, such as {"layers.0": 2.0}')
        model = self._spec.model
        given = (
            (layer_among(model, name, model.attention_layers), _temperature(value))
            for name, value in temperatures.items()
        )
        return self._under(Intervention(temperatures=tuple(given)))

    def write(
        self,
        prompt: str = "",
        samples: int = 1,
        temperature: float = 1.0,
        top_k: int | None = None,
        seed: int = 0,
        *,
        top_p: float = 1.0,
        tokens: int | None = None,
    ) -> list[str]:
        """What a model of a text writes after the prompt. Each sample begins with the prompt."""
        given = {"prompt": prompt, "samples": samples, "seed": seed, "tokens": tokens}
        given |= {"temperature": temperature, "top_k": top_k, "top_p": top_p}
        question = write_question(self._task.spec, **plain(given))
        return [sample.text for sample in self._ask(question)]

    def _under(self, intervention: Intervention) -> Self:
        other = copy(self)
        other._intervention = self._intervention + intervention
        return other

    def _reading_every_answer(self) -> Self:
        """With all the answers that its `logits` has, where the window reads fewer."""
        return self

    def _subject(self, shown: ShownExample) -> Subject:
        return Subject(self._spec.model, shown, self._whose)


def _temperature(value: object) -> float:
    expect(value, Real, "a temperature is a number, such as 2.0")
    try:
        checked: float = TypeAdapter(Temperature).validate_python(plain(value))
    except ValidationError:
        raise BadInputError(f"a temperature is from 0.001 to 1,000, not {value}.") from None
    return checked


def _two_classes(names: Sequence[str], classes: Sequence[str]) -> tuple[int, int]:
    rule = f"between is two different classes, such as {list(classes[:2])}"
    names = plain(names)
    if not (isinstance(names, list) and len(names) == 2 and all(type(x) is str for x in names)):
        raise BadInputError(f"{rule}.")
    shown = [name if name in classes else with_visible_spaces(name) for name in names]
    for name, given in zip(shown, names, strict=True):
        if name not in classes:
            raise BadInputError(f'{rule}. "{given}" is no single one.')
    if shown[0] == shown[1]:
        raise BadInputError(f"{rule}.")
    return classes.index(shown[0]), classes.index(shown[1])


def _suggested(first: ShownExample) -> ShownExample:
    if not (near := contrasts(first.task, first.tokens, first.answer_index)):
        raise BadInputError("No second example was found. Give one of the same length.")
    return replace(first, example=questions.example_of(near[0]))


def _check_pair(first: ShownExample, second: ShownExample) -> None:
    if first.example == second.example:
        raise BadInputError("The two examples are the same. Change a token in the second.")
    if len(first.example) != len(second.example):
        counts = (f"{len(x.names)} ({' '.join(x.names[:40])})" for x in (first, second))
        raise BadInputError(
            "Both examples need the same number of tokens, and these have {} and {}.".format(
                *counts
            )
        )
