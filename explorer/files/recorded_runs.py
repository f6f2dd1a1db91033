"""A run in a recording: its measurements, and those of its weights that there is room for."""

import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, ConfigDict, Field
from safetensors import SafetensorError

from explorer.analysis.cadence import keeping_priority
from explorer.analysis.history import Checkpoint, Ending, History
from explorer.analysis.measures import measure
from explorer.files import migrate
from explorer.files.archives import ZIP_ERRORS, read_member
from explorer.files.portable import without_paths
from explorer.files.recorded_weights import (
    MisfitError,
    Tensors,
    checkpoint_in,
    named_tensors,
    snapshots_in,
    stored_bytes,
)
from explorer.hub.folders import digest_of, how_to_get
from explorer.spec import limits
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError
from explorer.spec.run import RunSpec, entrants

_FIRST_SEED_LEAD = 2  # halvings by which it is thinned less, since the views open on it
_REASON_CHARACTERS = 2000
_RUN_BYTES = 500_000  # ample for one run's measurements

_Step = Annotated[int, Field(ge=0, le=limits.STEPS + 1)]


class Stored(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)


class RunName(Stored):
    variant: str
    model: str
    seed: int
    published: str | None = None  # the digest of the published weights that it starts from


class _Progress(Stored):
    step: _Step
    sums: dict[str, float]
    skipped: dict[int, _Step] = Field({})


class _Ending(Stored):
    step: _Step
    reason: str = Field(max_length=_REASON_CHARACTERS)


class _Run(Stored):
    measurements: dict[_Step, dict[str, float]]
    pinned: list[_Step]
    checkpoint: _Progress | None
    diverged: _Ending | None
    failed: _Ending | None = None


@dataclass
class _Selection:
    """The part of a history that is saved."""

    name: RunName
    history: History
    steps: set[int]  # of the snapshots
    is_first: bool  # of its seeds

    @property
    def snapshot_bytes(self) -> int:
        return next(iter(self.history.snapshots.values()), np.empty(1)).nbytes

    @property
    def checkpoint(self) -> Checkpoint | None:
        return self.history.checkpoint_before(limits.STEPS)


def select_runs(experiment: Experiment, histories: Iterable[History]) -> list[_Selection]:
    """Each different run, with the snapshots that are kept whatever their size."""
    given = {h.spec.key: h for h in histories if h.measurements or h.ending}
    chosen: dict[str, _Selection] = {}
    for entrant in entrants(experiment):
        for spec in (spec for spec in entrant.runs if spec.key in given):
            history, published = given[spec.key], spec.task.published_model
            if published and published.absence:
                continue
            name = RunName(
                variant=entrant.variant,
                model=entrant.model.name,
                seed=spec.seed,
                published=digest_of(published) if published else None,
            )
            is_first = spec is entrant.runs[0]
            run = chosen.setdefault(spec.key, _Selection(name, history, set(), is_first))
            needed = {0, entrant.steps, max(history.snapshots, default=0), *history.pinned}
            run.steps |= needed.intersection(history.snapshots)
    return list(chosen.values())


def add_snapshots(runs: list[_Selection], room: int) -> None:
    """Fill the room step by step, since the timeline can show only steps that all models have."""
    for run in runs:
        room -= stored_bytes(run.history.spec, len(run.steps), has_checkpoint=bool(run.checkpoint))

    def order(run: _Selection, step: int) -> tuple[int, int, int]:
        lead = _FIRST_SEED_LEAD if run.is_first else 0
        return -keeping_priority(step) - lead, run.name.seed, step

    others = [(run, step) for run in runs for step in run.history.snapshots.keys() - run.steps]
    for run, step in sorted(others, key=lambda pair: order(*pair)):
        if run.snapshot_bytes + 100 <= room:
            run.steps.add(step)
            room -= run.snapshot_bytes + 100


def describe(run: _Selection) -> _Run:
    history, checkpoint, ending = run.history, run.checkpoint, run.history.ending
    ended = {}
    if ending:
        reason = without_paths(ending.reason)[:_REASON_CHARACTERS]
        ended[ending.status] = _Ending(step=ending.step, reason=reason)
    return _Run(
        measurements=history.measurements,
        pinned=sorted(history.pinned),
        checkpoint=checkpoint and _Progress.model_validate(checkpoint, from_attributes=True),
        diverged=ended.get("diverged"),
        failed=ended.get("failed"),
    )


def tensors_of(run: _Selection) -> Tensors:
    snapshots = {step: run.history.snapshots[step] for step in run.steps}
    checkpoint = (run.checkpoint.weights, run.checkpoint.optimiser) if run.checkpoint else None
    return named_tensors(run.history.spec, snapshots, checkpoint)


@contextmanager
def reading(fault: str) -> Iterator[None]:
    """Turn all the ways in which the readers of zip, JSON and safetensors fail into one."""
    try:
        yield
    except BadInputError:
        raise
    except (*ZIP_ERRORS, SafetensorError):
        message = f"the recording is damaged: {fault}. Copy or save it again."
        raise BadInputError(message) from None


def mismatch(fault: str) -> BadInputError:
    return BadInputError(f"the recorded runs do not fit the recorded experiment: {fault}.")


def read(archive: zipfile.ZipFile, name: str) -> bytes:
    return read_member(archive, archive.getinfo(name))


def has_its_published_start(
    archive: zipfile.ZipFile, stem: str, name: RunName, spec: RunSpec
) -> bool:
    """False if the published model that a run began with is missing or has changed.

    The run can then be measured anew. If it has weights of its own, this raises `BadInputError`.
    """
    published = spec.task.published_model
    if not published or digest_of(published) == name.published:
        return True
    with reading(f'the weights of "{spec.model.name}" cannot be read'):
        tensors = safetensors.numpy.load(read(archive, f"{stem}.safetensors"))
    if tensors.keys() <= {"steps"}:
        return False
    fault = f"{published.name} has other weights now. Put the earlier ones back."
    if published.absence:
        fault = published.absence + how_to_get(published.source)
    raise BadInputError(f'"{spec.model.name}" was trained from {published.name}. {fault}')


def read_history(archive: zipfile.ZipFile, stem: str, spec: RunSpec) -> History:
    label = f'"{spec.model.name}" with seed {spec.seed}'
    with reading(f"the measurements of {label} cannot be read"):
        run = _Run.model_validate_json(read(archive, f"{stem}.json"))
        history = History(spec, pinned=set(run.pinned))
        for step, values in sorted(run.measurements.items()):
            known = {name: value for name, value in values.items() if _is_measure(name)}
            # Between stops, a loss that is not finite is left out.
            lacks_score = "accuracy" not in known or (
                "loss" not in known and history.stops_at(step)
            )
            if lacks_score and not spec.task.own_model:  # whose pictures have no right answers
                raise ValueError(step)
            history.record(step, known, None)
    with reading(f"the weights of {label} cannot be read"):
        tensors = safetensors.numpy.load(read(archive, f"{stem}.safetensors"))
        try:
            tensors = migrate.current_weights(tensors, spec)
            for step, snapshot in sorted(snapshots_in(tensors, spec).items()):
                history.record(step, history.measurements[step], snapshot)
            if saved := run.checkpoint:
                if any(count > saved.step for count in saved.skipped.values()):
                    raise ValueError("skipped")
                weights, averages = checkpoint_in(tensors, spec)
                history.keep(Checkpoint(saved.step, weights, averages, saved.sums, saved.skipped))
        except MisfitError as misfit:
            raise mismatch(f"in the weights of {label}, {misfit}") from None
    if run.diverged:
        history.end(Ending("diverged", run.diverged.step, run.diverged.reason))
    if run.failed:
        history.end(Ending("failed", run.failed.step, run.failed.reason))
    return history


def _is_measure(name: str) -> bool:
    """A later release may measure more without changing the format."""
    with suppress(KeyError):
        return bool(measure(name))
    return False


def least_bytes(spec: RunSpec) -> int:
    """Of a trained run: its first and last snapshot, its checkpoint, and its measurements."""
    return stored_bytes(spec, 2, has_checkpoint=True) + _RUN_BYTES
