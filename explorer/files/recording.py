"""Recordings: an experiment with all that its runs have left behind, as one zip file (.attx).

    recording.json        the format's version, which run each number stands for, and any plug-ins
    experiment.toml       the experiment
    contents/0.txt        a text, or a table's columns in use, for preparing it with other settings
    data/0.json           the data as it was prepared: its tokens' names, and notes on it
    data/0.safetensors    its tokens and its split
    starts/0.json         a start that came from a file: its layers, and its tokens' names
    starts/0.safetensors  its weights
    runs/0.json           a run's measurements, and how it ended
    runs/0.safetensors    its snapshots and its furthest checkpoint, as named tensors

A run is named by its variant, model and seed, since its key may change between releases.
"""

import io
import json
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import safetensors.numpy
from pydantic import Field

from explorer.analysis.history import History
from explorer.analysis.plan import checked
from explorer.files import migrate
from explorer.files.data_files import (
    input_file_paths,
    reads_a_file,
    task_settings,
    with_models_located,
    with_task_settings,
)
from explorer.files.disk import read_bytes, refuse_to_overwrite_inputs, write_atomically
from explorer.files.experiments import errors_prefixed_with, parse_experiment, to_data
from explorer.files.portable import portable, without_folders
from explorer.files.recorded_data import packed, prepared_data, unpacked, with_recorded_data
from explorer.files.recorded_kinds import RecordedKind, as_recorded, recorded_kinds
from explorer.files.recorded_runs import (
    RunName,
    Stored,
    add_snapshots,
    describe,
    has_its_published_start,
    least_bytes,
    mismatch,
    read,
    read_history,
    reading,
    select_runs,
    tensors_of,
)
from explorer.files.recorded_starts import (
    file_starts,
    packed_start,
    unpacked_start,
    with_file_starts,
)
from explorer.spec.experiment import Experiment
from explorer.spec.prepared import Prepared, RecordedData, Source
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants, races
from explorer.spec.start import Start

FORMAT = 2
SUFFIX = ".attx"
USUAL_BYTES = 18 * 10**6  # snapshots are thinned until the runs take no more than this
LARGEST_BYTES = 10**9
_TEXT_BYTES = 40 * 10**6  # of any one member that is read as text
_SWELLING = 50  # weights hardly compress and text about fivefold, so more than this is a trap
_INDEX, _EXPERIMENT = "recording.json", "experiment.toml"


@dataclass(frozen=True)
class Recording:
    experiment: Experiment
    histories: list[History]  # one for each different run that had begun


class _DataName(Stored):
    variant: str
    test: str  # empty for the task's own data


class _Index(Stored):
    format: int = Field(ge=1)
    runs: list[RunName]
    contents: list[int] = Field([])  # the places, in `task_settings`, of those that have any
    data: list[_DataName] = Field([])
    starts: list[Start] = Field([])
    plugins: list[RecordedKind] = Field([], max_length=300)


def save_recording(path: Path, experiment: Experiment, histories: Iterable[History]) -> None:
    """Save atomically. Histories of other experiments are left out, and none is changed."""
    refuse_to_overwrite_inputs(path, input_file_paths(experiment))
    with errors_prefixed_with(path):
        chosen = select_runs(checked(experiment), histories)
        members = _without_runs(path, experiment, [run.name for run in chosen])
        stream = io.BytesIO()
        with zipfile.ZipFile(stream, "w") as archive:

            def add(name: str, data: bytes) -> None:
                is_small = name == _INDEX or (name.startswith("runs/") and name.endswith(".json"))
                member = zipfile.ZipInfo(name)
                member.external_attr = 0o644 << 16
                archive.writestr(member, data, zipfile.ZIP_DEFLATED if is_small else None)
                _check_size(stream.tell())

            for name, data in members.items():
                add(name, data)
            runs_begin = stream.tell()
            for number, run in enumerate(chosen):
                add(f"runs/{number}.json", describe(run).model_dump_json().encode())
            room = min(runs_begin + USUAL_BYTES, LARGEST_BYTES) - stream.tell()
            add_snapshots(chosen, room)
            for number, run in enumerate(chosen):
                add(f"runs/{number}.safetensors", safetensors.numpy.save(tensors_of(run)))
            _check_members({x.filename: x.file_size for x in archive.infolist()}, stream.tell())
    write_atomically(path, stream.getvalue())


def check_savable(path: Path, experiment: Experiment) -> None:
    """Raises now what `save_recording` would raise once the experiment has been trained."""
    with errors_prefixed_with(path):
        every = entrants(experiment)
        names = [RunName(variant=each.variant, model=each.model.name, seed=0) for each in every]
        sizes = {name: len(data) for name, data in _without_runs(path, experiment, names).items()}
        for spec in {spec.key: spec for each in every for spec in each.runs}.values():
            sizes[f"{spec.key}.safetensors"] = least_bytes(spec)
        _check_members(sizes, sum(sizes.values()))


def _without_runs(path: Path, experiment: Experiment, runs: list[RunName]) -> dict[str, bytes]:
    """The other members, by name. Without runs, no prepared data needs to be kept."""
    from explorer.files.toml_writer import write_toml

    copy, members = portable(experiment, path.absolute().parent), {}
    index = _Index(format=FORMAT, runs=runs, plugins=recorded_kinds(experiment))
    settings = task_settings(copy)
    for place, own in enumerate(settings):
        if reads_a_file(own, copy) and own.get("contents"):
            index.contents.append(place)
            members[f"contents/{place}.txt"] = own["contents"].encode()
            settings[place] = {key: x for key, x in own.items() if key != "contents"}
    for number, (variant, test, prepared) in enumerate(prepared_data(experiment) if runs else ()):
        index.data.append(_DataName(variant=variant, test=test))
        members[f"data/{number}.json"], members[f"data/{number}.safetensors"] = packed(prepared)
    for number, (start, held) in enumerate(file_starts(copy).items()):
        index.starts.append(start)
        members[f"starts/{number}.json"], members[f"starts/{number}.safetensors"] = packed_start(
            held
        )
    optional = ("contents", "data", "starts", "plugins")
    unused = {name for name in optional if not getattr(index, name)}
    return {
        _INDEX: index.model_dump_json(indent=1, exclude=unused, exclude_none=True).encode(),
        _EXPERIMENT: write_toml(to_data(with_task_settings(copy, settings))).encode(),
        **members,
    }


def load_recording(path: Path) -> Recording:
    """Reads nothing but the file itself, and any published model that it names.

    Give the histories to `Engine.adopt` to go on training.
    """
    with errors_prefixed_with(path):
        length = 0
        with suppress(OSError, ValueError):  # reading explains these
            length = path.stat().st_size
        _check_size(length)
        archive, index = _open(read_bytes(path, length))
        with as_recorded(index.plugins):
            written = _with_held_starts(archive, index, _read_experiment(archive, index))
            written = with_models_located(written, path.absolute().parent)
            if index.format == FORMAT:
                experiment = with_recorded_data(written, _read_data(archive, index, written))
            else:
                experiment = migrate.current_recording(written, has_runs=bool(index.runs))
            checked(experiment)
            specs = {
                (entrant.variant, entrant.model.name, spec.seed): spec
                for entrant in entrants(experiment)
                for spec in entrant.runs
            }
        histories = []
        for number, name in enumerate(index.runs):
            spec = specs.pop((name.variant, name.model, name.seed), None)
            if spec is None:
                raise mismatch(f'it has no run of "{name.model[:60]}" with seed {name.seed}')
            if has_its_published_start(archive, f"runs/{number}", name, spec):
                histories.append(read_history(archive, f"runs/{number}", spec))
        return Recording(experiment, histories)


def holds_recording(archive: zipfile.ZipFile) -> bool:
    return _INDEX in archive.namelist()


def recorded_experiment(data: bytes) -> Experiment:
    """The experiment in a recording's bytes, without its runs. Its parts may not fit together."""
    return _read_experiment(*_open(data))


def _open(data: bytes) -> tuple[zipfile.ZipFile, _Index]:
    if not data.startswith(b"PK"):
        raise BadInputError(f"this is {'not a recording' if data else 'an empty file'}.")
    with reading("its end is missing or unreadable"):
        archive = zipfile.ZipFile(io.BytesIO(data))
    # By their places, since names may be repeated.
    _check_members(
        {f"{i}{x.filename}": x.file_size for i, x in enumerate(archive.infolist())}, len(data)
    )
    return archive, _read_index(archive)


def _read_experiment(archive: zipfile.ZipFile, index: _Index) -> Experiment:
    with reading(f"{_EXPERIMENT} cannot be read"):
        text = read(archive, _EXPERIMENT).decode()
    experiment = parse_experiment(text)
    with reading("its table or text cannot be read"):
        settings = task_settings(experiment)
        for place in index.contents:
            contents = read(archive, f"contents/{place}.txt").decode()
            settings[place] = settings[place] | {"contents": contents}
        return without_folders(with_task_settings(experiment, settings))


def _with_held_starts(
    archive: zipfile.ZipFile, index: _Index, experiment: Experiment
) -> Experiment:
    starts = {}
    with reading("a model's start cannot be read"):
        for number, start in enumerate(index.starts):
            members = (read(archive, f"starts/{number}.{x}") for x in ("json", "safetensors"))
            starts[start] = unpacked_start(*members)
    return with_file_starts(experiment, starts)


def _read_data(archive: zipfile.ZipFile, index: _Index, experiment: Experiment) -> RecordedData:
    by_variant = {race.variant: race for race in races(experiment)}
    found: dict[Source, Prepared] = {}
    with reading("its prepared data cannot be read"):
        for number, name in enumerate(index.data):
            race = by_variant[name.variant]
            members = (read(archive, f"data/{number}.{x}") for x in ("json", "safetensors"))
            prepared = unpacked(race, name.test, *members)
            if not prepared.suits(found.get(race.source("")) if name.test else None):
                raise ValueError(name)
            found[race.source(name.test)] = prepared
    return RecordedData(found)


def _check_size(count: int) -> None:
    if count > LARGEST_BYTES:
        raise BadInputError(
            f"the recording is larger than the limit of {LARGEST_BYTES / 1e6:,g} MB. "
            "Record fewer seeds or smaller models."
        )


def _check_members(sizes: dict[str, int], packed: int) -> None:
    """From the unpacked size of each member, by its name."""
    texts = (count for name, count in sizes.items() if not name.endswith("safetensors"))
    unpacked = sum(sizes.values())
    if max(texts, default=0) > _TEXT_BYTES or unpacked > _TEXT_BYTES + _SWELLING * packed:
        raise BadInputError(f"the recording is too large once unpacked: {unpacked / 1e6:,.0f} MB.")
    _check_size(unpacked)


def _read_index(archive: zipfile.ZipFile) -> _Index:
    if not holds_recording(archive):
        raise BadInputError(f"this is a zip file but not a recording: it has no {_INDEX}.")
    with reading(f"{_INDEX} cannot be read"):
        data = json.loads(text := read(archive, _INDEX))
        if data["format"] > FORMAT:
            raise BadInputError(
                f"this recording has format {data['format']}, and this Attention Explorer reads "
                f"up to {FORMAT}. Install a newer one."
            )
        return _Index.model_validate_json(text)
