"""Recordings: an experiment with all that its runs have left behind, as one zip file (.attx).

    recording.json        the format's version, which run each number stands for, and any plug-ins
    experiment.toml       the experiment, with the contents of any table
    runs/0.json           a run's measurements, and how it ended
    runs/0.safetensors    its snapshots, and its furthest checkpoint

A run is named by its variant, model and seed, since its key may change between releases.
"""

import io
import json
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, ConfigDict, Field
from safetensors import SafetensorError

from explorer.analysis.cadence import is_stop, permanence
from explorer.analysis.history import Checkpoint, Ending, Floats, History
from explorer.analysis.measures import measure
from explorer.analysis.plan import checked
from explorer.files.archives import ZIP_ERRORS, read_member
from explorer.files.disk import read_bytes, spare, write_atomically
from explorer.files.experiments import naming, parse_experiment, portable, table_paths, to_data
from explorer.files.recorded_kinds import RecordedKind, as_recorded, recorded_kinds
from explorer.spec import limits, size
from explorer.spec.experiment import Experiment
from explorer.spec.problems import BadInputError
from explorer.spec.run import RunSpec, entrants
from explorer.tasks.registry import task_of

FORMAT = 1
SUFFIX = ".attx"
USUAL_BYTES = 18 * 10**6  # snapshots are thinned until a recording is no larger than this
LARGEST_BYTES = 10**9
_TEXT_BYTES = 32 * 10**6  # of any one member that is parsed as text
_SWELLING = 50  # weights hardly compress and text about fivefold, so more than this is a trap
_FIRST_SEED_LEAD = 2  # halvings by which it is thinned less, since the views open on it
_REASON_CHARACTERS = 2000
_INDEX, _EXPERIMENT = "recording.json", "experiment.toml"

_Step = Annotated[int, Field(ge=0, le=limits.STEPS + 1)]


@dataclass(frozen=True)
class Recording:
    experiment: Experiment
    histories: list[History]  # one for each different run that had begun


class _Stored(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)


class _Name(_Stored):
    variant: str
    model: str
    seed: int


class _Index(_Stored):
    format: int = Field(ge=1)
    runs: list[_Name]
    plugins: list[RecordedKind] = Field([], max_length=300)


class _Progress(_Stored):
    step: _Step
    sums: dict[str, float]


class _Ending(_Stored):
    step: _Step
    reason: str = Field(max_length=_REASON_CHARACTERS)


class _Run(_Stored):
    measurements: dict[_Step, dict[str, float]]
    pinned: list[_Step]
    checkpoint: _Progress | None
    diverged: _Ending | None
    failed: _Ending | None = None


@dataclass
class _Selection:
    """The part of a history that is saved."""

    name: _Name
    history: History
    steps: set[int]  # of the snapshots
    is_first: bool  # of its seeds

    @property
    def snapshot_bytes(self) -> int:
        return next(iter(self.history.snapshots.values()), np.empty(1)).nbytes

    @property
    def checkpoint(self) -> Checkpoint | None:
        return self.history.checkpoint_before(limits.STEPS)


def save_recording(path: Path, experiment: Experiment, histories: Iterable[History]) -> None:
    """Save atomically. Histories of other experiments are left out, and none is changed."""
    from explorer.files.toml_writer import write_toml

    spare(path, table_paths(experiment))
    with naming(path):
        chosen = _select(checked(experiment), histories)
        names = [run.name for run in chosen]
        index = _Index(format=FORMAT, runs=names, plugins=recorded_kinds(experiment))
        stream = io.BytesIO()
        with zipfile.ZipFile(stream, "w") as archive:

            def add(name: str, data: str | bytes) -> None:
                method = zipfile.ZIP_DEFLATED if name.endswith(".json") else zipfile.ZIP_STORED
                member = zipfile.ZipInfo(name)
                member.external_attr = 0o644 << 16
                archive.writestr(member, data, method)
                _check_size(stream.tell())

            add(
                _INDEX,
                index.model_dump_json(indent=1, exclude=None if index.plugins else {"plugins"}),
            )
            add(_EXPERIMENT, write_toml(to_data(portable(experiment))))
            for number, run in enumerate(chosen):
                add(f"runs/{number}.json", _describe(run).model_dump_json())
            _add_snapshots(chosen, USUAL_BYTES - stream.tell())
            for number, run in enumerate(chosen):
                add(f"runs/{number}.safetensors", safetensors.numpy.save(_tensors(run)))
            _check_members(archive, stream.tell())
    write_atomically(path, stream.getvalue())


def _select(experiment: Experiment, histories: Iterable[History]) -> list[_Selection]:
    """Each different run, with the snapshots that are kept whatever their size."""
    given = {h.spec.key: h for h in histories if h.measurements or h.ending}
    given = {key: h for key, h in given.items() if not h.spec.model.pretrained}
    chosen: dict[str, _Selection] = {}
    for entrant in entrants(experiment):
        for spec in (spec for spec in entrant.runs if spec.key in given):
            history = given[spec.key]
            name = _Name(variant=entrant.variant, model=entrant.model.name, seed=spec.seed)
            is_first = spec is entrant.runs[0]
            run = chosen.setdefault(spec.key, _Selection(name, history, set(), is_first))
            needed = {0, entrant.steps, max(history.snapshots, default=0), *history.pinned}
            run.steps |= needed.intersection(history.snapshots)
    return list(chosen.values())


def _add_snapshots(runs: list[_Selection], room: int) -> None:
    """Fill the room step by step, since the timeline can show only steps that all models have."""
    room -= sum(array.nbytes + 100 for run in runs for array in _tensors(run).values())

    def order(run: _Selection, step: int) -> tuple[int, int, int]:
        return -permanence(step) - _FIRST_SEED_LEAD * run.is_first, run.name.seed, step

    others = [(run, step) for run in runs for step in run.history.snapshots.keys() - run.steps]
    for run, step in sorted(others, key=lambda pair: order(*pair)):
        if run.snapshot_bytes + 100 <= room:
            run.steps.add(step)
            room -= run.snapshot_bytes + 100


def _describe(run: _Selection) -> _Run:
    history, checkpoint, ending = run.history, run.checkpoint, run.history.ending
    ended = (
        {ending.status: _Ending(step=ending.step, reason=ending.reason[:_REASON_CHARACTERS])}
        if ending
        else {}
    )
    return _Run(
        measurements=history.measurements,
        pinned=sorted(history.pinned),
        checkpoint=_Progress(step=checkpoint.step, sums=checkpoint.sums) if checkpoint else None,
        diverged=ended.get("diverged"),
        failed=ended.get("failed"),
    )


def _tensors(run: _Selection) -> dict[str, Floats]:
    tensors = {f"snapshot.{step}": run.history.snapshots[step] for step in sorted(run.steps)}
    if checkpoint := run.checkpoint:
        tensors |= {"weights": checkpoint.weights, "optimiser": checkpoint.optimiser}
    return tensors


def load_recording(path: Path) -> Recording:
    """Reads nothing but the file itself. Give the histories to `Engine.adopt` to go on training."""
    with naming(path):
        length = 0
        with suppress(OSError, ValueError):  # reading explains these
            length = path.stat().st_size
        _check_size(length)
        data = read_bytes(path, length)
        archive, index, text = _open(data)
        with as_recorded(index.plugins):
            experiment = checked(parse_experiment(text))
            specs = {
                (entrant.variant, entrant.model.name, spec.seed): spec
                for entrant in entrants(experiment)
                for spec in entrant.runs
            }
        histories = []
        for number, name in enumerate(index.runs):
            spec = specs.pop((name.variant, name.model, name.seed), None)
            if spec is None or spec.model.pretrained:
                raise _mismatch(f'it has no run of "{name.model[:60]}" with seed {name.seed}')
            histories.append(_read_history(archive, f"runs/{number}", spec))
        return Recording(experiment, histories)


def holds_recording(archive: zipfile.ZipFile) -> bool:
    return _INDEX in archive.namelist()


def recorded_experiment(data: bytes) -> Experiment:
    """The experiment in a recording's bytes, without its runs. Its parts may not fit together."""
    return parse_experiment(_open(data)[2])


def _open(data: bytes) -> tuple[zipfile.ZipFile, _Index, str]:
    if not data.startswith(b"PK"):
        raise BadInputError(f"this is {'not a recording' if data else 'an empty file'}.")
    with _reading("its end is missing or unreadable"):
        archive = zipfile.ZipFile(io.BytesIO(data))
    _check_members(archive, len(data))
    index = _read_index(archive)
    with _reading(f"{_EXPERIMENT} cannot be read"):
        text = _read(archive, _EXPERIMENT).decode()
    return archive, index, text


@contextmanager
def _reading(fault: str) -> Iterator[None]:
    """Turn all the ways in which the readers of zip, JSON and safetensors fail into one."""
    try:
        yield
    except BadInputError:
        raise
    except (*ZIP_ERRORS, SafetensorError):
        message = f"the recording is damaged: {fault}. Copy or save it again."
        raise BadInputError(message) from None


def _mismatch(fault: str) -> BadInputError:
    return BadInputError(f"the recorded runs do not fit the recorded experiment: {fault}.")


def _check_size(count: int) -> None:
    if count > LARGEST_BYTES:
        raise BadInputError(
            f"the recording is larger than the limit of {LARGEST_BYTES / 1e6:,g} MB. "
            "Record fewer seeds or smaller models."
        )


def _check_members(archive: zipfile.ZipFile, packed: int) -> None:
    members = archive.infolist()
    texts = (member.file_size for member in members if not member.filename.endswith("safetensors"))
    unpacked = sum(member.file_size for member in members)
    if max(texts, default=0) > _TEXT_BYTES or unpacked > _TEXT_BYTES + _SWELLING * packed:
        raise BadInputError(f"the recording is too large once unpacked: {unpacked / 1e6:,.0f} MB.")
    _check_size(unpacked)


def _read(archive: zipfile.ZipFile, name: str) -> bytes:
    return read_member(archive, archive.getinfo(name))


def _read_index(archive: zipfile.ZipFile) -> _Index:
    if not holds_recording(archive):
        raise BadInputError(f"this is a zip file but not a recording: it has no {_INDEX}.")
    with _reading(f"{_INDEX} cannot be read"):
        data = json.loads(text := _read(archive, _INDEX))
        if data["format"] > FORMAT:
            raise BadInputError(
                f"this recording has format {data['format']}, and this Attention Explorer reads "
                f"up to {FORMAT}. Install a newer one."
            )
        return _Index.model_validate_json(text)


def _read_history(archive: zipfile.ZipFile, stem: str, spec: RunSpec) -> History:
    label = f'"{spec.model.name}" with seed {spec.seed}'
    parameters = size.total(spec.model, task_of(spec.task).shape).parameters

    def weights(name: str, *rows: int) -> Floats:
        array = tensors.pop(name)
        if array.shape != (*rows, parameters) or array.dtype != np.float32:
            raise _mismatch(f"the weights of {label} are not its model's {parameters:,} numbers")
        return array

    with _reading(f"the measurements of {label} cannot be read"):
        run = _Run.model_validate_json(_read(archive, f"{stem}.json"))
        history = History(spec, pinned=set(run.pinned))
        for step, values in sorted(run.measurements.items()):
            known = {name: value for name, value in values.items() if _is_measure(name)}
            # Between stops, a loss that is not finite is left out.
            if "accuracy" not in known or ("loss" not in known and is_stop(step)):
                raise ValueError(step)
            history.record(step, known, None)
    with _reading(f"the weights of {label} cannot be read"):
        tensors = safetensors.numpy.load(_read(archive, f"{stem}.safetensors"))
        if saved := run.checkpoint:
            averages = weights("optimiser", 2 if spec.training.optimiser == "adamw" else 1)
            history.keep(Checkpoint(saved.step, weights("weights"), averages, saved.sums))
        for step in sorted(int(name.removeprefix("snapshot.")) for name in tensors):
            history.record(step, history.measurements[step], weights(f"snapshot.{step}"))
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
