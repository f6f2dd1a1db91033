"""Training one run. Its numbers depend on its spec and the step, and on nothing else."""

import math
import time
import weakref
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from explorer.analysis.cadence import is_stop, stop_stride_of_run
from explorer.analysis.history import Checkpoint, Ending, Floats, History, Measurement
from explorer.analysis.measures import ADDED_LOSS, PART_GRADIENT, PART_MOVED
from explorer.analysis.starts import ending_without_start, start_weights, write_by_hand
from explorer.spec.run import RunSpec
from explorer.spec.weights import count, part_of
from explorer.training.loaded_model import to_numpy
from explorer.training.measure import measure_held_out
from explorer.training.moved import distances, part_sizes
from explorer.training.objectives.objective import Learner
from explorer.training.objectives.registry import OBJECTIVES
from explorer.training.optimiser import Gradient, Optimiser

DIVERGED_LOSS = 10_000.0
_AVERAGED = ("train_loss", "train_accuracy", "gradient")  # over the steps between two stops


class Run(Learner):
    def __init__(
        self, spec: RunSpec, checkpoint: Checkpoint | None = None, inherited: Floats | None = None
    ) -> None:
        """A run with a parent needs that run's snapshot, `inherited`."""
        super().__init__(spec)
        self.freeze()
        # Without a circle of references, a run that is dropped frees its memory at once.
        self.objective = OBJECTIVES[spec.training.objective](weakref.proxy(self))
        trainable = self.weights[: count(self.layout.trainable)]
        self.optimiser = Optimiser(trainable, spec.training, [x.numel() for x in self.parameters])
        self.step, self._stride = 0, stop_stride_of_run(spec)
        self.ending: Ending | None = None
        self.sums: defaultdict[str, float] = defaultdict(float)
        self.parts: defaultdict[str, int] = defaultdict(int)  # how many parameters train in each
        for name, sizes in self.layout.trainable.items():
            self.parts[part_of(name)] += math.prod(sizes)
        self._begin_with_given_weights(inherited)
        self._start = self.weights.clone()
        self._start_sizes = part_sizes(self) if spec.model.start and self.parameters else {}
        if checkpoint:
            self.step = checkpoint.step
            self.load(checkpoint.weights)
            self.optimiser.averages.copy_(torch.tensor(checkpoint.optimiser))
            self.optimiser.skipped.update(checkpoint.skipped)
            self.sums.update(checkpoint.sums)
        self._gradient: Tensor | None = None
        self._unused: tuple[int, ...] = ()  # the parameters that the latest gradient leaves out

    def _begin_with_given_weights(self, inherited: Floats | None) -> None:
        """Replace a new network's weights with those of its start, and any written by hand."""
        start, model = start_weights(self.spec, inherited), self.spec.model
        if start or model.weights:
            snapshot = to_numpy(self.weights)
            places = self.layout.named(snapshot)
            for name, tensor in start.items():
                places[name][...] = tensor
            write_by_hand(model, places)
            self.load(snapshot)

    @contextmanager
    def as_started(self) -> Iterator[None]:
        """The network with its weights of step 0, for which no gradient is computed."""
        now = self.weights.clone()
        self.weights.copy_(self._start)
        try:
            with torch.no_grad():
                yield
        finally:
            self.weights.copy_(now)

    @property
    def is_at_stop(self) -> bool:
        return is_stop(self.step, self._stride)

    def advance(self) -> None:
        """Take one training step, or end the run if it has diverged."""
        started = time.perf_counter()
        training, step = self.spec.training, self.step + 1
        if self.is_at_stop:
            self.sums = defaultdict(float, seconds=self.sums["seconds"])
        if not self.parameters:
            self.step = step
            return
        gradient, measured = self.differentiate()
        loss = measured.get("train_loss", 0)
        if not (loss < DIVERGED_LOSS and math.isfinite(measured["gradient"])):
            self._diverge(step, loss)
            return
        for name, value in measured.items():
            self.sums[name] += value
        self.sums["batches"] += 1
        if gradient is not None:  # or else neither momentum nor weight decay moves a weight
            if training.clip and measured["gradient"] > training.clip:
                gradient = gradient * (training.clip / measured["gradient"])
            self.optimiser.update(
                Gradient(gradient, self._unused), self.spec.rate_at(step), self.step
            )
        self.step = step
        self.sums["seconds"] += time.perf_counter() - started

    def differentiate(self) -> tuple[Tensor | None, Measurement]:
        """The coming step's gradient as one vector, if it has one, and the training measures."""
        if self.spec.model.changes:
            self.intervention = self.spec.intervention_at(self.step + 1)
        self._set_mode(training=self.objective.uses_dropout)
        with self.seeded_at(self.step):
            gradient, measured = self.objective.gradient(self.step)
        self._gradient, self._unused = gradient or (torch.zeros_like(self.optimiser.weights), ())
        measured["gradient"] = float(torch.linalg.vector_norm(self._gradient))
        return self._gradient if gradient else None, measured

    def measure(self) -> Measurement | None:
        """All measures at the present step; None if they show that the run has diverged.

        Only a stop can end a run: whether other steps are measured depends on who is watching.
        Between stops, a measure that is not finite is left out.
        """
        if batches := self.sums["batches"]:
            averaged = (x for x in self.sums if x in _AVERAGED or x.startswith(ADDED_LOSS))
            measures = {name: self.sums[name] / batches for name in averaged}
        elif self.parameters:  # at step 0, the first batch stands in
            measures = self.differentiate()[1]
        else:
            measures = {}
        measures["seconds"] = self.sums["seconds"]
        self._note_part_gradients()
        measures |= {name: v for name, v in self.sums.items() if name.startswith(PART_GRADIENT)}
        measures |= self._moved()
        self.intervention = self.spec.intervention_at(self.step)
        self._set_mode(training=False)
        with self.seeded_at(self.step):
            measures |= measure_held_out(self) | self.objective.measure()
        finite = {name: value for name, value in measures.items() if math.isfinite(value)}
        loss = measures.get("loss", 0.0)  # a published model of pictures has none
        if self.is_at_stop and not (loss < DIVERGED_LOSS and finite == measures):
            self._diverge(self.step, loss)
            return None
        return finite

    def _moved(self) -> Measurement:
        """Of a model with a start: how far it has moved, and each part that trains."""
        sizes = self._start_sizes
        if not any(sizes.values()):
            return {}
        start, now = (self.layout.named(x.cpu().numpy()) for x in (self._start, self.weights))
        moved = distances(start, now)
        measures = {PART_MOVED + x: moved[x] / sizes[x] for x in self.parts if sizes.get(x)}
        return measures | {"moved": math.hypot(*moved.values()) / math.hypot(*sizes.values())}

    def checkpoint(self) -> Checkpoint:
        self._note_part_gradients()
        weights, averages = to_numpy(self.weights), to_numpy(self.optimiser.averages)
        return Checkpoint(
            self.step, weights, averages, dict(self.sums), dict(self.optimiser.skipped)
        )

    def _set_mode(self, *, training: bool) -> None:
        """Switching visits every module, and matters only to dropout, users' code and cuDNN."""
        matters = (
            self.spec.model.dropout or self.spec.model.plugin_versions or self.device.type != "cpu"
        )
        if matters and self.network.training != training:
            self.network.train(training)

    def _note_part_gradients(self) -> None:
        """Each part's share of the latest gradient, worked out only when somebody will look."""
        if self._gradient is not None:
            pieces = torch.split(self._gradient, list(self.parts.values()))
            for part, piece in zip(self.parts, pieces, strict=True):
                self.sums[PART_GRADIENT + part] = float(torch.linalg.vector_norm(piece))

    def _diverge(self, step: int, loss: float) -> None:
        spec = self.spec
        if not math.isfinite(loss):
            symptom = "The numbers grew too large to represent."
        elif loss >= DIVERGED_LOSS:
            symptom = f"The loss rose to {loss:.3g}."
        else:
            symptom = "The gradient grew too large to represent."
        rate = spec.setting_at(step, "learning_rate")
        if step <= 1 and self.step == 0:
            cause = "It happened before any update: add a norm, or raise the temperatures."
        elif spec.model.norm == "none" and rate <= 0.1:
            cause = "Without a norm, signals grow from layer to layer: add one, or lower the rate."
        else:
            cause = f"The learning rate ({rate:g}) is probably too high: lower it."
        self.ending = Ending("diverged", step, f"{symptom} {cause}")


def train_run(
    spec: RunSpec, steps: int, *, snapshots: bool = False, parents: History | None = None
) -> History:
    """Train one run in this process, after its parent unless that one's history is given.

    It gives the numbers that a worker would.
    """
    inherited = None
    if spec.parent:
        parents = parents or train_run(spec.parent, spec.parent_step)
        if parents.ending:
            return History(spec, ending=ending_without_start(spec.parent, parents.ending))
        inherited = parents.snapshots[spec.parent_step]
    threads = torch.get_num_threads()
    torch.set_num_threads(spec.training.threads)
    try:
        run, history = Run(spec, inherited=inherited), History(spec)
        while not run.ending:
            last = run.step == steps
            if (last or run.is_at_stop) and (measurement := run.measure()):
                weights = to_numpy(run.weights) if snapshots or last else None
                history.record(run.step, measurement, weights)
            if last or run.ending:
                break
            run.advance()
        if run.ending:
            history.end(run.ending)
        else:
            history.keep(run.checkpoint())
        return history
    finally:
        torch.set_num_threads(threads)
