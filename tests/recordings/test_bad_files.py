import io
import json
import struct
import tracemalloc
import zipfile

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from explorer.files import recording
from explorer.files.recording import load_recording
from explorer.spec.problems import BadInputError

FUZZ = settings(
    max_examples=200, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


@pytest.fixture
def members(small_bytes):
    with zipfile.ZipFile(io.BytesIO(small_bytes)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture
def load(tmp_path):
    def load(data):
        (tmp_path / "bad.attx").write_bytes(data if isinstance(data, bytes) else zipped(data))
        return load_recording(tmp_path / "bad.attx")

    return load


def zipped(members, method=zipfile.ZIP_STORED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return stream.getvalue()


def test_files_of_other_kinds_are_named_as_such(load, tmp_path):
    for data, message in [(b"", "empty"), (b"title = 1", "not a rec"), ({"a": ""}, "zip file but")]:
        with pytest.raises(BadInputError, match=rf"bad\.attx: .*{message}"):
            load(data)
    with pytest.raises(BadInputError, match="no such file"):
        load_recording(tmp_path / "absent.attx")
    with pytest.raises(BadInputError, match="not a file"):
        load_recording(tmp_path)


def test_a_truncated_file_is_damaged(load, small_bytes):
    for end in range(2, len(small_bytes), 997):
        with pytest.raises(BadInputError, match="damaged"):
            load(small_bytes[:end])


def test_one_wrong_bit_in_the_weights_is_noticed(load, small_bytes, members):
    data = bytearray(small_bytes)
    data[data.index(members["runs/0.safetensors"][-64:])] ^= 1
    with pytest.raises(BadInputError, match="damaged: the weights of"):
        load(bytes(data))


def test_a_newer_format_asks_for_a_newer_app(load):
    with pytest.raises(BadInputError, match=r"format 3.*Install a newer one"):
        load({"recording.json": '{"format": 3, "anything": []}'})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"width = 8", b"width = 16", "do not fit.*weights"),
        (b'"Wild"', b'"Tame"', 'do not fit.*"Wild"'),
        (b'"sgd"', b'"adamw"', "do not fit.*weights"),
        (b"width = 8", b"width = 7", "cannot be split"),
    ],
)
def test_runs_must_fit_their_experiment(load, members, old, new, message):
    with pytest.raises(BadInputError, match=message):
        load(members | {"experiment.toml": members["experiment.toml"].replace(old, new)})


def test_weights_of_another_type_are_refused(load, members):
    tensors = safetensors.numpy.load(members["runs/0.safetensors"])
    wider = {name: array.astype(np.float64) for name, array in tensors.items() if name != "steps"}
    with pytest.raises(BadInputError, match=r"do not fit.*float64"):
        load(members | {"runs/0.safetensors": safetensors.numpy.save(tensors | wider)})


def test_a_recorded_tensor_that_does_not_fit_is_named_with_both_shapes(load, members):
    tensors = safetensors.numpy.load(members["runs/0.safetensors"])
    name, steps = "snapshots/readout.classify.weight", len(tensors["steps"])
    turned = tensors | {name: tensors[name].reshape(steps, 8, 4)}
    lacking = {key: tensor for key, tensor in tensors.items() if key != name}
    added = tensors | {"snapshots/other": tensors[name]}
    for changed, message in [
        (turned, r'"readout.classify.weight" has the shape \(8, 4\), and the model needs \(4, 8\)'),
        (lacking, r'"readout.classify.weight", of shape \(4, 8\), is missing'),
        (added, 'the model has no "other"'),
    ]:
        with pytest.raises(BadInputError, match=message):
            load(members | {"runs/0.safetensors": safetensors.numpy.save(changed)})


def test_a_recording_cannot_read_other_files(load, members, tmp_path):
    table = tmp_path / "private.csv"
    table.write_text("input,target\n" + "".join(f"{n:03},1\n" for n in range(40)))
    text = f"task = {{ kind = 'table', file = '{table}' }}\nmodels = [{{ layers = [] }}]"
    with pytest.raises(BadInputError, match=r"task\.file"):
        load({"recording.json": '{"format": 1, "runs": []}', "experiment.toml": text})


def test_a_later_release_may_measure_more(load, members):
    run = json.loads(members["runs/0.json"])
    run["measurements"]["0"]["novelty"] = 1.0
    loaded = load(members | {"runs/0.json": json.dumps(run)})
    assert loaded.histories[0].measurements == load(members).histories[0].measurements


def test_an_oversized_file_is_refused(load, small_bytes, monkeypatch):
    monkeypatch.setattr(recording, "LARGEST_BYTES", len(small_bytes) - 1)
    with pytest.raises(BadInputError, match="larger than the limit"):
        load(small_bytes)


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
def test_a_zip_bomb_is_never_unpacked_even_if_it_lies(load, members, method):
    honest = zipped(members | {"runs/0.safetensors": bytes(50 * 10**6)}, method)
    lying = honest.replace(struct.pack("<I", 50 * 10**6), struct.pack("<I", 1000))
    load(members)  # so that what is loaded once is not counted
    tracemalloc.start()
    try:
        with pytest.raises(BadInputError, match="too large once unpacked"):
            load(honest)
        with pytest.raises(BadInputError, match="damaged"):
            load(lying)
        assert tracemalloc.get_traced_memory()[1] < 10 * 10**6
    finally:
        tracemalloc.stop()


def opens_soundly_or_is_refused(load, data):
    try:
        histories = load(data).histories
    except BadInputError as error:
        histories, lines = [], str(error).splitlines()
    else:
        lines = []
    assert all("bad.attx: " in line for line in lines)
    for history in histories:
        assert history.snapshots.keys() <= history.measurements.keys()
        for step, measured in history.measurements.items():
            assert step >= 0
            assert np.isfinite([measured["loss"], measured["accuracy"], *measured.values()]).all()


def mutated(draw, data, start, end):
    changed = bytearray(data)
    for _ in range(draw(st.integers(1, 4))):
        at, new = draw(st.integers(start, end - 1)), draw(st.binary(min_size=1, max_size=4))
        changed[at : at + len(new)] = new
    return bytes(changed)


@FUZZ
@given(st.data())
def test_fuzzed_archives(load, small_bytes, data):
    start = data.draw(st.sampled_from([0, small_bytes.index(b"PK\x01\x02")]))
    opens_soundly_or_is_refused(load, mutated(data.draw, small_bytes, start, len(small_bytes)))


@FUZZ
@given(st.data())
def test_fuzzed_members(load, members, data):
    name = data.draw(st.sampled_from(sorted(members)))
    changed = mutated(data.draw, members[name], 0, min(600, len(members[name])))
    opens_soundly_or_is_refused(load, members | {name: changed})


@FUZZ
@given(st.data())
def test_fuzzed_values(load, members, data):
    name = data.draw(st.sampled_from(["recording.json", "runs/0.json", "runs/2.json"]))
    owner, key = (top := [json.loads(members[name])]), 0
    while isinstance(inner := owner[key], dict | list) and inner and data.draw(st.integers(0, 5)):
        keys = list(inner) if isinstance(inner, dict) else range(len(inner))
        owner, key = inner, data.draw(st.sampled_from(keys))
    plain = st.none() | st.integers() | st.floats() | st.text(max_size=3)
    owner[key] = data.draw(plain | st.lists(plain) | st.dictionaries(st.text(max_size=2), plain))
    opens_soundly_or_is_refused(load, members | {name: json.dumps(top[0])})
