"""A run's network with some weights in it, and the ways to run it on its task's examples."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from explorer.analysis.history import Floats
from explorer.analysis.starts import snapshot_layout
from explorer.layers.context import Context
from explorer.nets.adapters import add_adapters
from explorer.nets.build import build
from explorer.nets.hooks import replacements_for
from explorer.nets.network import EncoderDecoder
from explorer.plugins.running import seeded
from explorer.spec import size
from explorer.spec.layers import Cost, WeightShapes
from explorer.spec.pretrained import PretrainedModel
from explorer.spec.problems import BadInputError
from explorer.spec.run import RunSpec
from explorer.spec.training import Intervention
from explorer.tasks.registry import task_of
from explorer.tasks.task import UNSCORED, Batch, Ints
from explorer.training.optimiser import flatten
from explorer.training.progress import counted

_CHUNK_ACTIVATIONS = 8_000_000
_OWN_STREAM = 101
_REGISTER = {"AVX512": 16, "AVX2": 8}.get(torch.backends.cpu.get_cpu_capability(), 0)  # in numbers


class AbsentDeviceError(BadInputError):
    """A run asks for a device that this machine lacks."""


def device_of(name: str) -> torch.device:
    if (name == "cuda" and not torch.cuda.is_available()) or (
        name == "mps" and not torch.backends.mps.is_available()
    ):
        raise AbsentDeviceError(
            f'the device "{name}" is not available: this machine or this build of torch lacks it. '
            'Use "cpu".'
        )
    return torch.device(name)


def to_numpy(tensor: Tensor) -> Floats:
    """A copy that later training cannot change."""
    return tensor.detach().to("cpu", torch.float32).numpy().copy()


def _cross_entropy(logits: Floats, targets: Ints) -> Floats:
    """The loss of each answer; 0 where it is not scored."""
    # With the classes first, each reduction runs along the long axis, which is much quicker.
    by_class = np.ascontiguousarray(logits.reshape(targets.size, -1).T)
    with np.errstate(all="ignore"):
        by_class = by_class - by_class.max(axis=0)
        own = by_class[targets.ravel(), np.arange(targets.size)]
        losses = np.log(np.exp(by_class).sum(axis=0)) - own
    return np.where(targets >= 0, losses.reshape(targets.shape), np.float32(0))


@dataclass(frozen=True)
class BatchResult:
    """How a model did on a batch, answer by answer. Unscored answers are neither right nor lost."""

    batch: Batch
    losses: Floats
    right: np.typing.NDArray[np.bool_]  # free-running, for a decoder
    forced: np.typing.NDArray[np.bool_]

    def share(self, values: np.typing.NDArray[np.bool_] | Floats) -> float:
        return float(values.sum(dtype=np.float64) / self.batch.scored.sum())

    @property
    def accuracy(self) -> float:
        return self.share(self.right)

    @property
    def whole(self) -> float:
        """The share of the rows without a mistake."""
        return float((self.right == self.batch.scored).all(axis=1).mean())


class LoadedModel:
    def __init__(self, spec: RunSpec, *, shares_start: bool = True) -> None:
        """With `shares_start`, frozen published weights are shared within the process."""
        self.spec, self.task = spec, task_of(spec.task)
        self.device = device_of(spec.training.device)
        if isinstance(spec.model, PretrainedModel):
            from explorer.nets.pretrained import load, load_shared

            if shares_start:
                network, self._shared_start = load_shared(spec.model)
            else:
                network = load(spec.model)
            if spec.model.lora:
                add_adapters(network, spec.model, self.task.shape, spec.building_seed)
        else:
            network = build(spec.model, self.task.shape, spec.building_seed)
        self.network, self.layout = network.to(self.device).eval(), snapshot_layout(spec)
        self.parameters = self._parameters_in(self.layout.trainable)  # those that train
        self.weights = flatten([*self.parameters, *self._parameters_in(self.layout.frozen)])
        self.intervention = Intervention()
        self.snapshot: Floats | None = None  # the one that was loaded last
        self._costs: dict[tuple[int, int], Cost] = {}
        self.read_last: dict[Intervention, tuple[tuple[int, ...], dict[str, Tensor]]] = {}

    def _parameters_in(self, shapes: WeightShapes) -> list[nn.Parameter]:
        """A layer that does not name its weights has them all listed under its own name."""
        return [
            parameter
            for name, parameter in self.network.named_parameters()
            if name in shapes or name.partition(".layer.")[0] + ".layer" in shapes
        ]

    def freeze(self) -> None:
        """Keep autograd away from the frozen weights. A probe may need gradients through them."""
        self.network.requires_grad_(False)
        for parameter in self.parameters:
            parameter.requires_grad_(True)

    def under(self, intervention: Intervention) -> "LoadedModel":
        """A view of the same network with another intervention, so that probes can take turns."""
        other = copy(self)
        other.intervention = intervention
        return other

    def load(self, weights: Floats) -> None:
        self.weights.copy_(torch.tensor(weights))
        self.snapshot = weights
        self.read_last.clear()

    @contextmanager
    def seeded_at(self, step: int) -> Iterator[None]:
        """Whatever a user's layer draws at random depends on the seed and the step alone."""
        if not self.spec.model.plugin_versions:
            yield
            return
        seed = int(np.random.SeedSequence([_OWN_STREAM, self.spec.seed, step]).generate_state(1)[0])
        with seeded(seed):
            yield

    def tensor(self, array: np.typing.NDArray[np.generic]) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(array)).to(self.device)

    def context(self, tensors: dict[str, Tensor] | None = None, *wanted: str) -> Context:
        """`tensors` collects those whose names begin or end as one of `wanted`, or else all."""

        def is_wanted(name: str) -> bool:
            return not wanted or name.startswith(wanted) or name.endswith(wanted)

        replacements = replacements_for(self.spec.model, self.intervention)
        return Context(tensors=tensors, wanted=is_wanted, replacements=replacements)

    def fast_context(self, tensors: dict[str, Tensor] | None = None, *wanted: str) -> Context:
        """A context with the faster softmax, for gradients and scores but not for what is drawn."""
        return replace(
            self.context(tensors, *wanted), short=_REGISTER if self.device.type == "cpu" else 0
        )

    def logits(self, batch: Batch, context: Context | None = None) -> Tensor:
        """(rows, answers, classes). A decoder is given the batch's targets as earlier answers."""
        tokens, context = self.tensor(batch.tokens), context or self.context()
        targets = self.tensor(batch.targets) if self.spec.model.decoder else None
        everywhere = batch.at.shape[1] == batch.tokens.shape[1]
        at = None if everywhere else self.tensor(batch.at)
        logits: Tensor = self.network(tokens, at, targets, context)
        return logits

    def free_running(self, batch: Batch) -> Batch:
        """The batch with a decoder's own answers as targets; unchanged for other models.

        It answers at every position: which ones are scored may depend on the right answers. Only
        past the end of a known sequence is there nothing that an earlier answer could gain.
        """
        if not isinstance(self.network, EncoderDecoder):
            return batch
        asked = np.ones_like(batch.scored)
        if self.task.sequence:
            asked = batch.scored | ~batch.scored[:, :1]
        own = self.network.generate(self.tensor(batch.tokens), self.tensor(asked), self.context())
        return Batch(batch.tokens, own.cpu().numpy(), batch.at)

    @torch.inference_mode()
    def whole_answer(self, tokens: Ints) -> Ints:
        """The sequence that a decoder writes for one input, without its end."""
        batch = self.task.batch(tokens[None])
        unknown = Batch(batch.tokens, np.full_like(batch.targets, UNSCORED), batch.at)
        written = self.free_running(unknown).targets[0]
        before_end: Ints = written[np.cumsum(written == len(self.task.classes) - 1) == 0]
        return before_end

    def cost(self, batch: Batch) -> Cost:
        """What one row of this batch costs in a forward pass."""
        sizes = batch.tokens.shape[1], batch.at.shape[1]
        if sizes not in self._costs:
            shape = size.shape_at_length(self.task.shape, *sizes)
            self._costs[sizes] = size.total(self.spec.model, shape)
        return self._costs[sizes]

    def rows_at_once(self, batch: Batch) -> int:
        return max(1, _CHUNK_ACTIVATIONS // self.cost(batch).activations)

    def chunks(self, batch: Batch) -> Iterator[Batch]:
        """Pieces small enough for a forward pass to need little memory."""
        rows = self.rows_at_once(batch)
        return (
            batch[start : start + rows] for start in counted(range(0, len(batch), rows), "part")
        )

    @torch.inference_mode()
    def evaluate(
        self, batch: Batch, tensors: dict[str, Tensor] | None = None, *wanted: str
    ) -> BatchResult:
        """`tensors` collects the named tensors of the first few rows."""
        losses: list[Floats] = []
        right, forced = [], []
        for chunk in self.chunks(batch):
            logits = (
                self.logits(chunk, self.fast_context(None if losses else tensors, *wanted))
                .cpu()
                .numpy()
            )
            losses.append(_cross_entropy(logits, chunk.targets))
            forced.append(logits.argmax(axis=2) == chunk.targets)
            free = self.free_running(chunk)
            right.append(forced[-1] if free is chunk else free.targets == chunk.targets)
            if self.task.sequence:  # whatever follows the model's own end is not an answer
                ends = free.targets == len(self.task.classes) - 1
                right[-1] &= np.cumsum(ends, axis=1) == ends
        return BatchResult(
            batch, np.vstack(losses), np.vstack(right) & batch.scored, np.vstack(forced)
        )


def on_cpu(spec: RunSpec) -> LoadedModel:
    """Load a run's network in the caller's process, whatever device it was trained on."""
    return LoadedModel(replace(spec, training=spec.training.but(device="cpu")))
