"""A published model from Python, on the project's own layers."""

import codecs
import os
from copy import copy
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from explorer.api.arguments import expect
from explorer.api.instruments import Instruments
from explorer.api.pictures import pixels_given
from explorer.commands.download import fetch
from explorer.hub.catalogue import resolve_typed_name
from explorer.hub.folders import find_model, how_to_get
from explorer.spec.experiment import Experiment
from explorer.spec.pretrained import PretrainedVit
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants
from explorer.tasks.kinds import pretrained as private
from explorer.tasks.pictures.published import PublishedPictures
from explorer.tasks.published import absence_of
from explorer.tasks.registry import task_of

if TYPE_CHECKING:
    from torch import Tensor, nn

    from explorer.training.loaded_model import LoadedModel

_LOGITS = "readout.logits"
_NO_WEIGHTS = np.zeros(0, dtype=np.float32)  # none of them trains


class _Published(Instruments):
    def __init__(self, name: str) -> None:
        from explorer.training.loaded_model import LoadedModel

        spec = private.PretrainedSpec(model=name, chat=False)
        if absence := absence_of(spec):
            raise BadInputError(absence + how_to_get(name))
        self._loaded = LoadedModel(entrants(Experiment(task=spec))[0].runs[0], shares_start=False)
        self._spec, self._task = self._loaded.spec, self._loaded.task
        self.name: str = name
        self.parameters: int = sum(each.numel() for each in self._loaded.network.parameters())

    def module(self) -> "nn.Module":
        """The network itself, not a copy. It takes a batch of `ids`, or of `patches`."""
        return self._loaded.network

    def _loaded_model(self) -> "LoadedModel":
        return self._loaded

    @property
    def _snapshot(self) -> NDArray[np.float32]:
        return _NO_WEIGHTS

    def _tensors(self, tokens: NDArray[np.integer], wanted: str) -> "dict[str, Tensor]":
        """Those of one pass whose names begin or end so."""
        import torch

        network, tensors = self._loaded.network, dict[str, torch.Tensor]()
        with torch.inference_mode():
            run = network if wanted.startswith("readout") else network.encode
            run(torch.tensor(tokens[None]), context=self._loaded.context(tensors, wanted))
        return tensors

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}: {self.parameters:,} parameters>"


class PretrainedVision(_Published):
    """A published vision transformer. A picture is a path, an array, or an image of Pillow's."""

    _task: PublishedPictures

    @property
    def classes(self) -> list[str]:
        """The label of each logit."""
        return list(self._task.model.labels)

    def patches(self, picture: Any) -> NDArray[np.integer]:
        """(tokens, numbers), from 0 to 255, at the model's size. Row 0 is for the class token."""
        return self._task.tokens_of(self._task.fitted(pixels_given(picture)))

    def logits(self, picture: Any) -> NDArray[np.float32]:
        """(classes,)"""
        return self._tensors(self.patches(picture), _LOGITS)[_LOGITS][0, 0].numpy()

    def attention(self, picture: Any) -> dict[str, NDArray[np.float32]]:
        """Each attention layer's weights, in order: (heads, queries, keys)."""
        tensors = self._tensors(self.patches(picture), ".weights")
        return {name.removesuffix(".weights"): each[0].numpy() for name, each in tensors.items()}


class Pretrained(_Published):
    """A published language model. It comes from `pretrained`.

    No start token stands before a text unless `start` is true. In the window, and in `write`, one
    always does.
    """

    _task: private.Pretrained

    def ids(self, text: str, start: bool = False) -> list[int]:
        """The numbers of the text's tokens."""
        expect(text, str, "a text is one string")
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
        return self._run(text, start, _LOGITS)[_LOGITS][0].numpy()

    def attention(self, text: str, start: bool = False) -> dict[str, NDArray[np.float32]]:
        """Each attention layer's weights, in order: (heads, queries, keys), NaN if masked."""
        found = {}
        for name, tensor in self._run(text, start, ".weights").items():
            found[name.removesuffix(".weights")] = weights = tensor[0].numpy()
            weights[:, ~np.tri(weights.shape[1], dtype=np.bool_)] = np.nan
        return found

    def chat(self) -> "Pretrained":
        """The same model, which reads each text as a user's message in its chat template."""
        spec = self._task.spec.but(chat=True)
        task, other = task_of(spec), copy(self)
        assert isinstance(task, private.Pretrained)
        if not task.chat:
            raise BadInputError(task.chat_fault or f"{task.model.name} has no chat template.")
        other._task, other._loaded = task, copy(self._loaded)
        other._loaded.task = task
        return other

    def _run(self, text: str, start: bool, wanted: str) -> "dict[str, Tensor]":
        ids = self.ids(text, start)
        if not ids:
            raise BadInputError("The text is empty. Give some, or start=True.")
        if len(ids) > self._task.length:
            limit = self._task.length
            raise BadInputError(f"The text has {len(ids):,} tokens, and the limit is {limit:,}.")
        return self._tensors(np.array(ids), wanted)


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
    fetch(given)
    is_vision = isinstance(find_model(given), PretrainedVit)
    return PretrainedVision(given) if is_vision else Pretrained(given)
