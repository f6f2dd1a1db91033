"""A published model from Python, on the project's own layers."""

import codecs
import os
from copy import copy, deepcopy
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from explorer.analysis.questions import example_of
from explorer.analysis.whole_questions import LayerTensors, MeasureHeldOut
from explorer.api.answers.attention import Attention
from explorer.api.arguments import expect, flag
from explorer.api.instruments import Instruments
from explorer.api.pictures import tokens_given
from explorer.api.progress import download_bar
from explorer.api.token_numbers import are_numbers, token_numbers
from explorer.commands.download import fetch
from explorer.hub.catalogue import resolve_typed_name
from explorer.hub.folders import find_model, how_to_get
from explorer.spec.experiment import Experiment
from explorer.spec.pretrained import PretrainedVit
from explorer.spec.problems import BadInputError
from explorer.spec.run import RunSpec, entrants
from explorer.tasks.kinds import pretrained as private
from explorer.tasks.pictures.published import PublishedPictures
from explorer.tasks.published import absence_of
from explorer.tasks.registry import task_of
from explorer.tasks.task import Ints

if TYPE_CHECKING:
    from torch import nn

    from explorer.training.loaded_model import LoadedModel

_NO_WEIGHTS = np.zeros(0, dtype=np.float32)  # none of them trains


class _Published(Instruments):
    def __init__(self, name: str) -> None:
        from explorer.training.loaded_model import LoadedModel

        spec = private.PretrainedSpec(model=name, chat=False)
        if absence := absence_of(spec):
            raise BadInputError(absence + how_to_get(name))
        self._loaded = LoadedModel(_run_of(spec), shares_start=False)
        self._spec, self._task = self._loaded.spec, self._loaded.task
        self.name: str = name
        self.parameters: int = sum(each.numel() for each in self._loaded.network.parameters())

    def module(self) -> "nn.Module":
        """The network itself, not a copy. It takes a batch of `ids`, or of `patches`."""
        network = self._loaded.network
        if not self._intervention:
            return network
        same_weights = {id(parameter): parameter for parameter in network.parameters()}
        return self._keeping_intervention(deepcopy(network, same_weights))

    @property
    def _label(self) -> str:
        return self._spec.model.name

    def _loaded_model(self) -> "LoadedModel":
        return self._loaded

    @property
    def _snapshot(self) -> NDArray[np.float32]:
        return _NO_WEIGHTS

    def _logits(self, tokens: NDArray[np.integer]) -> NDArray[np.float32]:
        question = LayerTensors(example_of(tokens.astype(np.int64)), ())
        return self._reading_every_answer()._ask(question)["readout.logits"]

    def __repr__(self) -> str:
        changes = self._whose.removeprefix(self._label)
        return f"<{type(self).__name__} {self.name!r}{changes}: {self.parameters:,} parameters>"


class PretrainedVision(_Published):
    """A published vision transformer. A picture is a path, an array, or an image of Pillow's."""

    _task: PublishedPictures

    @property
    def classes(self) -> list[str]:
        """The label of each logit."""
        return list(self._task.model.labels)

    def patches(self, picture: Any) -> NDArray[np.integer]:
        """(tokens, numbers), from 0 to 255, at the model's size. Row 0 is for the class token."""
        return self._tokens(picture)

    def logits(self, picture: Any) -> NDArray[np.float32]:
        """(classes,)"""
        logits: NDArray[np.float32] = self._logits(self._tokens(picture))[0]
        return logits

    def predict(self, picture: Any) -> list[str]:
        """Its likeliest label, in a list as a run's answers are."""
        return [self.classes[self.logits(picture).argmax()]]

    def attention(self, picture: Any) -> Attention:
        """Each attention layer's weights, in order: (heads, queries, keys)."""
        return self._attention(picture)

    def _tokens(self, example: Any, start: bool | None = None) -> Ints:
        if start is not None:
            raise BadInputError("start= is for a text. A picture always has its class token.")
        return tokens_given(self._task, example)


class Pretrained(_Published):
    """A published language model. It comes from `pretrained`.

    No start token stands before a text unless `start` is true. In the window, and in `write`, one
    always does.
    """

    _task: private.Pretrained

    def ids(self, text: str, start: bool = False) -> list[int]:
        """The numbers of the text's tokens."""
        expect(text, str, "a text is one string")
        flag(start, "start")
        if self._task.chat:  # which has a start of its own
            return self._task.chat.prompt_tokens(text)
        tokens = self._task.encode(text)
        return [self._task.start, *tokens] if start else tokens

    def tokens(self, text: str, start: bool = False) -> list[str]:
        """The text of each token. A character of several tokens is given with the last of them."""
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        return [decoder.decode(self._task.pieces[token]) for token in self.ids(text, start)]

    def logits(self, text: str, start: bool = False) -> NDArray[np.float32]:
        """(tokens, vocabulary): row i is about the token after token i."""
        return self._logits(self._tokens(text, start))

    def predict(self, text: str, start: bool = False) -> list[str]:
        """After each token, the text of the likeliest next one."""
        best = self.logits(text, start).argmax(axis=1)
        return [self._task.pieces[token].decode(errors="replace") for token in best]

    def attention(self, text: str, start: bool = False) -> Attention:
        """Each attention layer's weights, in order: (heads, queries, keys), NaN if masked."""
        return self._attention(text, start)

    @property
    def accuracy(self) -> float:
        """On random tokens that stand twice: the share of the second copy that it predicts."""
        return self._ask(MeasureHeldOut())["accuracy"]

    def chat(self) -> "Pretrained":
        """The same model, which reads each text as a user's message in its chat template."""
        spec = self._task.spec.but(chat=True)
        task = task_of(spec)
        assert isinstance(task, private.Pretrained)
        if not task.chat:
            raise BadInputError(task.chat_fault or f"{task.model.name} has no chat template.")
        other = self._with_task(task)
        other._spec = other._loaded.spec = _run_of(spec)
        return other

    def _reading_every_answer(self) -> Self:
        task = copy(self._task)
        task.answers_read = task.length
        return self._with_task(task)

    def _with_task(self, task: private.Pretrained) -> Self:
        other = copy(self)
        other._task, other._loaded = task, copy(self._loaded)
        other._loaded.task = task
        return other

    def _tokens(self, example: Any, start: bool | None = None) -> Ints:
        if are_numbers(example):
            start = start is not None and flag(start, "start")
            given = token_numbers(example, len(self._task.classes))[:, 0].tolist()
            ids = [self._task.start, *given] if start and not self._task.chat else given
        else:
            ids = self.ids(example, False if start is None else start)
        if not ids:
            raise BadInputError("The text is empty. Give some, or start=True.")
        if len(ids) > self._task.length:
            limit = self._task.length
            raise BadInputError(f"The text has {len(ids):,} tokens, and the limit is {limit:,}.")
        return np.array(ids, dtype=np.int64)[:, None]


def _run_of(task: private.PretrainedSpec) -> RunSpec:
    return entrants(Experiment(task=task))[0].runs[0]


def pretrained(name: str | os.PathLike[str]) -> Pretrained | PretrainedVision:
    """A model by its name on the hub, or from a folder. It is downloaded if it is not on disk.

    It may be a LoRA adapter, whose base must be on disk already.
    """
    expect(name, str | os.PathLike, "a pretrained model is given by its name or its folder")
    given = (
        resolve_typed_name(name)
        if isinstance(name, str)
        else os.path.abspath(os.path.expanduser(name))
    )
    fetch(given, bar=download_bar)
    is_vision = isinstance(find_model(given), PretrainedVit)
    return PretrainedVision(given) if is_vision else Pretrained(given)
