"""A recording keeps its data as it was prepared, and nothing else of the user's files."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import explorer
from explorer.analysis import trust
from explorer.analysis.history import Ending, History
from explorer.files import recording
from explorer.files.experiments import parse_experiment, save_experiment, to_toml
from explorer.files.opening import load_experiment
from explorer.files.portable import portable
from explorer.files.recorded_data import with_recorded_data
from explorer.files.recording import check_savable, load_recording, save_recording
from explorer.session.document import Document, State
from explorer.session.drafts import Drafts
from explorer.spec import edits
from explorer.spec.problems import BadInputError
from explorer.spec.run import entrants, races
from explorer.tasks.data import held_out
from explorer.tasks.kinds import table, text
from explorer.tasks.registry import task_of
from explorer.training.run import Run, train_run
from tests.strategies import WORDS

HERE = Path(__file__).parent
# What release 6e19294 measured when it trained each of these on, by variant.
RELEASED = json.loads((HERE / "format-1-at-step-12.json").read_text())
MODELS = 'models = [{ width = 4, layers = [{ kind = "gru" }] }]\n'
PEOPLE = "name;email;text;label;group\n" + "".join(
    f'Pupil{n};p{n}@school.example;"w{n % 7}; v{n // 7}, “so”";{"xy"[n % 2]};g{n % 3}\n'
    for n in range(60)
)


def at_step_12(history):
    run = Run(history.spec, history.checkpoint_before(12))
    while run.step < 12:
        run.advance()
    return run.measure()


@pytest.mark.parametrize("name", RELEASED)
def test_a_recording_of_format_1_trains_on_to_the_same_numbers_also_once_resaved(name, tmp_path):
    old = load_recording(HERE / name)
    save_recording(tmp_path / "again.attx", old.experiment, old.histories)
    new = load_recording(tmp_path / "again.attx")
    assert (
        json.loads(zipfile.ZipFile(tmp_path / "again.attx").read("recording.json"))["format"] == 2
    )
    for loaded in (old, new):
        variants = [entrant.variant for entrant in entrants(loaded.experiment)]
        for variant, history in zip(variants, loaded.histories, strict=True):
            measured, released = at_step_12(history), RELEASED[name][variant]
            assert {x: measured[x] for x in released} == pytest.approx(released, rel=1e-4, abs=1e-6)
    assert [h.measurements for h in new.histories] == [h.measurements for h in old.histories]
    anew = (with_recorded_data(each.experiment, None) for each in (old, new))
    assert len({tuple(keys(each)) for each in anew}) == 1
    assert b"school.example" not in (tmp_path / "again.attx").read_bytes()


def test_a_split_that_leaks_is_named_and_retraining_mends_it():
    found = {}
    for name in ("table", "text"):
        experiment = load_recording(HERE / f"format-1-{name}.attx").experiment
        for old, new in zip(
            *map(entrants, (experiment, with_recorded_data(experiment, None))), strict=True
        ):
            found[name, old.variant] = trust.flaw_of(old.runs[0])
            assert not trust.flaw_of(new.runs[0])
            assert new.runs[0].key != old.runs[0].key
    assert "scored rows too, with other capitals" in found["table", ""]
    assert "licence" in found["text", ""]
    assert "held-out lines" in found["text", "Lines"]
    assert not found["table", "Plain"]


def test_python_says_that_an_old_split_leaks_and_retrains_without_it():
    old = explorer.train(HERE / "format-1-table.attx", workers=1)
    assert old.runs[0].flaw in repr(old)
    assert "retrain=True" in repr(old)
    new = explorer.train(old, retrain=True, workers=1)
    assert [run.flaw for run in new.runs] == [None] * 4
    assert f"± {new.runs[0].uncertainty:.2f}" in repr(new.runs[0])


@pytest.mark.parametrize("name", sorted(path.name for path in HERE.glob("format-2*.attx")))
def test_a_recording_of_format_2_means_the_same_without_preparing_its_data(name, monkeypatch):
    """The samples are never made again: they stand for the files that users have."""
    for module in (table, text):
        monkeypatch.setattr(module, "_prepare", None)
    for history in load_recording(HERE / name).histories:
        measured = train_run(history.spec, 5).measurements[5]
        for measure in {"loss", "accuracy", "test:Other"} & measured.keys():
            assert measured[measure] == pytest.approx(history.measurements[5][measure], rel=1e-4)


def test_an_experiment_of_format_1_gets_the_repaired_split_and_its_models_still_fit(tmp_path):
    with zipfile.ZipFile(HERE / "format-1-table.attx") as archive:
        (tmp_path / "old.toml").write_bytes(archive.read("experiment.toml"))
    assert not trust.flaw_of(entrants(load_experiment(tmp_path / "old.toml"))[0].runs[0])
    # These were read as labels, so the models have no decoder.
    (tmp_path / "plurals.csv").write_text("input,target\ncat,cats\nox,oxen\ndog,dogs\nhen,hens\n")
    text = 'format = 1\ntask = { kind = "table", file = "plurals.csv" }\n' + MODELS
    (tmp_path / "old.toml").write_text(text)
    assert load_experiment(tmp_path / "old.toml").task.targets == "per_row"


def test_an_experiment_of_format_1_keeps_its_tied_embeddings_on_a_plain_table(tmp_path):
    (tmp_path / "words.csv").write_text(WORDS)
    text = 'format = 1\ntask = { kind = "table", file = "words.csv" }\n'
    (tmp_path / "old.toml").write_text(text + "models = [{ tied = true, layers = [] }]")
    experiment = load_experiment(tmp_path / "old.toml")
    assert experiment.models[0].tied
    assert train_run(entrants(experiment)[0].runs[0], 2).measurements[2]


@pytest.fixture
def people(tmp_path):
    (tmp_path / "people.csv").write_text(PEOPLE, encoding="utf-8")
    more = "label\ttext\temail\tgroup\n" + "".join(
        f"x\tv{n} w{n}\tq{n}@school.example\tg1\n" for n in range(6)
    )
    (tmp_path / "more.tsv").write_text(more)
    (tmp_path / "own.toml").write_text(
        'task = { kind = "table", file = "people.csv" }\n'
        'tests = [{ name = "More", task = { file = "more.tsv" } }]\n'
        'variants = [{ name = "Group", task = { target = "group" } }]\n' + MODELS
    )
    return load_experiment(tmp_path / "own.toml")


def keys(experiment):
    return [spec.key for entrant in entrants(experiment) for spec in entrant.runs]


def saved(experiment, path):
    histories = [train_run(entrant.runs[0], 1) for entrant in entrants(experiment)]
    save_recording(path, experiment, histories)
    return load_recording(path)


def test_a_recording_and_a_copy_hold_only_the_columns_in_use_and_no_path(people, tmp_path):
    loaded = saved(people, tmp_path / "people.attx")
    with zipfile.ZipFile(tmp_path / "people.attx") as archive:
        held = b"".join(map(archive.read, archive.namelist())).decode(errors="replace")
    copy = to_toml(portable(people))
    for secret in ("school.example", "Pupil", "email", tmp_path.name):
        assert secret not in held + copy
    anew = with_recorded_data(loaded.experiment, None)
    assert keys(people) == keys(loaded.experiment) == keys(anew) == keys(parse_experiment(copy))


def test_columns_that_are_named_by_their_numbers_stay_the_same_columns():
    rows = "".join(f"secret{n},{'xy'[n % 2]},w{n % 7} v{n // 7}\n" for n in range(40))
    experiment = parse_experiment('task = { kind = "table" }\n' + MODELS)
    task = experiment.task.but(contents=rows, header=False, input="3", target="2")
    copy = portable(experiment.but(task=task))
    assert "secret" not in copy.task.contents
    assert keys(copy) == keys(experiment.but(task=task))


def test_another_setting_prepares_a_recordings_data_anew_and_the_old_one_brings_it_back():
    recorded = load_recording(HERE / "format-1-text.attx").experiment
    changed = edits.apply(recorded, {"task.length": 9})
    assert len(task_of(changed.task).prepared.blocks) == 1
    assert "licence" not in task_of(changed.task).prepared.held_out_parts[0]
    assert keys(edits.apply(changed, {"task.length": 8})) == keys(recorded)


def test_a_draft_of_a_recording_comes_back_with_the_recordings_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("ATTENTION_EXPLORER_HOME", str(tmp_path))
    path = HERE / "format-1-table.attx"
    recorded = load_recording(path).experiment
    for edit in (lambda x: x.but(title="Edited"), lambda x: with_recorded_data(x, None)):
        document = Document(State(recorded, recorded, recorded, path))
        document.edit(edit)
        document.check()
        Drafts(document).keep()
        waiting = Drafts(Document(State(recorded, recorded, recorded))).waiting()
        (state,) = (x.state for x in waiting if x.state.identity == document.state.identity)
        assert state.unsaved
        assert keys(state.experiment) == keys(document.state.experiment)


def test_a_table_that_was_away_is_read_again_once_it_is_back(people, tmp_path):
    (tmp_path / "people.csv").rename(tmp_path / "away.csv")
    save_experiment(people, tmp_path / "saved.toml")
    assert tmp_path.name not in (tmp_path / "saved.toml").read_text(encoding="utf-8")
    assert keys(load_experiment(tmp_path / "saved.toml")) == keys(people)
    (tmp_path / "people.csv").write_text(PEOPLE[: PEOPLE.index("Pupil40")], encoding="utf-8")
    assert task_of(load_experiment(tmp_path / "saved.toml").task).example_count == 40


def test_a_copy_never_reads_a_file_that_happens_to_lie_beside_it(people, tmp_path):
    save_experiment(portable(people), tmp_path / "copy.toml")
    (tmp_path / "people.csv").write_text("text,label\na,x\nb,y\n")
    assert keys(load_experiment(tmp_path / "copy.toml")) == keys(people)


def test_a_models_folder_is_named_without_an_absolute_path(tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path / "teacher")
    folder = tmp_path / "teacher" / "models" / "tuned"
    experiment = parse_experiment(f"task = {{ kind = 'pretrained', model = '{folder}' }}")
    (tmp_path / "teacher" / "class").mkdir(parents=True)
    save_recording(tmp_path / "teacher" / "class" / "near.attx", experiment, [])
    save_recording(tmp_path / "far.attx", experiment, [])
    assert load_recording(tmp_path / "teacher" / "class" / "near.attx").experiment == experiment
    assert b"teacher" not in (tmp_path / "teacher" / "class" / "near.attx").read_bytes()
    assert b"teacher" not in (tmp_path / "far.attx").read_bytes()


def test_what_passes_the_check_before_training_can_be_saved_and_the_rest_is_refused(
    people, tmp_path, monkeypatch
):
    wide = edits.with_training(edits.apply(people, {"models.Model 1.width": 128}), seeds=1)
    histories = [train_run(entrant.runs[0], 5, snapshots=True) for entrant in entrants(wide)]
    monkeypatch.setattr(recording, "LARGEST_BYTES", 5_500_000)
    check_savable(tmp_path / "wide.attx", wide)
    save_recording(tmp_path / "wide.attx", wide, histories)
    monkeypatch.setattr(recording, "LARGEST_BYTES", (tmp_path / "wide.attx").stat().st_size // 2)
    with pytest.raises(BadInputError, match="larger than the limit"):
        check_savable(tmp_path / "wide.attx", wide)


@pytest.mark.parametrize("name", ["format-1-table.attx", "format-1-text.attx"])
def test_damaged_prepared_data_is_refused_or_can_be_trained_on(name, tmp_path):
    old, path = load_recording(HERE / name), tmp_path / "damaged.attx"
    save_recording(path, old.experiment, old.histories)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    refused = 0
    for member in ("data/0.safetensors", "data/1.safetensors"):
        arrays = safetensors.numpy.load(members[member])
        for key, array in arrays.items():
            for bad in (array[:1], array[:0], np.full_like(array, 30_000), array.astype("f4")):
                stream = io.BytesIO()
                with zipfile.ZipFile(stream, "w") as archive:
                    for each, data in members.items():
                        damaged = safetensors.numpy.save(arrays | {key: bad})
                        archive.writestr(each, damaged if each == member else data)
                path.write_bytes(stream.getvalue())
                try:
                    experiment = load_recording(path).experiment
                except BadInputError:
                    refused += 1
                    continue
                assert held_out(races(experiment)[0].task).scored.any()
                assert train_run(entrants(experiment)[0].runs[0], 1).measurements[1]
    assert refused > 20


def test_a_recording_that_scores_rows_of_its_training_data_is_refused(tmp_path):
    with zipfile.ZipFile(HERE / "format-2-table.attx") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    arrays = safetensors.numpy.load(members["data/0.safetensors"])
    scored = arrays["scored"].copy()
    scored[0] = np.flatnonzero(~arrays["held_out"])[0]
    members["data/0.safetensors"] = safetensors.numpy.save(arrays | {"scored": scored})
    with zipfile.ZipFile(tmp_path / "leaking.attx", "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    with pytest.raises(BadInputError, match="damaged"):
        load_recording(tmp_path / "leaking.attx")


@pytest.mark.parametrize("path", ["/home/a teacher/data/n.txt", r"C:\\Users\\a teacher\\n.txt"])
def test_the_reason_for_a_failure_names_a_file_without_its_folder(path, people, tmp_path):
    reason = "mine.py, line 3: x / 2 / y: no such file: '{}'"
    history = History(entrants(people)[0].runs[0], ending=Ending("failed", 0, reason.format(path)))
    save_recording(tmp_path / "failed.attx", people, [history])
    (loaded,) = load_recording(tmp_path / "failed.attx").histories
    assert loaded.ending.reason == reason.format("n.txt")


def test_retraining_is_not_offered_for_a_flaw_that_any_split_has(tmp_path):
    experiment = parse_experiment('task = { kind = "text", by = "stream" }\n' + MODELS)
    experiment = experiment.but(task=experiment.task.but(contents="hello world " * 200))
    (entrant,) = entrants(saved(experiment, tmp_path / "same.attx").experiment)
    assert trust.flaw_of(entrant.runs[0])
    assert not trust.has_recorded_flaw(entrant.runs[0])


def test_a_change_in_python_keeps_the_rows_that_were_loaded(people, tmp_path):
    loaded = explorer.load(tmp_path / "own.toml")
    (tmp_path / "people.csv").write_text("text,label\na,x\nb,y\n")
    assert loaded.change({"training.steps": 3}).get("task.contents") == PEOPLE
